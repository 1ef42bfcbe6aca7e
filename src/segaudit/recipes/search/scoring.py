"""The scores that a column may have been given, and the score columns that a file shows."""

import re
from collections.abc import Iterator, Sequence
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


def cells_of(scorings: Sequence[Scoring]) -> np.ndarray:
    """A number for each combination of scores."""
    cells = np.zeros(len(scorings[0].scores), np.intp)
    for scoring in scorings:
        cells = cells * scoring.steps + scoring.scores - 1
        if cells.max() > 10_000:
            cells = np.unique(cells, return_inverse=True)[1]
    return cells


def filled(pool: Pool, column: int) -> np.ndarray:
    values = pool.values(column)
    if not np.isnan(values).any():
        return values
    declared = RecipeSection(missing=pool.fixed.get("missing", "median"))
    variable = Variable(name="x", transform="codes" if pool.candidates[column].levels else "none")
    return fit_cleaning(values, pool.weights, variable, declared)(values)


def by_quantiles(
    pool: Pool, column: int, rows: np.ndarray, steps: tuple[int, ...] = STEPS
) -> list[Scoring]:
    """For each number of steps, every way with ties that gives other scores."""
    ranked, places = Ranked(filled(pool, column)), np.arange(len(pool.labels))
    weights = np.ones(len(places), np.int32) if pool.weights is None else pool.weights
    reverse = bool(_LESS_IS_BETTER.search(pool.candidates[column].name))
    ways = [(ties, places) for ties in ("lower", "upper", "average-rank", "row-order")]
    found: dict[tuple[int, bytes], Scoring] = {}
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
            if all(1 <= part.min() <= part.max() <= 5 for part in parts):
                yield from ((column, part) for part in parts)
        if len(np.unique(values)) <= 10:
            yield column, values


def traced(pool: Pool, rows: np.ndarray) -> tuple[list[Scoring], set[int]]:
    """Scores in the file, each as a step function of a raw column; and the columns with them."""
    numeric = pool.numeric
    raw = np.array([filled(pool, column)[rows] for column in numeric]).reshape(-1, len(rows))
    distinct = np.array([len(np.unique(values)) for values in raw])
    found: list[Scoring] = []
    holders = set()
    for holder, values in _possible_scores(pool, rows):
        levels, level = np.unique(values, return_inverse=True)
        if len(levels) < 2:
            continue
        # [level, raw column]: the range of the raw values, and then the levels in their order.
        low = np.array([raw[:, level == n].min(axis=1) for n in range(len(levels))])
        high = np.array([raw[:, level == n].max(axis=1) for n in range(len(levels))])
        order = np.argsort(low + high, axis=0, kind="stable")
        low, high = np.take_along_axis(low, order, 0), np.take_along_axis(high, order, 0)
        ranges_are_apart = (high[:-1] <= low[1:]).all(axis=0)
        is_source = ranges_are_apart & (distinct > len(levels)) & (np.array(numeric) != holder)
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
        return Scoring(column, _fixed_cuts(below, above), own, steps)
    equal_parts = np.abs(np.bincount(own)[1:] * steps / len(own) - 1).max() < 0.1
    settings = {"score": steps, "ties": "row-order", "reverse": False}
    return Scoring(column, settings, own, steps) if equal_parts else None


def _fixed_cuts(below: np.ndarray, above: np.ndarray) -> dict[str, Any]:
    """Round values between the steps. A customer right at a cut goes the same way at them all."""
    cuts = [(low, *roundest(low, high)) for low, high in zip(below, above, strict=True)]
    goes_up = all(sign == "<" or bound > low for low, sign, bound in cuts)
    bounds = [bound if goes_up or sign == "<=" else float(low) for low, sign, bound in cuts]
    return {"cuts": bounds, "ties": "upper" if goes_up else "lower", "reverse": False}
