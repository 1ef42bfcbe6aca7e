"""Do verdicts on real files hold across seeds, as a file grows, and when it is shuffled?"""

from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from itertools import combinations, product
from multiprocessing import get_context

import numpy as np
import polars as pl
from populations import KS, table
from real_files import DELIVERED, SHARED, deliveries, true_recipe

import segaudit
from segaudit.api.inputs import Inputs, checked

SEEDS, SIZES, SHUFFLED_ROWS = range(1, 21), (400, 1600, 6400), 1000
SPENDING = ("Fresh", "Milk", "Grocery", "Frozen", "Detergents_Paper", "Delicatessen")
ITEMS = "yummy convenient spicy fattening greasy fast cheap tasty expensive healthy disgusting"
UNLABELLED = {
    "cdnow_sample_rfm.csv": ({"recency": "log", "frequency": "none", "basket": "log"}, 3),
    "wholesale_customers.csv": (dict.fromkeys(SPENDING, "log"), 2),
    "mcdonalds.csv": (ITEMS.split(), 4),
}


@cache
def files():
    """By name: the path and settings of each file with a known k-means recipe."""
    found = {
        name: (SHARED / "data" / name, {"variables": variables, "k": k, "proposed": k})
        for name, (variables, k) in UNLABELLED.items()
    }
    for row in deliveries():
        if (recipe := true_recipe(row)) and "method" not in recipe:
            found[row["file"]] = DELIVERED / row["file"], recipe | {"labels": row["label_column"]}
    return found


@cache
def customers(name):
    """The file's variables as a frame, and the recipe for them."""
    path, settings = files()[name]
    read = checked(Inputs(path), segaudit.Protocol(**settings))
    frame = pl.DataFrame(read.customers.values, read.protocol.variable_names, orient="row")
    return frame, read.protocol.recipe_settings() | {"missing_codes": "none"}


def verdict(name, seed):
    path, settings = files()[name]
    return segaudit.audit(path, **settings, seed=seed, threads=1).verdict


def on_seeds(pool):
    names = sorted(files(), key=lambda name: np.prod(customers(name)[0].shape))[:20]
    verdicts = list(pool.map(verdict, *zip(*product(names, SEEDS), strict=True)))
    counts = [Counter(own) for own in np.reshape(verdicts, (len(names), -1)).tolist()]
    odd = [len(SEEDS) - max(own.values()) for own in counts]
    heads = ["files", "runs", "with another verdict than the file's usual one", "files concerned"]
    print(table(heads, [[len(names), len(verdicts), sum(odd), np.count_nonzero(odd)]]))
    print({name: dict(own) for name, own in zip(names, counts, strict=True)}, flush=True)


def flags(frame, recipe, **settings):
    """Of each k. A sample may leave a variable constant, or too few distinct rows."""
    try:
        return segaudit.audit(frame, **recipe, **settings, threads=1).solutions
    except segaudit.Refusal:
        return ()


def nested(name):
    frame, recipe = customers(name)
    frame = frame.sample(fraction=1, shuffle=True, seed=1)
    sizes = [size for size in SIZES if 1.5 * size <= len(frame)] + [len(frame)]
    return [flags(frame[:size], recipe, k=KS) for size in sizes] if len(sizes) > 1 else []


def on_growing_files(pool):
    runs = [list(filter(None, own)) for own in pool.map(nested, files())]
    series = [each for own in runs for each in zip(*own, strict=True)]
    high = [solution.flag for own in series for solution in own if solution.weakest >= 0.9]

    def lowered(start):
        pairs = (combinations((each.flag for each in own), 2) for own in series)
        return sum(any(a in start and b == "NOT_STABLE" for a, b in own) for own in pairs)

    lines = [
        ["solutions with a weakest recovery of 0.90 or more", len(high)],
        ["of these, NOT_STABLE", high.count("NOT_STABLE")],
        ["series of growing samples, one for each file and k", len(series)],
        ["of these, from STABLE to NOT_STABLE", lowered(["STABLE"])],
        ["from STABLE or BANDS_ONLY to NOT_STABLE", lowered(["STABLE", "BANDS_ONLY"])],
    ]
    print(table([f"{sum(map(bool, runs))} files", "count"], lines), flush=True)


def shuffled(name, k):
    frame, recipe = customers(name)
    luck, rows = np.random.default_rng([k, *name.encode()]), min(len(frame), SHUFFLED_ROWS)
    frame = pl.DataFrame(column.gather(luck.permutation(len(frame))[:rows]) for column in frame)
    return [each.reason for each in flags(frame, recipe, k=k, proposed=k)]


def on_shuffled_files(pool):
    reasons = [
        r for own in pool.map(shuffled, *zip(*product(files(), KS), strict=True)) for r in own
    ]
    counts = [len(reasons), reasons.count("margin"), reasons.count("gap")]
    print(table(["shuffled runs", "STABLE by the margin", "STABLE by gaps"], [counts]), flush=True)


if __name__ == "__main__":
    with ProcessPoolExecutor(2, get_context("spawn")) as workers:
        on_seeds(workers)
        on_shuffled_files(workers)
        on_growing_files(workers)
