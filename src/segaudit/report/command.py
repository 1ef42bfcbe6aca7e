"""The command that repeats an audit, quoted for a POSIX shell or for PowerShell."""

import os
import re
import shlex
from dataclasses import dataclass
from typing import Any

from segaudit.messages import IN_MEMORY
from segaudit.protocol.model import Protocol
from segaudit.result import Record

_NOT_OPTIONS = ("variables", "clusterer", "format")
_REPEATED = {"variants": "--variant", "exclude": "--exclude", "set_apart": "--set-apart"}


@dataclass(frozen=True)
class Paths:
    """How a command names the files. A record keeps their names, but no folders."""

    data: str
    labels: str | None = None
    later: str | None = None

    @classmethod
    def of(cls, record: Record) -> "Paths":
        return cls(
            record.source, record.labels_source, record.later.source if record.later else None
        )


def fits_in_options(protocol: Protocol) -> bool:
    plain = not protocol.by_rules and not protocol.rivals
    return plain and all(variable.factor == 1 for variable in protocol.variables)


def rfm_command(log: str, settings: dict[str, Any], output: str, later: str | None) -> str:
    words = ["segaudit", "rfm", _file(log)]
    for name, value in settings.items():
        words += ["--" + name.replace("_", "-"), str(value)]
    words += ["-o", output, *(["--later", later] if later else [])]
    return (_for_powershell if os.name == "nt" else shlex.join)(words)


def _file(name: str) -> str:
    return "FILE" if name == IN_MEMORY else f"./{name}" if name[1:] and name[0] == "-" else name


def _for_powershell(words: list[str]) -> str:
    """It takes curly quotation marks for straight ones, and a comma for a list."""
    doubled = (re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) for word in words)
    return " ".join(
        w if re.fullmatch(r"(--)?[\w./\\][\w./\\:-]*", w) else f"'{w}'" for w in doubled
    )


def audit_command(protocol: Protocol, paths: Paths, windows: bool = os.name == "nt") -> str:
    join = _for_powershell if windows else shlex.join

    words, others = ["segaudit", "audit", _file(paths.data)], []
    for option, name in (("--labels-file", paths.labels), ("--later", paths.later)):
        others += [option, _file(name)] if name else []
    if not fits_in_options(protocol):
        # The bundle holds the protocol, and `init` writes it.
        return join([*words, "--protocol", "protocol.toml", *others])
    for variable in protocol.variables:
        words += [
            "--var" if variable.transform == "none" else f"--{variable.transform}",
            variable.name,
        ]
    for name, value in protocol.departures().items():
        option = "--" + name.replace("_", "-")
        implied = protocol.labels and (name == "proposed" or (name == "k" and len(value) == 1))
        if name in _NOT_OPTIONS or implied:
            continue
        if name in _REPEATED:
            words += [word for each in value for word in (_REPEATED[name], each)]
        elif value is True:
            words.append(option)
        else:
            words += [option, ",".join(map(str, value)) if isinstance(value, list) else str(value)]
    return join([*words, *others])
