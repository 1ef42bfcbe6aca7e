"""What must be read with a verdict, and how near to it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from segaudit.messages import Language, Message, message
from segaudit.report.decision import flag_code
from segaudit.report.seals import earlier_tries
from segaudit.result import Record

MOST_ON_PAGE_ONE = 3
# With one of these, even a stable result may mean nothing.
_UNDOING = (
    "caution-answer-style",
    "caution-id",
    "caution-repeats-labels",
    "caution-dominant",
    "caution-copies-apart",
    "caution-level-shift",
    "caution-later-not-compared",
)


def _apart(listed: list[Message], code: str) -> tuple[list[dict[str, Any]], list[Message]]:
    """The values of the cautions with this code, and all other cautions."""
    own = [each.values for each in listed if each.code == code]
    return own, [each for each in listed if each.code != code]


def _one_on_answer_style(listed: list[Message]) -> list[Message]:
    styles, others = _apart(listed, "caution-answer-style")
    if not styles:
        return listed
    ks, least = [each["k"] for each in styles], min(each["share"] for each in styles)
    return [message("caution-answer-style", k=ks, share=math.floor(100 * least) / 100), *others]


def _one_on_small_segments(listed: list[Message]) -> list[Message]:
    small, others = _apart(listed, "caution-handful")
    if len(small) < 2:
        return listed
    ks, largest = sorted({each["k"] for each in small}), max(each["size"] for each in small)
    return [*others, message("caution-handfuls", k=ks, size=largest)]


@dataclass(frozen=True)
class Cautions:
    record: Record
    say: Language

    @cached_property
    def listed(self) -> list[Message]:
        """The result's cautions. What holds for several k or segments is said once."""
        return _one_on_small_segments(_one_on_answer_style(list(self.record.cautions)))

    @property
    def limits(self) -> list[str]:
        """What limits the verdict: variants, earlier tries, and customers dropped or filled in."""
        record, say = self.record, self.say
        sentences = [
            say("detail-reversed", name=f"choice-variants-{v.name}", flag=flag_code(v.verdict))
            for v in record.variants
            if v.reverses
        ]
        sentences += earlier_tries(record, say)
        if record.dropped_rows:
            sentences.append(self._on_dropped())
        return sentences + [say(note) for note in record.reading if note.code == "read-filled"]

    @cached_property
    def on_page_one(self) -> list[str]:
        undoing = [each for each in self.listed if each.code in _UNDOING][:MOST_ON_PAGE_ONE]
        return [*map(self.say, undoing), *self.limits]

    @property
    def further(self) -> list[str]:
        return [text for text in map(self.say, self.listed) if text not in self.on_page_one]

    def _on_dropped(self) -> str:
        record, count = self.record, len(self.record.dropped_rows)
        share = record.dropped_value_share
        return self.say(
            "detail-dropped-value" if share is not None and 0 <= share <= 1 else "detail-dropped",
            count=count,
            share=count / (count + record.customers),
            value=record.protocol.value,
            value_share=share,
        )
