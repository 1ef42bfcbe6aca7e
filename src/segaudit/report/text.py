"""The result as plain text, for terminals and `repr`. It knows no markup."""

import textwrap
from collections.abc import Iterable, Iterator

from segaudit.messages import Language, printable
from segaudit.report import tables
from segaudit.report.command import Paths
from segaudit.report.findings import Findings
from segaudit.result import Record, Solution

WIDTH, MOST_RULES = 96, 8


def summary(
    record: Record,
    say: Language,
    width: int = WIDTH,
    paths: Paths | None = None,
    full: bool = False,
) -> str:
    """One screen: the verdict, the proposed segments and a line for each k; or all, if `full`."""
    findings = Findings(record, say, paths)

    def wrapped(sentences: Iterable[str], bullet: str = "") -> list[str]:
        wrapper = textwrap.TextWrapper(
            max(40, width),
            initial_indent=bullet,
            subsequent_indent=" " * len(bullet),
            break_on_hyphens=False,
            break_long_words=False,
        )
        return [wrapper.fill(sentence) for sentence in sentences if sentence]

    def section(title: str, lines: list[str]) -> list[str]:
        return [say(title), *lines] if lines else []

    advice, delivered = findings.advice, record.delivered
    tries = [
        f"{what}: {figure}, {outcome}." for what, figure, outcome in tables.diagnosis(findings)[1:]
    ]
    reasons = [
        *findings.stakes.in_words,
        *findings.cautions.limits,
        *(findings.reasons.on_weakest if full else []),
        *findings.reasons.for_verdict,
        *findings.how_made,
        *findings.choice,
    ]
    unmatched = tables.delivered(findings, delivered) if delivered and not record.judged else []
    recipes = [f"  {text}\n    {printable(command)}" for text, command in findings.other_recipes]
    rules = [*findings.scores, *findings.rules]
    reading = findings.reading if full else findings.notable_reading
    blocks = [
        [*wrapped([advice.headline]), *([record.verdict] if record.verdict else [])],
        wrapped([" ".join(reasons)]),
        _figures(findings),
        _table(unmatched, "<>>"),
        section("title-recipes", recipes),
        section(
            "title-rules-in-order",
            wrapped(rules if full or len(rules) <= MOST_RULES else [], "  - "),
        ),
        *(_segments(findings, s, full) for s in record.solutions if full or s is record.judged),
        _every_k(findings) if len(record.solutions) > bool(record.judged) or full else [],
        [*wrapped([" ".join(findings.later)]), *_table(tables.later(findings), "<>>>>>")],
        section("title-variants", list(_variants(findings))),
        section(
            "title-diagnosis",
            [*wrapped([findings.reasons.on_diagnosis], "  "), *wrapped(tries, "  - ")],
        ),
        section("title-cautions", wrapped(map(say, findings.cautions.listed), "  - ")),
        section("title-next", wrapped(advice.next_steps, "  - ")),
        section("title-vendor", wrapped([advice.vendor_note] if unmatched else [], "  ")),
        section("title-seals", wrapped(findings.seals if len(record.seals) > 1 else [], "  - ")),
        wrapped([" ".join([*findings.status, findings.scope, *reading])]),
    ]
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _table(lines: tables.Lines, alignment: str, headed: bool = True) -> list[str]:
    """Columns that are empty below their heading are left out."""
    cells = zip(*[map(printable, line) for line in lines], strict=True)
    columns = [
        [format(cell, f"{side}{max(map(len, column))}") for cell in column]
        for side, column in zip(alignment, cells, strict=False)
        if any(column[1:] if headed else column)
    ]
    return ["  " + "  ".join(line).rstrip() for line in zip(*columns, strict=True)]


def _figures(findings: Findings) -> list[str]:
    lines = [[each.label, each.value, each.note] for each in findings.measures.figures]
    return _table(lines, "<><", headed=False)


def _every_k(findings: Findings) -> list[str]:
    solutions = findings.record.solutions
    meanings = [findings.say("head-meaning"), *map(findings.reasons.in_short, solutions)]
    lines = zip(tables.judgements(findings, solutions), meanings, strict=True)
    return _table([[*line, meaning] for line, meaning in lines], ">>>><<")


def _segments(findings: Findings, solution: Solution, titled: bool) -> list[str]:
    code = "title-proposed-k" if solution is findings.record.judged else "title-k"
    title = [f"{findings.say(code, k=solution.k)}: {findings.measures.flag(solution)}"] * titled
    return [*title, *_table(tables.segments(findings, solution), "<>>>>>")]


def _variants(findings: Findings) -> Iterator[str]:
    for figure in ("weakest", "index"):  # the Rand index scores a whole partition, no segment
        own = [v for v in findings.record.variants if (v.name == "ari") == (figure == "index")]
        names = [findings.say("head-variant"), *(v.name for v in own for _ in v.solutions)]
        lines = tables.judgements(findings, [each for v in own for each in v.solutions], figure)
        yield from _table(
            [[name, *line] for name, line in zip(names, lines, strict=True)], "<>>>><"
        )
