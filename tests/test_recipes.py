"""Each step of a recipe against scikit-learn, alone and in a plain loop."""

import subprocess
import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn import preprocessing
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from support import QUICK, blobs, checked, cli, refused
from threadpoolctl import threadpool_limits

import segaudit
from segaudit import Protocol
from segaudit.recipes.pca import fit_components
from segaudit.recipes.preparation import Preparation

LUCK = np.random.default_rng(1)
VALUES, GROUPS = blobs(400, 3, 3.2, 4)
FRAME = pd.DataFrame(np.exp(0.4 * VALUES), columns=list("abcd")).assign(
    region=np.where(LUCK.random(400) < 0.7, np.array(list("xyz"))[GROUPS], "x"),
    w=LUCK.lognormal(0, 0.6, 400),
    holes=np.where(LUCK.random(400) < 0.1, np.nan, VALUES[:, 0] + 3),
)
NUMBERS = list("abcd")
PLAIN = dict.fromkeys(NUMBERS, "none")


def clipped(low, high):
    return FRAME[NUMBERS].clip(low, high, axis=1)


def power(method):
    return preprocessing.PowerTransformer(method, standardize=False).fit_transform(FRAME[NUMBERS])


Q1, Q3 = (FRAME[NUMBERS].quantile(share) for share in (0.25, 0.75))
STEPS = {
    **{
        how: (
            {"variables": ["holes", "b"], "missing": how},
            SimpleImputer(strategy=how.replace("zero", "constant")).fit_transform(
                FRAME[["holes", "b"]]
            ),
        )
        for how in ("median", "mean", "zero")
    },
    "iqr": (
        {"variables": PLAIN, "cap": "iqr"},
        clipped(Q1 - 1.5 * (Q3 - Q1), Q3 + 1.5 * (Q3 - Q1)),
    ),
    "quantiles": (
        {"variables": PLAIN, "cap": 0.95},
        clipped(FRAME[NUMBERS].quantile(0.05), FRAME[NUMBERS].quantile(0.95)),
    ),
    "sqrt": ({"variables": dict.fromkeys(NUMBERS, "sqrt")}, np.sqrt(FRAME[NUMBERS])),
    **{m: ({"variables": dict.fromkeys(NUMBERS, m)}, power(m)) for m in ("yeo-johnson", "box-cox")},
    "one-hot": (
        {"variables": PLAIN | {"region": "one-hot"}},
        pd.get_dummies(FRAME[[*NUMBERS, "region"]]),
    ),
    "pca": ({"variables": PLAIN, "pca": 2}, FRAME[NUMBERS]),
    "pca share": ({"variables": PLAIN, "pca": 0.7}, FRAME[NUMBERS]),
    "weight": ({"variables": PLAIN, "weight": "w"}, FRAME[NUMBERS]),
}


def scaled(name):
    settings, columns = STEPS[name]
    weights = FRAME["w"].to_numpy() if "weight" in settings else np.ones(400)
    scaler = preprocessing.StandardScaler().fit(np.asarray(columns, float), sample_weight=weights)
    return scaler.transform(np.asarray(columns, float)), weights


@pytest.mark.parametrize("name", STEPS)
def test_prepared_values_equal_scikit_learns(name):
    variables = checked(FRAME, **STEPS[name][0]).variables
    steps = Preparation(variables.values, variables.weights, Protocol(**STEPS[name][0]))
    np.testing.assert_allclose(
        steps(variables.values) * np.sqrt(400 / 399), scaled(name)[0], atol=2e-4
    )


@pytest.mark.parametrize("name", STEPS)
def test_each_step_agrees_with_a_plain_loop(name):
    settings, (points, weights) = STEPS[name][0], scaled(name)
    result = segaudit.audit(FRAME, k=3, resamples=200, permutations=1, **settings)
    original, scores = result.customer_table()["segment"].cast(int).to_numpy(), []
    with threadpool_limits(1):
        for seed in range(40):
            drawn = np.random.default_rng(seed).integers(400, size=400)
            model = make_pipeline(PCA(settings.get("pca")), KMeans(3, n_init=10, random_state=seed))
            rebuilt = model.fit(points[drawn], kmeans__sample_weight=weights[drawn]).predict(points)
            pairs = [[(original == s, rebuilt == r) for r in range(3)] for s in (1, 2, 3)]
            scores.append(
                [max(weights[s & r].sum() / weights[s | r].sum() for s, r in own) for own in pairs]
            )
    # Forty draws can miss the rare collapse of a segment, so the spread is taken from both.
    both = np.vstack([scores, np.transpose([s.scores for s in result[3].segments])])
    noise = 4 * both.std(axis=0) * np.sqrt(1 / 40 + 1 / 200) + 0.005
    assert (
        np.abs(np.mean(scores, axis=0) - [s.recovery for s in result[3].segments]) < noise
    ).all()


@pytest.mark.parametrize("wanted", [1, 3, 0.6, 0.95])
def test_components_of_counts_equal_scikit_learns_on_repeated_rows(wanted):
    counts = np.random.default_rng(0).integers(0, 3, 400)
    theirs = PCA(wanted).fit(np.repeat(VALUES + 1e4, counts, axis=0)).transform(VALUES + 1e4)
    ours = fit_components(VALUES + 1e4, counts, wanted)(VALUES + 1e4)
    np.testing.assert_allclose(np.abs(ours), np.abs(theirs), atol=1e-5)


@pytest.mark.parametrize("method", ["kmeans", "ward"])
def test_a_whole_weight_counts_like_repeated_rows_in_fit_and_shares(method):
    frame = pd.DataFrame(blobs(150, 3, 6)[0], columns=["x", "y"]).assign(n=LUCK.integers(1, 5, 150))
    settings = {"variables": ["x", "y"], "value": "v", "k": 3, "method": method, **QUICK}
    frame["v"] = frame["x"] ** 2
    weighted = segaudit.audit(frame, weight="n", **settings)[3].segments
    repeated = segaudit.audit(frame.loc[frame.index.repeat(frame["n"])], **settings)[3].segments
    for one, other in zip(weighted, repeated, strict=True):
        figures = [(s.share, s.value, s.value_share, s.profile["x"].mean) for s in (one, other)]
        assert figures[0] == pytest.approx(figures[1], rel=1e-4)


def test_a_category_moves_as_one_column_in_the_reference():
    # Permuted apart, its columns would make combinations that no customer has, and blur.
    result = segaudit.audit(FRAME, variables={"region": "one-hot"}, k=3, **QUICK)
    assert (result[3].weakest, result[3].reference) == (1, 1)
    assert result.overall["region = y"].mean == (FRAME["region"] == "y").mean()


@pytest.mark.parametrize(
    ("change", "settings", "said"),
    [
        ({"a": -FRAME["a"]}, {"sqrt": "a"}, '"a" is too low for sqrt'),
        (
            {"holes": FRAME["holes"] ** 2},
            {"box_cox": "holes", "missing": "zero"},
            '"holes" is zero',
        ),
        ({"w": FRAME["w"] - 1}, {"weight": "w"}, '"w" is negative'),
        ({"w": FRAME["holes"] ** 2}, {"weight": "w", "missing": "mean"}, '"w" is empty or missing'),
        ({"w": 0}, {"weight": "w"}, "zero for all"),
        ({}, {"var": ["a", "b"], "pca": 3}, "3 components cannot be made from 2"),
        ({"region": FRAME.index.astype(str)}, {"one_hot": "region"}, '"region" has 400 different'),
        ({}, {"var": "region"}, "--one-hot"),
        ({}, {"weight": "w", "clusterer": AgglomerativeClustering()}, "cannot take weights"),
        ({}, {"cap": 0.3}, "such as 0.99"),
        ({}, {"pca": 1.5}, "such as 0.9"),
    ],
)
def test_bad_input_is_refused_before_any_fit(change, settings, said):
    progress = segaudit.Progress()
    assert said in refused(segaudit.audit, FRAME.assign(**change), progress=progress, **settings)
    assert progress.total == 0


EVERY_STEP = (
    "--yeo-johnson holes --sqrt b --box-cox c --one-hot region --missing median --cap 0.99 --pca 3"
)


@pytest.mark.parametrize("more", ["", "--preset classic", "--weight w"])
def test_every_step_goes_through_protocol_seal_report_bundle_and_r(here, program, more):
    FRAME[:399].to_csv("c.csv", index=False)
    cli(
        "init",
        "c.csv",
        "-o",
        "p.toml",
        *f"{EVERY_STEP} {more} --proposed 3 --k 3 --resamples 40".split(),
    )
    cli("seal", "p.toml", "c.csv")
    ran = cli("audit", "c.csv", "--protocol", "p.toml", "--bundle", "b.zip")
    assert "were filled with the median" in " ".join(ran.stdout.split())
    assert segaudit.verify("b.zip").recomputed
    zipfile.ZipFile("b.zip").extractall()
    assert (
        "one-hot(region); gaps filled with the median; capped" in (here / "report.html").read_text()
    )
    readme = " ".join((here / "README.txt").read_text().split())
    if "weight" in more:
        assert "No script can replay this audit" in readme
    else:
        assert "starts from the prepared values" in readme
        said = subprocess.run([program("Rscript"), "replicate.R"], capture_output=True, timeout=150)
        assert said.stdout.split()[-1:] == [b"PASS"], said


def true_recipe(data, number):
    row = pd.read_csv(data.parent / "delivered/index.csv", index_col="file").loc[f"{number}.csv.gz"]
    return (
        data.parent / "delivered" / row.name,
        row["label_column"],
        row["true_variables"].split("|"),
    )


@pytest.mark.parametrize(
    ("number", "transform", "changed", "settings"),
    [
        (24, "one-hot", "Relationship_status Education_status", {"pca": 3, "method": "ward"}),
        (25, "yeo-johnson", "Age Total_Spending Wines Fruits Meat Fish Sweets Gold", {"pca": 2}),
        (26, "none", "", {"pca": 2}),
    ],
)
def test_real_files_are_reproduced_by_their_true_recipes(
    data, number, transform, changed, settings
):
    file, labels, names = true_recipe(data, number)
    variables = {name: transform if name in changed.split() else "none" for name in names}
    result = segaudit.audit(file, labels=labels, variables=variables, **settings, **QUICK)
    assert result.delivered.reproduced
    assert result.judged is not None
