"""Ids and order numbers. They are text, whatever they look like."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from segaudit.messages import Message, message
from segaudit.reading.cells import ERRORS
from segaudit.reading.table import Table, as_text, whole_numbers

NO_LABEL = ["", "N/A", "n/a", "NULL", "null", "NaN", "nan", "<NA>", "\\N"]
NO_LABEL += [spelling for error in ERRORS for spelling in (error.upper(), error.capitalize())]
# "NA" can name a segment (North America), but hardly a customer.
_NO_ID = [*NO_LABEL, "NA", "None", "-"]


def by_distinct(column: pl.Series, convert: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """`convert` applied to each distinct cell only once."""
    if not (column.dtype.is_numeric() or column.dtype == pl.String):
        column = as_text(column)
    distinct = column.to_frame().lazy().unique().collect().to_series()
    converted = convert(distinct)
    if converted.equals(distinct, check_dtypes=True):
        return column
    return column.replace_strict(distinct, converted, return_dtype=converted.dtype)


def tidy(column: pl.Series, absent: list[str] = _NO_ID) -> pl.Series:
    """Without padding, and without the ".0" that a trip through floating point adds."""
    text = as_text(column).str.strip_chars()
    if text.str.contains_any([".0", ",0"]).any():  # far quicker than the pattern
        text = text.str.replace(r"^(-?[0-9]+)[.,]0{1,2}$", "${1}")
    return text.set(text.is_in(absent).fill_null(False), None)


def loosened(ids: pl.Series) -> pl.Series:
    """What is left of an id when spreadsheets and typists have had it."""
    return ids.str.to_lowercase().str.replace(r"^'?0*(.)", "${1}")


def numbers_will_do(ids: pl.Series, whole: pl.Series) -> bool:
    """Numbers are joined and grouped much more quickly than text. The ids as `whole` numbers can
    stand for them if each has one, and none begins with a zero, a sign or a space."""
    if whole.null_count() > ids.null_count():
        return False
    return ids.dtype != pl.String or not (ids < "1").any()


def places_among(ours: pl.Series, theirs: pl.Series) -> tuple[np.ndarray, bool]:
    """Where each of our distinct ids stands among theirs, or -1; and whether some were matched
    only by ignoring letter case and leading zeros."""

    def places(own: pl.Series, other: pl.Series) -> np.ndarray:
        if own.equals(other):
            return np.arange(len(own))
        numbered = other.alias("id").to_frame().with_row_index("place")
        joined = own.alias("id").to_frame().join(numbered, "id", "left", maintain_order="left")
        return joined["place"].cast(pl.Int64).fill_null(-1).to_numpy()

    whole = [whole_numbers(ids) for ids in (ours, theirs)]
    if all(map(numbers_will_do, (ours, theirs), whole)) and not any(w.has_nulls() for w in whole):
        return places(*whole), False
    ours, theirs = tidy(ours), tidy(theirs)
    exact = places(ours, theirs)
    unmatched = np.ones(len(theirs) + 1, bool)
    unmatched[exact] = False
    rest = loosened(ours.filter(exact < 0)), loosened(theirs.filter(unmatched[:-1]))
    if (places(rest[0], rest[1].unique()) >= 0).any():
        loose = loosened(ours), loosened(theirs)
        if all(ids.drop_nulls().is_unique().all() for ids in loose):
            return places(*loose), True
    return exact, False


def rounded_keys(keys: pl.Series) -> pl.Series:
    """Those of some distinct ids or order numbers that have lost their last digits.

    A spreadsheet keeps 15 digits of a number, and often writes only 6: 5.12345E+12, or with zeros
    in place of the others.
    """
    if keys.dtype.is_float():
        exact = 2.0**24 if keys.dtype == pl.Float32 else 2.0**53
        if (keys.abs() > exact).any():
            return as_text(keys.filter(keys.abs() > exact))
    if keys.dtype.is_numeric():
        largest: Any = keys.max()
        if largest is None or largest < 10**11:
            return pl.Series(dtype=pl.String)
        keys = keys.unique()
    text = as_text(keys).drop_nulls()
    text = text.filter(text < ":")  # the quick way to those that begin with no letter
    text = text.filter(text.str.contains(r"^\s*\+?[0-9](?:[0-9]{11}|[.,][0-9]+[eE]|[eE]\+)"))
    text = text.str.strip_chars()
    parts = text.str.extract_groups(r"^\+?[0-9][.,]?([0-9]*)[eE]\+?([0-9]{1,2})$").struct.unnest()
    power = parts[:, 1].cast(int)
    short = text.filter(parts[:, 0].str.len_chars() < power)
    # R writes the exact id 100000 as 1e+05, but only the odd one, and no long one.
    if (power.filter(text.is_in(short.implode())) >= 11).any() or 2 * len(short) > keys.count():
        return short
    digits = text.str.extract(r"^\+?([1-9][0-9]{11,})(?:[.,]0+)?$").drop_nulls()
    for least, kept in ((16, 15), (12, 6)):
        long = digits.filter(digits.str.len_chars() >= least)
        lost = long.str.slice(kept)
        if lost.str.len_chars().sum() > 2 and lost.str.contains("^0+$").all():
            return long
    return text.clear()


def key_problems(name: str, keys: pl.Series) -> list[Message]:
    rounded = rounded_keys(keys).unique().sort().head(3).to_list()
    return [message("rounded-keys", name=name, cells=rounded)] if rounded else []


class Ids(NamedTuple):
    values: pl.Series
    repeated: pl.Series  # which repeat an earlier one
    as_stored: pl.Series  # in the form that shows best whether they were rounded

    def problems(self, name: str) -> list[Message]:
        return key_problems(name, self.as_stored)


def read_ids(table: Table, name: str) -> Ids:
    column = table.cells[table.column(name)]
    whole = table.whole_numbers(column.name)
    if not whole.has_nulls():  # these need no tidying or hashing
        ordered = np.sort(whole.shrink_dtype().to_numpy())
        if (ordered[1:] != ordered[:-1]).all():
            return Ids(column, pl.repeat(False, len(column), eager=True), whole)
    ids = tidy(column)
    if ids.hash().n_unique() == len(ids):  # far quicker than comparing the texts
        repeated = pl.repeat(False, len(ids), eager=True)
    else:
        repeated = ~ids.is_first_distinct() & ids.is_not_null()
    return Ids(ids, repeated, column if column.dtype.is_float() else ids)
