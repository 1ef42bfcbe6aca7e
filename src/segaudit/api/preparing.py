"""What comes before an audit: `segaudit.rfm`, `segaudit.init` and `segaudit.seal`."""

import os
from typing import Any, Unpack

from segaudit.api.arguments import from_keywords, given, paths_among
from segaudit.api.documented import with_settings
from segaudit.api.inputs import Inputs, checked, load_table, origin_of, sealed_file
from segaudit.api.keywords import AuditSettings, LogSettings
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
from segaudit.recipes.matching import LEAST_OVERALL
from segaudit.report.recipe import recipe_in_words
from segaudit.resampling.progress import Progress
from segaudit.transactions.rfm import Rfm, make_rfm


@with_settings(LogSettings, RfmSettings, "about-rfm")
def rfm(
    data: Any,
    *,
    output: PathLike | None = None,
    later: PathLike | bool = False,
    **settings: Unpack[LogSettings],
) -> Rfm:
    """Turn a transaction log into one row for each customer: recency, frequency and amounts.

    Example:
      made = segaudit.rfm("log.csv", id="customer", date="date", amount="amount", later=True)
      segaudit.audit(made, later=made.later, id="id", exclude="monetary", proposed=3)

    Arguments:
      data: A path or a table, as for `audit`.
      output: A CSV file to write the customers to.
      later: A path, or True, to cut the log into two periods of equal length.

    In the result, `table` is a polars DataFrame, `ledger` accounts for every row and amount of the
    log, and `later` is the second period. The result can be handed to `audit`.
    """
    declared = RfmSettings(**given(settings))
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


@with_settings(AuditSettings, Protocol)
def init(
    data: Any,
    output: PathLike | None = None,
    *,
    labels_file: Any = None,
    clusterer: Any = None,
    model: Any = None,
    lang: str = "en",
    progress: Progress | None = None,
    **settings: Unpack[AuditSettings],
) -> tuple[str, list[str]]:
    """Suggest a protocol for `data`. Gives its commented TOML, and the remarks at its top.

    Example: `segaudit.init("vendor.csv", "protocol.toml", labels="Segment")`.

    `output` is the file to write, which must not exist yet. All else is as for `audit`.
    """
    say = language(lang)
    check_outputs([output], paths_among(data, labels_file))
    if output and os.path.exists(output):  # it may hold declarations that were typed by hand
        raise refusal("output-exists", file=str(output))
    declared, own = with_own_code(from_keywords(dict(settings)), clusterer, model)
    reasons: list[Message] = []
    if not declared.takes_raw_rows and not (declared.searches and declared.id):
        declared, reasons = starter_protocol(load_table(data, declared, labels_file)[0], declared)
    read = checked(Inputs(data, labels_file, own=own), declared, progress=progress)
    protocol, remarks = read.protocol, [say(reason) for reason in reasons]
    if read.finding and read.finding.recipes:
        code = "init-found" if read.finding.is_found else "init-not-found"
        share = say.percent(read.finding.recipes[0].agreement.share, LEAST_OVERALL)
        remarks.append(say(code, recipe=recipe_in_words(protocol, say), share=share))
        remarks += map(say, read.finding.remarks)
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

    Example: `segaudit.seal("protocol.toml", "vendor.csv")`.

    It writes a lock file beside the protocol, which keeps every earlier seal, and returns it.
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
    second = checked_later(later, read, sealing=True)[1]
    return new_seal(read.protocol, first, second, origin_of(inputs.data))
