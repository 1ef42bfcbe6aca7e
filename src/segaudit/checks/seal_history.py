"""The seals as a result lists them: each with what it changed, so that tried rules stay visible."""

from segaudit.protocol.changes import data_changes, later_changes, protocol_changes
from segaudit.protocol.model import Protocol
from segaudit.protocol.seal import Lock
from segaudit.result import SealEntry


def seal_history(lock: Lock | None) -> tuple[SealEntry, ...]:
    seals, entries = lock.seals if lock else (), []
    for before, seal in zip(seals[:1] + seals[:-1], seals, strict=True):
        protocol = Protocol(**seal.protocol)
        changes = (
            *protocol_changes(Protocol(**before.protocol), protocol),
            *data_changes(before.data, seal.data),
            *later_changes(before.later, seal.later),
        )
        entries.append(
            SealEntry(
                time=seal.time,
                digest=seal.digest,
                min_recovery=protocol.min_recovery,
                min_difference=protocol.min_difference,
                changes=changes,
                verdict=seal.verdict,
            )
        )
    return tuple(entries)
