"""The search among spaces for one in which k-means gives the delivered segments.

It is bounded by counts, never by a clock, so that every machine finds the same.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, product
from operator import itemgetter

import numpy as np

from segaudit.recipes.search.pool import Pool, miss_bits
from segaudit.recipes.search.spaces import (
    CODINGS,
    NUMERIC,
    ON_ALL_ROWS,
    Features,
    Screen,
    Space,
    Term,
)
from segaudit.recipes.search.weights import fit_weights

# So many cells of [rival segment, row] are screened. k-means that stopped early misses a few rows.
_SCREENED, NEARLY_EXACT = 9000, 0.003
_MOST_COMPONENTS, _MOST_TRIES, _MOST_COMPONENT_TRIES, _MOST_WEIGHTS = 20, 6000, 1100, 120


class CentreSearch:
    def __init__(self, pool: Pool) -> None:
        self.pool, self.features = pool, Features(pool)
        self.screen = Screen(self.features, pool.sample(max(400, _SCREENED // max(3, pool.k - 1))))
        self.misses: dict[Space, int] = {}  # of every space that was tried
        self._costs: dict[Space, float] = {}
        self._least, self._best_misses = np.inf, len(self.screen.rows)
        self._starts: list[Space] = []
        self._tries = self._component_tries = 0
        fixed, gaps = pool.fixed, any(self.features.has_gaps)
        scales = ["z", "none", "minmax", "robust", *(() if pool.is_complete else ON_ALL_ROWS)]
        self.scales = [
            s for s in scales if ON_ALL_ROWS.get(s, s) == fixed.get("scale", ON_ALL_ROWS.get(s, s))
        ]
        self._fills = (
            [fixed["missing"]] if "missing" in fixed else ["median", *["mean", "zero"] * gaps]
        )
        self._caps = [fixed["cap"]] if "cap" in fixed else [None, "iqr", 0.99, 0.95]
        self.base = Space((), self.scales[0], self._fills[0], self._caps[0])

    # ---- Keeping score

    def _note(self, space: Space, agrees: np.ndarray) -> float:
        self.misses[space] = misses = len(agrees) - int(np.count_nonzero(agrees))
        self._costs[space] = self.features.bits(space) + miss_bits(misses, len(agrees))
        if self._costs[space] < self._least:
            self._least, self._best_misses = self._costs[space], misses
        return self._costs[space]

    def cost(self, space: Space) -> float:
        if space not in self._costs:
            self._tries += len(space.terms) // 4
            if not space.terms or not self.screen.is_usable(space):
                return np.inf
            self._note(space, self.screen.agrees(space))
        return self._costs[space]

    def ranked(self, spaces: Iterable[Space] | None = None) -> list[Space]:
        """Best first; by default, all that were tried."""
        tried = self._costs if spaces is None else {space: self.cost(space) for space in spaces}
        return [space for space, cost in sorted(tried.items(), key=itemgetter(1)) if cost < np.inf]

    @property
    def missed_share(self) -> float:
        return self._best_misses / len(self.screen.rows)

    @property
    def is_done(self) -> bool:
        return self.missed_share <= NEARLY_EXACT

    # ---- Where to start

    def alike(self, columns: Iterable[int], transform: str, coding: str = "") -> list[Term]:
        """All under one transform, as far as each allows it."""
        options = {column: self.features.transforms(column) for column in columns}
        wanted = (transform, "log1p" if transform == "log" else "", coding)
        return [
            (c, next((how for how in wanted if how in own), own[0])) for c, own in options.items()
        ]

    def _whole_sets(self, transforms: Sequence[str]) -> Iterator[Space]:
        features = self.features
        sets = [(features.numeric, "")] + [(features.usual, coding) for coding in CODINGS]
        for transform, (columns, coding), scale in product(transforms, sets, self.scales):
            yield self.base._replace(scale=scale).with_terms(self.alike(columns, transform, coding))

    def try_all_columns(self) -> None:
        self.ranked(self._whole_sets(NUMERIC[:1]))
        for transform in NUMERIC[1:3]:
            if not self.is_done and (transform == "log1p" or self.missed_share < 0.05):
                self.ranked(self._whole_sets([transform]))

    def _weighted(self, terms: Sequence[Term], base: Space) -> tuple[list[Term], np.ndarray]:
        """The terms that get a weight, heaviest first, and their weights as z-scores."""
        z = base._replace(scale="z")
        terms = [term for term in terms if self.features.of(term, z).is_usable]
        if len(terms) > _MOST_WEIGHTS:  # the segments hardly differ in the others
            terms = sorted(terms, key=lambda term: -self.screen.margins(term, z).mean())[
                :_MOST_WEIGHTS
            ]
        if not terms:
            return [], np.empty(0)
        weights = fit_weights(np.array([self.screen.margins(term, z) for term in terms]))
        order = [place for place in np.argsort(-weights, kind="stable") if weights[place] > 0]
        return [terms[place] for place in order], weights[order]

    def _shortlists(self, columns: Sequence[int], base: Space) -> Iterator[Space]:
        """The weights name the variables and the logs at once; a vendor's recipe lies near them."""
        for transforms in (("none",), ("none", "log1p"), ("log",)):
            terms = {
                t: None
                for how in transforms
                for c in CODINGS[::2]
                for t in self.alike(columns, how, c)
            }
            heaviest, weights = self._weighted(list(terms), base)
            # A variable that separates little can get any weight, so both orders are tried.
            effects = weights * [
                self.screen.margins(t, base._replace(scale="z")).mean() for t in heaviest
            ]
            for ranking in (
                heaviest,
                [heaviest[place] for place in np.argsort(-effects, kind="stable")],
            ):
                chosen: dict[int, str] = {}
                for column, how in ranking:
                    if column not in chosen and len(chosen := chosen | {column: how}) <= 40:
                        for scale in self.scales:
                            yield base._replace(scale=scale).with_terms(chosen.items())
            # Plain logs are much like log1p, so they matter only if that came close.
            if self.is_done or (len(transforms) > 1 and self.missed_share > 0.05):
                return

    def try_shortlists(self, columns: Sequence[int]) -> None:
        self._starts = self.ranked(self._shortlists(columns, self.base))

    def try_neighbouring(self, columns: Sequence[int]) -> None:
        """From the best so far, one change at a time."""
        self._tries, starts = 0, list(self._starts)
        starts += [
            space for space in self.ranked() if self.features.takes_all(space) and not space.pca
        ]
        # The best under each scaling, since a step at a time seldom leads from one to another.
        best = {(space.scale, self.features.takes_all(space)): space for space in reversed(starts)}
        for tried, space in enumerate(self.ranked(best.values())[:6]):
            if self.misses[self._descend(space, columns)] == 0 or (self.is_done and tried >= 2):
                return

    def try_other_cleaning(self) -> None:
        """A cap or another fill can change which variables seem to matter."""
        for fill, cap in [
            *product(self._fills[1:], self._caps[:1]),
            *product(self._fills[:1], self._caps[1:3]),
        ]:
            self._tries, base = _MOST_TRIES * 3 // 4, self.base._replace(fill=fill, cap=cap)
            starts = [space._replace(fill=fill, cap=cap) for space in self._whole_sets(NUMERIC[:2])]
            if not self.is_done and (
                starts := self.ranked([*starts, *self._shortlists(self.features.usual, base)])
            ):
                self._descend(starts[0], self.features.usual)

    # ---- One step at a time

    def _wider_changes(self, space: Space) -> Iterator[Space]:
        # Dropping one copy of several unbalances a space, so they are dropped together.
        for own, scale in product((space, self.screen.without_copies(space)), self.scales):
            yield own._replace(scale=scale)
        if any(self.features.has_gaps[column] for column, _ in space.terms):
            yield from (space._replace(fill=fill) for fill in self._fills)
        columns = [column for column, _ in space.terms]
        coding = next((how for _, how in space.terms if how in CODINGS), "")
        if self.misses[space]:
            yield from (space._replace(cap=cap) for cap in self._caps)
        for transform, scale in product(
            NUMERIC if self.misses[space] else NUMERIC[:2], self.scales
        ):
            yield space._replace(scale=scale).with_terms(self.alike(columns, transform, coding))

    def _single_changes(
        self, space: Space, columns: Iterable[int], transforms: Sequence[str]
    ) -> Iterator[tuple[Term | None, Term | None]]:
        """Each a term to take out and one to put in."""
        used, in_use = dict(space.terms), {how for _, how in space.terms}
        for column in columns:
            old = (column, used[column]) if column in used else None
            yield from [(old, None)] if old and len(used) > 1 else []
            for how in self.features.transforms(column):
                likely = (
                    how in in_use or how in CODINGS or how == "none" or (old and how in transforms)
                )
                if likely and (column, how) != old:
                    yield old, (column, how)

    @staticmethod
    def _changed(space: Space, old: Term | None, new: Term | None) -> Space:
        return space.with_terms(term for term in (*space.terms, new) if term and term != old)

    def _descend(self, space: Space, columns: Iterable[int]) -> Space:
        while self._tries < _MOST_TRIES:
            self.pool.report(0.0)
            total, near = self.screen.total(space), [space]
            for old, new in self._single_changes(
                space, columns, NUMERIC[: 5 if self.misses[space] else 2]
            ):
                near.append(changed := self._changed(space, old, new))
                if changed not in self._costs and (
                    not new or self.features.of(new, space).is_usable
                ):
                    margins = total - self.screen.margins(old, space) if old else total
                    margins = margins + self.screen.margins(new, space) if new else margins
                    self._note(changed, margins.min(axis=0) > 1e-12 * np.abs(total[0]))
                    self._tries += 1
            best = self.ranked(near)[0]
            if (
                best == space
                and (best := self.ranked([space, *self._wider_changes(space)])[0]) == space
            ):
                break
            space = best
        return space

    # ---- Principal components

    def _with_components(self, space: Space, most: int = _MOST_COMPONENTS) -> Space:
        """With the number of components that fits best. The others are noted too."""
        space = space._replace(pca=1)
        if space not in self._costs and space.terms and self.screen.is_usable(space):
            self.pool.report(0.0)
            self._component_tries += 1 + len(space.terms) ** 2 // 700
            for count, agrees in enumerate(self.screen.agrees_by_components(space, most)[:], 1):
                self._note(space._replace(pca=count), agrees)
        counts = (space._replace(pca=count) for count in range(1, _MOST_COMPONENTS + 1))
        return min(counts, key=lambda each: self._costs.get(each, np.inf))

    def try_components(self) -> None:
        self._component_tries = 0
        plain = [space for space in self.ranked()[:3] if len(space.terms) > 2]
        whole = dict.fromkeys(self._whole_sets(("none", "log1p", "yeo-johnson")))
        starts = self.ranked(self._with_components(s) for s in (*whole, *plain) if len(s.terms) > 1)
        best = {self.features.takes_all(space): space for space in reversed(starts)}
        plainest = self._with_components(next(iter(whole)))
        for space in dict.fromkeys([*self.ranked(best.values())[:1], plainest, *best.values()]):
            while self.missed_share > 0.001 and self._component_tries < _MOST_COMPONENT_TRIES:
                before = space
                # Taking each gain at once needs far fewer decompositions than taking the best.
                for column in self.features.usual:
                    if self._component_tries >= _MOST_COMPONENT_TRIES:
                        break
                    changes = self._single_changes(space, [column], ("log1p", "yeo-johnson"))
                    near = [
                        self._with_components(self._changed(space, *c), space.pca + 1)
                        for c in changes
                    ]
                    space = self.ranked([space, *near])[0]
                if space == before:
                    break
        self._try_components_of_most(plainest)

    def _try_components_of_most(self, whole: Space) -> None:
        """One column more or less turns every component, so steps can lead away from a near miss.
        Hence all sets that leave out one column, then two, and so on."""
        self._component_tries, terms = 0, whole.terms
        for count in range(len(terms) - 1, 2, -1):
            for kept in combinations(terms, count):
                if self.is_done or self._component_tries >= _MOST_COMPONENT_TRIES // 3:
                    return
                self._with_components(whole.with_terms(kept))

    # ---- Weights as they come

    def try_weights(self) -> None:
        """For a scaling that the file does not show, or components that were not found."""
        for space in [s for s in self.ranked() if not s.factors][:1] + self.ranked(
            self._whole_sets(["none"])
        )[:1]:
            base = space._replace(scale="z", pca=0)
            used = dict(self.alike(self.features.usual, "none")) | dict(space.terms)
            for terms in (space.terms, list(used.items())):
                for least in (0.02, 0.0):  # first without the faintest, which may only fit noise
                    heaviest, weights = self._weighted(terms, base)
                    kept = [
                        t for t, w in zip(heaviest, weights, strict=True) if w > least * weights[0]
                    ]
                    heaviest, weights = (
                        self._weighted(kept, base)
                        if len(kept) < len(heaviest)
                        else (heaviest, weights)
                    )
                    pairs = sorted(
                        zip(heaviest, np.sqrt(weights / weights.max(initial=1e-300)), strict=True)
                    )
                    factors = tuple(float(f"{factor:.3g}") for _, factor in pairs)
                    self.cost(
                        base._replace(terms=tuple(term for term, _ in pairs), factors=factors)
                    )

    def try_fewer_and_more(self, space: Space) -> None:
        """The fewest and the most columns that place everyone as well as this space does."""
        if space.pca or space.factors:
            return
        usual, most = self.features.usual, self.misses[space]
        fewest = widest = space
        for term in sorted(space.terms, key=lambda term: self.screen.margins(term, space).mean()):
            fewer = self._changed(fewest, term, None)
            fewest = fewer if self.cost(fewer) < np.inf and self.misses[fewer] <= most else fewest
        for term in self.alike((c for c in usual if c not in dict(space.terms)), "none"):
            more = self._changed(widest, None, term)
            widest = more if self.cost(more) < np.inf and self.misses[more] <= most else widest
        self.ranked(self._wider_changes(space))
