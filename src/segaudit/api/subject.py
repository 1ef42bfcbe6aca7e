"""All that an audit runs on, read and checked, and held against the seal if there is one."""

from dataclasses import dataclass, replace
from typing import Any

from segaudit.api.inputs import Inputs, checked, rivals_of, sealed_file
from segaudit.api.later import checked_later
from segaudit.api.own_code import with_frame_as_read
from segaudit.customers.finding import Finding
from segaudit.customers.later import LaterFile
from segaudit.customers.model import Customers
from segaudit.evidence.stored import Members, stored_later, stored_rivals, stored_table
from segaudit.protocol.changes import enforce
from segaudit.protocol.model import Protocol
from segaudit.protocol.seal import Seal, SealedFile
from segaudit.recipes.choice import OwnCode
from segaudit.resampling.progress import Progress


@dataclass(frozen=True)
class Subject:
    """It holds no table, whose text is the largest thing in memory."""

    customers: Customers
    protocol: Protocol
    own: OwnCode | None
    rivals: list[tuple[Customers, Protocol]]
    later: LaterFile | None
    finding: Finding | None = None

    def arranged(self) -> "Subject":
        return replace(
            self,
            customers=self.customers.arranged(self.protocol),
            rivals=[(own.arranged(protocol), protocol) for own, protocol in self.rivals],
            later=self.later and self.later.arranged(self.protocol),
        )


def from_inputs(
    inputs: Inputs, later: Any, declared: Protocol, seal: Seal | None, progress: Progress
) -> Subject:
    read = checked(inputs, declared, bool(seal), progress)
    later_file, later_digests = checked_later(later, read, seal.later if seal else None)
    if seal:
        digests = sealed_file(read.table, read.protocol, read.customers.digest(), seal.data)
        enforce(seal, read.protocol, digests, later_digests)
    return Subject(
        read.customers, read.protocol, read.own, rivals_of(read), later_file, read.finding
    )


def from_bundle(
    members: Members, own: OwnCode | None, declared: Protocol, seal: Seal | None
) -> Subject:
    """Its rows are the audited ones, not the original file. A seal holds a digest of those too."""
    table, protocol = stored_table(members, "data.csv", declared, with_ids=True)
    read = checked(Inputs(table, own=own), protocol, sealed=True)
    later = stored_later(members, read.customers, declared) if "later.csv" in members else None
    if later and declared.takes_raw_rows:
        later = replace(later, customers=with_frame_as_read(later.customers, declared))
    if seal:
        first = SealedFile(data=seal.data, audited_digest=read.customers.digest())
        second = None
        if seal.later and later:
            second = SealedFile(data=seal.later.data, audited_digest=later.digest)
        enforce(seal, declared, first, second)
    return Subject(read.customers, declared, read.own, stored_rivals(members, declared), later)
