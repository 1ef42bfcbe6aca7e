"""The seven steps. Step 1, the check, has made `customers`; see `segaudit.customers.check`."""

import platform
import sys
import time
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import numpy as np

from segaudit.customers.model import Customers
from segaudit.errors import require_extra
from segaudit.method import features, gap
from segaudit.method.compiled import on_compile
from segaudit.pipeline import scoring
from segaudit.pipeline.cautions import cautions
from segaudit.pipeline.delivered import reproduce
from segaudit.pipeline.history import seal_history
from segaudit.protocol.model import Protocol
from segaudit.protocol.seal import Lock, now
from segaudit.result import Record
from segaudit.run.progress import Progress
from segaudit.run.schedule import Schedule
from segaudit.run.tasks import Setup, clusterer_for
from segaudit.run.workers import Workers, threads
from segaudit.version import VERSION


@dataclass(frozen=True)
class Rows:
    """What is known of single customers. It stays in memory and is no part of a stored result."""

    customers: Customers  # in the order audited
    points: np.ndarray
    names: tuple[str, ...]
    labels: np.ndarray | None
    votes: np.ndarray | None


def run_audit(
    customers: Customers,
    protocol: Protocol,
    lock: Lock | None = None,
    *,
    clusterer: Any = None,
    thread_count: int | None = None,
    scheduler: Any = None,
    progress: Progress | None = None,
) -> tuple[Record, Rows]:
    """`customers` are `arranged`."""
    began, progress = time.monotonic(), progress or Progress()
    with ExitStack() as stack:
        stack.enter_context(on_compile(progress.note_compiling))
        method = clusterer_for(protocol, clusterer)
        workers = _workers(stack, protocol, thread_count, scheduler)
        progress.check()

        # Delivered labels stand in for step 4, but only if the recipe reproduces them.
        reproduction, delivered, ks = None, {}, list(protocol.k)
        if customers.labels is not None:
            reproduction, protocol = reproduce(
                customers, Setup(protocol, method, workers.stop), workers, progress
            )
            if reproduction.reproduced:
                delivered[len(customers.names)] = customers.labels
            else:
                ks.remove(len(customers.names))

        # 2. Transform and scale.
        points = features.scaled(customers.values, protocol.transforms, protocol.scale)
        # 3. Permute. 4. Partition. 5. Resample.
        setup = Setup(protocol, method, workers.stop)
        rebuilt = Schedule(points, ks, setup, workers, progress).run(delivered)

        # 6. Average. 7. Judge.
        smooth = gap.spread_ties(points, protocol.seed) if ks else None
        solutions = []
        for k in ks:
            progress.check()
            solutions.append(scoring.solution(k, rebuilt, customers, points, smooth, protocol))

    verdict = scoring.verdict(solutions, protocol)
    shown = next((solution for solution in solutions if solution.k == protocol.followed_k), None)
    record = Record(
        verdict=verdict,
        proposed=protocol.proposed,
        customers=len(points),
        exploratory=lock is None,
        solutions=tuple(solutions),
        variants=tuple(
            scoring.variant(name, rebuilt, solutions, protocol) for name in protocol.variants
        ),
        delivered=reproduction,
        splits=scoring.splits(rebuilt.partitions),
        cautions=tuple(cautions(customers, points, solutions, protocol)),
        overall=scoring.profile(customers.values, slice(None), protocol),
        protocol=protocol,
        seals=seal_history(lock),
        source=customers.source,
        labels_source=customers.labels_source,
        data_digest=customers.source_digest,
        reading=customers.reading,
        dropped_rows=customers.dropped_rows,
        dropped_value_share=customers.dropped_value_share,
        created=now(),
        seconds=time.monotonic() - began,
        versions=_versions(),
    )
    if shown is None:
        return record, Rows(customers, points, customers.names, customers.labels, None)
    names = tuple(segment.name for segment in shown.segments)
    return record, Rows(customers, points, names, rebuilt.partitions[shown.k], rebuilt.votes)


def _workers(
    stack: ExitStack, protocol: Protocol, thread_count: int | None, scheduler: Any
) -> Workers:
    if protocol.method in ("gmm", "custom"):
        from segaudit.clusterers.estimator import one_thread_per_fit

        # Some limits are global. Held here, they cannot be lifted by whichever fit ends first.
        stack.enter_context(one_thread_per_fit())
    if scheduler is None:
        return stack.enter_context(threads(thread_count))
    require_extra("dask")
    from segaudit.run.cluster import cluster

    return stack.enter_context(cluster(scheduler))


def _versions() -> dict[str, str]:
    loaded = (
        name
        for name in ("numpy", "numba", "polars", "sklearn", "distributed")
        if name in sys.modules
    )
    own = {"segaudit": VERSION, "python": platform.python_version()}
    return own | {name: sys.modules[name].__version__ for name in loaded}
