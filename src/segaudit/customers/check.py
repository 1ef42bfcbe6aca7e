"""Step 1: hold a table against the declaration, and list everything that is wrong with it."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from segaudit import limits
from segaudit.customers.chooser import choose, chosen_variables, left_out
from segaudit.customers.log import log_columns
from segaudit.customers.model import Customers
from segaudit.customers.roles import Roles
from segaudit.customers.variables import Column, ColumnReader, value_problems
from segaudit.errors import refuse_any
from segaudit.messages import Message, message
from segaudit.numerics.streams import classic_suits
from segaudit.protocol.model import Protocol
from segaudit.reading.numbers import merged
from segaudit.reading.table import Table


def check(
    table: Table,
    protocol: Protocol,
    labels_source: str | None = None,
    sealed: bool = False,
    is_later: bool = False,
) -> tuple[Customers, Protocol]:
    """The customers, and the protocol with all that the table decides filled in.

    For data that was `sealed`, what counts as a missing code was settled then. In a file that
    `is_later`, a variable may have lost its spread: it is part of the recipe all the same.
    """
    problems = [*table.unknown(protocol.columns), *_double_roles(table, protocol)]
    reader, choice = ColumnReader(table, protocol), list[Message]()
    roles = Roles(table, reader, protocol)
    if not sealed:
        refuse_any(_as_a_log(table, protocol))
    if not protocol.variables:
        refuse_any(problems + roles.problems)
        choices = choose(table, reader, protocol, roles.labels)
        protocol = protocol.replace(variables=chosen_variables(choices))
        choice = [message("read-all-columns", names=protocol.variable_names), *left_out(choices)]
    refuse_any(_too_large(table.cells.height, protocol))
    columns = {v.name: reader.variable(v) for v in protocol.variables if table.find(v.name)}
    problems += roles.problems + [p for column in columns.values() for p in column.problems]
    if not sealed and not protocol.takes_raw_rows:
        problems += reader.code_problems([n for n, column in columns.items() if not column.levels])

    kept, gaps = _complete_rows(table, protocol, columns, roles, problems)
    dropped = np.flatnonzero(~kept) if isinstance(kept, np.ndarray) else np.empty(0, int)
    roles.keep(kept, problems)
    values = np.empty((table.cells.height - len(dropped), len(protocol.variables)), order="F")
    for target, variable in zip(values.T, protocol.variables, strict=True):
        if variable.name in columns:
            # Adding 0 turns -0 into 0, which a digest would tell apart.
            np.add(columns[variable.name].values[kept], 0.0, out=target)
            problems += value_problems(table, variable, target, kept, protocol, roles.weights)
        else:
            target[:] = np.nan
    if roles.labels is not None:
        protocol = _with_delivered_k(protocol, len(roles.names), problems)
    problems += _size_problems(values, roles.ids, protocol)
    harmless = ("constant-variable", "no-spread") if is_later else ()
    refuse_any(dict.fromkeys(each for each in problems if each.code not in harmless))

    notes = merged([*(note for c in columns.values() for note in c.notes), *roles.number_notes])
    if len(dropped):
        notes.append(message("read-dropped", **table.rows_at(dropped), columns=gaps))
    notes += _filled(columns, kept, protocol)
    customers = Customers(
        values=values,
        levels={name: column.levels for name, column in columns.items() if column.levels},
        rows=table.rows[kept],
        ids=roles.ids,
        labels=roles.labels,
        names=tuple(roles.names),
        value=roles.value,
        weights=roles.weights,
        source=table.source,
        labels_source=labels_source,
        reading=(*choice, *table.notes, *roles.notes, *notes, table.account(len(values))),
        dropped_rows=tuple(table.rows[dropped].tolist()),
        dropped_ids=roles.dropped_ids,
        dropped_value=roles.dropped_value,
    )
    return customers, _described(table, protocol)


def _complete_rows(
    table: Table,
    protocol: Protocol,
    columns: dict[str, Column],
    roles: Roles,
    problems: list[Message],
) -> tuple[np.ndarray | slice, list[str]]:
    """The rows that are audited, and the columns whose missing cells cost the others."""
    missing = {name: column.missing for name, column in columns.items()} | roles.missing
    problems += [message("empty-column", name=name) for name, mask in missing.items() if mask.all()]
    gaps = {name: mask for name, mask in missing.items() if mask.any() and not mask.all()}
    if protocol.fills or (protocol.takes_raw_rows and protocol.missing == "refuse"):
        gaps = {name: mask for name, mask in gaps.items() if name not in (*columns, protocol.value)}
    for name, mask in gaps.items():
        # No fill can stand for a label, so under one the customers without a label are dropped.
        is_unlabelled = name == protocol.labels and (protocol.fills or protocol.set_apart)
        if protocol.missing != "drop" and not is_unlabelled:
            code = "missing-values" if name in columns else "missing-role"
            problems.append(message(code, **table.where(name, mask)))
    return (~np.logical_or.reduce(list(gaps.values())) if gaps else slice(None)), list(gaps)


def _filled(
    columns: dict[str, Column], kept: np.ndarray | slice, protocol: Protocol
) -> list[Message]:
    gaps = {name: own for name, c in columns.items() if (own := c.missing[kept]).any()}
    if not gaps or not protocol.fills:
        return []
    rows = np.logical_or.reduce(list(gaps.values()))
    how = f"fill-{protocol.missing}"
    return [
        message("read-filled", count=int(rows.sum()), share=rows.mean(), names=list(gaps), how=how)
    ]


def _with_delivered_k(protocol: Protocol, count: int, problems: list[Message]) -> Protocol:
    if count < 2 or (count > limits.SEGMENTS and not protocol.by_rules):
        problems.append(
            message("label-count", name=protocol.labels, count=count, most=limits.SEGMENTS)
        )
        return protocol
    if protocol.proposed not in (None, count):
        problems.append(message("proposed-not-delivered", proposed=protocol.proposed, count=count))
    return protocol.replace(proposed=count, k=[*([] if protocol.by_rules else protocol.k), count])


def _described(table: Table, protocol: Protocol) -> Protocol:
    """Question texts, and the variable labels of SPSS and SAS, fill the data dictionary."""
    variables = [
        v.model_dump()
        | {"description": v.description or table.descriptions.get(table.column(v.name), "")}
        for v in protocol.variables
    ]
    return protocol.replace(variables=variables)


def _as_a_log(table: Table, protocol: Protocol) -> Iterator[Message]:
    """With an id, rows are whatever it tells apart, and repeats are refused anyway."""
    if not protocol.id and (roles := log_columns(table, list(map(table.find, protocol.exclude)))):
        count = table.cells[roles["id"]].drop_nulls().n_unique()
        yield message(
            "is-a-log", name=roles["id"], date=roles["date"], count=count, rows=len(table.rows)
        )


def _too_large(rows: int, protocol: Protocol) -> Iterator[Message]:
    if rows > limits.CUSTOMERS or rows * len(protocol.variables) > limits.CELLS:
        yield message("too-many-customers", count=rows, most=limits.CUSTOMERS, cells=limits.CELLS)


def _double_roles(table: Table, protocol: Protocol) -> Iterator[Message]:
    seen, named = set(), [protocol.id, protocol.labels, protocol.weight, *protocol.variable_names]
    for name in filter(None, named):
        if (column := table.find(name)) and column in seen:
            yield message("two-roles", name=name)
        seen.add(column)


def _size_problems(
    values: np.ndarray, ids: pl.Series | None, protocol: Protocol
) -> Iterator[Message]:
    rows, most = len(values), max(protocol.k, default=2)
    if protocol.by_rules:
        return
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
            found = str(ids[place])
            yield message("classic-ids", name=protocol.id, expected=place + 1, found=found)
