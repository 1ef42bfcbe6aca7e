"""The k-means kernels. They call each other, so they share one file and one cache.

Rows are held as tiles, `tiles[tile, variable, lane]`, of 32 rows each. A row's weight is a whole
number or a short binary fraction, so that sums of weights are exact. The rows that pad
the last tile have weight 0. Callers own all working memory.
"""

from typing import Any

import numpy as np

from segaudit.numerics.compiled import kernel, step
from segaudit.recipes.kmeans.lanes import (
    WIDTH,
    count_bits,
    if_less,
    less_bits,
    load,
    lowest_bit,
    multiply,
    multiply_add,
    repeat,
    store,
    subtract,
    total,
)

Array = np.ndarray

# Squared distances this close count as equal, so that rounding never decides a true tie.
TIE = 1 - 1e-11


@step
def _distances(tiles: Array, tile: int, centres: Array, one: int, other: int) -> Any:
    """Squared distances to two centres: one alone leaves half of the arithmetic units idle."""
    variables = tiles.shape[1]
    to_one = to_other = repeat(0.0)
    for variable in range(variables):
        values = load(tiles, (tile * variables + variable) * WIDTH)
        offset = subtract(values, repeat(centres[one, variable]))
        to_one = multiply_add(offset, offset, to_one)
        offset = subtract(values, repeat(centres[other, variable]))
        to_other = multiply_add(offset, offset, to_other)
    return to_one, to_other


@step
def _rank(ranking: Any, squared: Any, centre: int) -> Any:
    label, best, second = ranking
    loser = if_less(squared, best, best, squared)
    return (
        if_less(squared, multiply(best, repeat(TIE)), repeat(centre), label),
        if_less(squared, best, squared, best),
        if_less(loser, second, loser, second),
    )


@step
def _nearest(tiles: Array, tile: int, centres: Array) -> Any:
    """Each row's nearest centre (the lowest on a tie), and its two smallest squared distances."""
    ranking, k = (repeat(0.0), repeat(np.inf), repeat(np.inf)), centres.shape[0]
    if k % 2:  # the compiler drops the second, unused distance
        ranking = _rank(ranking, _distances(tiles, tile, centres, 0, 0)[0], 0)
    for centre in range(k % 2, k, 2):
        to_one, to_next = _distances(tiles, tile, centres, centre, centre + 1)
        ranking = _rank(_rank(ranking, to_one, centre), to_next, centre + 1)
    return ranking


@kernel
def assign(tiles: Array, centres: Array, labels: Array, squared: Array) -> None:
    """Fill in each row's nearest centre and, unless `squared` is empty, its distance to it."""
    for tile in range(tiles.shape[0]):
        label, best, _ = _nearest(tiles, tile, centres)
        store(labels, tile * WIDTH, label)
        if squared.shape[0]:
            store(squared, tile * WIDTH, best)


@kernel
def gather(tiles: Array, rows: Array, count: int, into: Array) -> None:
    for place in range(count):
        # Unsigned, which spares the compiler the cases of negative numbers.
        tile, lane = divmod(np.uint64(rows[place]), np.uint64(WIDTH))
        new_tile, new_lane = divmod(np.uint64(place), np.uint64(WIDTH))
        for variable in range(tiles.shape[1]):
            into[new_tile, variable, new_lane] = tiles[tile, variable, lane]


@step
def _pick(shares: Array, tile_shares: Array, target: float) -> int:
    """The row at which the running sum of `shares` passes `target`; never one without a share."""
    tile = 0
    for candidate in range(tile_shares.shape[0]):
        if tile_shares[candidate] > 0:
            tile = candidate
            if target < tile_shares[tile]:
                break
            target -= tile_shares[tile]
    row = 0
    for candidate in range(tile * WIDTH, (tile + 1) * WIDTH):
        if shares[candidate] > 0:
            row = candidate
            if target < shares[row]:
                break
            target -= shares[row]
    return row


@step
def _shares_with(
    tiles: Array, weights: Array, shares: Array, tile: int, centres: Array, new: int
) -> Any:
    """Weight times squared distance to the nearest centre, once centre `new` has joined."""
    share = multiply(_distances(tiles, tile, centres, new, new)[0], load(weights, tile * WIDTH))
    before = load(shares, tile * WIDTH)
    return if_less(before, share, before, share) if new else share


@step
def _place(tiles: Array, row: int, centres: Array, centre: int) -> None:
    for variable in range(tiles.shape[1]):
        centres[centre, variable] = tiles[row // WIDTH, variable, row % WIDTH]


@kernel
def kmeans_plusplus(
    tiles: Array, weights: Array, uniform: Array, centres: Array, shares: Array, tile_shares: Array
) -> bool:
    """Greedy k-means++: each centre is the best of a few rows, drawn in proportion to their share
    of the potential. `uniform[centre, trial]` are random numbers. False if rows are too few."""
    for centre in range(centres.shape[0]):
        potential = 0.0
        for tile in range(tiles.shape[0]):
            if centre:
                share = _shares_with(tiles, weights, shares, tile, centres, centre - 1)
            else:
                share = load(weights, tile * WIDTH)
            store(shares, tile * WIDTH, share)
            tile_shares[tile] = total(share)
            potential += tile_shares[tile]
        if potential == 0:
            return False
        best_row, best_potential = (
            _pick(shares, tile_shares, uniform[centre, 0] * potential),
            np.inf,
        )
        for trial in range(uniform.shape[1] if centre else 0):
            row = _pick(shares, tile_shares, uniform[centre, trial] * potential)
            _place(tiles, row, centres, centre)
            sums = repeat(0.0)
            for tile in range(tiles.shape[0]):
                share = _shares_with(tiles, weights, shares, tile, centres, centre)
                sums = multiply_add(share, repeat(1.0), sums)
            if total(sums) < best_potential:
                best_row, best_potential = row, total(sums)
        _place(tiles, best_row, centres, centre)
    return True


@step
def _move_tile(tiles: Array, tile: int, weights: Any, before: Any, after: Any, sums: Array) -> None:
    """Update the sums for a tile whose rows all move, as they do in the first sweep."""
    variables, zero = tiles.shape[1], repeat(0.0)
    for centre in range(sums.shape[0] - 1):
        low, high = repeat(centre - 0.5), repeat(centre + 0.5)
        joins = if_less(low, after, if_less(after, high, weights, zero), zero)
        leaves = if_less(low, before, if_less(before, high, weights, zero), zero)
        change = subtract(joins, leaves)
        if less_bits(zero, multiply(change, change)):
            sums[centre, variables] += total(change)
            for variable in range(variables):
                values = load(tiles, (tile * variables + variable) * WIDTH)
                sums[centre, variable] += total(multiply(change, values))


@step
def _sweep(
    tiles: Array,
    weights: Array,
    labels: Array,
    count: int,
    centres: Array,
    sums: Array,
    reach: float,
    near: Array,
) -> tuple[int, int]:
    """Reassign the first `count` rows; only those that move touch the sums.

    With a `reach`, also mark in `near` the rows whose second centre is less than twice that much
    farther than their first. No other row can move until a centre has drifted by `reach`.
    """
    variables = tiles.shape[1]
    zero, moved, marked = repeat(0.0), 0, 0
    spare = labels.shape[0] - WIDTH  # a tile's worth of room behind the labels
    for tile in range((count + WIDTH - 1) // WIDTH):
        first = tile * WIDTH
        real = (1 << (count - first if count - first < WIDTH else WIDTH)) - 1
        label, best, second = _nearest(tiles, tile, centres)
        if reach > 0:
            # sqrt(second) - sqrt(best) < 2 * reach, without the roots
            lead = subtract(subtract(second, best), repeat(4 * reach * reach))
            limit = multiply(best, repeat(16 * reach * reach))
            near[tile] = (less_bits(lead, zero) | less_bits(multiply(lead, lead), limit)) & real
            marked += count_bits(near[tile])
        before = load(labels, first)
        changed = (less_bits(label, before) | less_bits(before, label)) & real
        if not changed:
            continue
        moved += count_bits(changed)
        store(labels, first, label)
        if count_bits(changed) == WIDTH:
            _move_tile(tiles, tile, load(weights, first), before, label, sums)
            continue
        store(labels, spare, before)
        while changed:
            lane = lowest_bit(changed)
            changed &= changed - 1
            weight = weights[first + lane]
            old, new = np.uint8(labels[spare + lane]), np.uint8(labels[first + lane])
            sums[new, variables] += weight
            sums[old, variables] -= weight
            for variable in range(variables):
                value = weight * tiles[tile, variable, lane]
                sums[new, variable] += value
                sums[old, variable] -= value
    return moved, marked


@step
def _recentre(centres: Array, sums: Array, anchors: Array) -> tuple[float, float, float]:
    """Move the centres to their means.

    Gives the sum of their squared steps, the largest drift from `anchors`, and the sum of squares
    that the segments explain, which is -1 if one of them is empty.
    """
    variables = centres.shape[1]
    shift = largest_drift = explained = 0.0
    for centre in range(centres.shape[0]):
        if sums[centre, variables] == 0:
            return 0.0, 0.0, -1.0
        drift = 0.0
        for variable in range(variables):
            mean = sums[centre, variable] / sums[centre, variables]
            moved, drifted = mean - centres[centre, variable], mean - anchors[centre, variable]
            shift += moved * moved
            drift += drifted * drifted
            explained += mean * sums[centre, variable]
            centres[centre, variable] = mean
        if drift > largest_drift:
            largest_drift = drift
    return shift, np.sqrt(largest_drift), explained


@kernel
def lloyd(
    tiles: Array,
    weights: Array,
    count: int,
    centres: Array,
    tolerance: float,
    max_steps: int,
    band_steps: float,
    band_width: float,
    workspace: Any,
    stop: Array,
) -> float:
    """Lloyd's steps, in place, until no label changes or the centres move less than `tolerance`.

    Gives the explained sum of squares, or -1 if a segment ran empty. Once steps are short, the rows
    near a border are copied into a band, laid for `band_steps` such steps, and swept alone. With
    `band_width` 1 no row outside it can move, so every step is exactly Lloyd's. With less, the odd
    row moves a few steps late, and only a sweep of all rows can end the fit.
    """
    labels, near, sums, anchors, band, band_weights, band_labels, band_rows = workspace
    k, variables = centres.shape
    for row in range(labels.shape[0]):
        labels[row] = k  # no segment yet; the sums have a spare line for it
    for centre in range(k):
        for variable in range(variables + 1):
            sums[centre, variable] = 0.0
    reach, banded, explained = 0.0, 0, -1.0
    for _ in range(max_steps):
        if banded:
            moved, marked = _sweep(
                band, band_weights, band_labels, banded, centres, sums, 0.0, near
            )
        else:
            for centre in range(k):
                for variable in range(variables):
                    anchors[centre, variable] = centres[centre, variable]
            margin = reach * band_width
            moved, marked = _sweep(tiles, weights, labels, count, centres, sums, margin, near)
        shift, drift, explained = _recentre(centres, sums, anchors)
        settled = moved == 0 or shift <= tolerance
        if explained < 0 or stop[0] or (settled and not (banded and band_width < 1)):
            break
        band_holds = drift < 0.999 * reach and not settled
        if band_holds and 0 < marked <= band_rows.shape[0]:
            for tile in range(tiles.shape[0]):
                bits = near[tile]
                while bits:
                    row = tile * WIDTH + lowest_bit(bits)
                    bits &= bits - 1
                    band_rows[banded], band_weights[banded] = row, weights[row]
                    band_labels[banded] = labels[row]
                    banded += 1
            gather(tiles, band_rows, banded, band)
        elif not (banded and band_holds):
            for place in range(banded):
                labels[band_rows[place]] = band_labels[place]
            banded = 0
            reach = band_steps * np.sqrt(shift) if band_rows.shape[0] else 0.0
    return explained
