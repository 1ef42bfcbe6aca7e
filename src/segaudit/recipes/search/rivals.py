"""To reproduce is not to identify: other spaces may give the same labels."""

import numpy as np

from segaudit import limits
from segaudit.recipes.search.confirming import Confirmer
from segaudit.recipes.search.pool import Found
from segaudit.recipes.search.scoreboard import Scoreboard
from segaudit.recipes.search.spaces import Space

_MOST_COMPARED, _MOST_FURTHER_BITS = 40, 12
# Recipes whose distances between customers correlate this well are the same for our purpose.
_ALIKE = 0.9


def rivals_of(own: Space, board: Scoreboard, confirmer: Confirmer) -> list[Found]:
    """Those that fit as well as `own`, and differ materially from it and from each other."""
    best = confirmer.found[own]

    def is_as_good(space: Space) -> bool:
        found = confirmer.confirm(space)
        if not found.holds or found.agreement.share < best.agreement.share - 0.001:
            return False
        if board.features.takes_all(space):
            return True
        # Where k-means would rather find other segments, the vendor hardly worked.
        return confirmer.excess(space) <= max(0.0, confirmer.excess(own)) + 0.01

    equal = [s for s in board.ranked() if board.misses[s] <= board.misses[own] and not s.factors]
    rivals: list[Found] = []
    known = [_distances(board.screen.points(own))]
    for space in equal[:_MOST_COMPARED]:
        if len(rivals) == limits.RIVALS:
            break
        if board.features.bits(space) > best.bits + _MOST_FURTHER_BITS:
            continue
        distances = _distances(board.screen.points(space))
        differs = all(np.corrcoef(distances, each)[0, 1] < _ALIKE for each in known)
        if differs and is_as_good(space):
            rivals.append(confirmer.found[space])
            known.append(distances)
    return rivals


def _distances(points: np.ndarray) -> np.ndarray:
    """From each row to four others, the same ones in every space."""
    shifts = (1, len(points) // 7, len(points) // 3, len(points) // 2)
    offsets = (points - np.roll(points, by, 0) for by in shifts)
    return np.concatenate([np.linalg.norm(each, axis=1) for each in offsets])
