"""A first protocol for a file, with the reasons for each choice."""

from typing import Any

from segaudit.customers.chooser import choose, chosen_variables, left_out
from segaudit.customers.variables import ColumnReader
from segaudit.errors import refuse_any
from segaudit.messages import Message, message
from segaudit.protocol.model import DEFAULT_K, Protocol
from segaudit.reading.labels import read_labels
from segaudit.reading.table import Table, as_text


def starter_protocol(table: Table, declared: Protocol) -> tuple[Protocol, list[Message]]:
    """Suggestions fill in what the user has not declared."""
    settings, remarks = dict[str, Any](), list[Message]()
    refuse_any(table.unknown(declared.columns))
    labels = read_labels(table, declared.labels)[0] if declared.labels else None
    choices = choose(table, ColumnReader(table, declared), declared, labels)
    named = set(map(table.find, declared.variable_names))
    ids = [choice.name for choice in choices if choice.usable_id and choice.name not in named]
    if ids and not declared.id and declared.preset != "classic":
        settings["id"] = ids[0]
    if not declared.variables and not declared.searches:
        settings["variables"] = variables = chosen_variables(choices, transformed=True)
        remarks += left_out(choices)
        remarks += [
            message("suggests-log", name=variable.name, transform=variable.transform)
            for variable in variables
            if variable.transform != "none"
        ]
    if not declared.labels and not declared.proposed:
        remarks.append(message("suggests-proposal"))
        if not declared.declared_k:
            settings["k"] = _feasible_ks(table, declared.replace(**settings).variable_names)
    return declared.replace(**settings), remarks


def _feasible_ks(table: Table, names: list[str]) -> list[int]:
    columns = (as_text(table.cells[table.column(name)].head(10_000)) for name in names)
    distinct, rows = len(set(zip(*columns, strict=True))), table.cells.height
    return [k for k in DEFAULT_K if k == 2 or (k <= distinct and 4 * k <= rows)]
