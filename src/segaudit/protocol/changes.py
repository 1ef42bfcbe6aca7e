"""What differs from a seal: in the protocol, the data or the later file."""

import json
from collections.abc import Iterator
from typing import Any

from segaudit.errors import Refusal
from segaudit.messages import Message, message
from segaudit.protocol.model import Protocol
from segaudit.protocol.seal import Fingerprint, Seal, SealedFile


def enforce(seal: Seal, protocol: Protocol, first: SealedFile, later: SealedFile | None) -> None:
    """A later file may come after the seal, as it changes no verdict. One that was sealed binds."""
    changes = [
        *protocol_changes(Protocol(**seal.protocol), protocol),
        *data_changes(seal.data, first.data),
    ]
    # Labels 1.1 and 1.10 are equal as numbers.
    if not changes and first.audited_digest != seal.audited_digest:
        changes.append(message("changed-labels"))
    if seal.later:
        changes += later_changes(seal.later, later)
    if changes:
        raise Refusal(*changes, message("seal-broken", time=seal.time))


def later_changes(before: SealedFile | None, after: SealedFile | None) -> Iterator[Message]:
    if before and after:
        cells = list(data_changes(before.data, after.data))
        if cells or before.audited_digest != after.audited_digest:
            yield from (message("changed-later"), *cells)
    elif before or after:
        yield message("changed-later-added" if after else "changed-later-gone")


def protocol_changes(before: Protocol, after: Protocol) -> Iterator[Message]:
    def flat(protocol: Protocol) -> dict[str, Any]:
        settings = protocol.model_dump(mode="json") | {"variables": protocol.variable_names}
        for variable in protocol.variables:
            settings |= {f"{variable.name}.{key}": value for key, value in variable}
        return settings

    old, new = flat(before), flat(after)
    for name in old:
        if name in new and old[name] != new[name]:
            shown = [json.dumps(side[name], ensure_ascii=False) for side in (old, new)]
            yield message("changed-setting", setting=name, before=shown[0], after=shown[1])


def data_changes(before: Fingerprint, after: Fingerprint) -> Iterator[Message]:
    if gone := [name for name in before.columns if name not in after.columns]:
        yield message("changed-columns-gone", names=gone)
    if added := [name for name in after.columns if name not in before.columns]:
        yield message("changed-columns-added", names=added)
    if before.rows != after.rows:
        yield message("changed-row-count", before=before.rows, after=after.rows)
    elif changed := [n for n, own in before.columns.items() if after.columns.get(n, own) != own]:
        size = before.block_rows
        spans = [
            f"{block * size + 1}–{min((block + 1) * size, before.rows)}"
            for block, (old, new) in enumerate(zip(before.blocks, after.blocks, strict=False))
            if old != new
        ]
        yield message("changed-cells", names=changed, spans=spans)
