"""Gathering what the gate needs to know about each question."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Protocol

from memroute.ledger.view import Hint, Ledger
from memroute.records import Query
from memroute.router.nearness import Nearness, nearness
from memroute.router.signals import Evidence
from memroute.settings import SignalGroup

if TYPE_CHECKING:
    from memroute.models.embedder import Embedder
    from memroute.models.skeleton import Skeleton

NEAR = 0.4  # a fact further from the question than this is not considered
# Chosen on the dev splits of BANKING77 and CLINC150.
TIE, MOST_TIED = 0.08, 3
SCORE_PER_NAT, LOWEST_LIKELIHOOD = 0.007, -12.0


class Holder(Protocol):
    """Weights: a checkpoint, or a candidate for one. `held` has each held fact's key, by digest."""

    @property
    def held(self) -> Mapping[str, str]: ...
    @property
    def skeleton(self) -> "Skeleton": ...


@dataclass(frozen=True)
class Case:
    """`near` is the fact that the question most likely means. There is `evidence` only if it can mean it."""

    query: Query
    hints: list[Hint]
    near: Nearness | None
    evidence: Evidence | None


def is_candidate(near: Nearness) -> bool:
    """A score counts shared words too, which is all there is where the embedder cannot read."""
    return max(near.hint.cosine, near.hint.score) >= NEAR and not near.conflict


def observe(
    queries: Sequence[Query],
    ledger: Ledger,
    embedder: "Embedder",
    weights: Holder | None,
    groups: Sequence[SignalGroup],
    worth_drafting: Callable[[Evidence], bool] = lambda _: True,
) -> list[Case]:
    """Find each question's nearest facts, and draft where the weights hold the nearest one."""
    cases, keys, nearest = [], {}, ledger.nearest(queries)
    if weights:
        nearest = _with_ties_broken(queries, nearest, weights)
    for n, (query, hints) in enumerate(zip(queries, nearest, strict=True)):
        near = nearness(query.text, hints[0], hints, ledger.vocabulary, embedder) if hints else None
        # Only the reader can tell "the warranty on the charger" from a rewording of "on the battery".
        evidence = Evidence(query.text, near) if near and is_candidate(near) and not near.refilled else None
        cases.append(Case(query, hints, near, evidence))
        key = weights and evidence and hints[0].fact.trainable and weights.held.get(hints[0].fact.digest)
        if key and evidence and worth_drafting(evidence):
            keys[n] = key, evidence
    if not weights or not keys:
        return cases
    questions = [evidence.question for _, evidence in keys.values()]
    drafts = weights.skeleton.draft(questions, [[key] for key, _ in keys.values()])
    inside = None
    if "hidden" in groups or "attention" in groups:
        from memroute.models.insight import insights

        inside = insights(weights.skeleton, questions, [evidence.near.hint.wording for _, evidence in keys.values()])
    for m, ((n, (key, evidence)), draft) in enumerate(zip(keys.items(), drafts, strict=True)):
        drafted = replace(evidence, draft=draft, agrees=draft.gives(key), insight=inside[m] if inside else None)
        cases[n] = replace(cases[n], evidence=drafted)
    return cases


def _with_ties_broken(queries: Sequence[Query], nearest: list[list[Hint]], weights: Holder) -> list[list[Hint]]:
    """Let the weights choose among facts that are about as near. That helps only with facts of several wordings."""
    ties = {}
    for n, hints in enumerate(nearest):
        close = [hint for hint in hints[:MOST_TIED] if hint.score > hints[0].score - TIE]
        if len(close) > 1 and all(
            len(h.fact.wordings) > 1 and h.fact.digest in weights.held and not h.exact for h in close
        ):
            ties[n] = close
    pairs = [(queries[n].text, weights.held[hint.fact.digest]) for n, close in ties.items() for hint in close]
    if not pairs:
        return nearest
    likelihoods = iter(weights.skeleton.likelihoods([text for text, _ in pairs], [key for _, key in pairs]))
    nearest = list(nearest)
    for n, close in ties.items():
        logs = [max(next(likelihoods), LOWEST_LIKELIHOOD) for _ in close]
        shifts = [log - max(logs) for log in logs] + [LOWEST_LIKELIHOOD - max(logs)] * (len(nearest[n]) - len(close))
        moved = (replace(h, score=h.score + SCORE_PER_NAT * shift) for h, shift in zip(nearest[n], shifts, strict=True))
        nearest[n] = sorted(moved, key=lambda hint: -hint.score)
    return nearest
