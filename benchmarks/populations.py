"""Synthetic populations for the benchmarks. Within a group every variable has sd 1."""

import numpy as np

KS = range(2, 7)
SHAPES = [(360, 3), (5000, 3), (6000, 4), (100_000, 3), (1_000_000, 3)]
SHAPES += [(2000, 25), (50_000, 20), (20_000, 50)]
CLOUDS = ("independent", "correlated", "rfm", "uniform", "heavy-tails", "likert", "binary")


def cloud(kind, rows, variables, random):
    """One population with no groups in it."""
    free = random.standard_normal((rows, variables))
    loadings = random.uniform(0.5, 0.85, variables)
    linked = loadings * random.standard_normal((rows, 1)) + np.sqrt(1 - loadings**2) * free
    if kind == "rfm":
        skewed = np.exp(0.8 * linked)
        skewed[:, 1] = 1 + random.poisson(2 * skewed[:, 1])
        return skewed
    return {
        "independent": free,
        "correlated": linked,
        "uniform": random.random((rows, variables)),
        "heavy-tails": free / np.sqrt(random.chisquare(3, (rows, 1)) / 3),
        "likert": np.clip(np.round(3 + 1.2 * linked), 1, 5),
        "binary": (linked > random.uniform(-0.5, 0.5, variables)).astype(float),
    }[kind]


def groups(layout, k, apart, ratio, rows, variables, random):
    """Gaussian groups whose closest centres are `apart`; the first is `ratio` times each other."""
    centres = np.zeros((k, variables))
    if layout == "scattered":
        centres = random.standard_normal((k, variables))
        distances = np.linalg.norm(centres[:, None] - centres, axis=2)
        centres /= distances[np.triu_indices(k, 1)].min()
    elif layout == "one-variable":
        centres[:, 0] = np.arange(k)
    else:
        centres[:, 0], centres[:, 1] = np.divmod(np.arange(k), 2)
    shares = np.r_[ratio, np.ones(k - 1)]
    labels = random.choice(k, rows, p=shares / shares.sum())
    return apart * centres[labels] + random.standard_normal((rows, variables)), labels


def timing_input(rows, variables, grouped, seed=2027):
    """Four overlapping groups or one Gaussian cloud, as z-scores."""
    random = np.random.default_rng([seed, rows, variables])
    if grouped:
        values = groups("scattered", 4, 3.5, 1, rows, variables, random)[0]
    else:
        values = random.standard_normal((rows, variables))
    return (values - values.mean(axis=0)) / values.std(axis=0, ddof=1)


def table(heads, rows):
    """Markdown, as the manual shows it."""
    lines = [heads, ["---"] * len(heads), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines) + "\n"
