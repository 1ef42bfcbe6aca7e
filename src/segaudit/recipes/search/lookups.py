"""The search for scores whose combination decides the segment."""

import re
from collections.abc import Iterator, Sequence
from itertools import product
from math import ceil, floor

import numpy as np

from segaudit.protocol.conditions import SUM
from segaudit.recipes.search import decision_list
from segaudit.recipes.search.decision_list import Box, Condition
from segaudit.recipes.search.pool import Found
from segaudit.recipes.search.rule_sample import RuleSample
from segaudit.recipes.search.scoring import STEPS, Scoring, by_quantiles, cells_of

_MOST_SCORES, _MOST_SCORED_COLUMNS, _MOST_CELLS, _MOST_LEAVES = 4, 8, 1000, 200
# Shares of the customers: so many misses are as good as none, and so many are too many.
_NEGLIGIBLE, _TOO_MANY = 0.001, 0.02
# A lookup is believed once so many customers have agreed with an earlier one in their cell, or
# there are so many customers for each condition of its rules.
_LEAST_REPEATS, _ROWS_PER_CONDITION = 80, 20
_CODE, _USUAL = re.compile("(?i)rfm|^rf.?score"), re.compile("(?i)recency|frequency|monetary")


class LookupSearch:
    def __init__(self, sample: RuleSample) -> None:
        self._sample, self._pool, self._labels = sample, sample.pool, sample.labels
        self._negligible = _NEGLIGIBLE * len(sample.labels)

    def run(self) -> Found | None:
        """What the file's own scores explain; failing that, the fewest steps that explain most."""
        best, rows = self._best_among(self._sample.traced), len(self._labels)
        if not best or self._misses(best) > self._negligible:
            tried = filter(None, [best, *map(self._best_among, self._groups())])
            # Each cell counts as a fraction of a miss, since more cells always fit better.
            best = min(
                tried, key=lambda own: self._misses(own) + 0.2 * self._cells(own), default=[]
            )
        if not best or self._misses(best) > _TOO_MANY * rows:
            return None
        return self._as_rules(best) if self._cells(best) <= min(_MOST_CELLS, 0.6 * rows) else None

    def _table(self, scorings: Sequence[Scoring]) -> np.ndarray:
        """The customers in each [cell, segment]."""
        cells, k = cells_of(scorings), self._pool.k
        return np.bincount(cells * k + self._labels, minlength=(cells.max() + 1) * k).reshape(-1, k)

    def _cells(self, scorings: Sequence[Scoring]) -> int:
        return int(self._table(scorings).any(axis=1).sum())

    def _misses(self, scorings: Sequence[Scoring]) -> int:
        return len(self._labels) - int(self._table(scorings).max(axis=1).sum())

    def _impurity(self, scorings: Sequence[Scoring]) -> float:
        """Gini's, as it would be on new customers: a cell of one customer earns nothing."""
        table = self._table(scorings)
        sizes = table.sum(axis=1)
        agreeing = (table * (table - 1)).sum(axis=1) / np.maximum(sizes - 1, 1)
        return float(len(self._labels) - agreeing.sum() - 0.7 * (sizes == 1).sum())

    def _best_beside(self, chosen: list[Scoring], options: Sequence[Scoring]) -> Scoring:
        taken = {scoring.column for scoring in chosen}
        free = (scoring for scoring in options if scoring.column not in taken)
        return min(free, key=lambda scoring: self._impurity([*chosen, scoring]))

    def _best_among(self, options: Sequence[Scoring]) -> list[Scoring]:
        """At most one for each column."""
        chosen: list[Scoring] = []
        for _ in range(min(_MOST_SCORES, len({scoring.column for scoring in options}))):
            self._pool.check_cancelled()
            chosen.append(self._best_beside(chosen, options))
            for place in range(len(chosen) - 1):  # an earlier choice may now be bettered
                chosen[place] = self._best_beside(chosen[:place] + chosen[place + 1 :], options)
            if self._misses(chosen) <= self._negligible:
                break
        for scoring in list(chosen):
            rest = [each for each in chosen if each is not scoring]
            if rest and self._misses(rest) <= self._misses(chosen) + self._negligible:
                chosen = rest
        return sorted(chosen, key=lambda scoring: scoring.column)

    def _groups(self) -> Iterator[list[Scoring]]:
        """Quantile scores that all have the same number of steps, and then a mix."""
        pool, rows = self._pool, self._sample.rows
        options = [
            s for column in self._telling_columns() for s in by_quantiles(pool, column, rows)
        ]
        for steps in STEPS:
            yield [scoring for scoring in options if scoring.steps == steps]
        yield [*self._sample.traced, *(scoring for scoring in options if scoring.steps < 10)]

    def _telling_columns(self) -> list[int]:
        """The numeric columns whose fifths say most about the segment, together or alone."""
        candidates, fifths = self._pool.candidates, []
        for column in self._sample.raw_columns:
            if not candidates[column].levels and not _CODE.search(candidates[column].name):
                values = self._pool.values(column)[self._sample.rows]
                cuts = np.nanquantile(values[:: 1 + len(values) // 3000], [0.2, 0.4, 0.6, 0.8])
                if len(np.unique(values[:3000])) > 2:
                    fifths.append(Scoring(column, {}, np.searchsorted(cuts, values) + 1, 5))
        if len(fifths) > _MOST_SCORED_COLUMNS:
            usual = [each for each in fifths if _USUAL.search(candidates[each.column].name)][:3]
            alone = sorted(fifths, key=lambda each: self._impurity([each]))
            fifths = [*usual, *self._best_among(alone[:40]), *alone]
        return list(dict.fromkeys(each.column for each in fifths))[:_MOST_SCORED_COLUMNS]

    def _wordings(self, best: list[Scoring]) -> Iterator[tuple[Sequence[Scoring], np.ndarray]]:
        """What rules might look at: the scores, or those and their sum. Each comes with its
        [column, row]. Which way a score runs matters only to a sum, and to the reader."""
        yield best, np.array([scoring.scores for scoring in best], float)
        first, *others = best
        either = ([s] if s in self._sample.traced else [s, s.reversed()] for s in others)
        for scorings in product([first], *either) if others else ():
            columns = np.array([scoring.scores for scoring in scorings], float)
            yield scorings, np.vstack([columns, columns.sum(axis=0)])

    def _as_rules(self, best: list[Scoring]) -> Found:
        """A tree on one customer of each cell, in the wording that makes it smallest."""
        one_of_each, table = np.unique(cells_of(best), return_index=True)[1], self._table(best)
        labels, trees = table[table.any(axis=1)].argmax(axis=1), []
        for scorings, columns in self._wordings(best):
            tree = decision_list.grow_tree(columns[:, one_of_each], labels, _MOST_LEAVES)
            # A sum that saves only a leaf or two is likelier to be chance than the vendor's rule.
            size = tree.get_n_leaves() * (1.5 if len(columns) > len(scorings) else 1)
            trees.append((size, tree, scorings, columns))
        _, tree, scorings, columns = min(trees, key=lambda each: each[0])
        boxes = decision_list.decision_list(tree, columns[:, one_of_each])
        agrees = decision_list.applied(boxes, columns) == self._labels
        return self._found(scorings, boxes, agrees, len(one_of_each))

    def _found(
        self, scorings: Sequence[Scoring], boxes: list[Box], agrees: np.ndarray, cells: int
    ) -> Found:
        names = [self._pool.candidates[scoring.column].name for scoring in scorings]
        variables = [{"name": name, **s.settings} for name, s in zip(names, scorings, strict=True)]
        rules = [
            {"segment": self._pool.names[segment], "when": _on_scores(conditions, [*names, SUM])}
            for segment, conditions in boxes
        ]
        rows, count = len(agrees), sum(len(conditions) for _, conditions in boxes)
        is_trusted = rows - cells >= _LEAST_REPEATS or rows >= _ROWS_PER_CONDITION * (count + 1)
        bits = 3 * len(scorings) + 4 * count
        return self._sample.found(variables, rules, agrees, bits, is_trusted)


def _on_scores(conditions: Sequence[Condition], names: Sequence[str]) -> dict[str, str]:
    """Scores are whole, so "> 3" is written as ">= 4", and two bounds as "2-3"."""
    when = {}
    for column in sorted({condition.column for condition in conditions}):
        own = [(sign, bound) for place, sign, bound in conditions if place == column]
        lows = [
            floor(bound) + 1 if sign == ">" else ceil(bound) for sign, bound in own if ">" in sign
        ]
        highs = [
            ceil(bound) - 1 if sign == "<" else floor(bound) for sign, bound in own if "<" in sign
        ]
        if not highs:
            when[names[column]] = f">= {max(lows)}"
        elif not lows:
            when[names[column]] = f"<= {min(highs)}"
        else:
            least, most = max(lows), min(highs)
            when[names[column]] = str(least) if least == most else f"{least}-{most}"
    return when
