"""Named columns of cells, as any reader hands them on."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

import numpy as np
import polars as pl

from segaudit import limits
from segaudit.errors import nearest_name, refusal
from segaudit.messages import LISTED, Message, message

_SPACING = re.compile(r"[\s_\u200b\ufeff]+")
_ID_NAME = re.compile(
    r"\b(?:[ug]u?id|id|nr|no|key)$|^(?:index|level 0|unnamed 0|index level 0|row number)$"
    r"|(?:kunden|konto|mitglieds|karten|vertrags) ?(?:nr|nummer)"
    r"|(?:customer|cust|user|client|respondent|member|account) ?(?:id|number|num)$"
)


@lru_cache(20_000)
def name_key(name: str) -> str:
    """Names and labels that differ only in letter case or spacing are the same."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return _SPACING.sub(" ", folded).strip()


def names_found(row: Sequence[str], wanted: Sequence[str]) -> int:
    return len(_keys(tuple(wanted)).intersection(map(name_key, row))) if wanted else 0


@lru_cache(1)
def _keys(names: tuple[str, ...]) -> frozenset[str]:
    return frozenset(map(name_key, names))


def name_words(name: str) -> str:
    """ "CustomerID" and "customer_id" are both "customer id"."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-zß-ü])(?=[A-Z])", " ", name).lower()))


def is_id_name(name: str) -> bool:
    return bool(_ID_NAME.search(name_words(name)))


def allowed_width(width: int, source: str, rows: int = 1) -> int:
    """The width, once a table of this shape is known to be within the limits."""
    most = {"columns": limits.COLUMNS, "rows": limits.ROWS, "cells": 2 * limits.CELLS}
    if width > most["columns"] or rows > most["rows"] or width * rows > most["cells"]:
        raise refusal("table-too-large", file=source, **most)
    return max(1, width)


def literal_name(name: str) -> str:
    """polars takes "*" and "^…$" for patterns. An invisible last character stops that."""
    return name + "\u200b" * (name == "*" or (name.startswith("^") and name.endswith("$")))


def distinct_names(names: Iterable[str]) -> tuple[list[str], frozenset[str]]:
    """The names made unique by a number, and those that stood more than once."""
    unique: dict[str, None] = {}
    twins = set()
    for name in map(literal_name, names):
        own, count = name, 1
        while own in unique:
            twins.add(name)
            own, count = f"{name} ({count + 1})", count + 1
        unique[own] = None
    return list(unique), frozenset(twins)


@dataclass(frozen=True)
class Wanted:
    """What is declared of a table's columns. It helps to find separator, sheet, header and rows."""

    names: Sequence[str] = ()
    id: str | None = None
    date: str | None = None


@dataclass(frozen=True)
class Table:
    """`cells` holds text, or the source's own types. `rows` are the user's row numbers."""

    cells: pl.DataFrame
    rows: np.ndarray
    source: str
    notes: tuple[Message, ...] = ()
    twins: frozenset[str] = frozenset()
    positional: bool = False  # an array: its columns have numbers, not names
    separator: str | None = None
    top_rows: int = 0  # the header and all above it
    aside: dict[str, int] = field(default_factory=dict)  # how many rows of each kind are no records
    # A workbook's column can mix text and stored numbers; only the text needs to be parsed.
    stored: pl.DataFrame | None = None
    # The number of fields in each row that has the wrong number, else 0.
    ragged: np.ndarray | None = None
    value_labels: dict[str, dict[float | str, str]] = field(default_factory=dict)
    descriptions: dict[str, str] = field(default_factory=dict)

    _whole: dict[str, pl.Series] = field(default_factory=dict, init=False)

    def whole_numbers(self, column: str) -> pl.Series:
        """Kept, since both the search for strays and the check of ids ask for it."""
        if column not in self._whole:
            self._whole[column] = whole_numbers(self.cells[column])
        return self._whole[column]

    @property
    def rows_read(self) -> int:
        """All rows of the source but its header and titles."""
        return self.cells.height + sum(self.aside.values())

    def account(self, used: int) -> Message:
        """Where every row of the source went."""
        return message(
            "read-account",
            count=self.top_rows + self.rows_read,
            top=self.top_rows,
            aside=sum(self.aside.values()),
            dropped=self.cells.height - used,
            used=used,
        )

    def has(self, name: str) -> bool:
        return bool(self._matches(name))

    def find(self, name: str) -> str | None:
        """The column that a declared name means, if there is exactly one."""
        matches = self._matches(name)
        return matches[0] if len(matches) == 1 and matches[0] not in self.twins else None

    def column(self, name: str) -> str:
        found = self.find(name)
        assert found is not None, "names are checked by `unknown` first"
        return found

    def _matches(self, name: str) -> list[str]:
        if name in self.cells.columns:
            return [name]
        return [column for column in self.cells.columns if name_key(column) == name_key(name)]

    def unknown(self, names: Iterable[str]) -> Iterator[Message]:
        columns = self.cells.columns
        for name in names:
            if not self.has(name):
                nearest = nearest_name(name, columns, cutoff=0.4)
                code = "unknown-column" if nearest else "absent-column"
                yield message(code, name=name, nearest=nearest, columns=columns)
            elif self.find(name) is None:
                yield message("column-twice", name=name)

    def where(self, name: str, mask: pl.Series | np.ndarray) -> dict[str, object]:
        """For a message: the column, and the count, row numbers and cells that `mask` marks."""
        places = np.flatnonzero(np.asarray(mask))
        cells = as_text(self.cells[self.column(name)].gather(places[:3])).to_list()
        return {"name": name, "cells": [cell or "" for cell in cells], **self.rows_at(places)}

    def rows_at(self, places: np.ndarray) -> dict[str, object]:
        return counted(self.rows[places])

    def keep(self, mask: np.ndarray) -> "Table":
        return replace(
            self,
            cells=self.cells.filter(mask),
            rows=self.rows[mask],
            stored=None if self.stored is None else self.stored.filter(mask),
            ragged=None if self.ragged is None else self.ragged[mask],
        )

    def setting_aside(self, places: dict[str, np.ndarray]) -> "Table":
        table, kept = self, np.ones(self.cells.height, bool)
        for kind, own in places.items():
            table, kept[own] = table.counting_aside(kind, self.rows[own]), False
        return table if kept.all() else table.keep(kept)

    def counting_aside(self, kind: str, rows: np.ndarray) -> "Table":
        if not len(rows):
            return self
        noted = self.noting(message(f"read-{kind}", **counted(rows)))
        return replace(noted, aside=self.aside | {kind: len(rows)})

    def with_column(self, column: pl.Series) -> "Table":
        none = pl.lit(None, pl.Float64).alias(column.name)
        stored = None if self.stored is None else self.stored.with_columns(none)
        return replace(self, cells=self.cells.with_columns(column), stored=stored)

    def noting(self, *notes: Message) -> "Table":
        return replace(self, notes=(*self.notes, *notes))


def counted(rows: np.ndarray) -> dict[str, object]:
    shown = [str(row) for row in rows[: LISTED - 1]]
    return {"count": len(rows), "rows": shown + ["…"] * (len(rows) > len(shown))}


def computed(column: pl.Series, expression: pl.Expr) -> pl.Series:
    """An expression of `pl.first()`. Streaming uses all cores, but is slow to start."""
    engine: Any = "streaming" if len(column) > 10_000 else "in-memory"
    return column.to_frame().lazy().select(expression).collect(engine=engine).to_series()


def whole_numbers(column: pl.Series) -> pl.Series:
    """Null wherever a cell is anything but a bare whole number."""
    if column.dtype == pl.String or column.dtype.is_integer():
        return computed(column, pl.first().cast(pl.Int64, strict=False))
    return pl.Series(column.name, dtype=pl.Int64).clear(len(column))


def as_text(column: pl.Series) -> pl.Series:
    """Works on every type, since a column that is not used must never fail a run."""
    if column.dtype.is_float():
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if column.dtype.is_decimal():
        return column.cast(pl.String).str.replace(r"(\.[0-9]*[1-9])0*$|\.0*$", "${1}")
    if column.dtype in (pl.Date, pl.Datetime) and _beyond_the_calendar(column):
        column = column.to_physical()
    if not column.dtype.is_nested() and column.dtype not in (pl.Object, pl.Binary, pl.Duration):
        return column.cast(pl.String)
    try:
        cells = column.to_list()
    except (OverflowError, ValueError, pl.exceptions.PanicException):  # past Python's own range
        cells = column.to_physical().to_list()
    return pl.Series(column.name, [None if c is None else str(c) for c in cells], pl.String)


def _beyond_the_calendar(column: pl.Series) -> bool:
    unit = getattr(column.dtype, "time_unit", None)
    per_day = {None: 1, "ms": 86_400e3, "us": 86_400e6, "ns": 86_400e9}[unit]
    return bool((column.to_physical().cast(pl.Float64).abs() > 90_000_000 * per_day).any())
