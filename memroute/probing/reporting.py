"""A probe's figures, from the rank that each fact's answer got under each wording."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean
from typing import NamedTuple

SATURATED = 0.7


class Guess(NamedTuple):
    """The rank of the right answer, from 1, and the model's own first choice."""

    rank: int
    text: str


@dataclass(frozen=True)
class Tried:
    subject: str
    answer: str
    guesses: list[Guess]


@dataclass(frozen=True)
class Scores:
    """`consistency` is how often two wordings of a fact get the same first choice."""

    facts: int
    p_at_1: float
    p_at_k: float
    mrr: float
    consistency: float | None


@dataclass(frozen=True)
class Missed:
    relation: str
    subject: str
    answer: str
    given: str


@dataclass(frozen=True)
class ProbeReport:
    """`accuracy` is P@1. `skipped` counts facts that the model cannot be asked, such as many-token answers."""

    suite: str
    model: str
    accuracy: float
    k: int
    p_at_k: float
    mrr: float
    consistency: float | None
    facts: int
    skipped: int
    relations: dict[str, Scores]
    missed: list[Missed]
    saturated: bool = False
    advice: str | None = None


def summarise(
    suite: str, model: str, tried: Mapping[str, Sequence[Tried]], k: int, skipped: int, *, by_relation: bool
) -> ProbeReport:
    """The totals are means over relations if `by_relation`, as in LAMA, and else over facts, as in BEAR."""
    relations = {name: _scores(facts, k) for name, facts in tried.items() if facts}

    def total(name: str) -> float | None:
        pairs = [
            (getattr(s, name), 1 if by_relation else s.facts)
            for s in relations.values()
            if getattr(s, name) is not None
        ]
        return fmean([value for value, _ in pairs], [weight for _, weight in pairs]) if pairs else None

    missed = [
        Missed(name, fact.subject, fact.answer, wrong.text)
        for name, facts in tried.items()
        for fact in facts
        if (wrong := next((guess for guess in fact.guesses if guess.rank > 1), None))
    ]
    return ProbeReport(
        suite,
        model,
        accuracy=total("p_at_1") or 0.0,
        k=k,
        p_at_k=total("p_at_k") or 0.0,
        mrr=total("mrr") or 0.0,
        consistency=total("consistency"),
        facts=sum(scores.facts for scores in relations.values()),
        skipped=skipped,
        relations=relations,
        missed=missed,
    )


def saturation_advice(recall: float) -> str | None:
    if recall >= SATURATED:
        return None
    return (
        f"The weights are saturated: they give back {recall:.0%} of the facts. The rest are answered by retrieval. "
        "Raise training.rank, training.layers or training.max_epochs, or lower updates.capacity, "
        "then run `memroute consolidate`."
    )


def _scores(facts: Sequence[Tried], k: int) -> Scores:
    ranks = [guess.rank for fact in facts for guess in fact.guesses]
    pairs = [a.text == b.text for fact in facts for a, b in combinations(fact.guesses, 2)]
    return Scores(
        len(facts),
        fmean(rank == 1 for rank in ranks),
        fmean(rank <= k for rank in ranks),
        fmean(1 / rank for rank in ranks),
        fmean(pairs) if pairs else None,
    )
