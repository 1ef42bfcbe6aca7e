"""Step 7: from the three figures to a flag."""

import math
from dataclasses import dataclass
from typing import Literal

from segaudit.checks.uncertainty import Estimate

Reason = Literal["weak-segment", "no-better-than-reference", "margin", "gap"]
Structure = Literal["constructive", "reproducible", "natural"]
MORE_RESAMPLES = (2, 5, 10, 20, 50, 100)


@dataclass(frozen=True)
class Rule:
    min_recovery: float
    min_difference: float
    gap_counts: bool

    def reason(self, weakest: float, difference: float, gaps: bool) -> Reason:
        if weakest < self.min_recovery:
            return "weak-segment"
        if difference >= self.min_difference:
            return "margin"
        return "gap" if gaps and self.gap_counts else "no-better-than-reference"

    def stable(self, weakest: float, difference: float, gaps: bool) -> bool:
        return self.reason(weakest, difference, gaps) in ("margin", "gap")

    def structure(self, weakest: float, gaps: bool) -> Structure:
        if weakest < self.min_recovery:
            return "constructive"
        return "natural" if gaps else "reproducible"

    def borderline(
        self, weakest: Estimate, difference: Estimate, gaps: bool, more: int = 1
    ) -> bool:
        """Could simulation noise turn the flag, with `more` times the resamples?"""
        shrink = 1 / math.sqrt(more)
        low = [figure.value - figure.below * shrink for figure in (weakest, difference)]
        high = [figure.value + figure.above * shrink for figure in (weakest, difference)]
        return self.stable(low[0], low[1], gaps) != self.stable(high[0], high[1], gaps)

    def settling_factor(self, weakest: Estimate, difference: Estimate, gaps: bool) -> int | None:
        """How many times the resamples would likely settle the flag; None if no sensible number."""
        # Halved, because the figures themselves will move: barely enough would fail half the time.
        enough = (
            m for m in MORE_RESAMPLES if not self.borderline(weakest, difference, gaps, m // 2)
        )
        return next(enough, None)
