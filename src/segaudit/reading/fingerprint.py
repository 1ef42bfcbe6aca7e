"""Digests of a table as read: saving it another way changes none, changing a cell does."""

import hashlib
from collections.abc import Iterable

import polars as pl

from segaudit.protocol.seal import Fingerprint
from segaudit.reading.numbers import NumberReader
from segaudit.reading.table import Table, as_text, name_key

# Blocks are never so small that a digest could give away one customer's values.
LEAST_BLOCK, MOST_BLOCKS = 20, 200


def fingerprint(
    table: Table, decimal: str | None, sealed: Fingerprint | None = None
) -> Fingerprint:
    """A column that was `sealed` as text is unchanged if its text is, whatever it reads as."""
    reader, rows = NumberReader(table, decimal), table.cells.height
    size = max(LEAST_BLOCK, -(-rows // MOST_BLOCKS))
    starts = range(0, max(1, rows - LEAST_BLOCK + 1), size)
    spans = [(start, size if start != starts[-1] else rows - start) for start in starts]

    def blocks(cells: pl.Series) -> list[str]:
        return [_digest(_bytes(cells.slice(*span))) for span in spans]

    by_column = {}
    for name in table.cells.columns:
        by_column[name] = blocks(_cells(table, reader, name))
        if sealed and sealed.columns.get(name) != _joined(by_column[name]):
            text = blocks(_text(table.cells[name]))
            by_column[name] = text if sealed.columns.get(name) == _joined(text) else by_column[name]
    in_order = [by_column[name] for name in sorted(by_column, key=name_key)]
    columns = {name: _joined(own) for name, own in by_column.items()}
    return Fingerprint(
        digest=_digest(repr(sorted(columns.items())).encode()),
        rows=rows,
        columns=columns,
        block_rows=size,
        blocks=tuple(_joined(block)[:16] for block in zip(*in_order, strict=True)),
    )


def _cells(table: Table, reader: NumberReader, name: str) -> pl.Series:
    if table.find(name):
        numbers = reader.read(name)
        # Past 2^53 a double cannot tell neighbouring ids apart.
        if not numbers.problems and not (numbers.values.abs() >= 2.0**53).any():
            return numbers.values.fill_null(float("inf")) + 0.0
    return _text(table.cells[name])


def _text(column: pl.Series) -> pl.Series:
    return as_text(column).str.strip_chars().fill_null("")


def _joined(digests: Iterable[str]) -> str:
    return _digest("".join(digests).encode())


def _bytes(cells: pl.Series) -> bytes:
    if cells.dtype == pl.String:
        return str(cells.str.join("\0").item()).encode()
    return cells.to_numpy().astype("<f8").tobytes()


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
