"""What may be shown to people who may not see customers' rows."""

from typing import Any, TypeVar

from segaudit.limits import LEAST_SHOWN
from segaudit.numerics.rounding import significant
from segaudit.protocol.settings import Frozen
from segaudit.result import Profile, Record, Segment, Solution

Part = TypeVar("Part", bound=Frozen)


def withheld(record: Record) -> Record:
    """Without the values of any group of fewer than five customers.

    The figures beside one are rounded, so that subtraction gives no more than an estimate.
    """
    everywhere = bool(record.judged and has_small_segment(record.judged))
    changes: dict[str, Any] = {
        "solutions": tuple(
            _solution(each) if everywhere or has_small_segment(each) else each
            for each in record.solutions
        )
    }
    if everywhere:
        changes["total_value"] = rough(record.total_value, 2)
        changes["overall"] = {
            name: Profile(mean=rough(each.mean, 2), median=rough(each.median))
            for name, each in record.overall.items()
        }
        changes["scales"] = {
            n: _with(s, spread=rough(s.spread, 2)) for n, s in record.scales.items()
        }
    delivered, later = record.delivered, record.later
    if delivered and any(each.size < LEAST_SHOWN for each in delivered.segments):
        listed = tuple(_with(s, value_share=_share(s.value_share)) for s in delivered.segments)
        changes["delivered"] = _with(delivered, segments=listed)
    if later and any(move.customers < LEAST_SHOWN for move in later.moves):
        moves = tuple(
            _with(move, value=rough(move.value) if move.customers >= LEAST_SHOWN else None)
            for move in later.moves
        )
        changes["later"] = _with(later, moves=moves)
    if len(record.dropped_rows) < LEAST_SHOWN:
        changes["dropped_value_share"] = _share(record.dropped_value_share)
    return _with(record, **changes)


def has_small_segment(solution: Solution) -> bool:
    return any(segment.size < LEAST_SHOWN for segment in solution.segments)


def rough(value: float | None, digits: int = 3) -> float | None:
    return None if value is None else significant(value, digits)


def _share(share: float | None) -> float | None:
    """To a whole percent, unless that would make something nothing."""
    return None if share is None else round(share, 2) or rough(share, 1)


def _with(part: Part, **changes: Any) -> Part:
    return part.model_copy(update=changes)


def _solution(solution: Solution) -> Solution:
    segments, failing = tuple(map(_segment, solution.segments)), solution.failing_value_share
    return _with(solution, segments=segments, failing_value_share=_share(failing))


def _segment(segment: Segment) -> Segment:
    def shown(value: float | None) -> float | None:
        return rough(value) if segment.size >= LEAST_SHOWN else None

    return _with(
        segment,
        value=shown(segment.value),
        value_share=_share(segment.value_share),
        centre=tuple(map(rough, segment.centre)) if segment.size >= LEAST_SHOWN else (),
        profile={
            name: Profile(mean=shown(each.mean), median=shown(each.median))
            for name, each in segment.profile.items()
        },
    )
