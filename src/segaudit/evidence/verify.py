"""Checking a bundle. Nothing in it is run or unpacked to disk."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from segaudit import limits
from segaudit.checks import scoring
from segaudit.checks.seal_history import seal_history
from segaudit.customers.check import check
from segaudit.errors import refusal, refuse_any
from segaudit.evidence import tables
from segaudit.evidence.archive import read_members
from segaudit.evidence.bundle import NAMES, manifest_bytes
from segaudit.evidence.comparing import differences_beyond_noise, exact_differences
from segaudit.evidence.stored import MANIFEST, stored_later, stored_rivals, stored_table
from segaudit.files import PathLike, read_bytes
from segaudit.messages import Language, Message, message
from segaudit.protocol.migration import FORMAT
from segaudit.protocol.model import Protocol
from segaudit.protocol.seal import Lock, parse_lock
from segaudit.protocol.toml import parse_protocol
from segaudit.recipes.choice import recipe_for
from segaudit.resampling.progress import Progress
from segaudit.result import Record
from segaudit.run import run_audit
from segaudit.version import VERSION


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
    members = read_members(read_bytes(bundle, limits.FILE_BYTES), str(bundle))
    problems = list(_against_manifest(members))
    if not problems:
        record = Record.from_json(members.get("result.json", b""))
        problems += _against_record(members, record)
    if not problems:
        if "data.csv" not in members or record.protocol.needs_code:
            code = "verified-custom" if "data.csv" in members else "verified-no-rows"
            return Verification((), message(code))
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
    protocol = parse_protocol(members.get("protocol.toml", b"\n"), "protocol.toml")
    results, dictionary = tables.result_table(record), tables.dictionary_table(record.protocol)
    lock = (
        parse_lock(members["protocol.lock"], "protocol.lock")
        if "protocol.lock" in members
        else None
    )
    agrees = {
        "protocol.toml": protocol == record.protocol,
        "result.csv": tables.same_table(members.get("result.csv", b""), results),
        "dictionary.csv": tables.same_table(members.get("dictionary.csv", b""), dictionary),
        "report.html": (record.verdict or "").encode() in members.get("report.html", b""),
        "protocol.lock": _is_sealed_by(lock, record),
    }
    yield from (message("verify-disagrees", file=name) for name in agrees if not agrees[name])
    if not _follows_from_its_scores(record):
        yield message("verify-contradicts")


def _follows_from_its_scores(record: Record) -> bool:
    protocol = record.protocol
    if record.judged and len(record.rivals) != len(protocol.rivals):
        return False
    if not all(scoring.follows_from_its_scores(each, protocol) for each in record.solutions):
        return False
    return record.verdict == scoring.verdict([*record.solutions, *record.rivals], protocol)


def _is_sealed_by(lock: Lock | None, record: Record) -> bool:
    if lock is None:
        return record.exploratory and not record.seals
    seal, later = lock.seals[-1], record.later
    if later and later.sealed != bool(seal.later):
        return False
    if later and seal.later and seal.later.audited_digest != later.data_digest:
        return False
    has_same_rules = Protocol(**seal.protocol) == record.protocol
    has_same_data = seal.audited_digest == record.data_digest
    return has_same_rules and has_same_data and seal_history(lock) == record.seals


def _is_exact(record: Record) -> bool:
    """The published procedure gives the same figures for ever; any other, within one release."""
    published = record.protocol.is_classic_in("generator", "start")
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
        diagnose=bool(record.diagnosis) and _is_exact(record),
        thread_count=threads,
        progress=progress,
    )
    prepared = members.get("prepared.csv")
    if prepared is not None and not tables.same_table(prepared, tables.prepared_table(rows)):
        yield message("verify-disagrees", file="prepared.csv")
    compare = exact_differences if _is_exact(record) else differences_beyond_noise
    for place, recorded, recomputed in islice(compare(record, again), 5):
        yield message(
            "verify-differs",
            place=place.lstrip("."),
            recorded=str(recorded)[:60],
            recomputed=str(recomputed)[:60],
        )
