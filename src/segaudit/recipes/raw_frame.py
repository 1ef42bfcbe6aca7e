"""A user's own table, kept in their own library, for an estimator that wants names and NaNs."""

from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False)
class RawFrame:
    native: Any  # a pandas or polars DataFrame, or a 2-D array

    def rows(self, places: np.ndarray) -> "RawFrame":
        if hasattr(self.native, "iloc"):
            return RawFrame(self.native.iloc[places].reset_index(drop=True))
        return RawFrame(self.native[places])

    def columns(self, places: list[int]) -> "RawFrame":
        return RawFrame(getattr(self.native, "iloc", self.native)[:, places])

    def permuted(self, orders: list[np.ndarray]) -> "RawFrame":
        return _joined([self.columns([p]).rows(order).native for p, order in enumerate(orders)])

    def noisy(self, noise: np.ndarray) -> "RawFrame":
        """Noise, in standard deviations, is added to the columns of numbers."""
        columns = [self.columns([place]).native for place in range(noise.shape[1])]
        for place, column in enumerate(columns):
            if (values := np.asarray(column)).dtype.kind in "iuf":
                shift = np.nanstd(values) * noise[:, [place]]
                is_polars = hasattr(column, "with_columns")
                columns[place] = column + (type(column)(shift) if is_polars else shift)
        return _joined(columns)


def _joined(columns: list[Any]) -> RawFrame:
    if isinstance(columns[0], np.ndarray):
        return RawFrame(np.hstack(columns))
    if hasattr(columns[0], "iloc"):
        import pandas

        return RawFrame(pandas.concat(columns, axis=1))
    return RawFrame(type(columns[0])([column.to_series() for column in columns]))
