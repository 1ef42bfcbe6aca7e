"""Rules as they are declared: the first whose conditions all hold names a customer's segment."""

import re
from numbers import Real
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from segaudit.errors import refusal
from segaudit.protocol.settings import Frozen
from segaudit.protocol.spellings import as_name

# In place of a variable's name: the sum of all scores.
SUM = "(sum)"
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_COMPARISON = re.compile(rf"\s*(<=|>=|<|>|==?)?\s*({_NUMBER})\s*")
_RANGE = re.compile(r"\s*(\d+)\s*(?:-|–|\.\.)\s*(\d+)\s*")

Comparison = tuple[str, float]


def comparisons(text: str) -> list[Comparison]:
    """From "> 35, <= 70", from "4-5", or from "3"."""
    if span := _RANGE.fullmatch(text):
        return [(">=", float(span[1])), ("<=", float(span[2]))]
    parts = [
        _COMPARISON.fullmatch(part)
        for part in text.replace("≥", ">=").replace("≤", "<=").split(",")
    ]
    if not all(parts):
        raise refusal("bad-condition", value=text)
    return [((part[1] or "=").replace("==", "="), float(part[2])) for part in parts if part]


def _as_condition(condition: Any) -> Any:
    if isinstance(condition, str | Real):
        comparisons(str(condition))
        return str(condition)
    return [str(level) for level in condition] if isinstance(condition, list | tuple) else condition


class Rule(Frozen):
    segment: Annotated[str, BeforeValidator(as_name), Field(min_length=1)]
    # For each variable a comparison with its score or value, or a list of its categories.
    when: dict[str, Annotated[str | tuple[str, ...], BeforeValidator(_as_condition)]] = Field(
        default_factory=dict
    )
