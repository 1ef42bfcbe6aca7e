"""A later period: is each segment still there, and are its members?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from segaudit.checks.geometry import Geometry
from segaudit.customers.later import DROPPED, LaterFile
from segaudit.customers.model import Customers
from segaudit.errors import Refusal
from segaudit.messages import Message, message
from segaudit.numerics import agreement
from segaudit.numerics.rounding import significant
from segaudit.protocol.model import Protocol
from segaudit.reading.table import counted
from segaudit.recipes.contract import FitError, Prepared, Variables
from segaudit.resampling import tasks
from segaudit.resampling.tasks import DATA, Partition, Setup
from segaudit.result import LaterPeriod, LaterSegment, Move, MoveKind

# A variable's mean has shifted if it is this many standard deviations away, or this many times as
# large; and in either case too many standard errors away to be chance.
SHIFT_SD, SHIFT_RATIO, SHIFT_ERRORS = 0.5, 1.5, 4.0
ABSENT, NO_SEGMENT = -2, -1


@dataclass(frozen=True)
class Placed:
    """Where the first file's model, frozen, puts the later file's customers."""

    file: LaterFile
    labels: np.ndarray
    names: Sequence[str]  # the first file's segments, then any rule's that was empty there

    def of_first(self, first: Customers) -> np.ndarray:
        """The later segment of each of the first file's customers."""
        here, there = self.file.pairs[self.file.pairs[:, 0] != DROPPED].T
        own = self.labels[self.file.customers.source_order[there]]
        after = np.full(len(first.rows), ABSENT, np.int8)
        after[first.source_order[here]] = np.where(there == DROPPED, NO_SEGMENT, own)
        return after


def place(file: LaterFile, partition: Partition, prepared: Prepared, setup: Setup) -> Placed:
    model, later, k = partition.model, file.customers, int(partition.labels.max()) + 1
    assert model is not None
    lead = message("in-later-file", file=later.source)
    try:
        with np.errstate(all="ignore"):  # what a transform cannot take is refused below
            like_first = setup.recipe.prepare(later.variables, prepared)
        undefined = setup.recipe.undefined_rows(like_first)
        labels = model.assign(like_first)
    except FitError as error:
        raise Refusal(lead, message("later-model-failed", detail=error.detail)) from error.__cause__
    if setup.protocol.by_rules:
        undefined = np.flatnonzero(labels < 0)
    if len(undefined):
        raise Refusal(lead, message("later-unplaced", **counted(np.sort(later.rows[undefined]))))
    names = list(partition.names or map(str, range(1, k + 1)))
    if own := model.segment_names:
        sizes = np.bincount(labels, minlength=len(own))
        names += [name for name, size in zip(own, sizes, strict=True) if size and name not in names]
        numbers = np.array([names.index(name) if name in names else -1 for name in own], np.int8)
    else:
        table = agreement.cross_table(partition.labels, k, model.labels, at_least=labels.max() + 1)
        numbers = agreement.namesakes(table)
    return Placed(file, numbers[labels], names)


def afresh(later: Variables, setup: Setup, k: int, gaps: bool) -> tuple[np.ndarray, bool | None]:
    """The recipe's own segments of the later file and, if asked, whether gaps part them all."""
    prepared = setup.recipe.prepare(later)
    try:
        (partition,) = tasks.partition(prepared, setup, DATA, [k])
    except Refusal as error:
        raise Refusal(message("later-refit-failed"), *error.problems) from error.__cause__
    shape = Geometry(prepared, {k: partition}, setup.protocol.seed).shape(k) if gaps else None
    gapless = shape.pairs_without_gap if shape else None
    return partition.labels, None if gapless is None else not gapless


def _crossed(
    before: np.ndarray, after: np.ndarray, count: int, amounts: np.ndarray | None = None
) -> np.ndarray:
    """The last two rows and columns are ABSENT and NO_SEGMENT, as their indices say."""
    table = np.zeros((count + 2, count + 2))
    if amounts is None:
        agreement.count_pairs(before, after, table)
    else:
        agreement.weigh_pairs(before, after, amounts, table)
    return table


def later_period(
    first: Customers, labels: np.ndarray, placed: Placed, fresh: np.ndarray, gaps: bool | None
) -> LaterPeriod:
    later, k, count = placed.file.customers, int(labels.max()) + 1, len(placed.names)
    after = placed.of_first(first)
    # The later file adds those who were not audited in the first: new, or dropped there.
    pairs, origin = placed.file.pairs, np.full(len(later.rows) + 1, ABSENT, np.int8)
    origin[pairs[:, 1]] = np.where(pairs[:, 0] == DROPPED, NO_SEGMENT, 0)
    added = later.source_order[origin[:-1] < 0]
    arrivals = origin[:-1][origin[:-1] < 0], placed.labels[added], count
    counts, values = _crossed(labels, after, count) + _crossed(*arrivals), None
    if first.worth is not None:
        brought = np.full(len(added), np.nan) if later.worth is None else later.worth[added]
        values = _crossed(labels, after, count, first.worth) + _crossed(*arrivals, brought)
    both = _crossed(labels, after, count, first.weights)[:k, :count]
    returns = agreement.best_jaccard(
        agreement.cross_table(placed.labels, count, fresh, later.variables.weights)
    )
    return LaterPeriod(
        source=later.source,
        customers=len(later.rows),
        new=int(counts[ABSENT].sum()),
        segments=tuple(
            LaterSegment(
                name=placed.names[n],
                size=int(counts[n].sum()),
                gone=int(counts[n, ABSENT]),
                stayed=both[n, n] / both[n].sum() if both[n].sum() else None,
                by_chance=both[:, n].sum() / (both.sum() or 1.0),
                returns=returns[n],
            )
            for n in range(k)
        ),
        moves=tuple(_moves(counts, values, placed.names)),
        gaps=gaps,
        data_digest=placed.file.digest,
        reading=later.reading,
        dropped_rows=later.dropped_rows,
    )


def _moves(counts: np.ndarray, values: np.ndarray | None, names: Sequence[str]) -> Iterator[Move]:
    absent, named = len(names), [*names, None, None]
    for row, column in np.argwhere(counts):
        kind: MoveKind = "stayed" if row == column else "moved"
        if absent in (row, column):
            kind = "new" if row == absent else "gone"
        elif max(row, column) > absent:
            kind = "unplaced"
        yield Move(
            kind=kind,
            before=named[row],
            after=named[column],
            customers=int(counts[row, column]),
            value=None if values is None or np.isnan(values[row, column]) else values[row, column],
        )


def level_shifts(first: Customers, later: Customers, protocol: Protocol) -> Iterator[Message]:
    """A longer window or another unit moves everyone, and would pass for a change of segments."""
    for name, *columns in zip(protocol.variable_names, first.values.T, later.values.T, strict=True):
        if name in first.levels or name in later.levels:
            continue
        one, other = (x[~np.isnan(x)] if np.isnan(x).any() else x for x in columns)
        before, after, spreads = one.mean(), other.mean(), (one.std(), other.std())
        error = np.hypot(spreads[0] / np.sqrt(len(one)), spreads[1] / np.sqrt(len(other)))
        is_amount = min(one.min(), other.min()) >= 0
        is_multiple = is_amount and max(before, after) >= SHIFT_RATIO * min(before, after)
        shift = abs(after - before)
        if shift > SHIFT_ERRORS * error and (is_multiple or shift >= SHIFT_SD * spreads[0]):
            rounded = [significant(mean, 3) for mean in (before, after)]
            yield message("caution-level-shift", name=name, before=rounded[0], after=rounded[1])
