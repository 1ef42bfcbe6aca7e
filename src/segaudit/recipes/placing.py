"""Ways to place the customers whom a fit has not seen."""

from dataclasses import dataclass

import numpy as np

from segaudit.numerics import segments
from segaudit.recipes.points import Job, Placement, Points


@dataclass(frozen=True, eq=False)
class NearestCentre:
    centres: np.ndarray

    def __call__(self, points: Points) -> np.ndarray:
        return points.nearest(self.centres)


@dataclass(frozen=True, eq=False)
class NearestNeighbour:
    rows: np.ndarray
    labels: np.ndarray

    def __call__(self, points: Points) -> np.ndarray:
        from scipy.spatial import KDTree

        return self.labels[KDTree(self.rows).query(points.values)[1]].astype(np.int8)


def place_everyone(job: Job, rows: np.ndarray, labels: np.ndarray, rule: str) -> Placement:
    """The customers in `rows` keep their `labels`; all others follow `rule`."""
    placed, everyone = job.points.values[rows], np.empty(len(job.weights), np.int8)
    place: NearestCentre | NearestNeighbour
    if rule == "nearest-centre":
        place = NearestCentre(segments.means(placed, labels, labels.max() + 1, job.weights[rows]))
        everyone = place(job.everyone)
    else:
        place = NearestNeighbour(placed, labels)
        others = np.setdiff1d(np.arange(len(everyone)), rows, assume_unique=True)
        everyone[others] = place(Points(job.everyone.values[others]))
    everyone[rows] = labels
    return Placement(everyone, place)
