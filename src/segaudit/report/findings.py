"""What a result means, in sentences. Terminal, report and notebook all take theirs from here."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from segaudit.messages import Language, message
from segaudit.report.command import Paths, audit_command, fits_in_options
from segaudit.report.decision import DECISIONS, Decision, candidates, kind, outcome
from segaudit.report.delivered import how_made, segment_match
from segaudit.report.diagnosis import diagnosis_in_words
from segaudit.report.later import later_in_words, later_table
from segaudit.report.recipe import recipe_in_words
from segaudit.report.rules import on_borders, rules_in_words
from segaudit.result import (
    Destinations,
    Judgement,
    Record,
    Segment,
    Solution,
    Variant,
)

_CHOICE = ("read-all-columns", "left-out")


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
    def failing(self) -> list[Segment]:
        listed = self.record.judged.segments if self.record.judged else ()
        return [
            segment for segment in listed if segment.recovery < self.record.protocol.min_recovery
        ]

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
        reference, difference, say = judgement.reference, judgement.difference, self.say
        least = self.record.protocol.min_difference
        return {
            "weakest": self.recovery(judgement.weakest),
            "reference": "–" if reference is None else say.figure(reference),
            "difference": "–" if difference is None else say.figure(difference, least),
        }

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
    def details(self) -> list[str]:
        """What has to be read together with the verdict."""
        record, say = self.record, self.say
        sentences = [
            say("detail-reversed", name=v.name, verdict=v.verdict)
            for v in record.variants
            if v.reverses
        ]
        if record.dropped_rows:
            sentences.append(self._on_dropped())
        sentences += [say(note) for note in record.reading if note.code == "read-filled"]
        if record.judged:
            sentences += self._on_judged(record.judged)
        sentences += [*on_borders(record, say), *how_made(record, say)]
        if record.verdict is None:
            sentences.append(say("detail-open"))
        return sentences

    def _on_dropped(self) -> str:
        record, count = self.record, len(self.record.dropped_rows)
        return self.say(
            "detail-dropped" if record.dropped_value_share is None else "detail-dropped-value",
            count=count,
            share=count / (count + record.customers),
            value=record.protocol.value,
            value_share=record.dropped_value_share,
        )

    @property
    def choice(self) -> list[str]:
        """Which columns became variables and which did not, if the user named none."""
        return [self.say(note) for note in self.record.reading if note.code in _CHOICE]

    @property
    def reading(self) -> list[str]:
        notes = [note for note in self.record.reading if note.code not in _CHOICE]
        if later := self.record.later:
            notes += [message("in-later-file", file=later.source), *later.reading]
        return list(map(self.say, notes))

    def _on_judged(self, judged: Solution) -> Iterator[str]:
        say, protocol = self.say, self.record.protocol
        if judged.borderline and protocol.max_resamples:
            yield say("detail-on-threshold", flag=judged.flag, resamples=judged.resamples)
        elif judged.borderline:
            yield say("detail-unsettled", flag=judged.flag)
        elif judged.resamples > protocol.resamples:
            yield say("detail-settled", declared=protocol.resamples, resamples=judged.resamples)
        if self.failing:
            weakest = min(self.failing, key=lambda segment: segment.recovery)
            code = "detail-dissolves" if weakest.dissolved else "detail-blurs"
            yield say(code, name=weakest.name, count=weakest.dissolved, resamples=judged.resamples)
            yield self._on_segments("failing", self.failing)
            if holding := [each for each in judged.segments if each not in self.failing]:
                yield self._on_segments("holding", holding)
        if judged.reason in ("rules", "weak-segment"):
            return
        if judged.reason == "gap":
            yield say(
                "detail-gap-carries",
                **self.three(judged),
                threshold=say.threshold(protocol.min_difference),
            )
        if judged.pairs_without_gap is None:
            yield say("detail-no-space" if judged.within_ss is None else "detail-gap-abstains")
        elif pairs := self.pairs_without_gap:
            code = "detail-no-gap" if _short(pairs) else "detail-no-gap-many"
            yield say(code, pairs="; ".join(pairs), count=len(pairs), all=math.comb(judged.k, 2))

    def _on_segments(self, which: str, listed: list[Segment]) -> str:
        say, names = self.say, [segment.name for segment in listed]
        valued = listed[0].value_share is not None
        stake = say(
            "stake-value" if valued else "stake",
            size=sum(segment.size for segment in listed),
            share=sum(segment.value_share or 0 for segment in listed),
            value=self.record.protocol.value,
        )
        code = f"detail-{which}" if _short(names) else f"detail-{which}-many"
        return say(code, names=names, count=len(names), stake=stake)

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
        return rules_in_words(self.record, self.say)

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
        if reversing := [variant.name for variant in record.variants if variant.reverses]:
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
    def later_table(self) -> list[list[str]]:
        return later_table(self.record, self.say)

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
        say = self.say
        return [
            " ".join(
                [
                    say(
                        "seal-entry",
                        time=seal.time,
                        digest=seal.digest[:16],
                        recovery=say.threshold(seal.min_recovery),
                        difference=say.threshold(seal.min_difference),
                    ),
                    *map(say, seal.changes),
                ]
            )
            for seal in self.record.seals
        ]

    @property
    def scope(self) -> str:
        protocol, solutions = self.record.protocol, self.record.solutions
        return self.say(
            "scope" if solutions else "scope-not-audited",
            customers=self.record.customers,
            variables=len(protocol.variables),
            resamples=max((each.resamples for each in solutions), default=0),
            method=protocol.clusterer or f"{protocol.method}",
            preset=protocol.preset,
        )

    def flag(self, judgement: Judgement) -> str:
        return (
            self.say("flag-borderline", flag=judgement.flag)
            if judgement.borderline
            else judgement.flag
        )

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
        return [
            self.say(code, names=names, variables=self.record.protocol.variable_names)
            for code in (*codes, "may-ask", "may-scope")
        ]

    @property
    def forbidden(self) -> list[str]:
        codes = ["not-unstable"] if self.decision.vendor == "not-reproduced" else []
        codes += ["not-true-k", "not-structure", "not-value", "not-shop"]
        return [
            self.say(code) for code in codes + ["not-observed"] * self.record.protocol.synthetic
        ]
