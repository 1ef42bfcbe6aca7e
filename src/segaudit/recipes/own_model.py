"""A user's whole estimator as the recipe: it gets raw rows, and is refitted whole on each draw."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from segaudit.messages import Message
from segaudit.numerics import segments, weighted
from segaudit.recipes import foreign
from segaudit.recipes.contract import Draw, FitError, Model, Prepared, Recipe, Space, Variables
from segaudit.recipes.foreign import Numbering
from segaudit.recipes.placing import NearestCentre, place_everyone
from segaudit.recipes.points import Job, Placement, Points
from segaudit.recipes.raw_frame import RawFrame

_MEASURES_DISTANCE = ("sklearn.cluster", "sklearn.mixture")
_MIXES_COLUMNS = ("sklearn.decomposition", "sklearn.random_projection", "sklearn.manifold")


def _through(steps: list[Any], data: Any) -> Any:
    for step in steps:
        data = step.transform(data)
    return data


def _numbers(data: Any) -> np.ndarray:
    return np.asfortranarray(data.toarray() if hasattr(data, "toarray") else data, float)


def _mixed(steps: list[Any], like: Any, inputs: np.ndarray) -> np.ndarray:
    """`like` is the kind of table that the steps were fitted on."""
    if hasattr(like, "iloc"):
        inputs = type(like)(inputs, columns=like.columns)
    elif hasattr(like, "columns"):
        inputs = type(like)(inputs, like.columns, orient="row")
    return _numbers(_through(steps, inputs))


def _space(fitted: Any, frame: RawFrame, names: Sequence[str]) -> Space | None:
    """The input of the last step, if that is known to measure distances there."""
    *steps, last = (step for _, step in foreign.named_steps(fitted))
    libraries = (kind.__module__ for kind in type(last).__mro__)
    measures = any(each.startswith(_MEASURES_DISTANCE) for each in libraries)
    if not (measures or hasattr(last, "cluster_centers_")):
        return None
    if getattr(last, "metric", "euclidean") not in ("euclidean", "l2", "minkowski"):
        return None
    mixing = [type(step).__module__.startswith(_MIXES_COLUMNS) for step in steps]
    first = mixing.index(True) if any(mixing) else len(steps)
    try:
        with foreign.foreign_code():
            inputs = _through(steps[:first], frame.rows(np.arange(len(frame.native))).native)
            values = _numbers(inputs)
    except FitError:  # the last step takes text itself
        return None
    if not np.isfinite(values).all():
        return None
    space = Space(values, _column_names(steps[:first], names, values.shape[1]))
    return replace(space, mix=partial(_mixed, steps[first:], inputs[:0])) if any(mixing) else space


def _column_names(steps: list[Any], names: Sequence[str], count: int) -> list[str]:
    try:
        with foreign.foreign_code():
            for step in steps:
                names = step.get_feature_names_out(getattr(step, "feature_names_in_", names))
    except FitError:
        names = []
    listed = [str(name).rpartition("__")[2] for name in names]
    return listed if len(listed) == count else [f"#{place + 1}" for place in range(count)]


@dataclass(eq=False)
class _OwnModel(Model):
    labels: np.ndarray
    fitted: Any
    names: Sequence[str]
    numbering: Numbering | None = None  # if it can predict
    placement: Placement | None = None  # if not

    def assign(self, customers: Prepared) -> np.ndarray:
        if self.placement and (space := self.space(customers)):
            return self.placement.place(Points(space.points))
        if self.numbering is None:
            raise FitError("cannot-place")
        with foreign.foreign_code():
            return self.numbering(_predicted(self.fitted, customers.data))

    def space(self, customers: Prepared) -> Space | None:
        return _space(self.fitted, customers.data, self.names)


def _predicted(fitted: Any, frame: RawFrame) -> np.ndarray:
    # On a copy, since a step may change its input.
    rows = np.arange(len(frame.native))
    return foreign.as_labels(fitted.predict(frame.rows(rows).native), len(rows))


@dataclass(frozen=True)
class OwnModel(Recipe):
    estimator: Any
    names: Sequence[str]
    made_the_labels: bool  # it came fitted, and the delivered labels are its own
    assign: str = "nearest-centre"
    noise_labels: str = "refuse"
    foreign = True

    def prepare(self, variables: Variables, like: Prepared | None = None) -> Prepared:
        return Prepared(variables.frame, len(variables.values), variables.weights)

    def fit(self, customers: Prepared, draw: Draw, ks: Sequence[int]) -> Iterator[Model]:
        frame, drawn = customers.data, foreign.drawn_rows(draw)
        seen = frame.noisy(draw.noise(range(len(self.names)))) if draw.noise_sd else frame
        weights = weighted.of_rows(customers.weights, drawn)
        for k in ks:
            with foreign.foreign_code():
                fitted = foreign.fresh(self.estimator, k, foreign.seed_for(draw, k))
                answer = foreign.fit(fitted, seen.rows(drawn).native, weights)
                rows = np.arange(customers.rows) if answer is fitted else drawn
                labels = _predicted(fitted, frame) if answer is fitted else answer
                labels = foreign.as_labels(labels, len(rows))
            numbering = Numbering.of(labels, k, draw, self.noise_labels)
            placed, numbers = foreign.still_to_place(rows, numbering(labels), self.noise_labels)
            if answer is fitted and len(placed) == customers.rows:
                yield _OwnModel(numbers, fitted, self.names, numbering)
            else:
                yield self._placing(fitted, customers, draw, placed, numbers)

    def _placing(
        self, fitted: Any, customers: Prepared, draw: Draw, rows: np.ndarray, labels: np.ndarray
    ) -> Model:
        if (space := _space(fitted, customers.data, self.names)) is None:
            raise FitError("cannot-place")
        points = Points(space.points)
        job = Job(points, draw.weights(customers.weights), points, draw)
        placement = place_everyone(job, rows, labels, self.assign)
        return _OwnModel(placement.labels, fitted, self.names, placement=placement)

    def model_of(
        self, customers: Prepared, draw: Draw, labels: np.ndarray, names: Sequence[str]
    ) -> Model:
        k = len(names)
        if self.made_the_labels and hasattr(self.estimator, "predict"):
            with foreign.foreign_code():
                own = _predicted(self.estimator, customers.data)
            numbering = Numbering(np.unique(own))
            return _OwnModel(numbering(own), self.estimator, self.names, numbering)
        if self.made_the_labels:
            return self._placing(self.estimator, customers, draw, np.arange(len(labels)), labels)
        model = next(self.fit(customers, draw, [k]))
        assert isinstance(model, _OwnModel)
        last = foreign.last_step(model.fitted)
        if "KMeans" not in type(last).__name__ or not (space := model.space(customers)):
            return model
        # The vendor's start may have led to another optimum than ours did.
        place = NearestCentre(segments.means(space.points, labels, k, customers.weights))
        placement = Placement(place(Points(space.points)), place)
        model = _OwnModel(placement.labels, model.fitted, self.names, placement=placement)
        model.by_nearest_mean = True
        return model

    def problems(self, variables: Variables) -> Iterator[Message]:
        return foreign.weight_problems(self.estimator, variables)
