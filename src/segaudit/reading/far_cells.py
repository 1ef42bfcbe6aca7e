"""A guard for zipped workbooks: calamine allocates the whole rectangle around a sheet's cells, so
one cell typed far out would cost gigabytes."""

import io
import re
import zipfile
from itertools import pairwise

from segaudit import limits
from segaudit.errors import refusal

# At 32 bytes a cell, a rectangle of this size is cheap however empty it is.
_CHEAP_CELLS = 4_000_000
# Rows and columns this far from all others belong to no table.
_FAR_ROWS, _FAR_COLUMNS = 10_000, 50
_CELL = re.compile(
    rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)([0-9]+)"[^>]*(?<!/)>.*?</(?:\w+:)?c>', re.DOTALL
)
_ODS_ROWS = re.compile(rb'number-rows-repeated="[0-9]{5,}"')
_ODS_COLUMNS = re.compile(rb'number-columns-repeated="[0-9]{4,}"[^>]*/>\s*<[^>]*office:value-type')


def without_far_cells(data: bytes, source: str) -> tuple[bytes, list[str]]:
    """The workbook without its far-out cells, and their addresses."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > limits.FILE_BYTES:
            raise refusal("file-too-large", file=source, megabytes=limits.FILE_BYTES // 10**6)
        names = archive.namelist()
        if "content.xml" in names and _ods_has_far_cell(archive.read("content.xml")):
            raise refusal("far-cell", file=source)
        trimmed, addresses = {}, []
        for name in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, names):
            if far := _far_cells(xml := archive.read(name), source):
                addresses += [(cell[1] + cell[2]).decode() for cell in far]
                for cell in far:
                    xml = xml.replace(cell[0], b"")
                trimmed[name] = xml
        if not trimmed:
            return data, []
        with zipfile.ZipFile(copy := io.BytesIO(), "w") as smaller:
            for name in names:
                smaller.writestr(name, trimmed.get(name) or archive.read(name))
    return copy.getvalue(), addresses


def _column_number(letters: bytes) -> int:
    return sum(26**power * (letter - 64) for power, letter in enumerate(reversed(letters)))


def _last_before_gap(numbers: set[int], gap: int) -> int:
    ordered = sorted(numbers)
    return next((n for n, m in pairwise(ordered) if m - n > gap), ordered[-1])


def _far_cells(xml: bytes, source: str) -> list[re.Match[bytes]]:
    widest = max(map(_column_number, {b"Z", *re.findall(rb' r="([A-Z][A-Z]+)', xml)}))
    last_row = re.compile(rb' r="[A-Z]*([0-9]+)').match(xml, max(0, xml.rfind(b' r="')))
    cheap = max(_CHEAP_CELLS, len(xml) // 2)
    if not last_row or widest * int(last_row[1]) <= cheap:
        return []
    cells = [(_column_number(cell[1]), int(cell[2]), cell) for cell in _CELL.finditer(xml)]
    if not cells:
        return []
    width = _last_before_gap({column for column, _, _ in cells}, _FAR_COLUMNS)
    height = _last_before_gap({row for _, row, _ in cells}, _FAR_ROWS)
    far = [(row, cell) for column, row, cell in cells if column > width or row > height]
    below = [row for row, _ in far if row > height]
    # Several cells in one far row may be a customer, which is not ours to leave out.
    if len(far) > 20 or len(set(below)) < len(below):
        raise refusal("far-cell", file=source)
    return [cell for _, cell in far]


def _ods_has_far_cell(xml: bytes) -> bool:
    """ODS writes a run of empty rows or cells once, with a count. Does a value follow one?"""
    sheets = xml.split(b"</table:table>")
    return any(
        _ODS_ROWS.search(sheet, 0, max(0, sheet.rfind(b"office:value-type")))
        or _ODS_COLUMNS.search(sheet)
        for sheet in sheets
    )
