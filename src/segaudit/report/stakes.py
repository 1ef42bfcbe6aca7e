"""The money and the customers that a verdict is about."""

from collections.abc import Sequence
from dataclasses import dataclass

from segaudit.limits import LEAST_SHOWN
from segaudit.messages import Language
from segaudit.numerics.rounding import significant
from segaudit.report.decision import decision, failing, fit_in_a_sentence
from segaudit.result import DeliveredSegment, Record, Segment

Segments = Sequence[Segment | DeliveredSegment]


@dataclass(frozen=True)
class Tile:
    label: str
    part: str
    whole: str
    share: float | None  # None where losses make a share meaningless


@dataclass(frozen=True)
class Stakes:
    record: Record
    say: Language

    @property
    def segments(self) -> Segments:
        judged, delivered = self.record.judged, self.record.delivered
        return judged.segments if judged else delivered.segments if delivered else ()

    def share_of(self, listed: Segments) -> float | None:
        """Of the value; None without one, or if a segment makes a loss."""
        if any(each.value_share is None or each.value_share < 0 for each in self.segments):
            return None
        whole = sum(each.value_share or 0 for each in self.segments)
        return sum(each.value_share or 0 for each in listed) / max(whole, 1.0)

    def amount_of(self, listed: Segments) -> str:
        """Empty without a value, and for too few customers."""
        total = self.record.total_value
        if total is None or sum(each.size for each in listed) < LEAST_SHOWN:
            return ""
        is_all = len(listed) == len(self.segments)
        amount = total if is_all else total * sum(each.value_share or 0 for each in listed)
        if all(each.size >= LEAST_SHOWN for each in self.segments):
            return self.say.amount(round(amount, 6))
        return f"≈\u00a0{self.say.amount(significant(amount, 2))}"

    @property
    def in_words(self) -> list[str]:
        """What fails and what holds, if anything fails."""
        failed = failing(self.record)
        held = [each for each in self.segments if each not in failed] if failed else []
        parts = ("failing", failed), ("holding", held)
        return [self._sentence(which, listed) for which, listed in parts if listed]

    def _sentence(self, which: str, listed: Segments) -> str:
        amount, share = self.amount_of(listed), self.share_of(listed)
        code = "stake" + "-amount" * bool(amount) + "-share" * (share is not None)
        size, value = sum(each.size for each in listed), self.record.protocol.value
        stake = self.say(code, size=size, amount=amount, share=share, value=value)
        names = [each.name for each in listed]
        code = f"detail-{which}" if fit_in_a_sentence(names) else f"detail-{which}-many"
        return self.say(code, names=names, count=len(names), stake=stake)

    @property
    def tiles(self) -> list[Tile]:
        """What is at stake: the failing segments, or all unless the verdict lets them be used."""
        record, say, decided = self.record, self.say, decision(self.record)
        if not (listed := failing(record) or self.segments):
            return []
        usable = decided.tone == "good" or decided.next_step == "bands"
        kind, size = "covered" if usable else "at-stake", sum(each.size for each in listed)
        whole = say("of-all", all=say.number(record.customers))
        tiles = [Tile(say(f"customers-{kind}"), say.number(size), whole, size / record.customers)]
        amount, share = self.amount_of(listed), self.share_of(listed)
        if record.total_value is not None and (amount or share is not None):
            label = say(f"value-{kind}", value=record.protocol.value)
            whole = say("of-all", all=self.amount_of(self.segments))
            tiles.insert(0, Tile(label, amount or say.percent(share or 0), whole, share))
        return tiles
