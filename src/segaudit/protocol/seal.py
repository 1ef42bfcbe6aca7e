"""Seals: what was declared, for which data, and when."""

import hashlib
import json
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from segaudit import limits
from segaudit.errors import refusal
from segaudit.files import PathLike, read_bytes, write_text
from segaudit.messages import Message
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
    if not path.exists():
        return None
    return parse_lock(read_bytes(path, 20 * limits.DECLARATION_BYTES), str(path))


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
    found = [*sealed.recipe_settings(), "inferred", "rivals", "set_apart"]
    unsaid = [name for name in found if sealed.inferred and not declared.says(name)]
    return declared.replace(**{name: getattr(sealed, name) for name in ("variables", *unsaid)})
