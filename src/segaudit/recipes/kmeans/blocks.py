"""How the k-means kernels hold rows.

They are compiled for single precision, where a vector holds twice the rows, and for double
precision, where every step is exactly Lloyd's. Sums and centres are always doubles.

A file's `rows` are row-major, which suits adding one row to a sum. Each ends in a 1 and is padded
with zeros to whole quads, so the same addition counts its weight. Distances are computed on a copy
in `tiles[tile, variable, lane]`. Weights are short binary fractions, so their sums are exact.
"""

from typing import NamedTuple

import numpy as np

from segaudit.numerics.compiled import allocating, subroutine
from segaudit.numerics.lanes import WIDTH

Array = np.ndarray


class Block(NamedTuple):
    """Some of a file's rows. The last tile is filled up with copies of weight 0."""

    tiles: Array
    sources: Array  # each one's number among the file's rows
    weights: Array
    labels: Array


@allocating
def empty_block(rows: Array, variables: int, count: int) -> Block:
    tiles = -(-count // WIDTH)
    size, memory = tiles * variables * WIDTH, np.empty(tiles * variables * WIDTH + 16, rows.dtype)
    # A vector that straddles two cache lines takes twice as long to load.
    skip = (64 - np.int64(memory.ctypes.data) % 64) // memory.itemsize
    return Block(
        memory[skip : skip + size].reshape((tiles, variables, WIDTH)),
        np.empty(tiles * WIDTH, np.int32),
        np.empty(tiles * WIDTH, rows.dtype),
        np.empty(tiles * WIDTH, np.int8),
    )


@subroutine
def gather(rows: Array, block: Block, count: int) -> None:
    """Fill the block's tiles with the first `count` of its sources."""
    tiles, sources = block.tiles, block.sources
    for place in range(count, -(-count // WIDTH) * WIDTH):
        sources[place], block.weights[place] = sources[count - 1], 0
        block.labels[place] = block.labels[count - 1]
    for tile in range(-(-count // WIDTH)):
        for lane in range(WIDTH):
            source = np.uint32(sources[tile * WIDTH + lane])  # unsigned: no wrapping around
            for variable in range(tiles.shape[1]):
                tiles[tile, variable, lane] = rows[source, variable]
