"""A user's estimator or function in words that change when it does, so that a seal can bind it."""

import hashlib
import inspect
import re
from functools import partial
from types import CodeType, FunctionType
from typing import Any

import numpy as np

_DEEPEST = 12


def describe(code: Any, depth: int = 0) -> str:
    if depth > _DEEPEST:  # a function may refer to itself
        return "…"

    def inner(part: Any) -> str:
        return describe(part, depth + 1)

    if isinstance(code, FunctionType):
        return f"{code.__name__}#{_digest(_body(code, depth))}"
    if isinstance(code, partial):
        return f"partial{inner((code.func, *code.args, code.keywords))}"
    if isinstance(code, dict):
        return "{" + ", ".join(f"{inner(k)}: {inner(v)}" for k, v in code.items()) + "}"
    if isinstance(code, list | tuple):
        return ("[{}]" if isinstance(code, list) else "({})").format(", ".join(map(inner, code)))
    if isinstance(code, set | frozenset):
        return "{" + ", ".join(sorted(map(inner, code))) + "}"
    if isinstance(code, np.ndarray):
        return f"array#{_digest(repr(code.tolist()))}"
    if settings := _settings(code):
        return f"{type(code).__name__}({', '.join(f'{n}={inner(v)}' for n, v in settings.items())})"
    if type(code).__repr__ is object.__repr__ or hasattr(type(code), "get_params"):
        return f"{type(code).__name__}()"
    return " ".join(re.sub(r" at 0x[0-9a-fA-F]+", "", repr(code)).split())


def descriptions(code: Any) -> list[str]:
    """All that a person may have written into a protocol to name it."""
    name = getattr(code, "__name__", type(code).__name__)
    return [describe(code), " ".join(repr(code).split()), name]


def _settings(code: Any) -> dict[str, Any]:
    """Those that differ from the defaults; nothing that was learned by fitting."""
    if inspect.isclass(code) or inspect.ismodule(code):
        return {}
    if hasattr(code, "get_params"):
        defaults = inspect.signature(type(code)).parameters
        return {
            name: value
            for name, value in sorted(code.get_params(deep=False).items())
            if name not in defaults or repr(value) != repr(defaults[name].default)
        }
    own = getattr(code, "__dict__", {}) if type(code).__repr__ is object.__repr__ else {}
    return {n: value for n, value in own.items() if not n.endswith("_") and not n.startswith("_")}


def _body(function: FunctionType, depth: int) -> str:
    """Its instructions, and the plain values and functions of its own module that it uses."""

    def instructions(code: CodeType) -> list[Any]:
        constants = [instructions(c) if isinstance(c, CodeType) else c for c in code.co_consts]
        return [code.co_code, code.co_names, constants]

    def is_part(value: Any) -> bool:
        if isinstance(value, FunctionType):
            return value.__module__ == function.__module__ and value is not function
        is_estimator = hasattr(type(value), "get_params")
        return is_estimator or isinstance(value, int | float | str | tuple | np.ndarray)

    scope = inspect.getclosurevars(function)
    visible = sorted({**scope.globals, **scope.nonlocals}.items())
    used = {name: value for name, value in visible if is_part(value)}
    parts = [instructions(function.__code__), function.__defaults__, function.__kwdefaults__, used]
    return describe(parts, depth + 1)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]
