"""Does the recipe reproduce the delivered labels?"""

from dataclasses import dataclass

import numpy as np

from segaudit.customers.model import Customers
from segaudit.errors import Refusal
from segaudit.numerics import agreement, segments
from segaudit.recipes.choice import OwnCode, recipe_for
from segaudit.recipes.contract import Model, Prepared, Variables
from segaudit.recipes.screen import candidates
from segaudit.resampling import tasks
from segaudit.resampling.progress import Progress
from segaudit.resampling.tasks import DATA, Partition, Setup
from segaudit.resampling.workers import Workers, in_order, result_of
from segaudit.result import DeliveredSegment, FoundRecipe, Reproduction

LEAST_OVERALL, LEAST_PER_SEGMENT, LEAST_JACCARD = 0.99, 0.95, 0.95


@dataclass(frozen=True)
class Match:
    model: Model
    share: float
    by_segment: list[float]
    holds: bool


def match(customers: Prepared, labels: np.ndarray, k: int, setup: Setup) -> Match:
    with tasks.naming_failures(k):
        model = setup.recipe.model_of(customers, setup.whole_file(DATA, customers.rows), labels, k)
    table = agreement.cross_table(labels, k, model.labels, customers.weights, at_least=k)
    if model.by_nearest_mean:
        agreeing = np.diag(table)[:k]
        share, each = agreeing.sum() / table.sum(), agreeing / table[:k].sum(axis=1)
        holds = share >= LEAST_OVERALL and each.min() >= LEAST_PER_SEGMENT
    else:
        each = agreement.best_jaccard(table)
        share, holds = each.min(), each.min() >= LEAST_JACCARD
    return Match(model, float(share), each.tolist(), bool(holds))


def _excess(customers: Prepared, labels: np.ndarray, k: int, setup: Setup) -> float | None:
    """How far the delivered sum of squares lies above the recipe's own best, as a share of that."""
    (own,) = tasks.partition(customers, setup, DATA, [k])
    space, weights = own.model and own.model.space(customers), customers.weights
    if not space:
        return None
    theirs, ours = (
        segments.within_sum_of_squares(
            space.points, each, segments.means(space.points, each, k, weights), weights
        )
        for each in (labels, own.labels)
    )
    return theirs / ours - 1 if ours else None


def reproduce(
    customers: Customers, prepared: Prepared, setup: Setup, workers: Workers, progress: Progress
) -> tuple[Reproduction, Partition]:
    labels, k = customers.labels, len(customers.names)
    assert labels is not None
    given = workers.share(prepared), workers.share(labels), k, setup
    found, excess = result_of(workers.submit(match, *given), progress), None
    if found.holds and found.model.by_nearest_mean:
        excess = result_of(workers.submit(_excess, *given), progress)
    members = [np.flatnonzero(labels == place) for place in range(k)]
    reproduction = Reproduction(
        reproduced=found.holds,
        measure="nearest-mean" if found.model.by_nearest_mean else "jaccard",
        share=found.share,
        segments=tuple(
            DeliveredSegment(
                name=name, size=len(own), reproduced=share, value_share=customers.value_of(own)[1]
            )
            for name, own, share in zip(customers.names, members, found.by_segment, strict=True)
        ),
        recipes=(),
        recipe_adopted=False,
        excess_within_ss=excess,
    )
    return reproduction, Partition(labels, found.model)


def _tried(variables: Variables, labels: np.ndarray, k: int, setup: Setup) -> FoundRecipe | None:
    try:
        found = match(setup.recipe.prepare(variables), labels, k, setup)
    except Refusal:  # a recipe that is merely being tried may fail to fit
        return None
    transforms = dict(zip(setup.protocol.variable_names, setup.protocol.transforms, strict=True))
    return FoundRecipe(
        transforms=transforms, scale=setup.protocol.scale, share=found.share, consistent=found.holds
    )


def other_recipes(
    customers: Customers, setup: Setup, own: OwnCode | None, workers: Workers, progress: Progress
) -> tuple[FoundRecipe, ...]:
    """Those among the other transforms and scalings that reproduce the labels, or the closest."""
    labels, k = customers.labels, len(customers.names)
    if labels is None or customers.levels or customers.frame or np.isnan(customers.values).any():
        return ()
    protocols = [
        setup.protocol.with_recipe(*r) for r in candidates(customers.values, labels, k)[:12]
    ]
    given = workers.share(customers.variables), workers.share(labels), k
    work = ((_tried, *given, Setup(p, recipe_for(p, own), setup.stop)) for p in protocols)
    ranked = sorted(filter(None, in_order(workers, work, progress)), key=lambda each: -each.share)
    return tuple([each for each in ranked if each.consistent] or ranked[:1])
