"""k-means: the best of several starts, or the one exact start of the classic procedure."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from segaudit.numerics import segments
from segaudit.numerics.streams import key_for
from segaudit.recipes.contract import FitError
from segaudit.recipes.kmeans.distances import TIE
from segaudit.recipes.kmeans.race import Entrants, race
from segaudit.recipes.kmeans.rows import nearest_centres
from segaudit.recipes.placing import NearestCentre
from segaudit.recipes.points import Job, Method, Placement

# If the segments leave less than this share of the sum of squares, single precision has too few
# digits to tell one fit from another, and the fit is made again in double.
LEAST_SHARE_IN_SINGLE = 1e-3


@dataclass(frozen=True)
class KMeans(Method):
    farthest_first: bool = False
    starts: int = 10
    whole_file_starts: int = 50
    max_steps: int = 300
    compiled = by_nearest_mean = True

    def fit(self, job: Job, ks: Sequence[int]) -> Iterator[Placement]:
        for centres in self.centres(job, ks):
            place = NearestCentre(centres)
            yield Placement(place(job.everyone), place)

    def closest_to(self, job: Job, labels: np.ndarray, k: int) -> Placement:
        """The vendor's start may have led to another optimum than ours would."""
        weights = None if job.weights is job.draw.counts else job.weights
        place = NearestCentre(segments.means(job.points.values, labels, k, weights))
        return Placement(place(job.points), place)

    def centres(self, job: Job, ks: Sequence[int]) -> Iterator[np.ndarray]:
        for centres in (self._classic if self.farthest_first else self._standard)(job, ks):
            if centres is None:
                raise FitError("too-few-segments")
            yield centres

    def _standard(self, job: Job, ks: Sequence[int]) -> Iterator[np.ndarray | None]:
        starts = self.whole_file_starts if job.draw.whole_file else self.starts
        fits = self._raced(job, np.float32, ks, starts)
        for k, (share, centres) in zip(ks, fits, strict=True):
            has_digits = share > LEAST_SHARE_IN_SINGLE
            yield centres if has_digits else self._raced(job, np.float64, [k], starts)[0][1]

    def _classic(self, job: Job, ks: Sequence[int]) -> Iterator[np.ndarray | None]:
        seeds = _farthest_first(job, max(ks))
        for k in ks:
            yield None if seeds[k - 1] < 0 else self.exactly(job, job.points.values[seeds[:k]])

    def exactly(self, job: Job, start: np.ndarray) -> np.ndarray | None:
        """Lloyd's steps from these centres on all drawn rows; None if a segment runs empty."""
        return self._raced(job, np.float64, [len(start)], 1, start)[0][1]

    def _raced(
        self, job: Job, precision: type, ks: Sequence[int], starts: int, given: Any = None
    ) -> list[tuple[float, np.ndarray | None]]:
        """For each k, the winner's share of the sum of squares, and its centres."""
        rows, draw = job.points.rows(precision), job.draw
        alive, shares = np.full(len(ks), int(given is not None)), np.zeros(len(ks))
        shape = starts * sum(ks), rows.values.shape[1]
        centres = np.zeros(shape) if given is None else rows.as_centres(given)
        entrants = Entrants(np.array(ks), centres, alive, shares, starts)
        key = key_for(draw.key, "starts") >> 1  # the kernel adds to it
        race(rows, job.weights, key, entrants, self.max_steps, draw.stop)
        points = rows.as_points(centres)
        firsts = [starts * sum(ks[:place]) for place in range(len(ks))]
        winners = zip(ks, firsts, alive.tolist(), shares.tolist(), strict=True)
        return [(share, points[at : at + k] if count else None) for k, at, count, share in winners]


def _farthest_first(job: Job, most: int) -> np.ndarray:
    """The row nearest the mean, then always the farthest row; -1 once distinct rows run out."""
    values, absent, seeds = job.points.values, job.weights == 0, np.full(most, -1)
    mean = np.array([(column * job.weights).sum() for column in values.T]) / job.weights.sum()
    to_mean = np.where(absent, np.inf, nearest_centres(values, mean[None], squared=True))
    seeds[0] = np.argmax(to_mean * TIE <= to_mean.min())
    to_centres = np.where(absent, 0.0, np.inf)
    for place in range(1, most):
        to_last = nearest_centres(values, values[seeds[place - 1]][None], squared=True)
        if (farthest := np.minimum(to_centres, to_last, out=to_centres).max()) == 0:
            break
        seeds[place] = np.argmax(to_centres >= farthest * TIE)
    return seeds
