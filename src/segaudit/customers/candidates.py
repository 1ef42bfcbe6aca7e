"""The columns of a table that a vendor may have used, as the search for a recipe takes them."""

import re

import numpy as np

from segaudit import limits
from segaudit.customers.chooser import choose
from segaudit.customers.variables import Column, ColumnReader
from segaudit.errors import refuse_any
from segaudit.protocol.model import Protocol
from segaudit.reading.table import Table, name_words
from segaudit.recipes.search.pool import Candidate

_MADE_FOR_A_CHART = re.compile(
    r"^(?:pca?|principal component|component|comp|dim|dimension|factor|t ?sne|umap|svd)"
    r" ?(?:\d+|[xyz])$|\b(?:pca|tsne|umap)\b|distance|probab|silhouette|^[xy]$"
)
_NAMES_GROUPS = re.compile(
    "(?i)name|label|persona|typ|tier|categor|kategor|group|gruppe|class|profil"
)
_SEX = re.compile("(?i)gender|sex|geschlecht")


def candidates_in(
    table: Table, reader: ColumnReader, declared: Protocol, labels: np.ndarray
) -> tuple[list[Candidate], list[str]]:
    """The columns that may be variables, and the names of those that hold other segmentations."""
    if declared.variables:
        columns = {variable.name: reader.variable(variable) for variable in declared.variables}
        refuse_any(problem for column in columns.values() for problem in column.problems)
        named = [Candidate(name, column.values, column.levels) for name, column in columns.items()]
        return named, []
    candidates, other_labels = [], []
    for choice in choose(table, reader, declared.replace(missing="median"), labels):
        name, role = choice.name, choice.role
        if role == "labels" or (role == "text" and _echoes(name, reader.category(name), labels)):
            other_labels.append(name)
        elif role == "text":
            candidates.append(_category(name, reader.category(name), labels))
        elif role in ("variable", "id", "code", "date", "survey"):
            candidates.append(_number(name, reader.read(name), role))
    return [each for each in candidates if each], other_labels


def _echoes(name: str, column: Column, labels: np.ndarray) -> bool:
    """A coarse category may have shaped the segments; names for them would only echo them."""
    levels, k = len(column.levels), labels.max() + 1
    if levels < 2 or not is_nested(column.values, labels):
        return False
    return levels > k or (levels == k and not _SEX.search(name)) or bool(_NAMES_GROUPS.search(name))


def _category(name: str, column: Column, labels: np.ndarray) -> Candidate | None:
    if column.problems or 4 * len(column.levels) > len(labels):
        return None
    in_reserve = len(column.levels) > 2 and is_nested(column.values, labels)
    return Candidate(name, column.values, column.levels, in_reserve)


def _number(name: str, column: Column, role: str) -> Candidate | None:
    if column.problems or column.is_text or (np.abs(column.values) > limits.MAGNITUDE).any():
        return None
    in_reserve = role != "variable" or bool(_MADE_FOR_A_CHART.search(name_words(name)))
    return Candidate(name, column.values, (), in_reserve)


def is_nested(one: np.ndarray, other: np.ndarray) -> bool:
    """Does either of two segmentations only rename, merge or split the other?"""
    known = ~np.isnan(one) & (other >= 0)
    pairs = len(np.unique(one[known] * 1000 + other[known]))
    finer = max(len(np.unique(one[known])), len(np.unique(other[known])))
    return pairs <= finer and pairs < known.sum() / 4
