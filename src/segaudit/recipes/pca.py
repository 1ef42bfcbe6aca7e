"""Principal components of weighted rows. The sums have a fixed order, which BLAS does not offer."""

from dataclasses import dataclass

import numpy as np

from segaudit.numerics.compiled import kernel

_BLOCK = 256


@kernel
def _add_moments(
    columns: np.ndarray, weights: np.ndarray, moments: np.ndarray, row_values: np.ndarray
) -> None:
    """Weighted sums of products. The last of the `moments` are those with 1: the plain sums."""
    count = columns.shape[0]
    for row in range(columns.shape[1]):
        if weights[row] > 0:
            for variable in range(count):
                # From the first row, so that a large mean does not swamp the variance.
                row_values[variable] = columns[variable, row] - columns[variable, 0]
            for one in range(count + 1):
                scaled, sums = weights[row] * row_values[one], moments[one]
                for other in range(one + 1):
                    sums[other] += scaled * row_values[other]


@kernel
def _project(columns: np.ndarray, origin: np.ndarray, axes: np.ndarray, into: np.ndarray) -> None:
    for first in range(0, columns.shape[1], _BLOCK):  # blocks that stay in the cache
        for axis in range(axes.shape[0]):
            scores = into[axis, first : first + _BLOCK]
            for variable in range(axes.shape[1]):
                values = columns[variable, first : first + _BLOCK]
                loading, centre = axes[axis, variable], origin[variable]
                for row in range(scores.shape[0]):
                    scores[row] += loading * (values[row] - centre)


@dataclass(frozen=True, eq=False)
class Components:
    origin: np.ndarray
    axes: np.ndarray  # one row for each component

    def __call__(self, values: np.ndarray) -> np.ndarray:
        scores = np.zeros((len(self.axes), len(values)))
        _project(np.ascontiguousarray(values.T), self.origin, self.axes, scores)
        return scores.T


def fit_components(values: np.ndarray, weights: np.ndarray, wanted: float) -> Components:
    """`wanted` is a number of components, or the share of the variance that they must exceed."""
    moments = np.zeros((values.shape[1] + 1,) * 2)
    columns = np.ascontiguousarray(values.T)
    _add_moments(columns, weights.astype(float), moments, np.ones(len(moments)))
    means = moments[-1, :-1] / moments[-1, -1]
    variances, axes = np.linalg.eigh(moments[:-1, :-1] / moments[-1, -1] - np.outer(means, means))
    variances, axes = variances[::-1].clip(0), axes.T[::-1]
    explained, count = np.cumsum(variances), int(wanted)
    if wanted < 1:
        count = 1 + int(np.searchsorted(explained, wanted * explained[-1], "right"))
    # Rounded and given a fixed sign, so that machines agree whose LAPACK does not.
    axes = axes[:count].round(9)
    signs = np.sign(axes[range(len(axes)), np.abs(axes).argmax(axis=1)])
    return Components(values[0] + means, np.ascontiguousarray(axes * signs[:, None]))
