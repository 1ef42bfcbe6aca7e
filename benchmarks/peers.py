"""The loops that segaudit is compared with. Each resample runs on one core, all cores at once."""

import os
import time
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from multiprocessing import get_context

import numpy as np
from populations import KS, timing_input
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

CORES, RESAMPLES = len(os.sched_getaffinity(0)), 200


def scikit_learn(values, counts, seed, estimator=KMeans):
    drawn, weights = values[counts > 0], counts[counts > 0]
    for k in KS:
        yield estimator(k, n_init=10, random_state=seed).fit(drawn, None, weights).predict(values)


def in_float32(values, counts, seed):
    return scikit_learn(values.astype(np.float32), counts, seed)


def intelex(values, counts, seed):
    """It is quick only without weights, so drawn rows are repeated."""
    from sklearnex.cluster import KMeans

    values = values.astype(np.float32)
    drawn = np.repeat(values, counts, axis=0)
    for k in KS:
        yield KMeans(k, n_init=10, random_state=seed, n_jobs=1).fit(drawn).predict(values)


def faiss(values, counts, seed):
    """As it comes: 25 steps from random rows, which is less work than a fit to the end."""
    import faiss

    faiss.omp_set_num_threads(1)
    values = values.astype(np.float32)
    drawn, weights = values[counts > 0], counts[counts > 0].astype(np.float32)
    every_row = {"min_points_per_centroid": 1, "max_points_per_centroid": len(values)}
    for k in KS:
        model = faiss.Kmeans(values.shape[1], k, nredo=10, seed=seed, **every_row)
        model.train(drawn, weights)
        yield model.assign(values)[1]


_NEEDS = {"float32": "sklearn", "intelex": "sklearnex", "faiss": "faiss"}
_LOOPS = {"float32": in_float32, "intelex": intelex, "faiss": faiss}
OTHERS = {name: loop for name, loop in _LOOPS.items() if find_spec(_NEEDS[name])}


def one_resample(loop, values, number, permutes):
    """Every other one is of a permuted file, as in an audit."""
    random, rows = np.random.default_rng(number), len(values)
    if number % 2 and permutes:
        values = random.permuted(values, axis=0)
    with threadpool_limits(1):
        began = time.perf_counter()
        counts = np.bincount(random.integers(rows, size=rows), minlength=rows)
        for labels in loop(values, counts, number):
            np.bincount(labels)
        return time.perf_counter() - began


class Peers(ProcessPoolExecutor):
    def __init__(self):
        super().__init__(CORES, get_context("spawn"))

    def seconds(self, loop, values, sampled, permutes=True):
        """For all of an audit's resamples, scaled up from a sample of them."""
        jobs = [(loop, values, number, permutes) for number in range(sampled)]
        return np.mean(list(self.map(one_resample, *zip(*jobs, strict=True)))) * RESAMPLES / CORES

    def warm_up(self, loop):
        self.seconds(loop, timing_input(500, 3, True), 4 * CORES)
