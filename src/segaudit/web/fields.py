"""The page's controls, made from the settings' own definitions."""

from typing import Any

from segaudit.messages import Language, catalogue
from segaudit.protocol.model import PRESETS, Protocol
from segaudit.protocol.sections import Reading
from segaudit.protocol.spellings import VARIANTS
from segaudit.protocol.transactions import RfmSettings
from segaudit.report.settings import value_in_words
from segaudit.web.form import Form, is_number
from segaudit.web.upload import Upload

Field = dict[str, Any]
_GROUPS = {
    "segments": ("labels",),
    "own": ("proposed",),
    "about": ("id", "value", "missing", "k", "diagnose", "synthetic"),
    "recipe": ("scale", "method", "cap", "pca", "weight", "missing_codes", "set_apart", "exclude"),
    "rule": ("min_recovery", "min_difference", "rule", "variants", "title", "preset"),
    "later": ("later_sheet", "later_skip_rows"),
}
# These are found by the search, or belong to code that only Python can pass.
_NO_CONTROL = (
    *("format", "variables", "rules", "rivals", "inferred", "find_recipe", "clusterer"),
    *("distance", "reference", "noise_labels"),
)
_COLUMN_ROLES = ("labels", "id", "value", "weight", "exclude")
_LOG_ROLES = ("id", "date", "amount", "quantity", "price", "order")


def declaration_fields(upload: Upload, form: Form, say: Language) -> dict[str, list[Field]]:
    placed = {*_NO_CONTROL, *Reading.model_fields, *(n for own in _GROUPS.values() for n in own)}
    groups = _GROUPS | {"draws": tuple(n for n in Protocol.model_fields if n not in placed)}
    columns = upload.customers_preview.names if upload.customers_preview else []
    preset = form.get("preset")
    defaults = Protocol(preset=preset if isinstance(preset, str) and preset in PRESETS else None)

    def field(name: str) -> Field:
        choices = Protocol.choices(name) if name in Protocol.model_fields else ()
        choices = tuple(each for each in choices if each not in ("custom", "model", "rules"))
        default = None if name == "k" else getattr(defaults, name, False)
        own = _field(name, form, default, "about", say, VARIANTS if name == "variants" else choices)
        return own | _columns(columns) if name in _COLUMN_ROLES else own

    return {group: [field(name) for name in names] for group, names in groups.items()}


def reading_fields(upload: Upload, form: Form, say: Language) -> list[Field]:
    """A workbook has sheets, and a text file a separator and a character set."""
    unfit = ("separator", "encoding") if upload.sheets else ("sheet",)
    fields = []
    for name in (name for name in Reading.model_fields if name not in unfit):
        choices = upload.sheets if name == "sheet" else Reading.choices(name)
        fields.append(_field(name, form, None, "about", say, choices) | {"blank": say("web-found")})
    return fields


def log_fields(upload: Upload, say: Language) -> list[Field]:
    columns, form, fields = upload.preview.names if upload.preview else [], upload.log_form, []
    for name, setting in RfmSettings.model_fields.items():
        if name not in Reading.model_fields:
            default = None if setting.is_required() else setting.default
            field = _field(name, form, default, "about-rfm", say, RfmSettings.choices(name))
            fields.append(field | _columns(columns) if name in _LOG_ROLES else field)
    return [*fields, _field("later", form, False, "about-rfm", say)]


def _columns(names: list[str]) -> Field:
    return {"kind": "choice", "choices": [(name, name) for name in names]}


def _field(
    name: str, form: Form, default: Any, about: str, say: Language, choices: Any = ()
) -> Field:
    kind = "flag" if default is False else "choice" if choices else "text"
    value = form.get(name, "")
    if kind == "text" and is_number(name) and not isinstance(value, str):
        value = str(value).replace(".", ",") if say.code == "de" else str(value)
    blank = "" if kind == "text" and name not in (*_COLUMN_ROLES, *_LOG_ROLES) else say("web-none")
    if default not in (None, "", ()):
        blank = say("web-default", value=value_in_words(name, default, say))
    return {
        "name": name,
        "label": say(f"setting-label-{name}"),
        "about": say(f"{about}-{name}") if f"{about}-{name}" in catalogue() else "",
        "kind": "several" if name == "variants" else kind,
        "choices": [(each, value_in_words(name, each, say)) for each in choices],
        "blank": blank,
        "value": value,
    }
