"""Cells to numbers. The decimal mark is decided from whole columns, and never guessed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from segaudit.messages import Message, message
from segaudit.reading.cells import ANSWERS, CURRENCY_MARKS, MISSING, UNIT
from segaudit.reading.table import Table, as_text, computed, whole_numbers

MARKS = {"point": ".", "comma": ","}
_MONTH = r"^\s*[01]?[0-9]\.(?:19|20)[0-9]{2}\s*$"
_PLAIN_CHARACTERS = {
    **dict.fromkeys("\u00a0\u202f\u2009", " "),
    **dict(zip("０１２３４５６７８９．，－’−", "0123456789.,-'-", strict=True)),
    "\u200b": "",
}
# As pandas and Python write a duration.
_DURATION = r"^(?:(-?[0-9]+) days?,? ?)?(?:\+?([0-9]+):([0-9]{2}):([0-9]{2}(?:\.[0-9]+)?))?$"


def _pattern(mark: str) -> str:
    group = "[ '" + ("," if mark == "." else ".") + "]"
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
        return [
            mark
            for mark, values in self.values.items()
            if values.null_count() == self.missing.sum()
        ]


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
    for cells in (text.head(500), text)[len(text) <= 500 :]:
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
    if not settled and marked.str.contains(_pattern("," if mark == "." else ".")).all():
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
        return Readings(
            {"": lowered.replace_strict(ANSWERS, default=None).cast(pl.Float64)},
            missing,
            kind="answers",
        )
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
        bare = text.str.replace_many(
            [" ", "'", "," if mark == "." else ".", mark], ["", "", "", "."]
        )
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


@dataclass(frozen=True)
class Numbers:
    """One column. `values` is null wherever a cell is missing or is no number."""

    values: pl.Series
    missing: pl.Series
    problems: tuple[Message, ...]
    notes: tuple[Message, ...]

    @property
    def is_text(self) -> bool:
        return 2 * self.values.count() <= len(self.values) - self.missing.sum()


class NumberReader:
    """Reads the columns of one table; one that fits both marks follows the rest of the file."""

    def __init__(self, table: Table, decimal: str | None, used: Sequence[str] = ()) -> None:
        self._table, self._decimal = table, decimal
        self._used = set(map(table.find, used)) if used else None
        self._read: dict[str, Readings] = {}

    def _readings(self, column: str) -> Readings:
        if column not in self._read:
            cells, stored = self._table.cells[column], self._table.stored
            if stored is not None:
                cells = cells.set(stored[column].is_not_null(), None)
            self._read[column] = readings(cells, self._decimal)
        return self._read[column]

    @cached_property
    def _file_mark(self) -> str | None:
        shown = {mark for column in self._table.cells.columns if (mark := self._shows(column))}
        return shown.pop() if len(shown) == 1 else None

    def _shows(self, column: str) -> str:
        fitting = self._readings(column).fitting
        if fitting == ["point"]:
            # Files with semicolons mostly have decimal commas, and their points are in codes.
            aside = (
                self._used is not None
                and column not in self._used
                and self._table.separator == "semicolon"
            )
            if aside or as_text(self._table.cells[column]).str.contains(_MONTH).all():
                return ""
        if fitting == ["comma"] and self.lists_choices(column):
            return ""
        return fitting[0] if len(fitting) == 1 else ""

    def lists_choices(self, column: str) -> bool:
        """Does "1,2" mean that answers 1 and 2 were ticked? Such a list never repeats an answer."""
        if self._readings(column).fitting != ["comma"]:
            return False
        cells = as_text(self._table.cells[column]).head(5000).drop_nulls().str.strip_chars()
        lists = cells.filter(cells.str.contains(",", literal=True)).unique()
        if lists.is_empty() or not lists.str.contains(r"^[1-9][0-9]?,[1-9][0-9]?$").all():
            return False
        first, second = lists.str.split_exact(",", 1).struct.unnest().cast(pl.Int64)
        if (first == second).any() or second.is_in([5, 25, 75]).all():
            return False
        ascending = len(lists) > 2 and bool((first < second).all())
        others = (other for other in self._table.cells.columns if other != column)
        commas_elsewhere = any(self._readings(other).fitting == ["comma"] for other in others)
        return ascending or (self._table.separator == "comma" and not commas_elsewhere)

    def read(self, name: str) -> Numbers:
        table, column = self._table, self._table.column(name)
        found, problems, notes = self._readings(column), [], []
        mark = min(found.values, key=lambda mark: found.values[mark].null_count())
        if len(found.fitting) > 1:
            mark = self._file_mark or mark
            if self._file_mark is None:
                differs = (found.values["point"] != found.values["comma"]).fill_null(False)
                problems.append(message("which-decimal", **table.where(name, differs)))
        values, missing = found.values[mark], found.missing
        if not found.fitting:
            unread = values.is_null() & ~missing
            other = [each for key, each in found.values.items() if key != mark]
            mixed = bool(other) and other[0].filter(unread).null_count() == 0
            problems.append(
                message("mixed-decimals" if mixed else "not-numbers", **table.where(name, unread))
            )
        elif len(found.units) > 1:
            problems.append(message("mixed-units", name=name, units=found.units))
        if table.stored is not None:
            values, missing = (
                values.fill_null(table.stored[column]),
                missing & table.stored[column].is_null(),
            )
            if "%" in found.units and table.stored[column].count():
                problems.append(message("mixed-units", name=name, units=["%", "1"]))
        if mark:
            notes.append(message(f"read-decimal-{mark}", name=name))
        if found.kind:
            notes.append(message(f"read-{found.kind}", name=name))
        if found.units:
            notes.append(message("read-unit", name=name, unit=found.units[0]))
        return Numbers(values, missing, tuple(problems), tuple(notes))


def merged(notes: list[Message]) -> list[Message]:
    """Notes that differ only in their column, as one note each."""
    groups: dict[tuple[str, str | None], list[str]] = {}
    counts = [note for note in notes if "count" in note.values]
    for note in dict.fromkeys(notes):
        if note not in counts:
            groups.setdefault((note.code, note.values.get("unit")), []).append(note.values["name"])
    return counts + [
        message(code, names=names, **({"unit": unit} if unit else {}))
        for (code, unit), names in groups.items()
    ]
