"""CSV that is safe to open: text that a spreadsheet would run gets a leading apostrophe."""

from typing import IO

import polars as pl

from segaudit.reading.table import distinct_names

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


def write_csv(frame: pl.DataFrame, file: IO[bytes]) -> None:
    names = distinct_names(_inert(pl.Series(frame.columns)))[0]
    columns = [_inert(c) if c.dtype == pl.String else c for c in frame.get_columns()]
    safe = pl.DataFrame([column.alias(name) for column, name in zip(columns, names, strict=True)])
    # Quoted, because a spreadsheet set to semicolons would start a new cell at one inside the text.
    risky = any(
        c.str.contains(r"[;\t]").any() for c in [pl.Series(names), *columns] if c.dtype == pl.String
    )
    safe.write_csv(file, quote_style="non_numeric" if risky else "necessary")
