"""Greedy k-means++ starts."""

import numpy as np

from segaudit.numerics.compiled import step, subroutine
from segaudit.numerics.lanes import WIDTH, if_less, load, multiply, store, total
from segaudit.numerics.streams import splitmix
from segaudit.recipes.kmeans.blocks import Array, Block
from segaudit.recipes.kmeans.distances import squared_distances


@step
def _pick(shares: Array, target: float) -> tuple[int, float]:
    """Where the running sum of `shares` passes `target`, and by how much; never at a share of 0."""
    found = 0
    for place in range(shares.shape[0]):
        if shares[place] > 0:
            found = place
            if target < shares[place]:
                break
            target -= shares[place]
    return found, target


@subroutine
def _potential(sample: Block, centre: Array, before: Array, after: Array, by_tile: Array) -> float:
    """Each row's weight times squared distance to the nearest centre, once `centre` has joined."""
    count, potential = sample.tiles.shape[1], 0.0
    for tile in range(sample.tiles.shape[0]):
        squared = squared_distances(sample.tiles, tile * count * WIDTH, WIDTH, count, centre)
        share = multiply(squared, load(sample.weights, tile * WIDTH))
        known = load(before, tile * WIDTH)
        share = if_less(known, share, known, share)
        store(after, tile * WIDTH, share)
        by_tile[tile] = total(share)
        potential += by_tile[tile]
    return potential


@subroutine
def kmeans_plusplus(
    rows: Array, sample: Block, key: int, trials: int, seeds: Array, shares: Array, by_tile: Array
) -> None:
    """Greedy k-means++. Each centre is the best of a few rows, drawn in proportion to their share
    of the potential. The first k centres are a start for any k.

    `seeds[start, centre]` gets the rows' numbers, or -1 once distinct rows run out. `shares` and
    `by_tile` have three lines: the present shares, the best trial's, and the current trial's.
    """
    for start in range(seeds.shape[0]):
        present, best, current, potential = 0, 1, 2, 0.0
        for tile in range(sample.tiles.shape[0]):
            store(shares[present], tile * WIDTH, load(sample.weights, tile * WIDTH))
            by_tile[present, tile] = total(load(sample.weights, tile * WIDTH))
            potential += by_tile[present, tile]
        for centre in range(seeds.shape[1]):
            least, seeds[start, centre] = np.inf, -1
            if potential == 0:
                continue
            for trial in range(trials if centre else 1):
                uniform = splitmix(key, (centre * seeds.shape[0] + start) * trials + trial)
                tile, rest = _pick(by_tile[present], uniform * potential)
                lane, _ = _pick(shares[present, tile * WIDTH : (tile + 1) * WIDTH], rest)
                row = sample.sources[tile * WIDTH + lane]
                for place in range(0 if centre else shares.shape[1]):
                    shares[present, place] = np.inf  # the first centre is everyone's nearest
                before, after = shares[present], shares[current]
                own = _potential(sample, rows[row], before, after, by_tile[current])
                if own < least:
                    seeds[start, centre], least, best, current = row, own, current, best
            present, best, potential = best, present, least
