"""The synthetic teaching case (CC0): three groups of customers, and a proposal of four segments."""

import tomllib
from pathlib import Path
from typing import Any

from segaudit.errors import language

DATA = Path(__file__).with_name("synthetic_360.csv")
PROTOCOL = Path(__file__).with_name("demo.toml")


def settings(lang: str = "en") -> dict[str, Any]:
    """The demo's declaration, with its variables described in this language."""
    declared, say = tomllib.loads(PROTOCOL.read_text("utf-8")), language(lang)
    for variable in declared["variables"]:
        variable["description"] = say(f"demo-{variable['name']}")
    return declared
