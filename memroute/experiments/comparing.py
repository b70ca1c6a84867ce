"""Comparing gates on recorded outcomes. No model is called here."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from memroute.experiments.evaluation import Mistake
from memroute.router.choosing import Choice, Flags, Objective, Split
from memroute.router.classifier import Floats
from memroute.router.tuning import Family

Interval = tuple[float, float]
FEW_QUESTIONS = 30  # on the report split


@dataclass(frozen=True)
class Outcomes:
    """For each question, whether each route is right, and the seconds that it takes if they are known."""

    direct_right: Flags
    retrieval_right: Flags
    direct_seconds: Floats | None = None
    retrieval_seconds: Floats | None = None

    def accuracy(self, accepts: Flags, on: Flags) -> Floats:
        return np.asarray(np.where(accepts, self.direct_right, self.retrieval_right)[..., on].mean(-1))

    def f1(self, accepts: Flags, on: Flags) -> Floats:
        taken, wanted = accepts[..., on], self.direct_right[on]
        return np.asarray(2 * (taken & wanted).sum(-1) / np.maximum(taken.sum(-1) + wanted.sum(), 1))

    def milliseconds(self, accepts: Flags, on: Flags) -> Floats | None:
        if self.direct_seconds is None or self.retrieval_seconds is None:
            return None
        return np.asarray(1000 * np.where(accepts, self.direct_seconds, self.retrieval_seconds)[..., on].mean(-1))


@dataclass(frozen=True)
class Policy:
    """A way of routing, measured on the report split. `error` is among the answers given without retrieval.

    Intervals are Wilson's, at 95%.
    """

    name: str
    accuracy: float
    accuracy_interval: Interval
    retrieval_share: float
    error: float | None
    error_interval: Interval | None
    f1: float
    mean_ms: float | None
    setting: dict[str, float] | None = None
    certified: bool = False
    auroc: float | None = None


@dataclass(frozen=True)
class Sweep:
    """`overall` has the accuracy of the three baselines on all the questions, since they fit nothing."""

    questions: dict[str, int]
    objective: Objective
    settings_tried: int
    chosen: Policy
    policies: list[Policy]
    overall: dict[str, float]
    notes: list[str]
    importance: dict[str, float] = field(default_factory=dict)
    abstention: dict[str, float] = field(default_factory=dict)
    broken_by_retrieval: list[Mistake] = field(default_factory=list)
    worst_mistakes: list[Mistake] = field(default_factory=list)
    applied: bool = False


def accepted(family: Family, choice: Choice) -> Flags:
    """With no setting that meets the objective, everything goes to retrieval."""
    return np.asarray(family.accepts[choice.setting or 0] & (choice.setting is not None))


def compare(
    families: Sequence[Family],
    choices: Sequence[Choice],
    main: str,
    outcomes: Outcomes,
    parts: Split,
    objective: Objective,
) -> Sweep:
    everything = np.ones_like(outcomes.direct_right)
    baselines = {"never-retrieve": everything, "always-retrieve": ~everything, "oracle": outcomes.direct_right}
    gates = [
        _policy(family.name, accepted(family, choice), outcomes, parts.report, family, choice)
        for family, choice in zip(families, choices, strict=True)
    ]
    fixed = [_policy(name, accepts, outcomes, parts.report) for name, accepts in baselines.items()]
    chosen = next(policy for policy in gates if policy.name == main)
    return Sweep(
        questions={name: int(part.sum()) for name, part in vars(parts).items()},
        objective=objective,
        settings_tried=sum(len(family.settings) for family in families),
        chosen=chosen,
        policies=gates + fixed,
        overall={name: float(outcomes.accuracy(accepts, everything)) for name, accepts in baselines.items()},
        notes=_notes(chosen, fixed[0], fixed[1], parts, objective),
    )


def _policy(
    name: str, accepts: Flags, outcomes: Outcomes, on: Flags, family: Family | None = None, choice: Choice | None = None
) -> Policy:
    right, wrong = (
        np.where(accepts, outcomes.direct_right, outcomes.retrieval_right)[on],
        ~outcomes.direct_right[on & accepts],
    )
    milliseconds = outcomes.milliseconds(accepts, on)
    scores = family.confidences if family else None
    return Policy(
        name,
        accuracy=float(right.mean()),
        accuracy_interval=_interval(right),
        retrieval_share=float(1 - accepts[on].mean()),
        error=float(wrong.mean()) if len(wrong) else None,
        error_interval=_interval(wrong) if len(wrong) else None,
        f1=float(outcomes.f1(accepts, on)),
        mean_ms=None if milliseconds is None else float(milliseconds),
        setting=family.settings[choice.setting] if family and choice and choice.setting is not None else None,
        certified=bool(choice and choice.certified),
        auroc=None if scores is None else auroc(scores[on], outcomes.direct_right[on]),
    )


def auroc(scores: NDArray[np.float64], right: Flags) -> float | None:
    """A missing score ranks last."""
    from sklearn.metrics import roc_auc_score

    lowest = float(np.finfo(np.float32).min)
    return float(roc_auc_score(right, np.nan_to_num(scores, nan=lowest))) if 0 < right.sum() < len(right) else None


def _interval(flags: Flags) -> Interval:
    from scipy.stats import binomtest

    low, high = binomtest(int(flags.sum()), len(flags)).proportion_ci(method="wilson")
    return float(low), float(high)


def _notes(chosen: Policy, never: Policy, always: Policy, parts: Split, objective: Objective) -> list[str]:
    notes, count = [], int(parts.choose.sum())
    bound = f"{objective.max_error:.1%} error at {objective.confidence:.0%} confidence"
    if objective.goal in ("safe", "max-error") and not chosen.certified:
        cause = "too few questions" if count < 2 * objective.fewest_answers else "too few questions or too many errors"
        notes.append(
            f"There are {cause} to certify {bound}. That takes at least {objective.fewest_answers} accepted answers "
            f"with no error, and {count} questions were there to choose on."
            + (" The chosen setting rests on an estimate." if chosen.setting else "")
        )
    if chosen.setting is None:
        notes.append("No setting meets the objective, so none was chosen.")
    elif chosen.retrieval_share in (0, 1):
        notes.append(f"This setting sends {'every' if chosen.retrieval_share else 'no'} question to retrieval.")
    if chosen.setting and never.accuracy >= chosen.accuracy:
        notes.append("Routing does not pay here: never retrieving is at least as accurate.")
    elif chosen.setting and (always.accuracy > chosen.accuracy_interval[1] or chosen.retrieval_share > 0.95):
        notes.append("Routing does not pay here: it saves too little retrieval, or costs accuracy.")
    if parts.report.sum() < FEW_QUESTIONS:
        notes.append(f"Only {parts.report.sum()} questions are reported on, so the intervals are wide.")
    return notes
