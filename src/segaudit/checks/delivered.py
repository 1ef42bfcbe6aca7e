"""Does the recipe reproduce the delivered labels?"""

from collections.abc import Sequence

import numpy as np

from segaudit.customers.model import Customers
from segaudit.numerics import segments
from segaudit.recipes.contract import Model, Prepared
from segaudit.recipes.matching import Agreement, match
from segaudit.resampling import tasks
from segaudit.resampling.progress import Progress
from segaudit.resampling.tasks import DATA, Partition, Setup
from segaudit.resampling.workers import Workers, result_of
from segaudit.result import DeliveredSegment, Reproduction


def _match(
    customers: Prepared, labels: np.ndarray, names: Sequence[str], setup: Setup
) -> tuple[Model, Agreement]:
    with tasks.naming_failures(len(names)):
        return match(setup.recipe, customers, setup.whole_file(DATA, customers.rows), labels, names)


def _excess(customers: Prepared, labels: np.ndarray, k: int, setup: Setup) -> float | None:
    """How far the delivered sum of squares lies above the recipe's own best, as a share of that."""
    (own,) = tasks.partition(customers, setup, DATA, [k])
    space, weights = own.model and own.model.space(customers), customers.weights
    return segments.excess(space.points, labels, own.labels, k, weights) if space else None


def reproduce(
    customers: Customers, prepared: Prepared, setup: Setup, workers: Workers, progress: Progress
) -> tuple[Reproduction, Partition]:
    labels, k = customers.labels, len(customers.names)
    assert labels is not None
    given = workers.share(prepared), workers.share(labels)
    model, found = result_of(workers.submit(_match, *given, customers.names, setup), progress)
    excess = None
    if found.holds and model.by_nearest_mean:
        excess = result_of(workers.submit(_excess, *given, k, setup), progress)
    members = [np.flatnonzero(labels == place) for place in range(k)]
    reproduction = Reproduction(
        reproduced=found.holds,
        measure=found.measure,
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
    return reproduction, Partition(labels, model, customers.names)
