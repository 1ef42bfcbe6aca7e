import json
import tracemalloc

import naive
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from support import NOT_STABLE, QUICK, RFM, STABLE, blobs, refused

import segaudit
from segaudit import example
from segaudit.example.generate import synthetic_csv


@pytest.mark.parametrize("case", [0, 1])
def test_classic_equals_the_independent_implementation(data, case):
    expected = json.loads((data.parent / "expected/classic.json").read_text())[case]
    result = segaudit.audit(
        data / expected["file"], variables=expected["variables"], k="2-4", preset="classic"
    )
    for wanted in expected["solutions"]:
        found = result[wanted["k"]]
        assert (found.flag, [s.size for s in found.segments]) == (wanted["flag"], wanted["sizes"])
        assert [s.recovery for s in found.segments] == pytest.approx(wanted["recovery"], abs=1e-9)
        for figure in ("weakest", "reference", "difference"):
            assert getattr(found, figure) == pytest.approx(wanted[figure], abs=1e-9)


@pytest.mark.parametrize("seed", range(12))
def test_classic_equals_the_naive_implementation(seed):
    random = np.random.default_rng(seed)
    values = random.standard_normal(
        (int(random.choice([47, 110, 333, 2100])), random.integers(2, 6))
    )
    values = (2 * values).round() if seed % 2 else values  # every other file is full of ties
    k = int(random.integers(2, 6))
    recoveries, reference = naive.classic(values, k, seed, 5)
    found = segaudit.audit(values, k=k, preset="classic", seed=seed, resamples=5)[k]
    assert [s.recovery for s in found.segments] == pytest.approx(recoveries, abs=1e-9)
    assert found.reference == pytest.approx(reference, abs=1e-9)


SPENDING = ["Fresh", "Milk", "Grocery", "Frozen", "Detergents_Paper", "Delicatessen"]


@pytest.mark.parametrize(
    ("file", "variables", "flexclust"),
    [
        ("cdnow_sample_rfm.csv", RFM, [0.9836, 0.9734, 0.9535]),
        (
            "Mall_Customers.csv",
            ["Annual Income (k$)", "Spending Score (1-100)"],
            [0.9728, 1, 0.9673, 0.9718, 0.9833],
        ),
        ("wholesale_customers.csv", dict.fromkeys(SPENDING, "log"), [0.9686, 0.9596]),
    ],
)
def test_standard_is_close_to_flexclust(data, file, variables, flexclust):
    (solution,) = segaudit.audit(data / file, variables=variables, k=len(flexclust)).solutions
    assert [s.recovery for s in solution.segments] == pytest.approx(flexclust, abs=0.025)


@pytest.mark.parametrize("rows", [400, 20_000])
def test_row_order_threads_and_other_ks_change_nothing(rows):
    values = blobs(rows, 3, 3)[0].round(1)
    table = pl.DataFrame(
        {"x": values[:, 0], "y": values[:, 1], "v": np.random.default_rng(0).random(rows)}
    )
    settings = {"variables": ["x", "y"], "value": "v", "variant": ["noise", "subsample"], **QUICK}
    first = segaudit.audit(table, k=[2, 4], threads=1, **settings)
    second = segaudit.audit(
        table.sample(fraction=1, shuffle=True, seed=1), k=[2, 4], threads=2, **settings
    )
    assert (first.solutions, first.variants) == (second.solutions, second.variants)
    assert segaudit.audit(table, k=4, **settings)[4] == first[4]


def test_a_resample_depends_only_on_the_seed_and_its_number(demo):
    assert segaudit.demo(resamples=7)[4].segments[3].scores == demo[4].segments[3].scores[:7]
    assert (
        segaudit.demo(resamples=7, seed=1)[3].segments[0].scores != demo[3].segments[0].scores[:7]
    )


@pytest.mark.parametrize("preset", ["standard", "classic"])
def test_the_demo_teaches_its_lesson(preset):
    result = segaudit.demo(preset=preset)
    assert [s.flag for s in result.solutions] == ["STABLE", "STABLE", "NOT_STABLE"]
    assert result.verdict == NOT_STABLE
    assert "synthetic" in repr(result)
    assert (result[4].segments[0].interval is None) == (preset == "classic")


def test_the_generator_makes_the_demo_file():
    assert pl.read_csv(synthetic_csv().encode()).equals(pl.read_csv(example.DATA))


def test_every_kind_of_table_gives_the_same_solutions():
    frame = pl.read_csv(example.DATA).drop("customer_id")
    pandas = pd.DataFrame(frame.to_dict(as_series=False))
    tables = [
        frame,
        frame.lazy(),
        pandas,
        pandas.convert_dtypes(),
        pandas.astype(object),
        frame.to_arrow(),
        frame.to_numpy(),
        frame.to_dict(),
    ]
    expected = segaudit.audit(example.DATA, variables=RFM, k=3, **QUICK).solutions
    assert all(
        segaudit.audit(table, variables=RFM, k=3, **QUICK).solutions == expected for table in tables
    )
    assert segaudit.audit(
        frame, log="recency", var=["frequency"], k=2, **QUICK
    ).protocol.transforms == ("log", "none")


def test_a_result_is_frozen_and_survives_json(demo):
    again = segaudit.Result.from_json(demo.to_json())
    assert again == demo
    assert again.solutions == demo.solutions
    assert json.loads(demo.to_json()) == demo.to_dict()
    assert repr(again) == repr(demo)
    assert "no customer rows" in refused(again.customer_table)
    with pytest.raises(ValueError, match="frozen"):
        demo[4].weakest = 1


def test_a_segment_reports_its_scores_and_its_profile(demo):
    customers = pl.read_csv(example.DATA).with_columns(demo.customer_table()["segment"])
    for segment in demo[4].segments:
        own = customers.filter(segment=segment.name)
        assert segment.size == own.height
        assert segment.profile["recency"].median == own["recency"].median()
        assert segment.profile["basket"].mean == pytest.approx(own["basket"].mean())
        assert segment.recovery == pytest.approx(np.mean(segment.scores))
        assert segment.dissolved == sum(score <= 0.5 for score in segment.scores)


def test_a_resample_that_loses_a_rare_point_aborts_and_is_named():
    values = np.repeat([[0.0, 0], [5, 5], [9, 0]], [15, 14, 1], axis=0)
    for settings in ({}, {"preset": "classic"}, {"method": "ward"}):
        texts = {
            refused(segaudit.audit, values, k=3, threads=threads, **settings) for threads in (1, 2)
        }
        assert len(texts) == 1
        assert "k = 3, in resample " in texts.pop()


@pytest.mark.parametrize("rows", [256, 4096, 144, 160])
def test_classic_refuses_row_counts_that_its_generator_cannot_resample(rows):
    assert "--preset standard" in refused(segaudit.audit, blobs(rows)[0], preset="classic")


def test_memory_is_linear_in_rows_and_does_not_grow_with_resamples():
    def peak(resamples):
        tracemalloc.start()
        segaudit.audit(values, k=3, resamples=resamples, permutations=1, threads=1)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    values = blobs(40_000)[0]
    peak(2)  # compiles
    assert peak(200) < 1.3 * peak(20) < 40 * values.nbytes


def test_groups_on_one_variable_are_carried_by_the_gap_and_it_is_said():
    random = np.random.default_rng(0)
    values = np.c_[
        random.standard_normal(2000) + 8 * (np.arange(2000) % 2), random.standard_normal(2000)
    ]
    result = segaudit.audit(values, k=2, proposed=2)
    assert (result.verdict, result[2].reason) == (STABLE, "gap")
    assert "Few customers lie between the segments" in " ".join(repr(result).split())
    by_margin = segaudit.audit(values, k=2, proposed=2, rule="margin")
    assert (by_margin.verdict, by_margin[2].reason) == (NOT_STABLE, "no-better-than-reference")


def test_a_stable_cut_through_one_cloud_is_called_that():
    values = np.random.default_rng(0).multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], 2000)
    result = segaudit.audit(values, k=2, proposed=2)
    assert (result.verdict, result[2].structure, result[2].pairs_without_gap) == (
        STABLE,
        "reproducible",
        (("1", "2"),),
    )
    assert "bands through one cloud" in " ".join(repr(result).split())


def test_a_threshold_within_the_noise_is_borderline(demo):
    result = segaudit.demo(min_recovery=demo[3].weakest - 0.0005, proposed=3, max_resamples=0)
    assert (result.verdict, result[3].borderline, result.passes_gate) == (STABLE, True, False)
    assert result[3].resamples_to_settle > 100
    assert repr(result).startswith("Too close to call")


def test_the_fcps_problems(data):
    hepta = segaudit.audit(data / "fcps_hepta.csv", variables=list("xyz"), k=7)[7]
    assert (hepta.flag, hepta.structure) == ("STABLE", "natural")
    golfball = segaudit.audit(data / "fcps_golfball.csv", variables=list("xyz"), k="2-10")
    assert "natural" not in [solution.structure for solution in golfball.solutions]
    assert (
        segaudit.audit(data / "fcps_engytime.csv", variables=list("xy"), k=9)[9].flag
        == "NOT_STABLE"
    )


@pytest.mark.parametrize(
    ("name", "alone"),
    [
        ("subsample", {"scheme": "subsample"}),
        ("noise", {"scheme": "noise"}),
        ("more-resamples", {"resamples": 500}),
    ],
)
def test_a_variant_equals_an_audit_of_its_own_and_leaves_the_verdict_alone(demo, name, alone):
    (variant,) = (each for each in demo.variants if each.name == name)
    expected = [(s.weakest, s.reference, s.flag) for s in segaudit.demo(**alone).solutions]
    assert [(s.weakest, s.reference, s.flag) for s in variant.solutions] == expected
    assert demo.solutions == segaudit.demo().solutions


def test_a_variant_that_reverses_the_verdict_is_named_beside_it():
    result = segaudit.demo(proposed=3, variant="noise", noise_sd=30)
    assert (result.verdict, result.variants[0].verdict, result.variants[0].reverses) == (
        STABLE,
        NOT_STABLE,
        True,
    )
    assert 'changes under the declared variant "noise"' in repr(result).split("\n\n")[1]


def test_cautions_name_their_evidence(demo):
    def cautions(values, **settings):
        return {
            c.code: c.values for c in segaudit.audit(values, **{"k": 2} | QUICK | settings).cautions
        }

    assert demo.cautions == ()
    values, labels = blobs(300, 2)
    assert cautions(np.c_[values, np.arange(300)], variables=[0, 1, 2])["caution-id"]["name"] == "2"
    assert cautions(values * [100, 1], scale="none")["caution-dominant"]["name"] == "0"
    assert (
        cautions(np.c_[values, labels], variables=[0, 1, 2], labels=labels)[
            "caution-repeats-labels"
        ]["name"]
        == "2"
    )
    assert cautions(values + 500 * (np.arange(300) < 12)[:, None])["caution-handful"]["size"] == 12
    random = np.random.default_rng(0)
    survey = np.clip(random.integers(1, 6, (300, 1)) + random.integers(-1, 2, (300, 8)), 1, 5)
    assert cautions(survey)["caution-answer-style"]["share"] > 0.9


def test_the_interval_of_the_difference_holds_the_noise_of_the_reference(demo):
    solution = demo[3]
    own = solution.weakest - solution.weakest_interval[0]
    references = solution.reference_by_permutation
    theirs = stats.t.ppf(0.975, len(references) - 1) * stats.sem(references)
    assert theirs > 2 * own
    assert solution.difference - solution.difference_interval[0] == pytest.approx(
        np.hypot(own, theirs), abs=1e-6
    )


def test_the_variant_ari_is_the_adjusted_rand_index_of_the_whole_partition():
    fits = []

    class Recorded(KMeans):
        def predict(self, rows):
            fits.append((rows.sum(axis=1), super().predict(rows)))
            return fits[-1][1]

    result = segaudit.audit(
        blobs(200, 3, 2)[0], k=3, clusterer=Recorded(), variant="ari", threads=1, **QUICK
    )
    whole, *rebuilt = (labels for rows, labels in fits if np.array_equal(rows, fits[0][0]))
    expected = np.mean([adjusted_rand_score(whole, labels) for labels in rebuilt])
    assert len(rebuilt) == QUICK["resamples"]
    assert result.variants[0].solutions[0].weakest == pytest.approx(expected)
