"""How well a space puts some of the customers with their own segment's mean.

Squared distance is a sum over variables, so a change of one is cheap to try.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from segaudit.recipes.search.spaces import Features, Space, Term


class Screen:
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
            if keep:
                self._margins[key] = found
        return found / feature.spreads(space.scale)[0] ** 2 if single else found

    def separation(self, term: Term, space: Space) -> float:
        """How far apart this term alone sets the segments."""
        return self.margins(term, space).mean()

    def most_telling(self, terms: Iterable[Term], space: Space) -> list[Term]:
        return sorted(terms, key=lambda term: -self.separation(term, space))

    def total(self, space: Space, keep: bool = True) -> np.ndarray:
        """The margins of the whole space. With `keep`, those of its terms stay in memory."""
        parts = (by**2 * self.margins(term, space, keep) for term, by in space.terms_and_factors)
        return np.asarray(sum(parts))

    def _divisors(self, space: Space) -> np.ndarray:
        feature, scale = self.features.of, space.scale
        spreads = [feature(term, space).spreads(scale) / by for term, by in space.terms_and_factors]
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
        usable = (self.features.of(term, space).is_usable for term in space.terms)
        return bool(space.terms) and all(usable)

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
