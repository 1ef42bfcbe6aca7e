"""Command-line options, made from the fields of the settings models."""

from collections.abc import Callable, Iterable
from typing import Any

import click

from segaudit.messages import LANGUAGES, Language
from segaudit.protocol.model import VARIABLE_OPTIONS, Protocol
from segaudit.protocol.sections import Reading
from segaudit.protocol.transactions import RfmSettings

_OWN_OPTIONS = (
    "format",
    "variables",
    "variants",
    "clusterer",
    "distance",
    "reference",
    "rules",
    "rivals",
)
# The groups of a long help, each with its options in order. All others come last.
_GROUPS = {
    "first": "labels id value k proposed report lang",
    "outputs": "customers figures bundle no-rows json full gate title synthetic",
    "questions": "later diagnose variant protocol",
    "recipe": " ".join(VARIABLE_OPTIONS)
    + " exclude scale method missing cap pca weight find-recipe",
    "reading": "sheet separator decimal encoding names skip-rows missing-codes labels-file "
    "set-apart later-sheet later-skip-rows",
    "rule": "min-recovery min-difference rule preset resamples max-resamples seed",
}
MOST_UNGROUPED = 25
_say = Language()


def _from_fields(
    model: type[Reading], names: Iterable[str], prefix: str = "about"
) -> list[click.Option]:
    """Values arrive as text; the model converts them and words the refusal if it cannot."""
    options = []
    for name in names:
        field = model.model_fields[name]
        text = _say(f"{'about' if name in Reading.model_fields else prefix}-{name}")
        if field.default not in (None, "", (), False) and not field.is_required():
            text += f"  [default: {field.default}]"
        kind: dict[str, Any] = {"required": True} if field.is_required() else {"default": None}
        if field.annotation is bool:
            kind["is_flag"] = True
        else:
            kind["metavar"] = "|".join(model.choices(name)) or name.upper()
        kind["multiple"] = name in ("exclude", "set_apart")
        options.append(click.Option([f"--{name.replace('_', '-')}"], help=text, **kind))
    return options


def protocol_options() -> list[click.Option]:
    named = [
        click.Option([f"--{o}"], multiple=True, metavar="COL", help=_say(f"option-{o}"))
        for o in VARIABLE_OPTIONS
    ]
    variant = click.Option(
        ["--variant", "variants"], multiple=True, metavar="NAME", help=_say("about-variants")
    )
    rest = [name for name in Protocol.model_fields if name not in _OWN_OPTIONS]
    return [*named, variant, *_from_fields(Protocol, rest)]


def rfm_options() -> list[click.Option]:
    names = sorted(RfmSettings.model_fields, key=lambda name: name in Reading.model_fields)
    return _from_fields(RfmSettings, names, "about-rfm")


def option(*names: str, **details: Any) -> Callable[[Any], Any]:
    long = next(name for name in names if name.startswith("--"))
    return click.option(*names, help=_say(f"option-{long[2:]}"), **details)


def language_option() -> Callable[[Any], Any]:
    return option("--lang", type=click.Choice(LANGUAGES, case_sensitive=False), default="en")


class Command(click.Command):
    """Groups a long help, and notes what click forgets: the order of options, and repeats."""

    def format_options(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        options = (each for each in self.get_params(context) if isinstance(each, click.Option))
        records = {each.opts[-1]: each.get_help_record(context) for each in options}
        left = {name.lstrip("-"): record for name, record in records.items() if record}
        if len(left) <= MOST_UNGROUPED:
            super().format_options(context, formatter)
            return
        for group, names in (_GROUPS | {"rest": " ".join(left)}).items():
            if own := [left.pop(name) for name in names.split() if name in left]:
                with formatter.section(_say(f"help-group-{group}")):
                    formatter.write_dl(own, col_max=26)

    def parse_args(self, context: click.Context, arguments: list[str]) -> list[str]:
        order = self.make_parser(context).parse_args(list(arguments))[2]
        rest = super().parse_args(context, arguments)
        single = [
            each.opts[-1]
            for each in order
            if isinstance(each, click.Option) and not each.multiple and not each.is_flag
        ]
        context.params["twice"] = sorted({name for name in single if single.count(name) > 1})
        if "var" not in context.params:
            return rest
        transforms = {name.replace("-", "_"): how for name, how in VARIABLE_OPTIONS.items()}
        given = {name: iter(context.params.pop(name, ())) for name in transforms}
        context.params["variables"] = tuple(
            {"name": next(given[each.name]), "transform": transforms[each.name]}
            for each in order
            if each.name in given
        )
        return rest


def given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None and value != ()}
