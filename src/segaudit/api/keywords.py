"""The settings as keywords, for editors. Written by tools/keywords.py: do not edit."""

from collections.abc import Iterable
from typing import Any, Literal, TypedDict


class AuditSettings(TypedDict, total=False):
    format: Literal[2] | None
    title: str | None
    synthetic: bool | None
    preset: Literal["standard", "classic"] | None
    id: str | None
    labels: str | Iterable[Any] | None
    set_apart: Iterable[str] | None
    value: str | None
    weight: str | None
    exclude: Iterable[str] | None
    missing_codes: Iterable[int | float | str] | None
    row_order: Literal["canonical", "file"] | None
    variable_order: Literal["canonical", "declared"] | None
    later_sheet: str | None
    later_skip_rows: int | str | Iterable[int] | None
    variables: Iterable[Any] | None
    missing: Literal["refuse", "drop", "median", "mean", "zero"] | None
    cap: Literal["iqr"] | float | None
    scale: Literal["z", "minmax", "robust", "none"] | None
    pca: int | float | None
    method: Literal["kmeans", "ward", "gmm", "rules", "custom", "model"] | None
    rules: Iterable[Any] | None
    inferred: bool | None
    distance: Literal["squared-euclidean"] | None
    start: Literal["greedy-kmeans++", "farthest-first"] | None
    starts: int | None
    whole_file_starts: int | None
    max_steps: int | None
    assign: Literal["nearest-centre", "nearest-neighbour"] | None
    noise_labels: Literal["refuse", "unassigned", "assign"] | None
    k: int | str | Iterable[int] | None
    proposed: int | None
    min_recovery: float | None
    min_difference: float | None
    rule: Literal["graded", "margin-or-gap", "margin"] | None
    scheme: Literal["bootstrap", "subsample", "noise"] | None
    resamples: int | None
    max_resamples: int | None
    generator: Literal["splitmix64", "lcg"] | None
    seed: int | None
    reference: Literal["permutation"] | None
    copies: Literal["together", "apart"] | None
    permutations: int | None
    reference_resamples: int | None
    variants: str | Iterable[str] | None
    subsample_share: float | None
    noise_sd: float | None
    more_resamples: int | None
    sheet: str | None
    separator: str | None
    decimal: str | None
    names: Iterable[str] | None
    skip_rows: int | str | Iterable[int] | None
    encoding: str | None
    find_recipe: bool | None
    rivals: Iterable[Any] | None
    var: Iterable[str | int] | None
    log: Iterable[str | int] | None
    log1p: Iterable[str | int] | None
    sqrt: Iterable[str | int] | None
    yeo_johnson: Iterable[str | int] | None
    box_cox: Iterable[str | int] | None
    one_hot: Iterable[str | int] | None
    dummies: Iterable[str | int] | None
    codes: Iterable[str | int] | None
    variant: str | Iterable[str] | None


class LogSettings(TypedDict, total=False):
    sheet: str | None
    separator: str | None
    decimal: str | None
    names: Iterable[str] | None
    skip_rows: int | str | Iterable[int] | None
    encoding: str | None
    id: str | None
    date: str | None
    amount: str | None
    quantity: str | None
    price: str | None
    order: str | None
    currency: str | None
    as_of: str | None
    since: str | None
    split: str | None
    date_order: Literal["dmy", "mdy", "ymd"] | None
    ids: Literal["exact", "loose"] | None
    missing: Literal["refuse", "drop"] | None
