"""Spaces in which customers share their segment with their nearest neighbour.

Ward's segments are not quite those of the nearest mean, but it nearly always joins nearest
neighbours. That tells the vendor's space from similar ones without building a tree in each.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np

from segaudit.recipes.search.centres import CentreSearch
from segaudit.recipes.search.spaces import Space, Term

_ASKED, _MOST_COLUMNS, _MOST_TRIES = 200, 30, 250


class Neighbours:
    def __init__(self, search: CentreSearch) -> None:
        self._search, self._screen = search, search.screen
        # The customers near a border are the ones whose neighbours say something.
        plain = next(space for space in search.ranked() if not space.pca)
        self._asked = np.argsort(self._screen.total(plain).min(axis=0), kind="stable")[:_ASKED]
        self.strangers: dict[Space, float] = {}

    def _distances(self, points: np.ndarray) -> np.ndarray:
        """Squared, and short of each asked row's own square, which changes no order."""
        points = (points - points.mean(axis=0)).astype(np.float32)
        return np.square(points).sum(axis=1) - 2 * points[self._asked] @ points.T

    def cost(self, space: Space) -> float:
        """The share of neighbours that are of another segment, and a little for each choice."""
        if not space.terms or not self._screen.is_usable(space):
            return np.inf
        if space not in self.strangers:
            self._search.pool.report(0.0)
            distances, labels = self._distances(self._screen.points(space)), self._screen.labels
            distances[range(len(self._asked)), self._asked] = np.inf
            self.strangers[space] = np.mean(labels[distances.argmin(axis=1)] != labels[self._asked])
        return self.strangers[space] + 0.003 * self._search.features.bits(space)

    def _toggled(self, space: Space, terms: list[Term]) -> Iterator[Space]:
        return (space.with_terms(set(space.terms) ^ {term}) for term in terms)

    def likeliest(self, spaces: list[Space]) -> list[Space]:
        """These, and those that adding or dropping a column at a time leads to."""
        search, columns = self._search, self._search.features.usual[:_MOST_COLUMNS]
        starts = []
        for transform, scale in product(("none", "log1p"), search.scales[:3]):
            terms = search.alike(columns, transform, "codes")
            base = search.base._replace(scale=scale)
            # The vendor's columns are likely those in which the segments differ most.
            z = base._replace(scale="z")
            telling = sorted(terms, key=lambda term: -self._screen.margins(term, z).mean())
            starts.append(
                (
                    min(
                        (base.with_terms(telling[:n]) for n in range(1, min(len(terms), 12) + 1)),
                        key=self.cost,
                    ),
                    terms,
                )
            )
        for space, terms in sorted(starts, key=lambda start: self.cost(start[0]))[:3]:
            while len(self.strangers) < _MOST_TRIES:
                if (best := min([space, *self._toggled(space, terms)], key=self.cost)) == space:
                    break
                space = best
        return sorted({*spaces, *self.strangers}, key=lambda space: (self.cost(space), str(space)))
