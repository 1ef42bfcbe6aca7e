"""Which of the rows without an id of their own are sums, or other statistics, of the rest?"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

_SUM = r"(?:grand |sub-?)?totals?|sum|(?:gesamt|zwischen|end)?summen?|(?:ins)?gesamt|\w*ergebnis"
# Each word, and what a row of that name may hold. A sum makes no sense in every column.
_STATISTICS = {
    _SUM: ("sum", "mean", "count"),
    "average|avg|mean|mittelwert|durchschnitt|ø": ("mean",),
    "median": ("median",),
    "min(?:imum)?": ("min",),
    "max(?:imum)?": ("max",),
    "count|anzahl": ("count",),
    "sd|std|stdev|stabw|standardabweichung|standard deviation": ("std", "std0"),
    "varianz|variance": ("var", "var0"),
}
_WORDS = "|".join(_STATISTICS)
TOTAL = rf"(?i:(?:^|[^\pL\pN])(?:{_WORDS})(?:$|[^\pL\pN]))"
_ALONE = r"(?i:^\W*(?:{})\W*(?:\(.*\))?$)"
ONLY_A_TOTAL = _ALONE.format(_WORDS)
# Small counts add up by chance, so enough digits must agree: in a row without an id; in one that
# exceeds every record or sums up the whole table; in any other.
_DIGITS, _LEAST_ROWS = (3, 5, 8), 5


@dataclass(frozen=True)
class Suspects:
    places: np.ndarray
    labels: pl.Series  # the cell that may call the row a total, or else its id, or nothing
    idless: np.ndarray  # it has nothing, or only words, where the other rows have an id
    dated: np.ndarray  # it is a purchase, unless it adds up
    among_numbers: bool  # the ids are plain numbers

    def match(self, pattern: str) -> np.ndarray:
        return self.labels.str.contains(pattern).to_numpy()

    @cached_property
    def name(self) -> dict[str, np.ndarray]:
        """For each statistic, the rows that may hold it. An unnamed row may be a sum."""
        rows = {"sum": ~self.match(TOTAL)}
        for words, names in _STATISTICS.items():
            said = self.match(rf"(?i)(?:^|[^\pL])(?:{words})(?:$|[^\pL])")
            rows |= {name: rows.get(name, False) | said for name in names}
        return rows


def find_totals(values: np.ndarray, kept: np.ndarray, rows: Suspects) -> tuple[np.ndarray, ...]:
    """The places of the totals, and of the rows that look like totals but do not add up."""
    values = np.where(np.abs(values) < 1e100, values, np.nan)
    worded, bare, empty = rows.match(TOTAL), rows.match(ONLY_A_TOTAL), ~rows.match(r"\pL")
    bare_sum, ends_in_sum = rows.match(_ALONE.format(_SUM)), rows.match(rf"(?i)\b(?:{_SUM})\W*$")
    unusual = worded | rows.idless
    # `plain` rows say "Total" and no more, or nothing; `misplaced` ones say so in place of an id.
    plain = (bare_sum & ~rows.dated) | (rows.idless & empty)
    misplaced = rows.idless & ((bare | ends_in_sum) if rows.among_numbers else bare_sum)
    unique = _held_by_no_record(values, kept, rows.places)
    totals, undecided = np.zeros(len(bare), bool), np.ones(len(bare), bool)
    while True:  # subtotals first; without them, the totals one level up add up in turn
        records = kept.copy()
        records[rows.places[totals | undecided]] = False
        agree, telling, near, huge = _compare(values, records, rows, undecided, plain, unique)
        # Once a file has one total, a row that merely agrees is likely to be another.
        expected = misplaced | (bare & rows.idless) | (unusual & (totals | telling).any())
        doubtful = misplaced | (near & unusual) | (plain & huge)
        if (found := undecided & agree & (telling | expected)).any():
            totals, undecided = totals | found, undecided & ~found
        elif (cleared := undecided & ~doubtful).any():  # these are records, and count in the sums
            likeliest = cleared & ~bare & ~empty
            undecided &= ~(likeliest if likeliest.any() else cleared)
        else:
            break
    nameless = unusual | empty  # under a name like any other, it may be a customer
    # Beside subtotals that add up, one that does not is out of date, and no customer.
    stale = ~totals & rows.idless & ends_in_sum & (totals & ends_in_sum & ~bare).any()
    return rows.places[totals & nameless], rows.places[undecided | stale | (totals & ~nameless)]


def _held_by_no_record(values: np.ndarray, kept: np.ndarray, places: np.ndarray) -> np.ndarray:
    """For each suspect's cells. A value that is common, such as a list price, adds up by chance."""
    others, own = np.delete(values, [*places, *np.flatnonzero(~kept)], axis=0), values[places]
    columns = []
    for cells, rest in zip(own.T, others.T, strict=True):
        _, level, times = np.unique(cells, return_inverse=True, return_counts=True)
        columns.append(~np.isin(cells, rest) & (times[level] <= 2))  # a total may stand twice
    return np.column_stack(columns)


def _compare(
    values: np.ndarray,
    records: np.ndarray,
    rows: Suspects,
    open_: np.ndarray,
    plain: np.ndarray,
    unique: np.ndarray,
) -> tuple[np.ndarray, ...]:
    """Each suspect against the block of records above it, the block below it, and all of them.

    Does it agree in most columns? Beyond chance? Is it nearly their sum? Far above any record?
    """
    own, rest, before = values[rows.places], values[records], np.cumsum(records)[rows.places]
    agree, telling, near = np.zeros((3, len(own)), bool)
    if not len(rest):
        return agree, telling, near, near

    def mostly(cells: np.ndarray) -> np.ndarray:
        return 2 * cells.sum(axis=1) > np.isfinite(own).sum(axis=1)

    edges = np.unique([0, *before[open_], len(rest)])
    blocks = _statistics(rest, np.repeat(np.arange(len(edges) - 1), np.diff(edges)))
    whole, below = _statistics(rest, np.zeros(len(rest), int)), np.searchsorted(edges, before)
    height = np.abs(own) / np.fmax(np.fmax(whole["max"], -whole["min"]), 1e-100)
    decimals = sum(np.abs(own - own.round(places)) > 1e-9 for places in range(3))
    digits = np.log10(np.fmax(np.abs(own) * 10.0**decimals, 1))
    # A spreadsheet shows rounded means. A whole number may be one only if it is no customer's.
    rounding = np.where((decimals > 0) | rows.idless[:, None], 0.51 / 10.0**decimals, 0.0)
    for facts, block in ((blocks, below - 1), (blocks, below), (whole, 0 * below)):
        at = {name: each[block.clip(0, len(each) - 1)] for name, each in facts.items()}
        equal = np.zeros(own.shape, bool)
        for name, named in rows.name.items():
            slack = 1e-4 * np.abs(own) + (0 if name == "sum" else rounding)
            equal |= (np.abs(own - at[name]) <= slack) & named[:, None]
        proper = equal & unique & (at["count"] > 1)
        striking = (proper & (height > 1)).any(axis=1) | (at["count"] == whole["count"]).all(axis=1)
        needed = np.select([rows.idless, striking], _DIGITS[:2], _DIGITS[2])
        enough = np.where(proper, digits, 0).sum(axis=1) >= needed
        towers = (height > 1.5 - 0.5 * rows.idless[:, None]) & (at["count"] >= _LEAST_ROWS)
        agree |= mostly(equal)
        telling |= mostly(equal) & (enough | mostly(proper & (height > 2 - rows.idless[:, None])))
        close = towers & np.isclose(own, at["sum"], 0.2, 0)
        near |= mostly(close) & (plain | (close.sum(axis=1) > 1))
    return agree & open_, telling & open_, near, mostly(height > 5)


def _statistics(values: np.ndarray, blocks: np.ndarray) -> dict[str, np.ndarray]:
    """Each statistic as a matrix [block, column]. `std0` and `var0` divide by n, not n − 1."""
    frame = pl.DataFrame(values, orient="row").fill_nan(None)
    grouped, every = frame.group_by(pl.Series("block", blocks), maintain_order=True), pl.all()
    names = ("sum", "mean", "median", "min", "max", "count", "std", "var")
    wanted = {name: getattr(every, name)() for name in names}
    wanted |= {"std0": every.std(0), "var0": every.var(0)}
    return {name: grouped.agg(each)[:, 1:].to_numpy() for name, each in wanted.items()}
