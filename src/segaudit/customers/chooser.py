"""The one place that chooses variables when none are named. It sees no stability figure."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from segaudit.customers.kinds import kind_of, survey_metadata
from segaudit.customers.variables import Column, ColumnReader, value_problems
from segaudit.errors import Refusal, refuse_any
from segaudit.messages import Message, message
from segaudit.numerics.columns import is_skewed
from segaudit.protocol.model import Protocol
from segaudit.protocol.sections import Variable
from segaudit.reading.keys import read_ids
from segaudit.reading.table import Table

# Columns are left out until at least this share of the customers is complete.
_LEAST_COMPLETE = 0.05


@dataclass(frozen=True)
class Choice:
    """`role` is "variable", or the reason why the column is none."""

    name: str
    role: str
    # What would tame its skew. An audit itself transforms nothing unasked.
    transform: Literal["none", "log", "log1p"] = "none"
    missing: int = 0
    usable_id: bool = False
    problems: tuple[Message, ...] = ()


def choose(
    table: Table, reader: ColumnReader, protocol: Protocol, labels: np.ndarray | None = None
) -> list[Choice]:
    """A choice for each column but the declared id and labels."""
    refuse_any(table.unknown(name for name in protocol.exclude if name not in table.twins))
    taken = {table.find(name) for name in (protocol.id, protocol.labels, protocol.weight) if name}
    excluded = {table.find(name) or name for name in protocol.exclude}
    names = [name for name in table.cells.columns if name not in taken]
    metadata, choices = survey_metadata(table.cells.columns), []
    for name in names:
        if name in excluded:
            choices.append(Choice(name, "excluded"))
        elif re.sub(r" \(\d+\)$", "", name) in table.twins:
            choices.append(Choice(name, "twin"))
        elif role := kind_of(table, reader, name, labels):
            choices.append(Choice(name, role, usable_id=role == "id" and _tells_apart(table, name)))
        elif name in metadata:
            choices.append(Choice(name, "survey"))
        else:
            choices.append(Choice(name, "variable"))
    return _usable(table, reader, protocol, choices, labels)


def chosen_variables(choices: list[Choice], transformed: bool = False) -> list[Variable]:
    chosen = [choice for choice in choices if choice.role == "variable"]
    if not chosen:
        causes = [problem for choice in choices for problem in choice.problems]
        raise Refusal(message("no-variables"), *causes, *left_out(choices))
    return [Variable(name=c.name, transform=c.transform if transformed else "none") for c in chosen]


def left_out(choices: list[Choice]) -> Iterator[Message]:
    for role in dict.fromkeys(choice.role for choice in choices if choice.role != "variable"):
        own = [choice for choice in choices if choice.role == role]
        yield message("left-out", names=[choice.name for choice in own], why=f"why-{role}")


def _tells_apart(table: Table, name: str) -> bool:
    ids = read_ids(table, name)
    return not ids.repeated.any() and not ids.values.has_nulls() and not ids.problems(name)


def _usable(
    table: Table,
    reader: ColumnReader,
    protocol: Protocol,
    choices: list[Choice],
    labels: np.ndarray | None,
) -> list[Choice]:
    """A column that we chose must never be the cause of a refusal, so a faulty one is left out."""
    columns = {c.name: reader.read(c.name) for c in choices if c.role == "variable"}
    complete = np.ones(table.cells.height, bool) if labels is None else labels >= 0
    least, judged = _LEAST_COMPLETE * complete.sum(), {}
    for name, column in sorted(columns.items(), key=lambda item: item[1].missing.sum()):
        choice = Choice(name, "variable", missing=int((column.missing & complete).sum()))
        if column.problems:
            choice = replace(choice, role="faulty", problems=column.problems)
        elif choice.missing and protocol.missing == "refuse":
            problem = message("missing-values", **table.where(name, column.missing))
            choice = replace(choice, role="missing", problems=(problem,))
        elif protocol.fills:
            if choice.missing > complete.sum() - least:
                choice = replace(choice, role="sparse")
        elif choice.missing and (complete & ~column.missing).sum() < max(least, *protocol.k, 2):
            choice = replace(choice, role="sparse")
        else:
            complete &= ~column.missing
        judged[name] = choice
    for name, choice in judged.items():
        if choice.role == "variable":
            judged[name] = _by_its_values(table, choice, columns[name], complete, protocol)
    return [judged.get(choice.name, choice) for choice in choices]


def _by_its_values(
    table: Table, choice: Choice, column: Column, complete: np.ndarray, protocol: Protocol
) -> Choice:
    values = column.values[complete]
    problems = tuple(value_problems(table, Variable(name=choice.name), values, complete, protocol))
    if problems:
        constant = problems[0].code == "constant-variable"
        return replace(choice, role="constant" if constant else "faulty", problems=problems)
    values = values[~np.isnan(values)]
    if not len(values) or not is_skewed(values) or values.min() < 0 or np.ptp(values) <= 2:
        return choice
    return replace(choice, transform="log" if values.min() > 0 else "log1p")
