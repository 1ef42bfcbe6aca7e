"""Sources that name and type their own columns: Parquet, SPSS, SAS, and tables in memory."""

import io
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np
import polars as pl

from segaudit.errors import refusal
from segaudit.messages import IN_MEMORY, message
from segaudit.reading.table import Table, allowed_width, as_text, distinct_names, literal_name

_UNREADABLE = (pl.exceptions.PolarsError, pl.exceptions.PanicException)
# Otherwise polars refuses a whole table for one column whose time zone is an offset like +05:30.
os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")


def _table(columns: Sequence[pl.Series], source: str, kind: str) -> Table:
    names, twins = distinct_names(column.name.strip() or "?" for column in columns)
    cells = pl.DataFrame([_plain(c).alias(name) for c, name in zip(columns, names, strict=True)])
    rows = np.arange(1, cells.height + 1, dtype=np.int32)
    positional = all(map(str.isdigit, names))
    return Table(cells, rows, source, (message(kind),), twins, positional)


def _plain(column: pl.Series) -> pl.Series:
    """Periods and the like become text. An offset from UTC is added to the time."""
    if isinstance(column.dtype, pl.BaseExtension):
        return f"{column.dtype.ext_name()} " + as_text(column.ext.storage())
    zone = getattr(column.dtype, "time_zone", None)
    if zone and (offset := re.fullmatch(r"([-+])(\d\d):?(\d\d)", zone)):
        utc = column.to_physical().cast(pl.Datetime(column.dtype.time_unit))  # type: ignore[attr-defined]
        return utc.dt.offset_by(f"{offset[1].strip('+')}{offset[2]}h{offset[3]}m")
    return column


def _or_empty(name: str, rows: int, read: Callable[[str], pl.Series]) -> pl.Series:
    """A column of a type that polars lacks is empty, which matters only if it is used."""
    try:
        return read(name)
    except _UNREADABLE:
        return pl.Series(name, dtype=pl.Null).clear(rows)


def read_parquet(data: bytes, source: str) -> Table:
    try:
        frame = pl.scan_parquet(data)
        rows, schema = frame.select(pl.len()).collect().item(), frame.collect_schema()
        allowed_width(len(schema), source, rows)
        usual = [name for name, kind in schema.items() if not kind.is_decimal()]
        place = {name: place for place, name in enumerate(schema)}
        read = frame.select(pl.nth([place[name] for name in usual])).collect().to_dict()
    except (*_UNREADABLE, OSError) as error:
        raise refusal("damaged-file", file=source, detail=str(error)) from None

    def column(name: str) -> pl.Series:
        return read[name] if name in read else frame.select(pl.nth(place[name])).collect()[:, 0]

    return _table([_or_empty(name, rows, column) for name in schema], source, "read-parquet")


def read_statistics_file(data: bytes, source: str, spss: bool) -> Table:
    import pyreadstat

    read: Any = pyreadstat.read_sav if spss else pyreadstat.read_sas7bdat
    try:
        # User-missing codes arrive as missing, since `user_missing` is off.
        frame, meta = read(io.BytesIO(data), output_format="polars")
    except (
        pyreadstat.ReadstatError,
        pyreadstat.PyreadstatError,
        ValueError,
        OverflowError,
    ) as error:
        raise refusal("damaged-file", file=source, detail=str(error)) from None
    return replace(
        _table(frame.get_columns(), source, "read-spss" if spss else "read-sas"),
        value_labels=meta.variable_value_labels,
        descriptions={name: text for name, text in meta.column_names_to_labels.items() if text},
    )


def series(title: object, values: Any) -> pl.Series:
    """From a pandas or NumPy column. Mixed cells become text and are parsed like any text."""
    name, is_pandas = literal_name(str(title)), hasattr(values, "isna")
    if isinstance(values, pl.Series):
        return values.alias(name)
    # NumPy has no missing whole number, and as a double an id past 2^53 would be rounded.
    exact = is_pandas and not isinstance(values.dtype, np.dtype) and values.hasnans
    array = np.asarray(values.astype(object) if exact else values)
    if array.dtype.kind in "biuf":
        return pl.Series(name, array.astype(np.float64) if array.dtype.kind == "f" else array)
    if array.dtype.kind == "m":
        return pl.Series(name, array.astype("m8[us]"))
    cells = array.astype(str).tolist() if array.dtype.kind == "M" else array.tolist()
    gone = values.isna().tolist() if is_pandas else [_is_absent(cell) for cell in cells]
    cells = [None if absent else cell for cell, absent in zip(cells, gone, strict=True)]
    kinds = set(map(type, cells)) - {type(None)}
    if kinds and bool not in kinds and all(issubclass(kind, Real | Decimal) for kind in kinds):
        exactly_whole = all(cell is None or _is_whole(cell) for cell in cells)
        convert, dtype = (int, pl.Int128) if exactly_whole else (float, pl.Float64)
        return pl.Series(name, [None if c is None else convert(c) for c in cells], dtype)
    return pl.Series(name, [None if cell is None else str(cell) for cell in cells], pl.String)


def _is_absent(cell: object) -> bool:
    return cell is None or (isinstance(cell, Real | Decimal) and cell != cell)


def _is_whole(cell: Any) -> bool:
    is_decimal = isinstance(cell, Decimal) and cell.is_finite() and cell == cell.to_integral_value()
    return (is_decimal or isinstance(cell, Integral)) and abs(cell) < 10**38


def native_frame(data: Any) -> Any:
    """A table in memory as a pandas or polars frame or an array, with the columns that are read."""
    import narwhals

    if narwhals.dependencies.is_pandas_dataframe(data):
        indexed = [
            name for name in data.index.names if name is not None and name not in data.columns
        ]
        return data.reset_index(indexed) if indexed else data
    if isinstance(data, pl.LazyFrame):
        return data.collect()
    return data if isinstance(data, pl.DataFrame | np.ndarray) else None


def from_memory(data: Any, names: Sequence[str], wanted: Sequence[str]) -> Table:
    import narwhals

    data = data if (native := native_frame(data)) is None else native
    if isinstance(data, pl.DataFrame):
        columns = data.get_columns()
    elif narwhals.dependencies.is_pandas_dataframe(data):
        # Column by column: converting the whole needs pyarrow, and fails on mixed cells.
        columns = [series(name, values) for name, values in data.items()]
    elif isinstance(data, Mapping):
        columns = [series(name, values) for name, values in data.items()]
    elif isinstance(data, np.ndarray | list | tuple):
        columns = _array_columns(data, names, wanted)
    else:
        try:
            frame = narwhals.from_native(data, eager_only=True)
        except TypeError:
            raise refusal("not-a-table", kind=type(data).__name__) from None
        columns = [
            _or_empty(name, len(frame), lambda name: frame[name].to_polars().alias(name))
            for name in frame.columns
        ]
    if len({len(column) for column in columns}) > 1:
        raise refusal("not-a-table", kind=type(data).__name__)
    return _table(columns, IN_MEMORY, "read-memory")


def _array_columns(data: Any, names: Sequence[str], wanted: Sequence[str]) -> list[pl.Series]:
    array = data if isinstance(data, np.ndarray) else np.array(data, dtype=object)
    if array.ndim != 2:
        raise refusal("not-a-table", kind=f"{array.ndim}-D {type(data).__name__}")
    if np.ma.isMaskedArray(array):
        array = np.ma.filled(array.astype(float), np.nan)
    if not names:
        by_position = len(wanted) != array.shape[1] or any(name.isdigit() for name in wanted)
        names = [str(place) for place in range(array.shape[1])] if by_position else wanted
    if len(names) != array.shape[1]:
        raise refusal("names-count", names=len(names), columns=array.shape[1])
    return [series(name, column) for name, column in zip(names, np.asarray(array).T, strict=True)]
