"""The bundle: everything that someone else needs to check an audit, in one zip."""

import hashlib
import json
import textwrap
import zipfile
from typing import IO

from segaudit.evidence import tables
from segaudit.evidence.scripts import replication_scripts, starts_from_prepared_values
from segaudit.evidence.stored import MANIFEST, ROW_FILES
from segaudit.messages import Language
from segaudit.protocol.migration import FORMAT
from segaudit.protocol.seal import Lock
from segaudit.protocol.toml import protocol_text
from segaudit.report.advice import Advice
from segaudit.report.page import report_page
from segaudit.report.privacy import withheld
from segaudit.report.seals import status
from segaudit.result import Record
from segaudit.run import Rows

NAMES = {
    *(MANIFEST, "README.txt", "report.html", "versions.txt", "protocol.toml", "protocol.lock"),
    *("result.json", "result.csv", "dictionary.csv", "prepared.csv", *ROW_FILES),
    *(f"replicate.{ending}" for ending in ("R", "py", "sps", "sas")),
}


def manifest_bytes(digests: dict[str, str], version: int = FORMAT) -> bytes:
    """In one fixed spelling, so that a changed byte shows in the manifest too."""
    text = json.dumps({"format": version, "sha256": digests}, indent=2, sort_keys=True)
    return f"{text}\n".encode()


def write_bundle(
    file: IO[bytes], record: Record, rows: Rows | None, lock: Lock | None, say: Language
) -> None:
    report = report_page(record, rows, say)
    record = record if rows else withheld(record)
    texts = {
        "report.html": report,
        "result.json": record.to_json(),
        "protocol.toml": protocol_text(record.protocol, say.code),
        "versions.txt": "".join(f"{name} {version}\n" for name, version in record.versions.items()),
        **({"protocol.lock": lock.text()} if lock else {}),
        **(replication_scripts(record, rows.space.names) if rows and rows.space else {}),
    }
    frames = {
        "result.csv": tables.result_table(record),
        "dictionary.csv": tables.dictionary_table(record.protocol),
    }
    if rows:
        frames["data.csv"] = tables.data_table(rows.customers, record.protocol)
        for number, rival in enumerate(rows.rivals, start=1):
            frames[f"rival-{number}.csv"] = tables.data_table(*rival)
    if rows and rows.placed:
        later = rows.placed.file
        frames["later.csv"] = tables.data_table(later.customers, record.protocol)
        frames["later-pairs.csv"] = tables.pairs_table(later)
    if rows and "replicate.R" in texts and starts_from_prepared_values(record.protocol):
        frames["prepared.csv"] = tables.prepared_table(rows)
    texts["README.txt"] = _readme(record, [*texts, *frames, MANIFEST], say)
    members = {name: text.encode() for name, text in texts.items()}
    members |= {name: tables.csv_bytes(frame) for name, frame in frames.items()}
    digests = {name: hashlib.sha256(data).hexdigest() for name, data in members.items()}
    members[MANIFEST] = manifest_bytes(digests)
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name in sorted(members):
            archive.writestr(name, members[name])


def _readme(record: Record, names: list[str], say: Language) -> str:
    paragraphs = [
        Advice(record, say).headline,
        " ".join(status(record, say)),
        say("bundle-rows" if "data.csv" in names else "bundle-no-rows"),
        say("bundle-check"),
        say("bundle-scripts" if "replicate.R" in names else "bundle-no-scripts"),
        *([say("bundle-prepared")] if "prepared.csv" in names else []),
    ]
    lines = [f"{name:16}{say('file-' + name.replace('.', '-'))}" for name in sorted(names)]
    listing = "\n".join(textwrap.fill(line, 96, subsequent_indent=" " * 16) for line in lines)
    return "\n\n".join([*(textwrap.fill(text, 96) for text in paragraphs), listing]) + "\n"
