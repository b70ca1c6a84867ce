"""The gate: whether to trust the weights, or a fact's text, without calling the reader."""

from dataclasses import dataclass

from memroute.records import Draft
from memroute.router.nearness import Nearness
from memroute.settings import GateSettings

# Chosen on the dev halves of the mixed workload and the COVID FAQ.
CLOSE_COSINE = 0.8
CLOSE_SHARE = 0.2
CLOSE_LEAD = 0.05


@dataclass(frozen=True)
class Verdict:
    sure: bool
    confidence: float
    reason: str


def objection(near: Nearness) -> str | None:
    """Why the question may not mean this fact, by a strict rule that needs no calibration."""
    if near.hint.exact:
        return None
    if near.conflict:
        return near.conflict
    if near.missing_names or near.extra_names:
        return "their names or numbers differ"
    if near.asks_otherwise:
        return "it asks for another kind of answer"
    if near.hint.cosine < CLOSE_COSINE or max(near.missing_share, near.extra_share) > CLOSE_SHARE:
        return "the wording is not close"
    if near.missing_share and near.extra_share:
        return "one word stands in for another"
    return "another fact is as near" if near.lead < CLOSE_LEAD else None


class ThresholdGate:
    """Trusts a confident draft that agrees with the ledger.

    Confidence alone is unsafe: tuned weights answer a look-alike name as surely as the real one.
    """

    def __init__(self, settings: GateSettings) -> None:
        self._settings = settings

    def judge(self, draft: Draft, agrees: bool, near: Nearness) -> Verdict:
        if not agrees:
            return Verdict(False, 0.0, "the draft is not the nearest fact's answer")
        if not (draft.probability > self._settings.min_probability and draft.entropy < self._settings.max_entropy):
            return Verdict(False, draft.probability, "the draft has an unsure token")
        if reason := objection(near):
            return Verdict(False, 0.0, f"the question may not mean the nearest fact: {reason}")
        return Verdict(True, draft.probability, "the draft is confident and agrees with the ledger")

    def surely_matches(self, near: Nearness) -> Verdict:
        """Whether to return a fact's text on its wording alone."""
        same = not (near.missing_share or near.extra_share or objection(near))
        return Verdict(same, near.hint.cosine, "the question has the same words as a fact")
