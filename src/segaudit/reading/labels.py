"""Names of segments and of other categories, from the table itself or from a second one."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import polars as pl

from segaudit import limits
from segaudit.errors import refusal, refuse_any
from segaudit.messages import Message, message
from segaudit.reading.keys import NO_LABEL, key_problems, places_among, tidy
from segaudit.reading.table import Table, as_text, literal_name, name_key


def read_levels(table: Table, name: str, most: int) -> tuple[np.ndarray, list[str], list[Message]]:
    """Each row's number among the column's sorted names (-1 for none), the names, and notes.

    Far past `most` names, spellings are not merged, as no one will use the result for much.
    """
    column = table.cells[table.column(name)]
    if coded := table.value_labels.get(column.name):
        codes = as_text(pl.Series(list(coded)))
        column = as_text(column).replace(codes, list(coded.values()))
    column = as_text(column).alias("label")
    counts = column.drop_nulls().value_counts()
    if counts.height > 100 * most:
        numbers = (column.rank("dense").cast(pl.Int32) - 1).fill_null(-1).to_numpy()
        return numbers, counts["label"].sort().to_list(), []
    spellings: dict[str, list[tuple[int, str, str]]] = defaultdict(list)
    for cell, tidied, count in zip(
        counts["label"], tidy(counts["label"], NO_LABEL), counts["count"], strict=True
    ):
        if tidied is not None:
            spellings[name_key(tidied)].append((-count, " ".join(tidied.split()), cell))
    groups = sorted((min(group)[1], group) for group in spellings.values())
    places = {cell: number for number, (_, group) in enumerate(groups) for *_, cell in group}
    notes = [
        message("read-spellings", name=shown, spellings=sorted(cell for *_, cell in group))
        for shown, group in groups
        if len(group) > 1
    ]
    levels = column.replace_strict(places, default=-1, return_dtype=pl.Int16).fill_null(-1)
    return levels.to_numpy(), [shown for shown, _ in groups], notes


def read_labels(table: Table, name: str) -> tuple[np.ndarray, list[str], list[Message]]:
    labels, names, notes = read_levels(table, name, limits.SEGMENTS)
    if not 2 <= len(names) <= limits.RULE_SEGMENTS:
        raise refusal("label-count", name=name, count=len(names), most=limits.SEGMENTS)
    return labels.astype(np.int8), names, notes


def with_labels(table: Table, delivered: Table, id_name: str, name: str, drop: bool) -> Table:
    """The table with the label column of a second one, joined on the id."""
    refuse_any(table.unknown([id_name]))
    if absent := list(delivered.unknown([id_name, name])):
        refuse_any(
            [message("labels-file-columns", file=delivered.source, names=[id_name, name]), *absent]
        )
    if table.find(name):
        raise refusal("labels-in-both", name=name)
    ours, theirs = (each.cells[each.column(id_name)] for each in (table, delivered))
    refuse_any(key_problems(id_name, ours) or key_problems(id_name, theirs))
    ours, theirs = tidy(ours), tidy(theirs)
    notes = [message("read-labels-file", file=delivered.source)]
    if (faulty := theirs.is_null() | ~theirs.is_first_distinct()).any():
        raise refusal("label-file-ids", file=delivered.source, **delivered.where(id_name, faulty))
    places, is_loose = places_among(ours, theirs)
    if is_loose:
        notes.append(message("read-loose-ids"))
    spare = np.setdiff1d(np.arange(len(theirs)), places)
    lacking = {
        "ids-without-label": ours.filter(places < 0).drop_nulls(),
        "labels-without-customer": theirs.gather(spare),
    }
    unmatched = [(code, ids) for code, ids in lacking.items() if len(ids)]
    if not drop and unmatched:
        listed = [
            message(code, count=len(ids), ids=[*ids.head(7), *["…"] * (len(ids) > 7)])
            for code, ids in unmatched
        ]
        refuse_any([*listed, message("unmatched-cure")])
    # By row, not by id: these notes go into reports, which hold no ids.
    if len(spare):
        notes.append(
            message("read-spare-labels", file=delivered.source, **delivered.rows_at(spare))
        )
    name = literal_name(name)
    rows = pl.Series(places).replace(-1, None)
    labels = delivered.cells[delivered.column(name)]
    return replace(
        table.noting(*notes).with_column(labels.gather(rows).alias(name)),
        value_labels=table.value_labels | {name: delivered.value_labels.get(labels.name, {})},
    )
