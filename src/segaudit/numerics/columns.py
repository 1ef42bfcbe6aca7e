"""What columns have to do with each other: their order, their copies, their sums."""

from collections.abc import Sequence

import numpy as np

from segaudit.numerics.rounding import significant

COPY_CORRELATION = 0.99
_ROWS_LOOKED_AT = 20_000
# Rounding aside, a column that is a sum of others leaves the correlations no variance to spare.
_SPARE_VARIANCE, _LEAST_LOADING, _ROWS_PER_COLUMN = 1e-3, 0.01, 5


def by_shape(values: np.ndarray, places: Sequence[int]) -> list[int]:
    """The columns in an order that depends on neither their places nor their units.
    Those of the same shape stay in the order of `places`."""

    def moments(place: int) -> tuple[float, ...]:
        column = values[:, place]
        z = column[~np.isnan(column)]
        z -= z.mean()
        z /= z.std() or 1.0
        cubes = z * z * z
        return tuple(significant(1 + each.mean(), 8) for each in (cubes, cubes * z))

    return sorted(places, key=moments)


def is_skewed(values: np.ndarray) -> bool:
    """To the right, by a skewness above 1."""
    offsets = values - values.mean()
    return bool((offsets * offsets * offsets).mean() > offsets.std() ** 3)


def follows_from(values: np.ndarray, groups: np.ndarray) -> bool:
    """Do all in a group have the same value? Groups count from -1."""
    one_of_each = np.empty(groups.max() + 2)
    one_of_each[groups] = values
    return bool((one_of_each[groups] == values).all())


def _some_rows(values: np.ndarray) -> np.ndarray:
    return values[:: -(-len(values) // _ROWS_LOOKED_AT)]


def _correlations(values: np.ndarray) -> np.ndarray:
    """A missing cell counts as the mean; a column without spread correlates with none."""
    known = ~np.isnan(values)
    means = np.nansum(values, axis=0) / np.maximum(known.sum(axis=0), 1)
    centred = np.where(known, values - means, 0.0)
    unit = centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-300)
    correlations = unit.T @ unit
    np.fill_diagonal(correlations, 1.0)
    return correlations


def _ranks(column: np.ndarray) -> np.ndarray:
    _, level, counts = np.unique(column, return_inverse=True, return_counts=True)
    return np.where(np.isnan(column), np.nan, (counts.cumsum() - counts / 2)[level])


def copies(values: np.ndarray) -> list[list[int]]:
    """Groups of columns that put the rows in nearly the same order, or in the reverse."""
    ranks = np.column_stack([_ranks(column) for column in _some_rows(values).T])
    group = np.arange(values.shape[1])
    for one, other in np.argwhere(np.triu(abs(_correlations(ranks)) >= COPY_CORRELATION, 1)):
        group[group == group[other]] = group[one]
    members = (np.flatnonzero(group == each).tolist() for each in np.unique(group))
    return [each for each in members if len(each) > 1]


def derived(values: np.ndarray, among: list[int]) -> list[int]:
    """The columns of which one is a sum, difference, product or ratio of the others."""
    some, found = _some_rows(values), set()
    positive = [place for place in among if (some[:, place] > 0).all()]
    for places, own in ((among, some[:, among]), (positive, np.log(some[:, positive]))):
        if len(places) >= 3 and len(some) >= _ROWS_PER_COLUMN * len(places):
            variances, axes = np.linalg.eigh(_correlations(own))
            loadings = np.square(axes[:, variances < _SPARE_VARIANCE]).sum(axis=1)
            found |= {places[at] for at in np.flatnonzero(loadings > _LEAST_LOADING)}
    return sorted(found)
