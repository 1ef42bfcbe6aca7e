"""Scores from quantiles, as `pandas.qcut` and SQL's NTILE give them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

# A value, and the place in the order of rows past which a customer with that value is above it.
Cut = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Ranked:
    """A column that is sorted once, for the quantiles of any number of draws."""

    values: np.ndarray

    @cached_property
    def _order(self) -> np.ndarray:
        return np.argsort(self.values, kind="stable")

    @cached_property
    def _sorted(self) -> np.ndarray:
        return self.values[self._order]

    def cuts(self, steps: int, ties: str, weights: np.ndarray, places: np.ndarray) -> list[Cut]:
        """`places` is the order of the rows, which matters only if it breaks `ties`."""
        through, found = np.cumsum(weights[self._order]), []
        for rank in (through[-1] - 1) * np.arange(1, steps) / steps:
            whole = np.floor(rank + 1e-9)
            at = np.searchsorted(through, [whole, whole + 1], "right").clip(max=len(through) - 1)
            low, high = self._sorted[at]
            first, last = (np.searchsorted(self._sorted, low, side) for side in ("left", "right"))
            below = through[first - 1] if first else 0
            if ties == "row-order":
                tied = self._order[first:last]
                tied = tied[np.argsort(places[tied])]
                last_below = np.searchsorted(below + np.cumsum(weights[tied]), whole, "right")
                found.append((low, places[tied[min(last_below, len(tied) - 1)]]))
            elif ties == "average-rank":
                mean_rank = (below + through[last - 1] - 1) / 2
                found.append((low, -np.inf if mean_rank > rank else np.inf))
            else:
                cut = low + (high - low) * max(0.0, rank - whole)
                found.append((cut, np.inf if ties == "lower" else -np.inf))
        return found


def scores(
    values: np.ndarray, cuts: list[Cut], places: np.ndarray, reverse: bool = False
) -> np.ndarray:
    """From 1 for the lowest values, or in `reverse` for the highest."""
    score = np.ones(len(values), np.int8)
    for value, place in cuts:
        if np.isinf(place):
            score += values > value if place > 0 else values >= value
        else:
            score += (values > value) | ((values == value) & (places > place))
    return len(cuts) + 2 - score if reverse else score
