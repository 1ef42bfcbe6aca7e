"""Around the seven steps: the workers that they run on, and the record of what they found."""

import platform
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import numpy as np

from segaudit.checks import profiles, scoring
from segaudit.checks.borders import borders
from segaudit.checks.cautions import cautions
from segaudit.checks.later import Placed, afresh, later_period, level_shifts
from segaudit.checks.seal_history import seal_history
from segaudit.customers.later import LaterFile
from segaudit.customers.model import Customers
from segaudit.diagnosis import Diagnosis
from segaudit.errors import refusal, require_extra
from segaudit.messages import message
from segaudit.numerics.compiled import on_compile
from segaudit.protocol.model import Protocol
from segaudit.protocol.seal import Lock, now
from segaudit.recipes.choice import OwnCode, recipe_for
from segaudit.recipes.contract import Space
from segaudit.resampling.progress import Progress
from segaudit.resampling.workers import Workers, result_of, threads
from segaudit.result import Judgement, LaterPeriod, Record, Try
from segaudit.steps import Outcome, seven_steps
from segaudit.version import VERSION

# In a smaller file a compiled fit is over before another thread has woken up.
LEAST_CELLS_FOR_THREADS = 400
ROWS_TO_SEE_GAPS = 2000


@dataclass(frozen=True)
class Rows:
    """What is known of single customers. It stays in memory and is no part of a stored result."""

    customers: Customers  # in the order audited
    space: Space | None
    names: tuple[str, ...]
    labels: np.ndarray | None
    votes: np.ndarray | None
    placed: Placed | None
    partitions: dict[int, np.ndarray]  # the labels at every k
    rivals: Sequence[tuple[Customers, Protocol]]


def run_audit(
    customers: Customers,
    protocol: Protocol,
    lock: Lock | None = None,
    *,
    own: OwnCode | None = None,
    rivals: Sequence[tuple[Customers, Protocol]] = (),
    later: LaterFile | None = None,
    diagnose: bool = False,
    thread_count: int | None = None,
    scheduler: Any = None,
    progress: Progress | None = None,
) -> tuple[Record, Rows]:
    """All customers are `arranged`."""
    began, progress = time.monotonic(), progress or Progress()
    with ExitStack() as stack:
        stack.enter_context(on_compile(progress.note_compiling))
        recipe = recipe_for(protocol, own)
        if recipe.compiled and customers.values.size < LEAST_CELLS_FOR_THREADS:
            thread_count = 1
        workers = _workers(stack, thread_count, scheduler, progress)
        if recipe.foreign:
            from segaudit.resampling.own_code_workers import for_own_code  # loads scikit-learn

            workers = stack.enter_context(for_own_code(workers, progress))
        progress.check()
        outcome = seven_steps(customers, protocol, own, workers, progress, later)
        rows = _rows(customers, protocol, outcome, rivals)
        period = _later_period(rows, outcome, lock, workers, progress)
        is_reproduced = bool(outcome.delivered and outcome.delivered.reproduced)
        judged = [_rival(*rival, own, workers, progress) for rival in rivals if is_reproduced]
        tries: list[Try] = []
        for each in outcome.solutions:
            if diagnose and each.k == protocol.proposed and each.flag != "STABLE":
                diagnosis = Diagnosis(customers, protocol, own, workers, progress)
                tries += diagnosis.tries(each, outcome.evidence)
    names = protocol.variable_names
    # The closest of a search that failed says nothing about how the segments were made.
    is_known = not (protocol.inferred and outcome.delivered and not is_reproduced)
    record = Record(
        verdict=scoring.verdict([*outcome.solutions, *judged], protocol),
        proposed=protocol.proposed,
        customers=len(customers.values),
        exploratory=lock is None,
        solutions=tuple(outcome.solutions),
        variants=tuple(outcome.variants),
        delivered=outcome.delivered,
        rivals=tuple(judged),
        borders=borders(
            outcome.prepared, outcome.evidence.partitions[protocol.k[0]], protocol.seed
        ),
        copies=tuple(tuple(names[place] for place in group) for group in outcome.copies),
        diagnosis=tuple(tries),
        splits=scoring.splits(rows.partitions),
        later=period,
        cautions=(
            *(cautions(customers, rows.space, outcome.solutions, protocol) if is_known else ()),
            *(level_shifts(customers, later.customers, protocol) if later and period else ()),
            *([message("caution-later-not-compared")] if later and not period else ()),
        ),
        overall=profiles.profile(customers, slice(None), protocol),
        scales=profiles.scales(customers, protocol),
        total_value=None if customers.worth is None else float(customers.worth.sum()),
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
    return record, rows


def _rival(
    customers: Customers,
    protocol: Protocol,
    own: OwnCode | None,
    workers: Workers,
    progress: Progress,
) -> Judgement:
    solutions = seven_steps(customers, protocol, own, workers, progress).solutions
    if not solutions:
        raise refusal("rival-not-reproduced", names=protocol.variable_names)
    return Judgement(**solutions[0].model_dump(include=set(Judgement.model_fields)))


def _later_period(
    rows: Rows, outcome: Outcome, lock: Lock | None, workers: Workers, progress: Progress
) -> LaterPeriod | None:
    if not rows.placed or rows.labels is None:
        return None
    k, later = len(rows.names), workers.share(rows.placed.file.customers.variables)
    # A much smaller file would miss gaps that are still there.
    is_large = len(rows.placed.labels) >= min(len(rows.labels) / 2, ROWS_TO_SEE_GAPS)
    had_gaps = is_large and outcome.geometry.shape(k).has_all_gaps
    fresh = result_of(workers.submit(afresh, later, outcome.setup, k, had_gaps), progress)
    period = later_period(rows.customers, rows.labels, rows.placed, *fresh)
    return period.model_copy(update={"sealed": bool(lock and lock.seals[-1].later)})


def _rows(
    customers: Customers,
    protocol: Protocol,
    outcome: Outcome,
    rivals: Sequence[tuple[Customers, Protocol]],
) -> Rows:
    followed, evidence = protocol.followed_k, outcome.evidence
    space = outcome.geometry.space(followed or protocol.k[0])
    partitions = {each.k: evidence.partitions[each.k].labels for each in outcome.solutions}
    names, labels, votes = customers.names, customers.labels, None
    if shown := next((each for each in outcome.solutions if each.k == followed), None):
        names = tuple(segment.name for segment in shown.segments)
        labels, votes = partitions[shown.k], evidence.votes
    return Rows(customers, space, names, labels, votes, outcome.placed, partitions, rivals)


def _workers(
    stack: ExitStack, thread_count: int | None, scheduler: Any, progress: Progress
) -> Workers:
    if scheduler is None:
        return stack.enter_context(threads(thread_count))
    require_extra("dask")
    from segaudit.resampling.dask_workers import dask_workers

    return stack.enter_context(dask_workers(scheduler, progress))


def _versions() -> dict[str, str]:
    names = ("numpy", "numba", "polars", "scipy", "sklearn", "distributed")
    own = {"segaudit": VERSION, "python": platform.python_version()}
    return own | {name: sys.modules[name].__version__ for name in names if name in sys.modules}
