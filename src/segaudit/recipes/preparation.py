"""The steps that are fitted once for each file: fill, cap, transform, scale."""

from dataclasses import dataclass

import numpy as np

from segaudit.numerics import weighted
from segaudit.numerics.weighted import Weights
from segaudit.protocol.sections import RecipeSection, Variable
from segaudit.recipes.transforms import TRANSFORMS


@dataclass(frozen=True)
class Cleaning:
    """What fills a missing cell, and the bounds that values are clipped to."""

    fill: float
    bounds: tuple[float, float] | None

    def __call__(self, column: np.ndarray) -> np.ndarray:
        if not np.isnan(self.fill) and (missing := np.isnan(column)).any():
            column = np.where(missing, self.fill, column)
        return column.clip(*self.bounds) if self.bounds else column


def fit_cleaning(
    column: np.ndarray, weights: Weights, variable: Variable, recipe: RecipeSection
) -> Cleaning:
    fill = _fill(column, weights, variable, recipe.missing) if recipe.fills else np.nan
    if recipe.cap is None or variable.is_category:
        return Cleaning(fill, None)
    filled = Cleaning(fill, None)(column)
    if recipe.cap != "iqr":
        low, high = weighted.quantiles(filled, [1 - recipe.cap, recipe.cap], weights)
        return Cleaning(fill, (low, high))
    low, high = weighted.quantiles(filled, [0.25, 0.75], weights)
    return Cleaning(fill, (low - 1.5 * (high - low), high + 1.5 * (high - low)))


def _fill(column: np.ndarray, weights: Weights, variable: Variable, how: str) -> float:
    if how == "zero":  # a missing category stays none of its levels
        return np.nan if variable.is_category else 0.0
    known = ~np.isnan(column)
    column, weights = column[known], weighted.of_rows(weights, known)
    if variable.is_category:
        return float(np.bincount(column.astype(int), weights).argmax())
    if how == "mean":
        return weighted.mean(column, weights)
    return weighted.quantiles(column, [0.5], weights)[0]


def centre_and_spread(
    column: np.ndarray, scale: str, weights: Weights = None
) -> tuple[float, float]:
    if scale == "z":
        spread = np.sqrt(weighted.variance(column, weights) * len(column) / (len(column) - 1))
        return weighted.mean(column, weights), spread
    if scale == "minmax":
        return column.min(), np.ptp(column)
    if scale == "robust":
        low, median, high = weighted.quantiles(column, [0.25, 0.5, 0.75], weights)
        return median, high - low
    return 0.0, 1.0


def _scaling(
    column: np.ndarray, scale: str, weights: Weights, factor: float
) -> tuple[float, float]:
    centre, spread = centre_and_spread(column, scale, weights)
    # A rare level has no interquartile range, and a cap can leave a variable one value.
    return centre, (spread if spread > 0 and np.ptp(column) > 0 else 1.0) / factor


@dataclass(frozen=True)
class _Steps:
    """For one variable. A category gives several columns, each with a scaling of its own."""

    name: str
    cleaning: Cleaning
    transform: str
    parameter: float
    scalings: list[tuple[float, float]]


class Preparation:
    def __init__(self, values: np.ndarray, weights: Weights, recipe: RecipeSection) -> None:
        self._steps = []
        for column, variable in zip(values.T, recipe.variables, strict=True):
            cleaning = fit_cleaning(column, weights, variable, recipe)
            cleaned, transform = cleaning(column), TRANSFORMS[variable.transform]
            parameter = transform.fit(cleaned, weights)
            columns = transform.apply(cleaned, parameter)
            scalings = [_scaling(each, recipe.scale, weights, variable.factor) for each in columns]
            steps = _Steps(variable.name, cleaning, variable.transform, parameter, scalings)
            self._steps.append(steps)

    @property
    def names(self) -> list[str]:
        """The variable that each prepared column comes from."""
        return [steps.name for steps in self._steps for _ in steps.scalings]

    def __call__(self, values: np.ndarray) -> np.ndarray:
        prepared = np.empty((len(values), len(self.names)), order="F")
        targets = iter(prepared.T)
        for column, steps in zip(values.T, self._steps, strict=True):
            columns = TRANSFORMS[steps.transform].apply(steps.cleaning(column), steps.parameter)
            for each, (centre, spread) in zip(columns, steps.scalings, strict=True):
                target = np.subtract(each, centre, out=next(targets))
                target /= spread
        return prepared
