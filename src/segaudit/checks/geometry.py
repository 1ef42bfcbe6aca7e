"""Centres, spread and gaps of the whole file's segments, in their model's own space."""

from dataclasses import dataclass

import numpy as np

from segaudit.checks import gap
from segaudit.numerics import segments
from segaudit.recipes.contract import Prepared, Space
from segaudit.resampling.tasks import Partition


@dataclass(frozen=True)
class Shape:
    """Where a model shows no space, there are no centres and no sum of squares."""

    centres: np.ndarray
    within_ss: float | None = None
    pairs_without_gap: list[tuple[int, int]] | None = None  # None if the gap check abstains

    @property
    def has_all_gaps(self) -> bool:
        return self.pairs_without_gap == []


class Geometry:
    def __init__(self, customers: Prepared, partitions: dict[int, Partition], seed: int) -> None:
        self._customers, self._partitions, self._seed = customers, partitions, seed
        self._shapes: dict[int, Shape] = {}
        self._smoothed: tuple[np.ndarray, np.ndarray | None] | None = None

    def space(self, k: int) -> Space | None:
        model = self._partitions[k].model
        return model.space(self._customers) if model else None

    def shape(self, k: int) -> Shape:
        if k not in self._shapes:
            self._shapes[k] = self._measured(k)
        return self._shapes[k]

    def _measured(self, k: int) -> Shape:
        labels, weights, space = self._partitions[k].labels, self._customers.weights, self.space(k)
        if space is None:
            return Shape(np.empty((k, 0)))
        centres = segments.means(space.points, labels, k, weights)
        within = segments.within_sum_of_squares(space.points, labels, centres, weights)
        # Ties are spread before the variables are mixed, and once for all k that share them.
        if self._smoothed is None or self._smoothed[0] is not space.inputs:
            self._smoothed = space.inputs, gap.spread_ties(space.inputs, self._seed)
        if (smooth := self._smoothed[1]) is None:
            return Shape(centres, within)
        return Shape(centres, within, gap.pairs_without_gap(space.mix(smooth), centres, weights))
