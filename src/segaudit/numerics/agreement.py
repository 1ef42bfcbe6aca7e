"""How well a rebuilt partition agrees with the original, read from their cross table.

`table[original, rebuilt]` counts customers, or adds up their weights.
Its last row and column hold those in no segment.
"""

from typing import Any

import numpy as np

from segaudit.numerics.compiled import kernel
from segaudit.numerics.weighted import Weights

DISSOLVED = 0.5


@kernel
def count_pairs(original: np.ndarray, rebuilt: np.ndarray, table: np.ndarray) -> None:
    for row in range(original.shape[0]):
        table[original[row], rebuilt[row]] += 1


@kernel
def weigh_pairs(
    original: np.ndarray, rebuilt: np.ndarray, weights: np.ndarray, table: np.ndarray
) -> None:
    for row in range(original.shape[0]):
        table[original[row], rebuilt[row]] += weights[row]


@kernel
def add_votes(homes: np.ndarray, votes: np.ndarray) -> None:
    """Count, for each customer, the segment in which one resample put them."""
    for row in range(homes.shape[0]):
        votes[row, homes[row]] += 1


def cross_table(
    original: np.ndarray, k: int, rebuilt: np.ndarray, weights: Weights = None, at_least: int = 0
) -> np.ndarray:
    """With a column for `at_least` so many rebuilt segments."""
    shape = k + 1, max(at_least, int(rebuilt.max()) + 1) + 1
    table = np.zeros(shape, np.int64 if weights is None else float)
    if weights is None:
        count_pairs(original, rebuilt, table)
    else:
        weigh_pairs(original, rebuilt, weights, table)
    return table


def stacked(tables: list[np.ndarray]) -> np.ndarray:
    """Many tables as one array. A method may return more segments in some resamples."""
    if len({table.shape for table in tables}) == 1:
        return np.array(tables)
    widest = max(table.shape[1] for table in tables)
    stack = np.zeros((len(tables), len(tables[0]), widest), tables[0].dtype)
    for layer, table in zip(stack, tables, strict=True):
        layer[:, : table.shape[1] - 1], layer[:, -1] = table[:, :-1], table[:, -1]
    return stack


def jaccard(tables: np.ndarray) -> np.ndarray:
    """The index of every original segment with every rebuilt one, for one table or a stack."""
    union = tables.sum(-1, keepdims=True) + tables.sum(-2, keepdims=True) - tables
    return tables[..., :-1, :-1] / np.maximum(union[..., :-1, :-1], 1e-300)


def best_jaccard(tables: np.ndarray) -> np.ndarray:
    return jaccard(tables).max(axis=-1)


def jaccard_after_merging(tables: np.ndarray, one: int, other: int) -> np.ndarray:
    """[resample, group]: two segments make one group, and each rebuilt segment counts to the
    group that holds most of it."""
    merged = tables.copy()
    merged[:, one] += merged[:, other]
    merged = np.delete(merged, other, axis=1)
    groups = merged[:, :-1, :-1]
    counted = groups.argmax(axis=1, keepdims=True) == np.arange(groups.shape[1])[:, None]
    shared = (groups * counted).sum(axis=2)
    rebuilt = (merged[:, :, :-1].sum(axis=1, keepdims=True) * counted).sum(axis=2)
    return shared / (merged[:, :-1].sum(axis=2) + rebuilt - shared)


def adjusted_rand(table: np.ndarray) -> float:
    """Exact: Python's integers hold the products of pair counts, which overflow 64 bits."""

    def pairs(counts: np.ndarray) -> Any:
        return (counts * (counts - 1)).sum().item()  # ordered pairs: the factor of 2 cancels

    together, every = pairs(table), pairs(table.sum(keepdims=True))
    original, rebuilt = pairs(table.sum(axis=1)), pairs(table.sum(axis=0))
    room = every * (original + rebuilt) - 2 * original * rebuilt
    return 2 * (every * together - original * rebuilt) / room if room else 1.0


def namesakes(table: np.ndarray) -> np.ndarray:
    """For each rebuilt segment the original that it resembles most; -1 stays -1."""
    return np.append(jaccard(table).argmax(axis=0), -1).astype(np.int8)


def destinations(tables: np.ndarray) -> np.ndarray:
    """Where each segment's members went: to each segment, to a split-off part, or to none.

    When several rebuilt segments resemble the same original, the closest keeps its name. Its own
    members in the others have split off. It takes one table or a stack.
    """
    counts, indices = tables[..., :-1, :-1], jaccard(tables)
    own = np.arange(counts.shape[-2])
    named = indices.argmax(axis=-2)[..., None, :] == own[:, None]
    went = counts @ named.swapaxes(-1, -2)
    closest = np.where(named, indices, -1).argmax(axis=-1, keepdims=True)
    stayed = np.take_along_axis(counts * named, closest, -1)[..., 0]
    split = went[..., own, own] - stayed
    went[..., own, own] = stayed
    return np.concatenate([went, split[..., None], tables[..., :-1, -1:]], axis=-1)
