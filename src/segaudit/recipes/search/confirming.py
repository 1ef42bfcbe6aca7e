"""The best spaces of the screen, held against many more customers and against k-means itself."""

from functools import cache

import numpy as np

from segaudit.numerics import segments
from segaudit.recipes.contract import Draw, FitError
from segaudit.recipes.kmeans.method import KMeans
from segaudit.recipes.points import Job, Points
from segaudit.recipes.search.pool import Found
from segaudit.recipes.search.scoreboard import Scoreboard
from segaudit.recipes.search.screen import Screen
from segaudit.recipes.search.spaces import Space

_ROWS = 40_000
_NEAR = 0.03  # a space that misplaces more of the screen is not worth the rows
# A wrong recipe that places 93% of customers rightly places all n with a chance of 2^(-n/10).
_BITS_PER_ROW = 0.1
_PLAINEST_BITS = 1.5  # all columns as they are, in a usual scaling


class Confirmer:
    def __init__(self, board: Scoreboard) -> None:
        self._board, self._pool, self._many = board, board.pool, board.screen
        if len(board.screen.rows) < len(board.pool.labels):
            self._many = Screen(board.features, board.pool.sample(_ROWS))
        self.found: dict[Space, Found] = {}
        self.excess = cache(self._excess)  # it runs k-means, and is asked for after every stage

    def confirm(self, space: Space) -> Found:
        if space not in self.found:
            board = self._board
            is_near = board.misses[space] <= _NEAR * len(board.screen.rows)
            screen = self._many if is_near else board.screen
            agreement = self._pool.agreement("nearest-mean", screen.rows, screen.agrees(space))
            is_trusted = not agreement.holds or self._is_beyond_luck(space)
            settings, bits = board.features.settings(space), board.features.bits(space)
            self.found[space] = Found(settings, agreement, bits, is_trusted)
        return self.found[space]

    def _is_beyond_luck(self, space: Space) -> bool:
        bits, evidence = self._board.features.bits(space), _BITS_PER_ROW * len(self._pool.labels)
        if bits <= max(evidence - 2, _PLAINEST_BITS):
            return True
        # That k-means of its own accord arrives at these very segments is further evidence.
        return bits <= 2.5 * evidence and not space.factors and self.excess(space) < 1e-3

    def _excess(self, space: Space) -> float:
        """How far the delivered sum of squares lies above the best that k-means finds there."""
        screen, k = self._board.screen, self._pool.k
        points, draw = Points(screen.points(space)), Draw.of_everyone(len(screen.rows))
        try:
            own = next(KMeans().fit(Job(points, draw.counts, points, draw), [k])).labels
        except FitError:
            return np.inf
        return segments.excess(points.values, screen.labels, own, k) or 0.0
