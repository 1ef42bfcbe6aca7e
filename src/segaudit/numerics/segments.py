"""Facts about one partition. Labels count from 0; -1 is a customer in no segment."""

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
