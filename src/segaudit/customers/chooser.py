"""The one place that chooses variables when none are named. It sees no stability figure."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import polars as pl

from segaudit import limits
from segaudit.customers.variables import Column, ColumnReader, value_problems
from segaudit.errors import Refusal, refuse_any
from segaudit.messages import Message, message
from segaudit.protocol.model import Protocol
from segaudit.protocol.sections import Variable
from segaudit.reading.keys import read_ids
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
# Columns are left out until at least this share of the customers is complete.
_LEAST_COMPLETE = 0.05
_SKEWED = 1.0


@dataclass(frozen=True)
class Choice:
    """`role` is "variable", or the reason why the column is none."""

    name: str
    role: str
    # What would tame its skew. An audit itself transforms nothing unasked.
    transform: Literal["none", "log", "log1p"] = "none"
    missing: int = 0
    usable_id: bool = False
    problems: tuple[Message, ...] = ()


def choose(
    table: Table, reader: ColumnReader, protocol: Protocol, labels: np.ndarray | None = None
) -> list[Choice]:
    """A choice for each column but the declared id and labels."""
    refuse_any(table.unknown(name for name in protocol.exclude if name not in table.twins))
    taken = {table.find(name) for name in (protocol.id, protocol.labels, protocol.weight) if name}
    excluded = {table.find(name) or name for name in protocol.exclude}
    names = [name for name in table.cells.columns if name not in taken]
    is_survey = any(_SURVEY_ONLY.fullmatch(name_words(name)) for name in table.cells.columns)
    choices = []
    for name in names:
        words = name_words(name)
        if name in excluded:
            choices.append(Choice(name, "excluded"))
        elif re.sub(r" \(\d+\)$", "", name) in table.twins:
            choices.append(Choice(name, "twin"))
        elif role := _role(table, reader, name, labels):
            choices.append(Choice(name, role, usable_id=role == "id" and _tells_apart(table, name)))
        elif _SURVEY_ONLY.fullmatch(words) or (is_survey and _SURVEY_TOO.fullmatch(words)):
            choices.append(Choice(name, "survey"))
        else:
            choices.append(Choice(name, "variable"))
    return _usable(table, reader, protocol, choices, labels)


def chosen_variables(choices: list[Choice], transformed: bool = False) -> list[Variable]:
    chosen = [choice for choice in choices if choice.role == "variable"]
    if not chosen:
        causes = [problem for choice in choices for problem in choice.problems]
        raise Refusal(message("no-variables"), *causes, *left_out(choices))
    return [Variable(name=c.name, transform=c.transform if transformed else "none") for c in chosen]


def left_out(choices: list[Choice]) -> Iterator[Message]:
    for role in dict.fromkeys(choice.role for choice in choices if choice.role != "variable"):
        own = [choice for choice in choices if choice.role == role]
        yield message("left-out", names=[choice.name for choice in own], why=f"why-{role}")


def looks_like_id(name: str, column: np.ndarray) -> bool:
    """Whole numbers that never repeat, and either are crowded or are named like an id."""
    if len(column) < 10 or (span := np.ptp(column)) < len(column) - 1:
        return False
    # Measured values this crowded would repeat ten times over.
    crowded = span <= max(1.2 * len(column), len(column) ** 2 / 20)
    if not crowded and not is_id_name(name):
        return False
    return bool((column == column.round()).all() and np.diff(np.sort(column)).all())


def repeats_labels(column: np.ndarray, labels: np.ndarray) -> bool:
    one_of_each = np.empty(labels.max() + 2)
    one_of_each[labels] = column
    return bool((one_of_each[labels] == column).all())


def _tells_apart(table: Table, name: str) -> bool:
    ids = read_ids(table, name)
    return not ids.repeated.any() and not ids.values.has_nulls() and not ids.problems(name)


def _role(table: Table, reader: ColumnReader, name: str, labels: np.ndarray | None) -> str | None:
    """What a column is, if it is no measurement."""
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
    if labels is not None and not is_binary and repeats_labels(values, labels[known]):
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


def _usable(
    table: Table,
    reader: ColumnReader,
    protocol: Protocol,
    choices: list[Choice],
    labels: np.ndarray | None,
) -> list[Choice]:
    """A column that we chose must never be the cause of a refusal, so a faulty one is left out."""
    columns = {c.name: reader.read(c.name) for c in choices if c.role == "variable"}
    complete = np.ones(table.cells.height, bool) if labels is None else labels >= 0
    least, judged = _LEAST_COMPLETE * complete.sum(), {}
    for name, column in sorted(columns.items(), key=lambda item: item[1].missing.sum()):
        choice = Choice(name, "variable", missing=int((column.missing & complete).sum()))
        if column.problems:
            choice = replace(choice, role="faulty", problems=column.problems)
        elif choice.missing and protocol.missing == "refuse":
            problem = message("missing-values", **table.where(name, column.missing))
            choice = replace(choice, role="missing", problems=(problem,))
        elif protocol.fills:
            choice = (
                replace(choice, role="sparse")
                if choice.missing > complete.sum() - least
                else choice
            )
        elif choice.missing and (complete & ~column.missing).sum() < max(least, *protocol.k, 2):
            choice = replace(choice, role="sparse")
        else:
            complete &= ~column.missing
        judged[name] = choice
    for name, choice in judged.items():
        if choice.role == "variable":
            judged[name] = _by_its_values(table, choice, columns[name], complete, protocol)
    return [judged.get(choice.name, choice) for choice in choices]


def _by_its_values(
    table: Table, choice: Choice, column: Column, complete: np.ndarray, protocol: Protocol
) -> Choice:
    values = column.values[complete]
    problems = tuple(value_problems(table, Variable(name=choice.name), values, complete, protocol))
    if problems:
        constant = problems[0].code == "constant-variable"
        return replace(choice, role="constant" if constant else "faulty", problems=problems)
    values = values[~np.isnan(values)]
    offsets = values - values.mean() if len(values) else values
    skewed = len(values) and (offsets * offsets * offsets).mean() > _SKEWED * offsets.std() ** 3
    if not skewed or values.min() < 0 or np.ptp(values) <= 2:
        return choice
    return replace(choice, transform="log" if values.min() > 0 else "log1p")
