"""Checking a bundle. Nothing in it is run or unpacked to disk."""

import hashlib
import io
import json
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from segaudit import limits
from segaudit.checks import scoring
from segaudit.checks.seal_history import seal_history
from segaudit.customers.check import check
from segaudit.errors import refusal, refuse_any
from segaudit.evidence import tables
from segaudit.evidence.bundle import NAMES, manifest_bytes
from segaudit.evidence.comparing import differences_beyond_noise, exact_differences
from segaudit.evidence.stored import MANIFEST, ROW_FILES, stored_later, stored_rivals, stored_table
from segaudit.files import PathLike, read_bytes, read_within
from segaudit.messages import Language, Message, message
from segaudit.protocol.migration import FORMAT
from segaudit.protocol.model import PRESETS, Protocol
from segaudit.protocol.seal import parse_lock
from segaudit.protocol.toml import parse_protocol
from segaudit.recipes.choice import recipe_for
from segaudit.resampling.progress import Progress
from segaudit.result import Record
from segaudit.run import run_audit
from segaudit.version import VERSION

MOST_FILES, OTHER_FILE_BYTES = 50, 300_000_000
_ROWS = ("prepared.csv", *ROW_FILES)
# Even the dullest table packs less tightly than this; a file built to fill memory packs tighter.
MOST_PACKING, SMALL_BYTES = 400, 10_000_000
_ZIP_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    RuntimeError,
    ValueError,
    OSError,
    OverflowError,
)


@dataclass(frozen=True)
class Verification:
    """True if nothing is wrong.

    problems: What is wrong; `describe()` gives them as sentences.
    conclusion: What was checked, and with what outcome.
    recomputed: Whether the figures were checked too, which needs the customers' rows.
    """

    problems: tuple[Message, ...]
    conclusion: Message
    recomputed: bool = False

    def __bool__(self) -> bool:
        return not self.problems

    def describe(self, lang: str = "en") -> list[str]:
        return [Language(lang)(each) for each in (*self.problems, self.conclusion)]


def verify(
    bundle: PathLike, *, threads: int | None = None, progress: Progress | None = None
) -> Verification:
    """Check a bundle: every file against its digest, and the figures by computing them again.

    Example: `assert segaudit.verify("evidence.zip")`.

    `threads` and `progress` are as for `audit`. Nothing in the bundle is run.
    """
    members = _members(read_bytes(bundle, limits.FILE_BYTES), str(bundle))
    problems = list(_against_manifest(members))
    if not problems:
        record = Record.from_json(members.get("result.json", b""))
        problems += _against_record(members, record)
    if not problems:
        if "data.csv" not in members or record.protocol.needs_code:
            return Verification(
                (), message("verified-custom" if "data.csv" in members else "verified-no-rows")
            )
        problems += _against_recomputation(members, record, threads, progress)
    if problems:
        return Verification(tuple(problems), message("verify-failed"))
    conclusion = message(
        "verified" if _is_exact(record) else "verified-within-noise",
        count=len(members),
        verdict=record.verdict or "–",
        version=record.versions.get("segaudit", "?"),
    )
    return Verification((), conclusion, recomputed=True)


def _members(data: bytes, source: str) -> dict[str, bytes]:
    name = source
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            entries = [entry for entry in archive.infolist() if not entry.filename.endswith("/")]
            size = sum(entry.file_size for entry in entries)
            if len(entries) > MOST_FILES or size > min(
                limits.FILE_BYTES, SMALL_BYTES + MOST_PACKING * len(data)
            ):
                raise refusal("bundle-too-large", file=source)
            members = {}
            for entry in entries:
                name = entry.filename
                # Only deflate can be unpacked piece by piece, within a limit.
                if name in members or entry.compress_type not in (
                    zipfile.ZIP_STORED,
                    zipfile.ZIP_DEFLATED,
                ):
                    raise zipfile.BadZipFile(name)
                with archive.open(entry) as member:
                    members[name] = read_within(
                        member, name, limits.FILE_BYTES if name in _ROWS else OTHER_FILE_BYTES
                    )
            return members
    except _ZIP_ERRORS as error:
        raise refusal("damaged-file", file=name, detail=str(error)) from None


def _against_manifest(members: dict[str, bytes]) -> Iterator[Message]:
    try:
        manifest = json.loads(members[MANIFEST])
        if not 1 <= manifest["format"] <= FORMAT:
            raise refusal("newer-manifest", found=manifest["format"], known=FORMAT)
        digests = dict(manifest["sha256"])
        if manifest_bytes(digests, manifest["format"]) != members[MANIFEST]:
            raise ValueError
    except (KeyError, ValueError, TypeError, RecursionError):
        yield message("verify-manifest")
        return
    for name in sorted({*digests, *members} - {MANIFEST}):
        if name not in members:
            yield message("verify-absent", file=name)
        elif name not in digests or name not in NAMES:
            yield message("verify-unlisted", file=name)
        elif hashlib.sha256(members[name]).hexdigest() != digests[name]:
            yield message("verify-changed", file=name)


def _against_record(members: dict[str, bytes], record: Record) -> Iterator[Message]:
    """The digests can be redone by whoever edits a file, so the files must also agree."""
    if (
        parse_protocol(members.get("protocol.toml", b"\n"), "protocol.toml").model_dump()
        != record.protocol.model_dump()
    ):
        yield message("verify-disagrees", file="protocol.toml")
    if not tables.same_table(members.get("result.csv", b""), tables.result_table(record)):
        yield message("verify-disagrees", file="result.csv")
    if not tables.same_table(
        members.get("dictionary.csv", b""), tables.dictionary_table(record.protocol)
    ):
        yield message("verify-disagrees", file="dictionary.csv")
    if (record.verdict or "").encode() not in members.get("report.html", b""):
        yield message("verify-disagrees", file="report.html")
    follows = all(
        scoring.follows_from_its_scores(each, record.protocol) for each in record.solutions
    )
    follows &= len(record.rivals) == len(record.protocol.rivals) or not record.judged
    if not follows or record.verdict != scoring.verdict(
        [*record.solutions, *record.rivals], record.protocol
    ):
        yield message("verify-contradicts")
    if "protocol.lock" in members:
        lock = parse_lock(members["protocol.lock"], "protocol.lock")
        seal = lock.seals[-1]
        same_protocol = Protocol(**seal.protocol).model_dump() == record.protocol.model_dump()
        holds = (
            same_protocol
            and seal.audited_digest == record.data_digest
            and seal_history(lock) == record.seals
            and (not record.later or record.later.sealed == bool(seal.later))
            and (
                not (record.later and seal.later)
                or seal.later.audited_digest == record.later.data_digest
            )
        )
    else:
        holds = record.exploratory and not record.seals
    if not holds:
        yield message("verify-disagrees", file="protocol.lock")


def _is_exact(record: Record) -> bool:
    """The published procedure gives the same figures for ever; any other, within one release."""
    published = all(
        getattr(record.protocol, name) == PRESETS["classic"][name]
        for name in ("generator", "start")
    )
    return published or record.versions.get("segaudit") == VERSION


def _against_recomputation(
    members: dict[str, bytes], record: Record, threads: int | None, progress: Progress | None
) -> Iterator[Message]:
    # The same check as for any input: a forged bundle can hold any numbers, with matching digests.
    customers, protocol = check(*stored_table(members, "data.csv", record.protocol), sealed=True)
    if customers.digest() != record.data_digest or protocol.k != record.protocol.k:
        yield message("verify-disagrees", file="data.csv")
        return
    refuse_any(recipe_for(protocol).problems(customers.variables))
    later = stored_later(members, customers, record.protocol) if record.later else None
    if later and record.later and later.digest != record.later.data_digest:
        yield message("verify-disagrees", file="later.csv")
        return
    again, rows = run_audit(
        customers.arranged(protocol),
        record.protocol,
        rivals=[(own.arranged(p), p) for own, p in stored_rivals(members, record.protocol)],
        later=later and later.arranged(protocol),
        thread_count=threads,
        progress=progress,
    )
    if "prepared.csv" in members and not tables.same_table(
        members["prepared.csv"], tables.prepared_table(rows)
    ):
        yield message("verify-disagrees", file="prepared.csv")
    compare = exact_differences if _is_exact(record) else differences_beyond_noise
    for place, recorded, recomputed in islice(compare(record, again), 5):
        yield message(
            "verify-differs",
            place=place.lstrip("."),
            recorded=str(recorded)[:60],
            recomputed=str(recomputed)[:60],
        )
