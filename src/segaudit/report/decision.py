"""One decision for each outcome. Headline, colour, next step and vendor note all follow from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from segaudit.result import Record, Segment, Solution


@dataclass(frozen=True)
class Decision:
    """The last three are the ends of message codes. `--gate` opens for the tone "good" alone."""

    tone: Literal["good", "open", "bad"]
    headline: str
    next_step: str
    vendor: str


DECISIONS = {
    "open": Decision("open", "open", "open", "open"),
    "none-stable": Decision("open", "none-stable", "none-stable", "open"),
    "not-reproduced": Decision("open", "not-reproduced", "not-reproduced", "not-reproduced"),
    "not-found": Decision("open", "not-found", "not-reproduced", "not-reproduced"),
    "weak-segment": Decision("bad", "weak-segment", "unstable", "fails"),
    "no-better-than-reference": Decision("bad", "no-better-than-reference", "unstable", "fails"),
    "rival": Decision("bad", "rival", "rival", "rival"),
    "threshold": Decision("bad", "threshold", "threshold", "threshold"),
    "bands-on-threshold": Decision("open", "bands-on-threshold", "bands", "bands"),
    "unsettled": Decision("open", "unsettled", "unsettled", "unsettled"),
    "ceiling": Decision("open", "ceiling", "bands", "bands"),
    "rules": Decision("open", "rules", "bands", "bands"),
    "natural": Decision("good", "natural", "stable", "meets"),
    "gap": Decision("good", "natural", "stable", "meets-by-gaps"),
    "cut": Decision("good", "cut", "stable-bands", "meets"),
    "partly-cut": Decision("good", "partly-cut", "stable-bands", "meets"),
    "unchecked": Decision("good", "unchecked", "stable", "meets"),
    "no-space": Decision("good", "no-space", "stable", "meets"),
}


def decision(record: Record) -> Decision:
    return DECISIONS[outcome(record)]


def outcome(record: Record) -> str:
    """A key of DECISIONS."""
    judged = record.judged
    if record.verdict is None:
        return "open" if candidates(record) else "none-stable"
    if judged is None:
        return "not-found" if record.protocol.inferred else "not-reproduced"
    if record.verdict != f"PROPOSED_SEGMENTATION_{judged.flag}":
        return "rival"
    if judged.borderline and record.protocol.pursues(judged.k):
        return "threshold" if judged.flag == "NOT_STABLE" else "bands-on-threshold"
    if judged.borderline or (judged.flag == "STABLE" and not record.passes_gate):
        return "unsettled"
    return kind(judged)


def kind(solution: Solution) -> str:
    """Why a solution has its flag; and for a stable one, what lies between its segments."""
    if solution.reason != "margin":
        return solution.reason
    if solution.pairs_without_gap is None:
        return "no-space" if solution.within_ss is None else "unchecked"
    if solution.has_all_gaps:
        return "natural"
    return "cut" if _is_one_cloud(solution.pairs_without_gap, solution.k) else "partly-cut"


def _is_one_cloud(pairs_without_gap: Sequence[tuple[str, str]], k: int) -> bool:
    """Can one go from any segment to any other without crossing a gap?

    The two ends of a row of bands have a gap between them, but the bands in the middle fill it.
    """
    reached = set(pairs_without_gap[0])
    for _ in range(k):
        reached.update(*(pair for pair in pairs_without_gap if reached.intersection(pair)))
    return len(reached) == k


def failing(record: Record) -> list[Segment]:
    """The proposed segments that do not come back."""
    listed = record.judged.segments if record.judged else ()
    return [each for each in listed if each.recovery < record.protocol.min_recovery]


def fit_in_a_sentence(names: list[str]) -> bool:
    return len(names) <= 4 and sum(map(len, names)) <= 80


def candidates(record: Record) -> list[int]:
    """The other k that are clearly stable."""
    others = (each for each in record.solutions if each.k != record.proposed)
    return [each.k for each in others if each.flag == "STABLE" and not each.borderline]


def flag_code(flag_or_verdict: str | None) -> str:
    """The message that gives it in words."""
    return f"flag-{flag_or_verdict}".replace("PROPOSED_SEGMENTATION_", "")
