"""The spaces in which a vendor may have clustered, and the columns that they are made of."""

from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from segaudit.numerics import weighted
from segaudit.numerics.rounding import significant
from segaudit.protocol.sections import RecipeSection, Variable
from segaudit.recipes.preparation import centre_and_spread, fit_cleaning
from segaudit.recipes.search.covariances import Covariances
from segaudit.recipes.search.pool import Pool, choice_bits
from segaudit.recipes.transforms import TRANSFORMS

NUMERIC = ("none", "log1p", "log", "sqrt", "yeo-johnson", "box-cox")
CODINGS = ("one-hot", "dummies", "codes")
# These two are fitted on all rows, those without a segment too.
ON_ALL_ROWS = {"z of all": "z", "minmax of all": "minmax"}
_ROWS_FOR_QUANTILES, _ROWS_FOR_POWERS = 50_000, 10_000

Term = tuple[int, str]  # a column of the pool, and its transform


class Space(NamedTuple):
    terms: tuple[Term, ...]
    scale: str = "z"
    fill: str = "median"
    cap: str | float | None = None
    pca: int = 0
    factors: tuple[float, ...] = ()

    @property
    def columns(self) -> list[int]:
        return [column for column, _ in self.terms]

    @property
    def terms_and_factors(self) -> Iterable[tuple[Term, float]]:
        return zip(self.terms, self.factors or (1.0,) * len(self.terms), strict=True)

    def changed(self, old: Term | None, new: Term | None) -> "Space":
        return self.with_terms(term for term in (*self.terms, new) if term and term != old)

    def with_terms(self, terms: Iterable[Term]) -> "Space":
        return self._replace(terms=tuple(sorted(terms)))


def _spreads(columns: list[np.ndarray], scale: str, weights: weighted.Weights) -> np.ndarray:
    found = np.array([centre_and_spread(column, scale, weights)[1] for column in columns])
    return np.where(found > 0, found, 1.0)


class Feature:
    """One column after filling, capping and transforming, with its means by segment."""

    def __init__(self, pool: Pool, term: Term, fill: str, cap: str | float | None) -> None:
        self._pool, self._column = pool, term[0]
        raw, self._transform = pool.values(term[0]), TRANSFORMS[term[1]]
        variable = Variable.model_construct(transform=term[1])
        declared = RecipeSection.model_construct(missing=fill, cap=cap)
        self._clean = fit_cleaning(*self._some(raw, _ROWS_FOR_QUANTILES), variable, declared)
        cleaned = self._clean(raw)
        self.is_usable = not self._transform.undefined(cleaned).any()
        if self.is_usable:
            # Only all rows show every level of a category.
            most = len(cleaned) + 1 if variable.is_category else _ROWS_FOR_POWERS
            self._parameter = self._transform.fit(*self._some(cleaned, most))
            columns = self._transform.apply(cleaned, self._parameter)
            self.means = np.array([pool.means(column) for column in columns])
            self.is_usable = bool(np.isfinite(self.means).all())
            self._spreads = {"z": _spreads(columns, "z", pool.weights)}

    def _some(self, column: np.ndarray, most: int) -> tuple[np.ndarray, weighted.Weights]:
        rows = slice(None, None, 1 + len(column) // most)
        if np.isnan(column[rows]).all():
            rows = slice(None)
        return column[rows], weighted.of_rows(self._pool.weights, rows)

    def _columns(self, raw: np.ndarray) -> list[np.ndarray]:
        return self._transform.apply(self._clean(raw), self._parameter)

    def at(self, rows: np.ndarray) -> np.ndarray:
        return np.array(self._columns(self._pool.values(self._column)[rows]))

    def spreads(self, scale: str) -> np.ndarray:
        """For each of its columns; 1 where there is none, as in the audit."""
        if scale not in self._spreads:
            raw, weights = self._pool.values(self._column), self._pool.weights
            if scale == "minmax" and len(self.means) == 1:  # every transform keeps the order
                ends = np.array([np.nanmin(raw), np.nanmax(raw), raw[np.isnan(raw).argmax()]])
                raw, weights = ends, None
            elif scale in ON_ALL_ROWS:
                raw, weights = self._pool.candidates[self._column].values, None
            elif scale == "robust":
                raw, weights = self._some(raw, _ROWS_FOR_QUANTILES)
            columns = self._columns(raw[:2] if scale == "none" else raw)
            how = ON_ALL_ROWS.get(scale, scale)
            self._spreads[scale] = _spreads(columns, how, weights)
        return self._spreads[scale]


class Features:
    """Made when they are first needed, and shared by all screens."""

    def __init__(self, pool: Pool) -> None:
        self.pool, self._made = pool, dict[Any, Feature]()
        self.has_gaps = [bool(np.isnan(pool.values(c)).any()) for c in range(len(pool.candidates))]
        self.transforms, self.covariances = cache(self._transforms), Covariances(pool)

    def _transforms(self, column: int) -> tuple[str, ...]:
        candidate, values = self.pool.candidates[column], self.pool.values(column)
        if candidate.levels:
            return CODINGS if len(candidate.levels) > 2 else ("codes", "one-hot")
        ends = np.array([np.nanmin(values), np.nanmax(values)])
        if np.isin(values[:1000], ends).all():  # a yes/no item is the same under any transform
            return ("none",)
        return tuple(name for name in NUMERIC if not TRANSFORMS[name].undefined(ends).any())

    def key(self, term: Term, space: Space) -> tuple[Any, ...]:
        return term, space.fill if self.has_gaps[term[0]] else "refuse", space.cap

    def of(self, term: Term, space: Space) -> Feature:
        if (key := self.key(term, space)) not in self._made:
            self.pool.check_cancelled()
            self._made[key] = Feature(self.pool, *key)
        return self._made[key]

    def takes_all(self, space: Space) -> bool:
        return space.columns in (self.pool.usual, self.pool.numeric)

    def bits(self, space: Space) -> float:
        """Least for what a vendor does without thinking: all columns, as they are, in z-scores."""
        columns = space.columns
        usual = sum(not self.pool.candidates[column].in_reserve for column in columns)
        bits = 0.0 if self.takes_all(space) else 2 + choice_bits(usual, len(self.pool.usual))
        transformable = [
            how for c, how in space.terms if how in NUMERIC and len(self.transforms(c)) > 1
        ]
        changed = [how for how in transformable if how != "none"]
        if changed:
            bits += sum(1.5 + 0.3 * NUMERIC.index(how) for how in set(changed))
            if len(changed) < len(transformable):
                bits += 1 + choice_bits(len(changed), len(transformable))
            if len(set(changed)) > 1:
                bits += len(changed)
        bits += 6 * (len(columns) - usual) + 8 * len(space.factors)
        bits += {"z": 0, "none": 1, "minmax": 1.5}.get(space.scale, 2.5)
        return bits + 4 * bool(space.cap) + 4 * bool(space.pca) + 0.1 * (space.fill != "median")

    def settings(self, space: Space) -> dict[str, Any]:
        """As a protocol declares it. A scaling on other rows comes to a factor for each."""
        scale, variables = ON_ALL_ROWS.get(space.scale, space.scale), []
        for term, factor in space.terms_and_factors:
            if space.scale in ON_ALL_ROWS:
                spreads = self.of(term, space).spreads
                factor = significant(np.mean(spreads(scale) / spreads(space.scale)), 4)
            name = self.pool.candidates[term[0]].name
            variables.append({"name": name, "transform": term[1], "factor": factor})
        filled = any(self.has_gaps[column] for column in space.columns)
        steps = {"variables": variables, "scale": scale, "cap": space.cap, "pca": space.pca or None}
        return steps | ({"missing": space.fill} if filled else {})
