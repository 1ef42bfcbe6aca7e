"""The units of work. Each is a pure function, so it gives the same answer wherever it runs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from segaudit.errors import Refusal
from segaudit.messages import message
from segaudit.numerics import agreement, segments
from segaudit.numerics.streams import Stream, key_for
from segaudit.protocol.model import Protocol
from segaudit.recipes.contract import Draw, FitError, Model, Prepared, Recipe, Variables
from segaudit.resampling.schemes import SCHEMES

# Data sets are numbered: the customers' own is 0, and the references made from it follow.
DATA = 0
# Every k's cross table and, at the k followed, the original segment that each customer's rebuilt
# one resembles most.
Rebuilt = tuple[dict[int, np.ndarray], np.ndarray | None]


@dataclass(frozen=True)
class Setup:
    protocol: Protocol
    recipe: Recipe
    stop: np.ndarray
    variable_order: tuple[int, ...] = ()
    shuffles: tuple[int, ...] = ()  # for each variable, the number of its shuffle in a reference

    def stream(self, purpose: str, seed_offset: int = 0) -> Stream:
        return Stream(self.protocol.generator == "lcg", self.protocol.seed + seed_offset, purpose)

    def whole_file(self, dataset: int, rows: int) -> Draw:
        key = key_for(self.protocol.seed, "whole", dataset)
        return Draw.of_everyone(rows, key, whole_file=True, stop=self.stop)

    def resample(self, dataset: int, scheme: str, number: int, rows: int) -> Draw:
        # The classic stream restarts for the reference; the standard one is fresh for each.
        stream = self.stream(f"{scheme} {dataset}")
        key = key_for(self.protocol.seed, scheme, dataset, number)
        return replace(
            SCHEMES[scheme](self.protocol).draw(stream, number, rows, key),
            stop=self.stop,
            variable_order=self.variable_order,
        )


@dataclass(frozen=True)
class Partition:
    """Everyone's segment in the whole file, the largest being 0; and the model behind them."""

    labels: np.ndarray
    model: Model | None = None
    names: Sequence[str] | None = None  # unless its segments are only numbered


def reference(variables: Variables, steps: Prepared, setup: Setup, dataset: int) -> Prepared:
    """Step 3: every variable keeps its values and loses its partners."""
    stream, (rows, count) = setup.stream("permutation", 1), variables.values.shape
    first = (dataset - 1) * count
    permuted = variables.permuted(lambda p: stream.permutation(first + setup.shuffles[p], rows))
    # Without weights, fitting the steps again would find the same numbers.
    return setup.recipe.prepare(permuted, steps if variables.weights is None else None)


def partition(
    customers: Prepared, setup: Setup, dataset: int, ks: Sequence[int]
) -> list[Partition]:
    """Step 4."""
    models = _models(customers, setup, setup.whole_file(dataset, customers.rows), ks, dataset, None)
    found = []
    for k, model in zip(ks, models, strict=True):
        labels, order = segments.largest_first(
            model.labels, len(model.segment_names or range(k)), customers.weights
        )
        names = model.segment_names and [model.segment_names[old] for old in order[:k]]
        found.append(Partition(labels, model if dataset == DATA else None, names))
    return found


def rebuild(
    customers: Prepared,
    originals: dict[int, np.ndarray],
    setup: Setup,
    dataset: int,
    scheme: str,
    numbers: range,
) -> list[Rebuilt]:
    """Step 5, for the resamples with these numbers."""
    protocol, outcomes = setup.protocol, []
    follows = dataset == DATA and scheme == protocol.scheme
    for number in numbers:
        if setup.stop[0]:
            break
        tables, homes = {}, None
        draw = setup.resample(dataset, scheme, number, customers.rows)
        models = _models(customers, setup, draw, list(originals), dataset, number)
        for (k, original), model in zip(originals.items(), models, strict=True):
            tables[k] = agreement.cross_table(
                original, k, model.labels, customers.weights, len(model.segment_names or ())
            )
            if follows and k == protocol.followed_k and number < protocol.resamples:
                homes = agreement.namesakes(tables[k]).take(model.labels)
        outcomes.append((tables, homes))
    return outcomes


@contextmanager
def naming_failures(k: int, dataset: int = DATA, number: int | None = None) -> Iterator[None]:
    """A fit that fails ends the audit, and names its k and resample. It is never redrawn."""
    try:
        yield
    except FitError as error:
        source = "of-data" if dataset == DATA else "of-reference"
        if number is None:
            where = message("aborted-whole", k=k, source=source)
        else:
            where = message("aborted-resample", k=k, resample=number + 1, source=source)
        raise Refusal(where, message(error.code, k=k, detail=error.detail)) from error.__cause__


def _models(
    customers: Prepared,
    setup: Setup,
    draw: Draw,
    ks: Sequence[int],
    dataset: int,
    number: int | None,
) -> Iterator[Model]:
    models = setup.recipe.fit(customers, draw, ks)
    for k in ks:
        with naming_failures(k, dataset, number):
            model = next(models)
        yield model
