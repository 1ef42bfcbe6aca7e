"""The seven steps. Step 1, the check, has made the `customers`: see `customers.check`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from segaudit.checks import scoring
from segaudit.checks.delivered import reproduce
from segaudit.checks.geometry import Geometry
from segaudit.checks.later import Placed, place
from segaudit.customers.later import LaterFile
from segaudit.customers.model import Customers
from segaudit.protocol.model import Protocol
from segaudit.recipes.choice import OwnCode, recipe_for
from segaudit.recipes.contract import Prepared
from segaudit.resampling.evidence import Evidence
from segaudit.resampling.progress import Progress
from segaudit.resampling.schedule import Schedule
from segaudit.resampling.tasks import Setup
from segaudit.resampling.workers import Workers
from segaudit.result import Judgement, Reproduction, Solution, Variant


@dataclass(frozen=True)
class Outcome:
    solutions: list[Solution]
    variants: list[Variant]
    delivered: Reproduction | None
    evidence: Evidence
    geometry: Geometry
    prepared: Prepared
    setup: Setup
    copies: list[list[int]]  # the variables that are permuted together
    placed: Placed | None


def seven_steps(
    customers: Customers,
    protocol: Protocol,
    code: OwnCode | None,
    workers: Workers,
    progress: Progress,
    later: LaterFile | None = None,
) -> Outcome:
    variables, ks, evidence = customers.variables, list(protocol.k), Evidence()

    # 2. Fill, cap, transform and scale, once.
    recipe = recipe_for(protocol, code)
    prepared = recipe.prepare(variables)
    copies = customers.copies if protocol.copies == "together" and recipe.has_reference else []
    order, recipe = customers.variable_order, recipe.tried_on(prepared, ks)
    setup = Setup(protocol, recipe, workers.stop, order, _shuffles(order, copies))

    # Delivered segments stand in for step 4, but only if the recipe reproduces them.
    delivered = None
    if customers.labels is not None:
        delivered, partition = reproduce(customers, prepared, setup, workers, progress)
        evidence.partitions[len(customers.names)] = partition
        if not delivered.reproduced:
            ks.remove(len(customers.names))

    # 3. Permute. 4. Partition. 5. Resample.
    schedule = Schedule(variables, prepared, setup, workers, progress)
    placed = None
    if later and (followed := protocol.followed_k) and followed in ks:
        # At once, so that a customer whom the model cannot place is refused before the long work.
        placed = place(later, schedule.partition(evidence, followed), prepared, setup)
    schedule.gather(evidence, ks, [protocol, *map(protocol.for_variant, protocol.variants)])
    geometry = Geometry(prepared, evidence.partitions, protocol.seed)

    def settled(k: int, drawn: Protocol, whole: bool = False) -> tuple[Protocol, Judgement]:
        """A close call at the proposed k doubles its resamples, as far as is declared."""
        progress.check()
        while True:
            judgement = scoring.judge(k, evidence, geometry.shape(k).has_all_gaps, drawn, whole)
            may_grow = drawn.pursues(k) and drawn.resamples < drawn.max_resamples
            if not (judgement.borderline and may_grow):
                return drawn, judgement
            drawn = drawn.with_resamples(min(2 * drawn.resamples, drawn.max_resamples))
            schedule.gather(evidence, [k], [drawn])

    # 6. Average. 7. Judge.
    solutions, variants = [], []
    for k in ks:
        grown, judgement = settled(k, protocol)
        solutions.append(scoring.solution(judgement, evidence, geometry, customers, grown))
    for name in protocol.variants:
        judgements = [settled(k, protocol.for_variant(name), name == "ari")[1] for k in ks]
        variants.append(scoring.variant(name, judgements, solutions, protocol))
    return Outcome(
        solutions, variants, delivered, evidence, geometry, prepared, setup, copies, placed
    )


def _shuffles(order: Sequence[int], copies: list[list[int]]) -> tuple[int, ...]:
    """Each variable takes the shuffle of its place in the order; copies share their first one."""
    places = np.argsort(order)
    for group in copies:
        places[group] = places[group].min()
    return tuple(places.tolist())
