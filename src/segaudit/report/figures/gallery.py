"""Which charts a result has. The report, `--figures` and notebooks all take theirs from here."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

from segaudit.messages import Language
from segaudit.report.figures import tracks
from segaudit.report.figures.canvas import LINE, SOFT, WIDE, Canvas, wrapped
from segaudit.report.figures.customer_map import Plane, map_chart, plane
from segaudit.report.figures.flow import moves_chart, splits_chart
from segaudit.report.figures.profiles import profiles_chart
from segaudit.report.later import MovesTable, moves_table
from segaudit.report.portraits import Portraits
from segaudit.result import Record, Solution
from segaudit.run import Rows

# These keep a chart readable and the report small; the JSON result holds everything.
MOST_VARIABLES, MOST_PROFILE_CELLS, MOST_IN_FLOW, MOST_FLOW_COLUMNS = 30, 900, 12, 9


class Svg(str):
    """The text of an SVG file. A notebook shows it as a picture."""

    def _repr_svg_(self) -> str:
        return str(self)


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    draw: Callable[[int], tuple[Canvas, float]]  # for a width: the drawing and its height

    def inline(self, width: int) -> str:
        canvas, height = self.draw(width)
        return canvas.finished(width, height, self.title)

    def standalone(self, note: str) -> Svg:
        (drawing, height), page, margin = self.draw(WIDE), Canvas.blank(), 16
        caption = wrapped(f"{self.caption} {note}", WIDE, 8)
        page.add("rect", width="100%", height="100%", fill="#fff")
        page.text(margin, 22, wrapped(self.title, WIDE, 1, 17)[0], font_size=16, font_weight=600)
        page.add("g", transform=f"translate({margin} 44)").element.extend(drawing.element)
        page.lines(margin, height + 54 + LINE * len(caption) / 2, caption, fill=SOFT)
        return Svg(page.finished(WIDE + 2 * margin, height + 66 + LINE * len(caption), self.title))


@dataclass(frozen=True)
class Gallery:
    record: Record
    rows: Rows | None
    say: Language

    @cached_property
    def featured(self) -> Solution | None:
        """The solution shown in full: the proposed one, or else the largest k that holds."""
        solutions = self.record.solutions
        if self.record.proposed or not solutions:
            return self.record.judged
        stable = [each for each in solutions if each.flag == "STABLE"]
        holding = [each for each in solutions if each.flag != "NOT_STABLE"]
        return (stable or holding or solutions[:1])[-1]

    @cached_property
    def portraits(self) -> dict[int, Portraits]:
        """By k, the featured one first."""
        ordered = sorted(self.record.solutions, key=lambda each: each is not self.featured)
        found, cells = dict[int, Portraits](), 0
        for solution in ordered:
            cells += solution.k * max(4, self.profiled_count(solution.k))
            if not found or cells <= MOST_PROFILE_CELLS:
                found[solution.k] = Portraits(self.record, solution, self.say)
        return found

    def profiled_count(self, k: int) -> int:
        return min(len(self.record.overall), MOST_VARIABLES, MOST_PROFILE_CELLS // k)

    @cached_property
    def moves(self) -> MovesTable | None:
        later = self.record.later
        if later is None or len(later.segments) > MOST_IN_FLOW:
            return None
        return moves_table(later, self.say)

    @cached_property
    def charts(self) -> dict[str, Chart]:
        record, say, found = self.record, self.say, self._tracks()
        for k, portraits in self.portraits.items():
            names = list(portraits.deviations)[: self.profiled_count(k)]
            caption = say("explain-profiles")
            if len(names) < len(record.overall):
                caption += " " + say("explain-shortened", count=len(names))
            if names:
                draw = partial(profiles_chart, portraits, names)
                found[f"profiles-{k}"] = Chart(say("title-profiles-at", k=k), caption, draw)
        if self.featured and self.rows and (shown := self._plane(self.featured.k, self.rows)):
            names = [segment.name for segment in self.featured.segments]
            draw = partial(map_chart, shown, names, say)
            found["map"] = Chart(say("title-map"), self._on(shown), draw)
        if splits := [each for each in record.splits if each.next_k <= MOST_IN_FLOW]:
            draw = partial(splits_chart, record, splits[: MOST_FLOW_COLUMNS - 1], say)
            caption = say("explain-splits", threshold=say.threshold(record.protocol.min_recovery))
            found["splits"] = Chart(say("title-splits"), caption, draw)
        if self.moves:
            draw = partial(moves_chart, self.moves, say)
            found["later"] = Chart(say("title-later"), say("explain-moves"), draw)
        return found

    def _plane(self, k: int, rows: Rows) -> Plane | None:
        names = {
            name: self.portraits[k].label(name) for name in self.record.protocol.variable_names
        }
        return plane(rows, rows.partitions[k], names, self.say)

    def _on(self, shown: Plane) -> str:
        is_whole = shown.variance_share > 0.995
        sentences = [
            self.say("explain-map", dots=len(shown.labels), all=self.record.customers),
            self.say("map-whole" if is_whole else "map-part", share=shown.variance_share),
        ]
        if any(axis.is_compressed for axis in shown.axes):
            sentences.append(self.say("map-compressed"))
        if self.featured and len(set(shown.labels)) < self.featured.k:
            sentences.append(self.say("map-withheld"))
        return " ".join(sentences)

    def _tracks(self) -> dict[str, Chart]:
        record, say, least = self.record, self.say, self.record.protocol.min_recovery
        segments = self.featured.segments if self.featured else ()
        by_segment = [(each.name, say.figure(each.recovery, least)) for each in segments]
        by_k = [(say("title-k", k=s.k), say.figure(s.weakest, least)) for s in record.solutions]
        kinds = {
            "recovery": (by_segment, [tracks.bar(each.recovery, least) for each in segments]),
            "spread": (by_segment, [tracks.histogram(each, least) for each in segments]),
            "every-k": (by_k, tracks.of_solutions(record)),
        }
        threshold, found = say("explain-threshold", value=say.threshold(least)), {}
        for name, (labels, drawn) in kinds.items():
            if labels:
                caption, draw = say(f"explain-{name}"), partial(tracks.tracks_chart, labels, drawn)
                found[name] = Chart(say(f"title-{name}"), f"{caption} {threshold}", draw)
        return found

    def standalone(self) -> dict[str, Svg]:
        note = self.say("status-synthetic") if self.record.protocol.synthetic else ""
        return {name: chart.standalone(note) for name, chart in self.charts.items()}
