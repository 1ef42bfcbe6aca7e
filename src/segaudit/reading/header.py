"""From a grid of cells to named columns: where the header is, and which rows are ragged."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from segaudit.errors import refusal
from segaudit.messages import message
from segaudit.protocol.row_numbers import spelled
from segaudit.reading.grid import Grid
from segaudit.reading.likeness import Likeness
from segaudit.reading.table import Table, distinct_names, names_found

MOST_HEADER_ROWS = 3
_UNIT = re.compile(r"[^\d]{0,10}|[(\[].*[)\]]|\d{4}")
# What survey tools write under a question when they have nothing to add.
_FILLER = re.compile(r'(?:Open-Ended )?Response|(?:Offene )?Antwort|Beantwortung|\{"ImportId".*')


@dataclass(frozen=True)
class Header:
    rows: range  # places in the grid; the data follows them
    names: list[str]  # one for each column of the grid, empty where it has none
    descriptions: dict[int, str] = field(default_factory=dict)


def named_table(grid: Grid, source: str, wanted: Sequence[str], supplied: Sequence[str]) -> Table:
    top, notes = grid.top(), list(grid.notes)
    if not any(map(any, top)):
        raise refusal("empty-file", file=source)
    if supplied:
        header = _supplied_header(top, Likeness(top), supplied)
        notes.append(message("read-names-supplied"))
    else:
        header = _own_header(grid, top, source, wanted)
    first = header.rows.stop
    if titles := sum(map(any, top[: header.rows.start])):
        notes.append(message("read-titles", count=titles, row=int(grid.rows[first - 1]) + 1))
    if len(header.rows) > 1:
        notes.append(message("read-header-rows", rows=grid.rows[header.rows].tolist()))
    places = [place for place, name in enumerate(header.names) if name]
    names, twins = distinct_names(" ".join(header.names[place].split()) for place in places)
    name_at, body = dict(zip(places, names, strict=True)), grid.cells.slice(first)

    def named(frame: pl.DataFrame) -> pl.DataFrame:
        return pl.DataFrame([frame.to_series(place).alias(name) for place, name in name_at.items()])

    unnamed = {p: _has_text(body.to_series(p)) for p in range(body.width) if p not in name_at}
    if used := [place + 1 for place, filled in unnamed.items() if filled.any()]:
        notes.append(message("read-unnamed", columns=used))
    ragged = None
    if grid.widths is not None and body.height:
        beyond = np.zeros(body.height, bool)
        for place, filled in unnamed.items():
            beyond |= filled & (place > places[-1])
        declared = len(supplied) or int(grid.widths[header.rows].max())
        ragged = _ragged(grid.widths[first:], places[-1] + 1, declared, beyond)
    return Table(
        named(body),
        grid.rows[first:],
        source,
        tuple(notes),
        twins,
        top_rows=first,
        separator=grid.separator,
        stored=None if grid.stored is None else named(grid.stored.slice(first)),
        ragged=ragged,
        descriptions={name_at[place]: text for place, text in header.descriptions.items()},
    )


def _own_header(grid: Grid, top: list[list[str]], source: str, wanted: Sequence[str]) -> Header:
    like = Likeness(top)
    main = _main_row(top, like, wanted)
    header = None if main is None else _with_neighbours(top, like, main, wanted)
    if header is None or 2 * sum(map(bool, header.names)) < like.usual:
        fullest = next(row for row, n in zip(top, like.filled, strict=True) if n >= like.usual)
        raise refusal("no-header", file=source, cells=[cell for cell in fullest if cell])
    records = [
        int(grid.rows[place])
        for place in range(header.rows.start)
        if like.is_record(place) and not like.foreign(place) and like.filled[place] >= like.usual
    ]
    if records:
        raise refusal("rows-above-header", row=records[0], skip=spelled(records))
    return header


def _main_row(top: list[list[str]], like: Likeness, wanted: Sequence[str]) -> int | None:
    """The row with the most declared names; failing that, the fullest row above the records."""
    found = [names_found(row, wanted) for row in top]
    records = (n for n in range(len(top)) if like.filled[n] >= like.usual and like.is_record(n))
    data = next(records, len(top))
    above = [n for n in range(data) if any(top[n]) and not like.is_record(n)]
    complete = [n for n in range(len(top)) if wanted and found[n] == len(wanted)]
    return max(
        above + complete,
        key=lambda n: (found[n], n < data, min(like.usual, len(set(top[n]) - {""})), -n),
        default=None,
    )


def _with_neighbours(
    top: list[list[str]], like: Likeness, main: int, wanted: Sequence[str]
) -> Header:
    """The rows of question texts, units or groups beside the main one belong to the header."""
    first = last = main
    while last + 1 < min(len(top), main + MOST_HEADER_ROWS) and _continues_header(like, last + 1):
        last += 1
    # A row above counts only if it names a column that the main row leaves empty or names twice.
    times = Counter(top[main])
    if main and like.filled[main - 1] > 1 and not like.is_record(main - 1):
        pairs = zip(top[main - 1], top[main], strict=True)
        first -= any(upper and (not own or times[own] > 1) for upper, own in pairs)
    return _names(top, range(first, last + 1), main, wanted)


def _continues_header(like: Likeness, place: int) -> bool:
    foreign = like.foreign(place)
    return foreign > 0 and not like.fitting(place) and foreign + like.lacks_id(place) > 1


def _names(top: list[list[str]], rows: range, main: int, wanted: Sequence[str]) -> Header:
    stacks = [[top[row][place] for row in rows] for place in range(len(top[0]))]
    names, groups, group = list[str](), [], ""
    for stack, following in zip(stacks, [*stacks[1:], [""]], strict=True):
        texts = [cell for cell in stack if cell and not _FILLER.fullmatch(cell)]
        # A merged cell holds its text in its first column only.
        in_group = not stack[0] or (not following[0] and any(following))
        group = stack[0] or group
        own = texts[-1] if texts and (in_group or not top[main][len(names)]) else None
        declared = [cell for cell in texts if names_found([cell], wanted)]
        names.append(declared[0] if declared else own or top[main][len(names)])
        groups.append(group if in_group and len(rows) > 1 else "")
    times = Counter(names)
    for place, (stack, group) in enumerate(zip(stacks, groups, strict=True)):
        if names[place] and times[names[place]] > 1:
            names[place] = " - ".join(dict.fromkeys(filter(None, [group, *stack])))
    wordy = [row for row in rows if row != main and not all(map(_UNIT.fullmatch, top[row]))]
    descriptions = {}
    for place, name in enumerate(names):
        texts = [groups[place], *(top[row][place] for row in wordy)]
        texts = [text for text in texts if text and text != name and not _FILLER.fullmatch(text)]
        if name and (texts or any(map(_FILLER.fullmatch, stacks[place]))):
            descriptions[place] = " ".join(" ".join(dict.fromkeys(texts or [name])).split())
    return Header(rows, names, descriptions)


def _supplied_header(top: list[list[str]], like: Likeness, names: Sequence[str]) -> Header:
    """Titles, and a header that the names replace, are passed over."""

    def is_data(place: int) -> bool:
        is_full = like.filled[place] >= like.usual
        return like.is_record(place) or (is_full and not like.foreign(place))

    data = next(filter(is_data, range(len(top))), 0)
    used = [place for place in range(len(top[0])) if any(row[place] for row in top[data:])]
    if len(used) != len(names):
        used = list(range(max(used[-1] + 1, min(len(names), len(top[0])))))
    if len(used) != len(names):
        raise refusal("names-count", names=len(names), columns=len(used))
    by_place = dict(zip(used, names, strict=True))
    return Header(range(data, data), [by_place.get(place, "") for place in range(len(top[0]))])


def _has_text(column: pl.Series) -> np.ndarray:
    return (column.str.strip_chars() != "").fill_null(False).to_numpy()


def _ragged(widths: np.ndarray, named: int, declared: int, beyond: np.ndarray) -> np.ndarray:
    """Rows that lack a named field, or spill over the header, where cells may have slipped."""
    usual = np.bincount(widths).argmax()
    # Where every row ends in a separator, text in the last field of a few is a note, not a spill.
    room = max(declared, usual if 2 * beyond.sum() < len(widths) else 0)
    return np.where((widths < named) | (beyond & (widths > room)), np.maximum(widths, 1), 0)
