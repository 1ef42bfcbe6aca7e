"""From the arguments of a call to a protocol, and to the paths that no output may replace."""

import os
from collections.abc import Mapping
from typing import Any

from segaudit.errors import refusal
from segaudit.protocol.model import VARIABLE_OPTIONS, Protocol
from segaudit.protocol.toml import load_protocol
from segaudit.reading.source import NamedFile


def given(keywords: Mapping[str, Any]) -> dict[str, Any]:
    """None stands for a setting that is left out."""
    return {name: value for name, value in keywords.items() if value is not None}


def paths_among(*inputs: Any) -> list[str]:
    paths = (each.path if isinstance(each, NamedFile) else each for each in inputs)
    return [os.path.abspath(each) for each in paths if isinstance(each, str | os.PathLike)]


def as_protocol(protocol: Any) -> Protocol:
    if isinstance(protocol, Protocol):
        return protocol
    if isinstance(protocol, Mapping):
        return Protocol(**protocol)
    if isinstance(protocol, str | os.PathLike):
        return load_protocol(protocol)
    raise refusal("setting-kind", setting="protocol", value=type(protocol).__name__)


def from_keywords(settings: dict[str, Any]) -> Protocol:
    """`var`, `log` and the like name variables as on the command line, in the order given."""
    options = {name.replace("-", "_"): transform for name, transform in VARIABLE_OPTIONS.items()}
    named = [
        {"name": variable.name, "transform": options[option]}
        for option in settings
        if option in options
        for variable in Protocol(variables=settings[option]).variables
    ]
    rest = {name: value for name, value in settings.items() if name not in options}
    if named:
        rest["variables"] = [*Protocol(variables=rest.get("variables", ())).variables, *named]
    return Protocol(**rest)
