"""Facts about one partition. Labels count from 0; -1 is a customer in no segment."""

from collections.abc import Sequence

import numpy as np

from segaudit.numerics.weighted import Weights

UNASSIGNED = -1


def sizes(labels: np.ndarray, k: int, weights: Weights = None) -> np.ndarray:
    return np.bincount(labels + 1, weights, minlength=k + 1)[1:]


def largest_first(
    labels: np.ndarray, k: int, weights: Weights = None
) -> tuple[np.ndarray, np.ndarray]:
    """The labels renumbered by size, then by first member; and each new number's old one."""
    first_member = [np.argmax(labels == segment) for segment in range(k)]
    order = np.lexsort((first_member, -sizes(labels, k, weights)))
    return np.append(np.argsort(order), UNASSIGNED).astype(np.int8)[labels], order


def means(values: np.ndarray, labels: np.ndarray, k: int, weights: Weights = None) -> np.ndarray:
    """One row for each segment, one column for each column of `values`."""
    bins = labels.astype(np.intp) + 1
    columns = (column if weights is None else column * weights for column in values.T)
    sums = np.column_stack([np.bincount(bins, column, k + 1)[1:] for column in columns])
    return sums / sizes(labels, k, weights)[:, None]


def within_sum_of_squares(
    values: np.ndarray, labels: np.ndarray, centres: np.ndarray, weights: Weights = None
) -> float:
    squares = (np.square(x - centre[labels]) for x, centre in zip(values.T, centres.T, strict=True))
    assigned = labels >= 0
    return sum(float((s if weights is None else s * weights).sum(where=assigned)) for s in squares)


def excess(
    values: np.ndarray, theirs: np.ndarray, ours: np.ndarray, k: int, weights: Weights = None
) -> float | None:
    """How far one partition's sum of squares lies above another's, as a share of that."""
    higher, lower = (
        within_sum_of_squares(values, labels, means(values, labels, k, weights), weights)
        for labels in (theirs, ours)
    )
    return higher / lower - 1 if lower else None


def renumbered(labels: np.ndarray, names: Sequence[str], kept: list[str]) -> np.ndarray:
    """As numbers into `kept`. Customers with another name are in no segment."""
    numbers = [kept.index(name) if name in kept else UNASSIGNED for name in names]
    return np.array([*numbers, UNASSIGNED], np.int8)[labels]
