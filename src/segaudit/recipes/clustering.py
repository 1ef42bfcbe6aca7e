"""The built-in recipe: preparation, perhaps principal components, and a method."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from segaudit.messages import Message, message
from segaudit.protocol.sections import RecipeSection
from segaudit.recipes.contract import Draw, Model, Prepared, Recipe, Space, Variables
from segaudit.recipes.pca import Components, fit_components
from segaudit.recipes.points import Job, Method, Placement, Points
from segaudit.recipes.preparation import Preparation
from segaudit.recipes.transforms import TRANSFORMS


class ClusterModel(Model):
    def __init__(self, placement: Placement, components: Components | None) -> None:
        self.labels, self._place, self._components = placement.labels, placement.place, components

    def assign(self, customers: Prepared) -> np.ndarray:
        return self._place(_projected(customers.data, self._components))

    def space(self, customers: Prepared) -> Space:
        space = Space(customers.data.values, customers.steps.names)
        return replace(space, mix=self._components) if self._components else space


def _projected(points: Points, components: Components | None) -> Points:
    return Points(components(points.values)) if components else points


@dataclass(frozen=True)
class Clustering(Recipe):
    declared: RecipeSection
    method: Method

    def __post_init__(self) -> None:
        for trait in ("compiled", "one_fit_for_all_k", "foreign"):
            object.__setattr__(self, trait, getattr(self.method, trait))

    def prepare(self, variables: Variables, like: Prepared | None = None) -> Prepared:
        values, weights = variables.values, variables.weights
        steps = like.steps if like else Preparation(values, weights, self.declared)
        return Prepared(Points(steps(values)), len(values), weights, steps)

    def fit(self, customers: Prepared, draw: Draw, ks: Sequence[int]) -> Iterator[Model]:
        job, components = self._job(customers, draw)
        return (ClusterModel(placement, components) for placement in self.method.fit(job, ks))

    def _job(self, customers: Prepared, draw: Draw) -> tuple[Job, Components | None]:
        """The components are fitted again on every draw, as they would be on a new sample."""
        points, weights, pca = customers.data, draw.weights(customers.weights), self.declared.pca
        noisy = None
        if draw.noise_sd:
            owners = list(map(self.declared.variable_names.index, customers.steps.names))
            noisy = Points(points.values + draw.noise(owners))
        components = fit_components((noisy or points).values, weights, pca) if pca else None
        everyone = _projected(points, components)
        fitted = _projected(noisy, components) if noisy else everyone
        return Job(fitted, weights, everyone, draw), components

    def model_of(
        self, customers: Prepared, draw: Draw, labels: np.ndarray, names: Sequence[str]
    ) -> Model:
        job, components = self._job(customers, draw)
        model = ClusterModel(self.method.closest_to(job, labels, len(names)), components)
        model.by_nearest_mean = self.method.by_nearest_mean
        return model

    def tried_on(self, customers: Prepared, ks: Sequence[int]) -> Self:
        if not self.foreign:
            return self
        job, _ = self._job(customers, Draw.of_everyone(customers.rows))
        return replace(self, method=self.method.tried_on(job.points, ks))

    def undefined_rows(self, customers: Prepared) -> np.ndarray:
        return np.flatnonzero(~np.isfinite(customers.data.values.sum(axis=1)))

    def problems(self, variables: Variables) -> Iterator[Message]:
        yield from self.method.problems(variables)
        pairs = zip(variables.values.T, self.declared.variables, strict=True)
        columns = sum(
            len(TRANSFORMS[v.transform].apply(x[:1], np.nanmax(x) + 1)) if v.is_category else 1
            for x, v in pairs
        )
        if (self.declared.pca or 0) > columns:
            yield message("too-many-components", count=self.declared.pca, columns=columns)
