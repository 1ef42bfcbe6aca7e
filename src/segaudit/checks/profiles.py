"""Who is in a segment: each variable in its original units, as far as its values are known."""

import numpy as np

from segaudit import limits
from segaudit.customers.model import Customers
from segaudit.numerics import weighted
from segaudit.numerics.weighted import Weights
from segaudit.protocol.model import Protocol
from segaudit.result import Profile


def profile(
    customers: Customers, members: np.ndarray | slice, protocol: Protocol
) -> dict[str, Profile]:
    """A category has an entry for each level, whose mean is the level's share."""
    weights, found = weighted.of_rows(customers.variables.weights, members), {}
    for place, name in enumerate(protocol.variable_names):
        column, own = customers.values[:, place][members], weights
        if customers.incomplete[place]:
            known = ~np.isnan(column)
            column, own = column[known], weighted.of_rows(weights, known)
        if name not in customers.levels:
            found[name] = _typical(column, own)
        elif len(customers.levels[name]) <= limits.LEVELS:
            for number, level in enumerate(customers.levels[name]):
                found[f"{name} = {level}"] = _typical((column == number).astype(float), own)
    return found


def _typical(column: np.ndarray, weights: Weights) -> Profile:
    if not (len(column) if weights is None else weights.sum()):
        return Profile(mean=None, median=None)
    return Profile(mean=weighted.mean(column, weights), median=weighted.median(column, weights))
