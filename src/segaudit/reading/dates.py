"""Cells to days. One format serves a whole column; where two fit and differ, neither is chosen."""

import re
from collections.abc import Callable, Iterable
from datetime import date, timedelta

import polars as pl

from segaudit.errors import refusal
from segaudit.reading.cells import MISSING
from segaudit.reading.keys import by_distinct
from segaudit.reading.table import Table, as_text

EXCEL_ZERO = date(1899, 12, 30)
FIRST_YEAR, LAST_YEAR = 1900, 2200
_MONTHS = [
    "jan|jän",
    "feb",
    "mar|mär|mrz",
    "apr",
    "may|mai",
    "jun",
    "jul",
    "aug",
    "sep",
    "oct|okt",
    "nov",
    "dec|dez",
]
_DAY, _MONTH, _YEAR = r"(?P<d>\d\d?)", r"(?P<m>\d\d?)", r"(?P<y>\d{4}|\d\d)"
_NAME = r"(?P<name>[a-zä]{3,9})\.?"
_WEEKDAY, _TIME = r"(?:[a-z]{2,10}\.?, )?", r"(?:[, t_].*)?"
# What databases write for "no date".
_PLACEHOLDERS = {date(1899, 12, 30), date(1900, 1, 1), date(9999, 12, 31)}
# By name: the order of day, month and year, and the pattern.
_FORMATS = {
    "YYYY-MM-DD": ("ymd", rf"(?P<y>\d{{4}})[-/. ] ?{_MONTH}[-/. ] ?{_DAY}\.?"),
    "DD.MM.YYYY": ("dmy", rf"{_DAY}\. ?{_MONTH}\. ?{_YEAR}"),
    "DD/MM/YYYY": ("dmy", rf"{_DAY}[-/ ]{_MONTH}[-/ ]{_YEAR}"),
    "MM/DD/YYYY": ("mdy", rf"{_MONTH}[-/ ]{_DAY}[-/ ]{_YEAR}"),
    "YY-MM-DD": ("ymd", rf"(?P<y>\d\d)[-/ ]{_MONTH}[-/ ]{_DAY}"),
    "YY.MM.DD": ("ymd", rf"(?P<y>\d\d)\. ?{_MONTH}\. ?{_DAY}"),
    "MM.DD.YYYY": ("mdy", rf"{_MONTH}\. ?{_DAY}\. ?{_YEAR}"),
    "YYYYMMDD": ("ymd", r"(?P<y>\d{4})(?P<m>\d\d)(?P<d>\d\d)"),
    "YYMMDD": ("ymd", r"(?P<y>\d\d)(?P<m>\d\d)(?P<d>\d\d)"),
    "DDMMYYYY": ("dmy", rf"{_DAY}(?P<m>\d\d)(?P<y>\d{{4}})"),
    "DDMMYY": ("dmy", r"(?P<d>\d\d)(?P<m>\d\d)(?P<y>\d\d)"),
    "MMDDYYYY": ("mdy", rf"{_MONTH}(?P<d>\d\d)(?P<y>\d{{4}})"),
    "MMDDYY": ("mdy", r"(?P<m>\d\d)(?P<d>\d\d)(?P<y>\d\d)"),
    "DD Mon YYYY": ("dmy", rf"{_DAY}\.?[ /-]?{_NAME}[ /-]?{_YEAR}(?::.*)?"),
    "Mon DD, YYYY": ("mdy", rf"{_NAME} {_DAY},? (?P<y>\d{{4}})"),
    "Excel": ("", r"(?P<serial>\d{5})(?:[.,]\d*)?"),
}
_PATTERNS = {
    name: re.compile(_WEEKDAY + pattern + _TIME) for name, (_, pattern) in _FORMATS.items()
}
# These show their own order, whichever is declared; the others below are read only if declared.
_EVIDENT = ("YYYY-MM-DD", "YYYYMMDD", "DD Mon YYYY", "Mon DD, YYYY", "Excel")
_ON_REQUEST = ("MM.DD.YYYY", "YYMMDD", "DDMMYYYY", "DDMMYY", "MMDDYYYY", "MMDDYY")


def _day(text: str, format_name: str) -> date | None:
    if not (found := _PATTERNS[format_name].fullmatch(text)):
        return None
    parts = found.groupdict()
    if "serial" in parts:
        return EXCEL_ZERO + timedelta(int(parts["serial"]))
    month = parts.get("m") or next(
        (n + 1 for n, starts in enumerate(_MONTHS) if re.match(starts, parts["name"])), 0
    )
    year = int(parts["y"])
    if len(parts["y"]) == 2:
        year += 2000 if year < 69 else 1900
    try:
        day = date(year, int(month), int(parts["d"]))
    except ValueError:
        return None
    return day if FIRST_YEAR <= year <= LAST_YEAR or day in _PLACEHOLDERS else None


def _years(days: Iterable[date | None]) -> int:
    years = [day.year for day in days if day and day not in _PLACEHOLDERS]
    return max(years, default=0) - min(years, default=0)


def read_dates(table: Table, name: str, order: str | None) -> tuple[pl.Series, str]:
    """The day of each row, null where the cell is empty, and the format's name."""
    column = table.cells[table.column(name)]
    if column.dtype in (pl.Date, pl.Datetime):
        column = column.dt.date()
        # A time zone can push 9999-12-31 into the next year.
        absent = column.is_in(list(_PLACEHOLDERS)) | (column >= date(9999, 12, 30))
        return column.set(absent.fill_null(False), None), "YYYY-MM-DD"
    text = as_text(column)
    # The time of day is cut off first: it would make nearly every cell distinct.
    if text.head(1000).str.contains(r"[A-Za-z]{3}|^\s").any():
        text = text.str.replace(r"[ T]+[0-9]{1,2}:[0-9]{2}.*$", "")
    else:
        text = text.str.head(12)
    chosen = ""

    def where(cells: list[str]) -> dict[str, object]:
        tidied = text.str.strip_chars().str.to_lowercase()
        return table.where(name, tidied.is_in(cells).fill_null(False))

    def convert(distinct: pl.Series) -> pl.Series:
        nonlocal chosen
        tidied = [(cell or "").strip().lower() for cell in distinct]
        chosen, days = _one_format(sorted(set(tidied).difference(MISSING)), order, where)
        read = map(days.get, tidied)
        return pl.Series([None if day in _PLACEHOLDERS else day for day in read], dtype=pl.Date)

    return by_distinct(text, convert), chosen


def _allowed(order: str | None) -> list[str]:
    if order is None:
        return [name for name in _FORMATS if name not in _ON_REQUEST]
    return [name for name, (own, _) in _FORMATS.items() if name in _EVIDENT or own == order]


def _one_format(
    cells: list[str], order: str | None, where: Callable[[list[str]], dict[str, object]]
) -> tuple[str, dict[str, date | None]]:
    """The format that fits all cells, and the day of each."""
    some = cells[:: 1 + len(cells) // 200]
    misfits = {name: sum(_day(cell, name) is None for cell in some) for name in _allowed(order)}
    likeliest = min(misfits, key=misfits.__getitem__)
    likely = [name for name, count in misfits.items() if name == likeliest or not count]
    days = {name: {cell: _day(cell, name) for cell in cells} for name in likely}
    years = {name: _years(read.values()) for name, read in days.items() if all(read.values())}
    if not years:
        unread = [cell for cell, day in days[likeliest].items() if day is None]
        raise refusal("not-dates", format=likeliest, **where(unread))
    # Days of the month, taken for two-digit years, spread a short log over three decades.
    shortest = min(years.values())
    fitting = [name for name, span in years.items() if span < shortest + 20]
    if years.get("DD.MM.YYYY") == shortest:
        fitting = ["DD.MM.YYYY"]  # the custom for dotted dates, if nothing is against it
    if differing := [cell for cell in cells if len({days[name][cell] for name in fitting}) > 1]:
        raise refusal("which-date-order", formats=fitting, **where(differing))
    return fitting[0], days[fitting[0]]


def parse_day(value: object, setting: str) -> date:
    """A date that the user declares, in a form that can be read in one way only."""
    text = str(value).strip().lower()
    for format_name in ("YYYY-MM-DD", "DD.MM.YYYY", "YYYYMMDD"):
        if day := _day(text, format_name):
            return day
    raise refusal("bad-date", setting=setting, value=str(value))
