"""Which centre is nearest, for a tile of rows at once."""

from typing import Any

import numpy as np

from segaudit.numerics.compiled import kernel, step
from segaudit.numerics.lanes import (
    WIDTH,
    if_less,
    is_double,
    load,
    multiply,
    multiply_add,
    repeat,
    root,
    store,
    subtract,
)
from segaudit.recipes.kmeans.blocks import Array

# Squared distances this close count as equal, so that rounding never decides a true tie.
TIE = 1 - 1e-11


@step
def squared_distances(values: Array, first: int, stride: int, count: int, point: Array) -> Any:
    squared = repeat(0.0, load(values, first))
    for variable in range(count):
        offset = subtract(load(values, first + variable * stride), point[variable])
        squared = multiply_add(offset, offset, squared)
    return squared


@step
def _rank(ranking: Any, score: Any, centre: int, tie: float) -> Any:
    label, best, second = ranking
    loser = if_less(best, score, score, best)
    return (
        if_less(score, multiply(best, tie), centre, label),
        if_less(score, best, score, best),
        if_less(loser, second, loser, second),
    )


@step
def _by_distance(values: Array, first: int, stride: int, count: int, centres: Array) -> Any:
    """Each row's nearest centre (the lowest on a tie), and its two smallest squared distances."""
    best = squared_distances(values, first, stride, count, centres[0])
    ranking = repeat(0.0, best), best, repeat(np.inf, best)
    for centre in range(1, centres.shape[0]):
        squared = squared_distances(values, first, stride, count, centres[centre])
        ranking = _rank(ranking, squared, centre, TIE)
    return ranking


@step
def _scores(tiles: Array, tile: int, planes: Array, one: int, other: int) -> Any:
    """Two at once: one alone leaves half of the arithmetic units idle."""
    count = tiles.shape[1]
    first = tile * count * WIDTH
    to_one = repeat(planes[one, count], load(tiles, first))
    to_other = repeat(planes[other, count], to_one)
    for variable in range(count):
        column = load(tiles, first + variable * WIDTH)
        to_one = multiply_add(column, planes[one, variable], to_one)
        to_other = multiply_add(column, planes[other, variable], to_other)
    return to_one, to_other


@step
def _by_score(tiles: Array, tile: int, planes: Array) -> Any:
    """As `_by_distance`, with less than half the arithmetic. A score is a squared distance less
    that to centre 0. So it is linear in the row, and centre 0 needs none."""
    zero, k = repeat(0.0, load(tiles, 0)), planes.shape[0]
    if k % 2:
        to_one, to_next = _scores(tiles, tile, planes, 1, 2)
        ranking = _rank(_rank((zero, zero, repeat(np.inf, zero)), to_one, 1, 1.0), to_next, 2, 1.0)
    else:  # the compiler drops the second, unused score
        to_one = _scores(tiles, tile, planes, 1, 1)[0]
        ranking = _rank((zero, zero, repeat(np.inf, zero)), to_one, 1, 1.0)
    for centre in range(2 + k % 2, k, 2):
        to_one, to_next = _scores(tiles, tile, planes, centre, centre + 1)
        ranking = _rank(_rank(ranking, to_one, centre, 1.0), to_next, centre + 1, 1.0)
    return ranking


@step
def nearest(tiles: Array, tile: int, planes: Array) -> Any:
    """Each row's nearest centre, and its margin over the second nearest."""
    if is_double(tiles):
        count = tiles.shape[1]
        label, best, second = _by_distance(tiles, tile * count * WIDTH, WIDTH, count, planes)
        return label, subtract(root(second), root(best))
    label, best, second = _by_score(tiles, tile, planes)
    return label, subtract(second, best)


@kernel
def assign(columns: Array, centres: Array, labels: Array, squared: Array) -> None:
    """Fill in each row's nearest centre and, unless `squared` is empty, its distance to it.

    `columns[variable, row]` has at least WIDTH rows; the last stretch overlaps the one before.
    """
    count, rows = columns.shape
    for stretch in range(0, rows, WIDTH):
        first = stretch if stretch < rows - WIDTH else rows - WIDTH
        label, best, _ = _by_distance(columns, first, rows, count, centres)
        store(labels, first, label)
        if squared.shape[0]:
            store(squared, first, best)
