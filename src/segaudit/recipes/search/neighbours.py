"""Spaces in which customers share their segment with their nearest neighbour.

Ward's segments are not quite those of the nearest mean, but it nearly always joins nearest
neighbours. That tells the vendor's space from similar ones without building a tree in each.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np

from segaudit.recipes.search.options import Options
from segaudit.recipes.search.scoreboard import Scoreboard
from segaudit.recipes.search.spaces import Space, Term

_ASKED, _MOST_COLUMNS, _MOST_TRIES = 200, 30, 250


class Neighbours:
    def __init__(self, board: Scoreboard, options: Options) -> None:
        self._board, self._options, self._screen = board, options, board.screen
        # The customers near a border are the ones whose neighbours say something.
        plain = next(space for space in board.ranked() if not space.pca)
        self._asked = np.argsort(self._screen.total(plain).min(axis=0), kind="stable")[:_ASKED]
        self.strangers: dict[Space, float] = {}

    def _distances(self, points: np.ndarray) -> np.ndarray:
        """Squared, and short of each asked row's own square, which changes no order."""
        points = (points - points.mean(axis=0)).astype(np.float32)
        return np.square(points).sum(axis=1) - 2 * points[self._asked] @ points.T

    def cost(self, space: Space) -> float:
        """The share of neighbours that are of another segment, and a little for each choice."""
        if not self._screen.is_usable(space):
            return np.inf
        if space not in self.strangers:
            self._board.pool.check_cancelled()
            distances, labels = self._distances(self._screen.points(space)), self._screen.labels
            distances[range(len(self._asked)), self._asked] = np.inf
            self.strangers[space] = np.mean(labels[distances.argmin(axis=1)] != labels[self._asked])
        return self.strangers[space] + 0.003 * self._board.features.bits(space)

    def likeliest(self, spaces: list[Space]) -> list[Space]:
        """These, and those that adding or dropping a column at a time leads to."""
        for space, terms in sorted(self._starts(), key=lambda start: self.cost(start[0]))[:3]:
            while len(self.strangers) < _MOST_TRIES:
                toggled = (space.with_terms(set(space.terms) ^ {term}) for term in terms)
                if (best := min([space, *toggled], key=self.cost)) == space:
                    break
                space = best
        return sorted({*spaces, *self.strangers}, key=lambda space: (self.cost(space), str(space)))

    def _starts(self) -> Iterator[tuple[Space, list[Term]]]:
        """For each transform and scaling: a space to start from, and the terms to choose among."""
        options, columns = self._options, self._board.pool.usual[:_MOST_COLUMNS]
        for transform, scale in product(("none", "log1p"), options.scales[:3]):
            terms, base = (
                options.alike(columns, transform, "codes"),
                options.base._replace(scale=scale),
            )
            # The vendor's columns are likely those in which the segments differ most.
            telling = self._screen.most_telling(terms, base._replace(scale="z"))[:12]
            leading = (base.with_terms(telling[: count + 1]) for count in range(len(telling)))
            yield min(leading, key=self.cost), terms
