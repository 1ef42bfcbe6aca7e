"""A later period in words: whether the segments last, whether their members do, what follows."""

from dataclasses import dataclass

import numpy as np

from segaudit.messages import Language
from segaudit.report.decision import decision
from segaudit.result import LaterPeriod, Move, Record

# Members last if every segment keeps this share. They are at chance if they cover less than this
# part of the way from what chance would give to everyone.
LASTING_SHARE, CHANCE_MARGIN = 0.8, 0.1
LEAST_SHARED = 30  # with fewer customers in both periods, their shares say nothing


def later_in_words(record: Record, say: Language) -> list[str]:
    if not (later := record.later):
        return []
    state, lost = _state(record, later)
    sentences = [say(f"later-{state}", names=lost)]
    shared = sum(m.customers for m in later.moves if m.kind in ("stayed", "moved"))
    if shared < LEAST_SHARED:
        return [*sentences, say("later-too-few", count=shared)]

    stayed, by_chance = _overall(later)
    gone = sum(each.gone for each in later.segments) / sum(each.size for each in later.segments)
    lasting = all(each.stayed is None or each.stayed >= LASTING_SHARE for each in later.segments)
    at_chance = stayed - by_chance < CHANCE_MARGIN * (1 - by_chance)
    chance = say("later-at-chance" if at_chance else "later-by-chance", share=by_chance)
    code = "later-members" if gone else "later-members-all-present"
    sentences.append(say(code, gone=gone, stayed=stayed, chance=chance))
    if emptied := [each.name for each in later.segments if each.gone == each.size]:
        sentences.append(say("later-emptied", names=emptied))

    if state not in ("there", "fixed"):
        advice = "review-rules" if state == "unmet" else "anew"
    elif decision(record).tone == "bad":
        advice = "verdict-stands"
    else:
        advice = "keep" if lasting and not at_chance else "reassign"
    dropped = [say("later-dropped", count=len(later.dropped_rows))] * bool(later.dropped_rows)
    return [*sentences, say(f"later-{advice}"), *dropped]


def _state(record: Record, later: LaterPeriod) -> tuple[str, list[str]]:
    """Whether the segments are still there, and which are not."""
    protocol = record.protocol
    lost = [each.name for each in later.segments if each.returns < protocol.min_recovery]
    if protocol.by_rules and not any(variable.score for variable in protocol.variables):
        return "unmet" if lost else "fixed", lost
    if lost:
        return "lost" if len(lost) < len(later.segments) else "all-lost", lost
    return "merged" if later.gaps is False else "there", lost


def _overall(later: LaterPeriod) -> tuple[float, float]:
    """Of all who have a segment in both periods: the share that stayed, and what chance gives."""
    present = dict.fromkeys((each.name for each in later.segments), 0)
    for move in later.moves:
        if move.before is not None and move.after is not None:
            present[move.before] += move.customers
    shares = np.array(list(present.values())) / max(1, sum(present.values()))
    figures = shares @ [[each.stayed or 0.0, each.by_chance] for each in later.segments]
    return float(figures[0]), float(figures[1])


@dataclass(frozen=True)
class MovesTable:
    """`counts[i, j]` customers went from `before[i]` to `after[j]`."""

    segments: list[str]
    before: list[str]
    after: list[str]
    counts: np.ndarray
    values: np.ndarray | None  # NaN where none is stated


def moves_table(later: LaterPeriod, say: Language) -> MovesTable:
    segments = [each.name for each in later.segments]
    segments += dict.fromkeys(m.after for m in later.moves if m.after and m.after not in segments)

    def ends(move: Move) -> tuple[str, str]:
        before = say("moves-new" if move.kind == "new" else "moves-none")
        after = say("moves-gone" if move.kind == "gone" else "moves-none")
        return move.before or before, move.after or after

    pairs = [ends(move) for move in later.moves]
    before, after = (
        sorted(dict.fromkeys(side), key=lambda name: [*segments, name].index(name))
        for side in zip(*pairs, strict=True)
    )
    counts, values = np.zeros((len(before), len(after)), int), np.zeros((len(before), len(after)))
    for move, (one, other) in zip(later.moves, pairs, strict=True):
        cell = before.index(one), after.index(other)
        counts[cell], values[cell] = move.customers, np.nan if move.value is None else move.value
    valued = any(move.value is not None for move in later.moves)
    return MovesTable(segments, before, after, counts, values if valued else None)
