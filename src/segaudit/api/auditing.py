"""`segaudit.audit` and `segaudit.demo`."""

import os
import tomllib
from typing import Any

from segaudit import example, limits
from segaudit.api.inputs import as_protocol, load_table, paths_among, with_label_column
from segaudit.api.results import Result
from segaudit.customers.check import check
from segaudit.errors import language, refusal
from segaudit.files import PathLike, check_outputs
from segaudit.pipeline.steps import run_audit
from segaudit.protocol.model import VARIABLE_OPTIONS, Protocol
from segaudit.protocol.seal import enforce, load_lock, lock_path
from segaudit.reading.fingerprint import fingerprint
from segaudit.run.progress import Progress

_GIVEN_LABELS = "(labels)"


def audit(
    data: Any,
    *,
    protocol: Any = None,
    labels_file: Any = None,
    clusterer: Any = None,
    threads: int | None = None,
    scheduler: Any = None,
    progress: Progress | None = None,
    report: PathLike | None = None,
    bundle: PathLike | None = None,
    bundle_rows: bool = True,
    customers: PathLike | None = None,
    lang: str = "en",
    **settings: Any,
) -> Result:
    """Audit a segmentation. Raises `Refusal` with every cause found if the input will not do.

    `data` is a path, a pandas, polars or pyarrow table, or a 2-D array. Declare the audit either
    by `settings` (any field of `Protocol`, such as `variables`, `k`, `proposed`, `labels`) or by
    `protocol` (a `Protocol`, or the path of a TOML file, whose seal is then enforced).
    """
    language(lang)
    if threads is not None and not (isinstance(threads, int) and 1 <= threads <= limits.THREADS):
        raise refusal("bad-threads", value=str(threads), most=limits.THREADS)
    settings = {name: value for name, value in settings.items() if value is not None}
    if protocol is not None and settings:
        raise refusal("protocol-and-options", options=list(settings))
    labels = None
    if hasattr(settings.get("labels"), "__len__") and not isinstance(settings["labels"], str):
        labels, settings["labels"] = settings["labels"], _GIVEN_LABELS
    declared = _declared(settings) if protocol is None else as_protocol(protocol)
    if clusterer is not None:
        declared = _with_clusterer(declared, clusterer)
    from_file = isinstance(protocol, str | os.PathLike)
    lock = load_lock(protocol) if from_file else None
    inputs = paths_among(data, labels_file, protocol, lock_path(protocol) if from_file else None)
    check_outputs([report, bundle, customers], inputs)
    if customers and not declared.labels and not declared.followed_k:
        raise refusal("customers-need-k")

    table, labels_source = load_table(data, declared, labels_file)
    check_outputs([report, bundle, customers], inputs)  # standard input is known only now
    if labels is not None:
        table = with_label_column(table, _GIVEN_LABELS, labels)
    checked, resolved = check(table, declared, labels_source)
    if lock:
        seal = lock.seals[-1]
        enforce(seal, resolved, fingerprint(table, resolved.decimal, seal.data), checked.digest())
    del table  # its text is the largest thing in memory
    checked = checked.arranged(resolved.row_order)

    record, rows = run_audit(
        checked,
        resolved,
        lock,
        clusterer=clusterer,
        thread_count=threads,
        scheduler=scheduler,
        progress=progress,
    )
    result = Result.of(record, rows, lock, inputs)
    if report:
        result.write_report(report, lang)
    if bundle:
        result.write_bundle(bundle, lang, rows=bundle_rows)
    if customers:
        result.write_customers(customers)
    return result


def demo(**options: Any) -> Result:
    """The synthetic 360-customer case. Takes the options of `audit`."""
    return audit(example.DATA, **tomllib.loads(example.PROTOCOL.read_text("utf-8")) | options)


def _declared(settings: dict[str, Any]) -> Protocol:
    """`var`, `log` and `log1p` name variables as on the command line, in the order given."""
    named = [
        {"name": variable.name, "transform": VARIABLE_OPTIONS[option]}
        for option in settings
        if option in VARIABLE_OPTIONS
        for variable in Protocol(variables=settings[option]).variables
    ]
    rest = {name: value for name, value in settings.items() if name not in VARIABLE_OPTIONS}
    if named:
        rest["variables"] = [*Protocol(variables=rest.get("variables", ())).variables, *named]
    return Protocol(**rest)


def _with_clusterer(protocol: Protocol, clusterer: Any) -> Protocol:
    clusterer_like = (
        hasattr(clusterer, "fit") or hasattr(clusterer, "fit_predict") or callable(clusterer)
    )
    if isinstance(clusterer, type) or not clusterer_like or protocol.method in ("ward", "gmm"):
        raise refusal("bad-clusterer", value=repr(clusterer))
    name = (
        repr(clusterer)
        if hasattr(clusterer, "get_params")
        else getattr(clusterer, "__name__", type(clusterer).__name__)
    )
    return protocol.replace(method="custom", clusterer=protocol.clusterer or " ".join(name.split()))
