"""What would help a segmentation that did not pass? Every try is exploratory."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from segaudit.checks import scoring
from segaudit.customers.model import Customers
from segaudit.errors import Refusal
from segaudit.numerics import agreement, columns, segments
from segaudit.numerics.streams import Stream
from segaudit.protocol.model import Protocol
from segaudit.recipes.choice import OwnCode, recipe_for
from segaudit.resampling.evidence import Evidence
from segaudit.resampling.progress import Progress
from segaudit.resampling.schedule import Schedule
from segaudit.resampling.tasks import Setup
from segaudit.resampling.workers import Workers
from segaudit.result import Solution, Try

MOST_VARIABLES, CAP, SHARES = 20, 0.99, (0.5, 0.25)


@dataclass(frozen=True)
class Diagnosis:
    customers: Customers
    protocol: Protocol
    own: OwnCode | None
    workers: Workers
    progress: Progress

    def tries(self, judged: Solution, evidence: Evidence) -> Iterator[Try]:
        yield from self._merges(judged, evidence)
        if not (self.protocol.by_rules or self.protocol.takes_raw_rows):  # they fix the columns
            yield from self._without_one(evidence.partitions[judged.k].labels, judged.k)
            yield from self._transforms()
        rows = len(self.customers.values)
        order = Stream(False, self.protocol.seed, "fewer customers").permutation(0, rows)
        for share in SHARES:
            some = self.customers.in_order(np.sort(order[: round(share * rows)]))
            yield Try(change="fewer-customers", share=share, weakest=self._weakest(some))

    def _merges(self, judged: Solution, evidence: Evidence) -> Iterator[Try]:
        tables = evidence.of_data(self.protocol.with_resamples(judged.resamples), judged.k)
        names, pairs = [segment.name for segment in judged.segments], set()
        for segment in judged.segments:
            takers = segment.destinations.segments
            if judged.k > 2 and takers and segment.recovery < self.protocol.min_recovery:
                pair = segment.name, max(takers, key=takers.__getitem__)
                pairs.add(tuple(sorted(map(names.index, pair))))
        for one, other in sorted(pairs):
            weakest = agreement.jaccard_after_merging(tables, one, other).mean(axis=0).min()
            yield Try(change="merge", of=(names[one], names[other]), weakest=weakest)

    def _without_one(self, labels: np.ndarray, k: int) -> Iterator[Try]:
        values, variables = self.customers.values, self.protocol.variables
        if len(variables) < 2:
            return
        separation = [_share_between(column, labels, k) for column in values.T]
        for place in np.argsort(separation, kind="stable")[::-1][:MOST_VARIABLES]:
            name = variables[place].name
            rest = replace(
                self.customers,
                values=np.asfortranarray(np.delete(values, place, axis=1)),
                levels={n: levels for n, levels in self.customers.levels.items() if n != name},
            )
            weakest = self._weakest(rest, variables=tuple(v for v in variables if v.name != name))
            yield Try(change="without", of=(name,), weakest=weakest)

    def _transforms(self) -> Iterator[Try]:
        protocol, logs = self.protocol, {}
        for variable, column in zip(protocol.variables, self.customers.values.T, strict=True):
            known = column[~np.isnan(column)]
            takes_log = variable.transform == "none" and known.min() >= 0 and np.ptp(known) > 1
            if takes_log and columns.is_skewed(known):
                logs[variable.name] = "log" if (column > 0).all() else "log1p"
        if logs:
            variables = tuple(
                v.model_copy(update={"transform": logs.get(v.name, v.transform)})
                for v in protocol.variables
            )
            weakest = self._weakest(self.customers, variables=variables)
            yield Try(change="transform", of=tuple(logs), weakest=weakest)
        if protocol.cap is None:
            weakest = self._weakest(self.customers, cap=CAP)
            yield Try(change="transform", cap=CAP, weakest=weakest)

    def _weakest(self, customers: Customers, **changes: Any) -> float | None:
        """Of the recipe's own segments at the proposed k; None if it cannot make them."""
        alone = self.protocol.model_copy(update=changes | {"permutations": 0})  # no reference
        k, recipe = alone.proposed, recipe_for(alone, self.own)
        variables, evidence = customers.variables, Evidence()
        assert k
        has_empty_column = np.isnan(customers.values).all(axis=0).any()
        if len(customers.values) < k or has_empty_column or any(recipe.problems(variables)):
            return None
        try:
            prepared = recipe.prepare(variables)
            setup = Setup(alone, recipe.tried_on(prepared, [k]), self.workers.stop)
            schedule = Schedule(variables, prepared, setup, self.workers, self.progress)
            schedule.gather(evidence, [k], [alone])
        except Refusal:
            return None
        return scoring.judge(k, evidence, False, alone).weakest


def _share_between(column: np.ndarray, labels: np.ndarray, k: int) -> float:
    """How much of a variable's variance lies between the segments."""
    known = ~np.isnan(column) & (labels >= 0)
    centred, labels = column[known] - column[known].mean(), labels[known]
    between = np.bincount(labels, centred, k) ** 2 / np.maximum(segments.sizes(labels, k), 1)
    return float(between.sum() / (centred @ centred or 1.0))
