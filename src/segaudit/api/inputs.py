"""From the arguments of a call to checked customers."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from segaudit.api import own_code
from segaudit.customers.check import check
from segaudit.customers.finding import Finding, find
from segaudit.customers.model import Customers
from segaudit.errors import Refusal, refusal, refuse_any
from segaudit.messages import Message, message
from segaudit.protocol.model import VARIABLE_OPTIONS, Protocol
from segaudit.protocol.seal import Fingerprint, SealedFile
from segaudit.protocol.sections import Reading
from segaudit.protocol.toml import load_protocol
from segaudit.reading.fingerprint import fingerprint
from segaudit.reading.keys import tidy
from segaudit.reading.labels import with_labels
from segaudit.reading.source import NamedFile, read_table
from segaudit.reading.table import Table, Wanted
from segaudit.reading.typed import series
from segaudit.recipes.choice import OwnCode, recipe_for
from segaudit.recipes.contract import Draw, FitError
from segaudit.recipes.matching import match
from segaudit.recipes.search.centres import NEARLY_EXACT
from segaudit.resampling.progress import Progress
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
    finding: Finding | None  # if the recipe was sought


def checked(
    inputs: Inputs, declared: Protocol, sealed: bool = False, progress: Progress | None = None
) -> Checked:
    own, model = inputs.own, inputs.own.code if inputs.own and declared.takes_raw_rows else None
    # These labels are no column of the user's; the model makes them anew.
    if declared.labels == own_code.MODEL_LABELS:
        declared = declared.replace(labels=None)
    table, labels_source = load_table(inputs.data, declared, inputs.labels_file)
    if inputs.labels is not None:
        table = _with_given_labels(table, inputs, declared.id)
    if model is not None:
        declared = own_code.with_model_columns(table, declared, model)
    finding = None
    if declared.searches and not (declared.variables and _reproduces_exactly(table, declared, own)):
        finding = find(table, declared, own, (progress or Progress()).reach)
        declared = finding.protocol
    customers, protocol = check(table, declared.replace(find_recipe=False), labels_source, sealed)
    if own and model is not None:
        frame = own_code.raw_frame(source_of(inputs.data), table, customers, protocol)
        customers, protocol, own = own_code.with_model_labels(
            replace(customers, frame=frame), protocol, own
        )
    if own or not protocol.needs_code:
        refuse_any(recipe_for(protocol, own).problems(customers.variables))
    if protocol.by_rules and not protocol.labels:
        protocol = _with_k_of_rules(customers, protocol)
    return Checked(table, customers, protocol, own, finding)


def rivals_of(read: Checked) -> list[tuple[Customers, Protocol]]:
    """Each with its own customers, since it has its own variables."""
    return [check(read.table, rival, sealed=True) for rival in read.protocol.for_rivals()]


def _whole_file(customers: Customers) -> Draw:
    return Draw(np.ones(len(customers.values), np.int32), 0, whole_file=True)


def _reproduces_exactly(table: Table, declared: Protocol, own: OwnCode | None) -> bool:
    try:
        customers, protocol = check(table, declared)
        recipe, labels = recipe_for(protocol, own), customers.labels
        if labels is None or any(recipe.problems(customers.variables)):
            return False
        prepared = recipe.prepare(customers.variables)
        found = match(recipe, prepared, _whole_file(customers), labels, customers.names)[1]
    except (Refusal, FitError):  # the search may find a way around the cause
        return False
    return found.holds and found.share >= 1 - NEARLY_EXACT


def _with_k_of_rules(customers: Customers, protocol: Protocol) -> Protocol:
    recipe = recipe_for(protocol)
    labels = next(
        recipe.fit(recipe.prepare(customers.variables), _whole_file(customers), [0])
    ).labels
    if (unplaced := int((labels < 0).sum())) or (count := len(np.unique(labels))) < 2:
        raise refusal("rules-miss" if unplaced else "rules-one-segment", count=unplaced)
    if protocol.proposed not in (None, count):
        raise refusal("proposed-not-delivered", proposed=protocol.proposed, count=count)
    return protocol.replace(k=count, proposed=count)


def sealed_file(
    table: Table, protocol: Protocol, audited: str, before: Fingerprint | None = None
) -> SealedFile:
    return SealedFile(data=fingerprint(table, protocol.decimal, before), audited_digest=audited)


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


def source_of(data: Any) -> Any:
    return data.table if isinstance(data, Rfm) else data


def origin_of(data: Any) -> tuple[Message, ...]:
    """How customers were made from transactions, if they were."""
    return (message("rfm-origin"), *data.choices, *data.account) if isinstance(data, Rfm) else ()


def load_table(data: Any, protocol: Protocol, labels: Any = None) -> tuple[Table, str | None]:
    """The table, joined with a second one that holds the labels if given; and that one's name."""
    if isinstance(data, Table):
        return data, None
    wanted = [name for name in protocol.columns if labels is None or name != protocol.labels]
    table = read_table(source_of(data), protocol, Wanted(wanted, protocol.id))
    if isinstance(data, Rfm):
        table = replace(table, source=data.name, notes=origin_of(data))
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
