"""The first stage: answer from the weights or the ledger, or gather evidence for the reader."""

from collections.abc import Sequence
from dataclasses import dataclass

from memroute.knowledge import Snapshot
from memroute.ledger.view import Hint
from memroute.models.shelf import Models
from memroute.records import Answer, Draft, Explanation, Query
from memroute.retrieval.library import Passage
from memroute.router.gate import ThresholdGate
from memroute.router.nearness import Nearness, nearness
from memroute.router.pending import Outdated, PendingRead
from memroute.settings import Settings
from memroute.text.comparison import compare, names_absent

# Chosen on the dev halves of the mixed workload, the COVID FAQ and XQuAD.
NEAR_COSINE = 0.45  # a fact further from the question than this is not considered
FACTS_CHECKED = 3
FACT_SCORE_GAP = 0.15
PASSAGE_SCORE = 0.22
PASSAGE_SCORE_GAP = 0.15


@dataclass(frozen=True)
class Case:
    """What is known about a question before the gate. `near` is the fact that it most likely means."""

    query: Query
    hints: list[Hint]
    near: Nearness | None
    draft: Draft | None
    agrees: bool


class Decider:
    def __init__(self, snapshot: Snapshot, models: Models, settings: Settings) -> None:
        self._snapshot, self._models, self._settings = snapshot, models, settings
        self._gate = ThresholdGate(settings.gate)

    def decide(self, queries: Sequence[Query], *, weights: bool) -> list[Answer | PendingRead]:
        return [self.route(case) for case in self.observe(queries, weights=weights)]

    def observe(self, queries: Sequence[Query], *, weights: bool) -> list[Case]:
        """Find each question's nearest facts, and draft where the weights could hold the answer."""
        held = self._snapshot.weights.held
        hints = self._snapshot.ledger.nearest(queries)
        nearest = [self._nearness(q, h[0], h) if h else None for q, h in zip(queries, hints, strict=True)]
        wanted = [
            n
            for n, near in enumerate(nearest)
            if weights and near and _is_candidate(near) and near.hint.fact.trainable and near.hint.fact.digest in held
        ]
        keys = {n: held[hints[n][0].fact.digest] for n in wanted}
        drafts: dict[int, Draft] = {}
        if wanted:
            skeleton = self._snapshot.weights.skeleton
            written = skeleton.draft([queries[n].text for n in wanted], [[keys[n]] for n in wanted])
            drafts = dict(zip(wanted, written, strict=True))
        return [
            Case(query, hints[n], nearest[n], drafts.get(n), n in drafts and drafts[n].gives(keys[n]))
            for n, query in enumerate(queries)
        ]

    def route(self, case: Case) -> Answer | PendingRead:
        near, reason = case.near, ""
        if near and case.draft:
            verdict = self._gate.judge(case.draft, case.agrees, near)
            if verdict.sure:
                return _pending(case, "").from_fact(near.hint.fact, "parametric", verdict.confidence, verdict.reason)
            reason = verdict.reason
        elif near and near.conflict:
            reason = f"the question cannot mean the nearest fact: {near.conflict}"
        if near and (match := self._gate.surely_matches(near)).sure:
            return _pending(case, reason).from_fact(near.hint.fact, "retrieval", match.confidence, match.reason)
        pending = self.gather(case, reason)
        if pending.facts or pending.passages:
            return pending
        return pending.answer(self._settings.answers.unknown, "abstain", 0.0, [], "no fact or passage is near")

    def gather(self, case: Case, reason: str) -> PendingRead:
        query, hints = case.query, case.hints
        close = [hint for hint in hints if hint.score >= hints[0].score - FACT_SCORE_GAP]
        facts = [near for hint in close if _is_candidate(near := self._nearness(query, hint, hints))]
        passages = self._passages(query)
        outdated = self._outdated(query) if passages else ()
        return PendingRead(
            query.text, _pending(case, reason).explanation, tuple(facts[:FACTS_CHECKED]), passages, outdated
        )

    def raw_drafts(self, queries: Sequence[Query]) -> list[Answer]:
        """What the weights write, with no gate. The ledger only expands a key and cites its fact."""
        held, ledger = self._snapshot.weights.held, self._snapshot.ledger
        near = [[hint.fact for hint in hints if hint.fact.digest in held] for hints in ledger.nearest(queries)]
        hints = [[held[fact.digest] for fact in facts] for facts in near]
        drafts = self._snapshot.weights.skeleton.draft([query.text for query in queries], hints, finish=True)
        by_key = {held[fact.digest]: fact for fact in ledger.live() if fact.digest in held}
        answers = []
        for query, facts, draft in zip(queries, near, drafts, strict=True):
            pending = PendingRead(query.text, Explanation("the raw draft was asked for", draft.text))
            fact = next((fact for fact in facts if draft.gives(held[fact.digest])), by_key.get(draft.text))
            answers.append(
                pending.from_fact(fact, "parametric", draft.probability, "")
                if fact
                else pending.answer(draft.text, "parametric", draft.probability, [], "it is no live fact's answer")
            )
        return answers

    def _nearness(self, query: Query, hint: Hint, hints: Sequence[Hint]) -> Nearness:
        return nearness(query.text, hint, hints, self._snapshot.ledger.vocabulary, self._models.embedder)

    def _passages(self, query: Query) -> tuple[Passage, ...]:
        (found,) = self._snapshot.library.search([query], self._settings.retrieval.passages)
        kept = [p for p in found if p.score >= max(PASSAGE_SCORE, found[0].score - PASSAGE_SCORE_GAP)]
        return () if names_absent(query.text, " ".join(p.chunk.captioned for p in kept)) else tuple(kept)

    def _outdated(self, query: Query) -> tuple[Outdated, ...]:
        ledger, unusual = self._snapshot.ledger, self._models.embedder.unusual
        return tuple(
            Outdated(old, now if (now := ledger.facts.get(old.id)) and now.live else None)
            for old in ledger.outdated(query, NEAR_COSINE)
            if not compare(query.text, old.question, old.wordings, ledger.vocabulary, unusual).conflict
        )


def _is_candidate(near: Nearness) -> bool:
    """A score counts shared words too, which is all there is where the embedder cannot read."""
    return max(near.hint.cosine, near.hint.score) >= NEAR_COSINE and not near.conflict


def _pending(case: Case, reason: str) -> PendingRead:
    draft, nearest = case.draft.text if case.draft else None, case.near.hint.fact.id if case.near else None
    return PendingRead(case.query.text, Explanation(reason, draft, nearest))
