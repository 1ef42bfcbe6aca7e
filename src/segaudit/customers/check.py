"""Step 1: hold a table against the declaration, and list everything that is wrong with it."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from segaudit import limits
from segaudit.customers.chooser import choose, chosen_variables, left_out
from segaudit.customers.model import Customers
from segaudit.customers.variables import ColumnReader, value_problems
from segaudit.errors import Refusal, refuse_any
from segaudit.messages import Message, message
from segaudit.method.streams import classic_suits
from segaudit.protocol.model import Protocol
from segaudit.reading.keys import read_ids
from segaudit.reading.labels import read_labels
from segaudit.reading.numbers import Numbers, merged
from segaudit.reading.table import Table


def check(
    table: Table, protocol: Protocol, labels_source: str | None = None
) -> tuple[Customers, Protocol]:
    """The customers, and the protocol with all that the table decides filled in."""
    problems, notes = list(table.unknown(protocol.columns)), list(table.notes)
    reader = ColumnReader(table, protocol)
    missing: dict[str, np.ndarray] = {}
    ids = labels = worth = None
    names: list[str] = []
    choice: list[Message] = []
    if protocol.labels and table.find(protocol.labels):
        try:
            labels, names, spellings = read_labels(table, protocol.labels)
            notes += spellings
            missing[protocol.labels] = labels < 0
        except Refusal as error:
            problems += error.problems
    if not protocol.variables:
        refuse_any(problems)
        choices = choose(table, reader, protocol, labels)
        protocol = protocol.replace(variables=chosen_variables(choices))
        choice = [message("read-all-columns", names=protocol.variable_names), *left_out(choices)]
    refuse_any(_too_large(table.cells.height, protocol))
    problems += _double_roles(table, protocol)
    if protocol.id and table.find(protocol.id):
        ids, repeated, _ = read = read_ids(table, protocol.id)
        missing[protocol.id] = ids.is_null().to_numpy()
        problems += (rounded := read.problems(protocol.id))
        if repeated.any() and not rounded:
            problems.append(message("duplicate-ids", **table.where(protocol.id, repeated)))
    columns = {name: reader.read(name) for name in protocol.variable_names if table.find(name)}
    problems += reader.code_problems(list(columns))
    number_notes = [note for column in columns.values() for note in column.notes]
    for name, column in columns.items():
        problems += column.problems
        missing[name] = column.missing
    if protocol.value and table.find(protocol.value):
        worth = reader.numbers.read(protocol.value)
        if protocol.value not in columns:
            problems += worth.problems
            number_notes += worth.notes
            missing[protocol.value] = worth.missing.to_numpy()
    notes += merged(number_notes)

    problems += [message("empty-column", name=name) for name, mask in missing.items() if mask.all()]
    gaps = {name: mask for name, mask in missing.items() if mask.any() and not mask.all()}
    kept = ~np.logical_or.reduce(list(gaps.values())) if gaps else slice(None)
    dropped = np.flatnonzero(~kept) if isinstance(kept, np.ndarray) else np.empty(0, int)
    if gaps and protocol.missing == "refuse":
        problems += [
            message("missing-values", **table.where(name, mask)) for name, mask in gaps.items()
        ]
    elif gaps:
        notes.append(message("read-dropped", **table.rows_at(dropped), columns=list(gaps)))
    values = np.empty((table.cells.height - len(dropped), len(protocol.variables)), order="F")
    for column_values, variable in zip(values.T, protocol.variables, strict=True):
        if variable.name not in columns:
            column_values[:] = np.nan
        else:
            # Adding 0 turns -0 into 0, which a digest would tell apart.
            np.add(columns[variable.name].values[kept], 0.0, out=column_values)
            problems += value_problems(table, variable, column_values, kept, protocol.scale)
    value = dropped_value = None
    if worth is not None and protocol.value:
        value = worth.values.to_numpy()[kept] + 0.0
        dropped_value = float(worth.values.gather(dropped).sum())
        problems += _value_problems(table, protocol.value, worth, value)
    if labels is not None:
        present, labels = (
            np.unique(labels[kept], return_inverse=True) if gaps else (range(len(names)), labels)
        )
        names, labels = [names[number] for number in present], labels.astype(np.int8)
        protocol = _with_delivered_k(protocol, len(names), problems)
    if ids is not None and isinstance(kept, np.ndarray):
        ids = ids.filter(kept)
    problems += _size_problems(values, ids, protocol)
    refuse_any(problems)
    notes.append(table.account(len(values)))
    customers = Customers(
        values,
        table.rows[kept],
        ids,
        labels,
        tuple(names),
        value,
        table.source,
        labels_source,
        (*choice, *notes),
        tuple(table.rows[dropped].tolist()),
        dropped_value,
    )
    return customers, _described(table, protocol)


def _with_delivered_k(protocol: Protocol, count: int, problems: list[Message]) -> Protocol:
    if count < 2:
        problems.append(
            message("label-count", name=protocol.labels, count=count, most=limits.SEGMENTS)
        )
        return protocol
    if protocol.proposed not in (None, count):
        problems.append(message("proposed-not-delivered", proposed=protocol.proposed, count=count))
    return protocol.replace(proposed=count, k=[*protocol.k, count])


def _described(table: Table, protocol: Protocol) -> Protocol:
    """Variable labels of an SPSS or SAS file fill the data dictionary."""
    variables = [
        v.model_dump()
        | {"description": v.description or table.descriptions.get(table.column(v.name), "")}
        for v in protocol.variables
    ]
    return protocol.replace(variables=variables)


def _too_large(rows: int, protocol: Protocol) -> Iterator[Message]:
    if rows > limits.CUSTOMERS or rows * len(protocol.variables) > limits.CELLS:
        yield message("too-many-customers", count=rows, most=limits.CUSTOMERS, cells=limits.CELLS)
    if protocol.method == "ward" and rows > limits.WARD_CUSTOMERS:
        yield message("too-many-for-ward", count=rows, most=limits.WARD_CUSTOMERS)


def _double_roles(table: Table, protocol: Protocol) -> Iterator[Message]:
    seen = set()
    for name in filter(None, [protocol.id, protocol.labels, *protocol.variable_names]):
        if (column := table.find(name)) and column in seen:
            yield message("two-roles", name=name)
        seen.add(column)


def _value_problems(
    table: Table, name: str, numbers: Numbers, value: np.ndarray
) -> Iterator[Message]:
    if (huge := (numbers.values.abs() > limits.MAGNITUDE).fill_null(False)).any():
        yield message("not-finite", **table.where(name, huge))
    elif len(value) and value.sum() <= 0:
        yield message("no-value", name=name)


def _size_problems(
    values: np.ndarray, ids: pl.Series | None, protocol: Protocol
) -> Iterator[Message]:
    rows, most = len(values), max(protocol.k, default=2)
    if rows < most:
        yield message("too-few-rows", count=rows, k=most)
        return
    # The first rows nearly always settle it, which spares a pass over a large file.
    few = len({row.tobytes() for row in values[: 4 * most]}) < most and not np.isnan(values).any()
    if few and (distinct := pl.DataFrame(values, orient="row").n_unique()) < most:
        yield message("too-few-distinct", count=distinct, k=most)
    if protocol.generator == "lcg" and not classic_suits(rows):
        yield message("classic-row-count", count=rows)
    if protocol.preset == "classic" and ids is not None:
        wrong = ids.cast(pl.Int64, strict=False).fill_null(0).to_numpy() != np.arange(1, rows + 1)
        if wrong.any():
            place = int(wrong.argmax())
            yield message(
                "classic-ids", name=protocol.id, expected=place + 1, found=str(ids[place])
            )
