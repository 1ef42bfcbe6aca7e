"""Refusals: what is wrong, where, and the cure."""

import difflib
import importlib.util
from collections.abc import Iterable
from typing import Any

from segaudit.messages import LANGUAGES, Language, Message, message

_EXTRAS = {"dask": ("distributed",), "web": ("starlette", "uvicorn")}


class Refusal(Exception):
    """segaudit will not go on with this input. `problems` lists every cause that was found."""

    def __init__(self, *problems: Message) -> None:
        super().__init__(*problems)
        self.problems = problems

    def explain(self, lang: str = "en") -> list[str]:
        return [Language(lang)(problem) for problem in self.problems]

    def __str__(self) -> str:
        return "\n".join(self.explain())


class Cancelled(Exception):
    """The user stopped the run."""


def refusal(code: str, /, **values: Any) -> Refusal:
    return Refusal(message(code, **values))


def refuse_any(problems: Iterable[Message]) -> None:
    if found := tuple(problems):
        raise Refusal(*found)


def nearest_name(name: str, known: Iterable[str], cutoff: float = 0.0) -> str | None:
    folded = {each.casefold(): each for each in known}
    close = difflib.get_close_matches(name.casefold(), folded, n=1, cutoff=cutoff)
    return folded[close[0]] if close else None


def language(code: str | Language) -> Language:
    if isinstance(code, Language):
        return code
    if code not in LANGUAGES:
        raise refusal("setting-choices", setting="lang", value=str(code), choices=list(LANGUAGES))
    return Language(code)


def require_extra(extra: str) -> None:
    if not all(importlib.util.find_spec(module) for module in _EXTRAS[extra]):
        raise refusal("missing-extra", extra=extra)
