"""Why segments have their flag, in sentences."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from segaudit.messages import Language
from segaudit.report.decision import failing, fit_in_a_sentence, flag_code, kind, outcome
from segaudit.report.measures import Measures
from segaudit.report.rules import on_borders
from segaudit.result import Destinations, Record, Solution

MOST_DESTINATIONS = 6


@dataclass(frozen=True)
class Reasons:
    record: Record
    say: Language

    @property
    def for_verdict(self) -> list[str]:
        record, judged = self.record, self.record.judged
        if record.verdict is None:
            return [self.say("detail-open")]
        own = [*self._on_close_call(judged), *self._on_gaps(judged)] if judged else []
        return [*own, *on_borders(record, self.say)]

    @property
    def on_weakest(self) -> list[str]:
        weakest = min(failing(self.record), key=lambda segment: segment.recovery, default=None)
        if weakest is None:
            return []
        code = "detail-dissolves" if weakest.dissolved else "detail-blurs"
        counts = {"count": weakest.dissolved, "resamples": len(weakest.scores)}
        return [self.say(code, name=weakest.name, **counts)]

    @property
    def on_diagnosis(self) -> str:
        """How to read its tries; empty if there were none."""
        if not (self.record.diagnosis and self.record.judged):
            return ""
        weakest = Measures(self.record, self.say).recovery(self.record.judged.weakest)
        return self.say("explain-diagnosis", weakest=weakest)

    def _on_close_call(self, judged: Solution) -> Iterator[str]:
        say, declared, flag = self.say, self.record.protocol.resamples, flag_code(judged.flag)
        if judged.borderline and self.record.protocol.pursues(judged.k):
            yield say("detail-on-threshold", flag=flag, resamples=judged.resamples)
        elif judged.borderline:
            yield say("detail-unsettled", flag=flag)
        elif judged.resamples > declared:
            yield say("detail-settled", declared=declared, resamples=judged.resamples)

    def _on_gaps(self, judged: Solution) -> Iterator[str]:
        say = self.say
        if judged.reason in ("rules", "weak-segment"):
            return
        if judged.reason == "gap":
            threshold = say.threshold(self.record.protocol.min_difference)
            figures = Measures(self.record, say).three(judged)
            yield say("detail-gap-carries", threshold=threshold, **figures)
        elif judged.pairs_without_gap is None:
            yield say("detail-no-space" if judged.within_ss is None else "detail-gap-abstains")
        elif pairs := self.pairs_without_gap:
            code = "detail-no-gap" if fit_in_a_sentence(pairs) else "detail-no-gap-many"
            yield say(code, pairs="; ".join(pairs), count=len(pairs), all=math.comb(judged.k, 2))

    @property
    def pairs_without_gap(self) -> list[str]:
        """Of the proposed segments, if all come back."""
        judged = self.record.judged
        pairs = judged.pairs_without_gap if judged and not failing(self.record) else None
        return [self.say.format_field(pair, "q&") for pair in pairs or ()]

    def in_short(self, solution: Solution) -> str:
        if solution is self.record.judged and outcome(self.record) == "threshold":
            return self.say("short-threshold")
        if solution.reason == "no-better-than-reference" and (solution.difference or 0) < 0:
            return self.say("short-below-reference")
        return self.say(f"short-{kind(solution)}")

    def went(self, destinations: Destinations) -> str:
        parts = [
            (destinations.stay, "went-stay", ""),
            (destinations.split_off, "went-split", ""),
            (destinations.unassigned, "went-nowhere", ""),
            *((share, "went-to", name) for name, share in destinations.segments.items()),
        ]
        largest = sorted(parts, reverse=True)[:MOST_DESTINATIONS]
        return "; ".join(
            self.say(code, share=share, name=name) for share, code, name in largest if share >= 0.01
        )
