"""From columns that decide a segment to rules that a marketer can read, first match first."""

import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from segaudit.recipes.rules import OPERATORS


class Condition(NamedTuple):
    column: int
    operator: str
    bound: float


Box = tuple[int, tuple[Condition, ...]]  # a segment, and what puts a customer in it


def grow_tree(columns: np.ndarray, labels: np.ndarray, leaves: int) -> Any:
    from sklearn.tree import DecisionTreeClassifier

    tree = DecisionTreeClassifier(criterion="entropy", max_leaf_nodes=leaves, random_state=0)
    with warnings.catch_warnings():  # it takes a lookup with one row for each segment for a mistake
        warnings.filterwarnings("ignore", "The number of unique classes")
        return tree.fit(columns.T, labels)


def roundest(low: float, high: float) -> tuple[str, float]:
    """The comparison with the fewest digits that holds for `low` and fails for `high`."""
    for digits in range(-12, 13):
        bounds = (round(float(each), digits) for each in ((low + high) / 2, low, high))
        for bound in (each for each in bounds if low <= each <= high):
            return ("<=", bound) if bound < high else ("<", bound)
    return "<=", low


def _leaves(tree: Any, columns: np.ndarray) -> list[Box]:
    nodes, boxes = tree.tree_, []
    waiting = [(0, tuple[Condition, ...](), np.arange(columns.shape[1]))]
    while waiting:
        node, conditions, rows = waiting.pop()
        if nodes.children_left[node] < 0:
            boxes.append((int(tree.classes_[nodes.value[node].argmax()]), conditions))
            continue
        column = int(nodes.feature[node])
        values = columns[column, rows]
        left = values.astype(np.float32) <= nodes.threshold[node]
        below = Condition(column, *roundest(values[left].max(), values[~left].min()))
        above = below._replace(operator=">" if below.operator == "<=" else ">=")
        waiting.append((nodes.children_left[node], (*conditions, below), rows[left]))
        waiting.append((nodes.children_right[node], (*conditions, above), rows[~left]))
    return boxes


def holds(condition: Condition, columns: np.ndarray) -> np.ndarray:
    return OPERATORS[condition.operator](columns[condition.column], condition.bound)


def applied(boxes: Sequence[Box], columns: np.ndarray) -> np.ndarray:
    labels = np.full(columns.shape[1], -1)
    for segment, conditions in reversed(boxes):
        meets_all = np.ones(len(labels), bool)
        for condition in conditions:
            meets_all &= holds(condition, columns)
        labels[meets_all] = segment
    return labels


def decision_list(tree: Any, columns: np.ndarray) -> list[Box]:
    """The same segments as the tree gives these rows. Each leaf is widened as far as the rules
    before it allow, which mostly brings back the if/else that the vendor wrote."""

    def as_bits(mask: np.ndarray) -> int:  # sets of rows as integers intersect in nanoseconds
        return int.from_bytes(np.packbits(mask, bitorder="little").tobytes(), "little")

    boxes = _leaves(tree, columns)
    labels, left = applied(boxes, columns), as_bits(np.ones(columns.shape[1], bool))
    members = {segment: as_bits(labels == segment) for segment, _ in boxes}
    used = {condition for _, conditions in boxes for condition in conditions}
    rows = {condition: as_bits(holds(condition, columns)) for condition in used}

    def covered(conditions: Sequence[Condition]) -> int:
        found = left
        for condition in conditions:
            found &= rows[condition]
        return found

    def widened(box: Box) -> Box:
        segment, conditions = box
        for condition in box[1]:
            fewer = tuple(each for each in conditions if each is not condition)
            conditions = conditions if covered(fewer) & ~members[segment] else fewer
        return segment, conditions

    def merit(box: Box) -> tuple[float, int]:
        """Best is a rule that finishes its segment with few conditions."""
        return covered(box[1]).bit_count() / (left & members[box[0]]).bit_count(), -len(box[1])

    chosen: list[Box] = []
    while left:
        boxes = [box for box in boxes if covered(box[1])]
        chosen.append(max(map(widened, boxes), key=merit))
        left &= ~covered(chosen[-1][1])
    return chosen
