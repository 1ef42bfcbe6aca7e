import os
import subprocess
import sys

import naive
import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.cluster import KMeans as Peer
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture
from support import blobs

from segaudit.numerics.streams import Stream
from segaudit.recipes import mixture
from segaudit.recipes.contract import Draw
from segaudit.recipes.kmeans.method import KMeans
from segaudit.recipes.points import Job, Points
from segaudit.recipes.ward import Ward


def job_for(rows, counts=None, key=1):
    points = Points(rows)
    counts = np.ones(len(rows), np.int32) if counts is None else counts
    return Job(points, counts, points, Draw(counts, key))


def partitions(method, job, ks):
    return (placement.labels for placement in method.fit(job, ks))


@pytest.mark.parametrize(
    ("rows", "variables", "k"), [(31, 1, 2), (65, 2, 3), (4000, 3, 5), (3000, 11, 4)]
)
@pytest.mark.parametrize("steps", [7, 300])
def test_lloyd_on_counts_equals_naive_lloyd_on_repeated_rows(rows, variables, k, steps):
    values = np.random.default_rng(rows).standard_normal((rows, variables))
    counts = Stream(False, 1, "test").counts(0, rows)
    start = values[np.flatnonzero(counts)[:k]]
    expected = naive.lloyd(np.repeat(values, counts, axis=0), start, steps)
    found = KMeans(max_steps=steps).exactly(job_for(values, counts), start)
    np.testing.assert_allclose(found, expected, atol=1e-11)


@pytest.mark.parametrize(("rows", "variables"), [(40, 1), (700, 3), (9000, 12), (30_000, 4)])
def test_the_quick_fit_ends_in_a_fixed_point_of_lloyds_steps(rows, variables):
    values = np.random.default_rng(3).standard_normal((rows, variables))
    counts = Stream(False, 1, "test").counts(0, rows)
    for centres in KMeans(max_steps=2000).centres(job_for(values, counts), [2, 3, 6]):
        again = naive.lloyd(np.repeat(values, counts, axis=0), centres)
        np.testing.assert_allclose(again, centres, atol=1e-6)


def test_a_fit_depends_on_neither_the_other_ks_nor_the_order_of_variables():
    values = np.random.default_rng(4).standard_normal((12_000, 6))
    together = list(KMeans().centres(job_for(values), [2, 4, 5, 9]))
    for centres in together:
        alone = next(KMeans().centres(job_for(values[:, ::-1]), [len(centres)]))
        assert (alone[:, ::-1] == centres).all()


@pytest.mark.parametrize("unit", [1e-60, 1, 1e60])
@pytest.mark.parametrize("far", [1e2, 1e5, 1e9])
def test_fine_structure_far_from_the_mean_is_not_lost_to_single_precision(far, unit):
    values, labels = blobs(800, 2, 12)
    half = np.arange(800) < 400
    found = next(partitions(KMeans(), job_for((values + far * half[:, None]) * unit), [4]))
    assert adjusted_rand_score(2 * labels + half, found) == 1


def test_all_processors_give_the_same_bits(tmp_path):
    script = (
        "import numpy, segaudit; values = numpy.random.default_rng(0).random((12000, 5));"
        "result = segaudit.audit(values, k='3,4', resamples=4, reference_resamples=2);"
        "print(result.to_dict()['solutions'])"
    )
    plain = {
        "NUMBA_CPU_NAME": "generic",
        "NUMBA_CPU_FEATURES": "",
        "NUMBA_CACHE_DIR": str(tmp_path),
    }
    own, generic = (
        subprocess.check_output([sys.executable, "-c", script], env=os.environ | changes)
        for changes in ({}, plain)
    )
    assert own == generic


def test_a_start_that_runs_a_segment_empty_drops_out():
    job = job_for(np.array([[1.0], [2], [3]]))
    assert KMeans().exactly(job, np.array([[4.0], [0], [1]])) is None


@pytest.mark.parametrize("farthest_first", [True, False])
@pytest.mark.parametrize(
    ("rows", "k"),
    [([[1], [2], [3]], 3), ([[1], [2], [3]], 2), ([[0, 0], [0, 1], [1, 0], [1, 1]], 2)],
)
def test_labels_are_the_nearest_final_centre(rows, k, farthest_first):
    job, method = job_for(np.array(rows, float)), KMeans(farthest_first)
    centres = next(method.centres(job, [k]))
    labels = next(partitions(method, job, [k]))
    assert labels.tolist() == naive.squared(job.points.values, centres).argmin(axis=1).tolist()
    assert len(set(labels)) == k


def test_ties_go_to_the_lowest_centre_whatever_the_rounding():
    points = Points(np.array([[0.2], [0.0], [9.0]]))
    assert points.nearest(np.array([[0.1], [0.3]]))[0] == 0
    assert points.nearest(np.array([[0.3], [0.1]]))[0] == 0


def test_the_race_is_as_good_as_scikit_learns_ten_starts():
    values = blobs(30_000, 5, 3.5, 4)[0]
    job, ks = job_for(values), range(2, 7)
    ours = [naive.squared(values, c).min(axis=1).sum() for c in KMeans().centres(job, ks)]
    theirs = [Peer(k, n_init=10, random_state=0).fit(values).inertia_ for k in ks]
    assert np.mean(np.divide(ours, theirs)) < 1.001


@pytest.mark.parametrize("key", range(5))
def test_the_race_finds_a_handful_of_far_customers(key):
    values = blobs(100_000, 2)[0]
    values[:3] += 900
    labels = next(partitions(KMeans(), job_for(values, key=key), [3]))
    assert (labels == labels[0]).sum() == 3


def test_the_race_finds_a_rare_row_that_its_parts_lack():
    values = np.repeat([[-1.0], [1.0], [0.0]], [50_000, 50_000, 1], axis=0)
    assert sorted(np.bincount(next(partitions(KMeans(), job_for(values), [3])))) == [
        1,
        50_000,
        50_000,
    ]


@pytest.mark.parametrize("seed", range(4))
def test_ward_on_counts_equals_scipy_on_repeated_rows(seed):
    values = np.random.default_rng(seed).standard_normal((150, 3))
    counts = Stream(False, seed, "test").counts(0, 150)
    tree = linkage(np.repeat(values, counts, axis=0), "ward")
    for k, labels in zip(
        (2, 5, 9), partitions(Ward(), job_for(values, counts), (2, 5, 9)), strict=True
    ):
        assert adjusted_rand_score(np.repeat(labels, counts), fcluster(tree, k, "maxclust")) == 1


def test_ward_ends_on_data_that_is_all_ties():
    values = np.random.default_rng(0).integers(0, 3, (400, 3)).astype(float)
    assert len(set(next(partitions(Ward(), job_for(values), [6])))) == 6


@pytest.mark.parametrize(("rows", "variables", "k"), [(70, 2, 2), (900, 5, 3), (2000, 3, 6)])
def test_em_on_counts_equals_scikit_learn_on_repeated_rows(rows, variables, k):
    values = np.exp(blobs(rows, 3, 3, variables)[0] / 3)
    counts = Stream(False, 1, "test").counts(0, rows)
    labels, repeated = Peer(k, random_state=0).fit_predict(values), np.repeat(values, counts, 0)
    parts = [repeated[np.repeat(labels, counts) == each] for each in range(k)]
    ridge = 1e-6 * np.eye(variables)
    peer = GaussianMixture(
        k,
        weights_init=[len(part) / rows for part in parts],
        means_init=[part.mean(axis=0) for part in parts],
        precisions_init=[np.linalg.inv(np.cov(part.T, bias=True) + ridge) for part in parts],
    ).fit(repeated)
    fitted = mixture.converged(mixture.Sample(values, counts), labels, k)[1]
    np.testing.assert_allclose(fitted.means, peer.means_, atol=1e-6)
    covariances = fitted.roots @ fitted.roots.swapaxes(1, 2)
    np.testing.assert_allclose(covariances, peer.covariances_, atol=1e-6)
    assert (mixture.Likeliest(fitted)(Points(values)) == peer.predict(values)).all()
