"""Protocol files. They hold values only, never code."""

import textwrap
import tomllib
from collections.abc import Iterable

from segaudit import limits
from segaudit.errors import refusal
from segaudit.files import PathLike, as_utf8, read_bytes
from segaudit.messages import Language
from segaudit.protocol.model import Protocol


def parse_protocol(data: bytes, name: str) -> Protocol:
    try:
        settings = tomllib.loads(as_utf8(data, name)[0].decode())
    except (ValueError, RecursionError) as error:
        raise refusal("bad-toml", file=name, detail=str(error)) from None
    return Protocol(**settings)


def load_protocol(path: PathLike) -> Protocol:
    """Read a protocol file. Example: `segaudit.load_protocol("protocol.toml").min_recovery`."""
    return parse_protocol(read_bytes(path, limits.DECLARATION_BYTES), str(path))


def protocol_text(
    protocol: Protocol, lang: str = "en", remarks: Iterable[str] = (), resolved: bool = True
) -> str:
    """Commented TOML. Unless `resolved`, what the preset implies stays a comment and follows it."""
    import tomlkit

    say = Language(lang)

    def comment(text: str) -> list[str]:
        return [f"# {line}" for line in textwrap.wrap(text, 96)]

    settings = protocol.model_dump(mode="json")
    spelled = {
        *protocol.departures(),
        "format",
        "preset",
        "k",
        "scale",
        "min_recovery",
        "min_difference",
    }
    tables = {name: settings.pop(name) for name in ("variables", "rules", "rivals")}
    tables["variables"] = [
        variable.model_dump(include={"name", "transform", "description", "unit"})
        | variable.model_dump(mode="json", exclude_defaults=True)
        for variable in protocol.variables
    ]
    lines = [line for text in (say("protocol-head"), *remarks) for line in comment(text)]
    for name in sorted(settings, key=lambda name: not resolved and name not in spelled):
        value = settings[name]
        placeholder = {"proposed": 4, "pca": 0.9, "cap": "iqr"}.get(name, "")
        line = tomlkit.dumps({name: placeholder if value is None else value}).strip()
        active = value is not None and (resolved or name in spelled)
        lines += ["", *comment(say(f"about-{name}")), line if active else f"# {line}"]
    for name, entries in tables.items():
        if entries:
            lines += ["", *comment(say(f"about-{name}")), tomlkit.dumps({name: entries})]
    return "\n".join(lines)
