"""The report: one HTML file that asks nothing of the outside."""

import json
from functools import cache

import jinja2
from markupsafe import Markup

from segaudit.messages import Language, printable
from segaudit.report import charts
from segaudit.report.command import Paths, audit_command
from segaudit.report.figures.flow import moves_chart
from segaudit.report.findings import Findings
from segaudit.report.later import moves_table
from segaudit.result import Record, Solution
from segaudit.run import Rows

# These keep the file under 1 MB; the JSON result holds everything.
MOST_SEGMENTS, MOST_PROFILE_CELLS, MOST_SPLITS, NOTABLE_SPLIT = 60, 4000, 11, 0.05


@cache
def _templates() -> jinja2.Environment:
    loader = jinja2.PackageLoader("segaudit.report")
    return jinja2.Environment(
        loader=loader,
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )


def _in_detail(record: Record) -> list[Solution]:
    if record.judged:
        return [record.judged]
    return [
        s
        for place, s in enumerate(record.solutions)
        if sum(e.k for e in record.solutions[: place + 1]) <= MOST_SEGMENTS
    ]


def _splits(record: Record, say: Language) -> list[tuple[int, int, list[tuple[str, str]]]]:
    """For each step in k and each segment, where its members are at the next k."""
    steps = []
    for split in record.splits[:MOST_SPLITS]:
        lines = []
        for segment, counts in zip(record[split.k].segments, split.counts, strict=True):
            shares = [
                (count / segment.size, to.name)
                for count, to in zip(counts, record[split.next_k].segments, strict=True)
            ]
            parts = [
                say("went-to", share=share, name=name)
                for share, name in sorted(shares, reverse=True)
                if share >= NOTABLE_SPLIT
            ]
            lines.append((segment.name, "; ".join(parts)))
        steps.append((split.k, split.next_k, lines))
    return steps


def report_page(record: Record, rows: Rows | None, say: Language) -> str:
    protocol, detailed = record.protocol, _in_detail(record)
    settings = protocol.model_dump(mode="json", exclude={"variables", "rules", "rivals"})
    moves = (
        moves_table(record.later, say)
        if record.later and len(record.later.segments) <= 12
        else None
    )
    return (
        _templates()
        .get_template("report.html")
        .render(
            record=record,
            protocol=protocol,
            findings=Findings(record, say),
            say=say,
            moves=moves,
            figure=lambda name: moves and Markup(moves_chart(moves, say, 820)),
            detailed=detailed,
            profiled=list(record.overall)[
                : MOST_PROFILE_CELLS // max(1, sum(s.k for s in detailed))
            ],
            units={variable.name: variable.unit for variable in protocol.variables},
            histogram=charts.histogram,
            map=rows and charts.customer_map(rows),
            map_size=(charts.MAP_WIDTH, charts.MAP_HEIGHT),
            splits=_splits(record, say),
            settings={
                name: json.dumps(value, ensure_ascii=False).strip('"')
                for name, value in settings.items()
                if value not in (None, "", [])
            },
            command=printable(audit_command(protocol, Paths.of(record))),
        )
    )
