"""What an audit found: frozen, without customer rows, and the same after a trip through JSON."""

import json
from typing import Any, Literal, Self

from segaudit.errors import refusal
from segaudit.messages import Message
from segaudit.protocol.migration import FORMAT, result_from_format_1
from segaudit.protocol.model import Protocol
from segaudit.protocol.settings import Frozen
from segaudit.protocol.spellings import VariantName

Verdict = Literal[
    "PROPOSED_SEGMENTATION_STABLE",
    "PROPOSED_SEGMENTATION_BANDS_ONLY",
    "PROPOSED_SEGMENTATION_NOT_STABLE",
    "PROPOSED_SEGMENTATION_NOT_REPRODUCED",
]
MoveKind = Literal["stayed", "moved", "gone", "new", "unplaced"]
Interval = tuple[float, float] | None


class Destinations(Frozen):
    """Where the rebuilt segments put a segment's members, as shares that add up to 1.

    stay: In the segment itself.
    split_off: In a part of it that became a segment of its own.
    unassigned: In no segment.
    segments: In each other segment, by name.
    """

    stay: float
    split_off: float
    unassigned: float
    segments: dict[str, float]


class Profile(Frozen):
    """One variable in one segment, in its original units. None if no value is known.

    mean: For a yes/no item or a category, the share.
    median: The middle value.
    """

    mean: float | None
    median: float | None


class Scale(Frozen):
    """How a variable is to be read.

    kind: Whether it is a number, a yes/no item, or one level of a category.
    spread: Its standard deviation, or the mean of an amount if that is less. Means that differ by
        half of it differ notably.
    """

    kind: Literal["number", "yes-no", "category"]
    spread: float


class Segment(Frozen):
    """One segment of a solution.

    name: The delivered name, or a number; 1 is the largest.
    size: Its number of customers.
    share: Its share of all customers, by their weights.
    recovery: How well it comes back, from 0 to 1: the mean of its `scores`.
    interval: The 95% interval of the recovery; None under `classic`.
    dissolved: In how many resamples it scored 0.5 or less.
    value: Its sum of the `value` column, if there is one.
    value_share: That sum's share of everyone's.
    profile: Its mean and median of each variable.
    centre: Its centre, in the prepared variables; empty if the model measures no distance.
    destinations: Where its members go, over all resamples.
    destinations_when_dissolved: The same, over those in which it dissolved.
    scores: For each resample, its Jaccard index with the most similar rebuilt segment.
    """

    name: str
    size: int
    share: float
    recovery: float
    interval: Interval
    dissolved: int
    value: float | None
    value_share: float | None
    profile: dict[str, Profile]
    centre: tuple[float, ...]
    destinations: Destinations
    destinations_when_dissolved: Destinations | None
    scores: tuple[float, ...]

    def __repr__(self) -> str:
        return f"Segment({self.name!r}, size={self.size}, recovery={self.recovery:.4f})"

    __str__ = __repr__


class Judgement(Frozen):
    """The three figures for one k, and what the rule makes of them.

    k: The number of segments.
    flag: STABLE, BANDS_ONLY or NOT_STABLE.
    reason: Which part of the rule gave that flag.
    resamples: How many were drawn; more than declared after a close call.
    borderline: Whether other resamples could well give another flag.
    resamples_to_settle: About how many would decide a borderline flag that was left open.
    weakest: The recovery of the weakest segment.
    reference: The same figure in shuffled data; None for rules.
    difference: The first less the second.
    weakest_interval: The 95% interval of `weakest`.
    difference_interval: The 95% interval of `difference`.
    reference_by_permutation: The reference in each shuffled copy of the file.
    """

    k: int
    flag: Literal["STABLE", "BANDS_ONLY", "NOT_STABLE"]
    reason: Literal["weak-segment", "no-better-than-reference", "margin", "gap", "ceiling", "rules"]
    resamples: int
    borderline: bool
    resamples_to_settle: int | None
    weakest: float
    reference: float | None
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
    """The segments for one k. It also has every field of `Judgement`.

    structure: "constructive" if a segment does not come back; "natural" if all have gaps between
        them; otherwise "reproducible".
    pairs_without_gap: The pairs of segments with no gap; None if that cannot be told.
    within_ss: The sum of squared distances to the centres; None if the model measures none.
    failing_value_share: The share of the value in segments that do not come back.
    segments: Largest first.
    """

    structure: Literal["constructive", "reproducible", "natural"]
    pairs_without_gap: tuple[tuple[str, str], ...] | None
    within_ss: float | None
    failing_value_share: float | None
    segments: tuple[Segment, ...]

    @property
    def has_all_gaps(self) -> bool:
        return self.pairs_without_gap == ()


class Variant(Frozen):
    """The audit with one thing changed.

    name: Which variant it is.
    parameters: Its settings.
    verdict: The verdict that it would give.
    reverses: Whether that differs from the audit's.
    solutions: Its figures for each k.
    """

    name: VariantName
    parameters: dict[str, float]
    verdict: Verdict | None
    reverses: bool
    solutions: tuple[Judgement, ...]


class Split(Frozen):
    """How the segments at one k divide at the next.

    k: The smaller number of segments.
    next_k: The larger one.
    counts: `counts[i][j]` customers are in segment i at `k` and in segment j at `next_k`.
    """

    k: int
    next_k: int
    counts: tuple[tuple[int, ...], ...]


class DeliveredSegment(Frozen):
    """One delivered segment, held against the recipe.

    name: As delivered.
    size: Its number of customers.
    reproduced: How far the recipe gives it again, from 0 to 1.
    value_share: Its share of the value, if there is one.
    """

    name: str
    size: int
    reproduced: float
    value_share: float | None


class FoundRecipe(Frozen):
    """A recipe that the search has tried.

    transforms: Its variables, each with its transform.
    scale: Its scaling.
    share: How far it gives the delivered labels, from 0 to 1.
    consistent: Whether that is enough.
    settings: The whole recipe, as a protocol declares it.
    """

    transforms: dict[str, str]
    scale: str
    share: float
    consistent: bool
    settings: dict[str, Any]


class Reproduction(Frozen):
    """Whether the recipe gives the delivered labels.

    reproduced: Whether it does. If not, the segments are not judged.
    measure: How that was measured.
    share: The share of customers who get their label; for "jaccard", the lowest index.
    segments: The same for each segment.
    recipes: The recipes that fit, or else the closest; empty if no search was needed.
    recipe_adopted: Whether the audited recipe was found by a search in this run.
    excess_within_ss: How far the delivered sum of squares lies above the best, as a share of that.
    search: Notes on what was tried, and on what stood in the way.
    """

    reproduced: bool
    measure: Literal["nearest-mean", "same-name", "jaccard"]
    share: float
    segments: tuple[DeliveredSegment, ...]
    recipes: tuple[FoundRecipe, ...]
    recipe_adopted: bool
    excess_within_ss: float | None
    search: tuple[Message, ...] = ()


class Borders(Frozen):
    """How firm the borders of rules are.

    cuts: The cut points of each scored variable.
    decided_by_order: The share of customers whose segment changes if the file is sorted anew.
    near_a_threshold: The share whose segment changes if a value is 5% higher or lower.
    """

    cuts: dict[str, tuple[float, ...]]
    decided_by_order: float | None
    near_a_threshold: float | None


class Try(Frozen):
    """One try of a diagnosis.

    change: What was changed.
    of: The segments that were merged, or the variables that were left out or transformed.
    cap: The quantile at which values were capped.
    share: The share of the customers that was kept.
    weakest: The weakest recovery after it; None if it gave no segments.
    """

    change: Literal["merge", "without", "transform", "fewer-customers"]
    of: tuple[str, ...] = ()
    cap: float | None = None
    share: float | None = None
    weakest: float | None


class LaterSegment(Frozen):
    """One of the first file's segments in a later period.

    name: As in the first file.
    size: Its customers in the first file.
    gone: How many of them are not in the later file.
    stayed: Of the others, the share that is in it again.
    by_chance: Its share, in the later file, of all customers who are in both.
    returns: Its best Jaccard index with the segments made afresh from the later file.
    """

    name: str
    size: int
    gone: int
    stayed: float | None
    by_chance: float
    returns: float


class Move(Frozen):
    """The customers who took one way between two periods.

    kind: "unplaced" ones are in both files, but have no segment in one of them.
    before: Their segment in the first period.
    after: Their segment in the later one.
    customers: How many they are.
    value: Their value in the first file, or in the later one if they were not audited before.
    """

    kind: MoveKind
    before: str | None
    after: str | None
    customers: int
    value: float | None


class LaterPeriod(Frozen):
    """The comparison with a later period.

    source: The later file's name.
    customers: How many it has.
    new: How many of them are not in the first file.
    segments: What became of each segment.
    moves: Every way that customers took.
    gaps: Whether fresh segments all have gaps; looked for only if the first file's have.
    data_digest: The SHA-256 digest of its audited values.
    sealed: Whether the seal covers it.
    reading: Notes on how it was read.
    dropped_rows: Its rows that were left out.
    """

    source: str
    customers: int
    new: int
    segments: tuple[LaterSegment, ...]
    moves: tuple[Move, ...]
    gaps: bool | None
    data_digest: str
    sealed: bool = False
    reading: tuple[Message, ...]
    dropped_rows: tuple[int, ...]


class SealEntry(Frozen):
    """One seal of the protocol.

    time: When it was made, in UTC.
    digest: What identifies it.
    min_recovery: Its first threshold.
    min_difference: Its second threshold.
    changes: How it differs from the seal before.
    verdict: That of an earlier audit under it, if the page noted one.
    """

    time: str
    digest: str
    min_recovery: float
    min_difference: float
    changes: tuple[Message, ...]
    verdict: str | None = None


class Record(Frozen):
    """The fields of a result.

    format: The version of the JSON format.
    verdict: PROPOSED_SEGMENTATION_ and then STABLE, BANDS_ONLY, NOT_STABLE or NOT_REPRODUCED.
        None if no segmentation was proposed.
    proposed: The number of segments that the verdict is about.
    customers: How many were audited.
    exploratory: True unless the rules were sealed before the run.
    solutions: One for each k.
    variants: One for each declared variant.
    delivered: Whether the recipe gives the delivered labels, if there are any.
    rivals: The figures under other recipes that give those labels too.
    borders: For rules, how firm their borders are.
    copies: The groups of variables that say the same, and were shuffled together.
    diagnosis: What `diagnose` has tried.
    later: The comparison with a later period, if one was given.
    splits: How segments divide as k grows.
    cautions: What could make the result misleading; `summary()` has them as sentences.
    overall: Each variable's mean and median over all customers.
    scales: How each variable is to be read.
    total_value: The sum of the `value` column, if there is one.
    protocol: Every setting that was used, also a recipe that was found.
    seals: Every seal of the protocol, oldest first.
    source: The name of the audited file.
    labels_source: The name of the file with the labels, if that was another.
    data_digest: The SHA-256 digest of the audited values.
    reading: Notes on how the file was read, and where each row went.
    dropped_rows: The rows that were left out for missing values.
    dropped_value_share: Their share of the value.
    created: When the audit ran, in UTC.
    seconds: How long it took.
    versions: Of the software.
    """

    format: Literal[2] = 2
    verdict: Verdict | None
    proposed: int | None
    customers: int
    exploratory: bool
    solutions: tuple[Solution, ...]
    variants: tuple[Variant, ...]
    delivered: Reproduction | None
    rivals: tuple[Judgement, ...] = ()
    borders: Borders | None = None
    copies: tuple[tuple[str, ...], ...] = ()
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
        """Whether the proposed segments are stable, and not borderline."""
        judged = [self.judged, *self.rivals]
        return all(each and each.flag == "STABLE" and not each.borderline for each in judged)

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """Read back what `to_json` wrote, in this or an earlier release."""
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
        """What `--json` prints, as plain Python values."""
        return self.model_dump(mode="json")

    def to_json(self) -> str:
        """What `--json` prints. It holds no customer rows."""
        return self.model_dump_json(indent=2, ensure_ascii=True) + "\n"
