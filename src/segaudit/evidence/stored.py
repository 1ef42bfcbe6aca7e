"""The rows in a bundle, read back: by `verify`, and by an audit of its unpacked `data.csv`."""

import hashlib
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from segaudit import limits
from segaudit.customers.check import check
from segaudit.customers.later import DROPPED, LaterFile, check_later, later_protocol
from segaudit.customers.model import Customers
from segaudit.errors import refusal
from segaudit.export import restored
from segaudit.files import read_bytes
from segaudit.protocol.model import Protocol
from segaudit.reading.table import Table, literal_name

MANIFEST = "manifest.json"
ROW_FILES = ("data.csv", "later.csv", "later-pairs.csv", "rival-1.csv", "rival-2.csv")
Members = Mapping[str, bytes]


def unpacked(data: Any, protocol: Any) -> Members:
    """The row files of the bundle that `data` and `protocol` both come from, unchanged; if any."""
    if not all(isinstance(each, str | os.PathLike) for each in (data, protocol)):
        return {}
    manifest = Path(data).with_name(MANIFEST) if Path(data).name == "data.csv" else None
    if not manifest or not manifest.is_file():
        return {}
    try:
        digests = dict(json.loads(read_bytes(manifest, limits.DECLARATION_BYTES))["sha256"])
    except (KeyError, ValueError, TypeError, RecursionError):
        return {}
    paths = {name: manifest.with_name(name) for name in ROW_FILES if name in digests}
    members = {name: read_bytes(path, limits.FILE_BYTES) for name, path in paths.items()}
    checked = members | {"protocol.toml": read_bytes(protocol, limits.DECLARATION_BYTES)}
    intact = all(hashlib.sha256(own).hexdigest() == digests.get(n) for n, own in checked.items())
    return members if intact else {}


def stored_table(
    members: Members, name: str, protocol: Protocol, with_ids: bool = False
) -> tuple[Table, Protocol]:
    """The inverse of `tables.data_table`, and the protocol to check it by."""
    count, named = len(protocol.variables), {}
    try:
        frame = pl.read_csv(members.get(name, b""), has_header=False, infer_schema=False)
        columns = frame[1:].get_columns()
        rest = columns[count + bool(protocol.labels) :]
        if len(rest) == sum(map(bool, (protocol.weight, protocol.labels, protocol.id))):
            protocol = protocol.replace(value=None)  # a later file need not have one
        for role in filter(None, (protocol.value, protocol.weight)):
            named[role] = rest.pop(0).cast(pl.Float64)
        for role in filter(None, (protocol.labels, protocol.id if with_ids else None)):
            named[role] = restored(rest.pop(0))
        for variable, cells in zip(protocol.variables, columns, strict=False):
            is_text = variable.is_category or protocol.takes_raw_rows
            named[variable.name] = restored(cells) if is_text else cells.cast(pl.Float64)
    except (pl.exceptions.PolarsError, IndexError) as error:
        raise refusal("damaged-file", file=name, detail=str(error)) from None
    frame = pl.DataFrame({literal_name(str(role)): column for role, column in named.items()})
    # All that these settings did to the original file has been done.
    done = {"missing_codes": (), "set_apart": (), "exclude": (), "decimal": "point"}
    ids = {} if with_ids else {"id": None}
    return Table(frame, np.arange(2, frame.height + 2), name), protocol.replace(**done, **ids)


def stored_rivals(members: Members, protocol: Protocol) -> list[tuple[Customers, Protocol]]:
    return [
        check(*stored_table(members, f"rival-{number}.csv", rival), sealed=True)
        for number, rival in enumerate(protocol.for_rivals(), start=1)
    ]


def stored_later(members: Members, first: Customers, protocol: Protocol) -> LaterFile:
    table, own = stored_table(members, "later.csv", later_protocol(protocol))
    later, name = check_later(table, first, own, sealed=True), "later-pairs.csv"
    try:
        schema = {"data_row": pl.Int64, "later_row": pl.Int64}
        pairs = pl.read_csv(members.get(name, b""), schema=schema).fill_null(-1).to_numpy() - 1
    except pl.exceptions.PolarsError as error:
        raise refusal("damaged-file", file=name, detail=str(error)) from None
    if (pairs < DROPPED).any() or (pairs >= [len(first.rows), len(later.rows)]).any():
        raise refusal("damaged-file", file=name, detail="0 ≤ row ≤ n")
    return LaterFile(later, pairs)
