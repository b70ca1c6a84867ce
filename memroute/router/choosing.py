"""Choosing among a gate's settings. Everything here is arithmetic on recorded outcomes.

`accepts` has a row for each setting and a column for each question. It says whether that setting
answers that question without the reader.
"""

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from memroute.errors import InputError

Flags = NDArray[np.bool_]
Goal = Literal["safe", "max-error", "f1", "budget", "accuracy"]
FIT, CHOOSE = 0.3, 0.4  # shares of the questions; the rest are only reported on
MIN_ESTIMATE = 10  # accepted answers behind an estimated error


@dataclass(frozen=True)
class Objective:
    """`safe` is `max-error` where the questions can certify it, and else an estimated error of half that."""

    goal: Goal = "safe"
    max_error: float = 0.05
    confidence: float = 0.95
    budget: float = 1.0

    def __post_init__(self) -> None:
        if self.goal not in get_args(Goal):
            raise InputError(f"There is no objective {self.goal!r}. Choose from {', '.join(get_args(Goal))}.")
        if not (0 < self.max_error < 1 and 0 < self.confidence < 1 and 0 <= self.budget <= 1):
            raise InputError("The error bound, the confidence and the budget are shares between 0 and 1.")

    @classmethod
    def named(
        cls, goal: Goal | None, max_error: float | None, budget: float | None, confidence: float, default_error: float
    ) -> "Objective":
        if max_error is not None and budget is None and goal in (None, "max-error"):
            return cls("max-error", max_error, confidence)
        if budget is not None and max_error is None and goal in (None, "budget"):
            return cls("budget", default_error, confidence, budget)
        if max_error is None and budget is None:
            return cls(goal or "safe", default_error, confidence)
        raise InputError("Choose by one thing: an objective, a bound on error or a retrieval budget.")

    @property
    def fewest_answers(self) -> int:
        """How many accepted answers, all of them right, certify the bound."""
        return math.ceil(math.log(1 - self.confidence) / math.log(1 - self.max_error))


@dataclass(frozen=True)
class Split:
    fit: Flags
    choose: Flags
    report: Flags


@dataclass(frozen=True)
class Choice:
    """`setting` is a row of `accepts`, or None if none meets the objective."""

    setting: int | None
    certified: bool = False


def split(names: Sequence[str]) -> Split:
    """Questions with one name fall on one side, and the order of the file does not matter."""
    ordered = sorted(set(names), key=lambda name: (zlib.crc32(name.encode()), name))
    rank = {name: (n + 0.5) / len(ordered) for n, name in enumerate(ordered)}
    place = np.array([rank[name] for name in names])
    return Split(place < FIT, (place >= FIT) & (place < FIT + CHOOSE), place >= FIT + CHOOSE)


def choose(accepts: Flags, right: Flags, retrieval_right: Flags, parts: Split, objective: Objective) -> Choice:
    """`right` says whether a question's direct answer is right. Ties go to the earlier row."""
    chosen_on, wanted = accepts[:, parts.choose], right[parts.choose]
    if not len(wanted):
        return Choice(None)
    count, good = chosen_on.sum(1), (chosen_on & wanted).sum(1)
    accuracy = np.where(chosen_on, wanted, retrieval_right[parts.choose]).mean(1)
    if objective.goal == "f1":
        return Choice(int(np.argmax(2 * good / np.maximum(count + wanted.sum(), 1))))
    if objective.goal == "accuracy":
        return Choice(int(np.argmax(accuracy)))
    if objective.goal == "budget":
        within = 1 - count / len(wanted) <= objective.budget
        return Choice(int(np.argmax(np.where(within, accuracy, -1))) if within.any() else None)
    if certified := _certified(accepts, right, parts, objective):
        return Choice(max(certified, key=lambda row: (count[row], -row)), certified=True)
    if objective.goal == "max-error":
        return Choice(None)
    return Choice(estimate(accepts[:, ~parts.report], right[~parts.report], objective.max_error / 2))


def estimate(accepts: Flags, right: Flags, max_error: float) -> int | None:
    """The widest setting whose error on these questions is within the bound."""
    count, wrong = accepts.sum(1), (accepts & ~right).sum(1)
    within = (count >= MIN_ESTIMATE) & (wrong <= count * max_error)
    return int(np.argmax(np.where(within, count, -1))) if within.any() else None


def _certified(accepts: Flags, right: Flags, parts: Split, objective: Objective) -> list[int]:
    """The settings whose error is within the bound, all at once, at the stated confidence.

    This is Learn then Test (Angelopoulos et al., 2021) with split fixed-sequence testing: the fit
    questions put the settings in order, and exact binomial tests on the others stop at the first failure.
    """
    from scipy.stats import binom

    def p_values(part: Flags) -> NDArray[np.float64]:
        taken = accepts[:, part]
        return np.asarray(binom.cdf((taken & ~right[part]).sum(1), taken.sum(1), objective.max_error))

    tests, passed = p_values(parts.choose), []
    for row in np.argsort(p_values(parts.fit), kind="stable").tolist():
        if tests[row] > 1 - objective.confidence:
            break
        passed.append(row)
    return passed
