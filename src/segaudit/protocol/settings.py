"""The base of every declaration: frozen, and refused in plain words if it is wrong."""

import re
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError

from segaudit.errors import Refusal, nearest_name
from segaudit.messages import Message, message

_VARIABLE_FIELDS = "name transform description unit factor score cuts reverse ties".split()


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class Settings(Frozen):
    def __init__(self, /, **settings: Any) -> None:
        try:
            super().__init__(**settings)
        except ValidationError as error:
            known = [*type(self).model_fields, *_VARIABLE_FIELDS]
            raise Refusal(*(_problem(each, known) for each in error.errors())) from None

    @classmethod
    def choices(cls, name: str) -> tuple[str, ...]:
        """The values that a setting can take, if it has a fixed list."""
        kind = cls.model_fields[name].annotation
        if float in get_args(kind):
            return ()
        return next((get_args(k) for k in (kind, *get_args(kind)) if get_origin(k) is Literal), ())


def _problem(error: Any, known: list[str]) -> Message:
    setting = ".".join(part for part in error["loc"] if isinstance(part, str))
    kind, context = error["type"], error.get("ctx", {})
    values = {"setting": setting, "value": str(error["input"])[:80]}
    if kind == "extra_forbidden":
        return message("unknown-setting", setting=setting, nearest=nearest_name(setting, known))
    if kind == "literal_error":
        choices = re.split(", | or ", context["expected"].replace("'", ""))
        return message("setting-choices", **values, choices=choices)
    if kind == "too_long":
        code = "too-many-variables" if setting == "variables" else "setting-too-long"
        return message(code, setting=setting, most=context["max_length"])
    bounds = {
        "ge": "setting-at-least",
        "gt": "setting-above",
        "le": "setting-at-most",
        "lt": "setting-below",
    }
    for bound, code in bounds.items():
        if bound in context:
            return message(code, **values, bound=context[bound])
    return message("setting-kind", **values)
