import json
import os
import signal
import socket

import polars as pl
import pytest
from distributed import Client, LocalCluster
from sklearn.cluster import KMeans
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import QUICK, RFM, blobs, cli, delivered, refused

import segaudit
from segaudit.resampling import dask_workers

LOCAL = {
    "protocol": "tcp://",
    "host": "127.0.0.1",
    "dashboard_address": None,
    "threads_per_worker": 1,
}


@pytest.fixture(scope="module")
def client():
    with LocalCluster(n_workers=2, **LOCAL) as workers, Client(workers) as own:
        yield own


def test_a_cluster_gives_the_same_bits_by_address(client, demo, here):
    delivered().write_csv("c.csv")
    options = [
        "audit",
        "c.csv",
        "--var",
        "recency",
        "--var",
        "frequency",
        "--var",
        "basket",
        "--labels",
        "segment",
        "--find-recipe",
        "--variant",
        "noise",
        "--json",
    ]
    there, local = (
        json.loads(cli(*options, *more).stdout)
        for more in (["--scheduler", client.scheduler.address], [])
    )
    assert there["solutions"]
    assert [there[key] == local[key] for key in ("solutions", "variants", "delivered")] == [
        True
    ] * 3


def test_every_step_and_a_whole_model_give_the_same_bits_there(client):
    frame = delivered().with_columns(weight=pl.col("customer_id") % 3 + 0.5)
    variables = {"recency": "box-cox", "basket": "yeo-johnson", "segment": "one-hot"}
    model = make_pipeline(StandardScaler(), KMeans())
    for settings in (
        {"variables": variables, "cap": "iqr", "pca": 2, "weight": "weight"},
        {"variables": list(RFM), "model": model, "weight": "weight"},
    ):
        there, local = (
            segaudit.audit(frame, k=3, scheduler=s, **settings, **QUICK) for s in (client, None)
        )
        assert there.solutions == local.solutions


def test_the_data_is_sent_once(client, monkeypatch):
    shared, share = [], dask_workers.DaskWorkers.share
    monkeypatch.setattr(
        dask_workers.DaskWorkers,
        "share",
        lambda self, value: shared.append(value) or share(self, value),
    )
    segaudit.audit(delivered(), variables=RFM, k=3, scheduler=client)
    assert [type(value).__name__ for value in shared] == ["Variables", "Prepared"] + [
        "dict"
    ] * 6  # then each file's partitions


def test_a_failing_method_is_reported_from_a_worker(client):
    text = refused(
        segaudit.audit, blobs()[0], k=2, clusterer=lambda rows, k: 1 / 0, scheduler=client, **QUICK
    )
    assert "ZeroDivisionError" in text


def test_a_worker_killed_midway_changes_nothing(client):
    victims = list(client.run(os.getpid).values())[:1]

    class Killer(segaudit.Progress):
        def changed(self):
            if victims and self.share > 0.3:
                os.kill(victims.pop(), signal.SIGKILL)

    values = blobs(30_000, 3, 3)[0]
    there = segaudit.audit(values, k=[3, 4], proposed=4, scheduler=client, progress=Killer())
    local = segaudit.audit(values, k=[3, 4], proposed=4)
    assert not victims
    assert there.solutions == local.solutions
    assert there.customer_table().equals(local.customer_table())


def test_an_unreachable_or_empty_cluster_is_a_clear_error(monkeypatch):
    monkeypatch.setattr(dask_workers, "CONNECT_SECONDS", 1)
    monkeypatch.setattr(dask_workers, "WORKER_SECONDS", 1)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        assert "No Dask scheduler answers" in refused(
            segaudit.demo, scheduler=f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        )
    with LocalCluster(n_workers=0, **LOCAL) as empty:
        assert "no workers" in refused(segaudit.demo, scheduler=empty.scheduler_address)


def test_an_adaptive_cluster_needs_no_worker_yet():
    with LocalCluster(n_workers=0, **LOCAL) as cluster:
        cluster.adapt(minimum=0, maximum=1, interval="100ms", wait_count=100)
        result = segaudit.demo(scheduler=cluster.scheduler_address, **QUICK)
    assert result.solutions == segaudit.demo(**QUICK).solutions
