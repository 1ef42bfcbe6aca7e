"""A variable's column as numbers, with "no answer" codes taken out; and what can be wrong in it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from segaudit import limits
from segaudit.customers.codes import far_codes
from segaudit.messages import Message, message
from segaudit.numerics.weighted import Weights
from segaudit.protocol.model import Protocol
from segaudit.protocol.sections import RecipeSection, Variable
from segaudit.reading.labels import read_levels
from segaudit.reading.numbers import NumberReader
from segaudit.reading.table import Table, as_text
from segaudit.recipes.preparation import centre_and_spread, fit_cleaning
from segaudit.recipes.transforms import TRANSFORMS


@dataclass(frozen=True)
class Column:
    values: np.ndarray  # NaN wherever a cell is missing or is no number
    missing: np.ndarray
    problems: tuple[Message, ...]
    notes: tuple[Message, ...]
    is_text: bool
    levels: tuple[str, ...] = ()  # of a category, whose values are numbers into these


class ColumnReader:
    def __init__(self, table: Table, protocol: Protocol) -> None:
        codes = [code for code in protocol.missing_codes if code != "none"]
        self._codes = [code for code in codes if not isinstance(code, str)]
        self._words = [code.lower() for code in codes if isinstance(code, str)]
        self._table, self._protocol = table, protocol
        used = protocol.columns if protocol.variables else ()
        self.numbers = NumberReader(self._without_words(table), protocol.decimal, used)
        self._read: dict[str, Column] = {}

    def _without_words(self, table: Table) -> Table:
        if not self._words:
            return table
        texts = [c for c in table.cells.get_columns() if c.dtype in (pl.String, pl.Categorical)]
        blanked = [as_text(column).set(self._worded(column), None) for column in texts]
        return replace(table, cells=table.cells.with_columns(blanked))

    def _worded(self, column: pl.Series) -> pl.Series:
        cells = as_text(column).str.strip_chars().str.to_lowercase()
        return cells.is_in(self._words).fill_null(False)

    def lists_choices(self, name: str) -> bool:
        return self.numbers.lists_choices(self._table.column(name))

    def read(self, name: str) -> Column:
        if name not in self._read:
            self._read[name] = self._column(name)
        return self._read[name]

    def variable(self, variable: Variable) -> Column:
        """A user's own model gets every column as it is, so nothing in it is a problem here."""
        if self._protocol.takes_raw_rows:
            column = self.read(variable.name)
            is_text = self._table.cells[self._table.column(variable.name)].dtype == pl.String
            if column.is_text or (column.problems and is_text and not self._table.top_rows):
                return replace(self.category(variable.name), problems=())
            return column
        return self.category(variable.name) if variable.is_category else self.read(variable.name)

    def category(self, name: str) -> Column:
        numbers, names, _ = read_levels(self._table, name, limits.LEVELS)
        codes = {*map(str, self._codes), *self._words}
        levels = [level for level in names if level.lower() not in codes]
        renumbered = {level: place for place, level in enumerate(levels)}
        values = np.array([*(renumbered.get(level, np.nan) for level in names), np.nan])[numbers]
        problems = []
        if len(levels) > limits.LEVELS:
            problems.append(
                message("too-many-levels", name=name, count=len(levels), most=limits.LEVELS)
            )
        return Column(values, np.isnan(values), tuple(problems), (), True, tuple(levels))

    def _column(self, name: str) -> Column:
        numbers = self.numbers.read(name)
        values, missing = numbers.values.to_numpy(), numbers.missing.to_numpy()
        problems, notes = numbers.problems, numbers.notes
        coded = np.isin(values, self._codes) if self._codes else np.zeros(0, bool)
        if coded.any():
            values, missing = np.where(coded, np.nan, values), missing | coded
        count = int(coded.sum())
        if self._words:
            count += int(self._worded(self._table.cells[self._table.column(name)]).sum())
        if count:
            notes += (message("read-codes", name=name, count=count),)
        if self._protocol.decimal is None and self.lists_choices(name):
            listed = as_text(self._table.cells[self._table.column(name)]).str.contains(",")
            problems += (message("choices", **self._table.where(name, listed.fill_null(False))),)
        return Column(values, missing, problems, notes, numbers.is_text)

    def code_problems(self, names: list[str]) -> list[Message]:
        """Numbers far outside a rating scale, unless the declaration says that they are real."""
        if "none" in self._protocol.missing_codes:
            return []
        found = {name: codes for name in names if (codes := far_codes(self.read(name).values))}
        if not found:
            return []
        codes = sorted({code for own in found.values() for code in own})
        option = ",".join(map(str, [*self._codes, *self._words, *codes]))
        return [message("far-codes", names=list(found), codes=codes, option=option)]


def value_problems(
    table: Table,
    variable: Variable,
    values: np.ndarray,
    kept: np.ndarray | slice,
    recipe: RecipeSection,
    weights: Weights = None,
) -> Iterator[Message]:
    """`values` are those of the rows that are `kept`."""

    def where(mask: np.ndarray) -> dict[str, Any]:
        everywhere = np.zeros(len(table.rows), bool)
        everywhere[kept] = mask
        return table.where(variable.name, everywhere)

    low, high = np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)
    if low > high:
        if len(values) and (recipe.fills or recipe.takes_raw_rows):
            yield message("empty-column", name=variable.name)
    elif max(-low, high) > limits.MAGNITUDE:
        yield message("not-finite", **where(np.abs(values) > limits.MAGNITUDE))
    elif recipe.takes_raw_rows:
        return
    elif high - low < 1 / limits.MAGNITUDE and not (recipe.fills and np.isnan(values).any()):
        if len(values) > 1:
            value = where(~np.isnan(values))["cells"][0] if variable.is_category else float(low)
            yield message("constant-variable", name=variable.name, value=value)
    elif not variable.is_category:
        cleaned = fit_cleaning(values, weights, variable, recipe)(values)
        if (undefined := TRANSFORMS[variable.transform].undefined(cleaned)).any():
            code = "log-of-zero" if np.nanmin(cleaned) == 0 else "log-of-negative"
            yield message(code, transform=variable.transform, **where(undefined))
        elif _cannot_be_scaled(cleaned, recipe, weights):
            yield message("no-spread", name=variable.name)


def _cannot_be_scaled(values: np.ndarray, recipe: RecipeSection, weights: Weights) -> bool:
    # scikit-learn leaves such a variable unscaled, so a recipe that was inferred does too.
    if recipe.scale != "robust" or recipe.inferred:
        return False
    return centre_and_spread(values, "robust", weights)[1] == 0
