"""Flow charts: columns of boxes, joined by ribbons as thick as the customers who move."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from segaudit.messages import Language
from segaudit.report.figures.canvas import COLOURS, GREY, LINE, SOFT, Canvas, wrapped
from segaudit.report.later import MovesTable

GAP, THINNEST = 6, 0.4


@dataclass(frozen=True)
class Column:
    """Boxes one below the other. Each has room for its label, however small it is."""

    x: float
    tops: np.ndarray
    heights: np.ndarray
    bottom: float

    @classmethod
    def of(cls, x: float, top: float, heights: np.ndarray, least: Sequence[float]) -> "Column":
        slots = np.maximum(heights, least) + GAP
        ends = top + np.cumsum(slots)
        return cls(x, ends - (slots + heights) / 2, heights, float(ends[-1]))

    def middle(self, box: int) -> float:
        return float(self.tops[box] + self.heights[box] / 2)


def ribbons(
    canvas: Canvas, left: Column, right: Column, box: float, thick: np.ndarray, colours: list[str]
) -> None:
    """`thick[i, j]` leads from box i on the left, which is `box` wide, to box j on the right."""
    leaves = left.tops[:, None] + np.cumsum(thick, axis=1) - thick
    arrives = right.tops + np.cumsum(thick, axis=0) - thick
    start, end = left.x + box, right.x
    bend = (start + end) / 2
    for i, j in np.argwhere(thick >= THINNEST):
        a, b, width = leaves[i, j], arrives[i, j], thick[i, j]
        c, d = b + width, a + width
        outline = (
            f"M{start:.1f} {a:.1f}C{bend:.1f} {a:.1f} {bend:.1f} {b:.1f} {end:.1f} {b:.1f}"
            f"V{c:.1f}C{bend:.1f} {c:.1f} {bend:.1f} {d:.1f} {start:.1f} {d:.1f}z"
        )
        canvas.add("path", d=outline, fill=colours[i], fill_opacity="0.4")


def moves_chart(table: MovesTable, say: Language, width: int) -> str:
    canvas, box, room = Canvas.blank(), 10, min(190, 0.34 * width)
    thick = table.counts * (260 / table.counts.sum())
    columns, colours = [], []
    for names, axis, x in ((table.before, 1, room), (table.after, 0, width - room - box)):
        sizes, is_left = table.counts.sum(axis=axis), axis == 1
        labels = [wrapped(name, room - 8) for name in names]
        least = [LINE * (len(label) + 1) for label in labels]
        column = Column.of(x, 20, thick.sum(axis=axis), least)
        own = [
            COLOURS[table.segments.index(name) % len(COLOURS)] if name in table.segments else GREY
            for name in names
        ]
        at, anchor = (x - 6, "end") if is_left else (x + box + 6, "start")
        title = say("head-first-period" if is_left else "head-later-period")
        canvas.text(at, 8, title, anchor, fill=SOFT)
        for n, label in enumerate(labels):
            height = max(1.0, column.heights[n])
            canvas.add("rect", x=x, y=column.tops[n], width=box, height=height, fill=own[n])
            canvas.lines(at, column.middle(n), [*label, say.number(sizes[n])], anchor)
        columns.append(column)
        colours.append(own)
    ribbons(canvas, columns[0], columns[1], box, thick, colours[0])
    return canvas.finished(width, max(each.bottom for each in columns), say("title-later"))
