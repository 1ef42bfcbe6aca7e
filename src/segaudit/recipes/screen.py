"""Which transforms and scaling put delivered segments' members nearest their own mean?"""

from collections.abc import Iterator
from itertools import product
from math import prod
from typing import NamedTuple

import numpy as np

from segaudit.numerics import segments
from segaudit.recipes.preparation import centre_and_spread
from segaudit.recipes.transforms import TRANSFORMS

_TRANSFORMS, _SCALES = ("none", "log", "log1p"), ("z", "minmax", "robust", "none")
# The search is bounded by counts, not by a clock, so that every machine finds the same recipes.
SCREENED_ROWS, SCREENED_CELLS = 4000, 20_000_000
MOST_COMBINATIONS, MOST_ROUNDS = 243, 4


class Recipe(NamedTuple):
    transforms: tuple[str, ...]
    scale: str


def candidates(values: np.ndarray, labels: np.ndarray, k: int) -> list[Recipe]:
    """Recipes, most promising first, as screened on an even selection from every segment.

    With few variables every combination is tried. With many, the search starts from one transform
    for all and changes one variable at a time for as long as that helps.
    """
    each = max(10, min(SCREENED_ROWS, SCREENED_CELLS // (3 * k * values.shape[1])) // k)
    members = [np.flatnonzero(labels == segment) for segment in range(k)]
    rows = np.concatenate([own[:: -(-len(own) // each)] for own in members])
    own = labels[rows]
    weights = (segments.sizes(labels, k) / segments.sizes(own, k))[own]
    options = [_options(column, labels, k, rows) for column in values.T]
    scores: dict[Recipe, float] = {}
    for scale in _SCALES:
        parts = [
            {
                name: squares / spreads[scale] ** 2
                for name, (squares, spreads) in option.items()
                if spreads[scale] > 0
            }
            for option in options
        ]
        if all(parts):
            for transforms, score in _search(parts, own, weights):
                scores[Recipe(transforms, scale)] = score
    return sorted(scores, key=lambda recipe: -scores[recipe])


def _options(
    column: np.ndarray, labels: np.ndarray, k: int, rows: np.ndarray
) -> dict[str, tuple[np.ndarray, dict[str, float]]]:
    """For each usable transform: squared offsets [segment, row], and each scaling's spread."""
    options = {}
    for transform in _TRANSFORMS:
        if not TRANSFORMS[transform].undefined(column).any():
            changed = TRANSFORMS[transform].apply(column, 0)[0]
            spreads = {s: centre_and_spread(changed, s)[1] for s in _SCALES}
            centres = segments.means(changed[:, None], labels, k)
            options[transform] = np.square(changed[rows] - centres), spreads
    return options


def _search(
    parts: list[dict[str, np.ndarray]], own: np.ndarray, weights: np.ndarray
) -> Iterator[tuple[tuple[str, ...], float]]:
    def score(squared: np.ndarray) -> float:
        return float(weights[squared[own, np.arange(len(own))] <= squared.min(axis=0)].sum())

    def distances(transforms: tuple[str, ...]) -> np.ndarray:
        return np.asarray(sum(part[name] for part, name in zip(parts, transforms, strict=True)))

    if prod(map(len, parts)) <= MOST_COMBINATIONS:
        yield from ((chosen, score(distances(chosen))) for chosen in product(*parts))
        return
    for common in _TRANSFORMS:
        chosen = tuple(common if common in part else next(iter(part)) for part in parts)
        squared = distances(chosen)
        best = score(squared)
        yield chosen, best
        for _ in range(MOST_ROUNDS):
            before = best
            for place, part in enumerate(parts):
                for name in part:
                    changed = squared - part[chosen[place]] + part[name]
                    if name != chosen[place] and (better := score(changed)) > best:
                        chosen = (*chosen[:place], name, *chosen[place + 1 :])
                        squared, best = changed, better
            if best == before:
                break
        yield chosen, best
