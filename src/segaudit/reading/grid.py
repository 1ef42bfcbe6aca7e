"""Every row of a text file or a sheet as text, titles included."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from segaudit.messages import Message

# The header is sought within so many rows.
TOP_ROWS = 200


@dataclass(frozen=True)
class Grid:
    cells: pl.DataFrame
    rows: np.ndarray  # the file's own row numbers
    notes: tuple[Message, ...]
    widths: np.ndarray | None = None  # fields in each row, unless all rows are full
    stored: pl.DataFrame | None = None  # the cells that a workbook holds as numbers
    separator: str | None = None

    def top(self) -> list[list[str]]:
        return [[(cell or "").strip() for cell in row] for row in self.cells.head(TOP_ROWS).rows()]

    def keep(self, mask: np.ndarray) -> "Grid":
        return replace(
            self,
            cells=self.cells.filter(mask),
            rows=self.rows[mask],
            widths=None if self.widths is None else self.widths[mask],
            stored=None if self.stored is None else self.stored.filter(mask),
        )
