"""A sweep as an MLflow run."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

import numpy as np

from memroute.experiments.comparing import Outcomes, Sweep
from memroute.router.choosing import Flags
from memroute.router.tuning import ENTROPIES, PROBABILITIES, Family
from memroute.tracking.runs import Run

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def sweep_run(
    sweep: Sweep, families: Sequence[Family], outcomes: Outcomes, on: Flags, data: object, began: float
) -> Run:
    metrics = {
        f"{'chosen' if policy is None else policy.name}/{name}": getattr(policy or sweep.chosen, name)
        for policy in (None, *sweep.policies)
        for name in ("accuracy", "retrieval_share", "error", "f1", "mean_ms", "auroc")
    }
    parameters = asdict(sweep.objective) | (sweep.chosen.setting or {}) | sweep.questions
    parameters |= {"gate": sweep.chosen.name, "certified": sweep.chosen.certified, "applied": sweep.applied}
    return Run("sweep", began, data, parameters, metrics, figures=lambda: _figures(sweep, families, outcomes, on))


def _figures(sweep: Sweep, families: Sequence[Family], outcomes: Outcomes, on: Flags) -> dict[str, "Figure"]:
    from memroute.tracking import plots

    shares, times, risks = {}, {}, {}
    for family in families:
        accuracy, count = outcomes.accuracy(family.accepts, on), family.accepts[:, on].sum(1)
        order = np.lexsort((-accuracy, count))
        order = order[np.unique(count[order], return_index=True)[1]]  # the best setting for each share
        shares[family.name] = 1 - count[order] / on.sum(), accuracy[order]
        if (milliseconds := outcomes.milliseconds(family.accepts[order], on)) is not None:
            times[family.name] = milliseconds, accuracy[order]
        used = order[count[order] > 0]
        risks[family.name] = (
            count[used] / on.sum(),
            (family.accepts[used] & ~outcomes.direct_right)[:, on].sum(1) / count[used],
        )
    marked = {"chosen": sweep.chosen} | {policy.name: policy for policy in sweep.policies[len(families) :]}
    by_share = {name: (policy.retrieval_share, policy.accuracy) for name, policy in marked.items()}
    figures = {
        "accuracy_by_retrieval_share": plots.lines(
            "Accuracy against retrieval share", "Questions sent to retrieval", "Accuracy", shares, by_share, "xy"
        ),
        "risk_coverage": plots.risk_coverage(risks, sweep.objective.max_error),
    }
    if times:
        by_time = {name: (policy.mean_ms or 0, policy.accuracy) for name, policy in marked.items()}
        figures["accuracy_by_latency"] = plots.lines("Accuracy against latency", "Mean ms", "Accuracy", times, by_time)
    if sweep.importance:
        figures["signal_importance"] = plots.importance(sweep.importance)
    for family in families:
        if family.settings[0].keys() == {"min_probability", "max_entropy"}:
            grid = outcomes.f1(family.accepts, on).reshape(len(PROBABILITIES), -1)
            figures["threshold_heat_map"] = plots.heat_map(PROBABILITIES.tolist(), ENTROPIES.tolist(), grid)
        if family.name == "xgboost" and family.confidences is not None:
            scored = on & (family.confidences >= 0)
            figures["reliability"] = plots.reliability(
                family.confidences[scored].tolist(), outcomes.direct_right[scored].tolist()
            )
    return figures
