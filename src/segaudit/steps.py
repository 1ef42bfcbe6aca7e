"""The seven steps. Step 1, the check, has made the `customers`: see `customers.check`."""

from dataclasses import dataclass

from segaudit.checks import scoring
from segaudit.checks.delivered import reproduce
from segaudit.checks.geometry import Geometry
from segaudit.customers.model import Customers
from segaudit.protocol.model import Protocol
from segaudit.recipes.choice import OwnCode, recipe_for
from segaudit.recipes.contract import Prepared
from segaudit.resampling.evidence import Evidence
from segaudit.resampling.progress import Progress
from segaudit.resampling.schedule import Schedule
from segaudit.resampling.tasks import Setup
from segaudit.resampling.workers import Workers
from segaudit.result import Reproduction, Solution, Variant


@dataclass(frozen=True)
class Outcome:
    solutions: list[Solution]
    variants: list[Variant]
    delivered: Reproduction | None
    evidence: Evidence
    geometry: Geometry
    prepared: Prepared


def seven_steps(
    customers: Customers,
    protocol: Protocol,
    own: OwnCode | None,
    workers: Workers,
    progress: Progress,
) -> Outcome:
    variables, ks, evidence = customers.variables, list(protocol.k), Evidence()

    # 2. Fill, cap, transform and scale, once.
    recipe = recipe_for(protocol, own)
    prepared = recipe.prepare(variables)
    setup = Setup(protocol, recipe.tried_on(prepared, ks), workers.stop)

    # Delivered segments stand in for step 4, but only if the recipe reproduces them.
    delivered = None
    if customers.labels is not None:
        delivered, partition = reproduce(customers, prepared, setup, workers, progress)
        evidence.partitions[len(customers.names)] = partition
        if not delivered.reproduced:
            ks.remove(len(customers.names))

    # 3. Permute. 4. Partition. 5. Resample.
    schedule = Schedule(variables, prepared, setup, workers, progress)
    schedule.gather(evidence, ks, [protocol, *map(protocol.for_variant, protocol.variants)])

    # 6. Average. 7. Judge.
    geometry, solutions = Geometry(prepared, evidence.partitions, protocol.seed), []
    for k in ks:
        progress.check()
        solutions.append(scoring.solution(k, evidence, geometry, customers, protocol))
    variants = [scoring.variant(name, evidence, solutions, protocol) for name in protocol.variants]
    return Outcome(solutions, variants, delivered, evidence, geometry, prepared)
