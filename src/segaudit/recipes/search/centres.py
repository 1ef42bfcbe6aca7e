"""The search among spaces for one in which k-means gives the delivered segments."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product

import numpy as np

from segaudit.recipes.search.options import Options
from segaudit.recipes.search.scoreboard import Scoreboard
from segaudit.recipes.search.spaces import CODINGS, NUMERIC, Space
from segaudit.recipes.search.weights import weighted_terms

_MOST_TRIES, _MOST_STARTS, _LONGEST_SHORTLIST = 6000, 6, 40
# Plain logs are much like log1p, so they matter only if that misses less than this share.
_NEAR = 0.05


class CentreSearch:
    def __init__(self, board: Scoreboard, options: Options) -> None:
        self._board, self._options = board, options
        self._screen, self._features = board.screen, board.features
        self._shortlisted: list[Space] = []

    def try_all_columns(self) -> None:
        board, whole_sets = self._board, self._options.whole_sets
        board.ranked(whole_sets(["none"]))
        if not board.is_done:
            board.ranked(whole_sets(["log1p"]))
        if not board.is_done and board.missed_share < _NEAR:
            board.ranked(whole_sets(["log"]))

    def try_shortlists(self, columns: Sequence[int]) -> None:
        self._shortlisted = self._board.ranked(self._shortlists(columns, self._options.base))

    def try_neighbouring(self, columns: Sequence[int]) -> None:
        """From the best so far, one change at a time."""
        board, takes_all = self._board, self._features.takes_all
        board.tries = 0
        whole = [space for space in board.ranked() if takes_all(space) and not space.pca]
        # The best under each scaling, since a step at a time seldom leads from one to another.
        starts = {(s.scale, takes_all(s)): s for s in reversed([*self._shortlisted, *whole])}
        for tried, space in enumerate(board.ranked(starts.values())[:_MOST_STARTS]):
            if board.misses[self._descend(space, columns)] == 0 or (board.is_done and tried >= 2):
                return

    def try_other_cleaning(self) -> None:
        """A cap or another fill can change which variables seem to matter."""
        board, options, columns = self._board, self._options, self._board.pool.usual
        cleanings = [options.base._replace(fill=fill) for fill in options.fills[1:]]
        cleanings += [options.base._replace(cap=cap) for cap in options.caps[1:3]]
        for base in cleanings:
            if board.is_done:
                return
            board.tries = _MOST_TRIES * 3 // 4
            plain = options.whole_sets(["none", "log1p"])
            whole = [space._replace(fill=base.fill, cap=base.cap) for space in plain]
            if starts := board.ranked([*whole, *self._shortlists(columns, base)]):
                self._descend(starts[0], columns)

    def try_fewer_and_more(self, space: Space) -> None:
        """The fewest and the most columns that place everyone as well as this space does."""
        board = self._board

        def is_as_good(other: Space) -> bool:
            return board.cost(other) < np.inf and board.misses[other] <= board.misses[space]

        if space.pca or space.factors:
            return
        fewest = widest = space
        for term in sorted(space.terms, key=lambda term: self._screen.separation(term, space)):
            if is_as_good(fewer := fewest.changed(term, None)):
                fewest = fewer
        unused = [column for column in self._board.pool.usual if column not in space.columns]
        for term in self._options.alike(unused, "none"):
            if is_as_good(more := widest.changed(None, term)):
                widest = more
        board.ranked(self._wider_changes(space))

    def _shortlists(self, columns: Sequence[int], base: Space) -> Iterator[Space]:
        """The weights name the variables and the logs at once; a vendor's recipe lies near them."""
        in_z = base._replace(scale="z")
        for transforms in (["none"], ["none", "log1p"], ["log"]):
            ways = product(transforms, ("one-hot", "codes"))
            terms = dict.fromkeys(t for way in ways for t in self._options.alike(columns, *way))
            heaviest, weights = weighted_terms(self._screen, list(terms), in_z)
            # A variable that separates little can get any weight, so both orders are tried.
            effects = weights * [self._screen.separation(term, in_z) for term in heaviest]
            by_effect = [heaviest[place] for place in np.argsort(-effects, kind="stable")]
            for ranking in (heaviest, by_effect):
                chosen: dict[int, str] = {}
                for column, how in ranking:
                    if column in chosen or len(chosen) == _LONGEST_SHORTLIST:
                        continue
                    chosen[column] = how
                    for scale in self._options.scales:
                        yield base._replace(scale=scale).with_terms(chosen.items())
            if self._board.is_done or ("log1p" in transforms and self._board.missed_share > _NEAR):
                return

    def _descend(self, space: Space, columns: Iterable[int]) -> Space:
        """Take the best change for as long as one gains."""
        board = self._board
        while board.tries < _MOST_TRIES:
            board.pool.check_cancelled()
            best = board.ranked([space, *self._after_single_changes(space, columns)])[0]
            if best == space:
                best = board.ranked([space, *self._wider_changes(space)])[0]
            if best == space:
                break
            space = best
        return space

    def _after_single_changes(self, space: Space, columns: Iterable[int]) -> Iterator[Space]:
        """Each is tried on the way, from the margins of this space and those of two terms."""
        board, screen = self._board, self._screen
        total = screen.total(space)
        transforms = NUMERIC[:-1] if board.misses[space] else NUMERIC[:2]
        for old, new in self._options.single_changes(space, columns, transforms):
            changed = space.changed(old, new)
            is_usable = new is None or self._features.of(new, space).is_usable
            if changed not in board.costs and is_usable:
                margins = total - screen.margins(old, space) if old else total
                margins = margins + screen.margins(new, space) if new else margins
                board.note(changed, margins.min(axis=0) > 1e-12 * np.abs(total[0]))
                board.tries += 1
            yield changed

    def _wider_changes(self, space: Space) -> Iterator[Space]:
        """Another scaling, fill or cap, or another transform of all columns."""
        options, is_exact = self._options, self._board.misses[space] == 0
        # Dropping one copy of several unbalances a space, so they are dropped together.
        for own, scale in product((space, self._screen.without_copies(space)), options.scales):
            yield own._replace(scale=scale)
        if any(self._features.has_gaps[column] for column in space.columns):
            yield from (space._replace(fill=fill) for fill in options.fills)
        if not is_exact:
            yield from (space._replace(cap=cap) for cap in options.caps)
        coding = next((how for _, how in space.terms if how in CODINGS), "")
        for transform, scale in product(NUMERIC[:2] if is_exact else NUMERIC, options.scales):
            terms = options.alike(space.columns, transform, coding)
            yield space._replace(scale=scale).with_terms(terms)
