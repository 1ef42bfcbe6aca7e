"""A log's rows as id, day and amount; and all that can be wrong with them."""

from datetime import date
from typing import Any

import polars as pl

from segaudit.errors import Refusal, refuse_any
from segaudit.messages import Message, message
from segaudit.protocol.transactions import RfmSettings
from segaudit.reading.dates import read_dates
from segaudit.reading.keys import by_distinct, key_problems, loosened, numbers_will_do, tidy
from segaudit.reading.numbers import NumberReader, merged
from segaudit.reading.table import Table


def read_lines(table: Table, settings: RfmSettings) -> tuple[pl.DataFrame, list[Message]]:
    """Id, day, amount and, if orders are named, occasion; and how they were read."""
    problems: list[Message] = []
    reader = NumberReader(table, settings.decimal, settings.money)
    money = {name: reader.read(name) for name in settings.money}
    columns = {"id": _ids(table, settings, problems)}
    for name, numbers in money.items():
        problems += [*numbers.problems, *numbers.too_large(table, name)]
    try:
        columns["day"], date_format = read_dates(table, settings.date, settings.date_order)
    except Refusal as error:
        raise Refusal(*problems, *error.problems) from None
    first, *second = (numbers.values for numbers in money.values())
    if second and (both := ((first < 0) & (second[0] < 0)).fill_null(False)).any():
        problems.append(message("twice-negative", **table.where(settings.money[0], both)))
    if not settings.as_of and (stray := _stray_future(columns["day"])) is not None:
        problems.append(message("future-date", **table.where(settings.date, stray)))
    columns["amount"] = first * second[0] if second else first
    missing = {settings.date: columns["day"].is_null()}
    missing |= {name: numbers.missing for name, numbers in money.items()}
    if settings.order:
        columns["occasion"] = _orders(table, settings.order, problems)
        missing[settings.order] = columns["occasion"].is_null()
    for name, mask in missing.items():
        if settings.missing == "refuse" and (mask := mask & columns["id"].is_not_null()).any():
            problems.append(message("missing-role", **table.where(name, mask)))
    refuse_any(problems)
    return pl.DataFrame(columns), [
        message("rfm-rows", count=table.top_rows + table.rows_read, top=table.top_rows),
        *table.notes,
        *merged([note for numbers in money.values() for note in numbers.notes]),
        message("rfm-dates", name=settings.date, format=date_format),
        message("rfm-amount", formula=" × ".join(f'"{name}"' for name in money)),
        *([message("read-loose-ids")] if settings.ids == "loose" else []),
    ]


def _stray_future(days: pl.Series) -> pl.Series | None:
    """The rows of a last day that is yet to come, and a year after all others: a slip of the pen
    there would set everyone's recency."""
    last: Any = days.max()
    if last is None or last <= date.today():
        return None
    before: Any = days.filter(days < last).max()
    return (days == last).fill_null(False) if before and (last - before).days > 365 else None


def _ids(table: Table, settings: RfmSettings, problems: list[Message]) -> pl.Series:
    def convert(distinct: pl.Series) -> pl.Series:
        ids = tidy(distinct)
        problems.extend(key_problems(settings.id, distinct))
        spellings = pl.DataFrame({"id": ids, "key": loosened(ids)})
        if settings.ids == "exact" or spellings["key"].n_unique() == ids.n_unique():
            return ids
        if settings.ids is None:
            twins = spellings.unique().filter(pl.col("key").is_duplicated()).sort("key", "id")
            problems.append(
                message("which-ids", name=settings.id, cells=twins["id"].head(2).to_list())
            )
        return spellings.select(pl.col("id").min().over("key")).to_series()

    column = table.cells[table.column(settings.id)]
    whole = table.whole_numbers(column.name)
    if numbers_will_do(column, whole):
        problems.extend(key_problems(settings.id, whole))
        return whole
    return by_distinct(column, convert)


def _orders(table: Table, name: str, problems: list[Message]) -> pl.Series:
    def convert(distinct: pl.Series) -> pl.Series:
        problems.extend(key_problems(name, distinct))
        return tidy(distinct)

    return by_distinct(table.cells[table.column(name)], convert)
