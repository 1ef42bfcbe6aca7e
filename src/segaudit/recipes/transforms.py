"""What can be done to one variable before it is scaled."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from segaudit.numerics import weighted
from segaudit.numerics.weighted import Weights


@dataclass(frozen=True)
class Transform:
    """`apply` takes a column and the number that `fit` found for it, and gives one or more."""

    apply: Callable[[np.ndarray, float], list[np.ndarray]]
    fit: Callable[[np.ndarray, Weights], float] = lambda column, weights: 0.0
    undefined: Callable[[np.ndarray], np.ndarray] = lambda column: np.zeros(len(column), bool)


def _box_cox(logs: np.ndarray, power: float) -> np.ndarray:
    return logs if abs(power) < 1e-12 else np.expm1(power * logs) / power


def _yeo_johnson(column: np.ndarray, power: float) -> np.ndarray:
    logs, negative = np.log1p(np.abs(column)), column < 0
    changed = _box_cox(logs, power)
    changed[negative] = -_box_cox(logs[negative], 2 - power)
    return changed


def _likeliest_power(
    changed: Callable[[float], np.ndarray], logs: np.ndarray, weights: Weights
) -> float:
    """The power under which the column is most likely a sample of a normal distribution."""
    from scipy.optimize import minimize_scalar

    mean_log = weighted.mean(logs, weights)

    def cost(power: float) -> float:
        spread = weighted.variance(changed(power), weights)
        return np.log(spread) / 2 - (power - 1) * mean_log if spread > 0 else 1e9

    # Past this bound the transformed values would overflow, or all round to one number.
    bound = min(100.0, 100 / max(np.abs(logs).max(), 1e-9))
    found = minimize_scalar(cost, bounds=(-bound, bound), method="bounded", options={"xatol": 1e-8})
    return round(found.x, 6)  # so that machines agree whose exp and log do not


def _fit_box_cox(column: np.ndarray, weights: Weights) -> float:
    logs = np.log(column)
    logs -= logs.mean()  # the power does not depend on the unit, and the precision is best here
    return _likeliest_power(lambda power: _box_cox(logs, power), logs, weights)


def _fit_yeo_johnson(column: np.ndarray, weights: Weights) -> float:
    logs = np.sign(column) * np.log1p(np.abs(column))
    return _likeliest_power(lambda power: _yeo_johnson(column, power), logs, weights)


def _level_count(column: np.ndarray, weights: Weights) -> float:
    return np.nanmax(column) + 1


def _indicators(column: np.ndarray, levels: float) -> list[np.ndarray]:
    return [(column == level).astype(float) for level in range(int(levels))]


TRANSFORMS = {
    "none": Transform(lambda x, _: [x]),
    "log": Transform(lambda x, _: [np.log(x)], undefined=lambda x: x <= 0),
    "log1p": Transform(lambda x, _: [np.log1p(x)], undefined=lambda x: x <= -1),
    "sqrt": Transform(lambda x, _: [np.sqrt(x)], undefined=lambda x: x < 0),
    "yeo-johnson": Transform(lambda x, power: [_yeo_johnson(x, power)], _fit_yeo_johnson),
    "box-cox": Transform(lambda x, p: [_box_cox(np.log(x), p)], _fit_box_cox, lambda x: x <= 0),
    "one-hot": Transform(_indicators, _level_count),
    "dummies": Transform(lambda x, levels: _indicators(x, levels)[1:], _level_count),
    "codes": Transform(lambda x, _: [np.nan_to_num(x, nan=-1.0)]),
}
