"""How often the recipe search finds what is there, and what is not. `python search.py [SEED]`.

It was developed on seeds 1 and 4711, and on the files in ../shared/delivered/.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import planted
from populations import table
from real_files import DELIVERED, deliveries, true_recipe
from threadpoolctl import threadpool_limits

import segaudit
from segaudit.api.inputs import Inputs, checked

SEED = int(sys.argv[1]) if len(sys.argv) > 1 else 20270102
PLANTED_ROWS, PLANTED_FILES = (500, 2000, 5000), 7
FALSE_ROWS, FALSE_FILES = (40, 60, 100, 200, 1000), 40
FALSE = {"shuffled": planted.shuffled, "from a missing column": planted.from_a_missing_column}


def found(name, rows, number):
    """The method that was found; None if there is none."""
    luck = np.random.default_rng([SEED, rows, number, *name.encode()])
    frame = planted.customers(rows, luck, luck.integers(2, 8))
    frame["label"] = (planted.RECIPES | FALSE)[name](frame, luck)
    try:
        with threadpool_limits(1):
            read = checked(Inputs(frame), segaudit.Protocol(labels="label"))
    except segaudit.Refusal:  # as when one yes/no column is all that is left
        return None
    return read.protocol.method if read.finding.is_found else None


def simulate(pool, names, sizes, files):
    jobs = [(name, rows, number) for name in names for rows in sizes for number in range(files)]
    methods = np.array(list(pool.map(found, *zip(*jobs, strict=True), chunksize=4)), object)
    return dict(zip(names, methods.reshape(len(names), len(sizes), files), strict=True))


def on_planted_recipes(pool):
    lines = []
    for name, methods in simulate(pool, list(planted.RECIPES), PLANTED_ROWS, PLANTED_FILES).items():
        by_rules = name in ("quantile scores", "fixed thresholds")
        right = [bool(method) and (method == "rules") == by_rules for method in methods.ravel()]
        lines.append([name, len(right), sum(right)])
    lines.append(["all", *np.sum([line[1:] for line in lines], axis=0)])
    print(table(["planted recipe", "files", "found, in the right family"], lines))


def on_false_labels(pool):
    lines = [
        [name, *(sum(map(bool, own)) for own in methods)]
        for name, methods in simulate(pool, list(FALSE), FALSE_ROWS, FALSE_FILES).items()
    ]
    print(
        table(
            [f"labels reproduced, of {FALSE_FILES} files", *(f"{n:,} rows" for n in FALSE_ROWS)],
            lines,
        )
    )


def on_real_files():
    judged, right, alike, declarable = [], 0, 0, 0
    rows = deliveries()
    for row in rows:
        given = {"data": DELIVERED / row["file"], "labels": row["label_column"]}
        try:
            result = segaudit.audit(**given)
        except segaudit.Refusal:
            continue
        if result.judged:
            judged.append(row["file"][:2])
            right += result.protocol.by_rules == (
                "rules" in row["kind"] or "thresholds" in row["kind"]
            )
        if settings := true_recipe(row):
            declarable += 1
            alike += (same := segaudit.audit(**given, **settings).verdict == result.verdict)
            if not same:
                print(f"{row['file']}: the true recipe has another verdict", file=sys.stderr)
    heads = [
        "real files",
        "with a verdict",
        "from the right family",
        "true recipe can be declared",
        "same verdict",
    ]
    print(table(heads, [[len(rows), len(judged), right, declarable, alike]]))
    print("No verdict:", *(row["file"][:2] for row in rows if row["file"][:2] not in judged))


if __name__ == "__main__":
    with ProcessPoolExecutor(2, get_context("spawn")) as workers:
        on_planted_recipes(workers)
        on_false_labels(workers)
    if DELIVERED.is_dir():
        on_real_files()
