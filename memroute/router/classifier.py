"""An XGBoost classifier whose output is a calibrated probability."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import xgboost

Floats = NDArray[np.float64]
FOLDS = 4
MIN_EACH_CLASS = 20
REAL_WEIGHT = 4  # a real question counts as much as this many made-up ones
# Shallow trees on few features at a time, so that no one signal's quirk in made-up questions decides.
_TREES = 100
_OPTIONS = {"max_depth": 3, "eta": 0.1, "colsample_bytree": 0.6, "subsample": 0.8, "min_child_weight": 2}


@dataclass(frozen=True)
class Sample:
    """A question's signals, and whether its nearest fact was right. A `group` is never split between folds."""

    signals: Mapping[str, float]
    right: bool
    kind: str
    group: str

    @property
    def real(self) -> bool:
        return self.kind == "real"


@dataclass(frozen=True)
class Classifier:
    """`trees` is XGBoost's JSON. `slope` and `intercept` are Platt's scaling of its margin."""

    names: list[str]
    trees: str
    slope: float
    intercept: float

    def probabilities(self, rows: Sequence[Mapping[str, float]]) -> Floats:
        if not rows:
            return np.empty(0)
        margins = self._booster.inplace_predict(_matrix(rows, self.names), predict_type="margin")
        return _logistic(self.slope * margins + self.intercept)

    def importance(self) -> dict[str, float]:
        """Each signal's share of the trees' gain."""
        gains = self._booster.get_score(importance_type="total_gain")
        values = np.array([gains.get(f"f{n}", 0.0) for n in range(len(self.names))])
        return dict(zip(self.names, (values / (values.sum() or 1)).tolist(), strict=True))

    @cached_property
    def _booster(self) -> "xgboost.Booster":
        import xgboost

        booster = xgboost.Booster(model_file=bytearray(self.trees.encode()))
        booster.set_param({"nthread": 1})  # a thread pool of its own would fight torch's
        return booster


def can_fit(samples: Sequence[Sample]) -> bool:
    right = sum(sample.right for sample in samples)
    return min(right, len(samples) - right) >= MIN_EACH_CLASS


def fit(samples: Sequence[Sample]) -> tuple[Classifier, Floats]:
    """A classifier that never falls as a signal rises, and each sample's out-of-fold probability."""
    import xgboost
    from sklearn.linear_model import LogisticRegression

    names = sorted({name for sample in samples for name in sample.signals})
    rows, right = _matrix([sample.signals for sample in samples], names), np.array([s.right for s in samples])
    weights = np.array([REAL_WEIGHT if sample.real else 1 for sample in samples])
    options = _OPTIONS | {"objective": "binary:logistic", "nthread": 1, "monotone_constraints": (1,) * len(names)}

    def trained(on: NDArray[np.bool_]) -> xgboost.Booster:
        return xgboost.train(options, xgboost.DMatrix(rows[on], right[on], weight=weights[on], nthread=1), _TREES)

    folds, margins = np.array([zlib.crc32(s.group.encode()) % FOLDS for s in samples]), np.zeros(len(samples))
    for fold in set(folds.tolist()):
        margins[folds == fold] = trained(folds != fold).inplace_predict(rows[folds == fold], predict_type="margin")
    real = np.array([sample.real for sample in samples])
    scaled_on = real if can_fit([sample for sample in samples if sample.real]) else np.ones_like(real)
    platt = LogisticRegression().fit(margins[scaled_on, None], right[scaled_on])
    slope, intercept = max(float(platt.coef_[0, 0]), 1e-3), float(platt.intercept_[0])
    trees = trained(np.ones_like(real)).save_raw("json").decode()
    return Classifier(names, trees, slope, intercept), _logistic(slope * margins + intercept)


def _matrix(rows: Sequence[Mapping[str, float]], names: Sequence[str]) -> NDArray[np.float32]:
    return np.array([[row.get(name, np.nan) for name in names] for row in rows], np.float32)


def _logistic(values: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-values.astype(np.float64))))
