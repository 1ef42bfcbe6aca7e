"""The declaration in its sections. Each setting is defined here, once."""

from collections.abc import Iterator
from math import prod
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from segaudit import limits
from segaudit.messages import Message, message
from segaudit.protocol import spellings
from segaudit.protocol.conditions import SUM, Rule
from segaudit.protocol.row_numbers import spelled
from segaudit.protocol.settings import Frozen, Settings
from segaudit.protocol.spellings import VariantName

TransformName = Literal[
    "none", "log", "log1p", "sqrt", "yeo-johnson", "box-cox", "one-hot", "dummies", "codes"
]
DecimalMark = Literal["point", "comma"]
Name = Annotated[str, BeforeValidator(spellings.as_name), Field(min_length=1)]
RowNumbers = Annotated[
    str | None, BeforeValidator(lambda rows: None if rows is None else spelled(rows))
]
Resamples = Annotated[int, Field(ge=2, le=limits.RESAMPLES)]
Starts = Annotated[int, Field(ge=1, le=1000)]


class Variable(Frozen):
    name: Name
    transform: TransformName = "none"
    description: str = ""
    unit: str = ""
    factor: Annotated[float, Field(gt=0, le=1e12)] = 1.0
    # For rules: a score from quantiles or from fixed cuts, in place of the value.
    score: Annotated[int, Field(ge=2, le=100)] | None = None
    cuts: Annotated[tuple[float, ...], Field(max_length=99)] = ()
    reverse: bool = False
    ties: Literal["lower", "upper", "average-rank", "row-order"] = "lower"

    @property
    def steps(self) -> int:
        """How many scores it has; 0 if it is not scored."""
        return self.score or (len(self.cuts) + 1 if self.cuts else 0)

    @property
    def is_category(self) -> bool:
        return self.transform in ("one-hot", "dummies", "codes")

    @property
    def suits_rules(self) -> bool:
        """Rules look at a plain value, at one kind of score, or at a category."""
        is_plain = self.transform == "none" or (self.is_category and not self.steps)
        return is_plain and self.factor == 1 and not (self.score and self.cuts)


class Reading(Settings):
    """What settles a file that can be read in more than one way."""

    sheet: Name | None = None
    separator: Annotated[
        Literal["comma", "semicolon", "tab", "pipe", "spaces"] | None,
        BeforeValidator(spellings.as_separator),
    ] = None
    decimal: Annotated[DecimalMark | None, BeforeValidator(spellings.as_decimal)] = None
    names: Annotated[tuple[Name, ...], BeforeValidator(spellings.as_names)] = ()
    skip_rows: RowNumbers = None
    encoding: Annotated[str | None, BeforeValidator(spellings.as_encoding)] = None


class DataSection(Settings):
    """Which column has which role, and what counts as missing."""

    id: Name | None = None
    labels: Name | None = None
    set_apart: Annotated[tuple[Name, ...], BeforeValidator(spellings.as_list)] = ()
    value: Name | None = None
    weight: Name | None = None
    exclude: Annotated[tuple[Name, ...], BeforeValidator(spellings.as_list)] = ()
    missing_codes: Annotated[
        tuple[int | float | str, ...], BeforeValidator(spellings.as_codes)
    ] = ()
    row_order: Literal["canonical", "file"] = "canonical"
    variable_order: Literal["canonical", "declared"] = "canonical"
    later_sheet: Name | None = None
    later_skip_rows: RowNumbers = None


class RecipeSection(Settings):
    """All that turns raw columns into segments, in the order in which it is done."""

    variables: Annotated[
        tuple[Variable, ...],
        BeforeValidator(spellings.as_variables),
        Field(max_length=limits.VARIABLES),
    ] = ()
    missing: Literal["refuse", "drop", "median", "mean", "zero"] = "refuse"
    cap: Annotated[Literal["iqr"] | float | None, BeforeValidator(spellings.as_cap)] = None
    scale: Literal["z", "minmax", "robust", "none"] = "z"
    pca: Annotated[int | float | None, BeforeValidator(spellings.as_components)] = None
    method: Literal["kmeans", "ward", "gmm", "rules", "custom", "model"] = "kmeans"
    rules: Annotated[tuple[Rule, ...], Field(max_length=limits.RULES)] = ()
    inferred: bool = False
    clusterer: str = ""
    distance: Literal["squared-euclidean"] = "squared-euclidean"
    start: Literal["greedy-kmeans++", "farthest-first"] = "greedy-kmeans++"
    starts: Starts = 10
    whole_file_starts: Starts = 50
    max_steps: Annotated[int, Field(ge=1, le=100_000)] = 300
    assign: Literal["nearest-centre", "nearest-neighbour"] = "nearest-centre"
    noise_labels: Literal["refuse", "unassigned", "assign"] = "refuse"

    @property
    def variable_names(self) -> list[str]:
        return [variable.name for variable in self.variables]

    @property
    def transforms(self) -> tuple[str, ...]:
        return tuple(variable.transform for variable in self.variables)

    @property
    def fills(self) -> bool:
        return self.missing not in ("refuse", "drop")

    @property
    def takes_raw_rows(self) -> bool:
        """The user's own model does all the steps itself."""
        return self.method == "model"

    @property
    def by_rules(self) -> bool:
        return self.method == "rules"

    @property
    def needs_code(self) -> bool:
        """Only a caller in Python can supply the method."""
        return self.method in ("custom", "model")

    def _recipe_conflicts(self) -> Iterator[Message]:
        names = self.variable_names
        if twice := sorted({name for name in names if names.count(name) > 1}):
            yield message("variable-twice", names=twice)
        if self.start == "farthest-first" and max(self.starts, self.whole_file_starts) > 1:
            yield message("one-start-only")
        yield from self._rule_conflicts()
        steps = {
            "transform": set(self.transforms) - {"none"},
            "missing": self.fills,
            "cap": self.cap,
            "scale": self.scale not in ("z", "none"),
            "pca": self.pca,
            "missing_codes": set(getattr(self, "missing_codes", ())) - {"none"},
        }
        if self.takes_raw_rows and (declared := [name for name, given in steps.items() if given]):
            yield message("steps-beside-model", names=declared)

    def _rule_conflicts(self) -> Iterator[Message]:
        by_name = {variable.name: variable for variable in self.variables}
        scored = [variable for variable in self.variables if variable.steps]
        if not self.by_rules:
            if self.rules or scored:
                yield message("needs-method-rules")
            return
        if self.pca or not all(variable.suits_rules for variable in self.variables):
            yield message("steps-beside-rules")
        for rule in self.rules:
            for name, condition in rule.when.items():
                is_category = name in by_name and by_name[name].is_category
                if name not in by_name and not (name == SUM and scored):
                    yield message("rule-variable", segment=rule.segment, name=name)
                elif is_category == isinstance(condition, str):
                    yield message("rule-kind", segment=rule.segment, name=name)
        cells = prod(variable.steps for variable in self.variables)
        count = len({rule.segment for rule in self.rules}) or cells
        if self.variables and not 2 <= count <= limits.RULE_SEGMENTS:
            yield message("rule-count", count=count, most=limits.RULE_SEGMENTS)


class ResamplingSection(Settings):
    """How resamples and the reference are made."""

    scheme: Literal["bootstrap", "subsample", "noise"] = "bootstrap"
    resamples: Resamples = 100
    max_resamples: Annotated[int, Field(ge=0, le=limits.RESAMPLES)] = 1600
    generator: Literal["splitmix64", "lcg"] = "splitmix64"
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 12345
    reference: Literal["permutation"] = "permutation"
    copies: Literal["together", "apart"] = "together"
    permutations: Annotated[int, Field(ge=1, le=limits.RESAMPLES // 20)] = 5
    reference_resamples: Resamples = 20
    variants: Annotated[tuple[VariantName, ...], BeforeValidator(spellings.as_variants)] = ()
    subsample_share: Annotated[float, Field(gt=0, lt=1)] = 0.8
    noise_sd: Annotated[float, Field(gt=0, le=100)] = 0.1
    more_resamples: Annotated[int, Field(ge=2, le=100)] = 5


class RuleSection(Settings):
    """What is judged, and by which rule."""

    k: Annotated[tuple[int, ...], BeforeValidator(spellings.as_ks)] = ()
    proposed: Annotated[int, Field(ge=2, le=limits.RULE_SEGMENTS)] | None = None
    min_recovery: Annotated[float, Field(gt=0, le=1)] = 0.75
    min_difference: Annotated[float, Field(ge=0, le=1)] = 0.10
    rule: Literal["graded", "margin-or-gap", "margin"] = "graded"
