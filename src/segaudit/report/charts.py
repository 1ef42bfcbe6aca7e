"""The geometry of the report's charts. Its size does not depend on the number of customers."""

from dataclasses import dataclass

import numpy as np

from segaudit.result import Segment
from segaudit.run import Rows

BINS = 25
MAP_WIDTH, MAP_HEIGHT, MAP_MARGIN, MAP_DOTS, LEAST_DOTS = 640, 400, 20, 1500, 15
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#a8509a", "#b58900", "#3a9fd4", "#555555")
# Five shapes and seven colours: neighbours in the list never share either.
SHAPES = (
    "m-2.6 0a2.6 2.6 0 1 0 5.2 0a2.6 2.6 0 1 0-5.2 0",
    "m-2.4-2.4h4.8v4.8h-4.8z",
    "m0-3.2l3.2 5.6h-6.4z",
    "m0-3.4l3.4 3.4l-3.4 3.4l-3.4-3.4z",
    "m0 3.2l3.2-5.6h-6.4z",
)


def histogram(segment: Segment) -> list[tuple[float, float]]:
    """For each occupied bin its left edge (0 to 100) and its height (0 to 1)."""
    counts = np.histogram(segment.scores, BINS, (0, 1))[0]
    return [
        (100 * place / BINS, count / counts.max()) for place, count in enumerate(counts) if count
    ]


@dataclass(frozen=True)
class Cloud:
    name: str
    colour: str
    shape: str
    path: str
    middle: tuple[int, int]


@dataclass(frozen=True)
class Map:
    clouds: list[Cloud]
    dots: int
    variance_share: float


def customer_map(rows: Rows) -> Map | None:
    """An even selection of each segment, on the plane along which customers differ most."""
    if rows.space is None:
        return None
    points = rows.space.points
    some = points[:: 1 + len(points) // 50_000]
    spreads, axes = np.linalg.eigh(np.atleast_2d(np.cov(some.T)))
    axes = axes[:, ::-1][:, :2]
    axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), range(axes.shape[1])])
    labels = np.zeros(len(points), int) if rows.labels is None else rows.labels
    planes = []
    for segment in range(len(rows.names) or 1):
        members = np.flatnonzero(labels == segment)
        count = min(len(members), max(LEAST_DOTS, MAP_DOTS * len(members) // len(labels)))
        plane = points[members[np.linspace(0, len(members) - 1, count).astype(int)]] @ axes
        if plane.shape[1] == 1:  # one variable: the dots are merely fanned out
            plane = np.column_stack([plane, np.arange(count) * 0.618 % 1])
        planes.append(plane)
    everyone = np.concatenate(planes)
    room = np.array([MAP_WIDTH, MAP_HEIGHT]) - 2 * MAP_MARGIN
    clouds = []
    for place, plane in enumerate(planes):
        spots = MAP_MARGIN + room * (plane - everyone.min(axis=0)) / np.maximum(
            np.ptp(everyone, axis=0), 1e-12
        )
        shape = SHAPES[place % len(SHAPES)]
        path = "".join(f"M{x:.0f} {y:.0f}{shape}" for x, y in spots)
        x, y = np.median(spots, axis=0)
        name = rows.names[place] if rows.names else ""
        clouds.append(Cloud(name, COLOURS[place % len(COLOURS)], shape, path, (int(x), int(y))))
    return Map(clouds, len(everyone), float(min(1.0, spreads[-2:].sum() / (spreads.sum() or 1.0))))
