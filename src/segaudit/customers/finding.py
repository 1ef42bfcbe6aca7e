"""From a table with delivered labels to the protocol that reproduces them."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from segaudit import limits
from segaudit.customers.chooser import choose
from segaudit.customers.model import Customers
from segaudit.customers.roles import Roles
from segaudit.customers.variables import ColumnReader
from segaudit.errors import Refusal, refusal, refuse_any
from segaudit.messages import Message, message
from segaudit.protocol.model import Protocol
from segaudit.reading.labels import read_levels
from segaudit.reading.table import Table, name_words
from segaudit.recipes.choice import OwnCode, recipe_for
from segaudit.recipes.search.pool import Candidate, Found, Pool
from segaudit.recipes.search.search import Outcome, find_recipe

_MADE_FOR_A_CHART = re.compile(
    r"^(?:pca?|principal component|component|comp|dim|dimension|factor|t ?sne|umap|svd)"
    r" ?(?:\d+|[xyz])$|\b(?:pca|tsne|umap)\b|distance|probab|silhouette|^[xy]$"
)
_NAMES_GROUPS = re.compile(
    "(?i)name|label|persona|typ|tier|categor|kategor|group|gruppe|class|profil"
)
_SEX = re.compile("(?i)gender|sex|geschlecht")
_NO_SEGMENT = re.compile(r"(?i)^-1$|outlier|noise|ausrei|anomal|unassigned|unknown|unclustered")


@dataclass(frozen=True)
class Finding:
    protocol: Protocol  # with the recipe that was found, or else the closest
    recipes: list[Found]  # those that fit, or else the closest
    notes: list[Message]

    @property
    def is_found(self) -> bool:
        return bool(self.recipes) and self.recipes[0].holds


def find(
    table: Table, declared: Protocol, own: OwnCode | None, report: Callable[[float], None]
) -> Finding:
    refuse_any(table.unknown(declared.columns))
    reader = ColumnReader(table, declared)
    roles = Roles(table, reader, declared)
    refuse_any(roles.problems)
    assert roles.labels is not None
    candidates, other_labels = _candidates(table, reader, declared, roles.labels)
    pool = Pool(candidates, roles.labels, roles.names, roles.weights, report, _fixed(declared))
    first = outcome = find_recipe(pool, lambda recipe: recipe_for(recipe, own))
    if first.best is None and first.closest is None:
        raise refusal("nothing-to-search", name=declared.labels, columns=table.cells.columns)
    changes: dict[str, Any] = {}
    notes = [message("search-tried", names=[candidate.name for candidate in candidates])]
    for other, its_changes, note in _other_readings(table, pool, declared, other_labels):
        # Thresholds can carve out outliers too, and would then hide the clusters.
        if outcome.best and ("rules" not in outcome.best.settings or "labels" in its_changes):
            break
        found = find_recipe(other, lambda recipe: recipe_for(recipe, own))
        if found.best and not (outcome.best and "rules" in found.best.settings):
            outcome, pool, changes = found, other, its_changes
            notes += note
    if outcome.best is None and other_labels:
        notes.append(message("search-other-labels", names=other_labels))
    if outcome.best is None and first.fits_by_luck:
        notes.append(message("search-too-few", count=len(pool.labels)))
    recipes = [outcome.best, *outcome.rivals] if outcome.best else [first.closest]
    return Finding(_adopted(declared, outcome, changes, pool), list(filter(None, recipes)), notes)


def suggest(
    customers: Customers, declared: Protocol, own: OwnCode | None, report: Callable[[float], None]
) -> Finding:
    """For a declared recipe that has failed: is there another among the same variables?"""
    assert customers.labels is not None
    order = customers.source_order
    candidates = [
        Candidate(name, values[order], customers.levels.get(name, ()))
        for name, values in zip(declared.variable_names, customers.values.T, strict=True)
    ]
    weights = None if customers.weights is None else customers.weights[order]
    fixed = _fixed(declared.replace(find_recipe=True)) if declared.needs_code else {}
    pool = Pool(candidates, customers.labels[order], customers.names, weights, report, fixed)
    outcome = find_recipe(pool, lambda recipe: recipe_for(recipe, own))
    recipes = [outcome.best, *outcome.rivals] if outcome.best else [outcome.closest]
    notes = [message("search-tried", names=declared.variable_names)]
    return Finding(declared, list(filter(None, recipes)), notes)


def _fixed(declared: Protocol) -> dict[str, Any]:
    """What the user has said stays. But `find_recipe` asks for other steps than those declared."""
    steps = () if declared.find_recipe else ("scale", "cap", "pca")
    fixed = {name: getattr(declared, name) for name in steps if declared.says(name)}
    if declared.method != "kmeans" or (declared.says("method") and not declared.find_recipe):
        fixed["method"] = declared.method
    return fixed | ({"missing": declared.missing} if declared.fills else {})


def _candidates(
    table: Table, reader: ColumnReader, declared: Protocol, labels: np.ndarray
) -> tuple[list[Candidate], list[str]]:
    """The columns that may be variables, and those that hold other segmentations."""
    if declared.variables:
        columns = {variable.name: reader.variable(variable) for variable in declared.variables}
        refuse_any(problem for column in columns.values() for problem in column.problems)
        return [
            Candidate(name, column.values, column.levels) for name, column in columns.items()
        ], []
    candidates, other_labels = [], []
    k = labels.max() + 1
    for choice in choose(table, reader, declared.replace(missing="median"), labels):
        name, role = choice.name, choice.role
        if role in ("text", "labels"):
            column = reader.category(name)
            levels = len(column.levels)
            # A coarse category may have shaped the segments; names for them would only echo them.
            nested = levels > 1 and _is_nested(column.values, labels)
            echoes = (
                levels > k or (levels == k and not _SEX.search(name)) or _NAMES_GROUPS.search(name)
            )
            if role == "labels" or (nested and echoes):
                other_labels.append(name)
            elif not column.problems and 4 * levels <= len(labels):
                candidates.append(
                    Candidate(name, column.values, column.levels, nested and levels > 2)
                )
        elif role in ("variable", "id", "code", "date", "survey"):
            column = reader.read(name)
            is_huge = (np.abs(column.values) > limits.MAGNITUDE).any()
            if not (column.problems or column.is_text or is_huge):
                in_reserve = role != "variable" or bool(_MADE_FOR_A_CHART.search(name_words(name)))
                candidates.append(Candidate(name, column.values, (), in_reserve))
    return candidates, other_labels


def _is_nested(one: np.ndarray, other: np.ndarray) -> bool:
    """Does either of two segmentations only rename, merge or split the other?"""
    known = ~np.isnan(one) & (other >= 0)
    pairs = len(np.unique(one[known] * 1000 + other[known]))
    return (
        pairs <= max(len(np.unique(one[known])), len(np.unique(other[known])))
        and pairs < known.sum() / 4
    )


def _other_readings(
    table: Table, pool: Pool, declared: Protocol, other_labels: list[str]
) -> Iterator[tuple[Pool, dict[str, Any], list[Message]]]:
    """Labels that are not quite the method's own: outliers set apart, or clusters merged."""
    apart = [name for name in pool.names if _NO_SEGMENT.search(name)]
    if apart and (kept := [name for name in pool.names if name not in apart])[1:]:
        numbers = np.array([*(kept.index(n) if n in kept else -1 for n in pool.names), -1], np.int8)
        other = replace(pool, all_labels=numbers[pool.all_labels], names=kept)
        yield other, {"set_apart": [*declared.set_apart, *apart]}, []
    for name in other_labels:
        finer, names, _ = read_levels(table, name, limits.SEGMENTS)
        if pool.k < len(names) <= limits.SEGMENTS and _is_nested(
            np.where(finer < 0, np.nan, finer), pool.all_labels
        ):
            other = replace(pool, all_labels=finer.astype(np.int8), names=names)
            note = message(
                "search-finer", name=declared.labels, k=pool.k, finer=name, count=len(names)
            )
            yield other, {"labels": name, "proposed": None}, [note]


def _adopted(declared: Protocol, outcome: Outcome, changes: dict[str, Any], pool: Pool) -> Protocol:
    found = outcome.best or outcome.closest
    assert found is not None
    if outcome.best is None and declared.variables:  # what was declared is what has failed
        return declared.replace(find_recipe=False)
    # A customer without a segment cannot be judged, and is reported as dropped.
    unlabelled = (
        {"missing": "drop"} if not pool.is_complete and declared.missing == "refuse" else {}
    )
    protocol = declared.replace(**changes, **unlabelled, find_recipe=False, inferred=True)
    try:
        protocol = protocol.with_recipe(found.settings)
    except Refusal:  # too many segments for anything but rules, and none were found
        raise refusal(
            "label-count", name=declared.labels, count=pool.k, most=limits.SEGMENTS
        ) from None
    rivals = [protocol.with_recipe(rival.settings).recipe_settings() for rival in outcome.rivals]
    return protocol.replace(rivals=rivals)
