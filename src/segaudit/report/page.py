"""The report: one HTML file that asks nothing of the outside."""

import html
import re
from functools import cache

import jinja2
from markupsafe import Markup

from segaudit.messages import Language, printable
from segaudit.recipes.matching import LEAST_PER_SEGMENT
from segaudit.report import tables
from segaudit.report.command import Paths, audit_command
from segaudit.report.delivered import segment_match
from segaudit.report.figures import tracks
from segaudit.report.figures.canvas import NARROW, WIDE
from segaudit.report.figures.gallery import Gallery
from segaudit.report.findings import Findings
from segaudit.report.privacy import withheld
from segaudit.report.recipe import recipe_in_words
from segaudit.report.settings import settings_in_words
from segaudit.result import Record
from segaudit.run import Rows


def _with_options(sentence: str) -> Markup:
    """An option is set as code, so that no line ends after its dashes."""
    as_code = r'<code class="option">\g<0></code>'
    return Markup(re.sub(r"(?<!\S)--[a-z][a-z-]*", as_code, html.escape(sentence)))


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("segaudit.report"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    # Both are XML that was built element by element, so their text is escaped already.
    environment.filters["drawn"] = lambda canvas: Markup(canvas.markup())
    environment.filters["at_width"] = lambda chart, width: Markup(chart.inline(width))
    environment.filters["with_options"] = _with_options
    return environment


def report_page(record: Record, rows: Rows | None, say: Language) -> str:
    record = withheld(record)
    commands = {
        shell: printable(audit_command(record.protocol, Paths.of(record), shell == "windows"))
        for shell in ("posix", "windows")
    }
    return (
        _templates()
        .get_template("report.html")
        .render(
            record=record,
            protocol=record.protocol,
            say=say,
            findings=Findings(record, say),
            recipe=recipe_in_words(record.protocol, say),
            segment_match=segment_match,
            least_reproduced=LEAST_PER_SEGMENT,
            gallery=Gallery(record, rows, say),
            tables=tables,
            tracks=tracks,
            widths={"wide": WIDE, "narrow": NARROW},
            settings=settings_in_words(record.protocol, say),
            commands=commands,
        )
    )
