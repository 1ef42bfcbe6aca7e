"""From a file and its label column to the recipe."""

import csv
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from support import NOT_REPRODUCED, NOT_STABLE, QUICK, ROOT, SHARED, cli, refused

import segaudit
from segaudit.api.inputs import Inputs, checked

sys.path.append(str(ROOT / "benchmarks"))
import planted

pytestmark = pytest.mark.usefixtures("here")


def sought(data, labels="label", **settings):
    return checked(Inputs(data), segaudit.Protocol(labels=labels, **settings))


def said(result):
    return " ".join(repr(result).split())


def rfm_file(rows=900, k=4):
    frame = planted.customers(rows, np.random.default_rng(3), 2)
    points = planted.z(np.log1p(frame[planted.RFM]))
    return frame.assign(label=KMeans(k, tol=0, random_state=0).fit_predict(points)), points


@pytest.mark.parametrize("number", [f"{n:02}" for n in range(1, 36) if n != 33])
def test_real_files_are_found_in_their_family(data, number):
    rows = csv.DictReader((SHARED / "delivered/index.csv").open())
    (row,) = (row for row in rows if row["file"].startswith(number))
    read = sought(SHARED / "delivered" / row["file"], row["label_column"])
    assert read.finding.is_found == (number != "34")
    if read.finding.is_found:
        assert read.protocol.by_rules == ("rules" in row["kind"] or "thresholds" in row["kind"])


@pytest.mark.parametrize("name", planted.RECIPES)
def test_a_planted_recipe_is_found_and_passes_the_audits_own_check(name):
    luck = np.random.default_rng(2)
    frame = planted.customers(800, luck)
    frame["label"] = planted.RECIPES[name](frame, luck)
    few = {"resamples": 2, "permutations": 1, "reference_resamples": 2}
    result = segaudit.audit(frame, labels="label", bundle="b.zip", **few)
    assert result.delivered.reproduced
    assert result.protocol.by_rules == (name in ("quantile scores", "fixed thresholds"))
    assert "as inferred from the file" in said(result)
    assert segaudit.verify("b.zip").recomputed


@pytest.mark.parametrize("make", [planted.shuffled, planted.from_a_missing_column])
@pytest.mark.parametrize("rows", [40, 150, 1000])
def test_labels_that_the_columns_do_not_explain_get_no_verdict(make, rows):
    luck = np.random.default_rng(rows)
    frame = planted.customers(rows, luck)
    frame["label"] = make(frame, luck)
    frame["twin"] = frame["label"].map("type {}".format)
    result = segaudit.audit(frame, labels="label", report="r.html", **QUICK)
    assert (result.verdict, result.solutions) == (NOT_REPRODUCED, ())
    for words in ("The closest recipe", "No recipe fits among those tried", "Which variables"):
        assert words in said(result)


def test_twins_components_and_other_segmentations_are_passed_over():
    frame, points = rfm_file()
    frame[["PC1", "PC2"]] = PCA(2).fit_transform(points)
    frame = frame.assign(
        number=frame["label"] + 10,
        name=np.array(["Gold", "Silver", "Lost", "New"])[frame["label"]],
        old_segment=frame.index % 3,
        log_monetary=np.log1p(frame["monetary"]),
    )
    names = set(sought(frame).protocol.variable_names)
    assert names - {"monetary", "log_monetary"} == {"recency", "frequency"}


def test_stored_components_give_way_to_the_columns_that_they_were_made_from():
    frame = planted.numbers(planted.customers(900, np.random.default_rng(0)))
    frame[["PC1", "PC2"]] = scores = PCA(2).fit_transform(planted.z(frame))
    protocol = sought(
        frame.assign(label=KMeans(4, tol=0, random_state=0).fit_predict(scores))
    ).protocol
    assert (protocol.pca, len(protocol.variables)) == (2, 7)


def test_two_clusters_under_one_name_are_judged_as_clusters():
    frame = rfm_file(k=5)[0].rename(columns={"label": "cluster"})
    far_apart = frame.groupby("cluster")["monetary"].median().sort_values().index[[0, -1]]
    frame["label"] = frame["cluster"].replace(far_apart[0], far_apart[1]).map("S{}".format)
    result = segaudit.audit(frame, labels="label", **QUICK)
    assert (result.proposed, result.protocol.labels) == (5, "cluster")
    assert 'The 4 segments in "label" merge the 5 clusters in "cluster"' in said(result)


def test_customers_without_a_segment_are_stated_beside_the_verdict():
    frame = rfm_file()[0].astype({"label": object})
    frame.loc[:44, "label"] = None
    result = segaudit.audit(frame, labels="label", **QUICK)
    assert (result.customers, result.delivered.reproduced) == (855, True)
    assert "45 customers were dropped" in said(result)


def test_the_least_favourable_of_rival_recipes_gives_the_verdict():
    # Three groups along "a". They are nearest their own mean with the columns of noise too.
    luck = np.random.default_rng(0)
    frame = pd.DataFrame({"label": np.arange(900) % 3})
    frame["a"] = 14 * frame["label"] + luck.standard_normal(900)
    frame[["b", "c"]] = luck.uniform(size=(900, 2))
    segaudit.init(frame, "p.toml", labels="label", **QUICK)
    segaudit.seal("p.toml", frame)
    for declared in ({"labels": "label", **QUICK}, {"protocol": "p.toml"}):
        result = segaudit.audit(frame, bundle="b.zip", **declared)
        flags = {each.flag for each in (result.judged, *result.rivals)}
        assert (flags, result.verdict, result.passes_gate) == (
            {"STABLE", "NOT_STABLE"},
            NOT_STABLE,
            False,
        )
        assert "The vendor must confirm" in said(result)
        assert segaudit.verify("b.zip")


@pytest.mark.parametrize(
    "make", [planted.mixed_logs, planted.scores, planted.scaled_before_removal]
)
def test_init_writes_the_found_recipe_for_sealing(make):
    luck = np.random.default_rng(5)
    frame = planted.customers(700, luck)
    frame.assign(label=make(frame, luck)).to_csv("c.csv", index=False)
    assert "was inferred" in cli("init", "c.csv", "--labels", "label", "-o", "p.toml").stdout
    Path("bare.toml").write_text('labels = "label"\n')
    direct = segaudit.audit("c.csv", labels="label")
    for protocol in ("p.toml", "bare.toml"):
        assert cli("seal", protocol, "c.csv").exit_code == 0
        sealed = segaudit.audit("c.csv", protocol=protocol)
        assert (sealed.solutions, sealed.exploratory) == (direct.solutions, False)


def test_declared_settings_narrow_the_search():
    frame = rfm_file()[0]
    assert not sought(frame, exclude="monetary").finding.is_found
    assert not sought(frame, method="rules").finding.is_found
    assert sought(frame, scale="none").protocol.scale == "none"
    assert "Ask the vendor for the values" in refused(sought, frame[["label"]].assign(one=1))


def test_the_search_reports_progress_and_can_be_cancelled():
    class Impatient(segaudit.Progress):
        def changed(self):
            if self.share > 0:
                self.cancel()

    with pytest.raises(segaudit.Cancelled):
        segaudit.init(rfm_file()[0], labels="label", progress=Impatient())


def test_a_near_miss_is_never_shown_as_enough():
    frame = rfm_file(3000)[0]
    frame.loc[:30, "label"] = (frame.loc[:30, "label"] + 1) % 4
    result = segaudit.audit(frame, labels="label", log1p=planted.RFM, **QUICK)
    assert 0.985 < result.delivered.share < 0.99
    assert "of 99%" not in said(result)


def test_a_recipe_that_was_not_found_gives_no_cautions_on_the_segments():
    luck = np.random.default_rng(0)
    amount = luck.normal(size=600)
    frame = pd.DataFrame(
        {"amount": amount, "copy": 2 * amount, "label": luck.integers(3, size=600)}
    )
    declared = segaudit.audit(frame, labels="label", variables=["amount", "copy"], **QUICK)
    assert declared.verdict == NOT_REPRODUCED
    assert declared.cautions
    result = segaudit.audit(frame, labels="label", **QUICK)
    assert (result.verdict, result.cautions) == (NOT_REPRODUCED, ())
    assert segaudit.audit(frame, protocol=result.protocol.replace(labels=None, k=3)).cautions
