"""Cells to numbers, under each decimal mark that may apply: grouping, units, signs and words."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from segaudit.reading.cells import ANSWERS, CURRENCY_MARKS, MISSING, UNIT
from segaudit.reading.table import as_text, computed, whole_numbers

MARKS = {"point": ".", "comma": ","}
_OTHER_MARK = {".": ",", ",": "."}
_PLAIN_CHARACTERS = {
    **dict.fromkeys("\u00a0\u202f\u2009", " "),
    **dict(zip("０１２３４５６７８９．，－’−", "0123456789.,-'-", strict=True)),
    "\u200b": "",
}
# As pandas and Python write a duration.
_DURATION = r"^(?:(-?[0-9]+) days?,? ?)?(?:\+?([0-9]+):([0-9]{2}):([0-9]{2}(?:\.[0-9]+)?))?$"


def _pattern(mark: str) -> str:
    group = f"[ '{_OTHER_MARK[mark]}]"
    whole = (
        rf"[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+|[1-9][0-9]?(?:,[0-9]{{2}})+,[0-9]{{3}}|[0-9]+"
    )
    return rf"^[-+]?(?:(?:{whole})(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][-+]?[0-9]+)?$"


@dataclass(frozen=True)
class Readings:
    """A column under each decimal mark that may apply. Cells that do not fit are null."""

    values: dict[str, pl.Series]
    missing: pl.Series
    units: list[str] = field(default_factory=list)
    kind: str | None = None  # "answers" or "durations", if the cells are no plain numbers

    @cached_property
    def fitting(self) -> list[str]:
        missing = self.missing.sum()
        return [mark for mark, values in self.values.items() if values.null_count() == missing]


def readings(column: pl.Series, decimal: str | None = None) -> Readings:
    """The key "" holds a reading that needs no decimal mark."""
    if column.dtype.is_numeric() or column.dtype in (pl.Boolean, pl.Null):
        values = column.cast(pl.Float64).fill_nan(None)
        return Readings({"": values}, values.is_null())
    if column.dtype == pl.Duration:
        values = column.dt.total_days(fractional=True)
        return Readings({"": values}, values.is_null(), kind="durations")
    text = as_text(column)
    if (whole := _throughout(text, whole_numbers)) is not None:
        return Readings({"": whole.cast(pl.Float64)}, whole.is_null())
    marks = [decimal] if decimal else list(MARKS)
    for mark in marks:
        if plain := _plain(text, mark, settled=decimal is not None):
            return plain
    return _dressed(text, marks)


def likeliest_numbers(column: pl.Series, decimal: str | None) -> np.ndarray:
    """Under the mark that fits most cells; NaN where a cell is no number. If both fit all, points
    and commas group thousands: only then are whole amounts and their sums on one scale."""
    each = (values.to_numpy() for values in readings(column, decimal).values.values())
    return max(each, key=lambda values: (np.isfinite(values).sum(), np.nansum(np.abs(values))))


def _throughout(text: pl.Series, parse: Callable[[pl.Series], pl.Series]) -> pl.Series | None:
    """The parsed column, if every cell fits. The first rows spare a pass over one that does not."""
    for cells in [text.head(500), text] if len(text) > 500 else [text]:
        if (values := parse(cells)).null_count() > cells.null_count():
            return None
    return values


def _plain(text: pl.Series, name: str, settled: bool) -> Readings | None:
    """The quick case: bare digits with this mark, in a way that the other mark cannot explain."""
    mark, cell = MARKS[name], pl.first()
    if mark == ",":
        cell = cell.str.replace_many([".", ","], ["x", "."])
    number = cell.cast(pl.Float64, strict=False)
    if (values := _throughout(text, lambda cells: computed(cells, number))) is None:
        return None
    head = text.head(500)
    marked = head.filter(head.str.contains(mark, literal=True))
    if not settled and marked.str.contains(_pattern(_OTHER_MARK[mark])).all():
        return None
    values = values.fill_nan(None) if values.is_nan().any() else values
    return Readings({name: values}, values.is_null())


def _dressed(text: pl.Series, marks: list[str]) -> Readings:
    """Any other case: grouping, units, odd signs and spaces, words for yes, no and missing."""
    text = text.str.replace_many(_PLAIN_CHARACTERS)
    text = text.str.strip_chars().str.strip_prefix("'")
    lowered = text.str.to_lowercase()
    missing = lowered.is_in(MISSING).fill_null(True)
    words = lowered.filter(~missing)
    if words.is_in(list(ANSWERS)).all() and not words.is_in(["0", "1"]).all():
        values = lowered.replace_strict(ANSWERS, default=None).cast(pl.Float64)
        return Readings({"": values}, missing, kind="answers")
    if words.head(500).str.contains("[0-9] day").any() and words.str.contains(_DURATION).all():
        parts = lowered.set(missing, None).str.extract_groups(_DURATION).struct.unnest()
        days, hours, minutes, seconds = parts.cast(pl.Float64).fill_null(0)
        values = (days + (3600 * hours + 60 * minutes + seconds) / 86_400).set(missing, None)
        return Readings({"": values}, missing, kind="durations")
    units: list[str] = []
    if text.str.contains(r"[^0-9.,' ]").any():
        outer = rf"^([-+(]?) ?(?:{UNIT}) ?| ?(?:{UNIT})(\)?)$"
        units = _units(text.filter(~missing))
        text = text.str.replace(r'^="(.*)"$', "${1}").str.replace(outer, "${1}${2}")
        text = text.str.replace(r"[.,][-–]$", "")  # German prices: 7,-
        text = text.str.replace(r"^\((.+)\)$|^(.+)-$", "-${1}${2}")  # accountants' minus signs
    by_mark = {}
    for name in marks:
        mark = MARKS[name]
        bare = text.str.replace_many({" ": "", "'": "", _OTHER_MARK[mark]: "", mark: "."})
        fits = text.str.contains(_pattern(mark)).fill_null(False)
        by_mark[name] = bare.cast(pl.Float64, strict=False).set(~fits, None)
    first, *others = by_mark.values()
    return Readings({"": first} if others and first.equals(others[0]) else by_mark, missing, units)


def units_of(text: pl.Series) -> pl.Series:
    """For each cell, the code of the currency beside its number, or "%"."""
    marks = text.str.extract_groups(rf"^[^\pL0-9]*?({UNIT})[^\pL]*[0-9]|[0-9][^\pL]*?({UNIT})\W*$")
    before, after = marks.struct.unnest()
    return before.fill_null(after).replace(CURRENCY_MARKS)


def _units(text: pl.Series) -> list[str]:
    """The signs in use. A bare number beside percentages counts as one more: is it 0.5 or 50?"""
    found = units_of(text)
    units = sorted(found.drop_nulls().unique())
    bare = found.is_null() & text.str.contains(r"^[-0-9.,]*[1-9][0-9.,]*$")
    return [*units, "1"] if "%" in units and bare.any() else units
