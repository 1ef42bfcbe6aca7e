"""Lloyd's algorithm, from several starts."""

from typing import Any, NamedTuple

import numpy as np

from segaudit.numerics.compiled import step, subroutine
from segaudit.numerics.lanes import (
    QUAD,
    WIDTH,
    add,
    count_bits,
    divide,
    is_double,
    less_bits,
    load,
    load_quad,
    lowest_bit,
    multiply,
    multiply_add,
    repeat,
    store,
    subtract,
    total,
    unequal_bits,
)
from segaudit.recipes.kmeans.blocks import Array, Block, gather
from segaudit.recipes.kmeans.distances import nearest

PARTS = 4
# Nesterov's momentum, with a restart whenever a step gains nothing, saves a tenth of the time.
MOST_MOMENTUM = 0.7
# A band that would last fewer steps than this is not worth laying.
LEAST_BAND_STEPS = 5.0


class Workspace(NamedTuple):
    band: Block  # the rows near a border
    band_places: Array  # their places in the sample
    nearest: Array  # the labels that a sweep has found
    movers: Array  # the places of the rows whose label it changes
    planes: Array  # what a sweep measures against: see `_aim`
    partial_sums: Array  # see `_first_sweep`
    means: Array  # of the segments after the last step
    anchors: Array  # the centres when the band was laid


class Fits(NamedTuple):
    """One entry for each start. A fit can be paused and taken up again."""

    centres: Array
    sums: Array  # of each segment's rows, times their weights
    labels: Array
    costs: Array  # the within sum of squares; infinite once a start has dropped out
    steps: Array


class Limits(NamedTuple):
    squares: float  # the sample's whole sum of squares
    cells: float  # its weight times its variables: a cost over this is a variance
    max_steps: int
    stop: Array


@step
def _add_square(squares: Any, one: Any, other: Any) -> Any:
    offset = subtract(one, other)
    return multiply_add(offset, offset, squares)


@step
def _list_lanes(bits: int, first: int, places: Array, count: int) -> int:
    """Append the places of the marked lanes. Four at a time, since a branch that depends on the
    data costs more than writing past the end."""
    end = count + count_bits(bits)
    while True:
        for slot in range(4):
            places[np.uint64(count + slot)] = first + lowest_bit(bits)
            bits &= bits - 1
        count += 4
        if count >= end:
            return end


@step
def _add_row(sums: Array, line: int, rows: Array, source: int, weight: float) -> None:
    """The first quad stands apart: with up to three variables, a loop would double the cost."""
    width = rows.shape[1]
    at, own = line * width, source * width
    store(sums, at, multiply_add(load_quad(rows, own), weight, load_quad(sums, at)))
    for quad in range(QUAD, width, QUAD):
        values = load_quad(rows, own + quad)
        store(sums, at + quad, multiply_add(values, weight, load_quad(sums, at + quad)))


@subroutine
def _sweep(block: Block, tiles: int, work: Workspace, margin: float) -> tuple[int, int]:
    """List the rows that move and, if a `margin` is given, those within it of a border."""
    moved = near = 0
    for tile in range(tiles):
        first = tile * WIDTH
        if margin > 0:
            label, lead = nearest(block.tiles, tile, work.planes)
            near = _list_lanes(less_bits(lead, margin), first, work.band_places, near)
        else:
            label = nearest(block.tiles, tile, work.planes)[0]
        store(work.nearest, first, label)
        changed = unequal_bits(load(work.nearest, first), load(block.labels, first))
        moved = _list_lanes(changed, first, work.movers, moved)
    return moved, near


@subroutine
def _move(rows: Array, block: Block, sums: Array, work: Workspace, moved: int) -> None:
    """Only the rows that move touch the sums."""
    for mover in range(moved):
        place = np.uint32(work.movers[mover])
        source, weight = block.sources[place], np.float64(block.weights[place])
        _add_row(sums, block.labels[place], rows, source, -weight)
        _add_row(sums, work.nearest[place], rows, source, weight)
        block.labels[place] = work.nearest[place]


@subroutine
def _first_sweep(rows: Array, block: Block, sums: Array, work: Workspace) -> None:
    """The sums are kept in parts, so that an addition need not wait for the one before."""
    k, parts = sums.shape[0], work.partial_sums
    for at in range(0, parts.size, QUAD):
        store(parts, at, repeat(0.0, load_quad(parts, at)))
    for tile in range(block.tiles.shape[0]):
        store(block.labels, tile * WIDTH, nearest(block.tiles, tile, work.planes)[0])
    for first in range(0, block.labels.shape[0], PARTS):
        for part in range(PARTS):
            place = np.uint64(first + part)
            line = part * k + block.labels[place]
            _add_row(parts, line, rows, block.sources[place], block.weights[place])
    for line in range(PARTS * k):
        _add_row(sums, line % k, parts, line, 1.0)


@subroutine
def _explained(sums: Array, count: int) -> float:
    """The sum of squares that the segments' means explain; minus infinity if one is empty."""
    k, width = sums.shape
    explained = 0.0
    for centre in range(k):
        if sums[centre, count] == 0:
            return -np.inf
        squares = repeat(0.0, load_quad(sums, 0))
        for at in range(centre * width, (centre + 1) * width, QUAD):
            squares = multiply_add(load_quad(sums, at), load_quad(sums, at), squares)
        explained += total(squares) / sums[centre, count]
    return explained


@subroutine
def _recentre(centres: Array, sums: Array, work: Workspace, count: int, momentum: float) -> Any:
    """Move the centres to their means, and on by `momentum` times the means' last step.

    Gives the summed squares of the way to the means and of the whole step, and the largest drift
    from the anchors.
    """
    k, width = centres.shape
    shift = stride = zero = repeat(0.0, load_quad(centres, 0))
    largest_drift = 0.0
    for centre in range(k):
        drift = zero
        for at in range(centre * width, (centre + 1) * width, QUAD):
            old = load_quad(centres, at)
            mean = divide(load_quad(sums, at), sums[centre, count])
            new = multiply_add(subtract(mean, load_quad(work.means, at)), momentum, mean)
            shift = _add_square(shift, mean, old)
            stride = _add_square(stride, new, old)
            drift = _add_square(drift, new, load_quad(work.anchors, at))
            store(work.means, at, mean)
            store(centres, at, new)
        if total(drift) > largest_drift:
            largest_drift = total(drift)
    return total(shift), total(stride), np.sqrt(largest_drift)


@step
def _copy(source: Array, target: Array) -> None:
    for at in range(0, source.size, QUAD):
        store(target, at, load_quad(source, at))


@subroutine
def _aim(centres: Array, planes: Array, count: int) -> None:
    """In double precision a sweep takes the centres; in single, the coefficients of the scores."""
    if is_double(planes):
        _copy(centres, planes)
        return
    k, width = centres.shape
    for centre in range(1, k):
        constant = repeat(0.0, load_quad(centres, 0))
        for quad in range(0, width, QUAD):
            own, base = load_quad(centres, centre * width + quad), load_quad(centres, quad)
            constant = multiply_add(subtract(own, base), add(own, base), constant)
            store(planes, centre * width + quad, multiply(subtract(base, own), 2.0))
        planes[centre, count] = total(constant)


@subroutine
def _lay_band(rows: Array, sample: Block, work: Workspace, count: int) -> None:
    for place in range(count):
        own = np.uint32(work.band_places[place])
        work.band.sources[place] = sample.sources[own]
        work.band.weights[place] = sample.weights[own]
        work.band.labels[place] = sample.labels[own]
    gather(rows, work.band, count)


@step
def _margin(rows: Array, reach: float, variance: float) -> float:
    """How near a border a row must be to move before a centre has drifted by `reach`. For a
    distance this is certain. For a score it holds of a typical row, which gives a thinner band."""
    return 2 * reach if is_double(rows) else 1.4 * reach * np.sqrt(abs(variance))


@step
def _next_reach(reach: float, stride: float, moved: int, size: int) -> float:
    """The longer a band is to last, the more rows it holds. The root balances the two costs."""
    steps = np.sqrt(size / (2 * moved + 2))
    if steps < LEAST_BAND_STEPS:
        return 0.0
    # A band's last step is too short a guide, so the reach shrinks only slowly.
    wanted, least = steps * np.sqrt(stride), 0.8 * reach
    return wanted if wanted > least else least


@subroutine
def lloyd(
    rows: Array,
    sample: Block,
    fits: Fits,
    start: int,
    tolerance: float,
    work: Workspace,
    limits: Limits,
) -> float:
    """Steps until no label changes, or the centres move less than the tolerance. Gives the cost.

    Once few rows move, those near a border are copied into a band and swept alone, until a centre
    has drifted by the band's `reach`. In single precision the odd row outside the band moves a few
    steps late, so only a sweep of all rows can end the fit.
    """
    centres, sums, cost = fits.centres[start], fits.sums[start], fits.costs[start]
    sample = Block(sample.tiles, sample.sources, sample.weights, fits.labels[start])
    tiles, count, size = sample.tiles.shape[0], sample.tiles.shape[1], sample.labels.shape[0]
    exact, reach, banded, momentum, streak = is_double(rows), 0.0, 0, 0.0, 0
    _copy(centres, work.means)
    while fits.steps[start] < limits.max_steps and not limits.stop[0]:
        _aim(centres, work.planes, count)
        if fits.steps[start] == 0:
            _first_sweep(rows, sample, sums, work)
            moved, near = size, 0
        elif banded:
            moved, near = _sweep(work.band, -(-banded // WIDTH), work, 0.0)
            _move(rows, work.band, sums, work, moved)
        else:
            _copy(centres, work.anchors)
            moved, near = _sweep(sample, tiles, work, _margin(rows, reach, cost / limits.cells))
            _move(rows, sample, sums, work, moved)
        fits.steps[start] += 1
        before = cost if fits.steps[start] > 1 else np.inf
        cost = limits.squares - _explained(sums, count)
        if cost == np.inf:
            break

        # A plain step that moves rows and gains nothing is rounding, and could go round in circles.
        streak = streak + 1 if moved and (exact or cost < before) else 0
        has_converged = streak == 0 and momentum == 0
        momentum = 0.0 if exact or streak == 0 else (streak - 1) / (streak + 2)
        momentum = momentum if momentum < MOST_MOMENTUM else MOST_MOMENTUM
        shift, stride, drift = _recentre(centres, sums, work, count, momentum)
        if has_converged and (exact or not banded):
            fits.steps[start] = limits.max_steps  # later rounds have nothing left to do
        settled = has_converged or shift <= tolerance * cost / limits.cells
        if settled and not banded:
            break

        band_holds = drift < 0.999 * reach and not settled
        if band_holds and 0 < near <= work.band.labels.shape[0]:
            _lay_band(rows, sample, work, near)
            banded = near
        elif work.band.labels.shape[0] and not (banded and band_holds):
            for place in range(banded):
                sample.labels[work.band_places[place]] = work.band.labels[place]
            banded, reach = 0, _next_reach(reach, stride, moved, size)
    _copy(work.means, centres)
    return cost
