"""Flow charts: columns of boxes, joined by ribbons as thick as the customers who move."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from segaudit.messages import Language
from segaudit.report.figures.canvas import GREY, LINE, SOFT, Canvas, colour, fits, wrapped
from segaudit.report.later import MovesTable
from segaudit.result import Record, Split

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


def moves_chart(table: MovesTable, say: Language, width: int) -> tuple[Canvas, float]:
    canvas, box, room = Canvas.blank(), 10, min(190, 0.34 * width)
    thick = table.counts * (260 / table.counts.sum())
    names_fit = all(fits(name, room - 8, 3) for name in table.segments)
    numbers = {} if names_fit else {name: f"({n})" for n, name in enumerate(table.segments, 1)}
    columns, colours = [], []
    for names, axis, x in ((table.before, 1, room), (table.after, 0, width - room - box)):
        sizes, is_left = table.counts.sum(axis=axis), axis == 1
        labels = [wrapped(numbers.get(name, name), room - 8, 3) for name in names]
        least = [LINE * (len(label) + 1) for label in labels]
        column = Column.of(x, 20, thick.sum(axis=axis), least)
        own = [
            colour(table.segments.index(name)) if name in table.segments else GREY for name in names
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
    return canvas, canvas.key(max(each.bottom for each in columns), list(numbers), width)


def _shade(recovery: float, threshold: float) -> str:
    """Red below the threshold and blue above it; the farther from it, the deeper."""
    holds = recovery >= threshold
    depth = (recovery - threshold) / (1 - threshold or 1) if holds else 2.5 * (threshold - recovery)
    pale, deep = np.array(
        [[214, 228, 241], [108, 160, 205]] if holds else [[250, 224, 217], [226, 128, 106]]
    )
    return "#{:02x}{:02x}{:02x}".format(*(pale + min(1.0, depth) * (deep - pale)).astype(int))


def splits_chart(
    record: Record, splits: list[Split], say: Language, width: int
) -> tuple[Canvas, float]:
    ks, least = [splits[0].k, *(each.next_k for each in splits)], record.protocol.min_recovery
    canvas, per_customer = Canvas.blank(), 190 / record.customers
    box = min(54.0, 0.8 * width / len(ks))
    # Each segment stands near those that its members come from, so that few ribbons cross.
    orders = [np.arange(ks[0])]
    for split in splits:
        counts = np.array(split.counts)[orders[-1]]
        origins = np.arange(len(counts)) @ counts / np.maximum(counts.sum(axis=0), 1)
        orders.append(np.argsort(origins, kind="stable"))
    columns, shades = [], []
    for x, k, order in zip(np.linspace(0, width - box, len(ks)), ks, orders, strict=True):
        listed = [record[k].segments[place] for place in order]
        heights = per_customer * np.array([each.size for each in listed])
        columns.append(column := Column.of(x, 18, heights, [LINE] * k))
        shades.append([_shade(each.recovery, least) for each in listed])
        canvas.text(x + box / 2, 8, f"k = {k}" if box > 44 else str(k), "middle", fill=SOFT)
        for n, segment in enumerate(listed):
            height = max(heights[n], LINE)
            top = column.middle(n) - height / 2
            canvas.add("rect", x=x, y=top, width=box, height=float(height), fill=shades[-1][n])
            recovery = say.figure(segment.recovery, least)[:4]  # cut, not rounded up to a pass
            canvas.text(x + box / 2, column.middle(n), recovery, "middle")
    for n, split in enumerate(splits):
        thick = per_customer * np.array(split.counts)[orders[n]][:, orders[n + 1]]
        ribbons(canvas, columns[n], columns[n + 1], box, thick, [GREY] * split.k)
    return canvas, max(each.bottom for each in columns)
