"""A user's `clusterer` or `model`: what it adds to the declaration, and the frame that it gets."""

from dataclasses import replace
from importlib.util import find_spec
from typing import Any

import numpy as np
import polars as pl

from segaudit.customers.model import Customers
from segaudit.errors import refusal, refuse_any
from segaudit.protocol.model import Protocol
from segaudit.reading import typed
from segaudit.reading.table import Table
from segaudit.recipes.choice import OwnCode
from segaudit.recipes.contract import FitError
from segaudit.recipes.description import describe, descriptions
from segaudit.recipes.raw_frame import RawFrame

MODEL_LABELS = "(model)"


def with_own_code(
    protocol: Protocol, clusterer: Any, model: Any, sealed_as: str | None = None
) -> tuple[Protocol, OwnCode | None]:
    """The protocol names the code that really runs, so a seal for any other is refused."""
    if clusterer is None and model is None:
        return protocol, None
    code, method = (clusterer, "custom") if model is None else (model, "model")
    fits = hasattr(code, "fit") or hasattr(code, "fit_predict")
    usable = not isinstance(code, type) and (fits or (model is None and callable(code)))
    both = clusterer is not None and model is not None
    if both or not usable or protocol.method not in ("kmeans", method):
        raise refusal(f"bad-{'clusterer' if model is None else 'model'}", value=repr(code))
    name = sealed_as if sealed_as in descriptions(code) else describe(code)
    return protocol.replace(method=method, clusterer=name), OwnCode(code)


def _is_fitted(model: Any) -> bool:
    from segaudit.recipes.foreign import last_step

    learned = getattr(last_step(model), "__dict__", ())
    return any(name.endswith("_") and not name.startswith("_") for name in learned)


def with_model_columns(table: Table, protocol: Protocol, model: Any) -> Protocol:
    """Unless they are named, its variables are those that it was fitted on, or else all columns."""
    if protocol.variables:
        return protocol
    if (names := getattr(model, "feature_names_in_", None)) is not None:
        return protocol.replace(variables=[str(name) for name in names])
    refuse_any(table.unknown(protocol.exclude))
    taken = [protocol.id, protocol.labels, protocol.weight, *protocol.exclude]
    others = {table.find(name) for name in taken if name}
    if not (columns := [name for name in table.cells.columns if name not in others]):
        raise refusal("no-variables")
    return protocol.replace(variables=columns)


def with_frame(customers: Customers, data: Any, table: Table, protocol: Protocol) -> Customers:
    """A table in memory goes to the model with the user's own rows and types."""
    if (native := typed.native_frame(data)) is None:
        return with_frame_as_read(customers, protocol)
    places = [table.cells.columns.index(table.column(name)) for name in protocol.variable_names]
    return replace(customers, frame=RawFrame(native).columns(places).rows(customers.rows - 1))


def with_frame_as_read(customers: Customers, protocol: Protocol) -> Customers:
    """A file goes to the model as a frame of what was read from it."""
    columns: dict[str, Any] = dict(zip(protocol.variable_names, customers.values.T, strict=True))
    for name, levels in customers.levels.items():
        numbers = np.nan_to_num(columns[name], nan=-1).astype(int)
        columns[name] = np.array([*levels, None], object)[numbers]
    if find_spec("pandas"):
        import pandas

        frame = pandas.DataFrame(columns)
    else:
        frame = pl.DataFrame({name: each.tolist() for name, each in columns.items()})
    return replace(customers, frame=RawFrame(frame))


def with_model_labels(
    customers: Customers, protocol: Protocol, own: OwnCode
) -> tuple[Customers, Protocol, OwnCode]:
    """A fitted model supplies k and the delivered segments itself."""
    from segaudit.recipes import foreign

    if protocol.labels or not _is_fitted(own.code) or customers.frame is None:
        return customers, protocol, own
    try:
        with foreign.foreign_code():
            last, rows = foreign.last_step(own.code), len(customers.values)
            frame = customers.frame.rows(np.arange(rows)).native
            answer = own.code.predict(frame) if hasattr(own.code, "predict") else last.labels_
            labels = foreign.as_labels(answer, rows)
    except FitError as error:
        raise refusal("model-failed", detail=error.detail) from error.__cause__
    names, numbers = np.unique(labels, return_inverse=True)
    # Customers marked as noise are in no segment, which delivered labels cannot express.
    noise = int((names < 0).sum()) if names.dtype.kind in "if" else 0
    if protocol.proposed not in (None, count := len(names) - noise):
        raise refusal("proposed-not-delivered", proposed=protocol.proposed, count=count)
    protocol = protocol.replace(proposed=count, k=[*protocol.declared_k, count])
    if noise:
        return customers, protocol, own
    customers = replace(customers, labels=numbers.astype(np.int8), names=tuple(map(str, names)))
    return customers, protocol.replace(labels=MODEL_LABELS), replace(own, made_the_labels=True)
