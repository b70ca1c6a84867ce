"""The plots that runs carry. They show numbers, and never a question."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from numpy.typing import ArrayLike

Curves = Mapping[str, tuple[ArrayLike, ArrayLike]]
_MARKERS = "sD^*vP"
_BINS = 10


def _axes(title: str, x: str, y: str, percent: str = "") -> tuple[Figure, Axes]:
    figure = Figure(figsize=(7, 4.4), dpi=110, layout="constrained")
    axes = figure.add_subplot(title=title, xlabel=x, ylabel=y)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    for name in percent:
        getattr(axes, f"{name}axis").set_major_formatter(PercentFormatter(1))
    return figure, axes


def _label(name: str) -> str:
    """Names may be a user's columns, and matplotlib reads dollar signs as mathematics."""
    return name.replace("$", r"\$").lstrip("_")


def lines(title: str, x: str, y: str, curves: Curves, points: Curves | None = None, percent: str = "y") -> Figure:
    figure, axes = _axes(title, x, y, percent)
    for name, (xs, ys) in curves.items():
        axes.plot(xs, ys, label=_label(name), marker="o" if np.size(xs) < 12 else None)
    for n, (name, (xs, ys)) in enumerate((points or {}).items()):
        style: dict[str, Any] = {"marker": _MARKERS[n % len(_MARKERS)], "markersize": 9, "markerfacecolor": "none"}
        axes.plot(xs, ys, linestyle="", color="black", label=_label(name), **style)
    figure.legend(loc="outside right center", frameon=False)
    return figure


def risk_coverage(curves: Curves, bound: float | None) -> Figure:
    figure = lines("Risk against coverage", "Questions answered", "Wrong among those", curves, percent="xy")
    if bound is not None:
        figure.axes[0].axhline(bound, color="grey", linestyle="--")
        figure.axes[0].annotate(
            f"bound {bound:.0%}", (0, bound), xytext=(2, 3), textcoords="offset points", color="grey"
        )
    return figure


def confidence_plots(
    confidences: Sequence[float], right: Sequence[bool], total: int, bound: float | None
) -> dict[str, Figure]:
    """How far a confidence can be trusted: the risk as ever less confident answers are let in, and its reliability."""
    wrong = ~np.array(right, bool)[np.argsort(confidences, kind="stable")[::-1]]
    counts = np.arange(1, len(wrong) + 1)
    curve = {"by confidence": (counts / total, wrong.cumsum() / counts)}
    return {"risk_coverage": risk_coverage(curve, bound), "reliability": reliability(confidences, right)}


def reliability(confidences: Sequence[float], right: Sequence[bool]) -> Figure:
    figure, axes = _axes("Reliability", "Confidence", "Right (labels count the questions)", "xy")
    axes.plot([0, 1], [0, 1], color="grey", linestyle="--")
    given, was_right = np.array(confidences), np.array(right)
    bins = np.minimum((given * _BINS).astype(int), _BINS - 1)
    spots = [(given[bins == n].mean(), was_right[bins == n].mean(), (bins == n).sum()) for n in np.unique(bins)]
    axes.plot([x for x, _, _ in spots], [y for _, y, _ in spots], marker="o")
    for x, y, count in spots:
        axes.annotate(str(count), (x, y), xytext=(4, -12), textcoords="offset points", fontsize=8)
    return figure


def importance(shares: Mapping[str, float]) -> Figure:
    figure, axes = _axes("Signal importance", "Share of the trees' gain", "", "x")
    names = sorted(shares, key=shares.__getitem__)
    axes.barh(list(map(_label, names)), [shares[name] for name in names])
    return figure


def heat_map(probabilities: Sequence[float], entropies: Sequence[float], values: ArrayLike) -> Figure:
    figure, axes = _axes("F1 of the threshold gate", "Highest entropy allowed (nats)", "Lowest probability allowed")
    axes.grid(visible=False)
    figure.colorbar(axes.imshow(values, aspect="auto"), label="F1")
    axes.set_xticks(range(0, len(entropies), 2), [f"{value:g}" for value in entropies[::2]])
    axes.set_yticks(range(0, len(probabilities), 5), [f"{value:g}" for value in probabilities[::5]])
    return figure
