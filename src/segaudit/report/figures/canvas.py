"""An SVG drawing that stands alone or inside the report. Text in it is always escaped."""

import textwrap
from dataclasses import dataclass
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

from segaudit.messages import printable

INK, SOFT, RULE, GROUND = "#1b2430", "#556070", "#d9dee5", "#e4e8ee"
BLUE, HOLDS, FAILS, GREY = "#27608f", "#6f9fc8", "#e08b78", "#b4bcc6"
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#a8509a", "#b58900", "#3a9fd4", "#555555")
FONT = "system-ui, 'Segoe UI', Roboto, Arial, sans-serif"
WIDE, NARROW = 820, 360  # a page, and a phone
LINE = 15  # the height of a line of text


def colour(segment: int) -> str:
    return COLOURS[segment % len(COLOURS)]


def text_width(text: str, size: float = 12) -> float:
    """An upper estimate: the reader's font is not known."""

    def share(character: str) -> float:
        if character in "mwMW@%…" or ord(character) > 0x2E80:
            return 1.02
        return 0.4 if character in "iljtfr.,:;' ()" else 0.78 if character.isupper() else 0.65

    return size * sum(map(share, text))


def wrapped(text: str, room: float, most: int = 2, size: float = 12) -> list[str]:
    """At most `most` lines that fit. A word is never broken; one that is too long is cut short."""

    def cut(line: str) -> str:
        while len(line) > 1 and text_width(line, size) > room:
            line = line.removesuffix("…")[:-1].rstrip() + "…" if len(line) > 2 else "…"
        return line

    lines: list[str] = []
    for word in textwrap.wrap(printable(text[:2000]), 1, break_long_words=False):
        joined = lines[-1] + " " * (not lines[-1].endswith("-")) + word if lines else word
        if lines and (len(lines) == most or text_width(joined, size) <= room):
            lines[-1] = joined
        else:
            lines.append(word)
    return [cut(line) for line in lines] or [""]


def fits(text: str, room: float, most: int) -> bool:
    return not any(line.endswith("…") for line in wrapped(text, room, most))


@dataclass(frozen=True)
class Canvas:
    element: Element

    @classmethod
    def blank(cls, **attributes: Any) -> "Canvas":
        return cls(Element("svg", _spelled(attributes)))

    def add(self, tag: str, **attributes: Any) -> "Canvas":
        return Canvas(SubElement(self.element, tag, _spelled(attributes)))

    def text(self, x: float, y: float, text: str, anchor: str = "start", **more: Any) -> None:
        """`y` is the middle of the line."""
        self.add("text", x=x, y=y + 4, text_anchor=anchor, **more).element.text = text

    def lines(
        self, x: float, y: float, lines: list[str], anchor: str = "start", **more: Any
    ) -> None:
        """`y` is the middle of them all."""
        for number, line in enumerate(lines):
            self.text(x, y + LINE * (number - (len(lines) - 1) / 2), line, anchor, **more)

    def paragraph(self, y: float, text: str, width: float, **more: Any) -> float:
        """From the top at `y`, at the left edge. Gives the bottom."""
        lines = wrapped(text, width, 6)
        self.lines(0, y + LINE * len(lines) / 2, lines, **more)
        return y + LINE * len(lines)

    def key(self, y: float, names: list[str], width: float) -> float:
        """For names that were too long for the chart, and stand there as numbers."""
        for number, name in enumerate(names, start=1):
            y = self.paragraph(y, f"{number} = {name}", width, fill=SOFT)
        return y

    def finished(self, width: float, height: float, title: str) -> str:
        frame = {"xmlns": "http://www.w3.org/2000/svg", "viewBox": f"0 0 {width} {height:.0f}"}
        size = {"width": width, "height": round(height), "role": "img", "aria-label": title}
        self.element.attrib |= _spelled(frame | size | {"font-family": FONT, "font-size": 12})
        self.element.set("fill", INK)
        return self.markup()

    def markup(self) -> str:
        return tostring(self.element, encoding="unicode")


def _spelled(attributes: dict[str, Any]) -> dict[str, str]:
    def text(value: Any) -> str:
        return f"{value:.1f}" if isinstance(value, float) else str(value)

    return {name.replace("_", "-"): text(value) for name, value in attributes.items()}
