"""Amounts in several currencies must not be added up."""

import re

import polars as pl

from segaudit.errors import refusal
from segaudit.protocol.transactions import RfmSettings
from segaudit.reading.cells import CURRENCY_MARKS, MISSING
from segaudit.reading.keys import by_distinct
from segaudit.reading.notation import units_of
from segaudit.reading.table import Table, as_text, name_words

# As the value of `currency`: the amounts are in one currency, whatever a column says.
CONVERTED = "converted"
_NAME = re.compile(r"currenc|w(?:ä|ae)hrung|\b(?:ccy|curr|cur|waers|devise|moneda|valuta)\b")


def in_one_currency(table: Table, settings: RfmSettings) -> Table:
    """The table without the rows in other currencies than the declared one."""
    if (settings.currency or "").lower() == CONVERTED:
        return table
    name, codes = _currencies(table, settings)
    found = sorted(codes.drop_nulls().unique())
    if settings.currency is None:
        if len(found) > 1:
            raise refusal("currencies", name=name, codes=found, example=found[0])
        return table
    wanted = _codes(pl.Series([settings.currency]))[0]
    if wanted not in found:
        raise refusal("no-such-currency" if found else "no-currency", value=wanted, codes=found)
    unmarked = codes.is_null() & table.cells[table.column(settings.money[-1])].is_not_null()
    if len(found) > 1 and settings.missing == "refuse" and unmarked.any():
        raise refusal("missing-currency", **table.where(name, unmarked))
    other = (codes != wanted).fill_null(len(found) > 1)
    return table.setting_aside({"other-currency": other.arg_true().to_numpy()})


def _codes(cells: pl.Series) -> pl.Series:
    text = as_text(cells).str.strip_chars()
    text = text.set(text.str.to_lowercase().is_in(MISSING).fill_null(False), None)
    return text.replace(CURRENCY_MARKS).str.to_uppercase().replace("EURO", "EUR")


def _currencies(table: Table, settings: RfmSettings) -> tuple[str, pl.Series]:
    """Each row's currency: from the mark beside its amount, or from a column that goes with it."""
    amount = table.column(settings.money[-1])
    cells, names = table.cells[amount], table.cells.columns
    # Marks that this sample misses are still refused, as mixed units.
    some = as_text(cells if settings.currency else cells.gather_every(1 + len(cells) // 2000))
    if cells.dtype == pl.String and some.str.contains(r"[^-0-9.,]").any():
        marks = by_distinct(cells, lambda distinct: _codes(units_of(distinct)))
        if marks.count():
            return amount, marks
    declared = set(map(table.find, settings.columns))
    columns = [n for n in names if n not in declared and _holds_currencies(table.cells[n])]
    if not columns:
        return amount, pl.Series(dtype=pl.String)

    def distance(name: str) -> tuple[int, float]:
        """ "Converted amount" goes with "Converted currency", else with the next one after it."""
        words = (set(name_words(each).split()) for each in (name, amount))
        columns_apart = abs(names.index(name) - names.index(amount) - 0.1)
        return len(set.symmetric_difference(*words)), columns_apart

    nearest = min(columns, key=distance)
    return nearest, by_distinct(table.cells[nearest], _codes)


def _holds_currencies(column: pl.Series) -> bool:
    if column.dtype.is_float() or column.dtype.is_temporal():
        return False
    some = as_text(column.gather_every(1 + len(column) // 500)).drop_nulls().str.strip_chars()
    words = name_words(column.name)
    if _NAME.search(words) and not re.search("rate|kurs|amount|betrag|value|price|total", words):
        return not some.str.contains(r"[0-9][.,][0-9]").any()
    return len(some) > 0 and some.is_in(list(CURRENCY_MARKS)).all()
