"""Lets `help` and notebooks show each setting, in place of a bare `**settings`."""

import inspect
import textwrap
from collections.abc import Callable
from inspect import Parameter
from typing import Any, TypeVar

from segaudit.messages import Language, catalogue
from segaudit.protocol.settings import Settings

Function = TypeVar("Function", bound=Callable[..., Any])


def with_settings(
    keywords: Any, model: type[Settings], prefix: str = "about"
) -> Callable[[Function], Function]:
    """`keywords` is the TypedDict of the model's fields."""

    def document(function: Function) -> Function:
        signature, lines = inspect.signature(function), []
        parameters = list(signature.parameters.values())[:-1]
        for name, kind in keywords.__annotations__.items():
            field = model.model_fields.get(name)
            default = field.default if field and not field.is_required() else None
            parameters.append(
                Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=kind)
            )
            text = f"{name}: {_about(name, prefix)}"
            if default not in (None, "", ()):
                text += f" Default: {default!r}."
            lines += textwrap.wrap(text, 92, initial_indent="  ", subsequent_indent=" " * 6)
        function.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        function.__doc__ = "\n".join([inspect.getdoc(function) or "", "", "Settings:", *lines])
        return function

    return document


def _about(name: str, prefix: str) -> str:
    codes = (
        f"{prefix}-{name}",
        f"about-{name}",
        f"option-{name.replace('_', '-')}",
        f"about-{name}s",
    )
    return Language()(next(code for code in codes if code in catalogue()))
