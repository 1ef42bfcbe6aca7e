"""The ways to make a resample, and the one place that chooses among them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from segaudit.numerics.streams import Stream
from segaudit.protocol.sections import ResamplingSection
from segaudit.recipes.contract import Draw


@dataclass(frozen=True)
class Scheme(ABC):
    declared: ResamplingSection

    @abstractmethod
    def draw(self, stream: Stream, number: int, rows: int, key: int) -> Draw:
        """Resample `number`. It depends on no earlier one, so any machine can make it."""


class Bootstrap(Scheme):
    def draw(self, stream: Stream, number: int, rows: int, key: int) -> Draw:
        return Draw(stream.counts(number, rows), key)


class Subsample(Scheme):
    def draw(self, stream: Stream, number: int, rows: int, key: int) -> Draw:
        counts, size = np.zeros(rows, np.int32), round(self.declared.subsample_share * rows)
        counts[stream.permutation(number, rows)[: max(1, size)]] = 1
        return Draw(counts, key)


class Noise(Scheme):
    def draw(self, stream: Stream, number: int, rows: int, key: int) -> Draw:
        return Draw.of_everyone(rows, key, noise_sd=self.declared.noise_sd)


SCHEMES: dict[str, type[Scheme]] = {"bootstrap": Bootstrap, "subsample": Subsample, "noise": Noise}
