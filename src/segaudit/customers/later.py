"""The customers of a later period, and which of them were in the first file."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from segaudit.customers.check import check
from segaudit.customers.model import Customers
from segaudit.errors import refusal, refuse_any
from segaudit.messages import message
from segaudit.protocol.model import Protocol
from segaudit.reading.keys import places_among, tidy
from segaudit.reading.table import Table, name_key

DROPPED = -1


@dataclass(frozen=True)
class LaterFile:
    customers: Customers
    # A row for each id that is in both files: its place among the first file's customers and
    # among these, both in the files' own order; DROPPED where that file's row was not audited.
    pairs: np.ndarray

    @cached_property
    def digest(self) -> str:
        own = self.customers.source_digest or self.customers.digest()
        return hashlib.sha256(own.encode() + self.pairs.astype("<i8").tobytes()).hexdigest()

    def arranged(self, protocol: Protocol) -> "LaterFile":
        return replace(self, customers=self.customers.arranged(protocol))


def later_protocol(protocol: Protocol) -> Protocol:
    """How the later file is read and checked. It needs no labels, and is never resampled."""
    return protocol.model_copy(
        update={
            "labels": None,
            "set_apart": (),
            "rivals": (),
            "sheet": protocol.later_sheet or protocol.sheet,
            "skip_rows": protocol.later_skip_rows,
            "k": (protocol.followed_k,),
            "preset": "standard",
            "generator": "splitmix64",
        }
    )


def check_later(table: Table, first: Customers, protocol: Protocol, sealed: bool) -> Customers:
    """Its categories are numbered like the first file's, unless a user's model reads them."""
    if protocol.value and not table.has(protocol.value):  # it only says what new customers bring
        table = table.noting(message("later-no-value", name=protocol.value))
        protocol = protocol.model_copy(update={"value": None})
    later = check(table, protocol, sealed=sealed, is_later=True)[0]
    if protocol.takes_raw_rows:
        return later
    problems = []
    for name, levels in later.levels.items():
        known = {name_key(level): number for number, level in enumerate(first.levels[name])}
        column = later.values[:, protocol.variable_names.index(name)]
        numbers = np.array([*(known.get(name_key(level), -1) for level in levels), np.nan])
        column[:] = numbers[np.nan_to_num(column, nan=len(levels)).astype(int)]
        if (column < 0).any():
            unknown = np.isin(table.rows, later.rows[column < 0])
            where = table.where(name, unknown)
            problems.append(message("later-level", **where, levels=list(first.levels[name])))
    refuse_any(problems)
    return replace(later, levels=first.levels)


def paired(first: Customers, later: Customers) -> LaterFile:
    """Both are in their files' own order."""
    ours, theirs = first.all_ids, later.all_ids  # the dropped are neither gone nor new
    assert ours is not None and theirs is not None
    places, is_loose = places_among(ours, theirs)
    shared = np.flatnonzero(places >= 0)
    pairs = np.column_stack([shared, places[shared]])
    pairs[pairs >= [len(first.rows), len(later.rows)]] = DROPPED
    audited = pairs[np.minimum(*pairs.T) != DROPPED]
    if not len(audited):
        examples = [tidy(ids.head(3)).to_list() for ids in (ours, theirs)]
        raise refusal("later-no-common-id", first=examples[0], later=examples[1])
    if len(audited) == len(first.rows) and all(
        np.array_equal(one[audited[:, 0]], other[audited[:, 1]], equal_nan=True)
        for one, other in zip(first.values.T, later.values.T, strict=True)
    ):
        raise refusal("later-same-file")
    if is_loose:
        later = replace(later, reading=(*later.reading, message("read-loose-ids")))
    return LaterFile(later, pairs)
