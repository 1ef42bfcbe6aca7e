"""What comes before an audit: `segaudit.rfm`, `segaudit.init` and `segaudit.seal`."""

import os
from typing import Any

from segaudit.api.inputs import load_table, paths_among
from segaudit.customers.check import check
from segaudit.customers.starter import starter_protocol
from segaudit.errors import language, refusal
from segaudit.export import write_csv
from segaudit.files import PathLike, check_outputs, replacing, write_text
from segaudit.protocol.model import Protocol
from segaudit.protocol.seal import Lock, Seal, append_seal, lock_path, new_seal
from segaudit.protocol.toml import load_protocol, protocol_text
from segaudit.protocol.transactions import RfmSettings
from segaudit.reading.fingerprint import fingerprint
from segaudit.reading.source import read_table
from segaudit.reading.table import Wanted
from segaudit.transactions.rfm import Rfm, make_rfm


def rfm(data: Any, *, output: PathLike | None = None, **settings: Any) -> Rfm:
    """Turn transactions into customers. `settings` are `id`, `date`, `amount` and the others of
    `segaudit rfm`. The result can be handed to `audit`; its `table` is a polars DataFrame."""
    declared = RfmSettings(**{name: value for name, value in settings.items() if value is not None})
    check_outputs([output], paths_among(data))
    table = read_table(data, declared, Wanted(declared.columns, declared.id, declared.date))
    customers = make_rfm(table, declared)
    if output:
        with replacing(output) as file:
            write_csv(customers.table, file)
    return customers


def init(
    data: Any,
    output: PathLike | None = None,
    *,
    labels_file: Any = None,
    lang: str = "en",
    **settings: Any,
) -> tuple[str, list[str]]:
    """A commented protocol for `data`, as TOML, and the remarks that stand at its top."""
    say = language(lang)
    check_outputs([output], paths_among(data, labels_file))
    if output and os.path.exists(output):  # it may hold declarations that were typed by hand
        raise refusal("output-exists", file=str(output))
    table, _ = load_table(data, Protocol(**settings), labels_file)
    protocol, reasons = starter_protocol(table, settings)
    remarks = [say(reason) for reason in reasons]
    text = protocol_text(protocol, lang, remarks, resolved=False)
    if output:
        write_text(output, text)
    return text, remarks


def seal(protocol: PathLike, data: Any, *, labels_file: Any = None) -> Lock:
    """Bind a protocol file to this data. The lock file beside it keeps every earlier seal."""
    declared = load_protocol(protocol)
    check_outputs([lock_path(protocol)], paths_among(protocol, data, labels_file))
    return append_seal(protocol, seal_for(declared, data, labels_file))


def seal_for(protocol: Protocol, data: Any, labels_file: Any = None) -> Seal:
    table, _ = load_table(data, protocol, labels_file)
    customers, resolved = check(table, protocol)
    return new_seal(resolved, fingerprint(table, resolved.decimal), customers.digest())
