"""From the arguments of a call to checked customers."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from segaudit.api import own_code
from segaudit.customers.check import check
from segaudit.customers.model import Customers
from segaudit.errors import refusal, refuse_any
from segaudit.protocol.model import VARIABLE_OPTIONS, Protocol
from segaudit.protocol.sections import Reading
from segaudit.protocol.toml import load_protocol
from segaudit.reading.keys import tidy
from segaudit.reading.labels import with_labels
from segaudit.reading.source import NamedFile, read_table
from segaudit.reading.table import Table, Wanted
from segaudit.reading.typed import series
from segaudit.recipes.choice import OwnCode, recipe_for
from segaudit.transactions.rfm import Rfm

GIVEN_LABELS = "(labels)"


@dataclass(frozen=True)
class Inputs:
    """Whatever of a call's arguments holds customers or code."""

    data: Any
    labels_file: Any = None
    labels: Any = None  # a sequence, one for each row
    own: OwnCode | None = None


@dataclass(frozen=True)
class Checked:
    table: Table
    customers: Customers
    protocol: Protocol
    own: OwnCode | None


def checked(inputs: Inputs, declared: Protocol, sealed: bool = False) -> Checked:
    own, model = inputs.own, inputs.own.code if inputs.own and declared.takes_raw_rows else None
    if declared.labels == own_code.MODEL_LABELS:  # they are no column; the model makes them anew
        declared = declared.replace(labels=None)
    table, labels_source = load_table(inputs.data, declared, inputs.labels_file)
    if inputs.labels is not None:
        table = _with_given_labels(table, inputs, declared.id)
    if model is not None:
        declared = own_code.with_model_columns(table, declared, model)
    customers, protocol = check(table, declared, labels_source, sealed)
    if own and model is not None:
        frame = own_code.raw_frame(_source(inputs.data), table, customers, protocol)
        customers, protocol, own = own_code.with_model_labels(
            replace(customers, frame=frame), protocol, own
        )
    if own or not protocol.needs_code:
        refuse_any(recipe_for(protocol, own).problems(customers.variables))
    return Checked(table, customers, protocol, own)


def paths_among(*inputs: Any) -> list[str]:
    given = (each.path if isinstance(each, NamedFile) else each for each in inputs)
    return [os.path.abspath(each) for each in given if isinstance(each, str | os.PathLike)]


def as_protocol(protocol: Any) -> Protocol:
    if isinstance(protocol, Protocol):
        return protocol
    if isinstance(protocol, Mapping):
        return Protocol(**protocol)
    if isinstance(protocol, str | os.PathLike):
        return load_protocol(protocol)
    raise refusal("setting-kind", setting="protocol", value=type(protocol).__name__)


def from_keywords(settings: dict[str, Any]) -> Protocol:
    """`var`, `log` and the like name variables as on the command line, in the order given."""
    options = {name.replace("-", "_"): transform for name, transform in VARIABLE_OPTIONS.items()}
    named = [
        {"name": variable.name, "transform": options[option]}
        for option in settings
        if option in options
        for variable in Protocol(variables=settings[option]).variables
    ]
    rest = {name: value for name, value in settings.items() if name not in options}
    if named:
        rest["variables"] = [*Protocol(variables=rest.get("variables", ())).variables, *named]
    return Protocol(**rest)


def _source(data: Any) -> Any:
    return data.table if isinstance(data, Rfm) else data


def load_table(data: Any, protocol: Protocol, labels: Any = None) -> tuple[Table, str | None]:
    """The table, joined with a second one that holds the labels if given; and that one's name."""
    wanted = [name for name in protocol.columns if labels is None or name != protocol.labels]
    table = read_table(_source(data), protocol, Wanted(wanted, protocol.id))
    if labels is None:
        return table, None
    if not protocol.id or not protocol.labels:
        raise refusal("labels-file-needs")
    both = Wanted([protocol.id, protocol.labels], protocol.id)
    delivered = read_table(labels, Reading(encoding=protocol.encoding), both)
    drop = protocol.missing != "refuse"
    return with_labels(table, delivered, protocol.id, protocol.labels, drop), delivered.source


def _with_given_labels(table: Table, inputs: Inputs, id_name: str | None) -> Table:
    labels = inputs.labels
    if hasattr(labels, "reindex"):
        labels = _matched_by_index(labels, table, inputs.data, id_name)
    column = series(GIVEN_LABELS, labels)
    if len(column) == table.rows_read and table.aside.keys() == {"skipped"} and not table.top_rows:
        column = column.gather(table.rows - 1)
    if len(column) != table.cells.height:
        raise refusal("labels-length", labels=len(column), rows=table.cells.height)
    return table.with_column(column)


def _matched_by_index(labels: Any, table: Table, data: Any, id_name: str | None) -> Any:
    """A pandas Series goes by the frame's index or else by the ids, as pandas users expect."""
    index = data.index if hasattr(data, "iloc") else None
    unnamed = labels.index.name is None and labels.index.equals(
        type(labels)(range(len(labels))).index
    )
    if labels.index.equals(index) or (index is None and unnamed):
        return labels
    if labels.index.is_unique:
        by_id = id_name and table.find(id_name) and labels.index.name == id_name
        if index is not None and not by_id and np.all(index.isin(labels.index)):
            return labels.reindex(index)
        if id_name and table.find(id_name) and not unnamed:
            ids, own = tidy(table.cells[table.column(id_name)]), tidy(series("", labels.index))
            if ids.is_in(own.implode()).any():
                return labels.set_axis(own.to_list()).reindex(ids.to_list())
        if index is not None and np.all(labels.index.isin(index)):
            return labels.reindex(index)
    raise refusal("labels-index")
