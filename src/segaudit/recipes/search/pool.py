"""What the search may look at: labels and columns, and never a stability figure."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import lgamma, log
from typing import Any

import numpy as np

from segaudit.numerics import weighted
from segaudit.numerics.weighted import Weights
from segaudit.recipes.matching import Agreement


@dataclass(frozen=True, eq=False)
class Candidate:
    """A column that the vendor may have used."""

    name: str
    values: np.ndarray  # NaN if missing; for a category, the number of its level
    levels: Sequence[str] = ()
    # An id, a code or a stored component: it is tried only when the others will not do.
    in_reserve: bool = False


@dataclass(frozen=True, eq=False)
class Pool:
    """Rows are in the file's order. A label of -1 marks a customer in no segment."""

    candidates: Sequence[Candidate]
    all_labels: np.ndarray
    names: Sequence[str]
    all_weights: Weights = None
    # Called with the share of the search that is done. It raises if the user has cancelled.
    report: Callable[[float], None] = lambda share: None
    fixed: dict[str, Any] = field(default_factory=dict)  # the settings that the user has declared

    @property
    def k(self) -> int:
        return len(self.names)

    def check_cancelled(self) -> None:
        self.report(0.0)

    @cached_property
    def usual(self) -> list[int]:
        """The columns that are not in reserve."""
        return [column for column, each in enumerate(self.candidates) if not each.in_reserve]

    @cached_property
    def numeric(self) -> list[int]:
        return [column for column in self.usual if not self.candidates[column].levels]

    @cached_property
    def is_complete(self) -> bool:
        return bool(self.all_labels.min() >= 0)

    @cached_property
    def labelled(self) -> np.ndarray | slice:
        return slice(None) if self.is_complete else np.flatnonzero(self.all_labels >= 0)

    @cached_property
    def labels(self) -> np.ndarray:
        return self.all_labels[self.labelled]

    @cached_property
    def weights(self) -> Weights:
        own = weighted.of_rows(self.all_weights, self.labelled)
        return None if own is None else weighted.normalised(own)

    @cached_property
    def _bins(self) -> np.ndarray:
        return self.labels.astype(np.intp)

    @cached_property
    def _sizes(self) -> np.ndarray:
        return np.bincount(self._bins, self.weights, self.k)

    def means(self, column: np.ndarray) -> np.ndarray:
        own = column if self.weights is None else column * self.weights
        return np.bincount(self._bins, own, self.k) / self._sizes

    def values(self, column: int) -> np.ndarray:
        return self.candidates[column].values[self.labelled]

    def sample(self, most: int) -> np.ndarray:
        """Evenly spread rows, with enough of each segment however small."""
        total, rows = len(self.labels), []
        if total <= most:
            return np.arange(total)
        for segment in range(self.k):
            members = np.flatnonzero(self.labels == segment)
            count = min(len(members), max(most // (4 * self.k), most * len(members) // total))
            rows.append(members[np.linspace(0, len(members) - 1, count).astype(int)])
        return np.sort(np.concatenate(rows))

    def agreement(self, measure: str, rows: np.ndarray, agrees: np.ndarray) -> Agreement:
        """Of all customers, as far as these rows tell."""
        labels, weights = self.labels[rows], weighted.of_rows(self.weights, rows)
        agreeing = np.bincount(labels, agrees if weights is None else agrees * weights, self.k)
        shares = agreeing / np.maximum(np.bincount(labels, weights, self.k), 1e-300)
        return Agreement.of_customers(measure, shares * self._sizes, self._sizes)


def choice_bits(count: float, among: float) -> float:
    """How many bits it takes to say which `count` things of so many are meant."""
    return (lgamma(among + 1) - lgamma(count + 1) - lgamma(among - count + 1)) / log(2)


def miss_bits(misses: float, rows: int) -> float:
    """To say which customers a recipe misplaces, and where each belongs."""
    return choice_bits(min(misses, rows / 2), rows) + 2 * misses


@dataclass(frozen=True)
class Found:
    settings: dict[str, Any]  # of a protocol's recipe
    agreement: Agreement
    bits: float  # how much had to be chosen to arrive at it
    # With few customers, a recipe that was picked from many can fit by luck.
    is_trusted: bool = True

    @property
    def method(self) -> str:
        return self.settings.get("method", "kmeans")

    @property
    def holds(self) -> bool:
        return self.is_trusted and self.agreement.holds

    def cost(self, rows: int) -> float:
        """The bits to state the recipe and then each customer whom it misplaces. So an exact fit
        beats a near one, and fewer free numbers beat more."""
        rows = min(rows, 5000)  # more would let a near miss outweigh any number of settings
        return self.bits + miss_bits(max(0.0, 1 - self.agreement.share) * rows, rows)
