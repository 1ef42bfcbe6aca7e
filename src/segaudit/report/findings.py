"""What a result means, in sentences. Terminal, report and notebook all take theirs from here."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from segaudit.messages import Language
from segaudit.report.command import audit_command, fits_in_options
from segaudit.report.delivered import how_made, segment_match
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
    # How commands name the data and the labels file; a record keeps no folders.
    paths: tuple[str, str | None] | None = None

    @cached_property
    def case(self) -> str:
        judged = self.record.judged
        if judged is None:
            return "open" if self.record.verdict is None else "not-reproduced"
        if self.record.verdict != f"PROPOSED_SEGMENTATION_{judged.flag}":
            return "rival"
        return "borderline" if judged.borderline else self.kind(judged)

    @staticmethod
    def kind(solution: Solution) -> str:
        if solution.flag != "STABLE":
            return solution.reason
        if solution.structure == "natural":
            return "natural"
        return "unchecked" if solution.pairs_without_gap is None else "cut"

    @property
    def tone(self) -> str:
        tones = {
            "weak-segment": "bad",
            "no-better-than-reference": "bad",
            "rival": "bad",
            "natural": "good",
            "cut": "good",
            "unchecked": "good",
        }
        return tones.get(self.case, "open")

    @property
    def failing(self) -> list[Segment]:
        listed = self.record.judged.segments if self.record.judged else ()
        return [
            segment for segment in listed if segment.recovery < self.record.protocol.min_recovery
        ]

    @property
    def headline(self) -> str:
        names = [segment.name for segment in self.failing]
        code = self.case
        if code == "weak-segment" and not _short(names):
            code = "weak-many"
        elif code == "weak-segment" and len(names) > 1:
            code = "weak-segments"
        if code == "not-reproduced" and self.record.protocol.inferred:
            code = "not-found"
        if code == "unchecked" and self.record.judged and self.record.judged.within_ss is None:
            code = "no-space"
        if code == "cut" and self.record.judged:
            k = self.record.judged.k
            code = (
                "cut"
                if len(self.record.judged.pairs_without_gap or ()) == math.comb(k, 2)
                else "partly-cut"
            )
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
            figures.append(
                Figure(
                    say(f"label-{name}"),
                    value,
                    say(code, threshold=say.threshold(thresholds.get(name, 0))),
                    met,
                )
            )
        return figures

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
        return [self.say(note) for note in self.record.reading if note.code not in _CHOICE]

    def _on_judged(self, judged: Solution) -> Iterator[str]:
        say, protocol = self.say, self.record.protocol
        if judged.borderline:
            code = "detail-settle" if judged.resamples_to_settle else "detail-never-settles"
            yield say(code, flag=judged.flag, resamples=judged.resamples_to_settle)
        if self.failing:
            weakest = min(self.failing, key=lambda segment: segment.recovery)
            code = "detail-dissolves" if weakest.dissolved else "detail-blurs"
            yield say(
                code, name=weakest.name, count=weakest.dissolved, resamples=protocol.resamples
            )
            if judged.failing_value_share is not None:
                names = [segment.name for segment in self.failing]
                yield say(
                    "detail-value" if _short(names) else "detail-value-many",
                    names=names,
                    share=judged.failing_value_share,
                    value=protocol.value,
                    size=sum(s.size for s in self.failing),
                )
            return
        if judged.reason == "rules":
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
        paths = self.paths or (record.source, record.labels_source)
        failed = record.delivered and not record.delivered.reproduced
        for recipe in record.delivered.recipes if record.delivered and failed else ():
            if recipe.consistent:
                adopted = record.protocol.with_recipe(recipe.settings).replace(find_recipe=False)
                words = recipe_in_words(adopted, self.say)
                # What options cannot say is found again by the search.
                if not fits_in_options(adopted):
                    adopted = record.protocol.replace(find_recipe=True)
                listed.append((words, audit_command(adopted, *paths)))
        return listed

    @property
    def next_steps(self) -> list[str]:
        code = "stable" if self.tone == "good" else "unstable" if self.tone == "bad" else self.case
        steps = [self.say(f"next-{code}")]
        stable = [s.k for s in self.record.solutions if s.flag == "STABLE" and not s.borderline]
        if stable and self.tone != "good":
            steps.append(self.say("next-candidates", ks=stable))
        return steps

    @property
    def vendor_note(self) -> str:
        record, say = self.record, self.say
        if record.judged is None:
            return say(f"vendor-{self.case}")
        request = self.case if self.case in ("rules", "rival") else self.tone
        figures = say(
            "vendor-figures-rules" if record.protocol.by_rules else "vendor-figures",
            k=record.proposed,
            resamples=record.protocol.resamples,
            **self.three(record.judged),
        )
        return f"{figures} {say(f'vendor-{request}-request')}"

    @property
    def status(self) -> list[str]:
        record, say = self.record, self.say
        marks = [say("status-synthetic")] if record.protocol.synthetic else []
        if record.exploratory:
            return [*marks, say("status-exploratory")]
        marks.append(
            say("status-sealed", time=record.seals[-1].time, digest=record.seals[-1].digest[:16])
        )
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
        protocol = self.record.protocol
        return self.say(
            "scope",
            customers=self.record.customers,
            variables=len(protocol.variables),
            resamples=protocol.resamples,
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
        return self.say("short-gap" if solution.reason == "gap" else f"short-{self.kind(solution)}")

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
        codes = ["not-unstable"] if self.case == "not-reproduced" else []
        codes += ["not-true-k", "not-structure", "not-value", "not-shop"]
        return [
            self.say(code) for code in codes + ["not-observed"] * self.record.protocol.synthetic
        ]
