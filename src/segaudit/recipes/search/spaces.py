"""The spaces in which a vendor may have clustered, and how well each puts customers with their
own segment's mean. Squared distance is a sum over variables, so a change of one is cheap to try."""

from collections.abc import Iterable
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np

from segaudit.numerics import weighted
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
            some = (
                (cleaned, None) if variable.is_category else self._some(cleaned, _ROWS_FOR_POWERS)
            )
            self._parameter = self._transform.fit(*some)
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
            self.pool.report(0.0)
            self._made[key] = Feature(self.pool, *key)
        return self._made[key]

    @cached_property
    def usual(self) -> list[int]:
        return [c for c, candidate in enumerate(self.pool.candidates) if not candidate.in_reserve]

    @cached_property
    def numeric(self) -> list[int]:
        return [c for c in self.usual if not self.pool.candidates[c].levels]

    def takes_all(self, space: Space) -> bool:
        return [column for column, _ in space.terms] in (self.usual, self.numeric)

    def bits(self, space: Space) -> float:
        """Least for what a vendor does without thinking: all columns, as they are, in z-scores."""
        columns = [column for column, _ in space.terms]
        usual = sum(not self.pool.candidates[column].in_reserve for column in columns)
        bits = 0.0 if self.takes_all(space) else 2 + choice_bits(usual, len(self.usual))
        open_ = [how for c, how in space.terms if how in NUMERIC and len(self.transforms(c)) > 1]
        changed = [how for how in open_ if how != "none"]
        if changed:
            bits += sum(1.5 + 0.3 * NUMERIC.index(how) for how in set(changed))
            bits += (1 + choice_bits(len(changed), len(open_))) * (len(changed) < len(open_))
            bits += len(changed) * (len(set(changed)) > 1)
        bits += 6 * (len(columns) - usual) + 8 * len(space.factors)
        bits += {"z": 0, "none": 1, "minmax": 1.5}.get(space.scale, 2.5)
        return bits + 4 * bool(space.cap) + 4 * bool(space.pca) + 0.1 * (space.fill != "median")

    def settings(self, space: Space) -> dict[str, Any]:
        """As a protocol declares it. A scaling on other rows comes to a factor for each."""
        scale, variables = ON_ALL_ROWS.get(space.scale, space.scale), []
        for place, term in enumerate(space.terms):
            feature, factor = self.of(term, space), space.factors[place] if space.factors else 1.0
            if space.scale in ON_ALL_ROWS:
                factor = float(
                    f"{np.mean(feature.spreads(scale) / feature.spreads(space.scale)):.4g}"
                )
            name = self.pool.candidates[term[0]].name
            variables.append({"name": name, "transform": term[1], "factor": factor})
        filled = any(self.has_gaps[column] for column, _ in space.terms)
        steps = {"variables": variables, "scale": scale, "cap": space.cap, "pca": space.pca or None}
        return steps | ({"missing": space.fill} if filled else {})


class Screen:
    """Spaces tried on some of the rows."""

    def __init__(self, features: Features, rows: np.ndarray) -> None:
        self.features, self.rows, k = features, rows, features.pool.k
        self.labels = features.pool.labels[rows].astype(np.intp)
        self._rivals = (self.labels + np.arange(1, k)[:, None]) % k
        self._values, self._margins = dict[Any, np.ndarray](), dict[Any, np.ndarray]()

    def _at_rows(self, term: Term, space: Space) -> np.ndarray:
        if (key := self.features.key(term, space)) not in self._values:
            self._values[key] = self.features.of(term, space).at(self.rows)
        return self._values[key]

    def _margins_of(self, values: np.ndarray, means: np.ndarray) -> np.ndarray:
        """[rival segment, row]: by how much the rival's mean is farther than the row's own."""
        own, rivals = means[self.labels], means[self._rivals]
        return (rivals - own) * (rivals + own - 2 * values)

    def margins(self, term: Term, space: Space, keep: bool = True) -> np.ndarray:
        feature = self.features.of(term, space)
        if not feature.is_usable:
            return np.full(self._rivals.shape, -1e100)
        single = len(feature.means) == 1  # then all scalings can share one array
        key = self.features.key(term, space), single or space.scale
        if (found := self._margins.get(key)) is None:
            spreads = np.ones(1) if single else feature.spreads(space.scale)
            columns = zip(self._at_rows(term, space), feature.means, spreads, strict=True)
            found = np.asarray(sum(self._margins_of(x, means) / s**2 for x, means, s in columns))
            self._margins |= {key: found} if keep else {}
        return found / feature.spreads(space.scale)[0] ** 2 if single else found

    def total(self, space: Space, keep: bool = True) -> np.ndarray:
        factors = space.factors or (1.0,) * len(space.terms)
        terms = zip(space.terms, factors, strict=True)
        return np.asarray(
            sum(factor**2 * self.margins(term, space, keep) for term, factor in terms)
        )

    def _divisors(self, space: Space) -> np.ndarray:
        factors = space.factors or (1.0,) * len(space.terms)
        spreads = [
            self.features.of(term, space).spreads(space.scale) / factor
            for term, factor in zip(space.terms, factors, strict=True)
        ]
        return np.concatenate(spreads)[:, None]

    def scaled(self, space: Space) -> tuple[np.ndarray, np.ndarray]:
        """[column, row] and [column, segment]: the customers and the means, before components."""
        values = np.vstack([self._at_rows(term, space) for term in space.terms])
        means = np.vstack([self.features.of(term, space).means for term in space.terms])
        by = self._divisors(space)
        return values / by, means / by

    def without_copies(self, space: Space) -> Space:
        """With only the first of columns that are the same but for their unit."""
        terms = [term for term in space.terms if len(self._at_rows(term, space)) == 1]
        if len(terms) < 2:
            return space
        alike = np.abs(np.corrcoef([self._at_rows(term, space)[0] for term in terms])) > 0.99999
        copies = {terms[place] for place in np.nonzero(np.tril(alike, -1))[0]}
        return space.with_terms(set(space.terms) - copies)

    def is_usable(self, space: Space) -> bool:
        return all(self.features.of(term, space).is_usable for term in space.terms)

    def components(self, space: Space, most: int) -> tuple[np.ndarray, np.ndarray]:
        values, means = self.scaled(space)
        features, by = self.features, self._divisors(space)
        columns = {features.key(term, space): features.of(term, space).at for term in space.terms}
        covariances = features.covariances.of(columns) / (by * by.T)
        axes = np.linalg.eigh(covariances)[1].T[::-1][:most]
        return axes @ values, axes @ means

    def points(self, space: Space) -> np.ndarray:
        return (self.components(space, space.pca) if space.pca else self.scaled(space))[0].T

    def agrees_by_components(self, space: Space, most: int) -> np.ndarray:
        """[number of components - 1, row]"""
        total, found = np.zeros(self._rivals.shape), []
        for values, means in zip(*self.components(space, most), strict=True):
            total += self._margins_of(values, means)
            found.append(total.min(axis=0) > 0)
        return np.array(found)

    def agrees(self, space: Space) -> np.ndarray:
        """Which rows are nearest their own segment's mean."""
        if space.pca:
            return self.agrees_by_components(space, space.pca)[-1]
        return self.total(space, keep=len(self.rows) < 10_000).min(axis=0) > 0
