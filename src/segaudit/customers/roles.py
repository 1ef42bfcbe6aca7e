"""The columns that are no variables: id, delivered labels, value and weight."""

import numpy as np
import polars as pl

from segaudit import limits
from segaudit.customers.variables import ColumnReader
from segaudit.errors import Refusal
from segaudit.messages import Message, message
from segaudit.numerics import segments
from segaudit.protocol.sections import DataSection
from segaudit.reading.keys import read_ids
from segaudit.reading.labels import read_labels
from segaudit.reading.table import Table


class Roles:
    """Each is None unless it is declared and its column is there."""

    def __init__(self, table: Table, reader: ColumnReader, declared: DataSection) -> None:
        self._table, self._declared = table, declared
        self.problems: list[Message] = []
        self.notes: list[Message] = []
        self.number_notes: list[Message] = []
        self.missing: dict[str, np.ndarray] = {}
        self.names: list[str] = []
        self.dropped_value: float | None = None
        self.dropped_ids: pl.Series | None = None
        self.ids = self._ids(declared.id)
        self.labels = self._labels(declared.labels)
        self.value = self._numbers(reader, declared.value)
        self.weights = self._numbers(reader, declared.weight)
        if declared.weight and self.weights is not None and (self.weights < 0).any():
            where = table.where(declared.weight, self.weights < 0)
            self.problems.append(message("negative-weights", **where))

    def _ids(self, name: str | None) -> pl.Series | None:
        if not name or not self._table.find(name):
            return None
        ids = read_ids(self._table, name)
        self.missing[name] = ids.values.is_null().to_numpy()
        self.problems += (rounded := ids.problems(name))
        if ids.repeated.any() and not rounded:
            self.problems.append(message("duplicate-ids", **self._table.where(name, ids.repeated)))
        return ids.values

    def _labels(self, name: str | None) -> np.ndarray | None:
        if not name or not self._table.find(name):
            return None
        try:
            labels, self.names, self.notes = read_labels(self._table, name)
        except Refusal as error:
            self.problems += error.problems
            return None
        if apart := self._declared.set_apart:
            if unknown := [each for each in apart if each not in self.names]:
                self.problems.append(
                    message("unknown-level", name=name, values=unknown, levels=self.names)
                )
            kept = [each for each in self.names if each not in apart]
            self.notes.append(message("read-set-apart", names=list(apart)))
            labels, self.names = segments.renumbered(labels, self.names, kept), kept
        self.missing[name] = labels < 0
        return labels

    def _numbers(self, reader: ColumnReader, name: str | None) -> np.ndarray | None:
        if not name or not self._table.find(name):
            return None
        numbers = reader.numbers.read(name)
        self.problems += [*numbers.problems, *numbers.too_large(self._table, name)]
        self.number_notes += numbers.notes
        if numbers.missing.any():
            self.missing[name] = numbers.missing.to_numpy()
        # Where customers with a missing value stay, they add nothing to a segment's value.
        values = numbers.values.fill_null(0.0).to_numpy()
        return values.clip(-limits.MAGNITUDE, limits.MAGNITUDE) + 0.0  # and -0 becomes 0

    def keep(self, kept: np.ndarray | slice, problems: list[Message]) -> None:
        """Cut each down to the rows that are audited, and note what is then wrong with it."""
        if self.value is not None:
            worth = self.value if self.weights is None else self.value * self.weights
            self.dropped_value = float(worth[~kept].sum()) if isinstance(kept, np.ndarray) else 0.0
            if len(worth[kept]) and worth[kept].sum() <= 0 and not self.problems:
                problems.append(message("no-value", name=self._declared.value))
        if isinstance(kept, np.ndarray):
            if self.ids is not None:
                self.ids, self.dropped_ids = self.ids.filter(kept), self.ids.filter(~kept)
            self.value = None if self.value is None else self.value[kept]
            self.weights = None if self.weights is None else self.weights[kept]
            if self.labels is not None:
                present, labels = np.unique(self.labels[kept], return_inverse=True)
                self.names, self.labels = [self.names[n] for n in present], labels.astype(np.int8)
        if self.weights is not None and not self.problems:
            groups = np.zeros(len(self.weights), int) if self.labels is None else self.labels
            if not np.bincount(groups, self.weights, 1).all():
                problems.append(message("no-weight", name=self._declared.weight))
        if any(problem.code in ("no-weight", "negative-weights") for problem in problems):
            self.weights = None  # so that the other checks can go on
