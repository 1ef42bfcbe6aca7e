"""Finding the recipe behind delivered labels, from the simplest explanation to the freest."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from segaudit import limits
from segaudit.numerics import segments
from segaudit.recipes.contract import Draw, FitError
from segaudit.recipes.kmeans.method import KMeans
from segaudit.recipes.points import Job, Points
from segaudit.recipes.search import refits
from segaudit.recipes.search.centres import NEARLY_EXACT, CentreSearch
from segaudit.recipes.search.pool import Found, Pool
from segaudit.recipes.search.rules import RuleSearch
from segaudit.recipes.search.spaces import Screen, Space

_CONFIRMED_ROWS, _CONFIRMED_SPACES, MOST_RIVALS = 40_000, 8, 2
# A wrong recipe that places 93% of customers rightly places all n with a chance of 2^(-n/10).
_BITS_PER_ROW = 0.1
# Recipes whose distances between customers correlate this well are the same for our purpose.
_ALIKE = 0.9
# Shares of customers that the best space so far misplaces.
_CLOSE, _HOPELESS = 0.04, 0.35
_WIDE = 20


@dataclass(frozen=True)
class Outcome:
    best: Found | None  # that which reproduces the labels
    rivals: list[Found]  # materially different, and as good
    closest: Found | None  # of those that do not reproduce them
    fits_by_luck: bool  # one did, but the customers are too few to believe it


class Search:
    def __init__(self, pool: Pool, recipe_for: refits.RecipeFor) -> None:
        self._pool, self._recipe_for, self._rows = pool, recipe_for, len(pool.labels)
        self._method = pool.fixed.get("method")
        self._centres = CentreSearch(pool)
        screen = self._centres.screen
        everyone = len(screen.rows) == self._rows
        self._many = screen if everyone else Screen(screen.features, pool.sample(_CONFIRMED_ROWS))
        self._confirmed: dict[Space, Found] = {}
        self._others: list[Found] = []
        self._rules: RuleSearch | None = None
        self._has_tried: set[str] = set()

    def run(self) -> Outcome:
        stages = list(self._stages())
        for done, stage in enumerate(stages):
            self._pool.report(done / len(stages))
            stage()
            if (best := self._best()) and self._settles(best):
                break
        everything = [*self._confirmed.values(), *self._others]
        missed = [each for each in everything if not each.agreement.holds]
        plain = [
            each
            for each in missed
            if each.settings.get("method", "kmeans") == (self._method or "kmeans")
        ]
        best = self._best()
        return Outcome(
            best,
            self._rivals(best) if best else [],
            min(plain or missed, key=lambda each: each.cost(self._rows), default=None),
            not best and len(missed) < len(everything),
        )

    def _stages(self) -> Iterator[Callable[[], None]]:
        """Cheap and common ones first."""
        centres, method, fixed = self._centres, self._method, self._pool.fixed
        by_rules = method in (None, "rules")
        if by_rules:
            yield self._try_scores
        if method == "rules" or self._pool.k > limits.SEGMENTS:
            yield self._try_thresholds
            yield lambda: None if self._best() else centres.try_all_columns()
            return
        yield self._try_plain_spaces
        yield from [self._try_thresholds] * by_rules
        later = [
            (lambda: centres.try_neighbouring(centres.features.usual), True),
            (centres.try_components, fixed.get("pca", True)),
            (self._try_refits, method not in ("kmeans", "gmm")),
            (centres.try_other_cleaning, True),
            (self._try_reserve, True),
            (centres.try_weights, method in (None, "kmeans") and "scale" not in fixed),
            (self._try_mixture, method in (None, "gmm")),
        ]
        yield from (partial(self._unless_hopeless, stage) for stage, applies in later if applies)

    def _unless_hopeless(self, stage: Callable[[], None]) -> None:
        """Only other columns could explain labels that so little follow these."""
        if self._centres.missed_share <= _HOPELESS or stage == self._try_reserve:
            stage()

    def _best(self) -> Found | None:
        spaces = self._centres.ranked()
        for space in spaces[:_CONFIRMED_SPACES] + [s for s in spaces if s.factors]:
            self._confirm(space)
        by_kmeans = self._confirmed.items() if self._method in (None, "kmeans") else []
        held = [
            found for space, found in by_kmeans if found.holds and not self._is_really_rules(space)
        ]
        held += [found for found in self._others if found.holds]
        return min(held, key=lambda found: found.cost(self._rows), default=None)

    def _settles(self, best: Found) -> bool:
        """No later stage could do materially better. But k-means can pass for rules on scores, and
        thresholds on one variable for k-means, so the other kind must have had its turn."""
        if self._method is None and "rules" in best.settings:
            is_contested = "spaces" not in self._has_tried
        else:
            one_variable = len(best.settings["variables"]) == 1
            is_contested = (
                self._method is None and one_variable and "thresholds" not in self._has_tried
            )
        return not is_contested and best.agreement.share >= 1 - NEARLY_EXACT

    def _confirm(self, space: Space) -> Found:
        if space not in self._confirmed:
            features, many = self._centres.features, self._many
            near = self._centres.misses[space] <= 0.03 * len(self._centres.screen.rows)
            screen = many if near else self._centres.screen
            agreement = self._pool.agreement("nearest-mean", screen.rows, screen.agrees(space))
            bits = features.bits(space)
            # That k-means of its own accord arrives at these very segments is evidence enough.
            is_trusted = (
                not agreement.holds or bits <= _BITS_PER_ROW * self._rows - 2 or bits <= 1.5
            )
            is_trusted = is_trusted or (
                bits <= 2.5 * _BITS_PER_ROW * self._rows
                and not space.factors
                and self._excess(space) < 1e-3
            )
            self._confirmed[space] = Found(features.settings(space), agreement, bits, is_trusted)
        return self._confirmed[space]

    def _excess(self, space: Space) -> float:
        """How far the delivered sum of squares lies above the best that k-means finds there."""
        screen, k = self._centres.screen, self._pool.k
        values, ones = np.asfortranarray(screen.points(space)), np.ones(len(screen.rows), np.int32)
        points = Points(values)
        try:
            own = next(KMeans().fit(Job(points, ones, points, Draw(ones, 0)), [k])).labels
        except FitError:
            return np.inf
        theirs, ours = (
            segments.within_sum_of_squares(values, each, segments.means(values, each, k))
            for each in (screen.labels, own)
        )
        return theirs / ours - 1 if ours else 0.0

    def _is_really_rules(self, space: Space) -> bool:
        """Bands of one variable or of scores may happen to lie where k-means would leave them."""
        rules = [found for found in self._others if found.holds and "rules" in found.settings]
        if not rules or self._rules is None:
            return False
        columns = [column for column, _ in space.terms]
        on_scores = any(column in self._rules.derived for column in columns)
        if len(columns) == 1 and (on_scores or len(np.unique(self._pool.values(columns[0]))) < 20):
            return True
        return (on_scores or len(columns) == 1) and self._excess(space) > 0.01

    def _try_scores(self) -> None:
        self._rules = RuleSearch(self._pool)
        self._others += filter(None, [self._rules.by_scores()])

    def _try_plain_spaces(self) -> None:
        centres, scored = self._centres, self._best()
        columns = centres.features.usual
        self._has_tried.add("spaces")
        if scored and self._rules and len(columns) > _WIDE and self._rows > 1000:
            # Scores explain the labels, so all that is open is whether k-means was run on them.
            names = {variable["name"] for variable in scored.settings["variables"]}
            columns = [
                c
                for c in columns
                if self._pool.candidates[c].name in names or c in self._rules.derived
            ]
        else:
            centres.try_all_columns()
        if not centres.is_done:
            centres.try_shortlists(columns)
            if centres.missed_share < _CLOSE:
                centres.try_neighbouring(columns)

    def _try_thresholds(self) -> None:
        self._has_tried.add("thresholds")
        # A fixed threshold at a quantile would hide that it can move.
        if self._rules and not any(found.holds for found in self._others):
            for found in self._rules.by_thresholds():
                self._others.append(found)
                if found.holds:
                    return

    def _try_refits(self) -> None:
        method = self._method or "ward"
        if method != "ward" or self._rows <= limits.WARD_CUSTOMERS:
            self._others += refits.by_method(self._centres, method, self._recipe_for)

    def _try_reserve(self) -> None:
        if len(self._centres.features.usual) < len(self._pool.candidates):
            self._centres.try_shortlists(range(len(self._pool.candidates)))
            if self._centres.missed_share < _HOPELESS:
                self._centres.try_neighbouring(range(len(self._pool.candidates)))

    def _try_mixture(self) -> None:
        self._others += refits.by_mixture(self._centres, self._recipe_for)

    def _rivals(self, best: Found) -> list[Found]:
        """To reproduce is not to identify: other spaces may give the same labels."""
        own = next((space for space, found in self._confirmed.items() if found is best), None)
        if own is None:
            return []
        centres, kept = self._centres, [own]
        centres.try_fewer_and_more(own)
        equal = [
            s
            for s in centres.ranked()
            if centres.misses[s] <= centres.misses[own] and not s.factors
        ]
        distances = [self._distances(own)]
        for space in equal[:40]:
            if centres.features.bits(space) > best.bits + 12 or len(kept) > MOST_RIVALS:
                continue
            other = self._distances(space)
            if all(np.corrcoef(other, each)[0, 1] < _ALIKE for each in distances):
                found = self._confirm(space)
                as_good = found.holds and found.agreement.share >= best.agreement.share - 0.001
                # Where k-means would rather find other segments, the vendor hardly worked.
                if as_good and (
                    centres.features.takes_all(space)
                    or self._excess(space) <= max(0.0, self._excess(own)) + 0.01
                ):
                    kept.append(space)
                    distances.append(other)
        return [self._confirmed[space] for space in kept[1:]]

    def _distances(self, space: Space) -> np.ndarray:
        points = self._centres.screen.points(space)
        shifts = (1, len(points) // 7, len(points) // 3, len(points) // 2)
        return np.concatenate(
            [np.linalg.norm(points - np.roll(points, by, 0), axis=1) for by in shifts]
        )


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
