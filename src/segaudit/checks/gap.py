"""The gap check: do customers thin out between two segments, or is the border a cut?"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from segaudit.numerics.compiled import kernel
from segaudit.numerics.streams import key_for, uniforms
from segaudit.numerics.weighted import Weights

# Positions are counted in 24ths of the way from one centre (0) to the other (1).
BINS, OVERHANG = 24, 4


@dataclass(frozen=True)
class Look:
    """Is a window at one of the `middles` clearly emptier than the windows at both centres?"""

    half_width: int
    middles: Sequence[int]
    depth: float
    least_z: float

    def count(self, histogram: np.ndarray, position: int) -> float:
        slot = position + OVERHANG
        return sum(histogram[slot - self.half_width : slot + self.half_width].tolist())

    def dips(self, histogram: np.ndarray) -> bool:
        ends = min(self.count(histogram, end) for end in (0, BINS))
        middle = min(self.count(histogram, position) for position in self.middles)
        clear = ends - middle >= self.least_z * (ends + middle) ** 0.5
        return ends > 0 and middle <= self.depth * ends and clear


MIDWAY = Look(half_width=4, middles=(9, 12, 15), depth=0.75, least_z=2.2)
# Beside a much larger segment the valley is shallower, and lies nearer the smaller one.
# Less evidence will do: in one cloud, the counts would fall steadily towards the thin end.
OFF_CENTRE, UNEQUAL = Look(half_width=3, middles=range(6, 19), depth=0.85, least_z=1.2), 2


def spread_ties(features: np.ndarray, seed: int) -> np.ndarray | None:
    """The features with tied values smeared, so that the holes of a scale are no gaps.

    None if half or more of the variables are binary: the check cannot be trusted then.
    """
    smooth, binary = features.copy(order="F"), 0
    for place, column in enumerate(smooth.T):
        levels, counts = np.unique(column, return_counts=True)
        binary += len(levels) == 2
        if 1 < len(levels) <= len(column) / 2:
            middles = (levels[1:] + levels[:-1]) / 2
            edges = np.r_[2 * levels[0] - middles[0], middles, 2 * levels[-1] - middles[-1]]
            low, width = np.where(counts > 1, edges[:-1], levels), np.diff(edges) * (counts > 1)
            level = np.searchsorted(levels, column)
            column[:] = low[level] + width[level] * uniforms(
                key_for(seed, "gap", place), len(column)
            )
    return None if 2 * binary >= features.shape[1] else smooth


@kernel
def _count_positions(
    columns: np.ndarray,
    weights: np.ndarray,
    centres: np.ndarray,
    apart: np.ndarray,
    squared: np.ndarray,
    bins: np.ndarray,
) -> None:
    """bins[a, b] is the histogram of a's members on the line from a to b."""
    for row in range(columns.shape[1]):
        own = 0
        for centre in range(centres.shape[0]):
            distance = 0.0
            for variable in range(columns.shape[0]):
                offset = columns[variable, row] - centres[centre, variable]
                distance += offset * offset
            squared[centre] = distance
            if distance < squared[own]:
                own = centre
        for other in range(centres.shape[0]):
            position = 0.5 + (squared[own] - squared[other]) / (2 * apart[own, other])
            slot = position * BINS + OVERHANG
            if 0 <= slot < bins.shape[2]:  # never true for `other` == `own`, where it is NaN
                bins[own, other, int(slot)] += weights[row] if weights.shape[0] else 1.0


def line_histograms(
    smooth: np.ndarray, centres: np.ndarray, weights: Weights = None
) -> dict[tuple[int, int], np.ndarray]:
    """For each pair of segments, where their members lie on the line between their centres."""
    k = len(centres)
    apart = np.square(centres[:, None] - centres).sum(axis=2)
    bins = np.zeros((k, k, BINS + 2 * OVERHANG))
    # Unequal weights carry less evidence than as many rows: they add up to Kish's effective size.
    counts = np.empty(0) if weights is None else weights * weights.sum() / np.square(weights).sum()
    columns = np.ascontiguousarray(smooth.T)
    _count_positions(columns, counts, np.ascontiguousarray(centres), apart, np.empty(k), bins)
    return {(a, b): bins[a, b] + bins[b, a, ::-1] for a, b in combinations(range(k), 2)}


def has_gap(histogram: np.ndarray) -> bool:
    fewer, more = sorted(MIDWAY.count(histogram, end) for end in (0, BINS))
    return MIDWAY.dips(histogram) or (more >= UNEQUAL * fewer and OFF_CENTRE.dips(histogram))


def pairs_without_gap(
    smooth: np.ndarray, centres: np.ndarray, weights: Weights = None
) -> list[tuple[int, int]]:
    lines = line_histograms(smooth, centres, weights)
    return [pair for pair, bins in lines.items() if not has_gap(bins)]
