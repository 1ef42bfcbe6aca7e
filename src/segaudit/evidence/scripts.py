"""Replication scripts. Only numbers and fixed words enter them, never a user's text."""

from collections.abc import Sequence
from functools import cache

import jinja2

from segaudit.evidence.tables import result_table
from segaudit.numerics.streams import classic_state
from segaudit.protocol.model import Protocol
from segaudit.result import Record

_SETTINGS = {
    *("seed", "resamples", "permutations", "reference_resamples", "min_recovery", "min_difference"),
    *("starts", "whole_file_starts", "max_steps", "scale", "rule"),
}
_RECORDED = ("k", "size", "recovery", "weakest", "reference", "difference", "gaps", "flag")


@cache
def _templates() -> jinja2.Environment:
    loader = jinja2.PackageLoader("segaudit.evidence")
    return jinja2.Environment(
        loader=loader,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        undefined=jinja2.StrictUndefined,
    )


def starts_from_prepared_values(protocol: Protocol) -> bool:
    """The scripts know logarithms and scalings. After other steps, R is given their result."""
    plain = set(protocol.transforms) <= {"none", "log", "log1p"}
    plain &= all(variable.factor == 1 for variable in protocol.variables)
    return bool(not plain or protocol.fills or protocol.cap or protocol.pca)


def _wanted(record: Record) -> dict[str, str]:
    """File names and their templates; none where no script can replay the protocol."""
    protocol = record.protocol
    replayable = protocol.method == "kmeans" and protocol.scheme == "bootstrap"
    if not record.solutions or not replayable or protocol.weight:
        return {}
    if not record.copies and protocol.is_classic_in("start", "generator", "row_order"):
        # SAS defines quartiles otherwise, so it could not repeat the robust scaling.
        others = ["py", "sps"] + ["sas"] * (protocol.scale != "robust")
        endings = ["R"] + others * (not starts_from_prepared_values(protocol))
        return {f"replicate.{ending}": f"classic.{ending}.jinja" for ending in endings}
    return {"replicate.R": "standard.R.jinja"} if protocol.start == "greedy-kmeans++" else {}


def replication_scripts(record: Record, column_names: Sequence[str]) -> dict[str, str]:
    """`column_names` has, for each prepared column, the variable that it comes from."""
    if not _wanted(record):
        return {}
    protocol, rows = record.protocol, record.customers
    delivered = record.delivered is not None and record.delivered.reproduced
    first_copy = {name: group[0] for group in record.copies for name in group}
    judged, longest = record.judged, max(protocol.resamples, protocol.reference_resamples)
    facts = protocol.model_dump(include=_SETTINGS) | {
        "transforms": protocol.transforms,
        "prepared": starts_from_prepared_values(protocol),
        "pca": protocol.pca or 0,
        "groups": [
            protocol.variable_names.index(first_copy.get(name, name)) + 1 for name in column_names
        ],
        "ks": [solution.k for solution in record.solutions],
        "on_threshold": judged.k
        if judged and judged.borderline and protocol.pursues(judged.k)
        else 0,
        "rows": rows,
        "delivered_k": record.proposed if delivered else 0,
        "other_numbers": bool(protocol.labels) + bool(protocol.value),
        "texts": bool(protocol.labels) + bool(protocol.id),
        "first_state": classic_state(protocol.seed, 1),
        "last_state": classic_state(protocol.seed, rows * longest),
        "recorded": result_table(record).select(*_RECORDED).rows(),
    }
    return {
        name: _templates().get_template(template).render(facts)
        for name, template in _wanted(record).items()
    }
