"""From a call's data and protocol to checked customers."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from segaudit.api import own_code
from segaudit.api.given_labels import with_given_labels
from segaudit.customers.check import check
from segaudit.customers.finding import Finding, find
from segaudit.customers.model import Customers
from segaudit.errors import Refusal, refusal, refuse_any
from segaudit.messages import Message, message
from segaudit.protocol.model import Protocol
from segaudit.protocol.seal import Fingerprint, SealedFile
from segaudit.protocol.sections import Reading
from segaudit.reading.fingerprint import fingerprint
from segaudit.reading.labels import with_labels
from segaudit.reading.source import read_table
from segaudit.reading.table import Table, Wanted
from segaudit.recipes.choice import OwnCode, recipe_for
from segaudit.recipes.contract import Draw, FitError
from segaudit.recipes.matching import match
from segaudit.recipes.search.scoreboard import NEARLY_EXACT
from segaudit.resampling.progress import Progress
from segaudit.transactions.rfm import Rfm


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
    own = inputs.own
    # These labels are no column of the user's; the model makes them anew.
    if declared.labels == own_code.MODEL_LABELS:
        declared = declared.replace(labels=None)
    table, labels_source = load_table(inputs.data, declared, inputs.labels_file)
    if inputs.labels is not None:
        table = with_given_labels(table, inputs.labels, inputs.data, declared.id)
    if own and declared.takes_raw_rows:
        declared = own_code.with_model_columns(table, declared, own.code)
    finding = None
    if declared.searches and not (declared.variables and _reproduces_exactly(table, declared, own)):
        finding = find(table, declared, own, (progress or Progress()).reach)
        declared = finding.protocol
    customers, protocol = check(table, declared.replace(find_recipe=False), labels_source, sealed)
    if own and protocol.takes_raw_rows:
        customers = own_code.with_frame(customers, source_of(inputs.data), table, protocol)
        customers, protocol, own = own_code.with_model_labels(customers, protocol, own)
    if own or not protocol.needs_code:
        refuse_any(recipe_for(protocol, own).problems(customers.variables))
    if protocol.by_rules and not protocol.labels:
        protocol = _with_k_of_rules(customers, protocol)
    return Checked(table, customers, protocol, own, finding)


def rivals_of(read: Checked) -> list[tuple[Customers, Protocol]]:
    """Each with its own customers, since it has its own variables."""
    return [check(read.table, rival, sealed=True) for rival in read.protocol.for_rivals()]


def _whole_file(customers: Customers) -> Draw:
    return Draw.of_everyone(len(customers.values), whole_file=True)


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
    prepared = recipe.prepare(customers.variables)
    labels = next(recipe.fit(prepared, _whole_file(customers), [0])).labels
    if (unplaced := int((labels < 0).sum())) or (count := len(np.unique(labels))) < 2:
        raise refusal("rules-miss" if unplaced else "rules-one-segment", count=unplaced)
    if protocol.proposed not in (None, count):
        raise refusal("proposed-not-delivered", proposed=protocol.proposed, count=count)
    return protocol.replace(k=count, proposed=count)


def sealed_file(
    table: Table, protocol: Protocol, audited: str, before: Fingerprint | None = None
) -> SealedFile:
    return SealedFile(data=fingerprint(table, protocol.decimal, before), audited_digest=audited)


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
