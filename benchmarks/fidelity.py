"""Do the speed-ups change what is estimated? Compares fits on the very same resamples.

Sums of squares are compared with scikit-learn's KMeans(n_init=10). Recoveries are compared with a
plain loop: ten of scikit-learn's k-means++ starts, each run on all drawn rows by exact Lloyd steps
in double precision until nothing moves. Resamples are added until the shift is known well enough.
"""

import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from populations import KS, SHAPES, cloud, table, timing_input
from sklearn.cluster import KMeans as Peer
from sklearn.cluster import kmeans_plusplus
from threadpoolctl import threadpool_limits

from segaudit.numerics import agreement
from segaudit.numerics.streams import Stream
from segaudit.recipes.contract import Draw
from segaudit.recipes.kmeans.method import KMeans
from segaudit.recipes.kmeans.rows import nearest_centres
from segaudit.recipes.points import Job, Points

STANDARD_ERROR, LEAST_RESAMPLES, MOST_SECONDS, ROWS_FOR_STARTS = 0.003, 20, 320, 5000


def cost(job, centres):
    return nearest_centres(job.points.values, centres, squared=True) @ job.weights


def plain_loop(job, number):
    random, drawn = np.random.default_rng(number), np.flatnonzero(job.weights)
    some = random.permutation(drawn)[:ROWS_FOR_STARTS]
    rows, weights = job.points.values[some], job.weights[some]
    starts = [
        kmeans_plusplus(rows, max(KS), sample_weight=weights, random_state=seed)[0]
        for seed in random.integers(2**31, size=10)
    ]
    for k in KS:
        fits = [KMeans().exactly(job, start[:k]) for start in starts]
        yield min((fit for fit in fits if fit is not None), key=lambda fit: cost(job, fit))


def excess(job, fits, number):
    """Our sum of squares over scikit-learn's, less 1, for each k."""
    drawn = job.weights > 0
    values, weights = job.points.values[drawn], job.weights[drawn]
    peers = (Peer(k, n_init=10, random_state=number).fit(values, None, weights) for k in KS)
    return [cost(job, fit) / peer.inertia_ - 1 for fit, peer in zip(fits, peers, strict=True)]


def compare(values):
    points, with_peer = Points(values), 20 if len(values) <= 6000 else 2

    def fit(counts, key, whole_file=False):
        job = Job(points, counts, points, Draw(counts, key, whole_file))
        return job, list(KMeans().centres(job, KS))

    whole = list(map(points.nearest, fit(np.ones(len(values), np.int32), 0, True)[1]))

    def recoveries(fits):
        tables = map(agreement.cross_table, whole, KS, map(points.nearest, fits))
        return [agreement.best_jaccard(each).mean() for each in tables]

    def one(number):
        job, ours = fit(Stream(False, 1, "fidelity").counts(number, len(values)), number + 1)
        with threadpool_limits(1):  # OpenMP's limit holds for one thread only
            above = excess(job, ours, number) if number < with_peer else []
        return np.subtract(recoveries(ours), recoveries(plain_loop(job, number))), above

    outcomes, error, began = [], np.inf, time.monotonic()
    with ThreadPoolExecutor(2) as pool:
        while error > STANDARD_ERROR and time.monotonic() - began < MOST_SECONDS:
            more = LEAST_RESAMPLES if len(values) > 6000 else 10 * LEAST_RESAMPLES
            outcomes += pool.map(one, range(len(outcomes), len(outcomes) + more))
            shifts = np.array([shift for shift, _ in outcomes])
            error = shifts.mean(axis=1).std(ddof=1) / np.sqrt(len(shifts))
    return np.concatenate([above for _, above in outcomes]).mean(), shifts


def with_interval(shifts):
    return f"{shifts.mean():+.3f} ± {2 * shifts.std(ddof=1) / np.sqrt(len(shifts)):.3f}"


def inputs():
    for rows, variables in SHAPES:
        for kind in ("grouped", "structureless"):
            yield kind, timing_input(rows, variables, kind == "grouped")
    for kind, rows, variables in (("rfm", 4000, 3), ("rfm", 50_000, 3), ("likert", 1000, 12)):
        values = cloud(kind, rows, variables, np.random.default_rng(2027))
        yield kind, (values - values.mean(axis=0)) / values.std(axis=0)


if __name__ == "__main__":
    lines, excesses = [], []
    with threadpool_limits(1):
        for kind, values in inputs():
            above, shifts = compare(values)
            excesses.append(above)
            largest = shifts[:, np.abs(shifts.mean(axis=0)).argmax()]
            figures = [with_interval(shifts.mean(axis=1)), with_interval(largest)]
            shape = "{:,} × {}".format(*values.shape)
            lines.append([shape, kind, f"{100 * above:+.3f}%", len(shifts), *figures])
            print(*lines[-1], file=sys.stderr)
    heads = ["shape", "data", "sum of squares above scikit-learn's", "resamples"]
    print(table([*heads, "shift in recovery", "the largest at one k"], lines))
    print(f"Sum of squares, on average: {100 * np.mean(excesses):+.3f}%.")
