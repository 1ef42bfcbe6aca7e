"""The graded rule, close calls, copies of a variable, and the diagnosis."""

import json

import numpy as np
import polars as pl
import pytest
from support import NOT_STABLE, QUICK, RFM, STABLE, blobs, cli, delivered, refused

import segaudit
from segaudit.checks.uncertainty import Estimate
from segaudit.checks.verdict import Rule
from segaudit.numerics import agreement

GRADED = Rule(0.75, 0.10, gap_counts=True, has_ceiling=True)
LUCK = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("weakest", "difference", "gaps", "flag"),
    [
        (0.7499, 0.5, True, "NOT_STABLE"),
        (0.75, 0.10, False, "STABLE"),
        (0.97, 0.0, True, "STABLE"),
        (0.90, -0.05, False, "BANDS_ONLY"),
        (0.8999, 0.0999, False, "NOT_STABLE"),
    ],
)
def test_the_graded_rule(weakest, difference, gaps, flag):
    assert GRADED.flag(weakest, difference, gaps) == flag


def test_doubt_takes_a_pass_away_but_not_the_ceiling():
    near = Estimate(0.101, 0.01, 0.01)
    assert GRADED.least_favourable(Estimate(0.85, 0.01), near, False) == "no-better-than-reference"
    assert GRADED.least_favourable(Estimate(0.901, 0.01), near, False) == "ceiling"
    assert GRADED.least_favourable(Estimate(0.751, 0.01), Estimate(0.3), True) == "weak-segment"


@pytest.mark.usefixtures("here")
def test_bands_of_one_variable_close_the_gate_and_verify():
    values = LUCK.uniform(size=(3000, 1))
    result = segaudit.audit(values, k=3, proposed=3, bundle="b.zip")
    assert (result.verdict, result.passes_gate) == ("PROPOSED_SEGMENTATION_BANDS_ONLY", False)
    assert segaudit.verify("b.zip")
    assert segaudit.audit(values, k=3, proposed=3, rule="margin-or-gap").verdict == NOT_STABLE


@pytest.mark.usefixtures("here")
def test_a_close_call_doubles_the_resamples_that_it_has_and_then_takes_the_worse_flag():
    long = segaudit.demo(k=3, proposed=3, resamples=400, max_resamples=0)[3]
    settings = {"k": [2, 3], "proposed": 3, "min_recovery": long.weakest - 1e-6}
    result = segaudit.demo(**settings, max_resamples=400, bundle="b.zip")
    assert (result[2].resamples, result[3].resamples) == (100, 400)
    assert result[3].segments == long.segments
    assert result[3].reference_by_permutation == long.reference_by_permutation
    assert (result.verdict, result[3].borderline) == (NOT_STABLE, True)
    assert "sit on the threshold" in " ".join(str(result).split())
    assert result.customer_table()["stay_share"].max() == 1
    assert segaudit.verify("b.zip")


def test_a_close_call_ends_once_it_is_settled():
    short = segaudit.demo(k=3, proposed=3, max_resamples=0)[3]
    threshold = (short.weakest_interval[0] * 9 + short.weakest) / 10
    result = segaudit.demo(k=3, proposed=3, min_recovery=threshold)
    assert (result.verdict, result.passes_gate) == (STABLE, True)
    assert result[3].resamples in (200, 400, 800)


def test_a_format_1_protocol_keeps_the_rules_of_its_day():
    old = segaudit.Protocol(format=1)
    assert (old.rule, old.max_resamples, old.copies) == ("margin-or-gap", 0, "apart")
    assert segaudit.Protocol(format=1, preset="classic") == segaudit.Protocol(preset="classic")
    assert (segaudit.Protocol().rule, segaudit.Protocol(resamples=50).max_resamples) == (
        "graded",
        800,
    )


@pytest.mark.parametrize("settings", [{}, {"pca": 2}, {"method": "ward"}])
def test_the_order_of_variables_changes_nothing(settings):
    luck = np.random.default_rng(1)
    frame = pl.DataFrame(
        {
            "a": luck.lognormal(size=300),
            "b": luck.integers(0, 9, 300),
            "c": np.arange(300) % 2,
            "d": np.arange(300) // 150,
        }
    )

    def figures(names):
        result = segaudit.audit(frame, variables=names, k=3, variant="all", **QUICK, **settings)
        judged = [result[3], *(variant.solutions[0] for variant in result.variants)]
        return [figure for each in judged for figure in (each.weakest, each.reference)]

    assert figures(list("dbca")) == pytest.approx(figures(list("abcd")), abs=1e-12)


def test_noise_with_a_copy_of_one_column_is_not_stable_by_the_margin():
    frame = pl.DataFrame(LUCK.standard_normal((2000, 3)), ["a", "b", "c"])
    frame = frame.with_columns(cents=-100 * pl.col("b"))
    settings = {"variables": frame.columns, "k": 2, "proposed": 2}
    result = segaudit.audit(frame, **settings)
    assert result.copies == (("b", "cents"),)
    assert result.verdict != STABLE
    assert '"b" and "cents" are copies' in " ".join(str(result).split())
    assert segaudit.audit(frame, **settings, copies="apart").verdict == STABLE


@pytest.mark.parametrize("made", [pl.col("a") * pl.col("b"), pl.col("a") - pl.col("b"), None])
def test_a_variable_that_follows_from_others_is_named(made):
    frame = pl.DataFrame(LUCK.lognormal(3, 0.5, (300, 4)), ["a", "b", "c", "d"])
    frame = frame if made is None else frame.with_columns(d=made.round(2))
    cautions = segaudit.audit(frame, variables=frame.columns, k=2, **QUICK).cautions
    named = [list(each.values["names"]) for each in cautions if each.code == "caution-derived"]
    assert named == ([] if made is None else [["a", "b", "d"]])


def test_answer_style_is_told_from_opinion(data):
    def codes(file):
        return [caution.code for caution in segaudit.audit(file, k=2, **QUICK).cautions]

    assert "caution-answer-style" in codes(data.parent / "faults/answer_style.csv")
    assert "caution-answer-style" not in codes(data / "mcdonalds.csv")


def test_recoveries_after_a_merge_equal_a_plain_count():
    original, rebuilt = LUCK.integers(-1, 4, 200), LUCK.integers(-1, 5, 200)
    table = agreement.cross_table(original, 4, rebuilt)
    groups = [original == 0, np.isin(original, (1, 3)), original == 2]
    home = [np.argmax([(g & (rebuilt == r)).sum() for g in groups]) for r in range(5)]
    counted = [np.isin(rebuilt, np.flatnonzero(np.equal(home, n))) for n in range(3)]
    plain = [(g & c).sum() / (g | c).sum() for g, c in zip(groups, counted, strict=True)]
    assert agreement.jaccard_after_merging(table[None], 1, 3)[0] == pytest.approx(plain)


def test_each_try_of_the_diagnosis_is_the_audit_that_it_stands_for(demo):
    result = segaudit.demo(diagnose=True)
    assert (result.verdict, result.solutions) == (demo.verdict, demo.solutions)
    tries = {(each.change, each.of): each.weakest for each in result.diagnosis}
    assert tries["merge", ("3", "4")] > 0.9
    without = segaudit.demo(variables={"recency": "log", "basket": "log"})[4]
    assert without.weakest_interval[0] - 0.05 < tries["without", ("frequency",)]
    assert tries["without", ("frequency",)] < without.weakest_interval[1] + 0.05
    assert [each.share for each in result.diagnosis[-2:]] == [0.5, 0.25]
    assert "exploratory" in result.to_html() and "--diagnose" in str(demo)
    assert segaudit.Result.from_json(result.to_json()).diagnosis == result.diagnosis


def test_the_diagnosis_finds_the_variable_at_fault_and_the_missing_logarithm():
    luck = np.random.default_rng(3)
    frame = pl.DataFrame(blobs(400, 4)[0], ["x", "y"]).with_columns(wild=luck.lognormal(0, 2, 400))
    result = segaudit.audit(frame, variables=frame.columns, k=4, proposed=4, diagnose=True)
    tries = {(each.change, each.of): each.weakest for each in result.diagnosis}
    assert result.verdict == NOT_STABLE
    assert tries["without", ("wild",)] > 0.95
    assert ("transform", ("wild",)) in tries


@pytest.mark.usefixtures("here")
def test_the_command_diagnoses_only_what_fails():
    delivered("abcd").write_csv("four.csv")
    options = ["--log", "recency", "--var", "frequency", "--log", "basket", "--diagnose", "--json"]
    printed = cli("audit", "four.csv", "--labels", "segment", *options, "--bundle", "b.zip").stdout
    assert json.loads(printed)["diagnosis"][0]["change"] == "merge"
    assert segaudit.verify("b.zip")
    assert segaudit.audit("four.csv", variables=RFM, k=3, proposed=3, diagnose=True).diagnosis == ()
    assert "--proposed" in refused(segaudit.audit, "four.csv", variables=RFM, diagnose=True)
