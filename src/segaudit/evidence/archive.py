"""The files in a bundle's zip, read into memory within limits."""

import io
import zipfile
import zlib

from segaudit import limits
from segaudit.errors import refusal
from segaudit.evidence.stored import ROW_FILES
from segaudit.files import read_within

MOST_FILES, OTHER_FILE_BYTES = 50, 300_000_000
_ROWS = ("prepared.csv", *ROW_FILES)
# Even the dullest table packs less tightly than this; a file built to fill memory packs tighter.
MOST_PACKING, SMALL_BYTES = 400, 10_000_000
# Only these can be unpacked piece by piece, within a limit.
_PACKINGS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_ZIP_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    RuntimeError,
    ValueError,
    OSError,
    OverflowError,
)


def read_members(data: bytes, source: str) -> dict[str, bytes]:
    name, members = source, dict[str, bytes]()
    most_bytes = min(limits.FILE_BYTES, SMALL_BYTES + MOST_PACKING * len(data))
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            entries = [entry for entry in archive.infolist() if not entry.filename.endswith("/")]
            if len(entries) > MOST_FILES or sum(each.file_size for each in entries) > most_bytes:
                raise refusal("bundle-too-large", file=source)
            for entry in entries:
                name = entry.filename
                if name in members or entry.compress_type not in _PACKINGS:
                    raise zipfile.BadZipFile(name)
                with archive.open(entry) as member:
                    limit = limits.FILE_BYTES if name in _ROWS else OTHER_FILE_BYTES
                    members[name] = read_within(member, name, limit)
    except _ZIP_ERRORS as error:
        raise refusal("damaged-file", file=name, detail=str(error)) from None
    return members
