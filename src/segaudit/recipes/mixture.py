"""Gaussian mixtures with full covariances, by the rules of scikit-learn's GaussianMixture."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from segaudit.numerics import agreement, segments
from segaudit.numerics.lanes import WIDTH
from segaudit.numerics.streams import key_for
from segaudit.recipes import em
from segaudit.recipes.contract import FitError
from segaudit.recipes.kmeans.method import KMeans
from segaudit.recipes.points import Job, Method, Placement, Points

STARTS, MOST_STEPS, TOLERANCE = 3, 100, 1e-3
_ONE_RUN = KMeans(starts=1, whole_file_starts=1)
_STEPS_FROM_LABELS, _STARTS_FOR_LABELS = 15, 40


class Sample:
    """Rows in whole tiles; those that fill the last one have no weight."""

    def __init__(self, values: np.ndarray, weights: np.ndarray | float = 1.0) -> None:
        self.count, size = len(values), -(-len(values) // WIDTH) * WIDTH
        self.columns, self.weights = np.zeros((values.shape[1], size)), np.zeros(size)
        self.columns[:, : self.count], self.weights[: self.count] = values.T, weights
        self._scratch = np.empty((values.shape[1], WIDTH))

    def expect(self, fitted: em.Parameters, memberships: np.ndarray) -> float:
        return em.expect(self.columns, self.weights, fitted, memberships, self._scratch)

    def steps(self, labels: np.ndarray, k: int) -> Iterator[tuple[em.Parameters, float]]:
        """The EM algorithm, started from these segments: each fit with its log-likelihood."""
        variables, memberships = len(self.columns), np.zeros((k, len(self.weights)))
        memberships[labels, np.arange(self.count)] = self.weights[: self.count]
        while True:
            means, roots = np.zeros((k, variables)), np.zeros((k, variables, variables))
            fitted = em.Parameters(np.zeros(k), means, roots)
            em.maximise(self.columns, memberships, fitted)
            yield fitted, self.expect(fitted, memberships)


@dataclass(frozen=True, eq=False)
class Likeliest:
    fitted: em.Parameters

    def __call__(self, points: Points) -> np.ndarray:
        sample = Sample(points.values)
        memberships = np.empty((len(self.fitted.means), len(sample.weights)))
        sample.expect(self.fitted, memberships)
        return memberships.argmax(axis=0)[: sample.count].astype(np.int8)


def _placement(fitted: em.Parameters, everyone: Points) -> Placement:
    return Placement(Likeliest(fitted)(everyone), Likeliest(fitted))


def fits_from(values: np.ndarray, labels: np.ndarray, k: int) -> Iterator[Likeliest]:
    return (Likeliest(fitted) for fitted, _ in Sample(values).steps(labels, k))


def has_enough_rows(rows: int, variables: int, k: int) -> bool:
    """With fewer, Gaussians can be fitted around any labels."""
    return rows >= max(150, k * variables * (variables + 3))


def converged(sample: Sample, labels: np.ndarray, k: int) -> tuple[float, em.Parameters]:
    """Like scikit-learn, it stops when the log-likelihood for each row gains less than the
    tolerance, and then takes one more step."""
    steps, before, least_gain = sample.steps(labels, k), -np.inf, TOLERANCE * sample.weights.sum()
    for _, likelihood in islice(steps, MOST_STEPS):
        if abs(likelihood - before) < least_gain:
            break
        before = likelihood
    return likelihood, next(steps)[0]


@dataclass(frozen=True)
class GaussianMixture(Method):
    starts: int = STARTS

    def fit(self, job: Job, ks: Sequence[int]) -> Iterator[Placement]:
        """Each start is the partition of one run of k-means."""
        drawn = np.flatnonzero(job.weights > 0)
        rows = Points(job.points.values[drawn])
        sample, starts = Sample(rows.values, job.weights[drawn]), []
        for number in range(self.starts):
            draw = replace(job.draw, key=key_for(job.draw.key, "mixture", number))
            starts.append(_ONE_RUN.centres(replace(job, draw=draw), ks))
        for k in ks:
            fits = [converged(sample, rows.nearest(next(centres)), k) for centres in starts]
            placement = _placement(max(fits, key=lambda fit: fit[0])[1], job.everyone)
            if job.draw.stop[0] or not segments.sizes(placement.labels, k).all():
                raise FitError("too-few-segments")
            yield placement

    def closest_to(self, job: Job, labels: np.ndarray, k: int) -> Placement:
        """A mixture has many optima, and a fit stops short of them wherever it gains little."""
        tried = []
        for placement in _candidates(job, labels, k):
            table = agreement.cross_table(labels, k, placement.labels)
            tried.append((agreement.best_jaccard(table).min(), placement))
            if tried[-1][0] > 0.99:
                break
        return max(tried, key=lambda each: each[0])[1]


def _candidates(job: Job, labels: np.ndarray, k: int) -> Iterator[Placement]:
    """EM from the delivered segments; from the k-means fit nearest them; and from fresh starts."""
    values, sample = job.points.values, Sample(job.points.values, job.weights)
    count = _STEPS_FROM_LABELS * has_enough_rows(len(values), values.shape[1], k)
    for fitted, _ in islice(sample.steps(labels, k), count):
        yield _placement(fitted, job.points)
    if (centres := KMeans().exactly(job, segments.means(values, labels, k))) is not None:
        yield _placement(converged(sample, job.points.nearest(centres), k)[1], job.points)
    for number in range(_STARTS_FOR_LABELS):
        afresh = replace(job, draw=replace(job.draw, key=job.draw.key + number))
        with suppress(FitError):
            yield next(GaussianMixture(starts=1).fit(afresh, [k]))
