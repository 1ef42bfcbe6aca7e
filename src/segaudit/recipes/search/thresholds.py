"""The search for rules with fixed thresholds, by a decision tree."""

import re
from collections.abc import Iterator, Sequence
from math import log2
from typing import Any

import numpy as np

from segaudit.recipes.search import decision_list
from segaudit.recipes.search.decision_list import Box, Condition
from segaudit.recipes.search.pool import Candidate, Found
from segaudit.recipes.search.rule_sample import RuleSample
from segaudit.recipes.search.scoring import filled

_MOST_LEAVES, _MOST_SEEN, _ROWS_PER_THRESHOLD = 32, 4000, 40
_MADE_FROM_OTHERS = re.compile(r"(?i)score|rank|quartil|quintil|decil|rfm")

# A column of the pool and, for a category, one of its levels: the tree sees that as yes or no.
Source = tuple[int, int | None]


def by_thresholds(sample: RuleSample) -> Iterator[Found]:
    """On measurements first: a threshold on a score of unknown making says less."""
    pool, raw = sample.pool, sample.raw_columns
    measured = [c for c in raw if not _MADE_FROM_OTHERS.search(pool.candidates[c].name)]
    for columns in dict.fromkeys(tuple(each) for each in (measured, raw, pool.usual) if each):
        yield (found := _by_a_tree(sample, columns))
        if found.holds:
            return


def _by_a_tree(sample: RuleSample, among: Sequence[int]) -> Found:
    sources, columns = _columns(sample, among)
    labels = sample.labels
    seen = np.arange(len(labels)) % 3 > 0
    seen &= np.cumsum(seen) <= _MOST_SEEN
    tree = decision_list.grow_tree(columns[:, seen], labels[seen], _MOST_LEAVES)
    right_unseen = np.mean(tree.predict(columns[:, ~seen].T) == labels[~seen])
    if right_unseen > 0.9:
        # Splits that mend a handful of rows would bring in columns that have nothing to say.
        useful = np.flatnonzero(tree.feature_importances_ > 0.002)
        sources, columns = [sources[place] for place in useful], columns[useful]
        tree, seen = decision_list.grow_tree(columns, labels, _MOST_LEAVES), np.ones_like(seen)
    boxes = decision_list.decision_list(tree, columns[:, seen])
    agrees = decision_list.applied(boxes, columns) == labels
    count = len({(each.column, each.bound) for _, conditions in boxes for each in conditions})
    is_trusted = count > 0 and _is_believable(agrees, right_unseen, len(labels) / count)
    variables, rules = _declared(sample, boxes, sources)
    return sample.found(variables, rules, agrees, count * (8 + log2(len(among))), is_trusted)


def _columns(sample: RuleSample, among: Sequence[int]) -> tuple[list[Source], np.ndarray]:
    made: dict[Source, np.ndarray] = {}
    for column in among:
        values = filled(sample.pool, column)[sample.rows]
        if levels := sample.pool.candidates[column].levels:
            made |= {(column, level): values == level for level in range(len(levels))}
        else:
            made[column, None] = values
    return list(made), np.array(list(made.values()))


def _is_believable(agrees: np.ndarray, right_unseen: float, rows_per_threshold: float) -> bool:
    """A tree fits many k-means files too, but only nearly, and less well on rows that it has not
    seen. There a true threshold misses only the odd customer in the gap around it."""
    if agrees.mean() < 0.998 or rows_per_threshold < _ROWS_PER_THRESHOLD:
        return False
    holds_unseen = 1 - right_unseen <= 0.003 + 1.5 / rows_per_threshold
    return bool(holds_unseen or rows_per_threshold >= 3 * _ROWS_PER_THRESHOLD)


def _declared(
    sample: RuleSample, boxes: list[Box], sources: list[Source]
) -> tuple[list[Any], list[Any]]:
    """The variables and the rules, as a protocol has them."""
    candidates = sample.pool.candidates
    used = sorted({sources[each.column][0] for _, conditions in boxes for each in conditions})
    variables = [
        {"name": candidates[c].name, "transform": "codes" if candidates[c].levels else "none"}
        for c in used
    ]
    rules = [
        {"segment": sample.pool.names[segment], "when": _on_values(own, sources, candidates)}
        for segment, own in boxes
    ]
    return variables, rules


def _on_values(
    conditions: Sequence[Condition], sources: Sequence[Source], candidates: Sequence[Candidate]
) -> dict[str, Any]:
    when: dict[str, Any] = {}
    for condition in sorted(conditions, key=lambda each: (sources[each.column][0], each.bound)):
        column, level = sources[condition.column]
        name, levels = candidates[column].name, candidates[column].levels
        if level is None:
            own = f"{condition.operator} {condition.bound:.15g}"
            when[name] = f"{when[name]}, {own}" if name in when else own
        else:
            is_it, still_open = ">" in condition.operator, when.get(name, levels)
            when[name] = [each for each in still_open if (each == levels[level]) == is_it]
    return when
