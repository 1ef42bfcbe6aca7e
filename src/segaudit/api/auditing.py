"""`segaudit.audit` and `segaudit.demo`."""

import os
from typing import Any, Unpack

from segaudit import example, limits
from segaudit.api.arguments import as_protocol, from_keywords, given, paths_among
from segaudit.api.documented import with_settings
from segaudit.api.given_labels import GIVEN_LABELS
from segaudit.api.inputs import Inputs
from segaudit.api.keywords import AuditSettings
from segaudit.api.later import require_id
from segaudit.api.outputs import Outputs
from segaudit.api.own_code import with_own_code
from segaudit.api.results import Result
from segaudit.api.subject import from_bundle, from_inputs
from segaudit.customers.finding import Finding, suggest
from segaudit.errors import language, refusal
from segaudit.evidence.stored import unpacked
from segaudit.files import PathLike
from segaudit.protocol.model import Protocol
from segaudit.protocol.seal import as_sealed, load_lock, lock_path
from segaudit.resampling.progress import Progress
from segaudit.result import FoundRecipe, Record
from segaudit.run import run_audit


@with_settings(AuditSettings, Protocol)
def audit(
    data: Any,
    *,
    protocol: Any = None,
    labels_file: Any = None,
    later: Any = None,
    clusterer: Any = None,
    model: Any = None,
    diagnose: bool = False,
    threads: int | None = None,
    scheduler: Any = None,
    progress: Progress | None = None,
    report: PathLike | None = None,
    bundle: PathLike | None = None,
    bundle_rows: bool = True,
    customers: PathLike | None = None,
    figures: PathLike | None = None,
    lang: str = "en",
    **keywords: Unpack[AuditSettings],
) -> Result:
    """Audit a segmentation: do its segments come back on resamples of the same customers?

    Examples:
      result = segaudit.audit("vendor.csv", labels="Segment", report="report.html")
      result = segaudit.audit(frame, log=["recency"], var=["frequency"], proposed=4)
      print(result.verdict, result[4].weakest)

    It raises `Refusal`, with every cause found, if the input will not do.

    Arguments:
      data: A path, a pandas, polars or pyarrow table, a 2-D array, or the result of `rfm`.
      protocol: A `Protocol`, or the path of a TOML file, in place of the settings below.
          If the file was sealed, the seal is enforced.
      labels_file: A second table that holds the column `labels`, joined on `id`.
      later: The same customers in a later period. It needs `id`.
      clusterer: An estimator, or a function f(rows, k), in place of k-means.
      model: A whole estimator, such as a pipeline, that is refitted on the raw rows.
      diagnose: If the proposed segments are not stable, try what might help.
      threads: How many threads to use; by default one for each core.
      scheduler: A Dask address or Client to run on. It is sent the variables.
      progress: A `Progress`, to watch or cancel the run from another thread.
      report: An HTML file to write the report to.
      bundle: A zip file to write the evidence to.
      customers: A .csv or .xlsx file to write the customer table to.
      bundle_rows: False leaves the customers' rows out of the bundle.
      figures: A folder to write the charts to.
      lang: The language of those files, "en" or "de".
    """
    language(lang)
    if threads is not None and not (isinstance(threads, int) and 1 <= threads <= limits.THREADS):
        raise refusal("bad-threads", value=str(threads), most=limits.THREADS)
    settings = given(keywords)
    if protocol is not None and settings:
        raise refusal("protocol-and-options", options=list(settings))
    labels, progress = None, progress or Progress()
    if hasattr(settings.get("labels"), "__len__") and not isinstance(settings["labels"], str):
        labels, settings["labels"] = settings["labels"], GIVEN_LABELS
    declared = from_keywords(settings) if protocol is None else as_protocol(protocol)
    from_file = isinstance(protocol, str | os.PathLike)
    lock = load_lock(protocol) if from_file else None
    seal = lock.seals[-1] if lock else None
    declared = as_sealed(declared, seal) if seal else declared
    sealed_code = seal.protocol["clusterer"] if seal else None
    declared, own = with_own_code(declared, clusterer, model, sealed_code)
    require_id(declared, later)
    lock_file = lock_path(protocol) if from_file else None
    inputs = paths_among(data, labels_file, later, protocol, lock_file)
    outputs = Outputs(report, bundle, customers, figures)
    outputs.check(inputs)

    if later is None and (members := unpacked(data, protocol)):
        subject = from_bundle(members, own, declared, seal)
    else:
        first = Inputs(data, labels_file, labels, own)
        subject = from_inputs(first, later, declared, seal, progress)
    outputs.check(inputs)  # standard input is known only now
    outputs.check_customers(subject.protocol.followed_k, subject.customers.count_with_dropped)
    require_proposal(subject.protocol, diagnose)
    subject = subject.arranged()

    record, rows = run_audit(
        subject.customers,
        subject.protocol,
        lock,
        own=subject.own,
        rivals=subject.rivals,
        later=subject.later,
        diagnose=diagnose,
        thread_count=threads,
        scheduler=scheduler,
        progress=progress,
    )
    finding, has_failed = subject.finding, record.delivered and not record.delivered.reproduced
    if has_failed and not finding and not subject.protocol.takes_raw_rows:
        finding = suggest(subject.customers, subject.protocol, subject.own, progress.reach)
    index = data.index if hasattr(data, "iloc") else None
    result = Result.of(_with_finding(record, finding), rows, lock, inputs, index)
    outputs.write(result, lang, bundle_rows)
    return result


def require_proposal(protocol: Protocol, diagnose: bool) -> None:
    if diagnose and not protocol.proposed:
        raise refusal("diagnose-needs-k")


def _with_finding(record: Record, finding: Finding | None) -> Record:
    if not finding or not record.delivered:
        return record
    recipes = [
        FoundRecipe(
            transforms={v["name"]: v.get("transform", "none") for v in found.settings["variables"]},
            scale=found.settings.get("scale", "none"),
            share=found.agreement.share,
            consistent=found.holds,
            settings=record.protocol.with_recipe(found.settings).recipe_settings(),
        )
        for found in finding.recipes
    ]
    facts = {
        "recipes": tuple(recipes),
        "recipe_adopted": record.delivered.reproduced and finding.is_found,
        "search": tuple(finding.notes),
    }
    return record.model_copy(update={"delivered": record.delivered.model_copy(update=facts)})


def demo(**options: Any) -> Result:
    """The synthetic 360-customer case. It takes the arguments of `audit`.

    Example: `segaudit.demo(proposed=3, report="report.html")`.
    """
    return audit(example.DATA, **example.settings(options.get("lang", "en")) | options)
