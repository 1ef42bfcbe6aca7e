"""The search for methods that must be run to be recognised: Ward, and a user's clusterer."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from segaudit.protocol.sections import RecipeSection
from segaudit.recipes.contract import Draw, FitError, Recipe, Variables
from segaudit.recipes.matching import Agreement, match
from segaudit.recipes.search.neighbours import Neighbours
from segaudit.recipes.search.options import Options
from segaudit.recipes.search.pool import Found, Pool
from segaudit.recipes.search.scoreboard import Scoreboard
from segaudit.recipes.search.spaces import Space

RecipeFor = Callable[[RecipeSection], Recipe]
# Ward's tries may take this many distances in all; its audit takes a hundred times as many.
_WARD_DISTANCES, _LEAST_TRIES, _MOST_TRIES = 1e9, 3, 16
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
        draw = Draw.of_everyone(len(order), whole_file=True)
        return match(recipe, recipe.prepare(variables), draw, pool.labels[order], pool.names)[1]
    except FitError:
        return None


def _likeliest(board: Scoreboard) -> list[Space]:
    """Other methods put most customers nearest their own mean too, but not all. So a simple space
    that places a few fewer is likelier than one that was tuned to place the most."""
    rows = len(board.screen.rows)
    costs = {
        space: board.features.bits(space) + _BITS_FOR_ALL * misses / rows
        for space, misses in board.misses.items()
        if not space.factors and misses < 0.4 * rows
    }
    return sorted(costs, key=costs.__getitem__)[:_SHORTLIST]


def by_method(
    board: Scoreboard, options: Options, method: str, recipe_for: RecipeFor
) -> Iterator[Found]:
    pool, spaces, distances = board.pool, _likeliest(board), 0
    if method == "ward":
        spaces = Neighbours(board, options).likeliest(spaces)
    for tried, space in enumerate(spaces[:_MOST_TRIES]):
        if method == "ward":
            distances += len(pool.labels) ** 2 * (2 + (space.pca or len(space.terms)))
        if distances > _WARD_DISTANCES and tried >= _LEAST_TRIES:
            return
        pool.check_cancelled()
        settings = board.features.settings(space) | {"method": method}
        if agreement := refitted(pool, settings, recipe_for):
            yield Found(settings, agreement, board.features.bits(space) + 2)
            if agreement.share == 1:
                return
