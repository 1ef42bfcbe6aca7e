"""Tables that are safe to open. In CSV, text that a spreadsheet would run gets an apostrophe."""

import codecs
import os
from typing import IO, Any

import polars as pl

from segaudit import limits
from segaudit.errors import refusal
from segaudit.files import PathLike
from segaudit.messages import Language
from segaudit.reading.table import distinct_names

WORKBOOK = ".xlsx"
_RUNS = r"^(\s*[=+\-@]|[\t\r])"
# A number with a sign, such as a phone number, calls nothing, and must still join as an id.
_HARMLESS = r"^[-+][0-9][0-9 .,/()-]*$"


def _inert(text: pl.Series) -> pl.Series:
    runs = (text.str.contains(_RUNS) & ~text.str.contains(_HARMLESS)).fill_null(False)
    return ("'" + text).zip_with(runs, text).alias(text.name) if runs.any() else text


def restorable(text: pl.Series) -> pl.Series:
    """With a leading apostrophe doubled, `restored` gives back exactly what was written."""
    return text.str.replace("^'", "''")


def restored(text: pl.Series) -> pl.Series:
    return text.str.strip_prefix("'")


def write_csv(frame: pl.DataFrame, file: IO[bytes], lang: str | None = None) -> None:
    """With a `lang`, as a spreadsheet in that language expects it; otherwise as programs do."""
    names = distinct_names(_inert(pl.Series(frame.columns)))[0]
    columns = [_inert(c) if c.dtype == pl.String else c for c in frame.get_columns()]
    safe = pl.DataFrame([column.alias(name) for column, name in zip(columns, names, strict=True)])
    texts = [each for each in (pl.Series(names), *columns) if each.dtype == pl.String]
    # Without the mark, Excel takes UTF-8 for the system's code page. Plain ASCII needs none.
    if lang == "de" or (lang and any(each.str.contains(r"[^\x00-\x7f]").any() for each in texts)):
        file.write(codecs.BOM_UTF8)
    # Quoted, because a spreadsheet with another separator would start a new cell inside the text.
    separator, others = (";", r"[,\t]") if lang == "de" else (",", r"[;\t]")
    risky = any(each.str.contains(others).any() for each in texts)
    quoting: Any = "non_numeric" if risky else "necessary"
    file.flush()
    safe.write_csv(file, separator=separator, decimal_comma=lang == "de", quote_style=quoting)


def is_workbook(path: PathLike) -> bool:
    return os.fspath(path).lower().endswith(WORKBOOK)


def require_room(path: PathLike, rows: int) -> None:
    if is_workbook(path) and rows > limits.WORKBOOK_ROWS:
        raise refusal("too-many-for-workbook", count=rows, most=limits.WORKBOOK_ROWS)


def write_workbook(
    frame: pl.DataFrame, file: IO[bytes], notes: dict[str, str], say: Language
) -> None:
    """Text stays text, so ids keep their leading zeros. A second sheet explains the columns."""
    import xlsxwriter

    require_room(WORKBOOK, frame.height)
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet, bold = book.add_worksheet(say("head-customers")), book.add_format({"bold": True})
        writers = {pl.String: sheet.write_string, pl.Boolean: sheet.write_boolean}
        for place, column in enumerate(frame.get_columns()):
            sheet.write_string(0, place, column.name, bold)
            write = writers.get(type(column.dtype), sheet.write_number)
            for row, cell in enumerate(column.to_list(), start=1):
                if cell is not None:
                    write(row, place, cell)
        sheet.set_column(0, frame.width - 1, 18)
        sheet.freeze_panes(1, 0)
        guide = book.add_worksheet(say("title-columns"))
        guide.set_column(0, 0, 18, bold)
        for row, note in enumerate(notes.items()):
            guide.write_row(row, 0, note)
