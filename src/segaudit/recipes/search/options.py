"""The steps that are open to the search: all that the user has not declared."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product

from segaudit.recipes.search.spaces import CODINGS, ON_ALL_ROWS, Features, Space, Term

Change = tuple[Term | None, Term | None]  # a term to take out, and one to put in


class Options:
    """In each list the usual choice comes first."""

    def __init__(self, features: Features) -> None:
        self._features, pool = features, features.pool
        self.scales = ["z", "none", "minmax", "robust", *(() if pool.is_complete else ON_ALL_ROWS)]
        if "scale" in pool.fixed:
            self.scales = [s for s in self.scales if ON_ALL_ROWS.get(s, s) == pool.fixed["scale"]]
        self.fills = ["median", "mean", "zero"] if any(features.has_gaps) else ["median"]
        if "missing" in pool.fixed:
            self.fills = [pool.fixed["missing"]]
        self.caps = [pool.fixed["cap"]] if "cap" in pool.fixed else [None, "iqr", 0.99, 0.95]
        self.base = Space((), self.scales[0], self.fills[0], self.caps[0])

    def alike(self, columns: Iterable[int], transform: str, coding: str = "") -> list[Term]:
        """All under one transform, as far as each allows it."""
        wanted, terms = (transform, "log1p" if transform == "log" else "", coding), []
        for column in columns:
            possible = self._features.transforms(column)
            terms.append((column, next((how for how in wanted if how in possible), possible[0])))
        return terms

    def whole_sets(self, transforms: Sequence[str]) -> Iterator[Space]:
        """All numbers, and all columns, under each of these transforms and each scaling."""
        pool = self._features.pool
        sets = [(pool.numeric, "")] + [(pool.usual, each) for each in CODINGS]
        for transform, (columns, coding), scale in product(transforms, sets, self.scales):
            yield self.base._replace(scale=scale).with_terms(self.alike(columns, transform, coding))

    def single_changes(
        self, space: Space, columns: Iterable[int], transforms: Sequence[str]
    ) -> Iterator[Change]:
        """A column is dropped, or added like the others, or given one of these transforms."""
        used = dict(space.terms)
        for_new_columns = {"none", *CODINGS, *used.values()}
        for column in columns:
            old = (column, used[column]) if column in used else None
            if old and len(used) > 1:
                yield old, None
            for how in self._features.transforms(column):
                is_likely = how in for_new_columns or (old and how in transforms)
                if is_likely and (column, how) != old:
                    yield old, (column, how)
