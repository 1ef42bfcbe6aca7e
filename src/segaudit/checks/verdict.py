"""Step 7: from the three figures to a flag."""

import math
from dataclasses import dataclass
from typing import Literal

from segaudit.checks.uncertainty import Estimate

Flag = Literal["STABLE", "BANDS_ONLY", "NOT_STABLE"]
Reason = Literal["weak-segment", "no-better-than-reference", "margin", "gap", "ceiling", "rules"]
Structure = Literal["constructive", "reproducible", "natural"]
LEAST_FAVOURABLE_FIRST: tuple[Flag, ...] = ("NOT_STABLE", "BANDS_ONLY", "STABLE")
_FLAGS: dict[Reason, Flag] = {
    "margin": "STABLE",
    "gap": "STABLE",
    "ceiling": "BANDS_ONLY",
    "rules": "BANDS_ONLY",
}
MORE_RESAMPLES = (2, 5, 10, 20, 50, 100)


def flag_of(reason: Reason) -> Flag:
    return _FLAGS.get(reason, "NOT_STABLE")


@dataclass(frozen=True)
class Rule:
    """A `difference` of None stands for segments by rules, which have no reference."""

    min_recovery: float
    min_difference: float
    gap_counts: bool
    has_ceiling: bool = False  # a recovery too near 1 to leave room for the margin gives bands

    def reason(self, weakest: float, difference: float | None, gaps: bool) -> Reason:
        if weakest < self.min_recovery:
            return "weak-segment"
        if difference is None:
            return "rules"
        if difference >= self.min_difference:
            return "margin"
        return "gap" if gaps and self.gap_counts else self._without_margin(weakest)

    def _without_margin(self, weakest: float) -> Reason:
        at_ceiling = self.has_ceiling and weakest >= 1 - self.min_difference
        return "ceiling" if at_ceiling else "no-better-than-reference"

    def least_favourable(
        self, weakest: Estimate, difference: Estimate | None, gaps: bool
    ) -> Reason:
        """At the low end of both intervals. The ceiling goes by the recovery as it was measured:
        neither side of it is a pass, so doubt gives no ground to call such segments unstable."""
        low = difference.value - difference.below if difference else None
        reason = self.reason(weakest.value - weakest.below, low, gaps)
        missed_margin = reason == "no-better-than-reference"
        return self._without_margin(weakest.value) if missed_margin else reason

    def flag(self, weakest: float, difference: float | None, gaps: bool) -> Flag:
        return flag_of(self.reason(weakest, difference, gaps))

    def structure(self, weakest: float, gaps: bool) -> Structure:
        if weakest < self.min_recovery:
            return "constructive"
        return "natural" if gaps else "reproducible"

    def borderline(
        self, weakest: Estimate, difference: Estimate | None, gaps: bool, more: int = 1
    ) -> bool:
        """Could simulation noise turn the flag, with `more` times the resamples?"""
        shrink = 1 / math.sqrt(more)
        low = difference.value - difference.below * shrink if difference else None
        high = difference.value + difference.above * shrink if difference else None
        worst = self.flag(weakest.value - weakest.below * shrink, low, gaps)
        return worst != self.flag(weakest.value + weakest.above * shrink, high, gaps)

    def settling_factor(
        self, weakest: Estimate, difference: Estimate | None, gaps: bool
    ) -> int | None:
        """How many times the resamples would likely settle the flag; None if no sensible number."""
        # Halved, because the figures themselves will move: barely enough would fail half the time.
        enough = (
            m for m in MORE_RESAMPLES if not self.borderline(weakest, difference, gaps, m // 2)
        )
        return next(enough, None)
