"""Is a table a transaction log? Its rows would pass for customers, and get a verdict."""

import re
from collections.abc import Collection

import polars as pl

from segaudit.reading.table import Table, as_text, name_words

_CUSTOMER = re.compile(
    r"(?:customer|cust|client|buyer|user|member|account|kunde|kunden|käufer|mitglieds?)"
    r" ?(?:id|nr|no|num|number|nummer|key|code)?"
)
_DATE = r"^\s*(?:\d{1,4}[-./]\d{1,2}[-./]\d{1,4}\b|(?:19|20)\d\d[01]\d[0-3]\d\s*$)"
_ROLES = {
    "amount": re.compile(r"amount|revenue|sales|total|spend|betrag|umsatz|summe"),
    "quantity": re.compile(r"quantity|qty|menge|anzahl"),
    "price": re.compile(r"price|preis"),
    "order": re.compile(
        r"^(?:order|invoice|bestell|rechnungs?|auftrags?) ?(?:id|nr|no|number|nummer)?$"
    ),
}
# A few repeated ids are a fault of a customer table; this many are the nature of a log.
LEAST_REPEATED, LEAST_CUSTOMERS = 0.2, 10


def log_columns(table: Table, passed_over: Collection[str | None] = ()) -> dict[str, str]:
    """If customers come again and again, each time with a date: the columns' likely roles."""
    words = {name: name_words(name) for name in table.cells.columns if name not in passed_over}
    named_like_ids = (name for name in words if _CUSTOMER.fullmatch(words[name]))
    id_name = next((name for name in named_like_ids if _repeats(table.cells[name])), None)
    dates = (name for name in words if _holds_dates(table.cells[name]))
    if not id_name or not (date := next(dates, None)):
        return {}
    found = {"id": id_name, "date": date}
    for role, pattern in _ROLES.items():
        if free := [n for n in words if pattern.search(words[n]) and n not in found.values()]:
            found[role] = free[0]
    if "amount" in found or not {"quantity", "price"} <= found.keys():
        return {role: name for role, name in found.items() if role not in ("quantity", "price")}
    return found


def _repeats(column: pl.Series) -> bool:
    known = as_text(column).drop_nulls()
    return LEAST_CUSTOMERS <= known.n_unique() <= (1 - LEAST_REPEATED) * len(known)


def _holds_dates(column: pl.Series) -> bool:
    cells = as_text(column.head(200)).drop_nulls()
    return len(cells) > 0 and 10 * int(cells.str.contains(_DATE).sum()) >= 9 * len(cells)
