"""Does the declared recipe reproduce the delivered labels? If not, does another?"""

from dataclasses import dataclass

import numpy as np

from segaudit.clusterers.contract import Points
from segaudit.customers.model import Customers
from segaudit.errors import Refusal
from segaudit.method import agreement, features, recipes, segments
from segaudit.method.recipes import Recipe
from segaudit.protocol.model import Protocol
from segaudit.result import DeliveredSegment, FoundRecipe, Reproduction
from segaudit.run import tasks
from segaudit.run.progress import Progress
from segaudit.run.tasks import DATA, Setup
from segaudit.run.workers import Workers, in_order

# So many of the screened recipes are checked on all customers.
CONFIRMED = 12


@dataclass(frozen=True)
class Match:
    recipe: Recipe
    share: float
    by_segment: list[float]
    holds: bool


def _match(values: np.ndarray, labels: np.ndarray, k: int, recipe: Recipe, setup: Setup) -> Match:
    points = Points(features.scaled(values, *recipe))
    if setup.protocol.method == "kmeans":
        nearest = points.nearest(segments.means(points.values, labels, k))
        agreeing = np.bincount(labels[nearest == labels], minlength=k)
        share, each = agreeing.sum() / len(labels), agreeing / segments.sizes(labels, k)
        holds = share >= recipes.LEAST_OVERALL and each.min() >= recipes.LEAST_PER_SEGMENT
    else:
        (fitted,) = tasks.partition_whole(points, setup, DATA, [k])
        each = agreement.best_jaccard(agreement.cross_table(labels, k, fitted))
        share, holds = each.min(), each.min() >= recipes.LEAST_JACCARD
    return Match(recipe, float(share), each.tolist(), bool(holds))


def _match_if_fits(
    values: np.ndarray, labels: np.ndarray, k: int, recipe: Recipe, setup: Setup
) -> Match | None:
    """A recipe that is merely being tried may fail to fit; that only rules it out."""
    try:
        return _match(values, labels, k, recipe, setup)
    except Refusal:
        return None


def _excess(
    values: np.ndarray, labels: np.ndarray, k: int, recipe: Recipe, setup: Setup
) -> float | None:
    points = features.scaled(values, *recipe)
    (fitted,) = tasks.partition_whole(Points(points), setup, DATA, [k])
    theirs, ours = (
        segments.within_sum_of_squares(points, each, segments.means(points, each, k))
        for each in (labels, fitted)
    )
    return theirs / ours - 1 if ours else None


def reproduce(
    customers: Customers, setup: Setup, workers: Workers, progress: Progress
) -> tuple[Reproduction, Protocol]:
    """The check's outcome, and the protocol to go on with: declared, or found by search."""
    protocol, labels, k = setup.protocol, customers.labels, len(customers.names)
    assert labels is not None
    given = workers.share(customers.values), workers.share(labels), k
    declared = Recipe(protocol.transforms, protocol.scale)
    (match,) = in_order(workers, [(_match, *given, declared, setup)], progress)
    found: list[Match] = []
    if not match.holds:
        (screened,) = in_order(workers, [(recipes.candidates, *given)], progress)
        tried = in_order(
            workers, [(_match_if_fits, *given, r, setup) for r in screened[:CONFIRMED]], progress
        )
        ranked = sorted(filter(None, tried), key=lambda each: -each.share)
        found = [each for each in ranked if each.holds] or ranked[:1]
    adopted = bool(protocol.find_recipe and found and found[0].holds)
    if adopted:
        match, protocol = found[0], protocol.with_recipe(*found[0].recipe)
    excess = None
    if match.holds and protocol.method == "kmeans":
        (excess,) = in_order(workers, [(_excess, *given, match.recipe, setup)], progress)
    members = [np.flatnonzero(labels == place) for place in range(k)]
    reproduction = Reproduction(
        reproduced=match.holds,
        measure="nearest-mean" if protocol.method == "kmeans" else "jaccard",
        share=match.share,
        segments=tuple(
            DeliveredSegment(
                name=name, size=len(own), reproduced=share, value_share=customers.value_of(own)[1]
            )
            for name, own, share in zip(customers.names, members, match.by_segment, strict=True)
        ),
        recipes=tuple(
            FoundRecipe(
                transforms=dict(zip(protocol.variable_names, each.recipe.transforms, strict=True)),
                scale=each.recipe.scale,
                share=each.share,
                consistent=each.holds,
            )
            for each in found
        ),
        recipe_adopted=adopted,
        excess_within_ss=excess,
    )
    return reproduction, protocol
