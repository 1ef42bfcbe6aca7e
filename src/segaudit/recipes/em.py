"""The two steps of the EM algorithm for Gaussians with full covariances.

`columns[variable, row]` and `memberships[segment, row]` have whole tiles of rows.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from segaudit.numerics.compiled import kernel, step
from segaudit.numerics.lanes import (
    WIDTH,
    add,
    divide,
    if_less,
    load,
    multiply,
    multiply_add,
    repeat,
    store,
    subtract,
    total,
)

RIDGE = 1e-6  # as in scikit-learn


class Parameters(NamedTuple):
    constants: np.ndarray  # of each log density: the log of the size, less that of the spread
    means: np.ndarray
    roots: np.ndarray  # the lower Cholesky factor of each covariance


@step
def _exp(x: Any) -> Any:
    """For x ≤ 0, to nine digits: a series at x / 256, squared eight times."""
    small, power = multiply(x, 1 / 256), repeat(1.0, x)
    for term in range(8, 0, -1):
        power = multiply_add(power, multiply(small, 1 / term), 1.0)
    for _ in range(8):
        power = multiply(power, power)
    return if_less(x, -40.0, 0.0, power)


@kernel
def maximise(columns: np.ndarray, memberships: np.ndarray, fitted: Parameters) -> None:
    count, rows = columns.shape
    zero = repeat(0.0, load(columns, 0))
    for segment in range(memberships.shape[0]):
        own, mean, root = memberships[segment], fitted.means[segment], fitted.roots[segment]
        sums = zero
        for first in range(0, rows, WIDTH):
            sums = add(sums, load(own, first))
        size = total(sums) + 1e-12
        fitted.constants[segment] = math.log(size)
        for one in range(count):
            sums = zero
            for first in range(0, rows, WIDTH):
                sums = multiply_add(load(own, first), load(columns[one], first), sums)
            mean[one] = total(sums) / size
            for other in range(one + 1):
                sums = zero
                for first in range(0, rows, WIDTH):
                    offset = subtract(load(columns[one], first), mean[one])
                    other_offset = subtract(load(columns[other], first), mean[other])
                    sums = multiply_add(multiply(load(own, first), offset), other_offset, sums)
                rest = total(sums) / size + (RIDGE if one == other else 0.0)
                for earlier in range(other):
                    rest -= root[one, earlier] * root[other, earlier]
                if other < one:
                    root[one, other] = rest / root[other, other]
                else:  # rounding may eat the ridge
                    root[one, one] = math.sqrt(rest if rest > RIDGE / 2 else RIDGE / 2)
            fitted.constants[segment] -= math.log(root[one, one])


@kernel
def expect(
    columns: np.ndarray,
    weights: np.ndarray,
    fitted: Parameters,
    memberships: np.ndarray,
    scratch: np.ndarray,
) -> float:
    """Fill in each row's probabilities, times its weight. Gives the log-likelihood, but for a
    constant. `scratch` holds a tile for each variable."""
    count, rows = columns.shape
    k, likelihood = memberships.shape[0], 0.0
    zero = repeat(0.0, load(columns, 0))
    for first in range(0, rows, WIDTH):
        highest = repeat(-np.inf, zero)
        for segment in range(k):
            root, squares = fitted.roots[segment], zero
            for one in range(count):
                rest = subtract(load(columns[one], first), fitted.means[segment, one])
                for other in range(one):
                    rest = multiply_add(load(scratch[other], 0), -root[one, other], rest)
                whitened = multiply(rest, 1 / root[one, one])
                store(scratch[one], 0, whitened)
                squares = multiply_add(whitened, whitened, squares)
            density = multiply_add(squares, -0.5, fitted.constants[segment])
            store(memberships[segment], first, density)
            highest = if_less(highest, density, density, highest)
        sums = zero
        for segment in range(k):
            relative = _exp(subtract(load(memberships[segment], first), highest))
            store(memberships[segment], first, relative)
            sums = add(sums, relative)
        scale = divide(load(weights, first), sums)
        for segment in range(k):
            store(memberships[segment], first, multiply(load(memberships[segment], first), scale))
        likelihood += total(multiply(highest, load(weights, first)))
        store(scratch[0], 0, sums)
        for lane in range(WIDTH):
            likelihood += weights[first + lane] * math.log(scratch[0, lane])
    return likelihood
