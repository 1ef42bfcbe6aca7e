"""Labels that a caller passes as a sequence, in place of a column's name."""

from typing import Any

import numpy as np

from segaudit.errors import refusal
from segaudit.reading.keys import tidy
from segaudit.reading.table import Table
from segaudit.reading.typed import series

GIVEN_LABELS = "(labels)"


def with_given_labels(table: Table, labels: Any, data: Any, id_name: str | None) -> Table:
    if hasattr(labels, "reindex"):
        labels = _matched_by_index(labels, table, data, id_name)
    column = series(GIVEN_LABELS, labels)
    if len(column) == table.rows_read and table.aside.keys() == {"skipped"} and not table.top_rows:
        column = column.gather(table.rows - 1)
    if len(column) != table.cells.height:
        raise refusal("labels-length", labels=len(column), rows=table.cells.height)
    return table.with_column(column)


def _matched_by_index(labels: Any, table: Table, data: Any, id_name: str | None) -> Any:
    """A pandas Series goes by the frame's index or else by the ids, as pandas users expect."""
    index = data.index if hasattr(data, "iloc") else None
    unnamed = labels.index.name is None and labels.index.equals(labels.reset_index(drop=True).index)
    if labels.index.equals(index) or (index is None and unnamed):
        return labels
    if labels.index.is_unique:
        by_id = id_name and table.find(id_name) and labels.index.name == id_name
        if index is not None and not by_id and np.all(index.isin(labels.index)):
            return labels.reindex(index)
        if id_name and table.find(id_name) and not unnamed:
            ids, own = tidy(table.cells[table.column(id_name)]), tidy(series("", labels.index))
            if ids.is_in(own.implode()).any():
                return labels.set_axis(own.to_list()).reindex(ids.to_list())
        if index is not None and np.all(labels.index.isin(index)):
            return labels.reindex(index)
    raise refusal("labels-index")
