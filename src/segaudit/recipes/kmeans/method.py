"""k-means: the start rules, and the race that finds the best start in a large file."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, takewhile

import numpy as np

from segaudit.numerics import segments
from segaudit.numerics.streams import key_for, uniforms
from segaudit.recipes.contract import FitError
from segaudit.recipes.kmeans.kernels import TIE
from segaudit.recipes.kmeans.tiles import Sample, Tiles
from segaudit.recipes.placing import NearestCentre
from segaudit.recipes.points import Job, Method, Placement

# In a large file the starts first run on a subsample, and only the promising ones on larger ones.
# Each has eight times the rows of the one before, and at most a third of the resample's.
FIRST_SUBSAMPLE, GROWTH, LEAST_SAVING = 3000, 8, 3
SUBSAMPLE_TOLERANCE = 1e-4
# A start leaves the race when it trails by this many times 1/sqrt(rows) of the leader's sum of
# squares, which is about as many standard errors.
CLEAR_LEAD = 3.0
# Centres this close (squared, relative to the variance) are on their way to the same optimum.
SAME_CENTRES = 1e-3
FINALISTS = 3

Fit = tuple[float, np.ndarray]


@dataclass(frozen=True)
class KMeans(Method):
    farthest_first: bool = False
    starts: int = 10
    whole_file_starts: int = 50
    max_steps: int = 300
    compiled = by_nearest_mean = True

    def fit(self, job: Job, ks: Sequence[int]) -> Iterator[Placement]:
        for centres in self.centres(job, ks):
            place = NearestCentre(centres + job.points.tiles.origin)
            same = job.everyone is job.points
            yield Placement(
                job.points.tiles.nearest(centres) if same else place(job.everyone), place
            )

    def closest_to(self, job: Job, labels: np.ndarray, k: int) -> Placement:
        """The vendor's start may have led to another optimum than ours would."""
        weights = None if job.weights is job.draw.counts else job.weights
        place = NearestCentre(segments.means(job.points.values, labels, k, weights))
        return Placement(place(job.points), place)

    def centres(self, job: Job, ks: Sequence[int]) -> Iterator[np.ndarray]:
        """For each k the fitted centres, measured from the mean of `job.points`."""
        drawn = np.flatnonzero(job.weights > 0)
        weights = job.weights[drawn]
        sample = Sample(job.points.tiles, drawn, weights)
        if self.farthest_first:
            spread = _farthest_first(job, max(ks))
        else:
            subsamples = _subsamples(job.points.tiles, drawn, weights, job.draw.key)
        for k in ks:
            if not self.farthest_first:
                finalists = self._race(job, subsamples, sample, k)
            else:
                finalists = [spread[:k].copy()] if len(spread) >= k else []
            fits = sample.improve(
                finalists, 0.0, self.max_steps, job.draw.stop, self.farthest_first
            )
            if not fits:
                raise FitError("too-few-segments")
            yield fits[0][1]

    def _race(self, job: Job, subsamples: list[Sample], sample: Sample, k: int) -> list[np.ndarray]:
        """The starts that are to be run to the end on the whole sample: in a small one, all."""
        shape = (
            self.whole_file_starts if job.draw.whole_file else self.starts,
            k,
            2 + int(math.log(k)),
        )
        uniform = uniforms(key_for(job.draw.key, "starts", k), math.prod(shape)).reshape(shape)
        subsamples = [
            part for part in subsamples if part.count >= k * max(200, 5 * sample.variables)
        ]
        if not subsamples:
            return sample.greedy_starts(uniform)
        leaders: list[np.ndarray] = []
        for part in [*subsamples, sample]:
            # A part can lack a rare row that k segments need; the starts then move to the next.
            starts = leaders or part.greedy_starts(uniform)
            leaders = _leaders(
                part.improve(starts, SUBSAMPLE_TOLERANCE, self.max_steps, job.draw.stop), part
            )
        return leaders[:FINALISTS]


def _subsamples(tiles: Tiles, drawn: np.ndarray, weights: np.ndarray, key: int) -> list[Sample]:
    """Growing random parts of a sample, weighted to stand for all of it.

    Far rows are taken more often, the farthest always. A plain part would miss the handful of huge
    customers who get a segment of their own in a fit on all rows.
    """
    growing = (FIRST_SUBSAMPLE * GROWTH**step for step in count())
    sizes = list(takewhile(lambda size: size * LEAST_SAVING <= len(drawn), growing))
    if not sizes:
        return []
    far = tiles.squares[drawn] * weights
    far /= far.sum() or 1.0
    far += weights / weights.sum()
    one_in, uniform = np.divide(2, far, out=far), uniforms(key_for(key, "heats"), len(drawn))
    subsamples = []
    for size in reversed(sizes):  # each part lies within the next larger one
        strides = one_in / size
        taken = np.flatnonzero(uniform * np.ceil(strides, out=strides) < 1)
        drawn, weights, one_in, uniform = (
            drawn[taken],
            weights[taken],
            one_in[taken],
            uniform[taken],
        )
        subsamples.append(Sample(tiles, drawn, weights * strides[taken].astype(np.int32)))
    return subsamples[::-1]


def _leaders(fits: list[Fit], part: Sample) -> list[np.ndarray]:
    """The centres that may still win, best first, each optimum once."""
    leaders: list[np.ndarray] = []
    for cost, centres in fits:
        if cost > fits[0][0] * (1 + CLEAR_LEAD / math.sqrt(part.count)):
            break
        if leaders:
            apart = ((np.array(leaders)[:, :, None] - centres) ** 2).sum(axis=3)
            if apart.min(axis=2).sum(axis=1).min() <= SAME_CENTRES * part.variance:
                continue
        leaders.append(centres)
    return leaders


def _farthest_first(job: Job, most: int) -> np.ndarray:
    """Up to `most` centres: the row nearest the mean, then always the farthest row."""
    tiles, absent = job.points.tiles, job.weights == 0
    sums = np.array([(column * job.weights).sum() for column in job.points.values.T])
    to_mean = tiles.squared_distances(sums / job.weights.sum() - tiles.origin)
    to_mean[absent] = np.inf
    centres = [tiles.row(int(np.argmax(to_mean * TIE <= to_mean.min())))]
    to_centres = np.where(absent, 0.0, np.inf)
    while len(centres) < most:
        np.minimum(to_centres, tiles.squared_distances(centres[-1]), out=to_centres)
        if (farthest := to_centres.max()) == 0:
            break
        centres.append(tiles.row(int(np.argmax(to_centres >= farthest * TIE))))
    return np.array(centres)
