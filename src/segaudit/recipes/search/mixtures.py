"""The search for a Gaussian mixture.

Columns are added and dropped for as long as Gaussians around the delivered segments gain.
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from segaudit.recipes.mixture import fits_from, has_enough_rows
from segaudit.recipes.points import Points
from segaudit.recipes.search.pool import Found
from segaudit.recipes.search.refits import RecipeFor, refitted
from segaudit.recipes.search.scoreboard import Scoreboard
from segaudit.recipes.search.spaces import Space

_MOST_COLUMNS, _MOST_REFITS, _EM_STEPS = 40, 4, 4
# As shares of the customers who are misplaced: the price of a column, and the most at which
# a space is still worth a descent, and a refit.
_PER_COLUMN, _FOR_DESCENT, _FOR_REFIT = 0.004, 0.25, 0.12


class MixtureSearch:
    def __init__(self, board: Scoreboard) -> None:
        self._board, self._pool, self._screen = board, board.pool, board.screen
        candidates, usual = board.pool.candidates, board.pool.usual
        self._plain = {c: "codes" if candidates[c].levels else "none" for c in usual}
        self._costs: dict[Space, float] = {}

    def run(self, recipe_for: RecipeFor) -> Iterator[Found]:
        features, rows = self._board.features, len(self._screen.rows)
        start = min(self._starts(), key=self._cost)
        if self._cost(start) > _FOR_DESCENT * rows:
            return
        self._descend(start)
        for space in sorted(self._costs, key=self._cost)[:_MOST_REFITS]:
            if self._cost(space) >= _FOR_REFIT * rows:
                return
            settings = features.settings(space) | {"method": "gmm"}
            if agreement := refitted(self._pool, settings, recipe_for):
                # A Gaussian is told from the labels, so its shape counts as chosen.
                shapes = 6 * self._pool.k * len(space.terms)
                yield Found(settings, agreement, features.bits(space) + shapes)
                if agreement.share > 0.99:
                    return

    def _starts(self) -> Iterator[Space]:
        """All numbers; all yes/no items; the best for k-means; the few most telling numbers."""
        features, fixed = self._board.features, self._pool.fixed
        base = Space((), fixed.get("scale", "z"), fixed.get("missing", "median"))
        numbers = [(column, "none") for column in self._pool.numeric]
        yield base.with_terms(numbers)
        yield base.with_terms(term for term in numbers if len(features.transforms(term[0])) == 1)
        plain = [space for space in self._board.ranked()[:50] if not (space.pca or space.factors)]
        for space in plain[:1]:
            usual = [(column, how) for column, how in space.terms if column in self._plain]
            yield base.with_terms(
                (c, "codes" if self._plain[c] == "codes" else how) for c, how in usual
            )
        telling = self._screen.most_telling(numbers, base)
        for count in range(2, min(len(telling), 7)):
            yield base.with_terms(telling[:count])

    def _descend(self, space: Space) -> None:
        before = None
        while space != before:
            before = space
            for column in list(self._plain)[:_MOST_COLUMNS]:
                if how := dict(space.terms).get(column):
                    changed = space.changed((column, how), None)
                else:
                    changed = space.changed(None, (column, self._plain[column]))
                space = min(space, changed, key=self._cost)

    def _cost(self, space: Space) -> float:
        if space not in self._costs:
            self._costs[space] = self._measured(space)
        return self._costs[space]

    def _measured(self, space: Space) -> float:
        """In the vendor's space, EM's steps lead towards their segments; in any other, away."""
        pool, labels = self._pool, self._screen.labels
        if not space.terms or not has_enough_rows(len(pool.labels), len(space.terms), pool.k):
            return np.inf
        pool.check_cancelled()
        points = Points(self._screen.points(space))
        fit = next(islice(fits_from(points.values, labels, pool.k), _EM_STEPS - 1, None))
        wrong = int(np.count_nonzero(fit(points) != labels))
        return wrong + _PER_COLUMN * len(labels) * len(space.terms)
