"""What tells the segments apart, in numbers and in words."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from segaudit.limits import LEAST_SHOWN
from segaudit.messages import Language, printable
from segaudit.report.privacy import has_small_segment
from segaudit.result import Record, Solution

# A mean tells if it is this many spreads from everyone's. For a yes/no item that half say yes to,
# that is the 25 points of Dolnicar, Grün and Leisch (2018).
TELLING, MOST_IN_WORDS = 0.5, 3


@dataclass(frozen=True)
class Portraits:
    record: Record
    solution: Solution
    say: Language

    @cached_property
    def deviations(self) -> dict[str, np.ndarray]:
        """For each variable, the most telling first: the segments' means less everyone's, in
        spreads; NaN where a mean is unknown."""
        found, shares = {}, np.array([each.share for each in self.solution.segments])
        for name, overall in self.record.overall.items():
            means = np.array([each.profile[name].mean for each in self.solution.segments], float)
            offsets = means - (np.nan if overall.mean is None else overall.mean)
            # A result that 0.1.0 stored has no scales.
            scale, largest = self.record.scales.get(name), np.abs(np.nan_to_num(offsets)).max()
            found[name] = offsets / ((scale.spread if scale else largest) or 1.0)
        strength = {n: shares @ np.abs(np.nan_to_num(own)).clip(max=2) for n, own in found.items()}
        return {name: found[name] for name in sorted(found, key=lambda name: -strength[name])}

    @cached_property
    def _labels(self) -> dict[str, str]:
        """A description stands for a name such as p5_1, unless several variables share it."""
        variables = self.record.protocol.variables
        texts = [variable.description for variable in variables]
        return {
            v.name: (v.description if v.description and texts.count(v.description) == 1 else v.name)
            + f" ({v.unit})" * bool(v.unit)
            for v in variables
        }

    def label(self, name: str) -> str:
        return printable(self._labels.get(name, name))

    def kind(self, name: str) -> str:
        return self.record.scales[name].kind if name in self.record.scales else "number"

    def shown(self, name: str, value: float | None) -> str:
        if value is None:
            return "–"
        if self.kind(name) != "number":
            return self.say.percent(round(value, 2))
        # Figures that were rounded to hide a small segment have no decimal to show.
        has_decimal = 1 <= abs(value) < 100 and not has_small_segment(self.solution)
        return self.say.number(value, 1) if has_decimal else self.say.amount(value)

    def in_words(self, place: int) -> str:
        say, segment = self.say, self.solution.segments[place]
        if segment.size < LEAST_SHOWN:
            return say("portrait-withheld", least=LEAST_SHOWN)
        own = {n: each[place] for n, each in self.deviations.items() if abs(each[place]) >= TELLING}
        if not own:
            return say("portrait-average")
        strongest = sorted(own, key=lambda name: -abs(own[name]))[:MOST_IN_WORDS]
        parts = [self._trait(name, place) for name in strongest]
        sides = {deviation > 0 for deviation in own.values()}
        if len(own) > 2 * MOST_IN_WORDS and len(sides) == 1:
            code = "portrait-mostly-high" if sides.pop() else "portrait-mostly-low"
            return say(code, count=len(own), all=len(self.deviations), first=parts[0])
        return "; ".join(parts) + "."

    def _trait(self, name: str, place: int) -> str:
        kind = self.kind(name)
        if kind == "number":
            kind = "high" if self.deviations[name][place] > 0 else "low"
        mean = self.shown(name, self.solution.segments[place].profile[name].mean)
        overall = self.shown(name, self.record.overall[name].mean)
        return self.say(f"portrait-{kind}", name=self.label(name), mean=mean, overall=overall)
