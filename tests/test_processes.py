"""A long audit of a user's own code moves to processes, and nothing else changes."""

import importlib
import multiprocessing
import os
import threading
import time
import warnings
from pathlib import Path

import loky
import pytest
from sklearn.cluster import KMeans
from support import blobs

import segaudit
from segaudit.resampling import relay

pytestmark = pytest.mark.usefixtures("here")
VALUES = blobs(200, 3, 7)[0]
SETTINGS = {"k": 3, "resamples": 40, "permutations": 2, "reference_resamples": 20}


@pytest.fixture(autouse=True)
def trials(monkeypatch):
    """Every audit counts as long, and waits for its trials. Gives their futures."""
    futures, when_done = [], loky.Future.add_done_callback

    def at_once(future, callback):
        future.exception()
        futures.append(future)
        when_done(future, callback)

    monkeypatch.setattr(relay, "LEAST_SECONDS_LEFT", 0)
    monkeypatch.setattr(loky, "cpu_count", lambda: 2)
    monkeypatch.setattr(loky.Future, "add_done_callback", at_once)
    yield futures
    assert not [each for each in multiprocessing.active_children() if "Loky" in each.name]


def audit(clusterer, threads, **more):
    return segaudit.audit(VALUES, clusterer=clusterer, threads=threads, **SETTINGS | more)


def leaving_traces(act=lambda fits: None):
    """A clusterer that counts its fits in other processes, and calls `act` there."""
    home, traces = os.getpid(), Path("traces").absolute()
    traces.touch()

    def cluster(rows, k, seed):
        if os.getpid() != home:
            with traces.open("a") as file:
                file.write(".")
            act(traces.stat().st_size)
        return KMeans(k, n_init=1, random_state=seed).fit(rows)

    return cluster


def test_processes_take_over_quietly_and_give_the_same_figures(capfd):
    cluster = leaving_traces(lambda fits: warnings.warn("unwanted", stacklevel=1))
    warnings.filterwarnings("ignore", "unwanted")
    alone = audit(cluster, 1)
    assert not Path("traces").read_text()
    shared = audit(cluster, 2)
    assert len(Path("traces").read_text()) > 60
    assert shared.solutions == alone.solutions
    assert shared.customer_table().equals(alone.customer_table())
    assert not capfd.readouterr().err


def test_a_process_that_dies_costs_no_resample():
    cluster = leaving_traces(lambda fits: fits > 10 and os._exit(1))
    assert audit(cluster, 2).solutions == audit(cluster, 1).solutions
    assert len(Path("traces").read_text()) > 10


def test_code_that_cannot_travel_stays_on_threads(trials):
    lock = threading.Lock()

    def cluster(rows, k, seed):
        with lock:
            return KMeans(k, n_init=1, random_state=seed).fit(rows)

    assert audit(cluster, 2).solutions == audit(cluster, 1).solutions
    assert trials and all(each.exception() for each in trials)


def test_a_module_that_was_changed_in_memory_stays_as_changed(monkeypatch, trials):
    Path("tuned.py").write_text(
        "from sklearn.cluster import KMeans\n"
        "STARTS = 1\n"
        "def cluster(rows, k, seed):\n"
        "    return KMeans(k, n_init=STARTS, random_state=seed + STARTS).fit(rows)\n"
    )
    monkeypatch.syspath_prepend(Path.cwd())
    tuned = importlib.import_module("tuned")
    tuned.STARTS = 5
    assert audit(tuned.cluster, 2, k=6).solutions == audit(tuned.cluster, 1, k=6).solutions
    assert trials and not any(each.exception() for each in trials)


def test_a_cancel_ends_the_processes():
    class Impatient(segaudit.Progress):
        def changed(self):
            if len(Path("traces").read_text()) > 5:
                self.cancel()

    cluster = leaving_traces(lambda fits: fits > 5 and time.sleep(600))
    with pytest.raises(segaudit.Cancelled):
        audit(cluster, 2, progress=Impatient())
