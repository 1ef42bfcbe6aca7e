"""Ward's method on weighted rows, by nearest-neighbour chains: one tree serves every k."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from segaudit import limits
from segaudit.messages import Message, message
from segaudit.numerics.compiled import kernel
from segaudit.recipes.contract import FitError, Variables
from segaudit.recipes.placing import place_everyone
from segaudit.recipes.points import Job, Method, Placement


@kernel
def _merge_all(
    centres: np.ndarray,
    masses: np.ndarray,
    names: np.ndarray,
    chain: np.ndarray,
    costs: np.ndarray,
    parents: np.ndarray,
    heights: np.ndarray,
    stop: np.ndarray,
) -> None:
    """Merge until one cluster is left; each row notes whom it joined, and at what cost.

    The clusters still alive fill the first places of `centres[variable, place]`.
    """
    alive, length = centres.shape[1], 0
    while alive > 1 and not stop[0]:
        if length == 0:
            chain[0], length = 0, 1
        tip = chain[length - 1]
        mass = masses[tip]
        for place in range(alive):
            costs[place] = 0.0
        for variable in range(centres.shape[0]):
            value = centres[variable, tip]
            for place in range(alive):
                offset = centres[variable, place] - value
                costs[place] += offset * offset
        for place in range(alive):
            costs[place] *= mass * masses[place] / (mass + masses[place])
        # On a tie the chain turns back, and it never revisits a cluster, so it always ends.
        back = chain[length - 2] if length > 1 else -1
        nearest, least = back, costs[back] if length > 1 else np.inf
        for link in range(length):
            costs[chain[link]] = np.inf
        for place in range(alive):
            if costs[place] < least:
                nearest, least = place, costs[place]
        if nearest != back:
            chain[length] = nearest
            length += 1
            continue
        kept, gone = (tip, back) if tip < back else (back, tip)
        parents[names[gone]], heights[names[gone]] = names[kept], least
        alive, length = alive - 1, length - 2
        share = masses[gone] / (masses[kept] + masses[gone])
        for variable in range(centres.shape[0]):
            centres[variable, kept] += share * (centres[variable, gone] - centres[variable, kept])
            centres[variable, gone] = centres[variable, alive]
        masses[kept] += masses[gone]
        masses[gone], names[gone] = masses[alive], names[alive]
        for link in range(length):
            if chain[link] == alive:
                chain[link] = gone


@dataclass(frozen=True)
class Ward(Method):
    assign: str = "nearest-centre"
    one_fit_for_all_k = True

    def problems(self, variables: Variables) -> Iterator[Message]:
        if (count := len(variables.values)) > limits.WARD_CUSTOMERS:
            yield message("too-many-for-ward", count=count, most=limits.WARD_CUSTOMERS)

    def fit(self, job: Job, ks: Sequence[int]) -> Iterator[Placement]:
        drawn = np.flatnonzero(job.weights > 0)
        count = len(drawn)
        parents, heights = np.arange(count), np.full(count, np.inf)
        centres, masses = job.points.values[drawn].T.copy(), job.weights[drawn].astype(float)
        workspace = np.arange(count), np.empty(count, np.int64), np.empty(count)
        _merge_all(centres, masses, *workspace, parents, heights, job.draw.stop)
        costliest = np.argsort(-heights, kind="stable")
        for k in ks:
            if job.draw.stop[0] or count < k or heights[costliest[k - 1]] == 0:
                raise FitError("too-few-segments")
            roots = parents.copy()
            roots[costliest[:k]] = costliest[:k]
            while ((above := roots[roots]) != roots).any():
                roots = above
            yield place_everyone(job, drawn, np.unique(roots, return_inverse=True)[1], self.assign)
