"""The best of several k-means starts, without running each to its end on all rows.

One call fits every k on one draw, so threads spend almost no time waiting for Python.
"""

import math
from itertools import count, takewhile
from typing import NamedTuple

import numpy as np

from segaudit.numerics.compiled import allocating_kernel, step, subroutine
from segaudit.recipes.kmeans.blocks import Array, Block, empty_block
from segaudit.recipes.kmeans.lloyd import PARTS, Fits, Limits, Workspace, lloyd
from segaudit.recipes.kmeans.rows import Rows
from segaudit.recipes.kmeans.samples import sample_of, weight_and_squares
from segaudit.recipes.kmeans.seeding import kmeans_plusplus

# In a large file the starts first run on a subsample, and only the promising ones on larger ones.
# Each has eight times the rows of the one before, and at most a fifth of the draw's.
FIRST_SUBSAMPLE, GROWTH, LEAST_SAVING = 2000, 8, 5
# Loose, since starts that settle in a subsample's optima are less varied than fresh ones.
SUBSAMPLE_TOLERANCE = 5e-3
# A start is left behind there when it trails by this many times 1/sqrt(rows) of the leader's sum
# of squares, which is about as many standard errors.
CLEAR_LEAD = 3.0
# Centres this close (squared, relative to the variance) are on their way to the same optimum.
SAME_CENTRES = 1e-4
# On all rows, successive halving: most of a fit's steps come late and seldom change its rank. Each
# round runs the starts to a tolerance, and keeps a share of them. The winner runs to its end.
TOLERANCES, SHARES_KEPT = (8e-3, 7e-4, 4e-5, 0.0), (0.6, 0.3, 0.1, 0.0)
# Each start keeps a byte for every row, so in a huge file only so many take part.
LABEL_BYTES, LEAST_STARTS = 10**8, 10
# A band is worth copying out only when it holds at most one row in this many.
BAND_SHARE, LEAST_CELLS_FOR_BAND = 3, 3000


class Entrants(NamedTuple):
    """The starts for every k. In the end, the first of each k is its winner."""

    ks: Array
    centres: Array  # for each k in turn, `per_k` times k lines
    alive: Array  # how many starts each k has; with none, k-means++ makes them
    shares: Array  # of the sum of squares, that each k's winner leaves
    per_k: int  # how many starts each k begins with


@subroutine
def _tolerance(number: int, k: int, starts: int, rows_per_variable: float) -> float:
    """The optima lie closer together with fewer segments and with more rows, so it takes more
    steps to rank them. benchmarks/fidelity.py shows what looser tolerances would cost."""
    for_k, for_rows = min(1.0, k * k / 25), min(1.5, math.sqrt(1500 / rows_per_variable))
    return 0.0 if starts == 1 else TOLERANCES[number] * for_k * for_rows


@subroutine
def _place_starts(rows: Array, squares: Array, seeds: Array, starts: Array) -> int:
    """Put centres on the seeds of each start that has enough; gives their number."""
    k, alive = starts.shape[1], 0
    for start in range(seeds.shape[0]):
        if seeds[start, k - 1] < 0:
            continue
        # Scores are measured from centre 0, and would lose their digits if it were a far outlier.
        inner = 0
        for centre in range(k):
            if squares[seeds[start, centre]] < squares[seeds[start, inner]]:
                inner = centre
        for centre in range(k):
            for place in range(rows.shape[1]):
                starts[alive, centre, place] = rows[seeds[start, (inner + centre) % k], place]
        alive += 1
    return alive


@step
def _apart(one: Array, other: Array) -> float:
    """The squared distances from each of one fit's centres to the nearest of another's."""
    apart = 0.0
    for own in range(one.shape[0]):
        least = np.inf
        for centre in range(other.shape[0]):
            squared = 0.0
            for place in range(one.shape[1]):
                offset = one[own, place] - other[centre, place]
                squared += offset * offset
            least = squared if squared < least else least
        apart += least
    return apart


@subroutine
def _keep_leaders(fits: Fits, lead: float, same: float, starts: Array) -> int:
    """Copy the fits that may still win into `starts`, best first and each optimum once."""
    kept, limit = 0, np.inf
    while True:
        best = 0
        for start in range(fits.costs.shape[0]):
            best = start if fits.costs[start] < fits.costs[best] else best
        cost, fits.costs[best] = fits.costs[best], np.inf
        if not cost < limit:
            return kept
        limit, is_new = limit if kept else cost + lead * abs(cost), True
        for other in range(kept):
            is_new = is_new and _apart(starts[other], fits.centres[best]) > same
        for centre in range(starts.shape[1] if is_new else 0):
            for place in range(starts.shape[2]):
                starts[kept, centre, place] = fits.centres[best, centre, place]
        kept += is_new


@subroutine
def _drop_worst(costs: Array, kept: float) -> None:
    while True:
        worst, remaining = 0, 0
        for start in range(costs.shape[0]):
            if costs[start] < np.inf:
                worst = start if remaining == 0 or costs[start] >= costs[worst] else worst
                remaining += 1
        if remaining <= 1 or remaining <= kept + 0.5:
            return
        costs[worst] = np.inf


@subroutine
def _run_rounds(
    rows: Array, sample: Block, fits: Fits, work: Workspace, limits: Limits, is_whole: bool
) -> None:
    """On all rows, successive halving; on a subsample, one loose round for every start."""
    starts, k, _ = fits.centres.shape
    rows_per_variable = sample.labels.shape[0] / sample.tiles.shape[1]
    for number in range(len(TOLERANCES) if is_whole else 1):
        tolerance = SUBSAMPLE_TOLERANCE
        if is_whole:
            tolerance = _tolerance(number, k, starts, rows_per_variable)
        for start in range(starts):
            if fits.costs[start] < np.inf:
                fits.costs[start] = lloyd(rows, sample, fits, start, tolerance, work, limits)
        if is_whole:
            _drop_worst(fits.costs, starts * SHARES_KEPT[number])


@allocating_kernel
def _stage(
    rows: Array,
    squares: Array,
    weights: Array,
    sizes: tuple[int, int, int],
    key: int,
    entrants: Entrants,
    max_steps: int,
    stop: Array,
) -> None:
    """Run every k's starts on one sample."""
    wanted, drawn, variables = sizes
    sample = sample_of(rows, squares, weights, wanted, drawn, variables, key)
    weight, total = weight_and_squares(squares, sample.sources, sample.weights)
    limits, spread = Limits(total, weight * variables, max_steps, stop), total - weight
    size, width, is_whole = sample.labels.shape[0], rows.shape[1], wanted == 0
    room = size // BAND_SHARE if size * variables >= LEAST_CELLS_FOR_BAND else 0
    band, nearest = empty_block(rows, variables, room), np.empty(size, np.int8)
    near, movers = np.empty(size + 4, np.int32), np.empty(size + 4, np.int32)
    seeds, seeded_with, end = np.empty((0, 0), np.int64), 0, 0
    for place in range(entrants.ks.shape[0]):
        k = entrants.ks[place]
        end += entrants.per_k * k
        starts = entrants.centres[end - entrants.per_k * k : end].reshape(
            (entrants.per_k, k, width)
        )
        if not is_whole and (size < 200 * k or size < 5 * variables * k):
            continue
        # A subsample can lack a rare row that k segments need; the starts then move to the next.
        if entrants.alive[place] == 0:
            trials = 2 + int(math.log(k))
            if trials != seeded_with:  # all k with as many trials share their seeds
                most = k
                for other in entrants.ks:
                    most = other if most < other < math.exp(trials - 1) else most
                seeds, seeded_with = np.empty((entrants.per_k, most), np.int64), trials
                shares, by_tile = np.empty((3, size), rows.dtype), np.empty((3, len(sample.tiles)))
                kmeans_plusplus(rows, sample, key + trials, trials, seeds, shares, by_tile)
            entrants.alive[place] = _place_starts(rows, squares, seeds, starts)
        alive = entrants.alive[place]
        while alive > LEAST_STARTS and alive * size > LABEL_BYTES:
            alive -= 1
        if alive == 0:
            continue
        fits = Fits(
            starts[:alive].copy(),
            np.zeros((alive, k, width)),
            np.empty((alive, size), np.int8),
            np.zeros(alive),
            np.zeros(alive, np.int64),
        )
        planes, parts = np.empty((k, width), rows.dtype), np.empty((PARTS * k, width))
        means, anchors = np.empty((k, width)), np.zeros((k, width))
        work = Workspace(band, near, nearest, movers, planes, parts, means, anchors)
        _run_rounds(rows, sample, fits, work, limits, is_whole)
        for cost in fits.costs:
            entrants.shares[place] = cost / spread if cost < np.inf else entrants.shares[place]
        same = SAME_CENTRES * spread / limits.cells
        entrants.alive[place] = _keep_leaders(fits, CLEAR_LEAD / math.sqrt(size), same, starts)


def race(
    rows: Rows, weights: Array, key: int, entrants: Entrants, max_steps: int, stop: Array
) -> None:
    """Starts that are among the `entrants` already skip the subsamples."""
    drawn = int(np.count_nonzero(weights))
    growing = (FIRST_SUBSAMPLE * GROWTH**number for number in count())
    subsamples = takewhile(lambda size: size * LEAST_SAVING <= drawn, growing)
    for wanted in [0] if entrants.alive[0] else [*subsamples, 0]:
        sizes = wanted, drawn, rows.variables
        _stage(rows.values, rows.squares, weights, sizes, key, entrants, max_steps, stop)
