"""Statistics of one column. With weights, a row counts as often as its weight says."""

import numpy as np

Weights = np.ndarray | None
# Weights are multiples of this, so that adding and removing them in a kernel is exact.
_GRAIN = 2.0**-20


def normalised(weights: np.ndarray) -> np.ndarray:
    """With a mean of 1, so that their unit changes nothing."""
    grains = np.round(weights / weights.mean() / _GRAIN)
    return np.where(weights > 0, np.maximum(grains, 1), 0) * _GRAIN


def of_rows(weights: Weights, rows: np.ndarray | slice) -> Weights:
    return None if weights is None else weights[rows]


def mean(column: np.ndarray, weights: Weights) -> float:
    if weights is None:
        return float(column.sum() / len(column))
    return float((column * weights).sum() / weights.sum())


def variance(column: np.ndarray, weights: Weights) -> float:
    """Divided by n, not by n − 1."""
    return mean(np.square(column - mean(column, weights)), weights)


def median(column: np.ndarray, weights: Weights) -> float:
    if weights is not None:
        return float(quantiles(column, [0.5], weights)[0])
    ordered = np.sort(column)  # several times quicker than numpy's median on a short column
    return float(ordered[len(column) // 2] + ordered[(len(column) - 1) // 2]) / 2


def quantiles(column: np.ndarray, shares: list[float], weights: Weights) -> np.ndarray:
    if weights is None or weights.min() == weights.max():
        return np.quantile(column, shares)
    return np.quantile(column, shares, weights=weights, method="inverted_cdf")
