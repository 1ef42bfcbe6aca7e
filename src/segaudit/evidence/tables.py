"""The tables in a bundle."""

import io

import numpy as np
import polars as pl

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
        found = pl.read_csv(data, schema=frame.schema)
        expected = pl.read_csv(csv_bytes(frame), schema=frame.schema)
    except pl.exceptions.PolarsError:
        return False
    return found.shape == expected.shape and all(map(_same_column, found, expected))


def _same_column(one: pl.Series, other: pl.Series) -> bool:
    if not one.dtype.is_float():
        return one.equals(other)
    return one.is_close(other, abs_tol=1e-12).fill_null(one.is_null() & other.is_null()).all()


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
    facts = {"name", "transform", "description", "unit"}
    numbered = enumerate(protocol.variables, start=1)
    return pl.DataFrame([{"column": place, **v.model_dump(include=facts)} for place, v in numbered])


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
        ids = tidy(customers.ids).str.replace_many(["\r", "\n"], [" ", " "])
        columns.append((protocol.id, ids))
    names = distinct_names(printable(name) for name, _ in columns)[0]
    return pl.DataFrame([column.alias(n) for n, (_, column) in zip(names, columns, strict=True)])


def prepared_table(rows: Rows) -> pl.DataFrame:
    """The values after filling, capping, transforming and scaling, in the order of `data_table`."""
    assert rows.space is not None
    return pl.DataFrame(rows.space.inputs[rows.customers.source_order], orient="row")


def pairs_table(later: LaterFile) -> pl.DataFrame:
    """Customers count from 1 in both data files; 0 is a row that was dropped."""
    return pl.DataFrame(later.pairs + 1, ["data_row", "later_row"], orient="row")
