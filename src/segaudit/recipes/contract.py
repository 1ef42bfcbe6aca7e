"""The core types: a recipe is fitted on a draw of customers, and gives a model that places any."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from segaudit.messages import Message
from segaudit.numerics.streams import key_for, normals
from segaudit.numerics.weighted import Weights
from segaudit.recipes.raw_frame import RawFrame


class FitError(Exception):
    """A fit gave no usable partition. `code` says why; the caller knows k and the resample."""

    def __init__(self, code: str, detail: str = "") -> None:
        super().__init__(code, detail)
        self.code, self.detail = code, detail


@dataclass(frozen=True)
class Variables:
    """All that a recipe sees of the customers. It holds no ids, so it may go to a cluster."""

    values: np.ndarray  # column-major; NaN if missing; for a category, the number of its level
    weights: Weights = None
    frame: RawFrame | None = None  # the same rows as the user passed them, for their own model
    levels: dict[str, Sequence[str]] = field(default_factory=dict)  # of the categories
    places: np.ndarray | None = None  # each row's place in the file

    def permuted(self, order_of: Callable[[int], np.ndarray]) -> "Variables":
        """Each variable in the order given for its place. Weights stay where they are."""
        values, orders = np.empty(self.values.shape, order="F"), []
        for place, column in enumerate(self.values.T):
            order = order_of(place)
            values[:, place] = column[order]
            orders += [order] if self.frame else []
        return replace(self, values=values, frame=self.frame and self.frame.permuted(orders))


@dataclass(frozen=True)
class Draw:
    """What one fit is made on: each customer `counts` times, perhaps with noise added."""

    counts: np.ndarray
    key: int  # seeds whatever the fit itself leaves to chance
    whole_file: bool = False
    noise_sd: float = 0.0
    variable_order: Sequence[int] = ()  # in which variables get their noise; if empty, as declared
    stop: np.ndarray = field(default_factory=lambda: np.zeros(1, np.bool_))

    @classmethod
    def of_everyone(cls, rows: int, key: int = 0, **more: Any) -> Self:
        return cls(np.ones(rows, np.int32), key, **more)

    def weights(self, own: Weights) -> np.ndarray:
        return self.counts if own is None else self.counts * own

    def noise(self, owners: Sequence[int]) -> np.ndarray:
        """A column for each of `owners`, which are the places of the columns' variables."""
        values = normals(key_for(self.key, "noise"), len(self.counts) * len(owners))
        turns = np.argsort(self.variable_order)[list(owners)] if self.variable_order else owners
        ranks = np.argsort(np.argsort(turns, kind="stable"))
        return self.noise_sd * values.reshape(len(owners), -1)[ranks].T


@dataclass(frozen=True)
class Prepared:
    """Customers after the steps that a recipe takes once for each file."""

    data: Any  # in the form that the recipe works on
    rows: int
    weights: Weights = None
    steps: Any = None  # as they were fitted


def _unchanged(inputs: np.ndarray) -> np.ndarray:
    return inputs


@dataclass(frozen=True)
class Space:
    """Where a model measures distance: `inputs`, each from one variable, and then mixed."""

    inputs: np.ndarray
    names: Sequence[str]
    mix: Callable[[np.ndarray], np.ndarray] = _unchanged

    @cached_property
    def points(self) -> np.ndarray:
        return self.mix(self.inputs)


class Model(ABC):
    """Segments count from 0, as int8; -1 is a customer in no segment."""

    labels: np.ndarray  # of everyone in the file that it was fitted on, drawn or not
    # It was made by putting each customer with the nearest mean of some given segments.
    by_nearest_mean = False
    # If its segments have names, by which they are then matched.
    segment_names: Sequence[str] | None = None

    @abstractmethod
    def assign(self, customers: Prepared) -> np.ndarray:
        """The segments of any customers, prepared `like` those that it was fitted on."""

    def space(self, customers: Prepared) -> Space | None:
        return None


class Recipe(ABC):
    """All that turns raw variables into segments."""

    has_reference = True
    compiled = False  # its fits are so quick that many make one task
    one_fit_for_all_k = False
    foreign = False  # it calls libraries that start threads of their own

    @abstractmethod
    def prepare(self, variables: Variables, like: Prepared | None = None) -> Prepared:
        """With `like`, the steps are not fitted again but taken from there."""

    @abstractmethod
    def fit(self, customers: Prepared, draw: Draw, ks: Sequence[int]) -> Iterator[Model]:
        """A model for each k in turn, which does not depend on the other k's. Raises FitError."""

    def model_of(
        self, customers: Prepared, draw: Draw, labels: np.ndarray, names: Sequence[str]
    ) -> Model:
        """The model that comes closest to delivered labels."""
        return next(self.fit(customers, draw, [len(names)]))

    def tried_on(self, customers: Prepared, ks: Sequence[int]) -> Self:
        """The recipe with whatever a first look at the customers has taught it."""
        return self

    def undefined_rows(self, customers: Prepared) -> np.ndarray:
        """The rows with a value that steps which were fitted on another file cannot take."""
        return np.empty(0, int)

    def problems(self, variables: Variables) -> Iterator[Message]:
        """Why it cannot be used on these customers."""
        return iter(())
