"""Numbers beside a rating scale that stand for "no answer", such as 99."""

import re

import numpy as np

# The codes in use for "no answer", "don't know" and "not asked".
_CODE = re.compile(r"-\d+|9+[0-8]?|8+|77+|66+|55+")
_LONGEST_SCALE = 11


def far_codes(values: np.ndarray) -> list[int]:
    """The values that look like "no answer", if all the others make a short scale."""
    # The first rows rule out nearly every column that is no scale.
    if len(np.unique(values[:500])) > _LONGEST_SCALE + 6:
        return []
    levels, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    if len(levels) > _LONGEST_SCALE + 5 or len(levels) < 3 or (levels != levels.round()).any():
        return []
    runs = np.split(np.arange(len(levels)), np.flatnonzero(np.diff(levels) > 2) + 1)
    scales = [run for run in runs if len(run) > 1 and -5 <= levels[run[0]] <= 3]
    if not scales:
        return []
    scale = max(scales, key=lambda run: counts[run].sum())
    if len(scale) > 4 and levels[scale[0]] == -1 and levels[scale[1]] == 1:
        scale = scale[1:]
    outside = np.setdiff1d(np.arange(len(levels)), scale)
    codes = [int(level) for level in levels[outside]]
    if levels[scale[-1]] > _LONGEST_SCALE or not all(_CODE.fullmatch(str(c)) for c in codes):
        return []
    # A count thins out at its top, and a two-sided score at both ends, with the odd value beyond.
    natural = range(-9 if levels[scale[0]] < 0 else 0, 10)
    rare = max(3, 0.01 * counts.sum(), counts[scale[-1]] / 20)
    return [c for c, n in zip(codes, counts[outside], strict=True) if c not in natural or n >= rare]
