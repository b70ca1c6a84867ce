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
    cases, keys = [], {}
    for n, (query, hints) in enumerate(zip(queries, ledger.nearest(queries), strict=True)):
        near = nearness(query.text, hints[0], hints, ledger.vocabulary, embedder) if hints else None
        evidence = Evidence(query.text, near) if near and is_candidate(near) else None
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
