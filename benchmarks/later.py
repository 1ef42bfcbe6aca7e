"""What a later period adds to an audit of a million synthetic customers, from CSV files.

An audit at one k is the harder case, as the later period costs the same whatever the other k.
"""

import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from populations import table, timing_input

import segaudit

ROWS = 1_000_000


def seconds(*arguments, **settings):
    began = time.perf_counter()
    segaudit.audit(*arguments, id="id", proposed=4, **settings)
    return time.perf_counter() - began


def write_periods(folder, variables, text_ids):
    """A fifth of the customers are gone, as many are new, and the later file is shuffled."""
    values = timing_input(2 * ROWS, variables, True).round(4)
    ids = [np.arange(1, ROWS + 1), np.random.default_rng(0).permutation(ROWS) + ROWS // 5]
    for name, own, rows in zip(("first", "later"), ids, np.split(values, 2), strict=True):
        column = "K" + pl.Series(own).cast(str) if text_ids else pl.Series(own)
        pl.DataFrame(rows, orient="row").with_columns(id=column).write_csv(folder / f"{name}.csv")


if __name__ == "__main__":
    lines = []
    segaudit.demo()
    for k, text_ids in (("2-6", True), ("4", False), ("4", True)):
        with tempfile.TemporaryDirectory() as name:
            write_periods(folder := Path(name), 3, text_ids)
            alone = seconds(folder / "first.csv", k=k)
            both = seconds(folder / "first.csv", later=folder / "later.csv", k=k)
        kind = "text" if text_ids else "numbers"
        lines.append([k, kind, f"{alone:.2f}", f"{both:.2f}", f"{both / alone - 1:+.0%}"])
    print(table(["k", "ids", "audit s", "with a later file s", "added"], lines))
