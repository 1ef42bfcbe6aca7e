"""What the user has entered: settings by name, as the library takes them."""

import re
from typing import Any, get_args

from segaudit.errors import refusal
from segaudit.protocol.model import VARIABLE_OPTIONS, Protocol
from segaudit.protocol.sections import Reading

Form = dict[str, Any]
# Settings that name a column, and so mean nothing in another table.
OF_COLUMNS = ("variables", "id", "labels", "value", "weight", "exclude", "set_apart")
_GROUPED = {"en": r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?", "de": r"[1-9]\d{0,2}(\.\d{3})+(,\d+)?"}


def is_number(name: str) -> bool:
    def holds_numbers(kind: Any) -> bool:
        return kind in (int, float) or any(map(holds_numbers, get_args(kind)))

    field = Protocol.model_fields.get(name)
    is_list = name in ("k", "missing_codes")
    return field is not None and not is_list and holds_numbers(field.annotation)


def typed_number(text: str, lang: str) -> Any:
    """In German 1.000 is a thousand. Any other mark is a decimal one, in either language."""
    is_grouped = re.fullmatch(_GROUPED[lang], text)
    plain = text.replace("." if lang == "de" else ",", "") if is_grouped else text
    if not re.fullmatch(r"\d{1,18}|\d{0,18}[.,]\d{1,18}", plain):
        return text  # the protocol takes it, as it does "iqr", or says what is wrong
    return int(plain) if plain.isdigit() else float(plain.replace(",", "."))


def enter(form: Form, name: str, value: Any, lang: str) -> None:
    if isinstance(value, str):
        value = typed_number(value.strip(), lang) if is_number(name) else value.strip()
    if value in (None, "", []) or value is False:
        form.pop(name, None)
    else:
        form[name] = value


def use_column(form: Form, column: str, option: str | None, columns: list[str]) -> None:
    """`option` names a transform as the command line does; without one, it is no variable."""
    if column not in columns or option not in (None, *VARIABLE_OPTIONS):
        raise refusal("web-bad-request")
    known = {each["name"]: each for each in form.get("variables", [])}
    own = known.pop(column, {"name": column})
    if option:
        known[column] = own | {"transform": VARIABLE_OPTIONS[option]}
    form["variables"] = [known[name] for name in columns if name in known]


def reading_of(form: Form) -> Form:
    return {name: form[name] for name in Reading.model_fields if name in form}
