"""The three figures as they are shown: the weakest recovery, the reference and the difference."""

from dataclasses import dataclass

from segaudit.messages import Language
from segaudit.report.decision import flag_code
from segaudit.result import Interval, Judgement, Record, Solution


@dataclass(frozen=True)
class Figure:
    label: str
    value: str
    note: str
    met: bool | None  # None where no tick or cross would be true


@dataclass(frozen=True)
class Measures:
    record: Record
    say: Language

    def recovery(self, value: float) -> str:
        return self.say.figure(value, self.record.protocol.min_recovery)

    def interval(self, interval: Interval) -> str:
        return "–".join(map(self.recovery, interval or ()))

    def flag(self, judgement: Judgement) -> str:
        flag = flag_code(judgement.flag)
        return self.say("flag-borderline", flag=flag) if judgement.borderline else self.say(flag)

    def three(self, judgement: Judgement) -> dict[str, str]:
        """Rounded so that they subtract, and so that each stays on its side of its threshold."""
        protocol, weakest = self.record.protocol, judgement.weakest
        if judgement.reference is None or judgement.difference is None:
            return {"weakest": self.recovery(weakest), "reference": "–", "difference": "–"}

        def sides(recovery: float, lead: float) -> tuple[bool, bool]:
            return recovery >= protocol.min_recovery, lead >= protocol.min_difference

        for decimals in range(2, 13):
            one, other = round(weakest, decimals), round(judgement.reference, decimals)
            shown = {"weakest": one, "reference": other, "difference": round(one - other, decimals)}
            if sides(one, shown["difference"]) == sides(weakest, judgement.difference):
                break
        return {name: self.say.number(figure, decimals) for name, figure in shown.items()}

    @property
    def figures(self) -> list[Figure]:
        """Those of the proposed segments, each held against its threshold."""
        judged, say = self.record.judged, self.say
        if judged is None:
            return []
        notes = {"weakest": self._note(judged, "weakest", self.record.protocol.min_recovery)}
        if judged.reference is not None:
            notes["reference"] = say("note-reference"), None
            least = self.record.protocol.min_difference
            notes["difference"] = self._note(judged, "difference", least)
        shown = self.three(judged)
        return [Figure(say(f"label-{name}"), shown[name], *notes[name]) for name in notes]

    def _note(self, judged: Solution, name: str, threshold: float) -> tuple[str, bool | None]:
        met, interval = getattr(judged, name) >= threshold, getattr(judged, f"{name}_interval")
        shown = self.say.threshold(threshold)
        if not met and judged.reason in ("gap", "ceiling"):
            return self.say(f"note-{judged.reason}", threshold=shown), None
        if judged.borderline and interval and interval[0] < threshold <= interval[1]:
            return self.say("note-on-threshold", threshold=shown), None
        return self.say("note-met" if met else "note-missed", threshold=shown), met
