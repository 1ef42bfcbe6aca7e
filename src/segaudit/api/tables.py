"""The tables that a result hands to its user."""

from typing import Any

import numpy as np
import polars as pl

from segaudit.checks.later import ABSENT
from segaudit.reading.keys import tidy
from segaudit.result import Record
from segaudit.run import Rows


def customer_table(record: Record, rows: Rows) -> tuple[pl.DataFrame, np.ndarray]:
    """In the source's order, and with each one's row there. Labels that were not reproduced have
    no resamples, so no shares."""
    customers, order, k = rows.customers, rows.customers.source_order, len(rows.names)
    assert rows.labels is not None
    names, own = pl.Series([*rows.names, None], dtype=pl.String), rows.labels[order] % (k + 1)
    everyone = np.arange(len(own))
    stay = other_share = np.full(len(own), np.nan)
    other = np.full(len(own), k)
    if rows.votes is not None:
        votes = rows.votes[order]
        stay = votes[everyone, own] / record.protocol.resamples
        votes[everyone, own] = 0
        other_share = votes[:, :k].max(axis=1) / record.protocol.resamples
        other = np.where(other_share > 0, votes[:, :k].argmax(axis=1), k)
    columns = {
        "segment": names.gather(own),
        "stay_share": stay,
        "other_segment": names.gather(other),
        "other_share": other_share,
    }
    if rows.placed:
        after = rows.placed.of_first(customers)[order]
        columns["later_segment"] = pl.Series([*rows.placed.names, None, None]).gather(after)
        columns["gone"] = after == ABSENT
    audited = pl.DataFrame(columns, nan_to_null=True)
    numbers = np.r_[customers.rows[order], np.array(customers.dropped_rows, customers.rows.dtype)]
    key = pl.Series("row", numbers) if (ids := customers.all_ids) is None else tidy(ids).alias("id")
    table = pl.concat([audited, audited.clear(len(customers.dropped_rows))]).insert_column(0, key)
    table = table.with_columns(dropped=np.arange(len(numbers)) >= len(own))
    in_order = np.argsort(numbers, kind="stable")
    return table[in_order] if customers.dropped_rows else table, numbers[in_order]


def _frame(lines: list[dict[str, Any]], **kinds: Any) -> pl.DataFrame:
    return pl.DataFrame(lines, schema=kinds)


def solutions_table(record: Record) -> pl.DataFrame:
    figures = dict.fromkeys(("weakest", "reference", "difference"), float)
    kinds = {"flag": str, **figures, "reason": str, "structure": str, "borderline": bool}
    return _frame([dict(each) for each in record.solutions], k=int, **kinds, resamples=int)


def segments_table(record: Record) -> pl.DataFrame:
    lines = [
        dict(each, k=solution.k, segment=each.name, low=low, high=high)
        for solution in record.solutions
        for each in solution.segments
        for low, high in [each.interval or (None, None)]
    ]
    figures = dict.fromkeys(("share", "value", "value_share", "recovery", "low", "high"), float)
    return _frame(lines, k=int, segment=str, size=int, **figures, dissolved=int)


def profiles_table(record: Record) -> pl.DataFrame:
    lines = [
        dict(own, k=solution.k, segment=segment.name, variable=name)
        | {f"overall_{figure}": value for figure, value in record.overall[name]}
        for solution in record.solutions
        for segment in solution.segments
        for name, own in segment.profile.items()
    ]
    figures = dict.fromkeys(("mean", "median", "overall_mean", "overall_median"), float)
    return _frame(lines, k=int, segment=str, variable=str, **figures)
