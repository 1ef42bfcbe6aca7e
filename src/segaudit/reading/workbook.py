"""One sheet of an xlsx, xls or ods workbook to a grid."""

import io
import zipfile
import zlib
from collections.abc import Iterable, Sequence
from itertools import islice
from operator import itemgetter
from typing import Any

import numpy as np
import polars as pl
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from segaudit.errors import Refusal, refusal
from segaudit.messages import Message, message
from segaudit.reading.far_cells import without_far_cells
from segaudit.reading.grid import TOP_ROWS, Grid
from segaudit.reading.table import allowed_width, as_text, name_key, names_found

_DAMAGE = (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)


def read_workbook(data: bytes, source: str, sheet: str | None, wanted: Sequence[str]) -> Grid:
    try:
        data, far = without_far_cells(data, source) if data.startswith(b"PK") else (data, [])
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
            name, cells = _chosen_sheet(book, source, sheet, wanted)
            allowed_width(cells.width, source, cells.height)
            notes = [message("read-sheet", sheet=name)]
            if far:
                notes.append(message("read-far-cells", cells=far))
            return _grid(cells, tuple(notes))
    except _DAMAGE as error:
        raise refusal("damaged-file", file=source, detail=str(error)) from None


def worksheets(data: bytes) -> list[str]:
    try:
        data = without_far_cells(data, "")[0] if data.startswith(b"PK") else data
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
            return [s.name for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
    except (*_DAMAGE, Refusal):  # reading it will say what is wrong
        return []


def _chosen_sheet(
    book: CalamineWorkbook, source: str, declared: str | None, wanted: Sequence[str]
) -> tuple[str, Any]:
    listed = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    if declared is None:
        names = [each.name for each in listed if each.visible == SheetVisibleEnum.Visible]
    else:
        names = [each.name for each in listed if name_key(each.name) == name_key(declared)]
        if not names:
            raise refusal("unknown-sheet", name=declared, sheets=[each.name for each in listed])
    loaded = ((name, book.get_sheet_by_name(name, load_merged_cells=False)) for name in names)
    sheets = {name: cells for name, cells in loaded if cells.start is not None}
    if not sheets:
        raise refusal("empty-file", file=source)
    fits = {name: _fit(cells.iter_rows(), wanted) for name, cells in sheets.items()}
    best = [name for name, fit in fits.items() if fit == max(fits.values())]
    if len(best) > 1:
        raise refusal("which-sheet", file=source, sheets=best)
    return best[0], sheets[best[0]]


def _fit(rows: Iterable[list[Any]], wanted: Sequence[str]) -> tuple[int, bool]:
    """How many declared names a sheet has, and whether it is a table rather than a few notes."""
    top = [[str(cell) for cell in row if cell != ""] for row in islice(rows, TOP_ROWS)]
    return max(names_found(row, wanted) for row in top), sum(len(row) > 1 for row in top) > 2


def _grid(sheet: Any, notes: tuple[Message, ...]) -> Grid:
    """An error cell keeps its text, such as #REF!, and is then missing as in any other format."""
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
    cells, stored = [], []
    for place in range(len(rows[0])):
        column = list(map(itemgetter(place), rows))
        kinds = np.fromiter(map(type, column), object, len(rows))
        others = np.flatnonzero((kinds != float) & (kinds != int))  # noqa: E721
        numbers = np.fromiter(column, object, len(rows))
        texts = [
            None if c is None else str(getattr(c, "value", c)) or None for c in numbers[others]
        ]
        numbers[others] = np.nan
        stored.append(pl.Series(str(place), numbers.astype(float), nan_to_null=True))
        cells.append(as_text(stored[-1]).scatter(others, pl.Series(texts, dtype=pl.String)))
    row_numbers = np.arange(1, len(rows) + 1, dtype=np.int32)
    return Grid(pl.DataFrame(cells), row_numbers, notes, stored=pl.DataFrame(stored))
