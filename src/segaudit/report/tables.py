"""Tables that terminal and report share: the headings, and then lines of text."""

import math
from collections.abc import Sequence

from segaudit.report.delivered import segment_match
from segaudit.report.findings import Findings
from segaudit.report.later import MovesTable
from segaudit.report.portraits import Portraits
from segaudit.result import Judgement, Reproduction, Solution

Lines = list[list[str]]
LONGEST_HEADS = 70  # in letters, for all the columns of a table of moves


def _heads(findings: Findings, *names: str) -> list[str]:
    return [findings.say(f"head-{name}") for name in names]


def judgements(findings: Findings, listed: Sequence[Judgement], figure: str = "weakest") -> Lines:
    shown = findings.measures
    lines = [[str(each.k), *shown.three(each).values(), shown.flag(each)] for each in listed]
    return [["k", *_heads(findings, figure, "reference", "difference", "flag")], *lines]


def every_k(findings: Findings) -> Lines:
    """Each flag with its reason. A star marks the proposed segments."""
    solutions, say = findings.record.solutions, findings.say
    heads, *lines = judgements(findings, solutions)
    for line, solution in zip(lines, solutions, strict=True):
        line[0] = say("title-k", k=solution.k) + " *" * (solution is findings.record.judged)
        line[-1] += f": {findings.reasons.in_short(solution)}"
    return [[say("head-segments"), *heads[1:]], *lines]


def diagnosis(findings: Findings) -> Lines:
    say, lines = findings.say, []
    for each in findings.record.diagnosis:
        code = "try-cap" if each.cap else f"try-{each.change}"
        tried = say(code, names=each.of, share=each.cap or each.share)
        if each.weakest is None:
            lines.append([tried, "–", say("try-failed")])
        else:
            reaches = each.weakest >= findings.record.protocol.min_recovery
            outcome = say("try-reaches" if reaches else "try-misses")
            lines.append([tried, findings.measures.recovery(each.weakest), outcome])
    return [_heads(findings, "try", "weakest", "flag"), *lines]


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
            findings.measures.recovery(each.recovery),
            findings.measures.interval(each.interval),
            say("out-of", count=each.dissolved, all=len(each.scores)),
        ]
        for each in solution.segments
    ]
    heads = "segment", "customers", "value", "recovery", "interval", "dissolved"
    return [_heads(findings, *heads), *lines]


def spread(findings: Findings, solution: Solution) -> Lines:
    """Without sizes and values, which the report has shown by then."""
    return [[name, *figures] for name, _, _, *figures in segments(findings, solution)]


def delivered(findings: Findings, match: Reproduction) -> Lines:
    say = findings.say
    lines = [
        [each.name, say.number(each.size), segment_match(match, each.reproduced, say)]
        for each in match.segments
    ]
    return [_heads(findings, "segment", "customers", "reproduced"), *lines]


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
            findings.measures.recovery(each.returns),
        ]
        for each in (period.segments if period else ())
    ]
    heads = "segment", "customers", "gone", "stayed", "by-chance", "returns"
    return [_heads(findings, *heads), *lines]


def moves(findings: Findings, table: MovesTable, by_value: bool = False) -> Lines:
    """Names that are too long for headings get numbers, which stand there instead."""
    say = findings.say
    cells = table.values if by_value and table.values is not None else table.counts
    before, after = table.before, table.after
    if sum(map(len, after)) > LONGEST_HEADS and set(table.segments) <= set(before):
        numbers = {name: f"({number})" for number, name in enumerate(table.segments, start=1)}
        before = [f"{numbers.get(name, '')} {name}".lstrip() for name in before]
        after = [numbers.get(name, name) for name in after]
    lines = [
        [name, *("–" if math.isnan(cell) else say.amount(cell) for cell in own)]
        for name, own in zip(before, cells.tolist(), strict=True)
    ]
    return [[say("head-from-to"), *after], *lines]
