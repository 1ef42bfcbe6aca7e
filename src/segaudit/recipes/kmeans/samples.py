"""The rows that a stage of the race runs on: all that were drawn, or a weighted subsample."""

import numpy as np

from segaudit.numerics.compiled import allocating, subroutine
from segaudit.numerics.lanes import WIDTH
from segaudit.numerics.streams import splitmix
from segaudit.recipes.kmeans.blocks import Array, Block, empty_block, gather


@allocating
def sample_of(
    rows: Array, squares: Array, weights: Array, wanted: int, drawn: int, variables: int, key: int
) -> Block:
    """About `wanted` of the drawn rows, weighted to stand for them all; with 0, all of them.

    Far rows are taken more often, the farthest always. A plain subsample would miss the handful of
    huge customers who get a segment of their own in a fit on all rows.
    """
    whole_weight = far = 1e-300
    for row in range(weights.shape[0] if wanted else 0):
        whole_weight += weights[row]
        far += weights[row] * (squares[row] - 1)
    per_weight, per_square = wanted / 2 / whole_weight, wanted / 2 / far
    room, taken = empty_block(rows, variables, 2 * wanted if wanted else drawn), 0
    for row in range(weights.shape[0]):
        weight = np.float64(weights[row])
        if wanted:
            chance = weight * (per_weight + (squares[row] - 1) * per_square)
            if splitmix(key, row) >= chance or splitmix(key, row) * np.ceil(1 / chance) >= 1:
                continue
            weight *= np.ceil(1 / chance)
        if taken < room.sources.shape[0]:
            room.sources[taken], room.weights[taken] = row, weight
            taken += 1 if weight > 0 else 0
    tiles = -(-taken // WIDTH)
    size = tiles * WIDTH
    sample = Block(room.tiles[:tiles], room.sources[:size], room.weights[:size], room.labels[:size])
    gather(rows, sample, taken)
    return sample


@subroutine
def weight_and_squares(squares: Array, sources: Array, weights: Array) -> tuple[float, float]:
    weight = total = 0.0
    for place in range(sources.shape[0]):
        weight += weights[place]
        total += weights[place] * squares[sources[place]]
    return weight, total
