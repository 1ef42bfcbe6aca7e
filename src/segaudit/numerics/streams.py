"""The two sources of chance. Both are defined here, so no library update can change a result."""

import hashlib
from dataclasses import dataclass

import numpy as np

from segaudit.numerics.compiled import kernel, step

MULTIPLIER, INCREMENT, MODULUS = 1103515245, 12345, 2**31


def key_for(*parts: int | str) -> int:
    """The start of a stream of its own for each combination of seed, purpose and number."""
    return int.from_bytes(hashlib.blake2b(repr(parts).encode(), digest_size=8).digest()) >> 1


@step
def splitmix(key: int, position: int) -> float:
    """SplitMix64's output at one position of a stream, as a double in [0, 1)."""
    bits = np.uint64(key) + np.uint64(position + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53


@kernel
def _fill_uniform(key: int, values: np.ndarray) -> None:
    for position in range(values.shape[0]):
        values[position] = splitmix(key, position)


@step
def _draw(classic: bool, state: int, position: int, bound: int) -> tuple[int, int]:
    """The generator's next state, and a whole number below `bound`."""
    if classic:
        state = (MULTIPLIER * state + INCREMENT) & (MODULUS - 1)
        return state, state % bound
    return state, np.int64(splitmix(state, position) * bound)  # type: ignore[return-value]


@kernel
def _count_draws(classic: bool, state: int, counts: np.ndarray) -> None:
    for position in range(counts.shape[0]):
        state, row = _draw(classic, state, position, counts.shape[0])
        counts[row] += 1


@kernel
def _shuffle(classic: bool, state: int, order: np.ndarray) -> None:
    for last in range(order.shape[0] - 1, 0, -1):
        state, other = _draw(classic, state, last, last + 1)
        order[last], order[other] = order[other], order[last]


def uniforms(key: int, count: int) -> np.ndarray:
    values = np.empty(count)
    _fill_uniform(key, values)
    return values


def normals(key: int, count: int) -> np.ndarray:
    """Box and Muller's transform, rounded so that machines agree whose log and cos do not."""
    radius, angle = uniforms(key, 2 * ((count + 1) // 2)).reshape(2, -1)
    radius, angle = np.sqrt(-2 * np.log1p(-radius)), 2 * np.pi * angle
    return np.concatenate([radius * np.cos(angle), radius * np.sin(angle)])[:count].round(6)


def classic_state(seed: int, steps: int) -> int:
    """The recursion's state after any number of steps, by the sum of a geometric series."""
    power = pow(MULTIPLIER, steps, MODULUS * (MULTIPLIER - 1))
    return (power * seed + INCREMENT * ((power - 1) // (MULTIPLIER - 1))) % MODULUS


def classic_suits(rows: int) -> bool:
    """The recursion's low bits cycle, so a row count of 2^a * m needs an odd part m above 9."""
    return rows // (rows & -rows) > 9


@dataclass(frozen=True)
class Stream:
    """Numbered draws. Each depends on the seed and its number alone, not on earlier draws."""

    classic: bool
    seed: int
    purpose: str

    def _start(self, number: int, length: int) -> int:
        if self.classic:
            return classic_state(self.seed, number * length)
        return key_for(self.seed, self.purpose, number)

    def counts(self, number: int, rows: int) -> np.ndarray:
        """How often each row occurs among `rows` draws with replacement."""
        counts = np.zeros(rows, np.uint8)  # bytes stay in the cache; no row is drawn 256 times
        _count_draws(self.classic, self._start(number, rows), counts)
        return counts.astype(np.int32)

    def permutation(self, number: int, rows: int) -> np.ndarray:
        order = np.arange(rows, dtype=np.int32)
        _shuffle(self.classic, self._start(number, rows - 1), order)
        return order
