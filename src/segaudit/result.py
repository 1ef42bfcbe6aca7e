"""What an audit found: frozen, without customer rows, and the same after a trip through JSON."""

import json
from typing import Any, Literal, Self

from segaudit.errors import refusal
from segaudit.messages import Message
from segaudit.protocol.migration import FORMAT, result_from_format_1
from segaudit.protocol.model import Protocol
from segaudit.protocol.sections import VariantName
from segaudit.protocol.settings import Frozen

Verdict = Literal[
    "PROPOSED_SEGMENTATION_STABLE",
    "PROPOSED_SEGMENTATION_BANDS_ONLY",
    "PROPOSED_SEGMENTATION_NOT_STABLE",
    "PROPOSED_SEGMENTATION_NOT_REPRODUCED",
]
MoveKind = Literal["stayed", "moved", "gone", "new", "unplaced"]
Interval = tuple[float, float] | None


class Destinations(Frozen):
    """Shares of a segment's members by where the rebuilt segments put them. They add up to 1."""

    stay: float
    split_off: float
    unassigned: float
    segments: dict[str, float]


class Profile(Frozen):
    """One variable in one segment, in its original units. None if no value is known."""

    mean: float | None
    median: float | None


class Scale(Frozen):
    """How a variable is to be read. Means that differ by half its `spread` differ notably."""

    kind: Literal["number", "yes-no", "category"]
    spread: float  # the standard deviation, or the mean of an amount if that is less


class Segment(Frozen):
    name: str
    size: int
    share: float  # of all customers, by their weights
    recovery: float
    interval: Interval
    dissolved: int
    value: float | None
    value_share: float | None
    profile: dict[str, Profile]
    centre: tuple[float, ...]  # in the space where the model measures; empty if it shows none
    destinations: Destinations
    destinations_when_dissolved: Destinations | None
    scores: tuple[float, ...]

    def __repr__(self) -> str:
        return f"Segment({self.name!r}, size={self.size}, recovery={self.recovery:.4f})"

    __str__ = __repr__


class Judgement(Frozen):
    """The three figures for one k, and what the rule makes of them."""

    k: int
    flag: Literal["STABLE", "BANDS_ONLY", "NOT_STABLE"]
    reason: Literal["weak-segment", "no-better-than-reference", "margin", "gap", "ceiling", "rules"]
    resamples: int  # more than declared, where a close call was pursued
    borderline: bool
    resamples_to_settle: int | None
    weakest: float
    reference: float | None  # rules have none
    difference: float | None
    weakest_interval: Interval
    difference_interval: Interval
    reference_by_permutation: tuple[float, ...]

    def __repr__(self) -> str:
        three = {name: getattr(self, name) for name in ("weakest", "reference", "difference")}
        figures = ", ".join(f"{n}={value:.4f}" for n, value in three.items() if value is not None)
        return f"{type(self).__name__}(k={self.k}, {self.flag}, {figures})"

    __str__ = __repr__


class Solution(Judgement):
    structure: Literal["constructive", "reproducible", "natural"]
    # None when the gap check abstained.
    pairs_without_gap: tuple[tuple[str, str], ...] | None
    within_ss: float | None  # None when the model shows no space
    failing_value_share: float | None
    segments: tuple[Segment, ...]

    @property
    def has_all_gaps(self) -> bool:
        return self.pairs_without_gap == ()


class Variant(Frozen):
    name: VariantName
    parameters: dict[str, float]
    verdict: Verdict | None
    reverses: bool
    solutions: tuple[Judgement, ...]


class Split(Frozen):
    """counts[i][j] customers are in segment i at `k` and in segment j at `next_k`."""

    k: int
    next_k: int
    counts: tuple[tuple[int, ...], ...]


class DeliveredSegment(Frozen):
    name: str
    size: int
    reproduced: float
    value_share: float | None


class FoundRecipe(Frozen):
    transforms: dict[str, str]
    scale: str
    share: float
    consistent: bool
    settings: dict[str, Any]  # the whole recipe, as a protocol declares it


class Reproduction(Frozen):
    """Whether the recipe gives the delivered labels."""

    reproduced: bool
    measure: Literal["nearest-mean", "same-name", "jaccard"]
    share: float
    segments: tuple[DeliveredSegment, ...]
    # The consistent recipes, or else the closest; empty if no search was needed.
    recipes: tuple[FoundRecipe, ...]
    recipe_adopted: bool
    # How far the delivered sum of squares lies above the recipe's own best, as a share of that.
    excess_within_ss: float | None
    search: tuple[Message, ...] = ()  # what was tried, and what stood in the way


class Borders(Frozen):
    """How firm the borders of rules are."""

    cuts: dict[str, tuple[float, ...]]  # of each scored variable, on the whole file
    # The share whose segment changes when the file is sorted anew; None if no tie goes by order.
    decided_by_order: float | None
    # The share whose segment changes if a value with a fixed threshold is 5% higher or lower.
    near_a_threshold: float | None


class Try(Frozen):
    """One exploratory change, and the weakest recovery after it; None if it gave no segments."""

    change: Literal["merge", "without", "transform", "fewer-customers"]
    of: tuple[str, ...] = ()  # the segments merged, or the variables left out or logged
    cap: float | None = None
    share: float | None = None  # of the customers
    weakest: float | None


class LaterSegment(Frozen):
    """One of the first file's segments in a later period."""

    name: str
    size: int
    gone: int  # its customers who are not in the later file
    stayed: float | None  # of the others, the share that the frozen model puts in it again
    by_chance: float  # its share, in the later file, of all customers who are in both
    returns: float  # its best Jaccard index with the segments made afresh from the later file


class Move(Frozen):
    """Customers with the same segment `before` and `after`. `unplaced` ones are in both files,
    but have no segment in one. `value` is the first file's, or the later one's if they had none."""

    kind: MoveKind
    before: str | None
    after: str | None
    customers: int
    value: float | None


class LaterPeriod(Frozen):
    source: str
    customers: int
    new: int
    segments: tuple[LaterSegment, ...]
    moves: tuple[Move, ...]
    gaps: bool | None  # between all fresh segments; looked for only if the first file has them
    data_digest: str
    sealed: bool = False
    reading: tuple[Message, ...]
    dropped_rows: tuple[int, ...]


class SealEntry(Frozen):
    time: str
    digest: str
    min_recovery: float
    min_difference: float
    changes: tuple[Message, ...]
    verdict: str | None = None  # of an earlier audit under this seal, if it is known


class Record(Frozen):
    format: Literal[2] = 2
    verdict: Verdict | None
    proposed: int | None
    customers: int
    exploratory: bool
    solutions: tuple[Solution, ...]
    variants: tuple[Variant, ...]
    delivered: Reproduction | None
    rivals: tuple[Judgement, ...] = ()  # one for each of the protocol's rival recipes
    borders: Borders | None = None
    copies: tuple[tuple[str, ...], ...] = ()  # the variables that were permuted together
    diagnosis: tuple[Try, ...] = ()
    later: LaterPeriod | None = None
    splits: tuple[Split, ...]
    cautions: tuple[Message, ...]
    overall: dict[str, Profile]
    scales: dict[str, Scale]
    total_value: float | None
    protocol: Protocol
    seals: tuple[SealEntry, ...]
    source: str
    labels_source: str | None
    data_digest: str
    reading: tuple[Message, ...]
    dropped_rows: tuple[int, ...]
    dropped_value_share: float | None
    created: str
    seconds: float
    versions: dict[str, str]

    def __getitem__(self, k: int) -> Solution:
        for solution in self.solutions:
            if solution.k == k:
                return solution
        raise KeyError(f"k = {k} is not among {[solution.k for solution in self.solutions]}")

    @property
    def judged(self) -> Solution | None:
        """The solution that the verdict is about, if there is one."""
        return next((solution for solution in self.solutions if solution.k == self.proposed), None)

    @property
    def passes_gate(self) -> bool:
        judged = [self.judged, *self.rivals]
        return all(each and each.flag == "STABLE" and not each.borderline for each in judged)

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        try:
            content = json.loads(text)
            if content["format"] > FORMAT:
                raise refusal("newer-format", found=content["format"], known=FORMAT)
            if content["format"] == 1:
                content = result_from_format_1(content)
            return cls.model_validate(content)
        except (
            ValueError,
            TypeError,
            KeyError,
            AttributeError,
            ZeroDivisionError,
            RecursionError,
        ) as error:
            raise refusal("damaged-file", file="result.json", detail=str(error)[:200]) from None

    def to_dict(self) -> dict[str, Any]:
        return self.model_dump(mode="json")

    def to_json(self) -> str:
        return self.model_dump_json(indent=2, ensure_ascii=True) + "\n"
