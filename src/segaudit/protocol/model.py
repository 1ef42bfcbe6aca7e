"""The protocol: every choice that affects a result, in one flat declaration."""

import re
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field, PrivateAttr, model_validator

from segaudit import limits
from segaudit.errors import refusal, refuse_any
from segaudit.messages import Message, message
from segaudit.protocol.migration import FORMAT, protocol_from_format_1
from segaudit.protocol.sections import (
    DataSection,
    Reading,
    RecipeSection,
    ResamplingSection,
    RuleSection,
    TransformName,
)
from segaudit.protocol.settings import Settings
from segaudit.protocol.spellings import VariantName

DEFAULT_K = (2, 3, 4, 5, 6)
# The options that name a variable, and the transform that each stands for.
VARIABLE_OPTIONS = {"var" if name == "none" else name: name for name in get_args(TransformName)}
_RECIPE_STEPS = ("variables", "missing", "cap", "scale", "pca", "method", "rules")
PRESETS: dict[str, dict[str, Any]] = {
    "standard": {},  # the defaults of the model
    "classic": {
        "generator": "lcg",
        "row_order": "file",
        "variable_order": "declared",
        "start": "farthest-first",
        "resamples": 40,
        "max_resamples": 0,
        "copies": "apart",
        "permutations": 1,
        "rule": "margin",
    },
}


def _count(value: Any, most: int) -> int | None:
    """From a number, or from the command line's text. None for what its field will refuse."""
    text = str(value).strip()
    return int(text) if re.fullmatch("[0-9]{1,6}", text) and 2 <= int(text) <= most else None


class _Heading(Settings):
    format: Literal[2] = 2
    title: str = ""
    synthetic: bool = False
    preset: Literal["standard", "classic"] = "standard"


class Protocol(Reading, ResamplingSection, RuleSection, RecipeSection, DataSection, _Heading):
    """What is audited, how, and by which rules. A preset fills in what is left unsaid."""

    find_recipe: bool = False
    # Other recipes that reproduce the labels as well, each as its settings.
    rivals: Annotated[tuple[dict[str, Any], ...], Field(max_length=limits.RIVALS)] = ()
    _said: frozenset[str] = PrivateAttr(frozenset())

    def __init__(self, /, **settings: Any) -> None:
        super().__init__(**settings)
        said = {name for name, value in settings.items() if value is not None}
        # An older format's defaults are spelled out by its migration, so they count as said.
        migrated = protocol_from_format_1({}) if settings.get("format") == 1 else {}
        self._said = frozenset(
            {"variants" if name == "variant" else name for name in said} | {*migrated}
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Protocol) and self.__dict__ == other.__dict__

    def __hash__(self) -> int:
        return hash(self.model_dump_json())

    @model_validator(mode="before")
    @classmethod
    def _fill_in(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        given = {name: value for name, value in given.items() if value is not None}
        if isinstance(given.get("format"), int) and given["format"] > FORMAT:
            raise refusal("newer-format", found=given["format"], known=FORMAT)
        if given.get("format") == 1:
            given = protocol_from_format_1(given)
        if "variant" in given and "variants" not in given:  # the command line's name for it
            given["variants"] = given.pop("variant")
        given = PRESETS.get(str(given.get("preset")), {}) | given
        if given.get("start") == "farthest-first":  # it is the same every time
            given = {"starts": 1, "whole_file_starts": 1} | given
        if resamples := _count(given.get("resamples"), limits.RESAMPLES):
            # The reference grows with the resamples, so that its noise shrinks with theirs.
            if given.get("preset") == "classic":
                given.setdefault("reference_resamples", resamples)
            else:
                given.setdefault("permutations", max(5, -(-resamples // 20)))
                given.setdefault("max_resamples", min(16 * resamples, limits.RESAMPLES))
        if "k" not in given and "labels" not in given and given.get("method") != "rules":
            proposed = _count(given.get("proposed"), limits.RULE_SEGMENTS)
            given["k"] = [*DEFAULT_K, proposed] if proposed else DEFAULT_K
        return given

    @model_validator(mode="after")
    def _check(self) -> Self:
        refuse_any(self._conflicts())
        return self

    def _conflicts(self) -> Iterator[Message]:
        yield from self._recipe_conflicts()
        if both := [name for name in self.variable_names if name in self.exclude]:
            yield message("excluded-variable", names=both)
        if not self.labels and not self.k and not self.by_rules:
            yield message("bad-k", value="")
        elif not self.labels and self.k and self.proposed and self.proposed not in self.k:
            yield message("proposed-outside", proposed=self.proposed, ks=list(self.k))
        if not self.by_rules and max(self.k, default=0) > limits.SEGMENTS:
            yield message("k-out-of-range", value=list(map(str, self.k)), most=limits.SEGMENTS)
        for rival in self.rivals:
            if not RecipeSection(**rival).variables:
                yield message("rival-without-variables")
        if self.by_rules and not self.variables and not self.labels:
            yield message("rule-count", count=0, most=limits.RULE_SEGMENTS)
        if (self.find_recipe or self.rivals) and not self.labels:
            yield message("needs-labels", option="--find-recipe")
        if self.generator == "lcg" and self.seed >= 2**31:
            yield message("setting-at-most", setting="seed", value=self.seed, bound=2**31 - 1)
        repeats = self.more_resamples if "more-resamples" in self.variants else 1
        most = repeats * max(self.resamples, self.permutations * self.reference_resamples)
        if most > limits.RESAMPLES:
            yield message(
                "setting-at-most", setting="resamples", value=most, bound=limits.RESAMPLES
            )

    @property
    def columns(self) -> list[str]:
        """Every column that the declaration names."""
        named = [self.id, *self.variable_names, self.labels, self.value, self.weight]
        return list(dict.fromkeys(filter(None, named)))

    @property
    def declared_k(self) -> tuple[int, ...]:
        """Without the default."""
        return self.k if self.says("k") else ()

    def says(self, name: str) -> bool:
        """Was this setting declared, rather than left to its default?"""
        return name in self._said

    @property
    def searches(self) -> bool:
        """Is the recipe still to be found?"""
        unnamed = bool(self.labels) and not self.variables
        return (self.find_recipe or unnamed) and not self.takes_raw_rows

    @property
    def sorts_variables(self) -> bool:
        """So that their order changes nothing. The classic recursion takes them as declared."""
        return self.variable_order == "canonical" and self.generator != "lcg"

    @property
    def followed_k(self) -> int | None:
        """The k at which single customers are followed through the resamples."""
        return self.proposed or (self.k[0] if len(self.k) == 1 else None)

    def is_classic_in(self, *settings: str) -> bool:
        return all(getattr(self, name) == PRESETS["classic"][name] for name in settings)

    def pursues(self, k: int) -> bool:
        """Does a close call at this k get more resamples, and then the less favourable flag?"""
        return k == self.proposed and self.max_resamples > 0

    def replace(self, **changes: Any) -> "Protocol":
        """As if the changes had been declared from the start: what follows from them does too."""
        return Protocol(**{name: getattr(self, name) for name in self._said} | changes)

    def recipe_settings(self) -> dict[str, Any]:
        return self.model_dump(mode="json", include=set(_RECIPE_STEPS), exclude_defaults=True)

    def with_recipe(self, settings: Mapping[str, Any]) -> "Protocol":
        """With another recipe in place of its own. What describes a variable stays."""
        known = {v.name: v.model_dump(include={"description", "unit"}) for v in self.variables}
        listed = (v.model_dump(exclude_unset=True) for v in RecipeSection(**settings).variables)
        variables = [known.get(v["name"], {}) | v for v in listed]
        kept = {"missing": self.missing, "method": self.method if self.needs_code else None}
        steps = dict.fromkeys(_RECIPE_STEPS) | kept | dict(settings) | {"variables": variables}
        ks = {"k": None} if steps["method"] == "rules" else {}  # rules give one k only
        return self.replace(**steps, **ks, rivals=None)

    def for_rivals(self) -> list["Protocol"]:
        """Each rival recipe is judged at the proposed k only."""
        alone = self.replace(k=self.proposed, variants=()) if self.rivals else self
        return [alone.with_recipe(rival) for rival in self.rivals]

    def for_variant(self, name: VariantName) -> "Protocol":
        """The protocol whose resamples a variant needs; `ari` scores the declared ones anew."""
        if name != "more-resamples":
            return self.model_copy(update={"scheme": self.scheme if name == "ari" else name})
        return self.with_resamples(self.resamples * self.more_resamples)

    def with_resamples(self, count: int) -> "Protocol":
        """The reference grows in proportion."""
        grown = "permutations" if self.permutations > 1 else "reference_resamples"
        more = -(-getattr(self, grown) * count // self.resamples)
        return self.model_copy(update={"resamples": count, grown: more})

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
