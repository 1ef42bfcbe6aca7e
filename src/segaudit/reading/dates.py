"""Cells to days. One format serves a whole column; where two fit and differ, neither is chosen."""

import re
from collections.abc import Iterable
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


def _misfits(texts: Iterable[str], format_name: str) -> list[str]:
    return [text for text in texts if _day(text, format_name) is None]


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

    def convert(distinct: pl.Series) -> pl.Series:
        nonlocal chosen
        tidied = [(cell or "").strip().lower() for cell in distinct]
        cells = sorted(set(tidied).difference(MISSING))

        def where(found: list[str]) -> dict[str, object]:
            return table.where(
                name, text.str.strip_chars().str.to_lowercase().is_in(found).fill_null(False)
            )

        allowed = [
            f
            for f, (own, _) in _FORMATS.items()
            if f in _EVIDENT or order == own or (order is None and f not in _ON_REQUEST)
        ]
        some = cells[:: 1 + len(cells) // 200]
        likeliest = min(allowed, key=lambda f: len(_misfits(some, f)))
        days = {
            f: {cell: _day(cell, f) for cell in cells}
            for f in allowed
            if f == likeliest or not _misfits(some, f)
        }
        fitting = [f for f, read in days.items() if all(read.values())]
        if not fitting:
            misfits = [cell for cell, day in days[likeliest].items() if day is None]
            raise refusal("not-dates", format=likeliest, **where(misfits))
        # Days of the month, taken for two-digit years, spread a short log over three decades.
        shortest = min(_years(days[f].values()) for f in fitting)
        fitting = [f for f in fitting if _years(days[f].values()) < shortest + 20]
        if "DD.MM.YYYY" in fitting and _years(days["DD.MM.YYYY"].values()) == shortest:
            fitting = ["DD.MM.YYYY"]  # the custom for dotted dates, if nothing is against it
        chosen = fitting[0]
        if differing := [cell for cell in cells if len({days[f][cell] for f in fitting}) > 1]:
            raise refusal("which-date-order", formats=fitting, **where(differing))
        read = (days[chosen].get(cell) for cell in tidied)
        return pl.Series([None if day in _PLACEHOLDERS else day for day in read], dtype=pl.Date)

    return by_distinct(text, convert), chosen


def parse_day(value: object, setting: str) -> date:
    """A date that the user declares, in a form that can be read in one way only."""
    text = str(value).strip().lower()
    for format_name in ("YYYY-MM-DD", "DD.MM.YYYY", "YYYYMMDD"):
        if day := _day(text, format_name):
            return day
    raise refusal("bad-date", setting=setting, value=str(value))
