"""Sweeping the logged scores of another system. No model is needed."""

import math
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from memroute.errors import InputError
from memroute.experiments.charting import sweep_run
from memroute.experiments.comparing import Outcomes, Sweep, auroc, compare
from memroute.experiments.evaluation import Mistake
from memroute.experiments.sweeping import check_enough
from memroute.inputs import Row, TableOptions, load_table
from memroute.router.calibration import THRESHOLDS
from memroute.router.choosing import Objective, Split, choose, split
from memroute.router.classifier import Floats, Sample, can_fit, fit
from memroute.router.tuning import Family, by_threshold
from memroute.tracking.runs import Tracker

OUTCOMES = ("parametric_correct", "retrieval_correct")
_NOT_SCORES = (*OUTCOMES, "id", "question", "")
_TRUTH = {"1": True, "1.0": True, "true": True, "yes": True, "0": False, "0.0": False, "false": False, "no": False}
_MISSING = ("", "nan", "na", "n/a", "null", "none")
_QUANTILES = np.linspace(1, 0, 101)


def sweep_scores(
    table: Path | Iterable[Mapping[str, object]], options: TableOptions, objective: Objective, tracker: Tracker | None
) -> Sweep:
    began, rows = time.time(), load_table(table, options, OUTCOMES)
    names = [row.text("id") or row.text("question") or f"question {n}" for n, row in enumerate(rows, 1)]
    check_enough(len(set(names)))
    direct, retrieved = (np.array([_truth(row, column) for row in rows]) for column in OUTCOMES)
    outcomes, parts = Outcomes(direct, retrieved), split(names)
    columns = dict.fromkeys(column for row in rows for column in row.cells if column not in _NOT_SCORES)
    scores = {column: values for column in columns if (values := _numbers(rows, column)) is not None}
    if not scores:
        raise InputError(f"{rows[0].where}: there is no column of scores beside {' and '.join(OUTCOMES)}.")
    # A score may measure confidence or doubt. The fit questions say which.
    signs = {name: 1 if (auroc(v[parts.fit], direct[parts.fit]) or 0) >= 0.5 else -1 for name, v in scores.items()}
    scores = {name: signs[name] * values for name, values in scores.items()}
    found = [_family(name, values, signs[name], parts) for name, values in scores.items()]
    samples = [
        Sample({c: v[n] for c, v in scores.items()}, bool(direct[n]), "real", name) for n, name in enumerate(names)
    ]
    fitted_on, importance = [samples[n] for n in np.flatnonzero(parts.fit)], {}
    if len(scores) > 1 and can_fit(fitted_on):
        classifier, out_of_fold = fit(fitted_on)
        probabilities, importance = classifier.probabilities([s.signals for s in samples]), classifier.importance()
        probabilities[parts.fit] = out_of_fold
        found.append(by_threshold("xgboost", probabilities, THRESHOLDS))
    # The gate is named before the choosing questions are looked at, so that its bound holds.
    main = max(
        found, key=lambda f: 0 if f.confidences is None else auroc(f.confidences[parts.fit], direct[parts.fit]) or 0
    )
    choices = [choose(family.accepts, direct, retrieved, parts, objective) for family in found]
    result = compare(found, choices, main.name, outcomes, parts, objective)
    if missing := sum(int(np.isnan(values).sum()) for values in scores.values()):
        result.notes.append(f"{missing} scores are missing. Those questions are kept, and count as unsure.")
    row = choices[[family.name for family in found].index(main.name)].setting
    wrong = np.flatnonzero(main.accepts[row] & ~direct) if row is not None else np.empty(0, int)
    surest_first = sorted(wrong.tolist(), key=lambda n: -main.accepts[:, n].sum())
    result = replace(
        result,
        importance=importance,
        broken_by_retrieval=[Mistake(names[n], "", "", "retrieval", 0.0) for n in np.flatnonzero(direct & ~retrieved)],
        worst_mistakes=[
            Mistake(names[n], "", "", "parametric", float(main.accepts[:, n].mean())) for n in surest_first
        ],
    )
    if tracker:
        tracker.log(sweep_run(result, found, outcomes, parts.report, [row.cells for row in rows], began)).result()
    return result


def _family(name: str, values: Floats, sign: int, parts: Split) -> Family:
    seen = values[parts.fit & ~np.isnan(values)]
    thresholds = np.quantile(seen if len(seen) else [0.0], _QUANTILES)
    settings = [{"at_least" if sign > 0 else "at_most": sign * threshold} for threshold in thresholds.tolist()]
    return replace(by_threshold(name, values, thresholds), settings=settings)


def _truth(row: Row, column: str) -> bool:
    if (text := row.required(column).lower()) not in _TRUTH:
        raise row.error(f'{column} is "{text[:40]}". Write 1 or 0.')
    return _TRUTH[text]


def _numbers(rows: Sequence[Row], column: str) -> Floats | None:
    """None for a column of text, such as the answers."""
    values, unreadable = [], []
    for row in rows:
        cell = row.cells.get(column)
        text = "" if cell is None else str(cell).strip()
        try:
            values.append(math.nan if text.lower() in _MISSING else float(text))
        except ValueError:
            unreadable.append((row, text))
    decimal_commas = all(text.lstrip("-").replace(",", "", 1).isdigit() for _, text in unreadable)
    if unreadable and (decimal_commas or len(unreadable) < len(rows) / 10):
        row, text = unreadable[0]
        raise row.error(f'{column} is "{text[:40]}". Write a number with a decimal point, or leave it empty.')
    limit = np.finfo(np.float32).max
    return None if unreadable or all(map(math.isnan, values)) else np.clip(values, -limit, limit)
