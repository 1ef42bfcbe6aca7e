import shlex

import numpy as np
import polars as pl
import pytest
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import scale
from support import NOT_REPRODUCED, NOT_STABLE, QUICK, RFM, STABLE, blobs, cli, delivered, refused

import segaudit

RAW = ["recency", "frequency", "monetary"]


def test_a_real_delivered_segmentation_fails_with_half_the_value_at_stake(data):
    file = data / "online_retail_rfm_thirdparty_kmeans.csv"
    result = segaudit.audit(file, labels="Segment", value="Monetary")
    assert (result.delivered.reproduced, result.verdict) == (True, NOT_STABLE)
    assert {s.name for s in result[4].segments if s.recovery < 0.75} == {"High-Value", "Regular"}
    assert round(result[4].failing_value_share, 2) == 0.48
    assert '217 customers and 4,242,306 (48%) of "Monetary"' in repr(result)


def test_the_vendors_recipes_are_told_apart(data):
    def audit(labels, variables=RAW, **more):
        return segaudit.audit(
            data / "cdnow_sample_vendor_labels.csv",
            variables=variables,
            labels=labels,
            **QUICK,
            **more,
        )

    missed = audit("seg_minmax")
    assert (missed.verdict, missed.solutions) == (NOT_REPRODUCED, ())
    options = ["--labels", "seg_minmax", *(word for name in RAW for word in ("--var", name))]
    said = cli("audit", data / "cdnow_sample_vendor_labels.csv", *options).stdout
    (command,) = (line for line in said.splitlines() if "segaudit audit" in line)
    assert "The declared recipe reproduces" in cli(*shlex.split(command)[1:]).stdout
    found = audit("seg_minmax", find_recipe=True)
    assert (found.protocol.scale, found.protocol.transforms, found.exploratory) == (
        "minmax",
        ("none",) * 3,
        True,
    )
    assert found.solutions == audit("seg_minmax", scale="minmax").solutions
    assert audit("seg_ward", RFM, find_recipe=True).protocol.method == "ward"
    assert audit("seg_ward", RFM, method="ward").delivered.reproduced
    for method in ("kmeans", "ward", "gmm"):
        assert audit("seg_random", find_recipe=True, method=method).verdict == NOT_REPRODUCED
    assert "rules on quantile scores" in " ".join(repr(audit("seg_rules")).split())


def test_the_search_finds_a_mixed_recipe_among_twenty_variables():
    random = np.random.default_rng(0)
    values = np.exp(
        random.standard_normal((3000, 20))
        + random.standard_normal((4, 20))[np.arange(3000) % 4] * 0.4
    )
    transforms = ["log"] * 17 + ["log1p"] * 3
    labels = KMeans(4, tol=0, n_init=2, random_state=0).fit_predict(
        scale(np.c_[np.log(values[:, :17]), np.log1p(values[:, 17:])])
    )
    result = segaudit.audit(values, labels=labels, find_recipe=True, **QUICK)
    assert result.delivered.recipe_adopted
    assert list(result.protocol.transforms) == transforms


def test_renaming_or_reordering_labels_changes_no_figure():
    def figures(table):
        solution = segaudit.audit(table, variables=RFM, labels="segment", **QUICK)[4]
        return solution.reference, [(s.size, s.scores, s.profile) for s in solution.segments]

    assert figures(delivered(("a", "b", "c", "d"))) == figures(
        delivered(("z", "10", "M", "2")).reverse()
    )


def test_delivered_labels_equal_the_same_partition_found_by_the_audit(demo):
    result = segaudit.audit(delivered(), variables=RFM, labels="segment", k=[2, 4])
    assert (result.verdict, result.proposed, [s.name for s in result[3].segments]) == (
        STABLE,
        3,
        ["Gold", "Silver", "Bronze"],
    )
    assert [(s.weakest, s.reference) for s in result.solutions] == [
        (s.weakest, s.reference) for s in demo.solutions
    ]
    assert [sum(row) for row in result.splits[1].counts] == [s.size for s in result[3].segments]


def test_a_worse_optimum_is_pointed_out():
    values = np.random.default_rng(0).standard_normal((400, 2)) * 0.05 + np.tile(
        [[0, 0], [0, 1], [4, 0], [4, 1]], (100, 1)
    )
    result = segaudit.audit(
        values, labels=np.arange(400) % 2, variables=[0, 1], scale="none", **QUICK
    )
    assert result.delivered.reproduced
    assert "clearly worse solution" in " ".join(repr(result).split())


def test_a_labels_file_is_joined_on_the_id_and_strays_are_listed():
    table = delivered().with_columns(pl.col("customer_id").cast(str).str.zfill(5))
    customers, labels = (
        table.drop("segment"),
        table.select(pl.col("customer_id").cast(int), "segment").reverse(),
    )
    settings = {"variables": RFM, "id": "customer_id", "labels": "segment", **QUICK}
    assert (
        segaudit.audit(customers, labels_file=labels, **settings).solutions
        == segaudit.audit(table, **settings).solutions
    )
    text = refused(segaudit.audit, customers[1:], labels_file=labels[2:], **settings)
    assert "00359, 00360" in text
    assert "cannot be found in the data: 1." in text
    result = segaudit.audit(customers[1:], labels_file=labels[2:], missing="drop", **settings)
    assert (result.customers, result.dropped_rows) == (357, (358, 359))


def test_the_customer_table_agrees_with_the_segments(demo):
    table = demo.customer_table()
    assert table["id"].to_list() == [str(number) for number in range(1, 361)]
    for segment in demo[4].segments:
        own, went = table.filter(segment=segment.name), segment.destinations
        assert own["stay_share"].mean() == pytest.approx(went.stay + went.split_off)
        assert went.stay + went.split_off + sum(went.segments.values()) == pytest.approx(1)
        assert set(own["other_segment"].drop_nulls()) <= set(went.segments)
    assert table.filter(stay_share=1)["other_segment"].is_null().all()


def by_sign(rows, k):
    return np.where(rows[:, 0] > 0, "high", "low")


@pytest.mark.parametrize(
    "settings",
    [
        {"method": "gmm"},
        {"method": "ward", "assign": "nearest-neighbour"},
        {"clusterer": KMeans(7, n_init=3)},
        {"clusterer": make_pipeline(PCA(1), KMeans())},
        {"clusterer": AgglomerativeClustering(linkage="average")},
        {"clusterer": by_sign, "variant": "all"},
        {"clusterer": lambda rows, k, seed: KMeans(k, random_state=seed).fit(rows)},
    ],
)
def test_any_method_finds_two_clear_groups_whatever_the_threads(settings):
    one, two = (
        segaudit.audit(blobs(200, 2, 14)[0], k=2, threads=n, **QUICK, **settings) for n in (1, 2)
    )
    assert one.solutions == two.solutions
    assert [(s.size, s.recovery) for s in one[2].segments] == [(100, 1), (100, 1)]


def test_noise_labels_need_a_declared_meaning():
    values = np.r_[blobs(200, 2, 30)[0], [[40, -40]]]
    settings = {"k": 2, "clusterer": DBSCAN(0.5, min_samples=12), "permutations": 1, "resamples": 5}
    assert "noise_labels" in refused(segaudit.audit, values, **settings)

    def outliers_apart(rows, k):
        return np.where(np.abs(rows).max(axis=1) > 2.5, -1, rows[:, 0] > 0)

    for meaning, size in (("unassigned", 200), ("assign", 201)):
        result = segaudit.audit(
            values, **settings | {"clusterer": outliers_apart}, noise_labels=meaning
        )
        assert (
            sum(s.size for s in result[2].segments)
            == result.customer_table()["segment"].count()
            == size
        )


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        (lambda rows: 1 / 0, "ZeroDivisionError"),
        (lambda rows: np.zeros(len(rows)), "did not give 2"),
        (lambda rows: [0, 1], "as many labels"),
    ],
)
def test_a_failing_method_is_reported_with_k_and_the_resample(fault, said):
    def method(rows, k):
        return by_sign(rows, k) if len(np.unique(rows, axis=0)) == len(rows) else fault(rows)

    text = refused(segaudit.audit, blobs()[0], k=2, clusterer=method)
    assert "k = 2, in resample 1 of the data" in text
    assert said in text


def test_ward_on_too_many_customers_is_refused():
    assert "30,000" in refused(segaudit.audit, blobs(30_001)[0], method="ward")
