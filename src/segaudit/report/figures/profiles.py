"""The segment profile chart of Dolnicar, Grün and Leisch (2018), for variables in any units."""

import math

import numpy as np

from segaudit.report.figures.canvas import (
    GROUND,
    INK,
    LINE,
    RULE,
    SOFT,
    WIDE,
    Canvas,
    colour,
    fits,
    text_width,
    wrapped,
)
from segaudit.report.portraits import TELLING, Portraits

LONGEST_BAR = 2.0  # in spreads


def profiles_chart(portraits: Portraits, names: list[str], width: int) -> tuple[Canvas, float]:
    """A panel for each segment. On a phone a variable's name stands above its bars."""
    canvas, y, segments = Canvas.blank(), 0.0, portraits.solution.segments
    means = [[portraits.shown(n, each.profile[n].mean) for each in segments] for n in names]
    overall = [portraits.shown(name, portraits.record.overall[name].mean) for name in names]
    figure_room = max(text_width(text) for line in [overall, *means] for text in line) + 8
    label_room = min(max(text_width(portraits.label(n)) for n in names) + 8, 0.4 * width)
    label_room = label_room if width == WIDE else 0
    left = label_room + figure_room + 8
    fitting = max(1, int((width - left) // (figure_room + (60 if label_room else 34))))
    blocks = np.array_split(np.arange(len(segments)), math.ceil(len(segments) / fitting))
    panel = (width - left) / len(blocks[0])
    names_fit = all(fits(each.name, panel - 10, 3) for each in segments)
    titles = [
        f"{each.name if names_fit else number} ({portraits.say.percent(each.share)})"
        for number, each in enumerate(segments, start=1)
    ]
    for block in blocks:
        heads = [wrapped(titles[place], panel - 10, 4) for place in block]
        y += LINE * max(map(len, heads)) + 2
        canvas.text(left - 12, y - LINE / 2, portraits.say("head-all"), "end", fill=SOFT)
        for column, (place, head) in enumerate(zip(block, heads, strict=True)):
            x = left + column * panel
            canvas.lines(x, y - LINE * len(head) / 2, head)
            canvas.add("rect", x=x, y=y + 1, width=panel - 8, height=3, fill=colour(place))
        y += 6
        for name, own, everyone in zip(names, means, overall, strict=True):
            label = wrapped(portraits.label(name), label_room - 6 if label_room else width, 4)
            if label_room:
                height = LINE * len(label) + 3
                canvas.lines(0, y + height / 2, label)
            else:
                canvas.lines(0, y + 2 + LINE * len(label) / 2, label)
                y, height = y + LINE * len(label) + 1, LINE + 3
            canvas.text(left - 12, y + height / 2, everyone, "end", fill=SOFT)
            for column, place in enumerate(block):
                cell = left + column * panel, y + height / 2, figure_room, panel - 8
                _cell(canvas, *cell, own[place], portraits.deviations[name][place], colour(place))
            y += height
            canvas.add("rect", y=y - 0.5, width=width, height="0.5", fill=RULE)
        y += 12
    return canvas, canvas.key(y - 8, [] if names_fit else [each.name for each in segments], width)


def _cell(
    canvas: Canvas,
    x: float,
    y: float,
    room: float,
    width: float,
    mean: str,
    deviation: float,
    paint: str,
) -> None:
    tells = abs(deviation) >= TELLING
    canvas.text(x + room - 6, y, mean, "end", fill=INK if tells else SOFT)
    half = (width - room) / 2
    middle, length = x + room + half, half * np.clip(np.nan_to_num(deviation) / LONGEST_BAR, -1, 1)
    tip = math.copysign(5, length) if abs(deviation) > LONGEST_BAR else 0
    outline = f"M{middle:.1f} {y - 5:.1f}h{length - tip:.1f}l{tip:.0f} 5l{-tip:.0f} 5H{middle:.1f}z"
    canvas.add("path", d=outline, fill=paint if tells else GROUND)
    canvas.add("rect", x=middle - 0.5, y=y - 8, width=1, height=16, fill=SOFT)
