"""The result as plain text, for terminals and `repr`. It knows no markup."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence

from segaudit.messages import Language, printable
from segaudit.report.command import Paths
from segaudit.report.findings import Findings
from segaudit.result import Record, Reproduction, Solution

WIDTH = 96


def summary(record: Record, say: Language, width: int = WIDTH, paths: Paths | None = None) -> str:
    findings = Findings(record, say, paths)

    def wrapped(sentences: Iterable[str], bullet: str = "") -> list[str]:
        wrapper = textwrap.TextWrapper(
            max(40, width),
            bullet,
            " " * len(bullet),
            break_on_hyphens=False,
            break_long_words=False,
        )
        return [wrapper.fill(sentence) for sentence in sentences]

    def section(title: str, lines: list[str]) -> list[str]:
        return [say(title), *lines] if lines else []

    tries = findings.diagnosis
    blocks = [
        [*wrapped([findings.headline]), *([record.verdict] if record.verdict else [])],
        wrapped(findings.choice),
        _table(
            [[figure.label, figure.value, figure.note] for figure in findings.figures],
            "<><",
            headed=False,
        ),
        wrapped([*findings.details, *findings.status]),
        wrapped([" ".join(findings.later)] if record.later else []),
        _table(findings.later_table, "<>>>>>"),
        _delivered(record.delivered, findings)
        if record.delivered and not record.delivered.reproduced
        else [],
        section(
            "title-recipes",
            [f"  {text}\n    {printable(command)}" for text, command in findings.recipes],
        ),
        section("title-rules", wrapped(findings.rules, "  - ")),
        _every_k(findings),
        *(_segments(solution, findings) for solution in record.solutions),
        section("title-variants", _variants(findings)),
        section("title-diagnosis", [*wrapped(tries[:1], "  "), *wrapped(tries[1:], "  - ")]),
        section("title-cautions", wrapped(map(say, record.cautions), "  - ")),
        section("title-next", wrapped(findings.next_steps, "  - ")),
        section(
            "title-vendor",
            wrapped([findings.vendor_note] * (findings.decision.vendor == "not-reproduced"), "  "),
        ),
        section("title-seals", wrapped(findings.seals if len(record.seals) > 1 else [], "  - ")),
        wrapped([" ".join([findings.scope, *findings.reading])]),
    ]
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _table(rows: Sequence[Sequence[str]], alignment: str, headed: bool = True) -> list[str]:
    """Columns that are empty below their heading are left out."""
    columns = [
        [format(cell, f"{side}{max(map(len, column))}") for cell in column]
        for side, column in zip(
            alignment, zip(*[map(printable, row) for row in rows], strict=True), strict=False
        )
        if any(column[1:] if headed else column)
    ]
    return ["  " + "  ".join(cells).rstrip() for cells in zip(*columns, strict=True)]


def _heads(findings: Findings, *names: str) -> list[str]:
    return [findings.say(f"head-{name}") for name in names]


def _every_k(findings: Findings) -> list[str]:
    rows = [
        [str(s.k), *findings.three(s).values(), findings.flag(s), findings.in_short(s)]
        for s in findings.record.solutions
    ]
    return _table(
        [["k", *_heads(findings, "weakest", "reference", "difference", "flag", "meaning")], *rows],
        ">>>><<",
    )


def _segments(solution: Solution, findings: Findings) -> list[str]:
    say = findings.say

    def rows() -> Iterator[list[str]]:
        yield _heads(findings, "segment", "customers", "value", "recovery", "interval", "dissolved")
        for s in solution.segments:
            value = "" if s.value_share is None else say.percent(s.value_share)
            dissolved = say("out-of", count=s.dissolved, all=len(s.scores))
            yield [
                s.name,
                say.number(s.size),
                value,
                findings.recovery(s.recovery),
                findings.interval(s),
                dissolved,
            ]

    title = say(
        "title-proposed-k" if solution.k == findings.record.proposed else "title-k", k=solution.k
    )
    return [f"{title}: {findings.flag(solution)}", *_table(list(rows()), "<>>>>>")]


def _delivered(delivered: Reproduction, findings: Findings) -> list[str]:
    rows = [
        [s.name, findings.say.number(s.size), findings.reproduced(s.reproduced)]
        for s in delivered.segments
    ]
    return _table([_heads(findings, "segment", "customers", "reproduced"), *rows], "<>>")


def _variants(findings: Findings) -> list[str]:
    lines = []
    for figure in ("weakest", "index"):  # the Rand index scores a whole partition, no segment
        rows = [
            [variant.name, str(each.k), *findings.three(each).values(), findings.flag(each)]
            for variant in findings.record.variants
            for each in variant.solutions
            if (variant.name == "ari") == (figure == "index")
        ]
        heads = _heads(findings, figure, "reference", "difference", "flag")
        lines += _table([[*_heads(findings, "variant"), "k", *heads], *rows], "<>>>><")
    return lines
