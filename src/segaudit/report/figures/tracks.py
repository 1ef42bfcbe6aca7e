"""Marks on a scale from 0 to 1. The report's tables and the standalone charts both hold them."""

from collections.abc import Sequence

import numpy as np

from segaudit.report.figures.canvas import (
    BLUE,
    FAILS,
    GROUND,
    HOLDS,
    INK,
    LINE,
    SOFT,
    Canvas,
    wrapped,
)
from segaudit.result import Judgement, Record, Segment, Solution

HEIGHT, BINS = 22, 25


def _at(share: float) -> str:
    return f"{100 * max(0.0, share):.1f}%"


def _track() -> Canvas:
    return Canvas.blank(height=HEIGHT, width="100%", overflow="visible", aria_hidden="true")


def _with_threshold(track: Canvas, threshold: float) -> Canvas:
    at = _at(threshold)
    track.add("line", x1=at, x2=at, y1=0, y2=HEIGHT, stroke=INK, stroke_width=2)
    return track


def bar(share: float, threshold: float) -> Canvas:
    track = _track()
    track.add("rect", y=4, width="100%", height=14, fill=GROUND)
    track.add("rect", y=4, width=_at(share), height=14, fill=HOLDS if share >= threshold else FAILS)
    return _with_threshold(track, threshold)


def against_reference(judged: Judgement, threshold: float) -> Canvas:
    track, weakest = _track(), _at(judged.weakest)
    track.add("rect", y=10, width="100%", height=2, fill=GROUND)
    _with_threshold(track, threshold)
    if judged.reference is not None:
        reference, pen = _at(judged.reference), {"stroke": BLUE, "stroke_width": 2}
        track.add("line", x1=reference, x2=weakest, y1=11, y2=11, **pen)
        track.add("circle", cx=reference, cy=11, r=4, fill="#fff", **pen)
    track.add("circle", cx=weakest, cy=11, r=5, fill=BLUE)
    return track


def histogram(segment: Segment, threshold: float) -> Canvas:
    track, counts = _track(), np.histogram(segment.scores, BINS, (0, 1))[0]
    track.add("rect", y=HEIGHT - 1, width="100%", height=1, fill=GROUND)
    for place in np.flatnonzero(counts):
        tall, left = 1 + (HEIGHT - 2) * counts[place] / counts.max(), _at(place / BINS)
        track.add("rect", x=left, y=HEIGHT - 1 - tall, width="3.5%", height=tall, fill=HOLDS)
    return _with_threshold(track, threshold)


def of_solutions(record: Record) -> list[Canvas]:
    return [against_reference(each, record.protocol.min_recovery) for each in record.solutions]


def of_segments(solution: Solution, threshold: float) -> list[Canvas]:
    return [histogram(segment, threshold) for segment in solution.segments]


def of_tries(record: Record) -> list[Canvas]:
    return [bar(each.weakest or 0.0, record.protocol.min_recovery) for each in record.diagnosis]


def tracks_chart(
    labels: Sequence[tuple[str, str]], drawn: Sequence[Canvas], width: int
) -> tuple[Canvas, float]:
    """A name, a figure and a track in each line."""
    canvas, left, y = Canvas.blank(), 0.4 * width, float(LINE + 4)
    canvas.text(left, 8, "0", fill=SOFT)
    canvas.text(width - 6, 8, "1", "end", fill=SOFT)
    for (name, figure), track in zip(labels, drawn, strict=True):
        canvas.lines(0, y + HEIGHT / 2, wrapped(name, left - 60))
        canvas.text(left - 10, y + HEIGHT / 2, figure, "end")
        frame = canvas.add("svg", x=left, y=y, width=width - left - 6, overflow="visible")
        frame.element.append(track.element)
        y += 2 * LINE + 2
    return canvas, y
