"""The checked customers, in original units."""

import hashlib
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from segaudit.messages import Message
from segaudit.numerics import columns, segments, weighted
from segaudit.protocol.model import Protocol
from segaudit.recipes.contract import Variables
from segaudit.recipes.raw_frame import RawFrame


@dataclass(frozen=True)
class Customers:
    values: np.ndarray  # one column for each variable, column-major; NaN where it is missing
    rows: np.ndarray  # where each customer stands in the source
    levels: dict[str, tuple[str, ...]] = field(default_factory=dict)  # of the categories
    ids: pl.Series | None = None  # always in the source's order
    labels: np.ndarray | None = None  # delivered: numbers into `names`
    names: tuple[str, ...] = ()
    value: np.ndarray | None = None
    weights: np.ndarray | None = None
    frame: RawFrame | None = None  # for a user's own model
    source: str = ""
    labels_source: str | None = None
    reading: tuple[Message, ...] = ()
    dropped_rows: tuple[int, ...] = ()
    dropped_ids: pl.Series | None = None
    dropped_value: float | None = None  # as far as it is known
    source_digest: str = ""  # set by `arranged`: the digest before that
    variable_order: tuple[int, ...] = ()  # set by `arranged`: how variables take their turns

    @cached_property
    def variables(self) -> Variables:
        weights = None if self.weights is None else weighted.normalised(self.weights)
        return Variables(self.values, weights, self.frame, dict(self.levels), self.rows)

    @cached_property
    def copies(self) -> list[list[int]]:
        """The places of variables that are copies of each other, in groups."""
        return columns.copies(self.values)

    @cached_property
    def incomplete(self) -> list[bool]:
        """For each variable, whether a value is missing."""
        return [bool(np.isnan(column).any()) for column in self.values.T]

    def digest(self) -> str:
        """Of all that figures are computed from, in the present order."""
        digest = hashlib.sha256()
        for column in (*self.values.T, *self._amounts()):
            if (missing := np.isnan(column)).any():  # not all NaNs have the same bits
                column = np.where(missing, np.inf, column)
            digest.update(np.ascontiguousarray(column, "<f8").data)
        if self.labels is not None:
            digest.update(self.labels.tobytes() + "\0".join(self.names).encode())
        if self.levels:
            digest.update(repr(list(self.levels.values())).encode())
        return digest.hexdigest()

    def _amounts(self) -> list[np.ndarray]:
        return [each for each in (self.value, self.weights) if each is not None]

    def arranged(self, protocol: Protocol) -> "Customers":
        """Rows sorted by their values if so declared, and delivered segments largest first."""
        places = tuple(range(self.values.shape[1]))
        if protocol.sorts_variables:  # names decide only between columns of the same shape
            by_name = sorted(places, key=protocol.variable_names.__getitem__)
            places = tuple(columns.by_shape(self.values, by_name))
        own = replace(self, variable_order=places, source_digest=self.digest())
        if protocol.row_order == "canonical":
            own = own.in_order(own._canonical_order())
        if own.labels is None:
            return own
        labels, order = segments.largest_first(own.labels, len(own.names), own.weights)
        return replace(own, labels=labels, names=tuple(own.names[old] for old in order))

    def _canonical_order(self) -> np.ndarray:
        keys = [self.values[:, place] for place in self.variable_order]
        if self.labels is not None:  # by size, not by name, so that renaming changes nothing
            keys.append(segments.sizes(self.labels, len(self.names))[self.labels])
        keys += self._amounts()
        frame = pl.DataFrame({str(place): key for place, key in enumerate(keys)})
        return frame.select(pl.arg_sort_by(frame.columns)).to_series().to_numpy()

    def in_order(self, order: np.ndarray) -> "Customers":
        return replace(
            self,
            values=self.values.T.take(order, axis=1).T,
            rows=self.rows[order],
            labels=None if self.labels is None else self.labels[order],
            value=None if self.value is None else self.value[order],
            weights=weighted.of_rows(self.weights, order),
            frame=self.frame and self.frame.rows(order),
        )

    @cached_property
    def source_order(self) -> np.ndarray:
        """The places of the customers, taken in the order of the source."""
        places = np.full(self.rows.max() + 1, -1, np.int32)
        places[self.rows] = np.arange(len(self.rows))
        return places[places >= 0]

    @property
    def count_with_dropped(self) -> int:
        return len(self.rows) + len(self.dropped_rows)

    @property
    def all_ids(self) -> pl.Series | None:
        """Those of dropped customers come last."""
        both = [ids for ids in (self.ids, self.dropped_ids) if ids is not None]
        return pl.concat(both) if both else None

    @property
    def dropped_value_share(self) -> float | None:
        if self.worth is None or self.dropped_value is None:
            return None
        whole = self.dropped_value + float(self.worth.sum())
        return self.dropped_value / whole if whole > 0 else None

    def value_of(self, members: np.ndarray) -> tuple[float | None, float | None]:
        """The value of some customers, and its share of everyone's."""
        if self.worth is None:
            return None, None
        own = float(self.worth[members].sum())
        return own, own / float(self.worth.sum())

    @cached_property
    def worth(self) -> np.ndarray | None:
        """Each customer's value, times their weight."""
        if self.value is None or self.weights is None:
            return self.value
        return self.value * self.weights
