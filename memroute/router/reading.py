"""The second stage: the reader checks the near facts, then answers from the passages."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from memroute.ledger.versions import Version
from memroute.records import Answer
from memroute.retrieval.library import Passage
from memroute.router.budget import fit
from memroute.router.pending import Outdated, PendingRead
from memroute.settings import Settings
from memroute.text.alignment import align, best_sentence, coverage
from memroute.text.matching import holds

if TYPE_CHECKING:
    from memroute.models.reader import Reader, Reading

# Chosen on the dev halves of the mixed workload, the COVID FAQ, the made-up FAQs and XQuAD.
MISSING_NAME_ODDS, EXTRA_NAME_ODDS = -0.5, -1.2  # the reader overlooks a name or number that differs
SCORE_ODDS = 8  # how much the search's score counts when choosing among facts
MAYBE_SAME = 0.2
ABOUT_IT = 0.75  # the share of a fact's words in a sentence that is surely about it
QUOTE_COVERAGE = 0.5  # the share of the question's words in a sentence that is quoted unread


@dataclass(frozen=True)
class Finding:
    """An answer in a passage, and the sentence that it stands in."""

    text: str
    sentence: str
    passage: Passage
    confidence: float
    reason: str

    def covers(self, fact: Version) -> float:
        """How much of the fact's question the sentence is about."""
        return coverage(fact.question, f"{self.passage.chunk.caption} {self.sentence}")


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
        if overruled := self._overruled(pending, finding):
            return overruled
        source = finding.passage.chunk.as_source(finding.passage.score)
        return pending.answer(finding.text, "retrieval", finding.confidence, [source], finding.reason, read=True)

    def _overruled(self, pending: PendingRead, finding: Finding) -> Answer | None:
        """The ledger outranks a passage that answers one of its questions otherwise."""
        suspects = [one for one in pending.outdated if not (one.current and _agrees(finding, one.current, one.old))]
        suspects = [one for one in suspects if _repeats(finding, one.old) or finding.covers(one.old) >= ABOUT_IT]
        rivals = [near.hint.fact for near in pending.facts if finding.covers(near.hint.fact) >= ABOUT_IT]
        rivals = [fact for fact in rivals if not _repeats(finding, fact)]
        asked = [*(one.old for one in suspects), *rivals]
        (checks,) = self._check([pending], [[(fact.question, fact.answer) for fact in asked]])
        may_mean = {fact for fact, odds in zip(asked, checks, strict=True) if _probability(odds) >= MAYBE_SAME}
        reason = f"{finding.passage.chunk.document_id} gives an answer that the ledger overrules"
        stale = [one for one in suspects if _is_stale(finding, one, may_mean=one.old in may_mean)]
        meant = [one.current for one in stale if one.current and one.old in may_mean and not one.conflict]
        if fact := next(iter(meant + [fact for fact in rivals if fact in may_mean]), None):
            return pending.from_fact(fact, "retrieval", finding.confidence, reason, read=True)
        return self._refusal(pending, reason) if stale else None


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


def _agrees(finding: Finding, current: Version, old: Version) -> bool:
    """One answer may hold the other: "2 years" has become "2 years and 6 months", or the reverse."""
    if holds(finding.text, old.answer):
        return holds(finding.text, current.answer) and holds(current.answer, old.answer)
    return _repeats(finding, current)


def _is_stale(finding: Finding, outdated: Outdated, *, may_mean: bool) -> bool:
    """Whether a passage's answer is one that the ledger has since changed or withdrawn."""
    if not _repeats(finding, outdated.old):  # it may be the old answer in other words
        return may_mean and outdated.current is not None and not outdated.conflict
    if outdated.conflict:
        return finding.covers(outdated.old) == 1
    return may_mean or finding.covers(outdated.old) >= QUOTE_COVERAGE
