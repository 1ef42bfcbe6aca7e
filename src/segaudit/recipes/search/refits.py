"""The search for methods that must be run to be recognised: Ward, a mixture, a user's clusterer."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

import numpy as np

from segaudit.protocol.sections import RecipeSection
from segaudit.recipes.contract import Draw, FitError, Recipe, Variables
from segaudit.recipes.matching import Agreement, match
from segaudit.recipes.mixture import fits_from, has_enough_rows
from segaudit.recipes.points import Points
from segaudit.recipes.search.centres import CentreSearch
from segaudit.recipes.search.neighbours import Neighbours
from segaudit.recipes.search.pool import Found, Pool
from segaudit.recipes.search.spaces import Space

RecipeFor = Callable[[RecipeSection], Recipe]
# Ward's tries may take this many distances in all; its audit takes a hundred times as many.
_WARD_DISTANCES, _MOST_TRIES, _MOST_MIXTURE_COLUMNS = 1e9, 16, 40
_BITS_FOR_ALL, _SHORTLIST = 70, 100


def refitted(pool: Pool, settings: dict[str, Any], recipe_for: RecipeFor) -> Agreement | None:
    """As the audit itself will check it. None if the recipe does not fit at all."""
    declared = RecipeSection(**settings)
    places = {candidate.name: place for place, candidate in enumerate(pool.candidates)}
    values = np.array([pool.values(places[name]) for name in declared.variable_names])
    order = np.lexsort(values[::-1])  # the audit sorts its rows, and ties may go by their order
    weights = None if pool.weights is None else pool.weights[order]
    variables, recipe = Variables(values[:, order].T.copy("F"), weights), recipe_for(declared)
    if any(recipe.problems(variables)):
        return None
    try:
        draw = Draw(np.ones(len(order), np.int32), 0, whole_file=True)
        return match(recipe, recipe.prepare(variables), draw, pool.labels[order], pool.names)[1]
    except FitError:
        return None


def _likeliest(search: CentreSearch) -> list[Space]:
    """Other methods put most customers nearest their own mean too, but not all. So a simple space
    that places a few fewer is likelier than one that was tuned to place the most."""
    rows, bits = len(search.screen.rows), search.features.bits
    spaces = [s for s, misses in search.misses.items() if not s.factors and misses < 0.4 * rows]
    return sorted(
        spaces, key=lambda space: bits(space) + _BITS_FOR_ALL * search.misses[space] / rows
    )


def by_method(search: CentreSearch, method: str, recipe_for: RecipeFor) -> Iterator[Found]:
    pool, rows = search.pool, len(search.pool.labels)
    work, spaces = 0.0, _likeliest(search)[:_SHORTLIST]
    if method == "ward":
        spaces = Neighbours(search).likeliest(spaces)
    for tried, space in enumerate(spaces[:_MOST_TRIES]):
        work += rows**2 * (2 + (space.pca or len(space.terms))) * (method == "ward")
        if work > _WARD_DISTANCES and tried >= 3:
            return
        pool.report(0.0)
        settings = search.features.settings(space) | {"method": method}
        if agreement := refitted(pool, settings, recipe_for):
            yield Found(settings, agreement, search.features.bits(space) + 2)
            if agreement.share == 1:
                return


def by_mixture(search: CentreSearch, recipe_for: RecipeFor) -> Iterator[Found]:
    """Columns are added, and then dropped, for as long as Gaussians around the segments gain."""
    pool, screen, features = search.pool, search.screen, search.features
    plain = {c: "codes" if pool.candidates[c].levels else "none" for c in features.usual}

    tried: dict[Space, float] = {}

    def misses(space: Space) -> float:
        if space not in tried:
            tried[space] = counted(space)
        return tried[space]

    def counted(space: Space) -> float:
        if not space.terms or not has_enough_rows(len(pool.labels), len(space.terms), pool.k):
            return np.inf
        pool.report(0.0)
        # In the vendor's space, EM's steps lead towards their segments; in any other, away.
        points = Points(screen.points(space))
        fourth = next(islice(fits_from(points.values, screen.labels, pool.k), 3, None))
        wrong = int(np.count_nonzero(fourth(points) != screen.labels))
        return wrong + 0.004 * len(screen.rows) * len(space.terms)

    def descend(space: Space, columns: Iterable[int]) -> Space:
        least, before = misses(space), None
        while space != before and least < np.inf:
            before = space
            for column in columns:
                terms = dict(space.terms)
                terms = (
                    {c: how for c, how in terms.items() if c != column}
                    if column in terms
                    else terms | {column: plain[column]}
                )
                if (own := misses(changed := space.with_terms(terms.items()))) < least:
                    space, least = changed, own
        return space

    best = [space for space in search.ranked()[:50] if not space.pca and not space.factors][:1]
    binary = [c for c in features.numeric if features.transforms(c) == ("none",)]
    base = Space((), pool.fixed.get("scale", "z"), pool.fixed.get("missing", "median"))
    starts = [base.with_terms((c, "none") for c in own) for own in (features.numeric, binary)]
    starts += [
        base.with_terms(
            (c, plain[c] if pool.candidates[c].levels else how) for c, how in s.terms if c in plain
        )
        for s in best
    ]
    telling = sorted(starts[0].terms, key=lambda term: -screen.margins(term, base).mean())
    starts += [base.with_terms(telling[:count]) for count in range(2, min(len(telling), 7))]
    start = min(starts, key=misses)
    if misses(start) > 0.25 * len(screen.rows):
        return
    descend(start, features.usual[:_MOST_MIXTURE_COLUMNS])
    for own in sorted(tried, key=misses)[:4]:
        settings = features.settings(own) | {"method": "gmm"}
        if misses(own) < 0.12 * len(screen.rows) and (
            agreement := refitted(pool, settings, recipe_for)
        ):
            # A Gaussian is told from the labels, so its shape counts as chosen.
            yield Found(settings, agreement, features.bits(own) + 6 * pool.k * len(own.terms))
            if agreement.share > 0.99:
                return
