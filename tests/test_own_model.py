"""A user's whole estimator, their function, and what a seal makes of them."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from support import QUICK, RFM, STABLE, blobs, delivered, refused

import segaudit
from segaudit import example

pytestmark = pytest.mark.usefixtures("here")
LUCK = np.random.default_rng(0)
VALUES, GROUPS = blobs(240, 3, 7)
FRAME = pd.DataFrame(
    VALUES * [1, 1000], columns=["age", "spend"], index=np.arange(240)[::-1] * 2
).assign(
    visits=np.where(LUCK.random(240) < 0.1, np.nan, GROUPS + LUCK.random(240)),
    channel=np.array(["web", "shop", "phone"])[GROUPS],
    name=[f"N{n}" for n in range(240)],
)


def pipeline(last=None):
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    columns = make_column_transformer(
        (numbers, ["age", "spend", "visits"]), (OneHotEncoder(), ["channel"])
    )
    return make_pipeline(columns, make_pipeline(PCA(3), last or KMeans(3, n_init=1)))


@pytest.mark.parametrize("last", [None, GaussianMixture(3), AgglomerativeClustering(3)])
def test_a_fitted_pipeline_supplies_k_and_its_labels_and_gets_names_and_nans(last):
    model = pipeline(last).fit(FRAME)
    result = segaudit.audit(FRAME, model=model, variant="noise", bundle="b.zip", **QUICK)
    own = model.predict(FRAME) if hasattr(model, "predict") else model[-1][-1].labels_
    assert result.customer_table()["segment"].to_list() == list(map(str, own))
    assert (result.proposed, result.delivered.share, len(result[3].segments[0].centre)) == (3, 1, 3)
    assert "custom method" in segaudit.verify("b.zip").describe()[0]


def test_a_pipeline_may_rely_on_scikit_learns_global_output_setting():
    by_name = make_column_transformer((StandardScaler(), ["age", "spend"]))
    model, numbers = make_pipeline(SimpleImputer(), by_name, KMeans(3)), FRAME.iloc[:, :3]
    with config_context(transform_output="pandas"):
        assert segaudit.audit(numbers, model=model.fit(numbers), **QUICK).verdict == STABLE


def test_a_model_in_a_poor_optimum_still_reproduces_its_own_labels():
    frame = pd.read_csv(example.DATA).drop(columns="customer_id")
    for seed in range(4):
        model = make_pipeline(StandardScaler(), KMeans(6, n_init=1, random_state=seed))
        assert segaudit.audit(frame, model=model.fit(frame), **QUICK).delivered.reproduced
        unfitted = make_pipeline(StandardScaler(), KMeans(n_init=1, tol=0))
        labels = model.set_params(kmeans__tol=0).fit_predict(frame)
        assert segaudit.audit(frame, model=unfitted, labels=labels, **QUICK).delivered.reproduced


def test_k_reaches_a_nested_pipeline_from_any_source():
    FRAME.to_csv("c.csv", index=False)
    results = [
        segaudit.audit(source, model=pipeline(), id="name", k=[2, 4], **QUICK)
        for source in (FRAME, pl.from_pandas(FRAME), "c.csv")
    ]
    for result in results:
        assert [len(solution.segments) for solution in result.solutions] == [2, 4]
        assert result[4].weakest == pytest.approx(results[0][4].weakest)


@pytest.mark.parametrize("pca", [None, 2])
@pytest.mark.parametrize("apart", [0, 8])
def test_a_pipeline_and_the_same_built_in_recipe_agree(apart, pca):
    luck = np.random.default_rng(0)
    values = luck.standard_normal((1200, 3)) * [1, 1000, 50]
    values[:, 0] += apart * (np.arange(1200) % 2)
    values[:, 2] += 30 * values[:, 0] * bool(pca or not apart)
    model = make_pipeline(StandardScaler(), *[PCA(2)] * bool(pca), KMeans(n_init=10))
    settings = {"k": 2, "proposed": 2, "resamples": 20, "reference_resamples": 6}
    ours, theirs = (
        segaudit.audit(values, **settings, **own) for own in ({"pca": pca}, {"model": model})
    )
    assert (ours.verdict, ours[2].structure) == (theirs.verdict, theirs[2].structure)
    assert [c.code for c in ours.cautions] == [c.code for c in theirs.cautions]
    assert (ours[2].structure == "natural") == bool(apart)
    assert not apart or ours.verdict == STABLE


class ByChannel(BaseEstimator):
    def fit(self, frame):
        return self

    def predict(self, frame):
        return frame["channel"].to_numpy()


def test_a_model_without_a_space_has_no_gap_check_and_says_why():
    result = segaudit.audit(FRAME, model=ByChannel(), k=3, proposed=3, report="r.html", **QUICK)
    assert (result[3].weakest, result[3].pairs_without_gap) == (1, None)
    assert "does not show how it measures" in " ".join(result.summary(full=True).split())


def test_a_model_that_cannot_run_is_refused_with_its_error():
    assert "NaN" in refused(segaudit.audit, FRAME, model=KMeans(), variables=["age", "visits"], k=2)
    fitted = KMeans(2).fit(FRAME[["age", "visits"]].dropna())
    assert "cannot label these customers" in refused(segaudit.audit, FRAME, model=fitted)
    assert 'no column "visits"' in refused(segaudit.audit, FRAME[["age"]], model=fitted)
    assert "pca" in refused(segaudit.audit, FRAME, model=KMeans(), pca=2)
    assert "with fit" in refused(segaudit.audit, FRAME, model=KMeans)


def test_a_series_of_labels_is_matched_by_index():
    frame = delivered().to_pandas().set_index("customer_id")
    labels, settings = frame.pop("segment"), {"variables": RFM, **QUICK}
    expected = segaudit.audit(frame, labels=labels.to_numpy(), **settings).solutions
    for data, more in (
        (frame, {}),
        (frame.reset_index(), {"id": "customer_id"}),
        (example.DATA, {"id": "customer_id"}),
    ):
        shuffled = labels.sample(frac=1, random_state=0)
        assert segaudit.audit(data, labels=shuffled, **settings, **more).solutions == expected
    assert "to_numpy" in refused(
        segaudit.audit, frame, labels=labels.reset_index(drop=True), **settings
    )


def test_a_function_that_cannot_vary_scores_one_and_one_that_can_does_not():
    def weakest(function):
        values = np.random.default_rng(0).lognormal([4, 1, 4], 0.8, (400, 3))
        return segaudit.audit(values, clusterer=function, scale="none", k=4, **QUICK)[4].weakest

    assert weakest(lambda r, k: (r[:, 0] > 90) * 2 + (r[:, 1] > 2)) == 1
    assert weakest(lambda r, k: (r[:, 0] > r[:, 0].mean()) * 2 + (r[:, 2] > 50)) < 1


def cut_at(border):
    return lambda rows, k: rows[:, 0] > border


@pytest.mark.parametrize(
    ("keyword", "sealed", "other"),
    [
        ("clusterer", lambda: KMeans(n_init=3), lambda: KMeans(n_init=1)),
        ("clusterer", lambda: cut_at(0), lambda: cut_at(0.1)),
        ("model", lambda: pipeline(), lambda: pipeline(GaussianMixture())),
    ],
)
def test_a_seal_binds_the_code_that_really_runs(keyword, sealed, other):
    frame = FRAME if keyword == "model" else FRAME[["age", "spend"]]
    Path("p.toml").write_text("k = 2\nresamples = 4\nreference_resamples = 2\n")
    segaudit.seal("p.toml", frame, **{keyword: sealed()})
    assert not segaudit.audit(frame, protocol="p.toml", **{keyword: sealed()}).exploratory
    assert "clusterer changed" in refused(
        segaudit.audit, frame, protocol="p.toml", **{keyword: other()}
    )


def test_a_protocol_that_names_kmeans_takes_no_other_method():
    Path("p.toml").write_text('k = 2\nresamples = 4\nmethod = "custom"\nclusterer = "KMeans()"\n')
    assert "KMeans" not in repr(segaudit.audit(VALUES, protocol="p.toml", clusterer=cut_at(0)))
    segaudit.seal("p.toml", VALUES)
    assert segaudit.audit(VALUES, protocol="p.toml", clusterer=KMeans()).seals
    assert "clusterer changed" in refused(
        segaudit.audit, VALUES, protocol="p.toml", clusterer=cut_at(0)
    )
