"""A user's estimator or function, as the last step of a recipe."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from segaudit.messages import Message
from segaudit.numerics.streams import Stream
from segaudit.recipes import foreign
from segaudit.recipes.contract import FitError, Variables
from segaudit.recipes.foreign import Numbering
from segaudit.recipes.placing import place_everyone
from segaudit.recipes.points import Job, Method, Placement, Points


@dataclass(frozen=True)
class _Predict:
    predict: Callable[[np.ndarray], Any]
    numbering: Numbering

    def __call__(self, points: Points) -> np.ndarray:
        with foreign.foreign_code():
            answer = self.predict(points.values.copy())
            return self.numbering(foreign.as_labels(answer, len(points.values)))


@dataclass(frozen=True)
class Estimator(Method):
    code: Any
    assign: str = "nearest-centre"
    noise_labels: str = "refuse"
    foreign = True

    def _fit(self, sample: np.ndarray, weights: np.ndarray | None, k: int, seed: int) -> Any:
        """Gives something that can `predict`, or the labels of the sample."""
        return foreign.fit(foreign.fresh(self.code, k, seed), sample, weights)

    def fit(self, job: Job, ks: Sequence[int]) -> Iterator[Placement]:
        drawn, everyone = foreign.drawn_rows(job.draw), np.arange(len(job.weights))
        unweighted = job.weights is job.draw.counts
        weights = None if unweighted else job.weights[drawn] / job.draw.counts[drawn]
        for k in ks:
            with foreign.foreign_code():
                seed = foreign.seed_for(job.draw, k)
                answer = self._fit(job.points.values[drawn], weights, k, seed)
                predict = getattr(answer, "predict", None)
                rows = everyone if predict else drawn
                answer = predict(job.everyone.values.copy()) if predict else answer
                labels = foreign.as_labels(answer, len(rows))
            numbering = Numbering.of(labels, k, job.draw, self.noise_labels)
            placed, numbers = foreign.still_to_place(rows, numbering(labels), self.noise_labels)
            if predict and len(placed) == len(everyone):
                yield Placement(numbers, _Predict(predict, numbering))
            else:
                yield place_everyone(job, placed, numbers, self.assign)

    def problems(self, variables: Variables) -> Iterator[Message]:
        return foreign.weight_problems(self.code, variables)


@dataclass(frozen=True)
class _FixedRule:
    """A function that labels each row by itself is its own `predict`."""

    function: "Function"
    k: int
    seed: int

    def predict(self, rows: np.ndarray) -> Any:
        return self.function.call(rows, self.k, self.seed)


@dataclass(frozen=True)
class Function(Estimator):
    """`f(rows, k)`, which gives labels or a fitted estimator."""

    is_fixed: bool = False

    def call(self, rows: np.ndarray, k: int, seed: int) -> Any:
        takes_seed = "seed" in inspect.signature(self.code).parameters
        return self.code(rows, k, **({"seed": seed} if takes_seed else {}))

    def _fit(self, sample: np.ndarray, weights: np.ndarray | None, k: int, seed: int) -> Any:
        return _FixedRule(self, k, seed) if self.is_fixed else self.call(sample, k, seed)

    def tried_on(self, points: Points, ks: Sequence[int]) -> Self:
        """Does a row get the same label whatever rows stand beside it? Lopsided samples tell."""
        rows = points.values[Stream(False, 0, "trial").permutation(0, len(points.values))[:2000]]
        try:
            with foreign.foreign_code():
                return replace(self, is_fixed=all(self._is_fixed(rows, k) for k in ks))
        except FitError:  # a rule that is fixed would not mind these samples
            return self

    def _is_fixed(self, rows: np.ndarray, k: int) -> bool:
        labels = self.call(rows.copy(), k, 0)
        if hasattr(labels, "predict"):
            return False
        labels = foreign.as_labels(labels, len(rows))
        parts = [np.flatnonzero(labels == label).repeat(2) for label in np.unique(labels)]
        parts += [part for x in rows.T[:10] for part in np.array_split(np.argsort(x), 3)]
        return all(
            np.array_equal(foreign.as_labels(self.call(rows[p], k, seed), len(p)), labels[p])
            for seed, p in enumerate(parts)
        )
