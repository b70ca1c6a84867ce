"""What the learned gate sees. Each group is a small function, and all its signals point the same way:
more means that the nearest fact is more likely to be the right answer.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from memroute.records import Draft, Insight
from memroute.router.nearness import Nearness
from memroute.settings import SignalGroup
from memroute.text.kinds import kind_of

Signals = dict[str, float]


@dataclass(frozen=True)
class Evidence:
    """A question and the fact that it may mean. There is a draft only if the weights hold that fact."""

    question: str
    near: Nearness
    draft: Draft | None = None
    agrees: bool = False
    insight: Insight | None = None


def nearness(evidence: Evidence) -> Signals:
    near = evidence.near
    return {
        "cosine": near.hint.cosine,
        "score": near.hint.score,
        "lead": near.lead,
        "fact_covered": 1 - near.missing_share,
        "question_covered": 1 - near.extra_share,
        "missing_word_likeness": 1 - near.missing_gap,
        "extra_word_likeness": 1 - near.extra_gap,
        "swapped_word_likeness": 1 - min(near.missing_gap, near.extra_gap),
        "no_name_missing": float(not near.missing_names),
        "no_name_added": float(not near.extra_names),
        "asks_alike": float(not near.asks_otherwise),
    }


def kind(evidence: Evidence) -> Signals:
    asked = kind_of(evidence.question)
    return {"factual": float(asked == "factual"), "same_kind": float(asked == kind_of(evidence.near.hint.wording))}


def tokens(evidence: Evidence) -> Signals:
    """A confident draft of another answer speaks against the fact, so it counts as none."""
    if (draft := evidence.draft) is None:
        return {}
    if not evidence.agrees:
        return {"probability": 0.0, "certainty": 0.0, "margin": -draft.margin}
    return {"probability": draft.probability, "certainty": 1 / (1 + draft.entropy), "margin": draft.margin}


def agreement(evidence: Evidence) -> Signals:
    return {"agrees": float(evidence.agrees)} if evidence.draft else {}


def hidden(evidence: Evidence) -> Signals:
    return {"state_likeness": evidence.insight.state_likeness} if evidence.insight else {}


def attention(evidence: Evidence) -> Signals:
    return {"attention_focus": evidence.insight.attention_focus} if evidence.insight else {}


GROUPS: dict[SignalGroup, Callable[[Evidence], Signals]] = {
    "nearness": nearness,
    "kind": kind,
    "tokens": tokens,
    "agreement": agreement,
    "hidden": hidden,
    "attention": attention,
}
WITHOUT_WEIGHTS: tuple[SignalGroup, ...] = ("nearness", "kind")


def signals(evidence: Evidence, groups: Sequence[SignalGroup]) -> Signals:
    """Signals are named group.signal."""
    return {f"{group}.{name}": value for group in groups for name, value in GROUPS[group](evidence).items()}


def only(found: Signals, groups: Sequence[str]) -> Signals:
    return {name: value for name, value in found.items() if name.partition(".")[0] in groups}
