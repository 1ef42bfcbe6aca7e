"""Rows in the kernels' layout, and the working memory that the kernels need."""

import math
from functools import cached_property

import numpy as np

from segaudit.recipes.kmeans import kernels
from segaudit.recipes.kmeans.lanes import WIDTH

# With fewer cells than this, a whole sweep costs less than laying a band.
MIN_CELLS_FOR_BAND = 5000
# A band is worth copying out only when it holds at most one row in this many.
BAND_SHARE = 3
_NO_DISTANCES = np.empty(0)


def _tile_count(rows: int) -> int:
    return -(-rows // WIDTH)


def _empty_tiles(rows: int, variables: int) -> np.ndarray:
    """Aligned to a cache line: a vector that straddles two lines takes twice as long to load."""
    shape = (_tile_count(rows), variables, WIDTH)
    memory = np.zeros(math.prod(shape) + 8)
    skip = -memory.__array_interface__["data"][0] % 64 // 8
    return memory[skip : skip + math.prod(shape)].reshape(shape)


class Tiles:
    """All rows of a file, moved so that their mean is the origin, which keeps sums precise."""

    def __init__(self, points: np.ndarray) -> None:
        self.count, self.variables = points.shape
        self.origin = np.array([column.mean() for column in points.T])
        self.values = _empty_tiles(self.count, self.variables)
        padded = np.zeros(len(self.values) * WIDTH)
        for variable, column in enumerate(points.T):
            np.subtract(column, self.origin[variable], out=padded[: self.count])
            self.values[:, variable] = padded.reshape(-1, WIDTH)

    def row(self, number: int) -> np.ndarray:
        return self.values[number // WIDTH, :, number % WIDTH]

    def nearest(self, centres: np.ndarray) -> np.ndarray:
        labels = np.empty(len(self.values) * WIDTH, np.int8)
        kernels.assign(self.values, centres, labels, _NO_DISTANCES)
        return labels[: self.count]

    def squared_distances(self, centre: np.ndarray) -> np.ndarray:
        squared = np.empty(len(self.values) * WIDTH)
        kernels.assign(self.values, np.array([centre]), np.empty(len(squared), np.int8), squared)
        return squared[: self.count]

    @cached_property
    def squares(self) -> np.ndarray:
        return self.squared_distances(np.zeros(self.variables))


class Sample:
    """Some rows of a file with their weights, ready to be fitted by one thread."""

    def __init__(self, tiles: Tiles, rows: np.ndarray, weights: np.ndarray) -> None:
        self.count, self.variables = len(rows), tiles.variables
        self.values = _empty_tiles(self.count, self.variables)
        kernels.gather(tiles.values, rows, self.count, self.values)
        self.weights = np.zeros(len(self.values) * WIDTH, weights.dtype)
        self.weights[: self.count] = weights
        self.sum_of_squares = float((tiles.squares[rows] * weights).sum())
        self.variance = self.sum_of_squares / (float(weights.sum()) or 1.0) / self.variables

    def greedy_starts(self, uniform: np.ndarray) -> list[np.ndarray]:
        """One set of centres for each `uniform[start]`; none if distinct rows are too few."""
        shares, tile_shares = np.empty(len(self.weights)), np.empty(len(self.values))
        starts = np.empty((*uniform.shape[:2], self.variables))
        return [
            centres
            for centres, own in zip(starts, uniform, strict=True)
            if kernels.kmeans_plusplus(self.values, self.weights, own, centres, shares, tile_shares)
        ]

    def improve(
        self,
        starts: list[np.ndarray],
        tolerance: float,
        max_steps: int,
        stop: np.ndarray,
        exact: bool = False,
    ) -> list[tuple[float, np.ndarray]]:
        """Run Lloyd's steps from each start. Gives (within sum of squares, centres), best first.

        A start that runs a segment empty drops out. `tolerance` is relative to the variance.
        """
        if not starts:
            return []
        labels, near, *band = self._workspace
        k = len(starts[0])
        workspace = (
            labels,
            near,
            np.zeros((k + 1, self.variables + 1)),
            np.empty_like(starts[0]),
            *band,
        )
        least_shift = tolerance * self.variance
        # A drift seldom points at a given row: it uses about 1/sqrt(variables) of the bound.
        band_width = 1.0 if exact else 0.7 / math.sqrt(self.variables)
        # In a large file late steps are tiny, so a band can last longer and still be thin.
        band_steps = 6 * max(1.0, math.sqrt(self.count / 100_000))
        fits = []
        for centres in starts:
            explained = kernels.lloyd(
                self.values,
                self.weights,
                self.count,
                centres,
                least_shift,
                max_steps,
                band_steps,
                band_width,
                workspace,
                stop,
            )
            if explained >= 0:
                fits.append((max(0.0, self.sum_of_squares - explained), centres))
        return sorted(fits, key=lambda fit: fit[0])

    @cached_property
    def _workspace(self) -> tuple[np.ndarray, ...]:
        large = self.count * self.variables >= MIN_CELLS_FOR_BAND
        band = self.count // BAND_SHARE if large else 0
        return (
            np.empty(len(self.weights) + WIDTH, np.int8),
            np.empty(len(self.values), np.int64),
            _empty_tiles(band, self.variables),
            np.empty(band, self.weights.dtype),
            np.zeros((_tile_count(band) + 1) * WIDTH, np.int8),
            np.empty(band, np.int64),
        )
