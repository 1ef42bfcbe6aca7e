"""The tables that an audit hands out."""

import io
from typing import Any

import numpy as np
import polars as pl

from segaudit.checks.later import ABSENT
from segaudit.customers.later import LaterFile
from segaudit.customers.model import Customers
from segaudit.export import restorable, write_csv
from segaudit.messages import printable
from segaudit.protocol.model import Protocol
from segaudit.reading.keys import tidy
from segaudit.reading.table import distinct_names
from segaudit.result import Record
from segaudit.run import Rows


def csv_bytes(frame: pl.DataFrame) -> bytes:
    buffer = io.BytesIO()
    write_csv(frame, buffer)
    return buffer.getvalue()


def same_table(data: bytes, frame: pl.DataFrame) -> bool:
    """By value, since another polars may spell the same numbers differently."""
    try:
        found, expected = (
            pl.read_csv(each, schema=frame.schema) for each in (data, csv_bytes(frame))
        )
    except pl.exceptions.PolarsError:
        return False
    return found.shape == expected.shape and all(
        bool(a.is_close(b, abs_tol=1e-12).fill_null(a.is_null() & b.is_null()).all())
        if a.dtype.is_float()
        else a.equals(b)
        for a, b in zip(found, expected, strict=True)
    )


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


def result_table(record: Record) -> pl.DataFrame:
    """One row for each k and segment. The name comes last, so that scripts can stop before it."""
    return pl.DataFrame(
        [
            {
                "k": solution.k,
                "segment": number,
                "size": segment.size,
                "recovery": segment.recovery,
                "weakest": solution.weakest,
                "reference": solution.reference,
                "difference": solution.difference,
                "gaps": int(solution.has_all_gaps),
                "flag": solution.flag,
                "recovery_sd": float(np.std(segment.scores, ddof=1)),
                **{f"centre_{place}": value for place, value in enumerate(segment.centre, start=1)},
                "name": segment.name,
            }
            for solution in record.solutions
            for number, segment in enumerate(solution.segments, start=1)
        ]
        or {"k": pl.Series([], dtype=pl.Int64)}
    ).cast({pl.Null: pl.Float64})


def dictionary_table(protocol: Protocol) -> pl.DataFrame:
    return pl.DataFrame(
        [
            {
                "column": place,
                **variable.model_dump(include={"name", "transform", "description", "unit"}),
            }
            for place, variable in enumerate(protocol.variables, start=1)
        ]
    )


def data_table(customers: Customers, protocol: Protocol) -> pl.DataFrame:
    """The rows audited, as in the source: variables, segment number, value, weight, segment, id.

    Numbers come first and no cell holds a line break, so that any program can read it by position.
    """
    order, columns = customers.source_order, []
    for name, values in zip(protocol.variable_names, customers.values.T, strict=True):
        column = pl.Series(values[order], nan_to_null=True)
        if name in customers.levels:
            column = restorable(pl.Series(customers.levels[name])).gather(column.cast(pl.Int32))
        columns.append((name, column))
    if customers.labels is not None:
        columns.append(("segment_number", pl.Series(customers.labels[order] + 1)))
    for role, amounts in ((protocol.value, customers.value), (protocol.weight, customers.weights)):
        if role and amounts is not None:
            columns.append((role, pl.Series(amounts[order])))
    if protocol.labels and customers.labels is not None:
        segments = restorable(pl.Series(customers.names)).gather(customers.labels[order])
        columns.append((protocol.labels, segments))
    if protocol.id and customers.ids is not None:
        columns.append(
            (protocol.id, tidy(customers.ids).str.replace_many(["\r", "\n"], [" ", " "]))
        )
    names = distinct_names(printable(name) for name, _ in columns)[0]
    return pl.DataFrame([column.alias(n) for n, (_, column) in zip(names, columns, strict=True)])


def prepared_table(rows: Rows) -> pl.DataFrame:
    """The values after filling, capping, transforming and scaling, in the order of `data_table`."""
    assert rows.space is not None
    return pl.DataFrame(rows.space.inputs[rows.customers.source_order], orient="row")


def pairs_table(later: LaterFile) -> pl.DataFrame:
    """Customers count from 1 in both data files; 0 is a row that was dropped."""
    return pl.DataFrame(later.pairs + 1, ["data_row", "later_row"], orient="row")
