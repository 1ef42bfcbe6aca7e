"""The one way in: a path, bytes or a table in memory becomes a Table of customer rows."""

import gzip
import io
import os
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from segaudit import limits
from segaudit.errors import refusal
from segaudit.files import read_bytes, read_standard_input, read_within
from segaudit.messages import IN_MEMORY
from segaudit.protocol.row_numbers import spans
from segaudit.protocol.sections import Reading
from segaudit.reading import typed
from segaudit.reading.delimited import read_delimited
from segaudit.reading.grid import Grid
from segaudit.reading.header import named_table
from segaudit.reading.strays import without_strays
from segaudit.reading.table import Table, Wanted

STANDARD_INPUT = "-"
_WORKBOOK_SIGNATURES = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_SAS_SIGNATURE = bytes(12) + bytes.fromhex("c2ea8160")


@dataclass(frozen=True)
class NamedFile:
    """A file that is shown under another name than the one that it is kept under."""

    path: os.PathLike[str]
    name: str


def read_table(data: Any, reading: Reading, wanted: Wanted) -> Table:
    source = source_name(data)
    read = _read(data, source, reading, wanted)
    skipped = _skipped(read.rows, reading.skip_rows, source)
    table = read.keep(~skipped) if skipped.any() else read
    if isinstance(table, Grid):  # only lines and cells can hold titles, notes and totals
        table = named_table(table, source, wanted.names, reading.names)
        table = without_strays(table, reading.decimal, wanted)
    table = table.counting_aside("skipped", read.rows[skipped])
    if table.cells.is_empty():
        raise refusal("empty-file", file=source)
    if table.ragged is not None and len(places := table.ragged.nonzero()[0]):
        raise refusal(
            "ragged-rows",
            **table.rows_at(places),
            fields=int(table.ragged[places[0]]),
            columns=table.cells.width,
        )
    return table


def _skipped(rows: np.ndarray, declared: str | None, source: str) -> np.ndarray:
    skipped, last_row = np.zeros(len(rows), bool), int(rows[-1]) if len(rows) else 0
    for first, last in spans(declared) if declared else ():
        if first > last_row:
            raise refusal("no-such-row", file=source, row=first, last=last_row)
        skipped[np.searchsorted(rows, first) : np.searchsorted(rows, last, "right")] = True
    return skipped


def source_name(data: Any) -> str:
    """Only a file's name is recorded: results travel, and folders are nobody's business."""
    if isinstance(data, str | os.PathLike):
        return os.fsencode(os.path.basename(data)).decode(errors="replace")
    return data.name if isinstance(data, NamedFile) else IN_MEMORY


def _read(data: Any, source: str, reading: Reading, wanted: Wanted) -> Grid | Table:
    if isinstance(data, str) and data == STANDARD_INPUT:
        content = read_standard_input(limits.FILE_BYTES)
    elif isinstance(data, str | os.PathLike | NamedFile):
        content = read_bytes(data.path if isinstance(data, NamedFile) else data, limits.FILE_BYTES)
    else:
        return typed.from_memory(data, reading.names, wanted.names)
    return _from_bytes(content, source, reading, wanted)


def _from_bytes(data: bytes, source: str, reading: Reading, wanted: Wanted) -> Grid | Table:
    """The content tells the format: many a file called .xls is text."""
    if data.startswith(b"\x1f\x8b"):
        try:
            data = read_within(gzip.GzipFile(fileobj=io.BytesIO(data)), source, limits.FILE_BYTES)
        except (OSError, EOFError, zlib.error) as error:
            raise refusal("damaged-file", file=source, detail=str(error)) from None
    if data.startswith(b"PAR1") and (data.endswith(b"PAR1") or b"\0" in data[:1000]):
        return typed.read_parquet(data, source)
    if data.startswith((b"$FL2", b"$FL3", _SAS_SIGNATURE)):
        return typed.read_statistics_file(data, source, spss=data.startswith(b"$"))
    if data.startswith(_WORKBOOK_SIGNATURES):
        from segaudit.reading.workbook import read_workbook

        return read_workbook(data, source, reading.sheet, wanted.names)
    return read_delimited(data, source, reading, () if reading.names else wanted.names)


def sheet_names(path: os.PathLike[str]) -> list[str]:
    """Empty unless it is a workbook that can be opened."""
    from segaudit.reading.workbook import worksheets

    with open(path, "rb") as file:
        is_workbook = file.read(4).startswith(_WORKBOOK_SIGNATURES)
    return worksheets(read_bytes(path, limits.FILE_BYTES)) if is_workbook else []
