"""Every space that has been tried, and how well it explains the labels."""

from collections.abc import Iterable
from operator import itemgetter

import numpy as np

from segaudit.recipes.search.pool import Pool, miss_bits
from segaudit.recipes.search.screen import Screen
from segaudit.recipes.search.spaces import Features, Space

# k-means that stopped early misplaces a few customers even in its own space.
NEARLY_EXACT = 0.003
_SCREENED_CELLS, _LEAST_SCREENED_ROWS = 9000, 400  # a cell is one row against one other segment


class Scoreboard:
    """A space costs the bits that it takes to state it, and then each customer it misplaces."""

    def __init__(self, pool: Pool) -> None:
        self.pool, self.features = pool, Features(pool)
        rows = max(_LEAST_SCREENED_ROWS, _SCREENED_CELLS // max(3, pool.k - 1))
        self.screen = Screen(self.features, pool.sample(rows))
        self.misses: dict[Space, int] = {}
        self.costs: dict[Space, float] = {}
        # The search is bounded by counts, never by a clock, so that every machine finds the same.
        self.tries = 0
        self._least_cost, self._best_misses = np.inf, len(self.screen.rows)

    def note(self, space: Space, agrees: np.ndarray) -> None:
        self.misses[space] = misses = len(agrees) - int(np.count_nonzero(agrees))
        self.costs[space] = self.features.bits(space) + miss_bits(misses, len(agrees))
        if self.costs[space] < self._least_cost:
            self._least_cost, self._best_misses = self.costs[space], misses

    def cost(self, space: Space) -> float:
        """Tries the space if it is new. Infinite if it cannot be used."""
        if space not in self.costs:
            self.tries += len(space.terms) // 4
            if not self.screen.is_usable(space):
                return np.inf
            self.note(space, self.screen.agrees(space))
        return self.costs[space]

    def ranked(self, spaces: Iterable[Space] | None = None) -> list[Space]:
        """These spaces, tried and best first; by default, all that were tried before."""
        tried = self.costs if spaces is None else {space: self.cost(space) for space in spaces}
        return [space for space, cost in sorted(tried.items(), key=itemgetter(1)) if cost < np.inf]

    @property
    def missed_share(self) -> float:
        """Of the best space so far."""
        return self._best_misses / len(self.screen.rows)

    @property
    def is_done(self) -> bool:
        return self.missed_share <= NEARLY_EXACT
