"""A table's columns as numbers. The decimal mark is decided from whole columns, never guessed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from segaudit import limits
from segaudit.messages import Message, message
from segaudit.reading.notation import Readings, readings
from segaudit.reading.table import Table, as_text

_MONTH = r"^\s*[01]?[0-9]\.(?:19|20)[0-9]{2}\s*$"


@dataclass(frozen=True)
class Numbers:
    """One column. `values` is null wherever a cell is missing or is no number."""

    values: pl.Series
    missing: pl.Series
    problems: tuple[Message, ...]
    notes: tuple[Message, ...]

    def too_large(self, table: Table, name: str) -> Iterator[Message]:
        if (huge := (self.values.abs() > limits.MAGNITUDE).fill_null(False)).any():
            yield message("not-finite", **table.where(name, huge))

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
            is_unused = self._used is not None and column not in self._used
            may_be_code = is_unused and self._table.separator == "semicolon"
            if may_be_code or as_text(self._table.cells[column]).str.contains(_MONTH).all():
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
        found, problems = self._readings(column), []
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
            code = "mixed-decimals" if mixed else "not-numbers"
            problems.append(message(code, **table.where(name, unread)))
        elif len(found.units) > 1:
            problems.append(message("mixed-units", name=name, units=found.units))
        if table.stored is not None:
            values = values.fill_null(table.stored[column])
            missing = missing & table.stored[column].is_null()
            if "%" in found.units and table.stored[column].count():
                problems.append(message("mixed-units", name=name, units=["%", "1"]))
        return Numbers(values, missing, tuple(problems), tuple(_notes(name, found, mark)))


def _notes(name: str, found: Readings, mark: str) -> Iterator[Message]:
    if mark:
        yield message(f"read-decimal-{mark}", name=name)
    if found.kind:
        yield message(f"read-{found.kind}", name=name)
    if found.units:
        yield message("read-unit", name=name, unit=found.units[0])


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
