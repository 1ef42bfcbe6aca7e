"""The scores that a column may have been given, and the score columns that a file shows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from segaudit.protocol.sections import RecipeSection, Variable
from segaudit.recipes.preparation import fit_cleaning
from segaudit.recipes.scores import Ranked, scores
from segaudit.recipes.search.decision_list import roundest
from segaudit.recipes.search.pool import Pool

STEPS = (2, 3, 4, 5, 10)
_LESS_IS_BETTER = re.compile(r"(?i)recen|days|since|last|tage|letzte|^r$")


@dataclass(frozen=True, eq=False)
class Scoring:
    column: int
    settings: dict[str, Any]  # of the variable
    scores: np.ndarray  # of the sampled rows, from 1
    steps: int

    def reversed(self) -> "Scoring":
        settings = self.settings | {"reverse": not self.settings["reverse"]}
        return replace(self, settings=settings, scores=self.steps + 1 - self.scores)


def filled(pool: Pool, column: int) -> np.ndarray:
    values, declared = (
        pool.values(column),
        RecipeSection(missing=pool.fixed.get("missing", "median")),
    )
    variable = Variable(name="x", transform="codes" if pool.candidates[column].levels else "none")
    gaps = np.isnan(values).any()
    return fit_cleaning(values, pool.weights, variable, declared)(values) if gaps else values


def by_quantiles(
    pool: Pool, column: int, rows: np.ndarray, steps: tuple[int, ...] = STEPS
) -> list[Scoring]:
    ranked, places = Ranked(filled(pool, column)), np.arange(len(pool.labels))
    weights = np.ones(len(places), np.int32) if pool.weights is None else pool.weights
    reverse, found = (
        bool(_LESS_IS_BETTER.search(pool.candidates[column].name)),
        dict[Any, Scoring](),
    )
    ways = [(ties, places) for ties in ("lower", "upper", "average-rank", "row-order")]
    for count in steps:
        for ties, order in [*ways, ("row-order", -places)]:
            cuts = ranked.cuts(count, ties, weights, order)
            own = scores(ranked.values[rows], cuts, order[rows], reverse)
            settings = {"score": count, "ties": ties, "reverse": reverse}
            found.setdefault((count, own.tobytes()), Scoring(column, settings, own, count))
    return list(found.values())


def _possible_scores(pool: Pool, rows: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Columns with a few levels, and the digits of a code such as 545."""
    for column in range(len(pool.candidates)):
        values = pool.values(column)[rows]
        if np.isnan(values).any() or (values % 1).any():
            continue
        digits = len(str(int(values.max())))
        if 2 <= digits <= 4 and values.min() >= 10 ** (digits - 1):
            parts = [values // 10**place % 10 for place in range(digits)]
            yield from (
                (column, part) for part in parts if all(1 <= p.min() <= p.max() <= 5 for p in parts)
            )
        if len(np.unique(values)) <= 10:
            yield column, values


def traced(pool: Pool, rows: np.ndarray) -> tuple[list[Scoring], set[int]]:
    """Scores in the file, each as a step function of a raw column; and the columns with them."""
    numeric = [
        c for c, each in enumerate(pool.candidates) if not each.levels and not each.in_reserve
    ]
    raw = np.array([filled(pool, column)[rows] for column in numeric]).reshape(-1, len(rows))
    distinct = np.array([len(np.unique(values)) for values in raw])
    found: list[Scoring] = []
    holders = set()
    for holder, values in _possible_scores(pool, rows):
        levels, level = np.unique(values, return_inverse=True)
        if len(levels) < 2:
            continue
        low, high = (
            np.array([end(raw[:, level == n], axis=1) for n in range(len(levels))])
            for end in (np.min, np.max)
        )
        order = np.argsort(low + high, axis=0, kind="stable")
        low, high = np.take_along_axis(low, order, 0), np.take_along_axis(high, order, 0)
        is_source = (
            (high[:-1] <= low[1:]).all(axis=0)
            & (distinct > len(levels))
            & (np.array(numeric) != holder)
        )
        # Of a column and its sum or code, the one with more values is the measurement.
        for place in sorted(np.flatnonzero(is_source), key=lambda place: -distinct[place]):
            steps = 1 + np.argsort(order[:, place])[level].astype(np.int8)
            edges = high[:-1, place], low[1:, place]
            if scoring := _explained(pool, numeric[place], rows, steps, *edges):
                falls = order[0, place] > order[-1, place] and not pool.candidates[holder].levels
                found.append(scoring.reversed() if falls else scoring)
                holders.add(holder)
                break
    return found, holders


def _explained(
    pool: Pool, column: int, rows: np.ndarray, own: np.ndarray, below: np.ndarray, above: np.ndarray
) -> Scoring | None:
    """Steps at quantiles if they lie there, and otherwise at the fixed values where they lie."""
    steps = len(below) + 1
    for scoring in by_quantiles(pool, column, rows, tuple(dict.fromkeys((steps, *STEPS[1:4])))):
        rising = scoring.reversed() if scoring.settings["reverse"] else scoring
        # Where ties leave a score empty, vendors number the others through.
        if np.mean(np.unique(rising.scores, return_inverse=True)[1] + 1 == own) >= 0.995:
            return rising
    if not (below == above).any():
        cuts = [roundest(low, high) for low, high in zip(below, above, strict=True)]
        upper = all(
            operator == "<" or bound > low
            for (operator, bound), low in zip(cuts, below, strict=True)
        )
        bounds = [
            b if upper or o == "<=" else float(low) for (o, b), low in zip(cuts, below, strict=True)
        ]
        return Scoring(
            column,
            {"cuts": bounds, "ties": "upper" if upper else "lower", "reverse": False},
            own,
            steps,
        )
    equal_parts = np.abs(np.bincount(own)[1:] * steps / len(own) - 1).max() < 0.1
    settings = {"score": steps, "ties": "row-order", "reverse": False}
    return Scoring(column, settings, own, steps) if equal_parts else None
