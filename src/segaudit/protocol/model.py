"""The declaration: every choice that affects a result. Each option is defined here, once."""

import codecs
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from numbers import Integral, Real
from typing import Annotated, Any, Literal, Self, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from segaudit import limits
from segaudit.errors import Refusal, nearest_name, refusal, refuse_any
from segaudit.messages import Message, message
from segaudit.protocol.row_numbers import spelled

FORMAT = 1
VariantName = Literal["subsample", "ari", "more-resamples", "noise"]
VARIANTS: tuple[VariantName, ...] = ("subsample", "ari", "more-resamples", "noise")
DEFAULT_K = (2, 3, 4, 5, 6)
# The options that name a variable, and the transform that each stands for.
VARIABLE_OPTIONS = {"var": "none", "log": "log", "log1p": "log1p"}
PRESETS: dict[str, dict[str, Any]] = {
    "standard": {},  # the defaults of the model
    "classic": {
        "generator": "lcg",
        "row_order": "file",
        "start": "farthest-first",
        "resamples": 40,
        "permutations": 1,
        "rule": "margin",
    },
}


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


def _as_name(name: Any) -> Any:
    return str(name) if isinstance(name, Integral) else name  # a column of an array


def _as_ks(ks: Any) -> Any:
    if isinstance(ks, str):
        parts = [
            re.fullmatch(r"\s*(\d{1,4})\s*(?:(?:-|–|\.\.)\s*(\d{1,4})\s*)?", p)
            for p in ks.split(",")
        ]
        spans = [range(int(p[1]), int(p[2] or p[1]) + 1) if p else range(0) for p in parts]
        if not all(spans):
            raise refusal("bad-k", value=ks)
        ks = (k for span in spans for k in span)
    ks = list(islice(ks, 1000)) if isinstance(ks, Iterable) else [ks]
    if not all(isinstance(k, Integral) and 2 <= int(k) <= limits.SEGMENTS for k in ks):
        raise refusal("k-out-of-range", value=[str(k) for k in ks], most=limits.SEGMENTS)
    return sorted({int(k) for k in ks})


def _as_variables(variables: Any) -> Any:
    if isinstance(variables, Mapping):
        return [
            {"name": name, **(how if isinstance(how, Mapping) else {"transform": how or "none"})}
            for name, how in variables.items()
        ]
    if isinstance(variables, str) or not isinstance(variables, Iterable):
        variables = [variables]
    return [{"name": each} if isinstance(each, str | Integral) else each for each in variables]


def _as_variants(names: Any) -> Any:
    names = [names] if isinstance(names, str) else names
    if isinstance(names, list | tuple):
        names = [each for name in names for each in (VARIANTS if name == "all" else [name])]
        return [name for place, name in enumerate(names) if name not in names[:place]]
    return names


def _as_names(names: Any) -> Any:
    return [name.strip() for name in names.split(",")] if isinstance(names, str) else names


def _as_separator(separator: Any) -> Any:
    named = {
        ",": "comma",
        ";": "semicolon",
        "\t": "tab",
        "\\t": "tab",
        "|": "pipe",
        " ": "spaces",
    }
    return named.get(separator, separator) if isinstance(separator, str) else separator


def _as_decimal(mark: Any) -> Any:
    return {".": "point", ",": "comma"}.get(mark, mark) if isinstance(mark, str) else mark


def _as_encoding(name: Any) -> Any:
    try:
        b"0000".decode(name)  # refuses codecs that are no text encodings too
        return codecs.lookup(name).name
    except (LookupError, TypeError, ValueError):
        if name is None or str(name).lower().startswith("utf-32"):
            return name
        raise refusal("unknown-encoding", value=str(name)) from None


def _as_list(names: Any) -> Any:
    return [names] if isinstance(names, str | Real) else names


def _as_codes(codes: Any) -> Any:
    """Numbers where they can be, so that 99 and "99" are one declaration."""

    def code(each: Any) -> Any:
        text = str(each).strip().replace("−", "-")
        if not re.fullmatch(r"[-+]?[0-9]+(?:\.[0-9]+)?", text):
            return "none" if text.lower() == "none" else text
        return int(float(text)) if float(text).is_integer() else float(text)

    codes = re.split("[,;]", codes) if isinstance(codes, str) else _as_list(codes)
    return [code(each) for each in codes if each != ""] if isinstance(codes, Iterable) else codes


Name = Annotated[str, BeforeValidator(_as_name), Field(min_length=1)]
Resamples = Annotated[int, Field(ge=2, le=limits.RESAMPLES)]
Starts = Annotated[int, Field(ge=1, le=1000)]


class Variable(Frozen):
    name: Name
    transform: Literal["none", "log", "log1p"] = "none"
    description: str = ""
    unit: str = ""


class Reading(Frozen):
    """What settles a file that can be read in more than one way."""

    sheet: Name | None = None
    separator: Annotated[
        Literal["comma", "semicolon", "tab", "pipe", "spaces"] | None,
        BeforeValidator(_as_separator),
    ] = None
    decimal: Annotated[Literal["point", "comma"] | None, BeforeValidator(_as_decimal)] = None
    names: Annotated[tuple[Name, ...], BeforeValidator(_as_names)] = ()
    skip_rows: Annotated[
        str | None, BeforeValidator(lambda rows: None if rows is None else spelled(rows))
    ] = None
    encoding: Annotated[str | None, BeforeValidator(_as_encoding)] = None

    def __init__(self, /, **settings: Any) -> None:
        try:
            super().__init__(**settings)
        except ValidationError as error:
            known = [*type(self).model_fields, *Variable.model_fields]
            raise Refusal(*(_problem(each, known) for each in error.errors())) from None

    @classmethod
    def choices(cls, name: str) -> tuple[str, ...]:
        """The values that a setting can take, if it has a fixed list."""
        kind = cls.model_fields[name].annotation
        return next((get_args(k) for k in (kind, *get_args(kind)) if get_origin(k) is Literal), ())


class Protocol(Reading):
    """What is audited, how, and by which rules. A preset fills in what is left unsaid."""

    format: Literal[1] = 1
    title: str = ""
    synthetic: bool = False
    preset: Literal["standard", "classic"] = "standard"

    variables: Annotated[
        tuple[Variable, ...], BeforeValidator(_as_variables), Field(max_length=limits.VARIABLES)
    ] = ()
    exclude: Annotated[tuple[Name, ...], BeforeValidator(_as_list)] = ()
    scale: Literal["z", "minmax", "robust", "none"] = "z"
    id: Name | None = None
    labels: Name | None = None
    find_recipe: bool = False
    value: Name | None = None
    missing: Literal["refuse", "drop"] = "refuse"
    missing_codes: Annotated[tuple[int | float | str, ...], BeforeValidator(_as_codes)] = ()
    row_order: Literal["canonical", "file"] = "canonical"

    k: Annotated[tuple[int, ...], BeforeValidator(_as_ks)] = ()
    proposed: Annotated[int, Field(ge=2, le=limits.SEGMENTS)] | None = None
    method: Literal["kmeans", "ward", "gmm", "custom"] = "kmeans"
    clusterer: str = ""
    distance: Literal["squared-euclidean"] = "squared-euclidean"
    start: Literal["greedy-kmeans++", "farthest-first"] = "greedy-kmeans++"
    starts: Starts = 10
    whole_file_starts: Starts = 50
    max_steps: Annotated[int, Field(ge=1, le=100_000)] = 300
    assign: Literal["nearest-centre", "nearest-neighbour"] = "nearest-centre"
    noise_labels: Literal["refuse", "unassigned", "assign"] = "refuse"

    scheme: Literal["bootstrap", "subsample", "noise"] = "bootstrap"
    resamples: Resamples = 100
    generator: Literal["splitmix64", "lcg"] = "splitmix64"
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 12345
    reference: Literal["permutation"] = "permutation"
    permutations: Annotated[int, Field(ge=1, le=limits.RESAMPLES // 20)] = 5
    reference_resamples: Resamples = 20

    min_recovery: Annotated[float, Field(gt=0, le=1)] = 0.75
    min_difference: Annotated[float, Field(ge=0, le=1)] = 0.10
    rule: Literal["margin-or-gap", "margin"] = "margin-or-gap"

    variants: Annotated[tuple[VariantName, ...], BeforeValidator(_as_variants)] = ()
    subsample_share: Annotated[float, Field(gt=0, lt=1)] = 0.8
    noise_sd: Annotated[float, Field(gt=0, le=100)] = 0.1
    more_resamples: Annotated[int, Field(ge=2, le=100)] = 5

    @model_validator(mode="before")
    @classmethod
    def _fill_in(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        given = {name: value for name, value in given.items() if value is not None}
        if isinstance(given.get("format"), int) and given["format"] > FORMAT:
            raise refusal("newer-format", found=given["format"], known=FORMAT)
        if "variant" in given and "variants" not in given:  # the command line's name for it
            given["variants"] = given.pop("variant")
        given = PRESETS.get(str(given.get("preset")), {}) | given
        if given.get("start") == "farthest-first":  # it is the same every time
            given = {"starts": 1, "whole_file_starts": 1} | given
        resamples = str(given.get("resamples"))
        if re.fullmatch("[0-9]{1,6}", resamples) and 2 <= int(resamples) <= limits.RESAMPLES:
            # The reference grows with the resamples, so that its noise shrinks with theirs.
            if given.get("preset") == "classic":
                given.setdefault("reference_resamples", int(resamples))
            else:
                given.setdefault("permutations", max(5, -(-int(resamples) // 20)))
        if "k" not in given and "labels" not in given:
            proposed = given.get("proposed")
            given["k"] = [*DEFAULT_K, proposed] if isinstance(proposed, Integral) else DEFAULT_K
        return given

    @model_validator(mode="after")
    def _check(self) -> Self:
        refuse_any(self._conflicts())
        return self

    def _conflicts(self) -> Iterator[Message]:
        names = self.variable_names
        if twice := sorted({name for name in names if names.count(name) > 1}):
            yield message("variable-twice", names=twice)
        if both := [name for name in names if name in self.exclude]:
            yield message("excluded-variable", names=both)
        if not self.labels and not self.k:
            yield message("bad-k", value="")
        elif not self.labels and self.proposed and self.proposed not in self.k:
            yield message("proposed-outside", proposed=self.proposed, ks=list(self.k))
        if self.find_recipe and not self.labels:
            yield message("needs-labels", option="--find-recipe")
        if self.generator == "lcg" and self.seed >= 2**31:
            yield message("setting-at-most", setting="seed", value=self.seed, bound=2**31 - 1)
        if self.start == "farthest-first" and max(self.starts, self.whole_file_starts) > 1:
            yield message("one-start-only")
        repeats = self.more_resamples if "more-resamples" in self.variants else 1
        most = repeats * max(self.resamples, self.permutations * self.reference_resamples)
        if most > limits.RESAMPLES:
            yield message(
                "setting-at-most", setting="resamples", value=most, bound=limits.RESAMPLES
            )

    @property
    def variable_names(self) -> list[str]:
        return [variable.name for variable in self.variables]

    @property
    def transforms(self) -> tuple[str, ...]:
        return tuple(variable.transform for variable in self.variables)

    @property
    def columns(self) -> list[str]:
        """Every column that the declaration names."""
        named = [self.id, *self.variable_names, self.labels, self.value]
        return list(dict.fromkeys(filter(None, named)))

    @property
    def followed_k(self) -> int | None:
        """The k at which single customers are followed through the resamples."""
        return self.proposed or (self.k[0] if len(self.k) == 1 else None)

    def replace(self, **changes: Any) -> "Protocol":
        return Protocol(**self.model_dump() | changes)

    def with_recipe(self, transforms: Iterable[str], scale: str) -> "Protocol":
        pairs = zip(self.variables, transforms, strict=True)
        return self.replace(
            variables=[v.model_dump() | {"transform": t} for v, t in pairs], scale=scale
        )

    def for_variant(self, name: VariantName) -> "Protocol":
        """The protocol whose resamples a variant needs; `ari` scores the declared ones anew."""
        if name != "more-resamples":
            return self.replace(scheme=self.scheme if name == "ari" else name, variants=())
        grown = "permutations" if self.permutations > 1 else "reference_resamples"
        more = {key: getattr(self, key) * self.more_resamples for key in ("resamples", grown)}
        return self.replace(**more, variants=())

    def departures(self) -> dict[str, Any]:
        """The settings that must be spelled out to get this protocol."""
        # These decide the defaults of others, and are themselves measured against the preset.
        leading = {"preset", "resamples", "start", "labels"}
        implied = Protocol(**self.model_dump(include=leading)).model_dump()
        implied |= Protocol(preset=self.preset).model_dump(include=leading) | {"preset": "standard"}
        own = self.model_dump(mode="json")
        return {
            name: own[name] for name, value in self.model_dump().items() if value != implied[name]
        }


def _problem(error: Any, known: list[str]) -> Message:
    setting = ".".join(part for part in error["loc"] if isinstance(part, str))
    kind, context = error["type"], error.get("ctx", {})
    values = {"setting": setting, "value": str(error["input"])[:80]}
    if kind == "extra_forbidden":
        return message("unknown-setting", setting=setting, nearest=nearest_name(setting, known))
    if kind == "literal_error":
        choices = re.split(", | or ", context["expected"].replace("'", ""))
        return message("setting-choices", **values, choices=choices)
    if kind == "too_long":
        return message("too-many-variables", most=limits.VARIABLES)
    bounds = {
        "ge": "setting-at-least",
        "gt": "setting-above",
        "le": "setting-at-most",
        "lt": "setting-below",
    }
    for bound, code in bounds.items():
        if bound in context:
            return message(code, **values, bound=context[bound])
    return message("setting-kind", **values)
