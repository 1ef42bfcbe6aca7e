"""Rows of a text file or a sheet that are no records.

A row with an id of its own is a record, whatever its other cells say. Any other row is set aside
if it cannot be one (it is empty, repeats the header, or is a note without a value), or if it is a
total that adds up. If it only looks like a total, it is refused by its number.
"""

from typing import Any

import numpy as np
import polars as pl

from segaudit.errors import refusal
from segaudit.protocol.row_numbers import spelled
from segaudit.reading.cells import MISSING
from segaudit.reading.notation import likeliest_numbers
from segaudit.reading.table import Table, Wanted, is_id_name, whole_numbers
from segaudit.reading.totals import ONLY_A_TOTAL, TOTAL, Suspects, find_totals

_SAMPLE_ROWS = 200
_NOTE_MARK, _DATE = r"^\s*[#*(\x1a]|:", r"[0-9]{5}|[0-9][-/., ]+\w+[-/., ]+[0-9]|[0-9],? ?[0-9]{4}"


def without_strays(table: Table, decimal: str | None, wanted: Wanted) -> Table:
    if not table.cells.height:
        return table
    rows = _UnusualRows(table, decimal, wanted)
    if not len(rows.places):
        return table
    aside = {"empty-rows": rows.empty(), "headers": rows.headers(), "footnotes": rows.notes()}
    kept = np.ones(table.cells.height, bool)
    kept[np.concatenate(list(aside.values()))] = False
    doubtful = rows.second_table(kept)
    if len((suspects := rows.suspects()).places):
        values = [_numbers(table, name, decimal) for name in rows.value_columns]
        aside["totals"], unsure = find_totals(np.column_stack(values), kept, suspects)
        doubtful = np.union1d(np.setdiff1d(doubtful, aside["totals"]), unsure)
    if len(doubtful):
        shown = [cell for cell in table.cells.row(int(doubtful[0])) if cell]
        skip = spelled(table.rows[doubtful].tolist())
        raise refusal("doubtful-rows", **table.rows_at(doubtful), cells=shown, skip=skip)
    return table.setting_aside(aside)


class _UnusualRows:
    """The rows that may lack an id of their own. No other row is ever looked at."""

    def __init__(self, table: Table, decimal: str | None, wanted: Wanted) -> None:
        self._table, cells = table, table.cells
        sample = cells[1:-1] if cells.height > 4 else cells
        sample = sample.gather_every(1 + cells.height // _SAMPLE_ROWS)
        largest = _numeric_columns(sample, decimal)
        key, is_id = _key_column(table, sample, wanted)
        date = wanted.date and table.find(wanted.date)
        self.value_columns = [n for n in largest if n != date and not (is_id and n == key)]
        # Among ids with digits, a word is no id. Among names, any word may be a customer's.
        self._coded, self._numbered = _mostly(sample[key].str.contains("[0-9]")), key in largest
        self.places = self._unusual(sample, largest, key, is_id, decimal)
        if not len(self.places):
            return
        self._rows = rows = cells[self.places].select(pl.all().str.strip_chars().replace("", None))
        self._key, self._filled = rows[key], self._of(pl.sum_horizontal(pl.all().is_not_null()))
        worded = pl.when(pl.all().str.contains(TOTAL)).then(pl.all())
        label = pl.coalesce(pl.col(key), worded) if is_id else pl.coalesce(worded)
        self._label = rows.select(label.fill_null("")).to_series()
        self._has_value = np.zeros(len(self.places), bool)
        for name in self.value_columns:
            self._has_value |= np.isfinite(likeliest_numbers(rows[name], decimal))
        self._dated = self._of(pl.col(date or key).str.contains(_DATE) & bool(date))
        blank = self._key.is_null() & (is_id or 6 * sample[key].null_count() < sample.height)
        only_words = ~self._key.str.contains("[0-9]") | self._key.str.contains(r"\pL.*\s")
        idless = (blank | (only_words & self._coded)).fill_null(False).to_numpy()
        self._idless = idless & ~self._dated

    def _unusual(
        self,
        sample: pl.DataFrame,
        largest: dict[str, float],
        key: str,
        is_id: bool,
        decimal: str | None,
    ) -> np.ndarray:
        """Rows with an odd key, ends that tower over the rest, and rows without a value."""
        cells = self._table.cells
        found: list[Any] = [_odd_keys(self._table, sample[key], self._coded)]
        found.append(_towering_ends(cells, largest, key if is_id and self._coded else "", decimal))
        if not self._coded:
            found += [cells[name].is_null().arg_true() for name in self.value_columns[:1]]
        if not is_id:  # the word for a total may then stand in another column of text
            others = (name for name in cells.columns if name not in (key, *largest))
            texts = [name for name in others if not _words_are_usual(sample[name])]
            found += [cells[name].str.contains(TOTAL).arg_true() for name in texts[:2]]
        return np.unique(np.concatenate(found)).astype(int)

    def _of(self, expression: pl.Expr) -> np.ndarray:
        return self._rows.select(expression).to_series().fill_null(False).to_numpy()

    def empty(self) -> np.ndarray:
        places, cells = self.places[self._filled == 0], self._table.cells
        if cells.width > 1:
            return places
        # In a single column, an empty row is a record with a missing value, unless at the end.
        return places[places == np.arange(cells.height - len(places), cells.height)]

    def headers(self) -> np.ndarray:
        same = (pl.col(name) == name for name in self._rows.columns)
        return self.places[self._of(pl.all_horizontal(same))]

    def notes(self) -> np.ndarray:
        """A few words and no value. Among names, it takes one more sign that they name no one."""
        first, ragged = pl.coalesce(pl.all()).str.to_lowercase(), self._table.ragged
        sign = self._of(first.str.contains(f"{_NOTE_MARK}|{ONLY_A_TOTAL}") | self._key.is_null())
        sign = sign | np.isin(self.places - 1, self.places[self._filled == 0])
        sign |= ragged is not None and ragged[self.places] == 1
        sign |= self._coded and self._rows.width > 1
        words = self._of(first.str.contains(r"[\pL*\x1a]|^[-=_`]{3}") & ~first.is_in(MISSING))
        few = self._filled <= 1 + bool(self.value_columns)
        found = self.places[words & few & sign & ~self._has_value & ~self._dated]
        return np.setdiff1d(found, self.headers())

    def second_table(self, kept: np.ndarray) -> np.ndarray:
        """Rows with values after an empty one, if no row from there on has an id of its own."""
        with_id = kept.copy()
        with_id[self.places[self._idless]] = False
        gaps = (self._filled == 0) & (self.places > np.flatnonzero(with_id).max(initial=0))
        after = self.places > self.places[gaps].min(initial=len(kept))
        return self.places[after & self._idless & kept[self.places]]

    def suspects(self) -> Suspects:
        """A row with a date is a purchase, unless the place of its id says "Total"."""
        bare = self._label.str.contains(ONLY_A_TOTAL).to_numpy()
        chosen = self._has_value & (~self._dated | bare)
        labels, dated = self._label.filter(chosen), self._dated[chosen]
        return Suspects(self.places[chosen], labels, self._idless[chosen], dated, self._numbered)


def _numbers(table: Table, name: str, decimal: str | None) -> np.ndarray:
    if table.stored is None:
        return likeliest_numbers(table.cells[name], decimal)
    stored = table.stored[name]
    typed = likeliest_numbers(table.cells[name].set(stored.is_not_null(), None), decimal)
    return np.where(stored.is_null(), typed, stored.to_numpy())


def _mostly(mask: pl.Series) -> bool:
    return mask.sum() > 0.6 * mask.count()


def _words_are_usual(sample: pl.Series) -> bool:
    """Then "Average" or "Colgate Total" is one of the column's categories."""
    return 3 * sample.str.contains(TOTAL).sum() > len(sample)


def _numeric_columns(sample: pl.DataFrame, decimal: str | None) -> dict[str, float]:
    """The columns that mostly hold numbers, each with the largest that the sample shows."""
    found = {}
    for column in sample.get_columns():
        numbers = likeliest_numbers(column, decimal)
        if 2 * np.isfinite(numbers).sum() > column.count():
            found[column.name] = np.nanmax(np.abs(numbers))
    return found


def _key_column(table: Table, sample: pl.DataFrame, wanted: Wanted) -> tuple[str, bool]:
    """The column of ids; failing that, the first that most rows fill. And which of the two."""
    if declared := wanted.id and table.find(wanted.id):
        return declared, True
    full = [column for column in sample.get_columns() if _mostly(column.is_not_null())]
    for column in full:
        if is_id_name(column.name) and _mostly(column.is_first_distinct()):
            return column.name, True
    return (full[0].name if full else sample.columns[0]), False


def _odd_keys(table: Table, sample: pl.Series, coded: bool) -> np.ndarray:
    """The rows whose key is empty, has a word for a total, or is unlike the file's other keys."""
    keys, places = table.cells[sample.name], None
    words = 1 + int(sample.str.strip_chars().str.count_matches(" ").quantile(0.7, "lower") or 0)
    odd = rf"^[^0-9]*$|(?:\S+\s+){{{words}}}\S" if coded else rf"^\s*$|{_NOTE_MARK}"
    if _mostly(whole_numbers(sample).is_not_null()):  # the quick way to rule out most rows
        places = table.whole_numbers(keys.name).is_null().arg_true().to_numpy()
        keys, odd = keys.gather(places), rf"{odd}|\pL"
    elif not (_mostly(sample.str.contains(TOTAL)) if coded else _words_are_usual(sample)):
        odd += f"|{TOTAL}"
    found = (keys.str.contains(odd) | (keys == keys.name)).fill_null(True).arg_true().to_numpy()
    return found if places is None else places[found]


def _towering_ends(
    cells: pl.DataFrame, largest: dict[str, float], id_column: str, decimal: str | None
) -> np.ndarray:
    """The first or the last row, if it is large enough to be the sum of all others."""
    ends, rows = np.array([0, cells.height - 1]), cells.head(1).vstack(cells.tail(1))
    towers = {n: np.abs(likeliest_numbers(rows[n], decimal)) > 2 * x for n, x in largest.items()}
    if id_column:  # an id of its own settles it, but a sum of ids is none
        return ends[towers.get(id_column, np.zeros(2, bool))]
    return ends[2 * sum(towers.values(), np.zeros(2)) > len(towers)]
