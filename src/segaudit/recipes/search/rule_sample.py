"""The customers on whom rules are sought, and which of their columns are scores already."""

from typing import Any

import numpy as np

from segaudit.numerics.columns import follows_from
from segaudit.recipes.search.pool import Found, Pool
from segaudit.recipes.search.scoring import cells_of, traced

_ROWS, _LEAST_PER_SEGMENT = 20_000, 40


class RuleSample:
    def __init__(self, pool: Pool) -> None:
        self.pool, total = pool, len(pool.labels)
        # Evenly spread, so that the shares of the scores stay as they are.
        evenly = np.arange(0, total, 1 + total // _ROWS)
        self.rows = np.union1d(evenly, pool.sample(_LEAST_PER_SEGMENT * pool.k))
        self.labels = pool.labels[self.rows].astype(np.intp)
        self.traced, holders = traced(pool, self.rows)
        self.derived = holders | self._computed_from_scores()

    def _computed_from_scores(self) -> set[int]:
        """Such as their sum."""
        if len(self.traced) < 2:
            return set()
        cells, pool = cells_of(self.traced), self.pool
        if 2 * len(np.unique(cells)) >= len(cells):  # then almost any column would seem to be
            return set()
        others = set(range(len(pool.candidates))) - {scoring.column for scoring in self.traced}
        return {column for column in others if follows_from(pool.values(column)[self.rows], cells)}

    @property
    def raw_columns(self) -> list[int]:
        return [column for column in self.pool.usual if column not in self.derived]

    def found(
        self, variables: list[Any], rules: list[Any], agrees: np.ndarray, bits: float, trusted: bool
    ) -> Found:
        pool, names = self.pool, {variable["name"] for variable in variables}
        settings = {"method": "rules", "variables": variables, "rules": rules}
        used = (column for column, each in enumerate(pool.candidates) if each.name in names)
        if any(np.isnan(pool.values(column)).any() for column in used):
            settings["missing"] = pool.fixed.get("missing", "median")
        return Found(settings, pool.agreement("same-name", self.rows, agrees), bits, trusted)
