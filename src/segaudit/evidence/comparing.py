"""Does a recomputed result agree with the stored one?"""

import math
from collections.abc import Iterator
from typing import Any

from segaudit.result import Judgement, LaterPeriod, Record, Solution

Difference = tuple[str, Any, Any]  # where, what is recorded, what was recomputed
TOLERANCE = 1e-9
# Two runs differ by this many half-widths of their 95% intervals about once in ten thousand times.
_HALF_WIDTHS, _SLACK = 2.0, 0.02
_CIRCUMSTANCES = (
    "protocol",
    "verdict",  # that it follows from the flags is checked apart
    "exploratory",
    "seals",
    "source",
    "labels_source",
    "reading",
    "dropped_rows",
    "dropped_value_share",
    "created",
    "seconds",
    "versions",
)


def exact_differences(recorded: Record, recomputed: Record) -> Iterator[Difference]:
    """In all but the circumstances of the run, and the search for a recipe that is now declared."""
    apart: Any = dict.fromkeys(_CIRCUMSTANCES, True) | {
        "delivered": {"recipes", "recipe_adopted", "search"},
        "later": {"source", "sealed", "reading", "dropped_rows"},
    }
    if not recorded.scales:  # format 1 had neither
        apart |= {"scales": True, "total_value": True}
    old, new = (each.model_dump(mode="json", exclude=apart) for each in (recorded, recomputed))
    # Without a frozen model the later file is not compared, and so is not in the bundle either.
    old["cautions"] = [c for c in old["cautions"] if c["code"] != "caution-later-not-compared"]
    return _differences(old, new, "")


def differences_beyond_noise(recorded: Record, recomputed: Record) -> Iterator[Difference]:
    """Another release may start its fits elsewhere. What the data alone decides must agree."""
    facts = {"customers", "proposed", "overall"}
    old, new = (
        each.model_dump(mode="json", include=facts) | {"k": [s.k for s in each.solutions]}
        for each in (recorded, recomputed)
    )
    yield from _differences(old, new, "")
    for place, pair in enumerate(zip(recorded.solutions, recomputed.solutions, strict=False)):
        yield from _judgements(*pair, f"solutions[{place}]")
        yield from _segments(*pair, f"solutions[{place}]")
    for place, rivals in enumerate(zip(recorded.rivals, recomputed.rivals, strict=False)):
        yield from _judgements(*rivals, f"rivals[{place}]")
    if recorded.later and recomputed.later:
        yield from _later(recorded.later, recomputed.later)
    for place, (one, other) in enumerate(zip(recorded.variants, recomputed.variants, strict=False)):
        for judged in zip(one.solutions, other.solutions, strict=False):
            yield from _judgements(*judged, f"variants[{place}]")


def _later(old: LaterPeriod, new: LaterPeriod) -> Iterator[Difference]:
    """`returns` rests on a fresh fit, which may end in another optimum."""
    facts = {"customers", "new"}
    if [s.size for s in old.segments] == [s.size for s in new.segments]:
        facts |= {"moves", "segments"}
    apart = {"segments": {"__all__": {"returns"}}}
    dumps = [each.model_dump(mode="json", include=facts, exclude=apart) for each in (old, new)]
    return _differences(dumps[0], dumps[1], "later")


def _noise(*intervals: tuple[float, float] | None) -> float:
    return _SLACK + _HALF_WIDTHS * math.hypot(*((i[1] - i[0]) / 2 for i in intervals if i))


def _judgements(old: Judgement, new: Judgement, place: str) -> Iterator[Difference]:
    for name in ("weakest", "difference"):
        figures = getattr(old, name) or 0, getattr(new, name) or 0
        # The recomputed interval stands for both, since the stored one could be forged.
        if abs(figures[0] - figures[1]) > _noise(*[getattr(new, f"{name}_interval")] * 2):
            yield f"{place}.{name}", *figures


def _segments(old: Solution, new: Solution, place: str) -> Iterator[Difference]:
    if [s.size for s in old.segments] != [s.size for s in new.segments]:
        # Another optimum of the whole file is plausible only if it is about as good.
        if not math.isclose(old.within_ss or 0, new.within_ss or 0, rel_tol=0.01):
            yield f"{place}.within_ss", old.within_ss, new.within_ss
        return
    for number, (one, other) in enumerate(zip(old.segments, new.segments, strict=True)):
        own = f"{place}.segments[{number}]"
        if abs(one.recovery - other.recovery) > _noise(other.interval, other.interval):
            yield f"{own}.recovery", one.recovery, other.recovery
        facts = {"name", "profile", "value", "value_share"}
        yield from _differences(one.model_dump(include=facts), other.model_dump(include=facts), own)


def _differences(old: Any, new: Any, place: str) -> Iterator[Difference]:
    if isinstance(old, dict) and isinstance(new, dict) and old.keys() == new.keys():
        for key in old:
            yield from _differences(old[key], new[key], f"{place}.{key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from _differences(*pair, f"{place}[{index}]")
    elif isinstance(old, float) and isinstance(new, float):
        if not math.isclose(old, new, rel_tol=TOLERANCE, abs_tol=TOLERANCE):
            yield place, old, new
    elif old != new:
        yield place, old, new
