"""Row numbers as users write them: 362,365-370."""

import re
from collections.abc import Iterable
from itertools import islice
from typing import Any

from segaudit import limits
from segaudit.errors import refusal

_SPAN = re.compile(r"\s*([0-9]{1,9})\s*(?:(?:-|–|\.\.)\s*([0-9]{1,9})\s*)?")


def spans(rows: Any) -> list[tuple[int, int]]:
    """First and last number of each run, in order, from text, a number or a list of either."""
    listed = rows if isinstance(rows, Iterable) and not isinstance(rows, str) else [rows]
    parts = [part for each in islice(listed, limits.ROWS) for part in str(each).split(",")]
    found = []
    for part in parts:
        span = _SPAN.fullmatch(part)
        if not span or not 1 <= int(span[1]) <= int(span[2] or span[1]):
            raise refusal("bad-rows", value=part)
        found.append((int(span[1]), int(span[2] or span[1])))
    runs: list[tuple[int, int]] = []
    for first, last in sorted(found):
        if runs and first <= runs[-1][1] + 1:
            first, last = runs[-1][0], max(last, runs.pop()[1])
        runs.append((first, last))
    return runs


def spelled(rows: Any) -> str | None:
    runs = spans(rows)
    return ",".join(str(a) if a == b else f"{a}-{b}" for a, b in runs) or None
