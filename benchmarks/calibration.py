"""How often the audit errs, on synthetic files whose truth is known.

The gap check was developed on seeds 1, 2, 3 and 2027, and checked on 4711; SEED is another.
"""

import sys
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from multiprocessing import get_context

import numpy as np
from populations import CLOUDS, KS, cloud, groups, table

import segaudit

SEED = int(sys.argv[1]) if len(sys.argv) > 1 else 20270102
# By rows, the files for each scenario, k and number of variables.
FILES = {360: 2, 2000: 1, 20_000: 0}
CLEAR_FILES, CLOUD_FILES = {2000: 4, 20_000: 1}, {360: 8, 2000: 6, 20_000: 0}
VARIABLES = (3, 8)
# Name, layout, the true numbers of groups, scaling.
LAYOUTS = [
    ("scattered", "scattered", KS, "z"),
    ("one variable, 2 groups", "one-variable", [2], "z"),
    ("one variable, 2–6 groups, unscaled", "one-variable", KS, "none"),
    ("grid, unscaled", "grid", [4, 6], "none"),
    ("one variable, 3–6 groups", "one-variable", KS[1:], "z"),
    ("grid", "grid", [4, 6], "z"),
]
SHRUNK_BY_SCALING = [name for name, *_ in LAYOUTS[4:]]


def outcomes(values, ks, **settings):
    """For each k: STABLE, natural, STABLE under classic."""
    settings |= {"variables": range(values.shape[1]), "threads": 1}
    for solution in segaudit.audit(values, k=ks, **settings).solutions:
        published = settings | {"k": solution.k, "preset": "classic", "proposed": None}
        try:
            classic = segaudit.audit(values, **published).solutions[0].flag
        except segaudit.Refusal:  # a resample ran a segment empty
            classic = None
        yield solution.flag == "STABLE", solution.structure == "natural", classic == "STABLE"


def is_clear(name, apart, rows):
    return apart >= 4 and rows >= 2000 and name not in SHRUNK_BY_SCALING


def one_scenario(kind, name, apart, ratio, rows, variables, file):
    """Its runs, by their keys. Groups are proposed at their true k, so close calls are pursued."""
    random = np.random.default_rng([SEED, apart, ratio, rows, variables, file, *name.encode()])
    runs, key = defaultdict(list), (name, apart, ratio, rows)
    if kind == "cloud":
        values = cloud(name, rows, variables, random)
        try:
            return {("cloud", *key): list(outcomes(values, KS))}
        except segaudit.Refusal:  # three binary items have too few distinct rows
            return {("cloud", *key): list(outcomes(values, KS[:3]))}
    _, layout, ks, scale = next(each for each in LAYOUTS if each[0] == name)
    for k in ks:
        values = groups(layout, k, apart, ratio, rows, variables, random)[0]
        audited = [k, k + 1] if layout == "scattered" and k < 6 and rows <= 2000 else [k]
        true, *surplus = outcomes(values, audited, scale=scale, proposed=k)
        runs["groups", *key].append(true)
        runs["surplus", *key] += surplus
    return runs


def simulate(pool):
    jobs, runs = [], defaultdict(list)
    for rows, variables in product(FILES, VARIABLES):
        for name, file in product(CLOUDS, range(CLOUD_FILES[rows])):
            jobs.append(("cloud", name, 0, 1, rows, variables, file))
        for (name, *_), apart, ratio in product(LAYOUTS, (3, 4, 6), (1, 5)):
            files = CLEAR_FILES[rows] if is_clear(name, apart, rows) else FILES[rows]
            jobs += [("groups", name, apart, ratio, rows, variables, n) for n in range(files)]
    for own in pool.map(one_scenario, *zip(*jobs, strict=True)):
        for key, found in own.items():
            runs[key] += found
    return runs


def pooled(runs, keep):
    return np.array([run for key, own in runs.items() if keep(*key) for run in own])


def line(runs, label, keep):
    by_size = [pooled(runs, lambda *key, n=n: key[4] == n and keep(*key)) for n in FILES]
    shares = [
        " / ".join(f"{100 * own[:, column].mean():.0f}" if len(own) else "–" for own in by_size)
        for column in range(3)
    ]
    return [label, " / ".join(str(len(own)) for own in by_size), *shares]


def report(runs):
    lines = [
        line(runs, f"cloud: {c}", lambda kind, name, *_, c=c: (kind, name) == ("cloud", c))
        for c in CLOUDS
    ]
    for (name, *_), apart, ratio in product(LAYOUTS, (3, 4, 6), (1, 5)):
        wanted = ("groups", name, apart, ratio)
        lines.append(
            line(
                runs,
                f"{name}; {apart} sd; {ratio}:1",
                lambda *key, wanted=wanted: key[:4] == wanted,
            )
        )
    lines.append(
        line(
            runs,
            "one segment too many",
            lambda kind, _, apart, *rest: kind == "surplus" and apart >= 4,
        )
    )
    print(table(["scenario", "runs", "STABLE %", "natural %", "classic STABLE %"], lines))

    def clear(kind, name, apart, ratio, rows):
        return kind == "groups" and apart >= 4 and rows >= 2000

    pools = {
        "clouds": lambda kind, *_: kind == "cloud",
        "groups that stay 4 sd or more apart": lambda *key: (
            clear(*key) and key[1] not in SHRUNK_BY_SCALING
        ),
        "groups that z-scores shrink": lambda *key: clear(*key) and key[1] in SHRUNK_BY_SCALING,
    }
    chosen = {name: pooled(runs, keep) for name, keep in pools.items()}
    lines = [
        [name, len(own), *(f"{100 * s:.1f}" for s in own.mean(axis=0))]
        for name, own in chosen.items()
    ]
    print(
        table(
            [
                "pooled",
                "runs",
                "STABLE %",
                "natural %",
                "classic STABLE %",
            ],
            lines,
        )
    )


def false_gaps():
    """Gaps between all segments of a cloud are too rare for the main table to count."""
    barely = {"resamples": 2, "permutations": 1, "reference_resamples": 2}
    found = []
    for (rows, files), variables in product({360: 100, 2000: 60, 20_000: 4}.items(), VARIABLES):
        random = np.random.default_rng([SEED, rows, variables, 98])
        for kind in CLOUDS[:-1] * files:
            values = cloud(kind, rows, variables, random)
            for each in segaudit.audit(values, k=KS, **barely).solutions:
                found.append(each.pairs_without_gap == ())
    print(
        table(
            ["clouds cut", "all gaps found"],
            [[len(found), sum(found)]],
        )
    )


if __name__ == "__main__":
    with ProcessPoolExecutor(2, get_context("spawn")) as workers:
        report(simulate(workers))
    false_gaps()
