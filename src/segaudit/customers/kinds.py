"""What a column is, if it is no measurement: an id, a date, a code, labels, survey metadata."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from segaudit import limits
from segaudit.customers.variables import ColumnReader
from segaudit.numerics.columns import follows_from
from segaudit.reading.table import Table, as_text, is_id_name, name_words

_LABEL_NAME = re.compile(r"cluster|segment|^seg\b|^(?:class|label|persona|gruppe|group)$")
_DATE_NAME = re.compile(r"(?<!to )\bdate\b|datum|timestamp|^dt\b|\b(?:dt|at|dob)$|birthday")
# Each kind of code, and the least number that makes a column of that name one.
_CODE_NAMES = {
    r"\b(?:zip|zipcode|post ?code|postal|plz|postleitzahl|pincode|cep)(?: ?code)?(?: ?\d)?$": 0,
    r"\b(?:code|sku|ean|iban|blz|number|num|account|acct)$|nummer$|konto$": 100,
    r"phone|telefon|\b(?:tel|mobil|mobile|handy|fax|cell|msisdn|contact)\b": 100_000,
}
# What Qualtrics, SurveyMonkey, LimeSurvey, SoSci and Unipark add to the answers.
_SURVEY_ONLY = re.compile(
    r"duration in seconds|location ?(?:latitude|longitude)|ip ?address|recorded ?date|lfdn|dispcode"
    r"|(?:response|respondent|collector) ?id|distribution channel|user language|q recaptcha.*"
    r"|(?:last|max) ?page|submitdate|interviewtime|questnnr|time ?(?:\d{3}|sum|rsi)|missrel"
    r"|q relevant .*|.* (?:first click|last click|page submit|click count)"
)
_SURVEY_TOO = re.compile(r"status|progress|finished|duration|seed|case|serial|mode|missing|quality")


def survey_metadata(names: Sequence[str]) -> set[str]:
    """Words such as "status" are metadata only beside a column that nothing but a survey has."""
    certain = {name for name in names if _SURVEY_ONLY.fullmatch(name_words(name))}
    likely = {name for name in names if certain and _SURVEY_TOO.fullmatch(name_words(name))}
    return certain | likely


def looks_like_id(name: str, column: np.ndarray) -> bool:
    """Whole numbers that never repeat, and either are crowded or are named like an id."""
    if len(column) < 10 or (span := np.ptp(column)) < len(column) - 1:
        return False
    # Measured values this crowded would repeat ten times over.
    crowded = span <= max(1.2 * len(column), len(column) ** 2 / 20)
    if not crowded and not is_id_name(name):
        return False
    return bool((column == column.round()).all() and np.diff(np.sort(column)).all())


def kind_of(table: Table, reader: ColumnReader, name: str, labels: np.ndarray | None) -> str | None:
    cells, words = table.cells[name], name_words(name)
    if cells.dtype.is_temporal() and cells.dtype != pl.Duration:
        return "date"
    if _LABEL_NAME.search(words) and 2 <= as_text(cells).n_unique() <= limits.SEGMENTS:
        return "labels"
    if is_id_name(name):
        return "id"
    if reader.lists_choices(name):
        return "choices"
    if (column := reader.read(name)).is_text:
        return "text"
    known = np.isfinite(column.values)
    values = column.values[known]
    if table.positional or not len(values) or values.min() == values.max():
        return None
    if kind := _code_or_date(words, values, as_text(cells.head(500)).drop_nulls()):
        return kind
    if known.all() and looks_like_id(name, values):
        return "id"
    # A yes/no item is often constant within segments, precisely because it helped to make them.
    is_binary = ((values == 0) | (values == 1)).all()
    if labels is not None and not is_binary and follows_from(values, labels[known]):
        return "labels"
    return None


def _code_or_date(words: str, values: np.ndarray, text: pl.Series) -> str | None:
    def all_are(pattern: str) -> bool:
        return len(text) > 0 and text.str.strip_chars().str.contains(pattern).all()

    year, month, day = r"(?:19|20)\d\d", r"(?:0[1-9]|1[0-2])", r"(?:0[1-9]|[12]\d|3[01])"
    if all_are(rf"^(?:{year}{month}(?:{day})?|{month}\.{year})$"):
        return "date"
    if _DATE_NAME.search(words) and values.min() >= 10_000:
        return "date"
    if (values != values.round()).any():
        return None
    typical = np.median(values)
    if any(typical >= least and re.search(name, words) for name, least in _CODE_NAMES.items()):
        return "code"
    # No measurement has leading zeros, or nine digits that never end in a round figure.
    padded = text.str.contains(r"^\s*(?:0\d{3,}|\+\d{7,})\s*$").any()
    long = values.min() >= 1e8 and values.max() < 10 * values.min() and np.median(values % 100) > 0
    return "code" if padded or long else None
