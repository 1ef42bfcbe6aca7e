"""A map of the customers. Its size does not depend on their number."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from segaudit.limits import LEAST_SHOWN
from segaudit.messages import Language
from segaudit.report.figures.canvas import LINE, RULE, SOFT, Canvas, colour, text_width, wrapped
from segaudit.run import Rows

DOTS, LEAST_DOTS, ROWS_FOR_AXES = 900, 15, 50_000
# An axis is compressed if its range is this many times that of the middle nine tenths.
LONG_TAIL = 2.5
# Five shapes and seven colours: neighbours in the list never share either.
SHAPES = (
    "m-2.5 0a2.5 2.5 0 1 0 5 0a2.5 2.5 0 1 0-5 0",
    "m-2-2h4.5v4.5h-4.5z",
    "m0-3l3 5.5h-6z",
    "m0-3l3 3l-3 3l-3-3z",
    "m0 3l3-5.5h-6z",
)


@dataclass(frozen=True)
class Axis:
    """Even near the middle and, if the values have a long tail, logarithmic away from it."""

    title: str
    values: np.ndarray

    @property
    def is_compressed(self) -> bool:
        middle = np.ptp(np.quantile(self.values, [0.05, 0.95]))
        return bool(np.ptp(self.values) > LONG_TAIL * middle)

    def position(self, values: np.ndarray) -> np.ndarray:
        """From 0 to 1."""
        both = np.r_[self.values.min(), self.values.max(), values]
        if self.is_compressed:
            low, middle, high = np.quantile(self.values, [0.25, 0.5, 0.75])
            both = np.arcsinh((both - middle) / ((high - low) / 2 or self.values.std() / 5))
        return (both[2:] - both[0]) / (both[1] - both[0] or 1.0)

    def ticks(self, least_apart: float) -> list[float]:
        """Round values, the roundest first, as far as there is room."""
        low, high = self.values.min(), self.values.max()
        kept: list[tuple[float, float]] = []
        top = int(np.log10(max(abs(low), abs(high), 1e-300)) // 1)
        powers = [10.0**power for power in range(top, top - 5, -1)]
        wanted = [0.0, *(s * m * p for m in (1, 5, 2) for p in powers for s in (1, -1))]
        if not self.is_compressed:
            unit = 10.0 ** (np.log10((high - low) * least_apart or 1.0) // 1)
            step = next(m * unit for m in (1, 2, 5, 10) if m * unit >= (high - low) * least_apart)
            wanted = (step * np.arange(low // step, high // step + 1)).tolist()
        for value, at in zip(wanted, self.position(np.array(wanted)), strict=True):
            has_room = all(abs(at - other) >= 0.99 * least_apart for _, other in kept)
            if has_room and low <= value <= high:
                kept.append((value, at))
        return [value for value, _ in kept]


@dataclass(frozen=True)
class Plane:
    axes: tuple[Axis, Axis]
    labels: np.ndarray  # of the dots
    variance_share: float


def plane(rows: Rows, labels: np.ndarray, names: dict[str, str], say: Language) -> Plane | None:
    """An even selection of each segment, on the plane along which customers differ most.
    One or two variables are shown as they are. `names` gives each variable's label."""
    chosen = []
    for segment in range(labels.max() + 1):
        members = np.flatnonzero(labels == segment)
        count = min(len(members), max(LEAST_DOTS, DOTS * len(members) // len(labels)))
        if len(members) >= LEAST_SHOWN:
            chosen.append(members[np.linspace(0, len(members) - 1, count).astype(int)])
    if not chosen or not rows.space:
        return None
    dots, space = np.concatenate(chosen), rows.space
    values = rows.customers.values[dots]
    if len(names) <= 2 and not rows.customers.levels and not np.isnan(values).any():
        axes = [Axis(name, own) for name, own in zip(names.values(), values.T, strict=True)]
        fanned = Axis("", np.arange(len(dots)) * 0.618 % 1)
        return Plane((axes[0], [*axes, fanned][1]), labels[dots], 1.0)
    some = space.inputs[:: 1 + len(labels) // ROWS_FOR_AXES]
    variances, directions = np.linalg.eigh(np.atleast_2d(np.cov(some.T)))
    shares, axes = variances[::-1][:2].clip(0) / (variances.sum() or 1.0), []
    for share, direction in zip(shares, directions.T[::-1], strict=False):
        direction = direction * np.sign(direction[np.abs(direction).argmax()])
        title = _title(direction, [names.get(name, name) for name in space.names], share, say)
        axes.append(Axis(title, (space.inputs[dots] - some.mean(axis=0)) @ direction))
    return Plane((axes[0], axes[-1]), labels[dots], float(min(1.0, shares.sum())))


def _title(direction: np.ndarray, names: list[str], share: float, say: Language) -> str:
    leading = [
        n for n in np.argsort(-np.abs(direction))[:2] if abs(direction[n]) > direction.max() / 2
    ]
    if np.square(direction[leading]).sum() < 0.5:
        return say("map-direction-mixed", share=float(share))
    terms = " ".join(f"{'+' if direction[n] > 0 else '−'} {names[n]}" for n in leading)
    return say("map-direction", share=float(share), terms=terms.removeprefix("+ "))


def map_chart(plane: Plane, names: list[str], say: Language, width: int) -> tuple[Canvas, float]:
    canvas, (across, up), height = Canvas.blank(), plane.axes, 280
    top = 8 + canvas.paragraph(0, f"↑ {up.title}" if up.title else "", width, fill=SOFT)
    rungs, bottom = up.ticks(0.1) if up.title else [], top + height
    left = 8 + max((text_width(say.amount(value)) for value in rungs), default=0)
    room = width - left - 14

    def xs(values: Any) -> np.ndarray:
        return left + 6 + room * across.position(np.array(values))

    def ys(values: Any) -> np.ndarray:
        return bottom - 6 - (height - 12) * up.position(np.array(values))

    canvas.add("rect", x=left, y=top, width=room + 12, height=height, fill="none", stroke=RULE)
    for value, y in zip(rungs, ys(rungs), strict=True):
        canvas.add("rect", x=left, y=y, width=room + 12, height="0.5", fill=RULE)
        canvas.text(left - 4, y, say.amount(value), "end", fill=SOFT)
    widest = max(text_width(say.amount(value)) for value in across.ticks(0.02) or [0])
    marks = across.ticks(min(0.6, max(1.5 * widest + 4, 50) / room))
    for value, x in zip(marks, xs(marks), strict=True):
        canvas.add("rect", x=x, y=top, width="0.5", height=height, fill=RULE)
        half = text_width(text := say.amount(value)) / 2
        canvas.text(min(max(x, half), width - half), bottom + 13, text, "middle", fill=SOFT)
    spots = np.column_stack([xs(across.values), ys(up.values)])
    for place in np.unique(plane.labels):  # the small segments come last, and so lie on top
        dots = "".join(f"M{x:.0f} {y:.0f}{_shape(place)}" for x, y in spots[plane.labels == place])
        canvas.add("path", d=dots, fill=colour(place), fill_opacity="0.6")
    below = canvas.paragraph(bottom + 24, f"→ {across.title}", width, fill=SOFT)
    return canvas, _legend(canvas, below + 8, {n: names[n] for n in np.unique(plane.labels)}, width)


def _shape(place: int) -> str:
    return SHAPES[place % len(SHAPES)]


def _legend(canvas: Canvas, top: float, names: dict[int, str], width: int) -> float:
    x, bottom = 0.0, top
    for place, name in names.items():
        lines = wrapped(name, width - 20, 3)
        if x + text_width(name) + 16 > width:
            x, top = 0.0, bottom
        moved = f"translate({x + 6:.0f} {top + LINE / 2:.0f})scale(1.7)"
        canvas.add("path", d=f"M0 0{_shape(place)}", fill=colour(place), transform=moved)
        canvas.lines(x + 16, top + LINE * len(lines) / 2, lines)
        x, bottom = x + text_width(name) + 32, top + LINE * len(lines) + 2
    return bottom
