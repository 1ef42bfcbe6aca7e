"""From a table with delivered labels to the protocol that reproduces them."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from segaudit import limits
from segaudit.customers.candidates import candidates_in, is_nested
from segaudit.customers.model import Customers
from segaudit.customers.roles import Roles
from segaudit.customers.variables import ColumnReader
from segaudit.errors import Refusal, refusal, refuse_any
from segaudit.messages import Message, message
from segaudit.numerics import segments
from segaudit.protocol.model import Protocol
from segaudit.reading.labels import read_levels
from segaudit.reading.table import Table
from segaudit.recipes.choice import OwnCode, recipe_for
from segaudit.recipes.search.pool import Candidate, Found, Pool
from segaudit.recipes.search.search import Outcome, find_recipe

_NO_SEGMENT = re.compile(r"(?i)^-1$|outlier|noise|ausrei|anomal|unassigned|unknown|unclustered")


@dataclass(frozen=True)
class Finding:
    protocol: Protocol  # with the recipe that was found, or else the closest
    recipes: list[Found]  # those that fit, or else the closest
    notes: list[Message]

    @property
    def is_found(self) -> bool:
        return bool(self.recipes) and self.recipes[0].holds

    @property
    def remarks(self) -> list[Message]:
        """The notes without the long one on all that was tried."""
        return [note for note in self.notes if note.code != "search-tried"]


def find(
    table: Table, declared: Protocol, own: OwnCode | None, report: Callable[[float], None]
) -> Finding:
    refuse_any(table.unknown(declared.columns))
    reader = ColumnReader(table, declared)
    roles = Roles(table, reader, declared)
    refuse_any(roles.problems)
    assert roles.labels is not None
    candidates, other_labels = candidates_in(table, reader, declared, roles.labels)
    pool = Pool(candidates, roles.labels, roles.names, roles.weights, report, _fixed(declared))
    search = partial(find_recipe, recipe_for=partial(recipe_for, own=own))
    first = outcome = search(pool)
    if not first.recipes:
        raise refusal("nothing-to-search", name=declared.labels, columns=table.cells.columns)
    changes: dict[str, Any] = {}
    notes = [message("search-tried", names=[candidate.name for candidate in candidates])]
    for other, its_changes, note in _other_readings(table, pool, declared, other_labels):
        # Thresholds can carve out outliers too, and would then hide the clusters.
        if outcome.best and (outcome.best.method != "rules" or "labels" in its_changes):
            break
        found = search(other)
        if found.best and not (outcome.best and found.best.method == "rules"):
            outcome, pool, changes = found, other, its_changes
            notes += note
    if outcome.best is None and other_labels:
        notes.append(message("search-other-labels", names=other_labels))
    if outcome.best is None and first.fits_by_luck:
        notes.append(message("search-too-few", count=len(pool.labels)))
    return Finding(_adopted(declared, outcome, changes, pool), outcome.recipes, notes)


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
    recipes = find_recipe(pool, partial(recipe_for, own=own)).recipes
    return Finding(declared, recipes, [message("search-tried", names=declared.variable_names)])


def _fixed(declared: Protocol) -> dict[str, Any]:
    """What the user has said stays. But `find_recipe` asks for other steps than those declared."""
    steps = () if declared.find_recipe else ("scale", "cap", "pca")
    fixed = {name: getattr(declared, name) for name in steps if declared.says(name)}
    if declared.method != "kmeans" or (declared.says("method") and not declared.find_recipe):
        fixed["method"] = declared.method
    return fixed | ({"missing": declared.missing} if declared.fills else {})


def _other_readings(
    table: Table, pool: Pool, declared: Protocol, other_labels: list[str]
) -> Iterator[tuple[Pool, dict[str, Any], list[Message]]]:
    """Labels that are not quite the method's own: outliers set apart, or clusters merged."""
    apart = [name for name in pool.names if _NO_SEGMENT.search(name)]
    if apart and (kept := [name for name in pool.names if name not in apart])[1:]:
        labels = segments.renumbered(pool.all_labels, pool.names, kept)
        other = replace(pool, all_labels=labels, names=kept)
        yield other, {"set_apart": [*declared.set_apart, *apart]}, []
    for name in other_labels:
        finer, names, _ = read_levels(table, name, limits.SEGMENTS)
        count, known = len(names), np.where(finer < 0, np.nan, finer)
        if pool.k < count <= limits.SEGMENTS and is_nested(known, pool.all_labels):
            other = replace(pool, all_labels=finer.astype(np.int8), names=names)
            note = message("search-finer", name=declared.labels, k=pool.k, finer=name, count=count)
            yield other, {"labels": name, "proposed": None}, [note]


def _adopted(declared: Protocol, outcome: Outcome, changes: dict[str, Any], pool: Pool) -> Protocol:
    if outcome.best is None and declared.variables:  # what was declared is what has failed
        return declared.replace(find_recipe=False)
    if not pool.is_complete and declared.missing == "refuse":
        changes = changes | {"missing": "drop"}  # customers without a segment cannot be judged
    protocol = declared.replace(**changes, find_recipe=False, inferred=True)
    try:
        protocol = protocol.with_recipe(outcome.recipes[0].settings)
    except Refusal:  # too many segments for anything but rules, and none were found
        facts = {"name": declared.labels, "count": pool.k, "most": limits.SEGMENTS}
        raise refusal("label-count", **facts) from None
    rivals = [protocol.with_recipe(rival.settings).recipe_settings() for rival in outcome.rivals]
    return protocol.replace(rivals=rivals)
