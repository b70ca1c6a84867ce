"""Fitting the gate to real questions, and laying out what each of its settings would do with them."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np

from memroute.records import LabelledQuestion
from memroute.router.calibration import THRESHOLDS, Calibration, Classifiers, fit_classifiers
from memroute.router.choosing import Choice, Flags, Objective, Split
from memroute.router.classifier import Floats, Sample, can_fit
from memroute.router.gate import objection, same_words
from memroute.router.labels import fact_is_right
from memroute.router.observing import Case
from memroute.router.signals import WITHOUT_WEIGHTS, Signals, only, signals
from memroute.settings import GateKind, SignalGroup

PROBABILITIES = np.round([0.995, *np.arange(0.99, 0.49, -0.01), 0.4, 0.3, 0.0], 3)
ENTROPIES = np.round([0.02, *np.arange(0.05, 0.51, 0.05), *np.arange(0.6, 1.01, 0.1), 1.25, 1.5, 2.0, 3.0], 2)


@dataclass(frozen=True)
class Trial:
    """What the gate saw of a labelled question. `signals` is empty if no fact was a candidate.

    `probability` is 0 unless the draft agreed with the ledger and passed the strict rule.
    """

    signals: Signals
    right: bool
    fact_id: str | None = None
    exact: bool = False
    same_words: bool = False
    probability: float = 0.0
    entropy: float = 0.0


@dataclass(frozen=True)
class Family:
    """A gate under each of its settings, strictest first. `confidences` are its scores, if it has any."""

    name: str
    settings: list[dict[str, float]]
    accepts: Flags
    confidences: Floats | None = None


def trial(case: Case, label: LabelledQuestion, groups: Sequence[SignalGroup]) -> Trial:
    near, evidence = case.near, case.evidence
    right = bool(near and fact_is_right(near.hint.fact, label))
    if not near or not evidence:
        return Trial({}, right, near.hint.fact.id if near else None)
    found = Trial(signals(evidence, groups), right, near.hint.fact.id, near.hint.exact, same_words(near))
    if evidence.draft and evidence.agrees and not objection(near):
        return replace(found, probability=evidence.draft.probability, entropy=evidence.draft.entropy)
    return found


def families(
    trials: Sequence[Trial], made_up: Sequence[Sample], parts: Split
) -> tuple[Classifiers | None, list[Family]]:
    """The threshold gate and, if there is enough to fit them on, the learned gate and its lookup-only twin."""
    grid = [(p, e) for p in PROBABILITIES.tolist() for e in ENTROPIES.tolist()]
    lowest, highest = np.array(grid).T[:, :, None]
    accepts = (np.array([t.probability for t in trials]) > lowest) & (np.array([t.entropy for t in trials]) < highest)
    settings = [{"min_probability": p, "max_entropy": e} for p, e in grid]
    found = [Family("threshold", settings, accepts | np.array([t.same_words for t in trials]))]

    judged = [n for n, t in enumerate(trials) if t.signals and not t.exact]
    fitted_on = [n for n in judged if parts.fit[n]]
    samples = [*made_up, *(Sample(trials[n].signals, trials[n].right, "real", str(n)) for n in fitted_on)]
    if not can_fit(samples):
        return None, found
    classifiers, *out_of_fold = fit_classifiers(samples)
    rows = [trials[n].signals for n in judged]
    exact = np.array([t.exact for t in trials])
    for name, seen, unseen in zip(
        ("xgboost", "lookup-only"), (rows, [only(row, WITHOUT_WEIGHTS) for row in rows]), out_of_fold, strict=True
    ):
        scores = np.where(exact, 1.0, -1.0)
        scores[judged] = classifiers.probabilities(seen)
        scores[fitted_on] = unseen[len(made_up) :]
        found.append(by_threshold(name, scores, THRESHOLDS))
    return classifiers, found


def by_threshold(name: str, scores: Floats, thresholds: Floats) -> Family:
    return Family(name, [{"threshold": t} for t in thresholds.tolist()], scores >= thresholds[:, None], scores)


def tuned(
    calibration: Calibration,
    classifiers: Classifiers | None,
    family: Family,
    choice: Choice,
    objective: Objective,
    questions: int,
) -> Calibration:
    """The calibration with a chosen setting. With none, it only remembers the objective."""
    calibration = replace(calibration, objective=asdict(objective), certified=choice.certified)
    if choice.setting is None:
        return calibration
    setting, gate = family.settings[choice.setting], gate_named(family.name)
    calibration = replace(calibration, basis="real", gate=gate, questions=questions)
    if gate == "threshold":
        return replace(calibration, min_probability=setting["min_probability"], max_entropy=setting["max_entropy"])
    return replace(calibration, classifiers=classifiers, threshold=setting["threshold"])


def gate_named(name: str) -> GateKind:
    return "threshold" if name == "threshold" else "xgboost"


def family_for(found: Sequence[Family], gate: GateKind) -> Family:
    return next((family for family in found if family.name == gate), found[0])
