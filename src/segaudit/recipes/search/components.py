"""The search for k-means on principal components."""

from itertools import combinations

import numpy as np

from segaudit.recipes.search.options import Options
from segaudit.recipes.search.scoreboard import Scoreboard
from segaudit.recipes.search.spaces import Space

_MOST_COMPONENTS, _MOST_DECOMPOSITIONS = 20, 1100


class ComponentSearch:
    def __init__(self, board: Scoreboard, options: Options) -> None:
        self._board, self._options = board, options
        self._decompositions = 0  # a large one counts as several

    def run(self) -> None:
        board = self._board
        plain = [space for space in board.ranked()[:3] if len(space.terms) > 2]
        whole = list(dict.fromkeys(self._options.whole_sets(("none", "log1p", "yeo-johnson"))))
        starts = board.ranked(self._best_count(s) for s in (*whole, *plain) if len(s.terms) > 1)
        # The best that takes all columns, and the best that takes some.
        best = {board.features.takes_all(space): space for space in reversed(starts)}.values()
        plainest = self._best_count(whole[0])
        for space in dict.fromkeys([*board.ranked(best)[:1], plainest, *best]):
            self._descend(space)
        self._try_most_columns(plainest)

    def _best_count(self, space: Space, most: int = _MOST_COMPONENTS) -> Space:
        """With the number of components that fits best. The others are noted too."""
        board, space = self._board, space._replace(pca=1)
        if space not in board.costs and board.screen.is_usable(space):
            board.pool.check_cancelled()
            self._decompositions += 1 + len(space.terms) ** 2 // 700
            for count, agrees in enumerate(board.screen.agrees_by_components(space, most), 1):
                board.note(space._replace(pca=count), agrees)
        counts = (space._replace(pca=count) for count in range(1, _MOST_COMPONENTS + 1))
        return min(counts, key=lambda each: board.costs.get(each, np.inf))

    def _descend(self, space: Space) -> None:
        """Taking each gain at once needs far fewer decompositions than taking the best."""
        board, before = self._board, None
        while space != before and board.missed_share > 0.001:
            before = space
            for column in board.pool.usual:
                if self._decompositions >= _MOST_DECOMPOSITIONS:
                    return
                changes = self._options.single_changes(space, [column], ("log1p", "yeo-johnson"))
                near = [self._best_count(space.changed(*each), space.pca + 1) for each in changes]
                space = board.ranked([space, *near])[0]

    def _try_most_columns(self, whole: Space) -> None:
        """One column more or less turns every component, so steps can lead away from a near miss.
        Hence all sets that leave out one column, then two, and so on."""
        self._decompositions = 0
        for count in range(len(whole.terms) - 1, 2, -1):
            for kept in combinations(whole.terms, count):
                if self._board.is_done or self._decompositions >= _MOST_DECOMPOSITIONS // 3:
                    return
                self._best_count(whole.with_terms(kept))
