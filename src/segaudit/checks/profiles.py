"""Who is in a segment: each variable in its original units, as far as its values are known."""

from collections.abc import Iterator

import numpy as np

from segaudit import limits
from segaudit.customers.model import Customers
from segaudit.numerics import weighted
from segaudit.numerics.weighted import Weights
from segaudit.protocol.model import Protocol
from segaudit.result import Profile, Scale


def profile(
    customers: Customers, members: np.ndarray | slice, protocol: Protocol
) -> dict[str, Profile]:
    columns = _columns(customers, members, protocol)
    return {name: _typical(column, weights) for name, column, weights in columns}


def scales(customers: Customers, protocol: Protocol) -> dict[str, Scale]:
    found = {}
    for name, column, weights in _columns(customers, slice(None), protocol):
        if _counts(column, weights):
            spread, is_amount = weighted.variance(column, weights) ** 0.5, column.min() >= 0
            if name not in protocol.variable_names:
                found[name] = Scale(kind="category", spread=spread)
            elif is_amount and ((column == 0) | (column == 1)).all():
                found[name] = Scale(kind="yes-no", spread=spread)
            else:  # a few huge customers would make everyone else look average
                spread = min(spread, weighted.mean(column, weights)) if is_amount else spread
                found[name] = Scale(kind="number", spread=spread)
    return found


def _columns(
    customers: Customers, members: np.ndarray | slice, protocol: Protocol
) -> Iterator[tuple[str, np.ndarray, Weights]]:
    """A category has a column for each level, whose mean is the level's share; but none for a
    level so rare that it would name single customers."""
    weights = weighted.of_rows(customers.variables.weights, members)
    for place, name in enumerate(protocol.variable_names):
        column, own = customers.values[:, place][members], weights
        if customers.incomplete[place]:
            known = ~np.isnan(column)
            known &= known.sum() >= limits.LEAST_SHOWN  # or a few answers would stand for them all
            column, own = column[known], weighted.of_rows(weights, known)
        if name not in customers.levels:
            yield name, column, own
        elif len(customers.levels[name]) <= limits.LEVELS:
            everyone = customers.values[:, place]
            for number, level in enumerate(customers.levels[name]):
                if np.count_nonzero(everyone == number) >= limits.LEAST_SHOWN:
                    yield f"{name} = {level}", (column == number).astype(float), own


def _counts(column: np.ndarray, weights: Weights) -> bool:
    return bool(len(column) if weights is None else weights.sum())


def _typical(column: np.ndarray, weights: Weights) -> Profile:
    if not _counts(column, weights):
        return Profile(mean=None, median=None)
    return Profile(mean=weighted.mean(column, weights), median=weighted.median(column, weights))
