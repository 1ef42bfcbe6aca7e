"""What comes before an audit: `segaudit.rfm`, `segaudit.init` and `segaudit.seal`."""

import os
from typing import Any

from segaudit.api.inputs import (
    Inputs,
    checked,
    from_keywords,
    load_table,
    origin_of,
    paths_among,
    sealed_file,
)
from segaudit.api.later import checked_later, require_id
from segaudit.api.own_code import with_own_code
from segaudit.customers.starter import starter_protocol
from segaudit.errors import language, refusal
from segaudit.export import write_csv
from segaudit.files import PathLike, check_outputs, replacing, write_text
from segaudit.messages import Message
from segaudit.protocol.model import Protocol
from segaudit.protocol.seal import Lock, Seal, append_seal, lock_path, new_seal
from segaudit.protocol.toml import load_protocol, protocol_text
from segaudit.protocol.transactions import RfmSettings
from segaudit.reading.source import read_table
from segaudit.reading.table import Wanted
from segaudit.report.recipe import recipe_in_words
from segaudit.resampling.progress import Progress
from segaudit.transactions.rfm import Rfm, make_rfm


def rfm(
    data: Any, *, output: PathLike | None = None, later: PathLike | bool = False, **settings: Any
) -> Rfm:
    """Turn transactions into customers. `settings` are `id`, `date`, `amount` and the others of
    `segaudit rfm`. The result can be handed to `audit`; its `table` is a polars DataFrame.

    With `later` (a path, or True), the log is cut into two periods of equal length, and the
    result's `later` holds the second.
    """
    declared = RfmSettings(**{name: value for name, value in settings.items() if value is not None})
    if declared.split and not later:
        raise refusal("split-needs-later")
    outputs = [output, None if isinstance(later, bool) else later]
    check_outputs(outputs, paths_among(data))
    table = read_table(data, declared, Wanted(declared.columns, declared.id, declared.date))
    customers = make_rfm(table, declared, bool(later))
    for path, period in zip(outputs, (customers, customers.later), strict=True):
        if path and period:
            with replacing(path) as file:
                write_csv(period.table, file)
    return customers


def init(
    data: Any,
    output: PathLike | None = None,
    *,
    labels_file: Any = None,
    clusterer: Any = None,
    model: Any = None,
    lang: str = "en",
    progress: Progress | None = None,
    **settings: Any,
) -> tuple[str, list[str]]:
    """A commented protocol for `data`, as TOML, and the remarks that stand at its top."""
    say = language(lang)
    check_outputs([output], paths_among(data, labels_file))
    if output and os.path.exists(output):  # it may hold declarations that were typed by hand
        raise refusal("output-exists", file=str(output))
    declared, own = with_own_code(from_keywords(settings), clusterer, model)
    reasons: list[Message] = []
    if not declared.takes_raw_rows and not (declared.searches and declared.id):
        declared, reasons = starter_protocol(load_table(data, declared, labels_file)[0], declared)
    read = checked(Inputs(data, labels_file, own=own), declared, progress=progress)
    protocol, remarks = read.protocol, [say(reason) for reason in reasons]
    if read.finding and read.finding.recipes:
        code = "init-found" if read.finding.is_found else "init-not-found"
        share = read.finding.recipes[0].agreement.share
        remarks.append(
            say(code, recipe=recipe_in_words(protocol, say), share=say.percent(share, 0.99))
        )
        remarks += [say(note) for note in read.finding.notes if note.code != "search-tried"]
    text = protocol_text(protocol, lang, remarks, resolved=False)
    if output:
        write_text(output, text)
    return text, remarks


def seal(
    protocol: PathLike,
    data: Any,
    *,
    labels_file: Any = None,
    later: Any = None,
    clusterer: Any = None,
    model: Any = None,
) -> Lock:
    """Bind a protocol file to this data, and to `later`, `clusterer` or `model` if given.

    The lock file beside the protocol keeps every earlier seal.
    """
    declared, own = with_own_code(load_protocol(protocol), clusterer, model)
    check_outputs([lock_path(protocol)], paths_among(protocol, data, labels_file, later))
    return append_seal(protocol, seal_for(declared, Inputs(data, labels_file, own=own), later))


def seal_for(protocol: Protocol, inputs: Inputs, later: Any = None) -> Seal:
    if protocol.find_recipe:
        raise refusal("seal-with-search")
    require_id(protocol, later)
    read = checked(inputs, protocol)
    first = sealed_file(read.table, protocol, read.customers.digest())
    return new_seal(
        read.protocol, first, checked_later(later, read, sealing=True)[1], origin_of(inputs.data)
    )
