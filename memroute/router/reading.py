"""The second stage: the reader checks the near facts, then answers from the passages."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from memroute.ledger.versions import Version
from memroute.records import Answer
from memroute.retrieval.library import Passage
from memroute.router.budget import fit
from memroute.router.pending import PendingRead
from memroute.settings import Settings
from memroute.text.alignment import align, best_sentence, coverage
from memroute.text.matching import holds

if TYPE_CHECKING:
    from memroute.models.reader import Reader, Reading

# Chosen on the dev halves of the mixed workload, the COVID FAQ, the made-up FAQs and XQuAD.
MISSING_NAME_ODDS, EXTRA_NAME_ODDS = -0.5, -1.2  # the reader overlooks a name or number that differs
SCORE_ODDS = 8  # how much the search's score counts when choosing among facts
MAYBE_SAME = 0.2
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
        facts = [
            answer if answer and answer.confidence >= p.min_fact_confidence else None
            for p, answer in zip(pending, self.from_facts(pending), strict=True)
        ]
        rest = [p for p, answer in zip(pending, facts, strict=True) if answer is None]
        passages = (
            answer
            if answer.confidence >= p.min_passage_confidence or answer.route == "abstain"
            else self._refusal(p, "the reader is unsure")
            for p, answer in zip(rest, self.from_passages(rest), strict=True)
        )
        return [answer or next(passages) for answer in facts]

    def from_facts(self, pending: Sequence[PendingRead]) -> list[Answer | None]:
        """Each question's likeliest fact, however unlikely."""
        checks = self._check(
            pending, [[(near.hint.wording, near.hint.fact.answer) for near in p.facts] for p in pending]
        )
        return list(map(_likeliest, pending, checks))

    def from_passages(self, pending: Sequence[PendingRead]) -> list[Answer]:
        """Each question's answer from the passages, however unsure."""
        return list(map(self._conclude, pending, self._find(pending)))

    def _check(self, pending: Sequence[PendingRead], facts: Sequence[Sequence[tuple[str, str]]]) -> list[list[float]]:
        """For each question, the log-odds of each of its facts. They are -inf where the reader cannot tell."""
        triples = [[(p.question, *fact) for fact in listed] for p, listed in zip(pending, facts, strict=True)]
        legible = [one for listed in triples for one in listed if all(map(self._reader.can_spell, one[:2]))]
        odds = dict(zip(legible, self._reader.check(legible), strict=True))
        return [[odds.get(one, -math.inf) for one in listed] for listed in triples]

    def _refusal(self, pending: PendingRead, reason: str) -> Answer:
        return pending.answer(self._settings.answers.unknown, "abstain", 0.0, [], reason, read=True)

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
        if finding is None:
            return self._refusal(pending, "the evidence does not answer it")
        (checks,) = self._check([pending], [[(one.old.question, one.old.answer) for one in pending.outdated]])
        for outdated, odds in sorted(zip(pending.outdated, checks, strict=True), key=lambda pair: -pair[1]):
            if not _is_stale(finding, outdated.old, outdated.current, _probability(odds)):
                continue
            reason = f"{finding.passage.chunk.document_id} gives an answer that the ledger has outdated"
            if outdated.current and _probability(odds) >= MAYBE_SAME and _repeats(finding, outdated.old):
                return pending.from_fact(outdated.current, "retrieval", finding.confidence, reason, read=True)
            return self._refusal(pending, reason)
        source = finding.passage.chunk.as_source(finding.passage.score)
        return pending.answer(finding.text, "retrieval", finding.confidence, [source], finding.reason, read=True)


def _likeliest(pending: PendingRead, checks: Sequence[float]) -> Answer | None:
    judged = [
        (odds + MISSING_NAME_ODDS * bool(near.missing_names) + EXTRA_NAME_ODDS * bool(near.extra_names), near.hint)
        for odds, near in zip(checks, pending.facts, strict=True)
        if odds > -math.inf
    ]
    if not judged:
        return None
    odds, hint = max(judged, key=lambda pair: pair[0] + SCORE_ODDS * pair[1].score)
    return pending.from_fact(hint.fact, "retrieval", _probability(odds), "the reader confirmed a fact", read=True)


def _probability(odds: float) -> float:
    return (1 + math.tanh(odds / 2)) / 2


def _locate(pending: PendingRead, reading: "Reading") -> Finding | None:
    """Find the reader's output in the passages. Its own spelling is never returned."""
    if not reading.text:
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


def _repeats(finding: Finding, fact: Version) -> bool:
    return holds(finding.text, fact.answer) or holds(fact.answer, finding.text)


def _is_stale(finding: Finding, old: Version, current: Version | None, same: float) -> bool:
    """Whether a passage's answer is one that the ledger has since changed or withdrawn."""
    repeats_old = _repeats(finding, old)
    if current and (holds(current.answer, finding.text) or (holds(finding.text, current.answer) and not repeats_old)):
        return False
    about_it = coverage(old.question, f"{finding.passage.chunk.caption} {finding.sentence}") >= QUOTE_COVERAGE
    if repeats_old:
        return about_it or same >= MAYBE_SAME
    return current is not None and about_it and same >= MAYBE_SAME  # the old answer, in other words
