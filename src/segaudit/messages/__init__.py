"""Every sentence that users read, in English and German.

The catalogues are the TOML files beside this one. A placeholder's format says how to show it:

    {x}  text, or a number with separators     {x:q}  in quotation marks     {x:d}  plain digits
    {x:%}  a share as a percentage             {x:row|rows}  a count and its noun
    {x:m}  the message with that code          {x:day}  a date               {x:t}  date and time
    {x:setting}  the setting that is called x

A setting that a sentence names becomes an option in a terminal, and a control's name on the page:

    {@sheet}  the setting      {@missing=drop}  with a value      {@skip_rows=$x}  with the value x
    {@sheet=*x}  the setting, for which the list x holds the choices

On the page, CODE-on-page stands in for CODE if there is one.

A list is shown item by item, in the same format. With a closing &, "and" joins its last item,
and with a /, "or". With a *, more of a long list is shown.
"""

import re
import string
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

LANGUAGES = ("en", "de")
IN_MEMORY = "(table)"  # stands where a file's name would
IN_LATER_FILE = "in_later_file"  # marks a message as about that file, which has its own settings
LISTED, LISTED_IN_FULL = 8, 40
_QUOTES = {"en": '"{}"', "de": "„{}“"}
_GERMAN_DIGITS = str.maketrans(",.", ".,")
# Control codes and direction overrides would let a cell's text command a terminal.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


@dataclass(frozen=True)
class Message:
    """A sentence that is not yet in any language. Its values are plain JSON."""

    code: str
    values: dict[str, Any] = field(default_factory=dict)

    def __hash__(self) -> int:
        return hash(self.code)


def message(code: str, /, **values: Any) -> Message:
    return Message(code, values)


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


@cache
def catalogue() -> dict[str, dict[str, str]]:
    files = sorted(Path(__file__).parent.glob("*.toml"))
    parts = (tomllib.loads(file.read_text("utf-8")) for file in files)
    return {code: texts for part in parts for code, texts in part.items()}


def _setting(placeholder: str, values: dict[str, Any]) -> tuple[str, list[Any]]:
    name, _, value = placeholder[1:].partition("=")
    name = f"later_{name}" if values.get(IN_LATER_FILE) and name in ("sheet", "skip_rows") else name
    if value.startswith("*"):
        return name, values[value[1:]]
    return name, [values[value[1:]] if value.startswith("$") else value or None]


def cures(found: Message) -> Iterator[tuple[str, Any]]:
    """The settings that a message names, each with the value that it suggests, if any."""
    for _, placeholder, _, _ in string.Formatter().parse(catalogue()[found.code]["en"]):
        if placeholder and placeholder.startswith("@"):
            name, values = _setting(placeholder, found.values)
            yield from ((name, value) for value in values)


class Language(string.Formatter):
    """Call it with a message, or with a code and values, to get the sentence."""

    def __init__(self, code: str = "en", on_page: bool = False) -> None:
        self.code, self.on_page = code, on_page

    def __call__(self, what: Message | str, /, **values: Any) -> str:
        what = what if isinstance(what, Message) else Message(what, values)
        texts = (self.on_page and catalogue().get(f"{what.code}-on-page")) or catalogue()[what.code]
        return self.vformat(texts[self.code], (), what.values)

    def get_field(self, field_name: str, args: Any, kwargs: Any) -> Any:
        if not field_name.startswith("@"):
            return super().get_field(field_name, args, kwargs)
        name, values = _setting(field_name, kwargs)
        value = values[0] if "*" not in field_name else None
        if self.on_page:
            return self._quoted(self.setting(name, value)), field_name
        option = "--" + name.replace("_", "-")
        joint = "=" if name == "missing_codes" and value != "none" else " "  # it may begin with -
        return option if value is None else f"{option}{joint}{value}", field_name

    def setting(self, name: str, value: Any = None) -> str:
        """As the page labels it."""
        label, choice = self(f"setting-label-{name}"), f"choice-{name}-{value}"
        if value is None:
            return label
        return f"{label}: {self(choice) if choice in catalogue() else value}"

    def format_field(self, value: Any, spec: str) -> str:
        if isinstance(value, list | tuple):
            return self._listed(value, spec)
        if spec == "m":
            return self(value)
        if spec == "q":
            text = printable(str(value))
            return self._quoted(text if len(text) <= 80 else text[:79] + "…")
        if spec == "setting":
            is_labelled = self.on_page and f"setting-label-{value}" in catalogue()
            return self._quoted(self.setting(value)) if is_labelled else printable(value)
        if spec == "t":
            return self("time", day=self.day(value), clock=value[11:16])
        if spec == "day":
            return self.day(value)
        if spec == "%":
            return self.percent(value)
        if "|" in spec:
            return f"{self.number(value)} {spec.split('|')[value != 1]}"
        if spec == "d" or not isinstance(value, int | float):
            return printable(str(value))
        return self.number(value, int(spec) if spec else None)

    def _quoted(self, text: str) -> str:
        return _QUOTES[self.code].format(text)

    def _listed(self, items: Sequence[Any], spec: str) -> str:
        most = LISTED_IN_FULL if "*" in spec else LISTED
        shown = [self.format_field(item, spec.rstrip("&/*")) for item in items[:most]]
        if len(items) > most:
            shown.append(self("more", count=len(items) - most))
        if len(items) > most or (len(items) > 1 and spec.endswith(("&", "/"))):
            joint = "or" if spec.endswith("/") else "and"
            return self(joint, first=", ".join(shown[:-1]), last=shown[-1])
        return ", ".join(shown)

    def number(self, value: float, decimals: int | None = None) -> str:
        text = f"{value:,.12g}" if decimals is None else f"{value:,.{decimals}f}"
        text = text.replace("-", "−", 1) if text.strip("-0.") and value < 0 else text.lstrip("-")
        return text.translate(_GERMAN_DIGITS) if self.code == "de" else text

    def figure(self, value: float, threshold: float | None = None, decimals: int = 2) -> str:
        """Rounded, but with as many decimals as it takes to stay on its side of the threshold."""
        if threshold is not None:
            while (round(value, decimals) >= threshold) != (value >= threshold):
                decimals += 1
        return self.number(value, decimals)

    def threshold(self, value: float) -> str:
        return self.number(value, 2 if round(value, 2) == value else None)

    def amount(self, value: float) -> str:
        """A quantity in the user's units: whole if it is large, else about three digits."""
        if abs(value) >= 100 or value == round(value):
            return self.number(value, 0)
        return self.number(float(f"{value:.3g}"))

    def percent(self, share: float, threshold: float | None = None) -> str:
        """Never 0% for something, nor 100% for less than all."""
        share, decimals, sign = round(share, 9), 0, "\u00a0%" if self.code == "de" else "%"
        if 0 < share < 1e-4 or 1 - 1e-4 < share < 1:
            side, bound = ("<", 0.01) if share < 0.5 else (">", 99.99)
            return f"{side}\u00a0{self.number(bound)}{sign}"
        while 0 < share < 1 and round(100 * share, decimals) in (0, 100):
            decimals += 1
        return self.figure(100 * share, threshold and 100 * threshold, decimals) + sign

    def day(self, iso: str) -> str:
        return ".".join(iso[:10].split("-")[::-1]) if self.code == "de" else iso[:10]

    def source(self, name: str) -> str:
        return self("source-in-memory") if name == IN_MEMORY else name
