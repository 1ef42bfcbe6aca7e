"""The command that repeats an audit, quoted for a POSIX shell."""

import shlex

from segaudit.protocol.model import Protocol
from segaudit.reading.typed import IN_MEMORY

_NOT_OPTIONS = ("variables", "clusterer", "format")
_REPEATED = {"variants": "--variant", "exclude": "--exclude", "set_apart": "--set-apart"}


def fits_in_options(protocol: Protocol) -> bool:
    plain = not protocol.by_rules and not protocol.rivals
    return plain and all(variable.factor == 1 for variable in protocol.variables)


def audit_command(protocol: Protocol, source: str, labels_source: str | None = None) -> str:
    def file(name: str) -> str:
        return "FILE" if name == IN_MEMORY else f"./{name}" if name[1:] and name[0] == "-" else name

    words = ["segaudit", "audit", file(source)]
    if not fits_in_options(protocol):
        # The bundle holds the protocol, and `init` writes it.
        joined = ["--labels-file", file(labels_source)] if labels_source else []
        return shlex.join([*words, "--protocol", "protocol.toml", *joined])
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
    if labels_source:
        words += ["--labels-file", file(labels_source)]
    return shlex.join(words)
