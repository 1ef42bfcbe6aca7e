"""Delimited text to a grid. Every cell stays text; nothing is guessed from its looks."""

import codecs
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl

from segaudit.errors import refusal
from segaudit.files import as_utf8
from segaudit.messages import message
from segaudit.protocol.sections import Reading
from segaudit.reading.grid import TOP_ROWS, Grid
from segaudit.reading.table import allowed_width, names_found

# In the order of preference: commas and spaces also turn up inside numbers and names.
SEPARATORS = {"tab": b"\t", "semicolon": b";", "pipe": b"|", "comma": b",", "spaces": b" "}
_SAMPLE_BYTES = 1_000_000
_QUOTED = rb'"[^"]*+(?:""[^"]*+)*+"'


def read_delimited(data: bytes, source: str, reading: Reading, wanted: Sequence[str]) -> Grid:
    data, encoding = as_utf8(data, source, reading.encoding)
    if data.find(b"\n", 0, _SAMPLE_BYTES) < 0:
        data = data.replace(b"\r", b"\n")
    name: str | None = reading.separator
    if hint := re.match(rb'"?sep=([\t;|,])"?[\t;|, \r]*\n', data, re.IGNORECASE):
        data = b"\n" + data[hint.end() :]  # an empty row in its place keeps the row numbers
        name = name or next(n for n, mark in SEPARATORS.items() if mark == hint[1])
    top = b"\n".join(data[:_SAMPLE_BYTES].split(b"\n", TOP_ROWS)[:TOP_ROWS])
    samples = {each: _sample(top, SEPARATORS[each]) for each in ([name] if name else SEPARATORS)}
    chosen = max(samples, key=lambda each: _fit(samples[each], each, wanted))
    separator = SEPARATORS[chosen]
    data = _single_spaced(data) if chosen == "spaces" else data
    width = max(map(len, samples[chosen]), default=1)
    cells, widths = _parse(_properly_quoted(data, separator, source), separator, width, source)
    note = message("read-text", encoding=encoding, separator=f"separator-{chosen}")
    rows = np.arange(1, cells.height + 1, dtype=np.int32)
    return Grid(cells, rows, (note,), widths, separator=chosen)


def _single_spaced(data: bytes) -> bytes:
    padding = rb'("[^"\n]*")|^ +| +(?=\r?$)|( ) +'
    return re.sub(padding, rb"\1\2", data.replace(b"\t", b" "), flags=re.MULTILINE)


def _sample(top: bytes, separator: bytes) -> list[list[str]]:
    """Roughly the rows that a separator would give: enough to choose one."""
    top = re.sub(
        rb"(?<![^%s\n]) *(%s)" % (separator, _QUOTED),
        lambda cell: cell[1][1:-1].replace(separator, b"\0").replace(b"\n", b" "),
        _single_spaced(top) if separator == b" " else top,
    )
    text, mark = top.decode(errors="ignore"), separator.decode()
    lines = (line for line in text.split("\n") if line.strip(f"{mark}\r"))
    return [[cell.replace("\0", mark) for cell in line.split(mark)] for line in lines]


def _fit(rows: list[list[str]], name: str, wanted: Sequence[str]) -> tuple[int, bool, bool]:
    """Does it bring out the declared names, and split most rows, and all of those alike?"""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    splits = 2 * widths.total() > len(rows) and name != "spaces"
    even = 2 * max(widths.values(), default=0) > len(rows)
    return max((names_found(row, wanted) for row in rows), default=0), splits, even


def _properly_quoted(data: bytes, separator: bytes, source: str) -> bytes:
    """The parser wants quotation marks around whole cells only. People also type 5" or , "a"."""
    if b'"' not in data:
        return data
    start, end = rb"(?<![^%s\n])" % separator, rb"(?![^%s\r\n])" % separator
    proper = re.compile(rb'(?:[^"]*+%s%s%s)*+[^"]*+' % (start, _QUOTED, end))
    typed = re.compile(rb" *(%s) *%s|([^%s\r\n]*)" % (_QUOTED, end, separator))
    pieces, done = [], 0
    while (stray := proper.match(data, done).end()) < len(data):  # type: ignore[union-attr]
        first = max(done, 1 + max(data.rfind(mark, done, stray) for mark in (separator, b"\n")))
        cell = typed.match(data, first)
        assert cell is not None
        pieces.append(data[done:first])
        if cell[1] is None and cell[2].lstrip().startswith(b'"') and cell[2].count(b'"') % 2:
            row = 1 + re.sub(_QUOTED, b"", b"".join(pieces)).count(b"\n")
            raise refusal("bad-quotes", file=source, row=row)
        pieces.append(cell[1] or b'"%s"' % cell[2].replace(b'"', b'""'))
        done = cell.end()
    return b"".join([*pieces, data[done:]]) if pieces else data


def _parse(
    data: bytes, separator: bytes, width: int, source: str
) -> tuple[pl.DataFrame, np.ndarray | None]:
    """The cells and, unless all rows have `width` fields, each row's number of fields."""
    if data.startswith(b"x^"):  # polars would take it for a zlib stream
        data = codecs.BOM_UTF8 + data
    lines = _count(data, b"\n")

    def read(width: int) -> pl.DataFrame:
        schema = dict.fromkeys(map(str, range(allowed_width(width, source, lines))), pl.String)
        try:
            return pl.read_csv(
                data,
                has_header=False,
                separator=separator.decode(),
                schema=schema,
                truncate_ragged_lines=True,
                missing_columns="insert",
                extra_columns="ignore",
            )
        except pl.exceptions.PolarsError as error:
            raise refusal("damaged-file", file=source, detail=str(error)[:200]) from None

    cells = read(width)
    no_short_row = not cells.to_series(-1).has_nulls()
    if no_short_row and _count(data, separator) == cells.height * (width - 1):
        return cells, None
    if b'"' in data:
        text = pl.Series([data]).cast(pl.String)
        data = text.str.replace_all('"[^"]*"', "_").cast(pl.Binary).item()
    widths = _fields_per_line(data, separator)[: cells.height]
    return (read(int(widths.max())) if widths.max(initial=0) > width else cells), widths


def _count(data: bytes, mark: bytes) -> int:
    """In pieces that stay in the cache, this is several times quicker than `bytes.count`."""
    codes, piece = np.frombuffer(data, np.uint8), 2**18
    return sum(
        int(np.count_nonzero(codes[at : at + piece] == ord(mark)))
        for at in range(0, len(codes), piece)
    )


def _fields_per_line(data: bytes, separator: bytes) -> np.ndarray:
    others = bytes(set(range(256)) - {ord(separator), ord("\n")})
    marks = np.frombuffer(data.translate(None, others) + b"\n", np.uint8)
    return np.diff(np.flatnonzero(marks == ord("\n")), prepend=-1).astype(np.int32)
