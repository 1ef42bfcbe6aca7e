"""What the clustering methods work on, and what they give back."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from segaudit.messages import Message
from segaudit.recipes.contract import Draw, Variables
from segaudit.recipes.kmeans.rows import Rows, nearest_centres


class Points:
    """Customers as numbers, one row each."""

    def __init__(self, values: np.ndarray) -> None:
        self.values = np.asfortranarray(values)
        self._rows: dict[type, Rows] = {}

    def rows(self, precision: type) -> Rows:
        """As k-means takes them."""
        if precision not in self._rows:
            self._rows[precision] = Rows(self.values, precision)
        return self._rows[precision]

    def nearest(self, centres: np.ndarray) -> np.ndarray:
        return nearest_centres(self.values, centres)

    def __reduce__(self) -> tuple[type, tuple[np.ndarray]]:
        return Points, (self.values,)  # the rows are quicker to rebuild than to send


@dataclass(frozen=True)
class Job:
    """One fit: on `points` with these `weights`, to be applied to `everyone`."""

    points: Points
    weights: np.ndarray  # how often a row was drawn, times its survey weight
    everyone: Points
    draw: Draw


@dataclass(frozen=True)
class Placement:
    labels: np.ndarray  # of everyone in the job
    place: Callable[[Points], np.ndarray]  # for any other customers


class Method(ABC):
    """The last step of a recipe. The three traits are those of `Recipe`."""

    compiled = one_fit_for_all_k = foreign = False
    by_nearest_mean = False  # its segments are those of the nearest segment mean

    @abstractmethod
    def fit(self, job: Job, ks: Sequence[int]) -> Iterator[Placement]: ...

    def closest_to(self, job: Job, labels: np.ndarray, k: int) -> Placement:
        """The fit that comes closest to delivered labels."""
        return next(self.fit(job, [k]))

    def tried_on(self, points: Points, ks: Sequence[int]) -> Self:
        return self

    def problems(self, variables: Variables) -> Iterator[Message]:
        return iter(())
