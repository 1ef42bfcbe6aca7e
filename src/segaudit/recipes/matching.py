"""Does a recipe reproduce delivered labels?"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from segaudit.numerics import agreement
from segaudit.recipes.contract import Draw, Model, Prepared, Recipe

LEAST_OVERALL, LEAST_PER_SEGMENT, LEAST_JACCARD = 0.99, 0.95, 0.95


@dataclass(frozen=True)
class Agreement:
    """Shares of customers, overall and in each segment; or, for `jaccard`, that index."""

    measure: str
    share: float
    by_segment: list[float]

    @classmethod
    def of_customers(cls, measure: str, agreeing: np.ndarray, sizes: np.ndarray) -> "Agreement":
        return cls(measure, float(agreeing.sum() / sizes.sum()), (agreeing / sizes).tolist())

    @property
    def holds(self) -> bool:
        if self.measure == "jaccard":
            return self.share >= LEAST_JACCARD
        return self.share >= LEAST_OVERALL and min(self.by_segment) >= LEAST_PER_SEGMENT


def match(
    recipe: Recipe, customers: Prepared, draw: Draw, labels: np.ndarray, names: Sequence[str]
) -> tuple[Model, Agreement]:
    model, k = recipe.model_of(customers, draw, labels, names), len(names)
    own = model.segment_names or names
    table = agreement.cross_table(labels, k, model.labels, customers.weights, at_least=len(own))
    if model.segment_names is None and not model.by_nearest_mean:
        each = agreement.best_jaccard(table)
        return model, Agreement("jaccard", float(each.min()), each.tolist())
    agreeing = [
        table[n, list(own).index(name)] if name in own else 0 for n, name in enumerate(names)
    ]
    measure = "nearest-mean" if model.by_nearest_mean else "same-name"
    return model, Agreement.of_customers(measure, np.array(agreeing), table[:k].sum(axis=1))
