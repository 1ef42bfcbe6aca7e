"""Writes src/segaudit/api/keywords.py from the settings' definitions: python tools/keywords.py

An editor reads source and runs nothing, so it can complete only keywords that are spelled out.
"""

import json
import subprocess
import sys
import types
from pathlib import Path
from typing import Annotated, Literal, Union, get_args, get_origin

from segaudit.protocol.model import VARIABLE_OPTIONS, Protocol
from segaudit.protocol.transactions import RfmSettings

TARGET = Path(__file__).parent.parent / "src/segaudit/api/keywords.py"
HEAD = '''"""The settings as keywords, for editors. Written by tools/keywords.py: do not edit."""

from collections.abc import Iterable
from typing import Any, Literal, TypedDict
'''
# These take more spellings than the one that they are stored in.
WIDER = {
    "k": "int | str | Iterable[int]",
    "labels": "str | Iterable[Any]",
    "skip_rows": "int | str | Iterable[int]",
    "later_skip_rows": "int | str | Iterable[int]",
    "separator": "str",
    "decimal": "str",
    "variants": "str | Iterable[str]",
}


def spelled(kind):
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Annotated:
        return spelled(arguments[0])
    if origin is Literal:
        return f"Literal[{', '.join(map(json.dumps, arguments))}]"
    if origin in (Union, types.UnionType):
        return " | ".join(spelled(each) for each in arguments if each is not type(None))
    if origin is tuple:
        return f"Iterable[{spelled(arguments[0])}]"
    return kind.__name__ if kind in (str, int, float, bool) else "Any"


def typed_dict(name, model, more=()):
    kinds = {
        n: WIDER.get(n) or spelled(field.annotation) for n, field in model.model_fields.items()
    }
    kinds.pop("clusterer", None)  # the functions take the code itself under this name
    lines = [f"    {key}: {kind} | None" for key, kind in (kinds | dict(more)).items()]
    return "\n".join([f"class {name}(TypedDict, total=False):", *lines])


def source():
    options = {option.replace("-", "_"): "Iterable[str | int]" for option in VARIABLE_OPTIONS}
    more = options | {"variant": WIDER["variants"]}
    classes = typed_dict("AuditSettings", Protocol, more), typed_dict("LogSettings", RfmSettings)
    command = [sys.executable, "-m", "ruff", "format", "--stdin-filename", str(TARGET)]
    return subprocess.check_output(command, input="\n\n".join([HEAD, *classes]), text=True)


if __name__ == "__main__":
    TARGET.write_text(source())
