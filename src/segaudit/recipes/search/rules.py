"""The search for rules: first scores with a lookup, then fixed thresholds."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from math import log2
from typing import Any

import numpy as np

from segaudit.protocol.conditions import SUM
from segaudit.recipes.search import decision_list
from segaudit.recipes.search.decision_list import Box, Condition
from segaudit.recipes.search.pool import Found, Pool
from segaudit.recipes.search.scoring import STEPS, Scoring, by_quantiles, filled, traced

_ROWS, _MOST_SCORES, _MOST_SCORED_COLUMNS, _MOST_LEAVES = 20_000, 4, 8, 32
# A lookup is believed once so many customers have agreed with an earlier one in their cell, or
# there are so many customers for each condition of its rules.
_LEAST_REPEATS, _ROWS_PER_CONDITION, _ROWS_PER_THRESHOLD = 80, 20, 40
_MOST_CELLS, _MOST_SCORE_LEAVES = 1000, 200
_CODE, _USUAL = re.compile("(?i)rfm|^rf.?score"), re.compile("(?i)recency|frequency|monetary")
_MADE_FROM_OTHERS = re.compile(r"(?i)score|rank|quartil|quintil|decil|rfm")


class RuleSearch:
    def __init__(self, pool: Pool) -> None:
        self._pool, total = pool, len(pool.labels)
        # Evenly spread, so that the shares of the scores stay as they are.
        self._rows = np.union1d(np.arange(0, total, 1 + total // _ROWS), pool.sample(40 * pool.k))
        self._labels = pool.labels[self._rows].astype(np.intp)
        self._traced, holders = traced(pool, self._rows)
        # Scores, and whatever is computed from them, such as their sum.
        self.derived = holders | {
            column
            for column in range(len(pool.candidates))
            if len(self._traced) > 1
            and self._follows_from(self._traced, pool.values(column)[self._rows])
        } - {scoring.column for scoring in self._traced}

    @staticmethod
    def _cells(scorings: Sequence[Scoring]) -> np.ndarray:
        cells = np.zeros(len(scorings[0].scores), np.intp)
        for scoring in scorings:
            cells = cells * scoring.steps + scoring.scores - 1
            cells = np.unique(cells, return_inverse=True)[1] if cells.max() > 10_000 else cells
        return cells

    def _follows_from(self, scorings: Sequence[Scoring], values: np.ndarray) -> bool:
        cells = self._cells(scorings)
        one_of_each = np.empty(cells.max() + 1)
        one_of_each[cells] = values
        return 2 * len(np.unique(cells)) < len(cells) and bool((one_of_each[cells] == values).all())

    def _table(self, scorings: Sequence[Scoring]) -> np.ndarray:
        cells, k = self._cells(scorings), self._pool.k
        return np.bincount(cells * k + self._labels, minlength=(cells.max() + 1) * k).reshape(-1, k)

    def _impurity(self, scorings: Sequence[Scoring]) -> float:
        """Gini's, as it would be on new customers: a cell of one customer earns nothing."""
        table = self._table(scorings)
        sizes = table.sum(axis=1)
        agreeing = (table * (table - 1)).sum(axis=1) / np.maximum(sizes - 1, 1)
        return float(len(self._labels) - agreeing.sum() - 0.7 * (sizes == 1).sum())

    def _misses(self, scorings: Sequence[Scoring]) -> int:
        return len(self._labels) - int(self._table(scorings).max(axis=1).sum())

    def _best_among(self, options: Sequence[Scoring]) -> list[Scoring]:
        chosen: list[Scoring] = []
        for _ in range(_MOST_SCORES):
            self._pool.report(0.0)
            if not (others := [s for s in options if s.column not in {c.column for c in chosen}]):
                break
            chosen.append(min(others, key=lambda scoring: self._impurity([*chosen, scoring])))
            for place in range(len(chosen) - 1):  # an earlier choice may now be bettered
                rest = chosen[:place] + chosen[place + 1 :]
                free = [s for s in options if s.column not in {c.column for c in rest}]
                chosen[place] = min(free, key=lambda scoring: self._impurity([*rest, scoring]))
            if self._misses(chosen) <= 0.001 * len(self._labels):
                break
        for scoring in list(chosen):
            rest = [each for each in chosen if each is not scoring]
            if rest and self._misses(rest) <= self._misses(chosen) + 0.001 * len(self._labels):
                chosen = rest
        return sorted(chosen, key=lambda scoring: scoring.column)

    def _raw_columns(self) -> list[int]:
        candidates = self._pool.candidates
        return [
            c for c, each in enumerate(candidates) if not each.in_reserve and c not in self.derived
        ]

    def _telling_columns(self) -> list[int]:
        """The numeric columns whose fifths say most about the segment, together or alone."""
        candidates, fifths = self._pool.candidates, []
        for column in self._raw_columns():
            if not candidates[column].levels and not _CODE.search(candidates[column].name):
                values = self._pool.values(column)[self._rows]
                cuts = np.nanquantile(values[:: 1 + len(values) // 3000], [0.2, 0.4, 0.6, 0.8])
                if len(np.unique(values[:3000])) > 2:
                    fifths.append(Scoring(column, {}, np.searchsorted(cuts, values) + 1, 5))
        if len(fifths) > _MOST_SCORED_COLUMNS:
            usual = [each for each in fifths if _USUAL.search(candidates[each.column].name)][:3]
            alone = sorted(fifths, key=lambda each: self._impurity([each]))
            fifths = [*usual, *self._best_among(alone[:40]), *alone]
        return list(dict.fromkeys(each.column for each in fifths))[:_MOST_SCORED_COLUMNS]

    def by_scores(self) -> Found | None:
        """What the file's own scores explain; failing that, the fewest steps that explain most."""
        best = self._best_among(self._traced) if self._traced else []
        if not best or self._misses(best) > 0.001 * len(self._labels):
            options = [
                s for c in self._telling_columns() for s in by_quantiles(self._pool, c, self._rows)
            ]
            groups = [[s for s in options if s.steps == steps] for steps in STEPS]
            groups.append([*self._traced, *(s for s in options if s.steps < 10)])
            tried = [own for own in (best, *map(self._best_among, groups)) if own]
            if not tried:
                return None
            # Each cell counts as a fraction of a miss, since more cells always fit better.
            best = min(
                tried, key=lambda own: self._misses(own) + 0.2 * self._table(own).any(axis=1).sum()
            )
        cells = self._table(best).any(axis=1).sum()
        if self._misses(best) > 0.02 * len(self._labels) or cells > min(
            _MOST_CELLS, 0.6 * len(self._labels)
        ):
            return None
        # Which way a score runs matters only to a sum, and to the reader.
        ways = product(
            *(
                [s] if s in self._traced or not place else [s, s.reversed()]
                for place, s in enumerate(best)
            )
        )
        _, first = np.unique(self._cells(best), return_index=True)
        table = self._table(best)
        labels, trees = table[table.any(axis=1)].argmax(axis=1), []
        for place, way in enumerate(ways):
            columns = np.array([scoring.scores for scoring in way], float)
            with_sum = np.vstack([columns, columns.sum(axis=0)])
            for own in [columns] * (place == 0) + [with_sum] * (len(way) > 1):
                tree = decision_list.grow_tree(own[:, first], labels, _MOST_SCORE_LEAVES)
                trees.append((tree, way, own))
        # A sum that saves only a leaf or two is likelier to be chance than the vendor's rule.
        tree, way, own = min(
            trees, key=lambda t: t[0].get_n_leaves() * (1.5 if len(t[2]) > len(t[1]) else 1)
        )
        return self._lookup(way, decision_list.decision_list(tree, own[:, first]), own, len(first))

    def _lookup(
        self, scorings: Sequence[Scoring], boxes: list[Box], own: np.ndarray, cells: int
    ) -> Found:
        names = [self._pool.candidates[scoring.column].name for scoring in scorings]
        variables = [{"name": name, **s.settings} for name, s in zip(names, scorings, strict=True)]
        rules = [
            {"segment": self._pool.names[segment], "when": _on_scores(conditions, [*names, SUM])}
            for segment, conditions in boxes
        ]
        count = sum(len(conditions) for _, conditions in boxes)
        spare = len(self._labels) - cells
        is_trusted = spare >= _LEAST_REPEATS or len(self._labels) >= _ROWS_PER_CONDITION * (
            count + 1
        )
        agrees = decision_list.applied(boxes, own) == self._labels
        return self._found(variables, rules, agrees, 3 * len(scorings) + 4 * count, is_trusted)

    def by_thresholds(self) -> Iterator[Found]:
        """On measurements first: a threshold on a score of unknown making says less."""
        candidates, raw = self._pool.candidates, self._raw_columns()
        measured = [c for c in raw if not _MADE_FROM_OTHERS.search(candidates[c].name)]
        usual = [c for c, each in enumerate(candidates) if not each.in_reserve]
        for columns in dict.fromkeys(filter(None, map(tuple, (measured, raw, usual)))):
            yield self._tree(columns)

    def _tree(self, among: Sequence[int]) -> Found:
        candidates, labels = self._pool.candidates, self._labels
        # A category enters as one yes/no column for each level.
        sources = [
            (c, level) for c in among for level in range(len(candidates[c].levels)) or [None]
        ]
        values = {column: filled(self._pool, column)[self._rows] for column in among}
        columns = np.array(
            [values[c] if level is None else values[c] == level for c, level in sources]
        )
        seen = np.arange(len(labels)) % 3 > 0
        seen &= np.cumsum(seen) <= 4000
        tree = decision_list.grow_tree(columns[:, seen], labels[seen], _MOST_LEAVES)
        unseen = np.mean(tree.predict(columns[:, ~seen].T) == labels[~seen])
        if unseen > 0.9:
            # Splits that mend a handful of rows would bring in columns that have nothing to say.
            useful = np.flatnonzero(tree.feature_importances_ > 0.002)
            sources, columns = [sources[place] for place in useful], columns[useful]
            tree = decision_list.grow_tree(columns, labels, _MOST_LEAVES)
            seen = np.ones(len(labels), bool)
        boxes = decision_list.decision_list(tree, columns[:, seen])
        used = sorted({sources[c.column][0] for _, conditions in boxes for c in conditions})
        variables = [
            {"name": candidates[c].name, "transform": "codes" if candidates[c].levels else "none"}
            for c in used
        ]
        rules = [
            {"segment": self._pool.names[segment], "when": self._on_values(conditions, sources)}
            for segment, conditions in boxes
        ]
        count = len({(c.column, c.bound) for _, conditions in boxes for c in conditions})
        agrees = decision_list.applied(boxes, columns) == labels
        # A tree fits many k-means files too, but only nearly, and less well on rows that it has not
        # seen. There a true threshold misses only the odd customer in the gap around it.
        each = len(labels) / max(1, count)
        holds_unseen = 1 - unseen <= 0.003 + 1.5 / each or each >= 3 * _ROWS_PER_THRESHOLD
        is_trusted = (
            bool(used) and each >= _ROWS_PER_THRESHOLD and holds_unseen and agrees.mean() >= 0.998
        )
        return self._found(
            variables, rules, agrees, count * (8 + log2(len(among))), bool(is_trusted)
        )

    def _on_values(
        self, conditions: Sequence[Condition], sources: Sequence[tuple[int, Any]]
    ) -> dict[str, Any]:
        when: dict[str, Any] = {}
        for condition in sorted(conditions, key=lambda c: (sources[c.column][0], c.bound)):
            column, level = sources[condition.column]
            name, levels = self._pool.candidates[column].name, self._pool.candidates[column].levels
            if level is None:
                own = f"{condition.operator} {condition.bound:.15g}"
                when[name] = f"{when[name]}, {own}" if name in when else own
            else:
                is_it = ">" in condition.operator
                when[name] = [
                    each for each in when.get(name, levels) if (each == levels[level]) == is_it
                ]
        return when

    def _found(
        self,
        variables: list[Any],
        rules: list[Any],
        agrees: np.ndarray,
        bits: float,
        is_trusted: bool,
    ) -> Found:
        settings = {"method": "rules", "variables": variables, "rules": rules}
        names = {variable["name"] for variable in variables}
        own = (c for c, each in enumerate(self._pool.candidates) if each.name in names)
        if any(np.isnan(self._pool.values(column)).any() for column in own):
            settings["missing"] = self._pool.fixed.get("missing", "median")
        return Found(
            settings, self._pool.agreement("same-name", self._rows, agrees), bits, is_trusted
        )


def _on_scores(conditions: Sequence[Condition], names: Sequence[str]) -> dict[str, str]:
    """Scores are whole, so "> 3" is written as ">= 4", and two bounds as "2-3"."""
    lows: dict[int, int] = defaultdict(int)
    highs: dict[int, int] = {}
    for column, operator, bound in conditions:
        if operator in (">", ">="):
            lows[column] = max(
                lows[column], int(np.floor(bound)) + 1 if operator == ">" else int(np.ceil(bound))
            )
        else:
            high = int(np.floor(bound)) if operator == "<=" else int(np.ceil(bound)) - 1
            highs[column] = min(highs.get(column, high), high)
    when = {}
    for column in sorted({*lows, *highs}):
        least, most = lows.get(column), highs.get(column)
        both = str(least) if least == most else f"{least}-{most}"
        when[names[column]] = (
            f">= {least}" if most is None else f"<= {most}" if least is None else both
        )
    return when
