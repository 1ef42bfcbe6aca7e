"""Things that can make a right verdict misleading. Each names its evidence; none changes a flag."""

from collections.abc import Iterator

import numpy as np

from segaudit.customers.kinds import looks_like_id
from segaudit.customers.model import Customers
from segaudit.messages import Message, message
from segaudit.numerics import columns
from segaudit.protocol.model import Protocol
from segaudit.recipes.contract import Space
from segaudit.result import Solution

HANDFUL = 20
DOMINANT_SHARE = 0.8
SURVEY_ITEMS, SURVEY_SPAN, ROW_TOTAL_SHARE = 5, 10, 0.6


def cautions(
    customers: Customers, space: Space | None, solutions: list[Solution], protocol: Protocol
) -> Iterator[Message]:
    yield from _on_columns(customers, protocol)
    if not protocol.by_rules:
        yield from _on_kinship(customers, protocol)
    if space:
        yield from _on_distance(space)
    is_survey = not customers.levels and _is_survey(customers.values)
    for solution in solutions:
        if protocol.proposed in (None, solution.k):
            yield from _on_segments(solution, is_survey)


def _on_columns(customers: Customers, protocol: Protocol) -> Iterator[Message]:
    for name, column in zip(protocol.variable_names, customers.values.T, strict=True):
        if name in customers.levels or np.isnan(column).any():
            continue
        if looks_like_id(name, column):
            yield message("caution-id", name=name, count=len(column))
        elif customers.labels is not None and columns.follows_from(column, customers.labels):
            yield message("caution-repeats-labels", name=name)


def _on_segments(solution: Solution, is_survey: bool) -> Iterator[Message]:
    for segment in solution.segments:
        if segment.size < HANDFUL:
            yield message("caution-handful", k=solution.k, name=segment.name, size=segment.size)
    if is_survey and (share := _row_total_share(solution)) >= ROW_TOTAL_SHARE:
        yield message("caution-answer-style", k=solution.k, share=share)


def _on_kinship(customers: Customers, protocol: Protocol) -> Iterator[Message]:
    """Variables that say the same twice give a file a structure that is none of the customers'."""
    names, copies = protocol.variable_names, customers.copies
    for group in copies:
        yield message(f"caution-copies-{protocol.copies}", names=[names[place] for place in group])
    repeated = {names[place] for group in copies for place in group[1:]} | set(customers.levels)
    others = [place for place, name in enumerate(names) if name not in repeated]
    if derived := columns.derived(customers.values, others):
        yield message("caution-derived", names=[names[place] for place in derived])


def _on_distance(space: Space) -> Iterator[Message]:
    """Which variables make the distance? A component's variance goes to them by its loadings."""
    count = space.inputs.shape[1]
    variances = np.array([column.var() for column in space.points.T])
    loadings = np.square(space.mix(np.eye(count)) - space.mix(np.zeros((1, count))))
    by_column = (loadings / np.maximum(loadings.sum(axis=0), 1e-300) * variances).sum(axis=1)
    names, variable = np.unique(space.names, return_inverse=True)
    shares = np.bincount(variable, by_column) / (by_column.sum() or 1.0)
    if len(names) > 1 and shares.max() >= DOMINANT_SHARE:
        name = str(names[shares.argmax()])
        yield message("caution-dominant", name=name, share=float(shares.max()))
    varies = np.bincount(variable, [np.ptp(column) > 0 for column in space.inputs.T])
    if flat := names[varies == 0].tolist():
        yield message("caution-flattened", names=flat)


def _is_survey(values: np.ndarray) -> bool:
    return values.shape[1] >= SURVEY_ITEMS and all(
        np.nanmax(column) - np.nanmin(column) <= SURVEY_SPAN and not (column % 1 > 0).any()
        for column in values.T
    )


def _row_total_share(solution: Solution) -> float:
    """How much of the variation between segments lies in answering higher or lower throughout."""
    sizes = np.array([segment.size for segment in solution.segments])
    means = np.array(
        [[each.mean for each in segment.profile.values()] for segment in solution.segments], float
    )
    offsets = means - np.average(means, axis=0, weights=sizes)
    between = (sizes * np.square(offsets).mean(axis=1)).sum()
    return float((sizes * np.square(offsets.mean(axis=1))).sum() / between) if between else 0.0
