"""Do the speed-ups change what is estimated? Compares fits on the very same resamples.

Sums of squares are compared with scikit-learn's KMeans(n_init=10). Recoveries are compared with a
plain loop: ten other starts, each run on all drawn rows by exact Lloyd steps until nothing moves.
"""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from populations import KS, SHAPES, table, timing_input
from sklearn.cluster import KMeans as Peer
from threadpoolctl import threadpool_limits

from segaudit.checks.uncertainty import mean_of
from segaudit.numerics import agreement, segments
from segaudit.numerics.streams import Stream
from segaudit.recipes.contract import Draw
from segaudit.recipes.kmeans.method import KMeans
from segaudit.recipes.kmeans.tiles import Sample
from segaudit.recipes.points import Job, Points


def plain_loop(job, number):
    drawn = np.flatnonzero(job.weights)
    sample = Sample(job.points.tiles, drawn, job.weights[drawn])
    for k in KS:
        chances = np.random.default_rng([number, k]).random((10, k, 2 + int(np.log(k))))
        fits = sample.improve(sample.greedy_starts(chances), 0.0, 300, job.draw.stop, exact=True)
        yield job.points.tiles.nearest(fits[0][1])


def excess(job, partitions, number):
    """Our sum of squares over scikit-learn's, less 1, for each k."""
    rows = np.repeat(np.arange(len(job.weights)), job.weights)
    values, drawn = job.points.values, job.weights > 0
    for k, labels in zip(KS, partitions, strict=True):
        theirs = Peer(k, n_init=10, random_state=number).fit(
            values[drawn], sample_weight=job.weights[drawn]
        )
        centres = segments.means(values[rows], labels[rows], k)
        yield (
            segments.within_sum_of_squares(values[rows], labels[rows], centres) / theirs.inertia_
            - 1
        )


def compare(values, resamples, with_peer):
    points = Points(np.asfortranarray(values))

    def fit(counts, key, whole_file=False):
        job = Job(points, counts, points, Draw(counts, key, whole_file))
        return job, [placement.labels for placement in KMeans().fit(job, KS)]

    whole = fit(np.ones(len(values), np.int32), 0, True)[1]

    def scores(partitions):
        tables = map(agreement.cross_table, whole, KS, partitions)
        return np.concatenate([agreement.best_jaccard(each) for each in tables])

    def one(number):
        job, ours = fit(Stream(False, 1, "fidelity").counts(number, len(values)), number + 1)
        with threadpool_limits(1):
            above = list(excess(job, ours, number)) if number < with_peer else []
        return scores(ours), scores(plain_loop(job, number)), above

    with ThreadPoolExecutor(2) as pool:
        ours, plain, above = zip(*pool.map(one, range(resamples)), strict=True)
    gaps = [
        mean_of(a).minus(mean_of(b))
        for a, b in zip(np.transpose(ours), np.transpose(plain), strict=True)
    ]
    within = sum(abs(gap.value) <= gap.below + 1e-9 for gap in gaps)
    return np.concatenate(above).mean(), np.mean([gap.value for gap in gaps]), within, len(gaps)


if __name__ == "__main__":
    lines, excesses = [], []
    for rows, variables in SHAPES:
        resamples, with_peer = (100, 100) if rows <= 5000 else (20, 2) if rows < 10**6 else (8, 2)
        for grouped in (True, False):
            above, shift, within, count = compare(
                timing_input(rows, variables, grouped), resamples, with_peer
            )
            excesses.append(above)
            shape = [f"{rows:,} × {variables}", "grouped" if grouped else "structureless"]
            lines.append(
                [*shape, f"{100 * above:+.3f}%", resamples, f"{shift:+.3f}", f"{within} of {count}"]
            )
    print(
        table(
            [
                "shape",
                "data",
                "sum of squares above scikit-learn's",
                "resamples",
                "mean shift in recovery",
                "segments within noise",
            ],
            lines,
        )
    )
    print(f"Sum of squares, on average: {100 * np.mean(excesses):+.3f}%.")
