"""The days of a log that count: one window, or two of equal length."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

import polars as pl

from segaudit.errors import refusal
from segaudit.messages import Message, message
from segaudit.protocol.transactions import RfmSettings
from segaudit.reading.dates import parse_day


@dataclass(frozen=True)
class Window:
    """Both days belong to it."""

    since: date
    as_of: date
    notes: tuple[Message, ...]


def declared_window(days: pl.Series, settings: RfmSettings) -> Window:
    last: Any = days.max()
    as_of = parse_day(settings.as_of, "as_of") if settings.as_of else last or date.min
    since = parse_day(settings.since, "since") if settings.since else date.min
    notes = (
        message("rfm-recency" if settings.as_of else "rfm-recency-last", day=as_of.isoformat()),
        *([message("rfm-since", day=since.isoformat())] if settings.since else []),
    )
    return Window(since, as_of, notes)


def equal_periods(window: Window, days: pl.Series, split: str | None) -> tuple[Window, Window]:
    """The longest two that meet at `split`, the later one's first day, or else in the middle."""
    first: Any = days.min()
    since = window.since if window.since > date.min else first or date.min
    span = (window.as_of - since).days + 1
    before = (parse_day(split, "split") - since).days if split else span - span // 2
    if (length := min(before, span - before)) < 1:
        raise refusal("no-two-periods", since=since.isoformat(), as_of=window.as_of.isoformat())

    def period(code: str, offset: int) -> Window:
        ends = since + timedelta(offset), since + timedelta(offset + length - 1)
        note = message(code, since=ends[0].isoformat(), as_of=ends[1].isoformat(), days=length)
        return Window(*ends, (note,))

    return period("rfm-first-period", before - length), period("rfm-later-period", before)
