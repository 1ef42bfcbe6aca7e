"""Gaussian mixtures with full covariances: scikit-learn's, or one fitted to given segments."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice

import numpy as np

from segaudit.numerics import agreement
from segaudit.recipes.estimator import Estimator
from segaudit.recipes.points import Job, Placement, Points

_RIDGE = 1e-6  # as in scikit-learn
_STEPS, _STARTS = 15, 8


@dataclass(frozen=True, eq=False)
class Gaussians:
    log_shares: np.ndarray
    means: np.ndarray
    covariances: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, memberships: np.ndarray) -> "Gaussians":
        """`memberships[segment, row]` are 0 and 1, or probabilities."""
        sizes = memberships.sum(axis=1) + 1e-12
        means = memberships @ values / sizes[:, None]
        offsets = (values - mean for mean in means)
        spreads = [
            (own * x.T) @ x / size for own, x, size in zip(memberships, offsets, sizes, strict=True)
        ]
        return cls(np.log(sizes), means, np.array(spreads) + _RIDGE * np.eye(values.shape[1]))

    def log_densities(self, values: np.ndarray) -> np.ndarray:
        rows = []
        for share, mean, covariance in zip(
            self.log_shares, self.means, self.covariances, strict=True
        ):
            variances, axes = np.linalg.eigh(covariance)
            variances = variances.clip(_RIDGE / 2)
            distances = np.square((values - mean) @ (axes / np.sqrt(variances))).sum(axis=1)
            rows.append(share - (distances + np.log(variances).sum()) / 2)
        return np.array(rows)

    def __call__(self, points: Points) -> np.ndarray:
        return self.log_densities(points.values).argmax(axis=0).astype(np.int8)


def steps_from(values: np.ndarray, labels: np.ndarray, k: int) -> Iterator[Placement]:
    """The steps of the EM algorithm, started from these segments."""
    memberships = (labels == np.arange(k)[:, None]).astype(float)
    while True:
        gaussians = Gaussians.of(values, memberships)
        densities = gaussians.log_densities(values)
        yield Placement(densities.argmax(axis=0).astype(np.int8), gaussians)
        memberships = np.exp(densities - densities.max(axis=0))
        memberships /= memberships.sum(axis=0)


def has_enough_rows(rows: int, variables: int, k: int) -> bool:
    """With fewer, Gaussians can be fitted around any labels."""
    return rows >= max(150, k * variables * (variables + 3))


class GaussianMixture(Estimator):
    def __init__(self) -> None:
        from sklearn import mixture

        super().__init__(mixture.GaussianMixture(n_init=3))

    def closest_to(self, job: Job, labels: np.ndarray, k: int) -> Placement:
        """A mixture has many optima. The vendor's is sought from their segments, then by chance."""
        values, code = job.points.values, self.code
        enough = has_enough_rows(len(values), values.shape[1], k)
        near = islice(steps_from(values, labels, k), _STEPS * enough)
        single = Estimator(type(code)(n_init=1))
        draws = (replace(job.draw, key=job.draw.key + start) for start in range(_STARTS))
        afresh = (next(single.fit(replace(job, draw=draw), [k])) for draw in draws)
        tried = []
        for placement in chain(near, afresh):
            table = agreement.cross_table(labels, k, placement.labels)
            tried.append((agreement.best_jaccard(table).min(), placement))
            if tried[-1][0] > 0.99:
                break
        return max(tried, key=lambda each: each[0])[1]
