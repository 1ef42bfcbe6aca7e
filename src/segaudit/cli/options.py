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
        kind: dict[str, Any] = (
            {"is_flag": True}
            if field.annotation is bool
            else {"metavar": "|".join(model.choices(name)) or name.upper()}
        )
        kind["multiple"] = name in ("exclude", "set_apart")
        required: dict[str, Any] = {"required": True} if field.is_required() else {"default": None}
        options.append(click.Option([f"--{name.replace('_', '-')}"], help=text, **kind, **required))
    return options


def protocol_options() -> list[click.Option]:
    named = [
        click.Option([f"--{o}"], multiple=True, metavar="COL", help=_say(f"option-{o}"))
        for o in VARIABLE_OPTIONS
    ]
    variant = click.Option(
        ["--variant", "variants"], multiple=True, metavar="NAME", help=_say("about-variants")
    )
    first = [
        "exclude",
        "id",
        "k",
        "proposed",
        "labels",
        "find_recipe",
        "value",
        "scale",
        "method",
        "preset",
        "missing",
        "cap",
        "pca",
        "weight",
    ]
    rest = [name for name in Protocol.model_fields if name not in (*first, *_OWN_OPTIONS)]
    return [*named, *_from_fields(Protocol, first), variant, *_from_fields(Protocol, rest)]


def rfm_options() -> list[click.Option]:
    names = sorted(RfmSettings.model_fields, key=lambda name: name in Reading.model_fields)
    return _from_fields(RfmSettings, names, "about-rfm")


def option(*names: str, **details: Any) -> Callable[[Any], Any]:
    long = next(name for name in names if name.startswith("--"))
    return click.option(*names, help=_say(f"option-{long[2:]}"), **details)


def language_option() -> Callable[[Any], Any]:
    return option("--lang", type=click.Choice(LANGUAGES, case_sensitive=False), default="en")


class Command(click.Command):
    """Notes what click forgets: the order of the options, and those that were given twice."""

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
