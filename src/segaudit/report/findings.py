"""What a result means, in sentences. Terminal, report and notebook all take theirs from here."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from segaudit.messages import Language, Message, message
from segaudit.recipes.matching import LEAST_PER_SEGMENT
from segaudit.report.command import Paths, audit_command, fits_in_options
from segaudit.report.decision import DECISIONS, Decision, candidates, flag_code, kind, outcome
from segaudit.report.delivered import how_made, segment_match
from segaudit.report.diagnosis import diagnosis_in_words
from segaudit.report.later import later_in_words
from segaudit.report.recipe import recipe_in_words
from segaudit.report.rules import on_borders, rules_in_words
from segaudit.report.seals import earlier_tries, seals_in_words
from segaudit.report.stakes import Stakes
from segaudit.result import (
    Destinations,
    Judgement,
    Record,
    Segment,
    Solution,
    Variant,
)

_CHOICE = ("read-all-columns", "left-out")
_ROUTINE = (
    *("read-text", "read-sheet", "read-parquet", "read-spss", "read-sas", "read-memory"),
    *("read-decimal-point", "read-decimal-comma", "read-titles", "read-answers", "read-account"),
    *("read-filled", "read-empty-rows"),
)
MOST_ON_PAGE_ONE = 3
# With one of these, even a stable result may mean nothing.
_UNDOING = (
    *("caution-answer-style", "caution-id", "caution-repeats-labels", "caution-dominant"),
    *("caution-copies-apart", "caution-level-shift", "caution-later-not-compared"),
)


def _short(names: list[str]) -> bool:
    """Few and short enough to stand in a sentence."""
    return len(names) <= 4 and sum(map(len, names)) <= 80


@dataclass(frozen=True)
class Figure:
    label: str
    value: str
    note: str
    met: bool | None


@dataclass(frozen=True)
class Findings:
    record: Record
    say: Language
    paths: Paths | None = None
    least_reproduced = LEAST_PER_SEGMENT

    @cached_property
    def case(self) -> str:
        return outcome(self.record)

    @property
    def decision(self) -> Decision:
        return DECISIONS[self.case]

    @property
    def tone(self) -> str:
        return self.decision.tone

    @property
    def stakes(self) -> Stakes:
        return Stakes(self.record, self.say)

    @property
    def failing(self) -> list[Segment]:
        return self.stakes.failing

    @property
    def headline(self) -> str:
        names = [segment.name for segment in self.failing]
        code = self.decision.headline
        if code == "weak-segment" and not _short(names):
            code = "weak-many"
        elif code == "weak-segment" and len(names) > 1:
            code = "weak-segments"
        return self.say(f"headline-{code}", k=self.record.proposed, names=names, count=len(names))

    def recovery(self, value: float) -> str:
        return self.say.figure(value, self.record.protocol.min_recovery)

    def three(self, judgement: Judgement) -> dict[str, str]:
        """Rounded so that they subtract, and so that each stays on its side of its threshold."""
        reference, difference, protocol = (
            judgement.reference,
            judgement.difference,
            self.record.protocol,
        )
        if reference is None or difference is None:
            return {
                "weakest": self.recovery(judgement.weakest),
                "reference": "–",
                "difference": "–",
            }

        def sides(weakest: float, lead: float) -> tuple[bool, bool]:
            return weakest >= protocol.min_recovery, lead >= protocol.min_difference

        for decimals in range(2, 13):
            one, other = round(judgement.weakest, decimals), round(reference, decimals)
            shown = {"weakest": one, "reference": other, "difference": round(one - other, decimals)}
            if sides(one, shown["difference"]) == sides(judgement.weakest, difference):
                break
        return {name: self.say.number(figure, decimals) for name, figure in shown.items()}

    @property
    def figures(self) -> list[Figure]:
        judged, protocol, say = self.record.judged, self.record.protocol, self.say
        if judged is None:
            return []
        thresholds = {"weakest": protocol.min_recovery, "difference": protocol.min_difference}
        figures = []
        for name, value in self.three(judged).items():
            if getattr(judged, name) is None:
                continue
            met = getattr(judged, name) >= thresholds[name] if name in thresholds else None
            code = {None: "note-reference", True: "note-met", False: "note-missed"}[met]
            if met is False and judged.reason in ("gap", "ceiling"):
                code, met = f"note-{judged.reason}", None
            elif judged.borderline and self._straddles(judged, name, thresholds.get(name)):
                code, met = "note-on-threshold", None
            figures.append(
                Figure(
                    say(f"label-{name}"),
                    value,
                    say(code, threshold=say.threshold(thresholds.get(name, 0))),
                    met,
                )
            )
        return figures

    @staticmethod
    def _straddles(judged: Solution, name: str, threshold: float | None) -> bool:
        interval = getattr(judged, f"{name}_interval", None)
        return bool(interval and threshold is not None and interval[0] < threshold <= interval[1])

    @property
    def alerts(self) -> list[str]:
        """What limits the verdict, and must be read with it."""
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
    def cautions(self) -> list[Message]:
        """One on answer style stands for all k."""
        listed = self.record.cautions
        others = [each for each in listed if each.code != "caution-answer-style"]
        if not (styles := [each.values for each in listed if each not in others]):
            return others
        ks, least = [each["k"] for each in styles], min(each["share"] for each in styles)
        return [message("caution-answer-style", k=ks, share=math.floor(100 * least) / 100), *others]

    @cached_property
    def warnings(self) -> list[str]:
        """The cautions that can undo the result, and the alerts."""
        undoing = [each for each in self.cautions if each.code in _UNDOING][:MOST_ON_PAGE_ONE]
        return [*map(self.say, undoing), *self.alerts]

    @property
    def other_cautions(self) -> list[str]:
        return [text for text in map(self.say, self.cautions) if text not in self.warnings]

    @property
    def stake(self) -> list[str]:
        if not (self.failing and self.record.judged):
            return []
        holding = [each for each in self.record.judged.segments if each not in self.failing]
        pairs = ("failing", self.failing), ("holding", holding)
        return [self._on_segments(which, listed) for which, listed in pairs if listed]

    @property
    def main_reasons(self) -> list[str]:
        record, say = self.record, self.say
        sentences = list(self._on_flag(record.judged)) if record.judged else []
        sentences += [*on_borders(record, say), *how_made(record, say)]
        return sentences + [say("detail-open")] * (record.verdict is None)

    @property
    def reasons(self) -> list[str]:
        judged = self.record.judged
        return [
            *([self._on_weakest(judged)] if judged and self.failing else []),
            *self.main_reasons,
        ]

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

    @property
    def choice(self) -> list[str]:
        """Which columns became variables and which did not, if the user named none."""
        return [self.say(note) for note in self.record.reading if note.code in _CHOICE]

    @property
    def reading(self) -> list[str]:
        notes = [note for note in self.record.reading if note.code not in _CHOICE]
        if later := self.record.later:
            notes += [message("in-later-file", file=self.say.source(later.source)), *later.reading]
        return [text if text[-1] in ".:" else f"{text}." for text in map(self.say, notes)]

    @property
    def notable_reading(self) -> list[str]:
        """Without what only confirms that the file was read as anyone would expect."""
        later = self.record.later.reading if self.record.later else ()
        own, other = (
            [n for n in notes if n.code not in (*_CHOICE, *_ROUTINE)]
            for notes in (self.record.reading, later)
        )
        if other and self.record.later:
            own += [
                message("in-later-file", file=self.say.source(self.record.later.source)),
                *other,
            ]
        return [self.say(note) for note in own if not note.code.startswith(("rfm-", "ledger-"))]

    def _on_flag(self, judged: Solution) -> Iterator[str]:
        say, protocol, flag = self.say, self.record.protocol, flag_code(judged.flag)
        if judged.borderline and protocol.max_resamples:
            yield say("detail-on-threshold", flag=flag, resamples=judged.resamples)
        elif judged.borderline:
            yield say("detail-unsettled", flag=flag)
        elif judged.resamples > protocol.resamples:
            yield say("detail-settled", declared=protocol.resamples, resamples=judged.resamples)
        if judged.reason == "gap":
            yield say(
                "detail-gap-carries",
                **self.three(judged),
                threshold=say.threshold(protocol.min_difference),
            )
        if judged.reason in ("rules", "weak-segment"):
            return
        if judged.pairs_without_gap is None:
            yield say("detail-no-space" if judged.within_ss is None else "detail-gap-abstains")
        elif pairs := self.pairs_without_gap:
            code = "detail-no-gap" if _short(pairs) else "detail-no-gap-many"
            yield say(code, pairs="; ".join(pairs), count=len(pairs), all=math.comb(judged.k, 2))

    def _on_weakest(self, judged: Solution) -> str:
        weakest = min(self.failing, key=lambda segment: segment.recovery)
        code = "detail-dissolves" if weakest.dissolved else "detail-blurs"
        return self.say(
            code, name=weakest.name, count=weakest.dissolved, resamples=judged.resamples
        )

    def _on_segments(self, which: str, listed: list[Segment]) -> str:
        names = [segment.name for segment in listed]
        code = f"detail-{which}" if _short(names) else f"detail-{which}-many"
        return self.say(code, names=names, count=len(names), stake=self.stakes.in_words(listed))

    @property
    def pairs_without_gap(self) -> list[str]:
        judged = self.record.judged
        pairs = judged.pairs_without_gap if judged and not self.failing else None
        return [self.say.format_field(pair, "q&") for pair in pairs or ()]

    def reproduced(self, value: float) -> str:
        assert self.record.delivered
        return segment_match(self.record.delivered, value, self.say)

    @property
    def rules(self) -> list[str]:
        return rules_in_words(
            self.record.protocol, self.record.borders.cuts if self.record.borders else {}, self.say
        )

    @property
    def own_recipe(self) -> str:
        return recipe_in_words(self.record.protocol, self.say)

    @cached_property
    def recipes(self) -> list[tuple[str, str]]:
        """The recipes that are consistent with the labels, each with its command."""
        record, listed = self.record, []
        paths = self.paths or Paths.of(record)
        failed = record.delivered and not record.delivered.reproduced
        for recipe in record.delivered.recipes if record.delivered and failed else ():
            if recipe.consistent:
                adopted = record.protocol.with_recipe(recipe.settings).replace(find_recipe=False)
                words = recipe_in_words(adopted, self.say)
                # What options cannot say is found again by the search.
                if not fits_in_options(adopted):
                    adopted = record.protocol.replace(find_recipe=True)
                listed.append((words, audit_command(adopted, paths)))
        return listed

    @property
    def next_steps(self) -> list[str]:
        record, say = self.record, self.say
        steps = [say(f"next-{self.decision.next_step}")]
        if reversing := [f"choice-variants-{v.name}" for v in record.variants if v.reverses]:
            steps.append(say("next-reversed", names=reversing))
        if self.decision.next_step in ("unstable", "threshold"):
            steps.append(say("next-diagnosed" if record.diagnosis else "next-diagnose"))
        if (others := candidates(record)) and self.tone != "good":
            steps.append(say("next-candidates", ks=others))
        return steps

    @property
    def vendor_note(self) -> str:
        record, request = self.record, self.say(f"vendor-{self.decision.vendor}")
        if record.judged is None:
            return request
        figures = self.say(
            "vendor-figures-rules" if record.protocol.by_rules else "vendor-figures",
            k=record.proposed,
            resamples=record.judged.resamples,
            **self.three(record.judged),
        )
        return f"{figures} {request}"

    @property
    def later(self) -> list[str]:
        return later_in_words(self.record, self.say)

    @property
    def diagnosis(self) -> list[str]:
        return diagnosis_in_words(self.record, self.say)

    @property
    def status(self) -> list[str]:
        record, say = self.record, self.say
        marks = [say("status-synthetic")] if record.protocol.synthetic else []
        if record.exploratory:
            return [*marks, say("status-exploratory")]
        marks.append(
            say("status-sealed", time=record.seals[-1].time, digest=record.seals[-1].digest[:16])
        )
        if record.later and not record.later.sealed:
            marks.append(say("status-later-unsealed"))
        if len(record.seals) > 1:
            marks.append(say("status-resealed", count=len(record.seals) - 1))
        return marks

    @property
    def seals(self) -> list[str]:
        return seals_in_words(self.record, self.say)

    @property
    def scope(self) -> str:
        protocol, solutions = self.record.protocol, self.record.solutions
        return self.say(
            "scope" if solutions else "scope-not-audited",
            customers=self.record.customers,
            variables=len(protocol.variables),
            resamples=max((each.resamples for each in solutions), default=0),
            method=self.say(f"choice-method-{protocol.method}"),
        )

    def flag(self, judgement: Judgement) -> str:
        flag = flag_code(judgement.flag)
        return self.say("flag-borderline", flag=flag) if judgement.borderline else self.say(flag)

    def in_short(self, solution: Solution) -> str:
        if solution is self.record.judged and self.case == "threshold":
            return self.say("short-threshold")
        if solution.reason == "no-better-than-reference" and (solution.difference or 0) < 0:
            return self.say("short-below-reference")
        return self.say(f"short-{kind(solution)}")

    def interval(self, segment: Segment) -> str:
        return "–".join(map(self.recovery, segment.interval)) if segment.interval else ""

    def variant(self, variant: Variant) -> str:
        return self.say(f"variant-{variant.name}", **variant.parameters)

    def went(self, destinations: Destinations) -> str:
        parts = [
            (destinations.stay, "went-stay", ""),
            (destinations.split_off, "went-split", ""),
            (destinations.unassigned, "went-nowhere", ""),
        ]
        parts += [(share, "went-to", name) for name, share in destinations.segments.items()]
        largest = sorted(parts, reverse=True)[:6]
        return "; ".join(
            self.say(code, share=share, name=name) for share, code, name in largest if share >= 0.01
        )

    @property
    def allowed(self) -> list[str]:
        """What a reader may conclude from this result."""
        codes = ["may-decline"] if self.tone == "bad" else []
        names = [segment.name for segment in self.failing]
        if names:
            codes.append("may-name" if _short(names) else "may-name-many")
        if self.record.solutions:
            codes.append("may-publish")
        if any(solution.flag == "STABLE" for solution in self.record.solutions):
            codes.append("may-keep")
        return [self.say(code, names=names) for code in (*codes, "may-ask", "may-scope")]

    @property
    def forbidden(self) -> list[str]:
        codes = ["not-unstable"] if self.decision.vendor == "not-reproduced" else []
        codes += ["not-true-k", "not-structure", "not-value", "not-shop"]
        return [
            self.say(code) for code in codes + ["not-observed"] * self.record.protocol.synthetic
        ]
