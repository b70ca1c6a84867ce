"""The second stage: the reader checks the near facts, then answers from the passages."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from memroute.ledger.versions import Version
from memroute.records import Answer
from memroute.retrieval.library import Passage
from memroute.router.budget import fit
from memroute.router.nearness import Nearness
from memroute.router.pending import PendingRead
from memroute.settings import Settings
from memroute.text.alignment import align, best_sentence, coverage
from memroute.text.matching import holds

if TYPE_CHECKING:
    from memroute.models.reader import Reader, Reading

# Chosen on the dev halves of the mixed workload, the COVID FAQ and XQuAD.
SAME = 0.4  # how sure the reader must be that a question is a fact's
SAME_DESPITE_NAMES = 0.75
MAYBE_SAME = 0.15
READ_PROBABILITY = 0.15
QUOTE_COVERAGE = 0.5  # the share of the question's words in a sentence that is quoted unread


@dataclass(frozen=True)
class Finding:
    """An answer in a passage, and the sentence that it stands in."""

    text: str
    sentence: str
    passage: Passage
    confidence: float
    reason: str


class Readings:
    def __init__(self, reader: "Reader", settings: Settings) -> None:
        self._reader, self._settings = reader, settings

    def read(self, pending: Sequence[PendingRead]) -> list[Answer]:
        checks = self._same(pending, [[near.hint.wording for near in p.facts] for p in pending])
        confirmed = [_confirmed(p, same) for p, same in zip(pending, checks, strict=True)]
        rest = [p for p, answer in zip(pending, confirmed, strict=True) if answer is None]
        read = iter(map(self._conclude, rest, self._find(rest)))
        return [answer or next(read) for answer in confirmed]

    def _same(self, pending: Sequence[PendingRead], wordings: Sequence[Sequence[str]]) -> list[list[float]]:
        """For each question, how likely it is to be each of its wordings. 0 where the reader cannot tell."""
        pairs = [[(p.question, wording) for wording in listed] for p, listed in zip(pending, wordings, strict=True)]
        legible = [pair for listed in pairs for pair in listed if all(map(self._reader.can_spell, pair))]
        same = dict(zip(legible, self._reader.same(legible), strict=True))
        return [[same.get(pair, 0.0) for pair in listed] for listed in pairs]

    def _find(self, pending: Sequence[PendingRead]) -> list[Finding | None]:
        reader, budget = self._reader, self._settings.retrieval.token_budget
        legible = [p for p in pending if p.passages and self._can_read(p)]
        texts = [
            fit(
                [passage.chunk.captioned for passage in p.passages],
                reader.room(p.question, budget),
                reader.count,
            )
            for p in legible
        ]
        readings = reader.read([p.question for p in legible], texts)
        found = {id(p): _locate(p, reading) for p, reading in zip(legible, readings, strict=True)}
        return [found[id(p)] if id(p) in found else _quote(p) for p in pending]

    def _can_read(self, pending: PendingRead) -> bool:
        return self._reader.can_spell(pending.question) and self._reader.can_spell(pending.passages[0].chunk.text)

    def _conclude(self, pending: PendingRead, finding: Finding | None) -> Answer:
        unknown = self._settings.answers.unknown
        if finding is None:
            return pending.answer(unknown, "abstain", 0.0, [], "the evidence does not answer it", read=True)
        (checks,) = self._same([pending], [[outdated.old.question for outdated in pending.outdated]])
        for outdated, same in sorted(zip(pending.outdated, checks, strict=True), key=lambda pair: -pair[1]):
            if not _is_stale(finding, outdated.old, outdated.current, same):
                continue
            reason = f"{finding.passage.chunk.document_id} gives an answer that the ledger has outdated"
            if outdated.current and same >= MAYBE_SAME:
                return pending.from_fact(outdated.current, "retrieval", finding.confidence, reason, read=True)
            return pending.answer(unknown, "abstain", 0.0, [], reason, read=True)
        source = finding.passage.chunk.as_source(finding.passage.score)
        return pending.answer(finding.text, "retrieval", finding.confidence, [source], finding.reason, read=True)


def _confirmed(pending: PendingRead, checks: Sequence[float]) -> Answer | None:
    def needed(near: Nearness) -> float:
        return SAME_DESPITE_NAMES if near.missing_names or near.extra_names or near.asks_otherwise else SAME

    passed = [(same, near) for same, near in zip(checks, pending.facts, strict=True) if same >= needed(near)]
    if not passed:
        return None
    same, near = max(passed, key=lambda pair: pair[0] + pair[1].hint.score)
    return pending.from_fact(near.hint.fact, "retrieval", same, "the reader took it for a fact's question", read=True)


def _locate(pending: PendingRead, reading: "Reading") -> Finding | None:
    """Find the reader's output in the passages. Its own spelling is never returned."""
    if not reading.text or reading.probability < READ_PROBABILITY:
        return None
    findings = [
        Finding(*found, passage, reading.probability, "the reader found it in a passage")
        for passage in pending.passages
        if (found := align(reading.text, passage.chunk.captioned, pending.question))
    ]
    if findings and reading.text.lower().strip(".") not in ("yes", "no"):
        return max(findings, key=lambda finding: finding.passage.score + coverage(pending.question, finding.sentence))
    return _quote(pending, reading.text)


def _quote(pending: PendingRead, output: str = "") -> Finding | None:
    for passage in pending.passages:
        sentence = best_sentence(passage.chunk.text, f"{pending.question} {output}")
        share = coverage(pending.question, f"{passage.chunk.caption} {sentence}")
        if share >= QUOTE_COVERAGE:
            return Finding(sentence, sentence, passage, share, "the sentence that best matches is quoted")
    return None


def _is_stale(finding: Finding, old: Version, current: Version | None, same: float) -> bool:
    """Whether a passage's answer is one that the ledger has since changed or withdrawn."""
    repeats_old = holds(finding.text, old.answer) or holds(old.answer, finding.text)
    if current and (holds(current.answer, finding.text) or (holds(finding.text, current.answer) and not repeats_old)):
        return False
    if current is None and finding.passage.revision > old.revision and old.passage:
        return False
    about_it = coverage(old.question, f"{finding.passage.chunk.caption} {finding.sentence}") >= QUOTE_COVERAGE
    return (repeats_old and (about_it or same >= MAYBE_SAME)) or (current is not None and same >= MAYBE_SAME)
