"""A file's rows as the kernels take them."""

import math
from typing import Any

import numpy as np

from segaudit.numerics.lanes import QUAD, WIDTH
from segaudit.numerics.streams import uniforms
from segaudit.recipes.kmeans.distances import assign


def nearest_centres(values: np.ndarray, centres: np.ndarray, squared: bool = False) -> np.ndarray:
    """Each row's nearest centre, or its squared distance to that one; in double precision."""
    count = len(values)
    if count < WIDTH:
        values = np.resize(values, (WIDTH, values.shape[1]))
    labels, distances = np.empty(len(values), np.int8), np.empty(len(values) * squared)
    assign(np.ascontiguousarray(values.T), np.ascontiguousarray(centres), labels, distances)
    return (distances if squared else labels)[:count]


class Rows:
    """All rows of a file, in one precision. They are centred and scaled, which keeps sums precise
    and squares in range."""

    def __init__(self, values: np.ndarray, dtype: Any) -> None:
        self.count, self.variables = values.shape
        # Rounding depends on the order of the variables, so that must depend on the values alone.
        some = values[:: 1 + self.count // 1000]
        signatures = np.multiply(some.T, uniforms(0, len(some)), order="C").sum(axis=1)
        self._order = np.argsort(signatures, kind="stable")
        self._places = np.argsort(self._order)
        self._origin = np.array([values[:, place].mean() for place in self._order])
        self._unit = 2.0 ** math.frexp(max(column.std() for column in values.T))[1]
        self.values = np.empty((self.count, self.variables // QUAD * QUAD + QUAD), dtype)
        for first in range(0, self.count, 4096):  # stretches that stay in the cache
            self.values[first : first + 4096] = self.as_centres(values[first : first + 4096])
        self.squares = np.zeros(self.count)  # with the 1 at each row's end
        for column in self.values.T:
            self.squares += np.square(column, dtype=float)

    def as_centres(self, points: np.ndarray) -> np.ndarray:
        centres = np.zeros((len(points), self.values.shape[1]))
        centres[:, : self.variables] = (points[:, self._order] - self._origin) / self._unit
        centres[:, self.variables] = 1
        return centres

    def as_points(self, centres: np.ndarray) -> np.ndarray:
        points = centres[:, : self.variables] * self._unit + self._origin
        return points.take(self._places, axis=1)
