"""Finding the recipe behind delivered labels, from the simplest explanation to the freest."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from segaudit import limits
from segaudit.recipes.search import refits
from segaudit.recipes.search.centres import CentreSearch
from segaudit.recipes.search.components import ComponentSearch
from segaudit.recipes.search.confirming import Confirmer
from segaudit.recipes.search.lookups import LookupSearch
from segaudit.recipes.search.mixtures import MixtureSearch
from segaudit.recipes.search.options import Options
from segaudit.recipes.search.pool import Found, Pool
from segaudit.recipes.search.rivals import rivals_of
from segaudit.recipes.search.rule_sample import RuleSample
from segaudit.recipes.search.scoreboard import NEARLY_EXACT, Scoreboard
from segaudit.recipes.search.spaces import Space
from segaudit.recipes.search.thresholds import by_thresholds
from segaudit.recipes.search.weights import try_factors

Stage = Callable[[], None]
_CONFIRMED_SPACES = 8
# Shares of customers that the best space so far misplaces.
_CLOSE, _HOPELESS = 0.04, 0.35
_WIDE_COLUMNS, _WIDE_ROWS = 20, 1000


@dataclass(frozen=True)
class Outcome:
    best: Found | None  # that which reproduces the labels
    rivals: list[Found]  # materially different, and as good
    closest: Found | None  # of those that do not reproduce them
    fits_by_luck: bool  # one did, but the customers are too few to believe it

    @property
    def recipes(self) -> list[Found]:
        """Those that fit, or else the closest."""
        return [self.best, *self.rivals] if self.best else list(filter(None, [self.closest]))


def find_recipe(pool: Pool, recipe_for: refits.RecipeFor) -> Outcome:
    """With only columns that vary among the customers who have a segment."""
    varying = [
        candidate
        for column, candidate in enumerate(pool.candidates)
        if np.fmin.reduce(pool.values(column)) < np.fmax.reduce(pool.values(column))
    ]
    if not varying:
        return Outcome(None, [], None, False)
    if all(candidate.in_reserve for candidate in varying):
        varying = [replace(candidate, in_reserve=False) for candidate in varying]
    # A transform may overflow; its space then fits no one. Threads only slow matrices this small.
    with np.errstate(all="ignore"), threadpool_limits(1):
        return Search(replace(pool, candidates=varying), recipe_for).run()


class Search:
    def __init__(self, pool: Pool, recipe_for: refits.RecipeFor) -> None:
        self._pool, self._recipe_for, self._rows = pool, recipe_for, len(pool.labels)
        self._method = pool.fixed.get("method")
        self._board = board = Scoreboard(pool)
        self._options = Options(board.features)
        self._centres, self._confirmer = CentreSearch(board, self._options), Confirmer(board)
        self._others: list[Found] = []  # by any method but k-means
        self._sample: RuleSample | None = None  # once rules are being sought
        self._has_tried_spaces = self._has_tried_thresholds = False

    def run(self) -> Outcome:
        stages = list(self._stages())
        for done, stage in enumerate(stages):
            self._pool.report(done / len(stages))
            stage()
            if (best := self._best()) and self._settles(best):
                break
        everything = [*self._confirmer.found.values(), *self._others]
        missed = [each for each in everything if not each.agreement.holds]
        as_asked = [each for each in missed if each.method == (self._method or "kmeans")]
        closest = self._cheapest(as_asked or missed)
        if best is None:
            return Outcome(None, [], closest, fits_by_luck=len(missed) < len(everything))
        return Outcome(best, self._rivals(best), closest, fits_by_luck=False)

    def _stages(self) -> Iterator[Stage]:
        """Cheap and common ones first."""
        board, centres, method = self._board, self._centres, self._method
        fixed, may_be_rules = self._pool.fixed, method in (None, "rules")
        if may_be_rules:
            yield self._try_scores
        if method == "rules" or self._pool.k > limits.SEGMENTS:
            yield self._try_thresholds
            yield self._try_for_a_closest
            return
        yield self._try_plain_spaces
        if may_be_rules:
            yield self._try_thresholds
        yield self._unless_hopeless(partial(centres.try_neighbouring, board.pool.usual))
        if fixed.get("pca", True):
            yield self._unless_hopeless(ComponentSearch(board, self._options).run)
        if method not in ("kmeans", "gmm"):
            yield self._unless_hopeless(self._try_refits)
        yield self._unless_hopeless(centres.try_other_cleaning)
        yield self._try_reserve
        if method in (None, "kmeans") and "scale" not in fixed:
            yield self._unless_hopeless(partial(try_factors, board, self._options))
        if method in (None, "gmm"):
            yield self._unless_hopeless(self._try_mixture)

    def _unless_hopeless(self, stage: Stage) -> Stage:
        """Only other columns could explain labels that so little follow these."""
        return lambda: stage() if self._board.missed_share <= _HOPELESS else None

    def _try_scores(self) -> None:
        self._sample = RuleSample(self._pool)
        if found := LookupSearch(self._sample).run():
            self._others.append(found)

    def _try_thresholds(self) -> None:
        self._has_tried_thresholds = True
        # A fixed threshold at a quantile would hide that it can move.
        if self._sample and not any(found.holds for found in self._others):
            self._others += by_thresholds(self._sample)

    def _try_for_a_closest(self) -> None:
        if not self._best():
            self._centres.try_all_columns()

    def _try_plain_spaces(self) -> None:
        board, centres, scored = self._board, self._centres, self._best()
        columns, self._has_tried_spaces = board.pool.usual, True
        if scored and self._sample and len(columns) > _WIDE_COLUMNS and self._rows > _WIDE_ROWS:
            # Scores explain the labels, so all that is open is whether k-means was run on them.
            names = {variable["name"] for variable in scored.settings["variables"]}
            used = {c for c in columns if self._pool.candidates[c].name in names}
            columns = [c for c in columns if c in used or c in self._sample.derived]
        else:
            centres.try_all_columns()
        if not board.is_done:
            centres.try_shortlists(columns)
            if board.missed_share < _CLOSE:
                centres.try_neighbouring(columns)

    def _try_refits(self) -> None:
        method = self._method or "ward"
        if method != "ward" or self._rows <= limits.WARD_CUSTOMERS:
            self._others += refits.by_method(self._board, self._options, method, self._recipe_for)

    def _try_reserve(self) -> None:
        every_column = range(len(self._pool.candidates))
        if len(self._board.pool.usual) < len(every_column):
            self._centres.try_shortlists(every_column)
            if self._board.missed_share < _HOPELESS:
                self._centres.try_neighbouring(every_column)

    def _try_mixture(self) -> None:
        self._others += MixtureSearch(self._board).run(self._recipe_for)

    def _best(self) -> Found | None:
        spaces = self._board.ranked()
        for space in spaces[:_CONFIRMED_SPACES] + [each for each in spaces if each.factors]:
            self._confirmer.confirm(space)
        by_kmeans = self._confirmer.found if self._method in (None, "kmeans") else {}
        held = [f for space, f in by_kmeans.items() if f.holds and not self._is_really_rules(space)]
        return self._cheapest(held + [found for found in self._others if found.holds])

    def _cheapest(self, listed: list[Found]) -> Found | None:
        return min(listed, key=lambda found: found.cost(self._rows), default=None)

    def _settles(self, best: Found) -> bool:
        """No later stage could do materially better. But k-means can pass for rules on scores, and
        thresholds on one variable for k-means, so the other kind must have had its turn."""
        if best.agreement.share < 1 - NEARLY_EXACT:
            return False
        if self._method is not None:
            return True
        if best.method == "rules":
            return self._has_tried_spaces
        return len(best.settings["variables"]) > 1 or self._has_tried_thresholds

    def _is_really_rules(self, space: Space) -> bool:
        """Bands of one variable or of scores may happen to lie where k-means would leave them."""
        if not self._sample or not any(f.holds and f.method == "rules" for f in self._others):
            return False
        first, *others = space.columns
        on_scores = any(column in self._sample.derived for column in space.columns)
        if not others and (on_scores or len(np.unique(self._pool.values(first))) < 20):
            return True
        return (on_scores or not others) and self._confirmer.excess(space) > 0.01

    def _rivals(self, best: Found) -> list[Found]:
        own = next((space for space, found in self._confirmer.found.items() if found is best), None)
        if own is None:
            return []
        self._centres.try_fewer_and_more(own)
        return rivals_of(own, self._board, self._confirmer)
