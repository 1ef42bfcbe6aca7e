"""Synthetic customer files, labelled by scikit-learn and pandas as a vendor would label them."""

import numpy as np
import pandas as pd
from sklearn import preprocessing
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture

RFM = ["recency", "frequency", "monetary"]


def customers(rows, luck, others=4):
    """Skewed, correlated measurements in mixed units, a yes/no item and a category."""
    count = 3 + others
    hidden = (
        luck.standard_normal((rows, 2))
        + 1.5 * luck.standard_normal((4, 2))[luck.integers(4, size=rows)]
    )
    base = 0.5 * hidden @ luck.standard_normal((2, count)) + luck.standard_normal((rows, count))
    base = (base - base.mean(axis=0)) / base.std(axis=0)
    frame = pd.DataFrame(
        {
            "recency": np.ceil(np.exp(4 + 0.8 * base[:, 0])),
            "frequency": 1.0 + luck.poisson(np.exp(1 + 0.7 * base[:, 1])),
            "monetary": np.exp(5 + 0.8 * base[:, 2]).round(2),
        }
    )
    for place in range(others):
        column = base[:, 3 + place]
        frame[f"x{place}"] = (np.exp(0.6 * column) if place % 2 else 8 + column).round(3) * 10 ** (
            place % 3
        )
    frame["member"] = np.where(base[:, 0] + luck.standard_normal(rows) > 0, "Yes", "No")
    frame["region"] = luck.choice(["north", "south", "west"], rows)
    return frame


def z(values):
    return preprocessing.scale(np.asarray(values, float))


def numbers(frame):
    return frame.select_dtypes("number")


def some(frame, luck):
    names = numbers(frame).columns
    return frame[luck.choice(names, luck.integers(2, min(len(names), 9)), replace=False)]


def kmeans(points, luck):
    return KMeans(luck.integers(3, 7), n_init=luck.choice([1, 10]), random_state=0).fit_predict(
        points
    )


def imputed(frame, luck):
    used = list(some(frame, luck))
    frame.loc[luck.random(len(frame)) < 0.1, used[0]] = np.nan
    fill = [frame[used[0]].median(), frame[used[0]].mean(), 0][luck.integers(3)]
    return kmeans(z(frame[used].fillna(fill)), luck)


def capped(frame, luck):
    used = some(frame, luck)
    low, high = used.quantile(0.25), used.quantile(0.75)
    by_iqr = low - 1.5 * (high - low), high + 1.5 * (high - low)
    bounds = [by_iqr, (used.quantile(0.01), used.quantile(0.99))][luck.integers(2)]
    return kmeans(z(used.clip(*bounds, axis=1)), luck)


def scaled_before_removal(frame, luck):
    points = z(some(frame, luck))
    labels, kept = np.full(len(frame), None), (np.abs(points) < 2).all(axis=1)
    labels[kept] = kmeans(points[kept], luck)
    return labels


def with_outliers(frame, luck):
    used = some(frame, luck)
    labels, kept = np.full(len(frame), "Outlier"), (np.abs(z(used)) < 2.5).all(axis=1)
    labels[kept] = kmeans(z(used[kept]), luck)
    return labels


def scores(frame, luck):
    steps = luck.choice([3, 4, 5])
    r, f, m = (pd.qcut(frame[name].rank(method="first"), steps, labels=False) + 1 for name in RFM)
    r = steps + 1 - r
    if luck.random() < 0.5:
        frame[["r_score", "f_score", "m_score"]] = np.c_[r, f, m]
    if luck.random() < 0.4:
        return np.digitize(r + f + m, [1.5 * steps, 2 * steps, 2.5 * steps])
    best = (r >= steps - 1) & (f >= steps - 1) & (m >= steps - 1)
    return np.select(
        [best, f == steps, r == steps, (r <= 2) & (m >= 3), r == 1], list("ABCDE"), "F"
    )


def thresholds(frame, luck):
    days, amount = luck.choice([45, 60, 100]), luck.choice([100, 200, 250])
    active, rich = frame["recency"] <= days, frame["monetary"] > amount
    return np.select(
        [active & rich, active & (frame["frequency"] >= 3), active, rich], list("ABCD"), "E"
    )


def coded(frame, luck):
    used = pd.concat([some(frame, luck), frame["member"] == "Yes", frame["region"]], axis=1)
    # With as few clusters as regions, the labels would only be other names for the regions.
    points = z(pd.get_dummies(used, drop_first=luck.random() < 0.5))
    return KMeans(luck.integers(4, 8), random_state=0).fit_predict(points)


def other_scaling(frame, luck):
    how = [preprocessing.minmax_scale, preprocessing.robust_scale, np.asarray][luck.integers(3)]
    return kmeans(how(some(frame, luck)), luck)


def mixed_logs(frame, luck):
    return kmeans(
        z(some(frame, luck).apply(lambda x: np.log1p(x) if luck.random() < 0.5 else x)), luck
    )


def components(frame, luck):
    used = numbers(frame).drop(columns=luck.choice(numbers(frame).columns, luck.integers(3)))
    return kmeans(PCA(luck.integers(2, 4)).fit_transform(z(used)), luck)


def ward(frame, luck):
    used = [numbers(frame), frame[RFM], np.log1p(frame[RFM])][luck.integers(3)]
    return AgglomerativeClustering(luck.integers(3, 6)).fit_predict(z(used))


def mixture(frame, luck):
    used = [numbers(frame), frame[RFM]][luck.integers(2)]
    return GaussianMixture(luck.integers(2, 5), random_state=0).fit_predict(z(used))


RECIPES = {
    "some columns": lambda frame, luck: kmeans(z(some(frame, luck)), luck),
    "logs": mixed_logs,
    "powers": lambda frame, luck: kmeans(preprocessing.power_transform(some(frame, luck)), luck),
    "other scalings": other_scaling,
    "yes/no and categories": coded,
    "imputed": imputed,
    "capped": capped,
    "scaled before rows were removed": scaled_before_removal,
    "an Outlier segment": with_outliers,
    "principal components": components,
    "Ward": ward,
    "Gaussian mixture": mixture,
    "quantile scores": scores,
    "fixed thresholds": thresholds,
}


def shuffled(frame, luck):
    return luck.permutation(kmeans(z(frame[RFM]), luck))


def from_a_missing_column(frame, luck):
    """The column decides the segment of at least a tenth of the customers."""
    while True:
        full = frame.assign(monetary=np.exp(5 + 0.8 * luck.standard_normal(len(frame))).round(2))
        other = full.assign(monetary=luck.permutation(full["monetary"]))
        if luck.random() < 0.5:
            model = KMeans(luck.integers(2, 6), n_init=3, random_state=0).fit(z(np.log(full[RFM])))
            labels, moved = model.labels_, model.predict(z(np.log(other[RFM])))
        else:
            seed, rule = luck.integers(99), [scores, thresholds][luck.integers(2)]
            labels, moved = (
                rule(each.copy(), np.random.default_rng(seed)) for each in (full, other)
            )
        if np.mean(labels != moved) >= 0.1:
            del frame["monetary"]
            return labels
