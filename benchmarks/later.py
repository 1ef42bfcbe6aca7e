"""What a later period adds to an audit of a million synthetic customers, from CSV files.

The audit is at one k only, since further k would only lower the share.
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
    segaudit.audit(*arguments, id="id", k=4, proposed=4, **settings)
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
    for variables, text_ids in ((3, False), (3, True)):
        with tempfile.TemporaryDirectory() as name:
            write_periods(folder := Path(name), variables, text_ids)
            alone = seconds(folder / "first.csv")
            both = seconds(folder / "first.csv", later=folder / "later.csv")
        kind = "text" if text_ids else "numbers"
        lines.append([variables, kind, f"{alone:.2f}", f"{both:.2f}", f"{both / alone - 1:+.0%}"])
    print(table(["variables", "ids", "audit s", "with a later file s", "added"], lines))
