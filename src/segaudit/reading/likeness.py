"""Which of a file's first rows look like its records, judged by the other cells of each column."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from segaudit.reading.cells import ANSWERS, MISSING, UNIT

# So many columns tell a header from a record as well as thousands do.
_COLUMNS = 60
_NUMBER = re.compile(
    rf"[-+−('=\"]*(?:{UNIT})? ?[-−]?[.,]?\d[\d.,'’\s]*(?:[eE][-+]?\d+)? ?(?:{UNIT})?[-–)\"]?"
)
_DIGITS, _YEAR = re.compile(r"\d+"), re.compile(r"(?:19|20)\d\d")


@lru_cache(4096)
def _shape(cell: str) -> str:
    """All numbers are alike, and so are C000 and C17, or two dates. Plain words have no shape."""
    if _NUMBER.fullmatch(cell):
        return "9"
    if cell.lower() in ANSWERS:
        return "yes"
    return _DIGITS.sub("9", cell) if _DIGITS.search(cell) else ""


class _Column:
    def __init__(self, cells: Sequence[str]) -> None:
        filled = [cell for cell in cells if cell.lower() not in MISSING]
        self.cells, self.shapes = Counter(filled), Counter(map(_shape, filled))
        self.empty = len(cells) - len(filled)
        self.has_digits = 2 * self.shapes[""] <= len(filled) > 1
        self.has_numbers = 2 * max(self.shapes["9"], self.shapes["yes"]) >= len(filled) > 1
        self.has_categories = 1 < len(self.cells) <= len(filled) / 2
        self.has_years = sum(bool(_YEAR.fullmatch(cell)) for cell in filled) > 1

    def fits(self, cell: str) -> bool:
        if _YEAR.fullmatch(cell) and not self.has_years:
            return False
        if shape := _shape(cell):
            among_numbers = shape == "9" and 2 * self.shapes["9"] >= self.cells.total() > 1
            return self.shapes[shape] > 1 or among_numbers
        return self.cells[cell] > 1 and self.has_categories and not self.has_digits

    def rejects(self, cell: str) -> bool:
        if cell.lower() in MISSING or self.fits(cell):
            return False
        unshaped = self.has_digits and not _shape(cell)
        return self.has_numbers or self.has_categories or unshaped


class Likeness:
    def __init__(self, top: list[list[str]]) -> None:
        self._top = top
        self.filled = [sum(map(bool, row)) for row in top]
        counts = Counter(filter(None, self.filled))
        self.usual = max(counts, key=lambda count: (counts[count], count))
        # A header that is repeated further down must not vouch for itself.
        rows = [tuple(row[:_COLUMNS]) for row in top if 2 * sum(map(bool, row)) >= self.usual]
        if any(_shape(cell) for row in rows for cell in row):
            worded = {row for row in rows if not any(map(_shape, row))}
            rows = [*worded, *(row for row in rows if row not in worded)]
        self._columns = [_Column(cells) for cells in zip(*rows, strict=True)]

    def fitting(self, place: int) -> int:
        """How many of a row's cells are like others in their columns."""
        return sum(c.fits(cell) for c, cell in zip(self._columns, self._top[place], strict=False))

    def foreign(self, place: int) -> int:
        """How many are not, such as a word above numbers."""
        row = self._top[place]
        return sum(c.rejects(cell) for c, cell in zip(self._columns, row, strict=False))

    def lacks_id(self, place: int) -> bool:
        """Is the first cell empty that nearly all other rows fill?"""
        pairs = zip(self._columns, self._top[place], strict=False)
        return next((not cell for c, cell in pairs if c.cells and c.empty <= 2), False)

    def is_record(self, place: int) -> bool:
        fitting, foreign = self.fitting(place), self.foreign(place)
        # A header may number its columns: id, 1, 2, 3.
        numbers = [int(cell) for cell in self._top[place] if re.fullmatch("[0-9]{1,4}", cell)]
        numbered = len(numbers) > 1 and all(b == a + 1 for a, b in pairwise(numbers))
        if foreign and numbered and fitting <= len(numbers):
            return False
        return fitting >= max(1, foreign) and 2 * self.filled[place] >= self.usual
