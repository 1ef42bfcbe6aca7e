"""The one place where a declaration becomes a recipe."""

from dataclasses import dataclass
from typing import Any

from segaudit.errors import refusal
from segaudit.protocol.sections import RecipeSection
from segaudit.recipes.clustering import Clustering
from segaudit.recipes.contract import Recipe
from segaudit.recipes.kmeans.method import KMeans
from segaudit.recipes.mixture import GaussianMixture
from segaudit.recipes.rules import Rules
from segaudit.recipes.ward import Ward


@dataclass(frozen=True)
class OwnCode:
    """A `clusterer` or a `model`. It is passed in Python, since protocol files never hold code."""

    code: Any
    made_the_labels: bool = False


def recipe_for(declared: RecipeSection, own: OwnCode | None = None) -> Recipe:
    placing = declared.assign, declared.noise_labels
    if declared.method == "kmeans":
        limits = declared.starts, declared.whole_file_starts, declared.max_steps
        return Clustering(declared, KMeans(declared.start == "farthest-first", *limits))
    if declared.by_rules:
        return Rules(declared)
    if declared.method == "ward":
        return Clustering(declared, Ward(declared.assign))
    if declared.method == "gmm":
        return Clustering(declared, GaussianMixture())
    from segaudit.recipes import estimator, own_model  # these load scikit-learn

    if own is None:
        keyword = "model" if declared.takes_raw_rows else "clusterer"
        raise refusal("clusterer-absent", keyword=keyword)
    if declared.takes_raw_rows:
        return own_model.OwnModel(own.code, declared.variable_names, own.made_the_labels, *placing)
    is_estimator = hasattr(own.code, "fit") or hasattr(own.code, "fit_predict")
    kind = estimator.Estimator if is_estimator else estimator.Function
    return Clustering(declared, kind(own.code, *placing))
