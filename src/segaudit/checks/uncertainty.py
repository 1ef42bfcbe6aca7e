"""Simulation noise: how far a mean over a finite number of resamples may be from its limit."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

COVERAGE = 0.95


@dataclass(frozen=True)
class Estimate:
    value: float
    below: float = 0.0
    above: float = 0.0

    @property
    def interval(self) -> tuple[float, float]:
        return self.value - self.below, min(1.0, self.value + self.above)

    def minus(self, other: "Estimate") -> "Estimate":
        below, above = math.hypot(self.below, other.above), math.hypot(self.above, other.below)
        return Estimate(self.value - other.value, below, above)


@cache
def t_quantile(freedom: int) -> float:
    """Student's t for a two-sided interval. Importing SciPy for it would double the start-up."""
    # With t = sqrt(freedom) * tan(angle), the angle's density is a power of its cosine.
    angles = np.linspace(0, min(math.pi / 2, 12 / math.sqrt(freedom)), 20_001)
    density = np.cos(angles) ** (freedom - 1)
    mass = np.r_[0, np.cumsum(density[1:] + density[:-1])]
    return round(math.sqrt(freedom) * math.tan(np.interp(COVERAGE * mass[-1], mass, angles)), 6)


def mean_of(scores: np.ndarray) -> Estimate:
    return weakest_of(scores[:, None])


def weakest_of(scores: np.ndarray) -> Estimate:
    """From scores[resample, segment]: the smallest mean, lower bound and upper bound."""
    count, by_segment = len(scores), np.ascontiguousarray(scores.T)
    means = by_segment.mean(axis=1)
    value = float(means.min())
    if count < 2:
        return Estimate(value)
    half = t_quantile(count - 1) * by_segment.std(axis=1, ddof=1) / math.sqrt(count)
    return Estimate(value, value - float((means - half).min()), float((means + half).min()) - value)


def reference_of(scores_by_permutation: list[np.ndarray]) -> Estimate:
    """The mean of the permutations' weakest. Their spread holds both sources of noise."""
    weakest = [weakest_of(scores) for scores in scores_by_permutation]
    return weakest[0] if len(weakest) == 1 else mean_of(np.array([each.value for each in weakest]))
