"""From a transaction log to one row for each customer, with a ledger that adds up."""

from dataclasses import dataclass, replace

import polars as pl

from segaudit.errors import refusal, refuse_any
from segaudit.messages import IN_MEMORY, Language, Message, message
from segaudit.protocol.transactions import RfmSettings
from segaudit.reading.table import Table
from segaudit.transactions.currency import in_one_currency
from segaudit.transactions.lines import read_lines
from segaudit.transactions.windows import Window, declared_window, equal_periods

# Sums are rounded to this many decimals, so that an order and its return come to exactly nothing.
DECIMALS = 6
_AMOUNT = pl.col("amount")
# These rows are no purchases, or none that can be added to the others.
_NO_AMOUNT = ("empty-rows", "headers", "footnotes", "totals", "skipped", "other-currency")


@dataclass(frozen=True)
class Entry:
    what: str
    rows: int
    amount: float


@dataclass(frozen=True)
class Rfm:
    """`table` has id, recency, frequency, monetary and basket. The ledger adds up to `total`."""

    table: pl.DataFrame
    choices: tuple[Message, ...]
    ledger: tuple[Entry, ...]
    total: Entry
    later: "Rfm | None" = None  # the second of two periods
    name: str = IN_MEMORY  # what an audit calls the table

    @property
    def account(self) -> tuple[Message, ...]:
        """The ledger in sentences. With the choices, it goes into seals and reports."""
        return tuple(
            message(
                "ledger-rows" if each.what in _NO_AMOUNT else "ledger-line",
                what=f"ledger-{each.what}",
                rows=each.rows,
                amount=each.amount,
            )
            for each in (*self.ledger, self.total)
        )

    def describe(self, lang: str = "en") -> list[str]:
        """The lines that `segaudit rfm` prints."""
        say, later = Language(lang), ["", *self.later.describe(lang)] if self.later else []
        return [*map(say, self.choices), "", *map(say, self.account), *later]

    def __repr__(self) -> str:
        return "\n".join(self.describe())


def make_rfm(table: Table, settings: RfmSettings, two_periods: bool = False) -> Rfm:
    refuse_any(table.unknown(settings.columns))
    table = in_one_currency(table, settings)
    lines, choices = read_lines(table, settings)
    window = declared_window(lines["day"], settings)
    if not two_periods:
        return _of_window(table, lines, choices, window, settings)
    first, later = equal_periods(window, lines["day"], settings.split)
    return replace(
        _of_window(table, lines, choices, first, settings),
        later=_of_window(table, lines, [], later, settings),
    )


def _of_window(
    table: Table, lines: pl.DataFrame, read: list[Message], window: Window, settings: RfmSettings
) -> Rfm:
    complete, since, as_of = pl.all_horizontal(pl.all().is_not_null()), window.since, window.as_of
    excluded = {
        "no-id": pl.col("id").is_null(),
        "missing": pl.col("id").is_not_null() & ~complete,
        "outside": complete & ~pl.col("day").is_between(since, as_of),
    }
    total = replace(_entry("total", lines), rows=table.rows_read)
    ledger = [_entry(what, lines.filter(rule)) for what, rule in excluded.items()]
    if any(entry.rows for entry in ledger):
        lines = lines.filter(complete & pl.col("day").is_between(since, as_of))
    if not settings.order:
        lines = lines.with_columns(occasion="day")
    cancelled = _cancelled(lines)
    customers = _by_customer(lines, cancelled)
    kept, idle = customers.filter(_AMOUNT > 0), customers.filter(_AMOUNT <= 0)
    if kept.is_empty():
        raise refusal("no-customers")
    ledger = [_entry("kept", kept), *ledger, _entry("net-zero", idle)]
    ledger += [Entry(what, rows, 0.0) for what, rows in table.aside.items()]
    choices = [
        *read,
        *window.notes,
        message("rfm-orders", name=settings.order) if settings.order else message("rfm-days"),
        message("rfm-returns", count=int((lines["amount"] < 0).sum()), cancelled=cancelled.height),
        message("rfm-customers", count=kept.height, idle=idle.height),
    ]
    rfm = kept.sort(pl.col("id").cast(pl.Int64, strict=False), "id", nulls_last=True).select(
        pl.col("id").cast(pl.String),
        recency=(as_of - pl.col("last")).dt.total_days() + 1,
        frequency=pl.col("frequency").cast(pl.Int64),
        monetary=_AMOUNT,
        basket=_AMOUNT / pl.col("frequency"),
    )
    return Rfm(rfm, tuple(choices), tuple(ledger), total)


def _entry(what: str, frame: pl.DataFrame) -> Entry:
    rows = int(frame["rows"].sum()) if "rows" in frame else frame.height
    return Entry(what, rows, round(float(frame["amount"].sum()), DECIMALS))


def _cancelled(lines: pl.DataFrame) -> pl.DataFrame:
    """Purchases that a return of the very same amount undoes. They count as no visit."""

    def occasions(part: pl.DataFrame) -> pl.DataFrame:
        sums = part.lazy().group_by("id", "occasion").agg(_AMOUNT.sum(), pl.col("day").min())
        return sums.with_columns(_AMOUNT.abs().round(DECIMALS)).collect()

    returns = occasions(lines.filter(_AMOUNT < 0))
    if returns.is_empty():
        return returns.select("id", "occasion")
    purchases = occasions(lines.filter(pl.col("id").is_in(returns["id"].implode()), _AMOUNT > 0))
    events = pl.concat(
        [
            purchases.join(returns, on=["id", "amount"], how="semi").with_columns(change=-1),
            returns.join(purchases, on=["id", "amount"], how="semi").with_columns(change=1),
        ]
    ).sort("day", "change", "occasion", descending=True)
    # Going back in time, each return waits for a purchase. A purchase finds none waiting exactly
    # when it takes the running balance to a new low below zero.
    same = ["id", "amount"]
    events = events.with_columns(balance=pl.col("change").cum_sum().over(same))
    low_before = pl.col("balance").cum_min().shift(fill_value=0).over(same).clip(upper_bound=0)
    undone = events.filter(pl.col("change") < 0, pl.col("balance") >= low_before)
    return undone.select("id", "occasion")


def _by_customer(lines: pl.DataFrame, cancelled: pl.DataFrame) -> pl.DataFrame:
    purchases = lines.lazy().filter(_AMOUNT > 0)
    bought = purchases.join(cancelled.lazy(), on=["id", "occasion"], how="anti")
    visits = bought.group_by("id", "occasion").agg(pl.col("day").max())
    habits = visits.group_by("id").agg(last=pl.col("day").max(), frequency=pl.len())
    sums = lines.lazy().group_by("id").agg(_AMOUNT.sum(), rows=pl.len())
    return sums.join(habits, on="id", how="left").with_columns(_AMOUNT.round(DECIMALS)).collect()
