"""Tables that terminal and report share: the headings, and then lines of text."""

from collections.abc import Sequence

from segaudit.report.findings import Findings
from segaudit.report.later import MovesTable
from segaudit.report.portraits import Portraits
from segaudit.result import Judgement, Solution

Lines = list[list[str]]


def _heads(findings: Findings, *names: str) -> list[str]:
    return [findings.say(f"head-{name}") for name in names]


def judgements(findings: Findings, listed: Sequence[Judgement], figure: str = "weakest") -> Lines:
    lines = [[str(each.k), *findings.three(each).values(), findings.flag(each)] for each in listed]
    return [["k", *_heads(findings, figure, "reference", "difference", "flag")], *lines]


def segments(findings: Findings, solution: Solution) -> Lines:
    say = findings.say
    has_loss = any((each.value_share or 0) < 0 for each in solution.segments)

    def value(amount: float | None, share: float | None) -> str:
        if has_loss:
            return "–" if amount is None else say.amount(amount)
        return "" if share is None else say.percent(share)

    lines = [
        [
            each.name,
            say.number(each.size),
            value(each.value, each.value_share),
            findings.recovery(each.recovery),
            findings.interval(each),
            say("out-of", count=each.dissolved, all=len(each.scores)),
        ]
        for each in solution.segments
    ]
    heads = "segment", "customers", "value", "recovery", "interval", "dissolved"
    return [_heads(findings, *heads), *lines]


def medians(portraits: Portraits, count: int) -> Lines:
    say, listed = portraits.say, portraits.solution.segments
    profiles = [*(each.profile for each in listed), portraits.record.overall]
    lines = [
        [
            portraits.label(name),
            *("–" if (m := p[name].median) is None else say.amount(m) for p in profiles),
        ]
        for name in list(portraits.deviations)[:count]
        if portraits.kind(name) == "number"
    ]
    return [[say("head-variable"), *(each.name for each in listed), say("head-all")], *lines]


def later(findings: Findings) -> Lines:
    say, period = findings.say, findings.record.later
    lines = [
        [
            each.name,
            say.number(each.size),
            f"{say.number(each.gone)} ({say.percent(each.gone / each.size)})",
            "–" if each.stayed is None else say.percent(each.stayed),
            say.percent(each.by_chance),
            findings.recovery(each.returns),
        ]
        for each in (period.segments if period else ())
    ]
    heads = "segment", "customers", "gone", "stayed", "by-chance", "returns"
    return [_heads(findings, *heads), *lines]


def moves(findings: Findings, table: MovesTable, by_value: bool = False) -> Lines:
    cells = table.values if by_value and table.values is not None else table.counts
    lines = [
        [name, *(findings.say.amount(cell) if cell == cell else "–" for cell in own)]
        for name, own in zip(table.before, cells.tolist(), strict=True)
    ]
    return [[findings.say("head-from-to"), *table.after], *lines]
