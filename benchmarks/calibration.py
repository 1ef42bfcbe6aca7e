"""How often the audit errs, on synthetic files whose truth is known. Takes about 20 minutes.

The gap check was developed on seeds 1, 2, 3 and 2027; SEED is another.
"""

import sys
from collections import defaultdict
from itertools import product

import numpy as np
from populations import CLOUDS, KS, cloud, groups, table

import segaudit

SEED = int(sys.argv[1]) if len(sys.argv) > 1 else 4711
FILES = {360: 6, 2000: 4, 20_000: 1}  # for each scenario, k and number of variables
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


def outcomes(values, ks, scale="z"):
    """For each k: STABLE, natural, STABLE under classic."""
    standard = segaudit.audit(values, k=ks, scale=scale, variables=range(values.shape[1]))
    for solution in standard.solutions:
        try:
            classic = (
                segaudit.audit(values, k=solution.k, scale=scale, preset="classic")
                .solutions[0]
                .flag
            )
        except segaudit.Refusal:  # a resample ran a segment empty
            classic = None
        yield (
            solution.flag == "STABLE",
            solution.structure == "natural",
            classic == "STABLE",
        )


def simulate():
    runs = defaultdict(list)
    for rows, variables in product(FILES, VARIABLES):
        for file in range(FILES[rows]):
            random = np.random.default_rng([SEED, rows, variables, file])
            for kind, _ in product(CLOUDS, range(2)):
                values = cloud(kind, rows, variables, random)
                try:
                    found = list(outcomes(values, KS))
                except segaudit.Refusal:  # three binary items have too few distinct rows
                    found = list(outcomes(values, KS[:3]))
                runs["cloud", kind, 0, 1, rows] += found
            for (name, layout, ks, scale), apart, ratio in product(LAYOUTS, (3, 4, 6), (1, 5)):
                for k in ks:
                    values = groups(layout, k, apart, ratio, rows, variables, random)[0]
                    audited = [k, k + 1] if layout == "scattered" and k < 6 else [k]
                    true, *surplus = outcomes(values, audited, scale)
                    runs["groups", name, apart, ratio, rows].append(true)
                    runs["surplus", name, apart, ratio, rows] += surplus
    return runs


def pooled(runs, keep):
    return np.array([run for key, own in runs.items() if keep(*key) for run in own])


def line(runs, label, keep):
    by_size = [pooled(runs, lambda *key, n=n: key[4] == n and keep(*key)) for n in FILES]
    shares = [
        " / ".join(f"{100 * own[:, column].mean():.0f}" for own in by_size) for column in range(3)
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
        "both kinds of groups": clear,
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


def borderline_errors():
    """Default runs, each with a seed of its own, against one run of 2,000 resamples."""
    marks = []
    for rows, variables in product((360, 2000), VARIABLES):
        random = np.random.default_rng([SEED, rows, variables, 99])
        files = [cloud(kind, rows, variables, random) for kind in CLOUDS[:-1]]
        files += [
            groups("scattered", 4, apart, ratio, rows, variables, random)[0]
            for apart, ratio in product((3, 4), (1, 5))
        ]
        for values in files:
            truth = segaudit.audit(values, k=KS, resamples=2000)
            for seed in range(10):
                run = segaudit.audit(values, k=KS, seed=SEED + seed)
                marks += [
                    (each.flag != truth[each.k].flag, each.borderline) for each in run.solutions
                ]
    wrong, borderline = np.array(marks).T
    shares = (f"{100 * each.mean():.2f}" for each in (borderline, wrong, wrong & ~borderline))
    print(
        table(
            ["runs", "borderline %", "wrong side %", "wrong side and not marked %"],
            [[len(marks), *shares]],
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
    false_gaps()
    borderline_errors()
    report(simulate())
