"""From the arguments of a call to a checked table of customers."""

import os
from collections.abc import Mapping
from typing import Any

from segaudit.errors import refusal
from segaudit.protocol.model import Protocol, Reading
from segaudit.protocol.toml import load_protocol
from segaudit.reading.labels import with_labels
from segaudit.reading.source import NamedFile, read_table
from segaudit.reading.table import Table, Wanted
from segaudit.reading.typed import series
from segaudit.transactions.rfm import Rfm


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


def load_table(data: Any, protocol: Protocol, labels: Any = None) -> tuple[Table, str | None]:
    """The table, joined with a second one that holds the labels if given; and that one's name."""
    wanted = [name for name in protocol.columns if labels is None or name != protocol.labels]
    table = read_table(
        data.table if isinstance(data, Rfm) else data, protocol, Wanted(wanted, protocol.id)
    )
    if labels is None:
        return table, None
    if not protocol.id or not protocol.labels:
        raise refusal("labels-file-needs")
    delivered = read_table(
        labels,
        Reading(encoding=protocol.encoding),
        Wanted([protocol.id, protocol.labels], protocol.id),
    )
    return with_labels(
        table, delivered, protocol.id, protocol.labels, protocol.missing == "drop"
    ), delivered.source


def with_label_column(table: Table, name: str, labels: Any) -> Table:
    """For labels that are handed over as a sequence, one for each row."""
    column = series(name, labels)
    if len(column) != table.cells.height:
        raise refusal("labels-length", labels=len(column), rows=table.cells.height)
    return table.with_column(column)
