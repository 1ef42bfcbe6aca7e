"""Covariances of any choice of columns, with each pair computed once."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from segaudit.recipes.search.pool import Pool

# Far more than a screen has: components of like size turn freely when a few rows are missing.
_ROWS = 20_000


class Covariances:
    def __init__(self, pool: Pool) -> None:
        self._rows = np.arange(0, len(pool.labels), 1 + (len(pool.labels) - 1) // _ROWS)
        weights = np.ones(len(self._rows)) if pool.weights is None else pool.weights[self._rows]
        self._shares = weights / weights.sum()
        self._places: dict[Any, range] = {}
        self._columns: list[np.ndarray] = []
        self._matrix = np.empty((0, 0))

    def of(self, features: Mapping[Any, Callable[[np.ndarray], np.ndarray]]) -> np.ndarray:
        """Each feature, by its key, gives its [column, row] at the rows asked for."""
        known = len(self._columns)
        for key, at in features.items():
            if key not in self._places:
                values, first = at(self._rows), len(self._columns)
                centred = values - (values @ self._shares)[:, None]
                self._columns += list(centred * np.sqrt(self._shares))
                self._places[key] = range(first, len(self._columns))
        if added := len(self._columns) - known:
            self._matrix = np.pad(self._matrix, (0, added))
            new = np.array(self._columns[known:])
            products = np.array([new @ column for column in self._columns])
            self._matrix[:, known:], self._matrix[known:] = products, products.T
        places = [place for key in features for place in self._places[key]]
        return self._matrix[np.ix_(places, places)]
