"""The gate: whether to answer with the nearest fact and spare the reader."""

from collections.abc import Sequence
from dataclasses import dataclass

from memroute.router.calibration import Calibration, Classifiers
from memroute.router.nearness import Nearness
from memroute.router.signals import Evidence, Signals
from memroute.settings import GateSettings

# Chosen on the dev halves of the mixed workload, the COVID FAQ and the made-up FAQs.
CLOSE_COSINE = 0.8
CLOSE_SHARE = 0.35
CLOSE_LEAD = 0.05


@dataclass(frozen=True)
class Verdict:
    sure: bool
    confidence: float
    reason: str
    by_weights: bool = False


def objection(near: Nearness) -> str | None:
    """Why the question may not mean this fact, by a strict rule that needs no calibration."""
    if near.hint.exact:
        return None
    if near.missing_names or near.extra_names:
        return "their names or numbers differ"
    if near.asks_otherwise:
        return "it asks for another kind of answer"
    if near.hint.cosine < CLOSE_COSINE or max(near.missing_share, near.extra_share) > CLOSE_SHARE:
        return "the wording is not close"
    if near.missing_share and near.extra_share:
        return "one word stands in for another"
    return "another fact is as near" if near.lead < CLOSE_LEAD else None


def same_words(near: Nearness) -> bool:
    return not (near.missing_share or near.extra_share or objection(near))


@dataclass(frozen=True)
class ThresholdGate:
    """Trusts a confident draft that agrees with the ledger.

    Confidence alone is unsafe: tuned weights answer a look-alike name as surely as the real one.
    """

    min_probability: float
    max_entropy: float

    def judge(self, cases: Sequence[Evidence], rows: Sequence[Signals]) -> list[Verdict]:
        return [self._judge(case) for case in cases]

    def _judge(self, case: Evidence) -> Verdict:
        draft = case.draft
        if draft is None:
            reason = objection(case.near) or "the weights were not asked"
        elif not case.agrees:
            reason = "the draft is not the nearest fact's answer"
        elif not (draft.probability > self.min_probability and draft.entropy < self.max_entropy):
            reason = f"the draft has an unsure token (probability {draft.probability:.2f}, entropy {draft.entropy:.2f})"
        elif doubt := objection(case.near):
            reason = f"the question may not mean the nearest fact: {doubt}"
        else:
            return Verdict(
                True, draft.probability, "the draft is confident and agrees with the ledger", by_weights=True
            )
        if same_words(case.near):
            return Verdict(True, case.near.hint.cosine, f"{reason}; the question has a fact's own words")
        return Verdict(False, 0.0, reason)


@dataclass(frozen=True)
class LearnedGate:
    classifiers: Classifiers
    threshold: float

    def judge(self, cases: Sequence[Evidence], rows: Sequence[Signals]) -> list[Verdict]:
        verdicts = []
        for case, probability in zip(cases, self.classifiers.probabilities(rows).tolist(), strict=True):
            sure = probability >= self.threshold
            reason = f"the gate gives the nearest fact {probability:.3f}, against a threshold of {self.threshold:.3f}"
            if case.near.hint.exact:
                sure, probability, reason = True, 1.0, "the question is one of a fact's wordings"
            verdicts.append(Verdict(sure, probability, reason, by_weights=sure and case.agrees))
        return verdicts


def gate_for(calibration: Calibration, settings: GateSettings) -> ThresholdGate | LearnedGate:
    if calibration.classifiers and settings.kind == calibration.gate == "xgboost":
        return LearnedGate(calibration.classifiers, calibration.threshold)
    return ThresholdGate(
        settings.min_probability if calibration.min_probability is None else calibration.min_probability,
        settings.max_entropy if calibration.max_entropy is None else calibration.max_entropy,
    )
