"""Rules as a marketer would write them down."""

from collections.abc import Iterator

from segaudit.messages import Language, printable
from segaudit.protocol.conditions import SUM, Rule, comparisons
from segaudit.protocol.model import Protocol
from segaudit.result import Borders, Record

_SIGNS = {"<=": "≤", ">=": "≥"}


def scores_in_words(protocol: Protocol, borders: Borders | None, say: Language) -> Iterator[str]:
    """How each score is made."""
    found = borders.cuts if borders else {}
    for variable in (each for each in protocol.variables if each.steps):
        spell = say.amount if variable.score else say.number
        cuts = "; ".join(map(spell, found.get(variable.name, variable.cuts)))
        kind = "score-quantiles" if variable.score else "score-cuts"
        top = "score-low-is-top" if variable.reverse else "score-high-is-top"
        line = say(kind, name=variable.name, steps=variable.steps, top=top, cuts=cuts)
        yield f"{line} {say('score-cuts-now', cuts=cuts)}" if variable.score and cuts else line
    if protocol.by_rules and not protocol.rules:
        yield say("rule-cells")


def rules_in_words(protocol: Protocol, say: Language) -> list[str]:
    """In their order."""
    scored = {variable.name for variable in protocol.variables if variable.steps}
    lines = []
    for rule in protocol.rules:
        when = say("and-also").join(_conditions(rule, scored, say))
        lines.append(say("rule-line" if when else "rule-otherwise", name=rule.segment, when=when))
    return lines


def _conditions(rule: Rule, scored: set[str], say: Language) -> Iterator[str]:
    for name, condition in rule.when.items():
        subject = say("score-of", name=name) if name in scored else printable(name)
        subject = say("score-sum") if name == SUM else subject
        if not isinstance(condition, str):
            yield say("rule-among", name=name, levels=list(condition))
        else:
            parts = (
                f"{_SIGNS.get(sign, sign)} {say.number(x)}" for sign, x in comparisons(condition)
            )
            yield f"{subject} {say('and-also').join(parts)}"


def on_borders(record: Record, say: Language) -> Iterator[str]:
    borders = record.borders
    if borders and borders.decided_by_order is not None:
        yield say("borders-order", share=borders.decided_by_order)
    if borders and borders.near_a_threshold is not None:
        moves = any(variable.score for variable in record.protocol.variables)
        yield say(
            "borders-some-fixed" if moves else "borders-fixed", share=borders.near_a_threshold
        )
