"""Every other kind of recipe against its own plain loop, at k = 2 to 6 on 6,000 customers."""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from files import seconds
from peers import Peers, scikit_learn
from populations import KS, table, timing_input
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale

import segaudit

ROWS = 6000
WEIGHTS = np.random.default_rng(0).lognormal(0, 0.5, ROWS)


def weighted(values, counts, seed):
    return scikit_learn(values, counts * WEIGHTS, seed)


def with_pca(values, counts, seed):
    return scikit_learn(PCA(4).fit(np.repeat(values, counts, 0)).transform(values), counts, seed)


def one_hot(values, counts, seed):
    levels = [values[:, [place]] == np.arange(4) for place in (3, 4)]
    return scikit_learn(scale(np.hstack([values[:, :3], *levels])), counts, seed)


def ward(values, counts, seed):
    drawn = np.repeat(values, counts, axis=0)
    tree = linkage(drawn, "ward")
    for k in KS:
        yield NearestCentroid().fit(drawn, fcluster(tree, k, "maxclust")).predict(values)


def mixture(values, counts, seed):
    drawn = np.repeat(values, counts, axis=0)
    for k in KS:
        yield GaussianMixture(k, n_init=3, random_state=seed).fit(drawn).predict(values)


def pipeline(k, seed):
    return make_pipeline(StandardScaler(), KMeans(k, n_init=10, random_state=seed))


def on_a_frame(values, counts, seed):
    """A model gets the user's data frame, so its loop does too."""
    frame = pd.DataFrame(values, columns=[*"abcd"])
    drawn = frame.iloc[np.repeat(np.arange(len(frame)), counts)]
    for k in KS:
        yield pipeline(k, seed).fit(drawn).predict(frame)


def quantile_scores(values, counts, seed):
    """Rules have no reference, so every other resample is spared."""
    for column in values.T[: 0 if seed % 2 else None]:
        cuts = pd.qcut(np.repeat(column, counts), 3, retbins=True)[1]
        yield np.searchsorted(cuts[1:-1], column)


def cases():
    """The name, the data, segaudit's settings, the peer's loop, and how many of it are timed."""
    four = timing_input(ROWS, 4, True)
    mixed = timing_input(ROWS, 5, True)
    mixed[:, 3:] = np.digitize(mixed[:, 3:], [-0.7, 0, 0.7])
    kinds = dict(zip("abcde", ["none"] * 3 + ["one-hot"] * 2, strict=True))
    scores = [{"name": name, "score": 3} for name in "abcd"]
    yield "weights, 4 variables", four, {"weight": "w"}, weighted, 20
    yield "4 components of 12", timing_input(ROWS, 12, True), {"pca": 4}, with_pca, 20
    yield "3 numbers, 2 one-hot", mixed, {"variables": kinds}, one_hot, 20
    yield "300 variables", timing_input(ROWS, 300, True), {}, scikit_learn, 4
    yield "Ward", four, {"method": "ward"}, ward, 4
    yield "Gaussian mixture", four, {"method": "gmm"}, mixture, 10
    yield "`model=`", four, {"model": pipeline(2, 0)}, on_a_frame, 20
    yield "rules", four, {"method": "rules", "variables": scores}, quantile_scores, 40


def audit(values, settings):
    names = [*"abcde", *range(5, 300)][: values.shape[1]]
    frame = pd.DataFrame(values, columns=list(map(str, names)))
    frame = frame.assign(w=WEIGHTS) if "weight" in settings else frame
    return segaudit.audit(frame, **settings)


def others():
    values = timing_input(ROWS, 4, True)
    alone, diagnosed = (
        seconds(lambda on=on: segaudit.audit(values, k=6, proposed=6, diagnose=on), 2)
        for on in (False, True)
    )
    tries = len(segaudit.audit(values, k=6, proposed=6, diagnose=True).diagnosis)
    yield f"A diagnosis with {tries} tries takes {diagnosed / alone - 1:.1f} times its audit."
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "customers.xlsx")
        pd.DataFrame(timing_input(50_000, 6, True), columns=[*"abcdef"]).to_excel(path, index=False)
        ours = seconds(lambda: segaudit.init(path), 2)
        theirs = seconds(lambda: pd.read_excel(path, engine="calamine"), 2)
    yield f"`init` on 50,000 rows of xlsx takes {ours / theirs:.1f} times pandas' reading."


if __name__ == "__main__":
    lines = []
    with Peers() as peers:
        peers.warm_up(scikit_learn)
        for name, values, settings, loop, sampled in cases():
            if sys.argv[1:] and not any(word in name for word in sys.argv[1:]):
                continue
            audit(values, settings | {"resamples": 2, "permutations": 1, "reference_resamples": 2})
            ours = seconds(partial(audit, values, settings))
            theirs = peers.seconds(loop, values, sampled)
            lines.append([name, f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.1f}×"])
    print(table(["recipe", "segaudit s", "plain loop s", "ratio"], lines))
    print(*others(), sep="\n")
