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
    for name, everyone in zip(protocol.variable_names, customers.values.T, strict=True):
        column, own = everyone[members], weights
        if (missing := np.isnan(column)).any():
            column, own = column[~missing], weighted.of_rows(weights, ~missing)
        if name not in customers.levels:
            found[name] = _typical(column, own)
        elif len(customers.levels[name]) <= limits.LEVELS:
            for number, level in enumerate(customers.levels[name]):
                found[f"{name} = {level}"] = _typical((column == number).astype(float), own)
    return found


def _typical(column: np.ndarray, weights: Weights) -> Profile:
    if not (len(column) if weights is None else weights.sum()):
        return Profile(mean=None, median=None)
    median = np.median(column) if weights is None else weighted.quantiles(column, [0.5], weights)[0]
    return Profile(mean=weighted.mean(column, weights), median=float(median))
