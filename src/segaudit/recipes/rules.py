"""Segments by rules: on fixed thresholds, or on scores whose cut points each draw finds anew."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from math import prod

import numpy as np

from segaudit.messages import Message, message
from segaudit.numerics.segments import UNASSIGNED
from segaudit.numerics.streams import key_for, uniforms
from segaudit.protocol.conditions import SUM, Rule, comparisons
from segaudit.protocol.sections import RecipeSection
from segaudit.recipes.contract import Draw, Model, Prepared, Recipe, Variables
from segaudit.recipes.preparation import fit_cleaning
from segaudit.recipes.scores import Cut, Ranked, scores

OPERATORS = {
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "=": np.equal,
}
_LARGEST_LOOKUP = 100_000


@dataclass(frozen=True)
class RuleData:
    columns: dict[str, Ranked]
    levels: dict[str, Sequence[str]]
    places: np.ndarray  # each customer's place in the file, from 0 to 1


@dataclass(eq=False)
class RulesModel(Model):
    recipe: "Rules"
    cuts: dict[str, list[Cut]]
    labels: np.ndarray
    segment_names: Sequence[str]

    def assign(self, customers: Prepared) -> np.ndarray:
        return self.recipe.segments(customers.data, self.recipe.scored(customers.data, self.cuts))


@dataclass(frozen=True)
class Rules(Recipe):
    declared: RecipeSection
    has_reference = False

    @cached_property
    def rules(self) -> Sequence[Rule]:
        """Without declared rules, each combination of scores is a segment, such as 545."""
        names = self.declared.variable_names
        return self.declared.rules or [
            Rule(segment="".join(cell), when=dict(zip(names, cell, strict=True)))
            for cell in product(*(map(str, range(1, v.steps + 1)) for v in self.declared.variables))
        ]

    @cached_property
    def names(self) -> list[str]:
        return list(dict.fromkeys(rule.segment for rule in self.rules))

    def prepare(self, variables: Variables, like: Prepared | None = None) -> Prepared:
        pairs = list(zip(variables.values.T, self.declared.variables, strict=True))
        weights, steps = variables.weights, like and like.steps
        steps = steps or [fit_cleaning(x, weights, v, self.declared) for x, v in pairs]
        columns = {v.name: Ranked(clean(x)) for (x, v), clean in zip(pairs, steps, strict=True)}
        rows = len(variables.values)
        # As a share, so that a cut between tied rows means the same in a file of another length.
        order = np.arange(rows) if variables.places is None else variables.places
        places = np.cumsum(np.bincount(order))[order] / rows
        return Prepared(RuleData(columns, variables.levels, places), rows, weights, steps)

    def fit(self, customers: Prepared, draw: Draw, ks: Sequence[int]) -> Iterator[RulesModel]:
        data, weights = customers.data, draw.weights(customers.weights)
        places = data.places
        if not draw.whole_file:  # a file's order is no property of a customer
            places = uniforms(key_for(draw.key, "order"), customers.rows)
        noise = draw.noise(range(len(data.columns))).T if draw.noise_sd else None
        cuts = {}
        for place, variable in enumerate(self.declared.variables):
            column = data.columns[variable.name]
            if variable.score and noise is not None:
                column = Ranked(column.values + column.values.std() * noise[place])
            if variable.score:
                cuts[variable.name] = column.cuts(variable.score, variable.ties, weights, places)
            elif variable.cuts:
                side = -np.inf if variable.ties == "upper" else np.inf
                cuts[variable.name] = [(cut, side) for cut in variable.cuts]
        labels = self.segments(data, self.scored(data, cuts, places))
        return (RulesModel(self, cuts, labels, self.names) for _ in ks)

    def scored(
        self, data: RuleData, cuts: dict[str, list[Cut]], places: np.ndarray | None = None
    ) -> dict[str, np.ndarray]:
        """What the rules look at: each variable's score or, if it has none, its value."""
        places = data.places if places is None else places
        scored = {name: column.values for name, column in data.columns.items()}
        for v in self.declared.variables:
            if v.steps:
                scored[v.name] = scores(scored[v.name], cuts[v.name], places, v.reverse)
        return scored

    def segments(self, data: RuleData, scored: dict[str, np.ndarray]) -> np.ndarray:
        if self._lookup is not None:
            return self._lookup[tuple(score - 1 for score in scored.values())]
        return self._applied(scored, data.levels)

    @cached_property
    def _lookup(self) -> np.ndarray | None:
        """If all variables are scores, the rules need to be applied only once to each cell."""
        shape = [variable.steps for variable in self.declared.variables]
        if not 0 < prod(shape) <= _LARGEST_LOOKUP:
            return None
        cells = 1 + np.indices(shape).reshape(len(shape), -1)
        scored = dict(zip(self.declared.variable_names, cells, strict=True))
        return self._applied(scored, {}).reshape(shape)

    def _applied(
        self, scored: dict[str, np.ndarray], levels: dict[str, Sequence[str]]
    ) -> np.ndarray:
        rows = len(next(iter(scored.values())))
        summed = (scored[variable.name] for variable in self.declared.variables if variable.steps)
        total = sum(summed, np.zeros(rows, int))
        columns, labels = scored | {SUM: total}, np.full(rows, UNASSIGNED, np.int8)
        for rule in reversed(self.rules):
            holds = np.ones(rows, bool)
            for name, condition in rule.when.items():
                if isinstance(condition, str):
                    for operator, bound in comparisons(condition):
                        holds &= OPERATORS[operator](columns[name], bound)
                else:
                    wanted = [n for n, level in enumerate(levels[name]) if level in condition]
                    holds &= np.isin(columns[name], wanted)
            labels[holds] = self.names.index(rule.segment)
        return labels

    def model_of(
        self, customers: Prepared, draw: Draw, labels: np.ndarray, names: Sequence[str]
    ) -> Model:
        """The file may have been sorted since it was scored, so any order of the ties will do."""
        model, data = next(self.fit(customers, draw, [len(names)])), customers.data
        wanted = np.array([self.names.index(n) if n in self.names else -2 for n in names])[labels]
        # Each customer's scores if they came first among their ties, and if they came last.
        first = self.scored(data, model.cuts, np.full(customers.rows, -1e300))
        last = self.scored(data, model.cuts, np.full(customers.rows, 1e300))
        low = {name: np.minimum(first[name], last[name]) for name in first}
        high = {name: np.maximum(first[name], last[name]) for name in first}
        spans = {name: int((high[name] - low[name]).max()) for name in model.cuts}
        for offsets in product(*(range(span + 1) for span in spans.values())):
            steps = zip(spans, offsets, strict=True)
            shifted = {name: np.minimum(low[name] + by, high[name]) for name, by in steps}
            agrees = self.segments(data, low | shifted) == wanted
            model.labels[agrees] = wanted[agrees]
        return model

    def problems(self, variables: Variables) -> Iterator[Message]:
        for rule in self.rules:
            for name, condition in rule.when.items():
                known = variables.levels.get(name, ())
                if not isinstance(condition, str) and (odd := sorted(set(condition) - set(known))):
                    yield message("unknown-level", name=name, values=odd, levels=list(known))
