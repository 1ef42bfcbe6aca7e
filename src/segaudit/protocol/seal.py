"""Seals: what was declared, for which data, and when."""

import hashlib
import json
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from segaudit import limits
from segaudit.errors import Refusal, refusal
from segaudit.files import PathLike, read_bytes, write_text
from segaudit.messages import Message, message
from segaudit.protocol.model import Protocol
from segaudit.protocol.settings import Frozen


class Fingerprint(Frozen):
    """Digests of a table by column and by block of rows, so that a change can be located."""

    digest: str
    rows: int
    columns: dict[str, str]
    block_rows: int
    blocks: tuple[str, ...]


class SealedFile(Frozen):
    data: Fingerprint
    audited_digest: str


class Seal(Frozen):
    time: str
    protocol_digest: str
    # Kept as written: a later release may know more settings, and the digest must still hold.
    protocol: dict[str, Any]
    data: Fingerprint
    audited_digest: str
    later: SealedFile | None = None
    origin: tuple[Message, ...] = ()  # how the customers were made from transactions
    verdict: str | None = None  # the page notes it afterwards, so the digest leaves it out

    @property
    def digest(self) -> str:
        return _digest(self.model_dump(mode="json", exclude={"verdict"}, exclude_defaults=True))


class Lock(Frozen):
    """Every seal of one protocol file, oldest first. The last one binds."""

    format: Literal[1, 2] = 2  # they differ only in the protocols that their seals may hold
    seals: Annotated[tuple[Seal, ...], Field(min_length=1)]

    def text(self) -> str:
        return self.model_dump_json(indent=2) + "\n"


def _digest(content: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def lock_path(protocol_path: PathLike) -> Path:
    return Path(protocol_path).with_suffix(".lock")


def parse_lock(data: bytes, name: str) -> Lock:
    try:
        lock = Lock.model_validate_json(data.removeprefix(b"\xef\xbb\xbf"))
    except ValueError:
        raise refusal("damaged-lock", file=name) from None
    if any(_digest(seal.protocol) != seal.protocol_digest for seal in lock.seals):
        raise refusal("damaged-lock", file=name)
    return lock


def load_lock(protocol_path: PathLike) -> Lock | None:
    path = lock_path(protocol_path)
    return (
        parse_lock(read_bytes(path, 20 * limits.DECLARATION_BYTES), str(path))
        if path.exists()
        else None
    )


def new_seal(
    protocol: Protocol, first: SealedFile, later: SealedFile | None, origin: tuple[Message, ...]
) -> Seal:
    settings = protocol.model_dump(mode="json")
    return Seal(
        time=now(),
        protocol_digest=_digest(settings),
        protocol=settings,
        data=first.data,
        audited_digest=first.audited_digest,
        later=later,
        origin=origin,
    )


def append_seal(protocol_path: PathLike, seal: Seal) -> Lock:
    earlier = load_lock(protocol_path)
    lock = Lock(seals=(*(earlier.seals if earlier else ()), seal))
    write_text(lock_path(protocol_path), lock.text())
    return lock


def as_sealed(declared: Protocol, seal: Seal) -> Protocol:
    """What a protocol leaves unsaid means what it meant when it was sealed."""
    declared = declared.replace(format=seal.protocol["format"])
    if declared.variables:
        return declared
    # They were chosen, or found, when it was sealed; and with them perhaps the whole recipe.
    sealed = Protocol(**seal.protocol)
    found = (
        [*sealed.recipe_settings(), "inferred", "rivals", "set_apart"] if sealed.inferred else []
    )
    unsaid = [name for name in found if not declared.says(name)]
    return declared.replace(**{name: getattr(sealed, name) for name in ("variables", *unsaid)})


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
    if not (before and after):
        yield from [message("changed-later-added")] if after else []
        yield from [message("changed-later-gone")] if before else []
    elif (cells := list(data_changes(before.data, after.data))) or (
        before.audited_digest != after.audited_digest
    ):
        yield from [message("changed-later"), *cells]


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
    elif changed := [
        n for n, digest in before.columns.items() if after.columns.get(n, digest) != digest
    ]:
        size = before.block_rows
        spans = [
            f"{block * size + 1}–{min((block + 1) * size, before.rows)}"
            for block, (old, new) in enumerate(zip(before.blocks, after.blocks, strict=False))
            if old != new
        ]
        yield message("changed-cells", names=changed, spans=spans)
