"""Calling estimators in scikit-learn's style, whether as a method or as a whole model."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from sklearn.base import clone
from threadpoolctl import ThreadpoolController

from segaudit.messages import Message, message
from segaudit.numerics.segments import UNASSIGNED
from segaudit.numerics.streams import Stream, key_for
from segaudit.recipes.contract import Draw, FitError, Variables

MOST_SEGMENTS = 127
_controller = cache(ThreadpoolController)


def one_thread_per_fit() -> Any:
    """The audit already fills the cores; nested threads make small fits a hundred times slower."""
    return _controller().limit(limits=1)


@contextmanager
def foreign_code() -> Iterator[None]:
    try:
        with one_thread_per_fit():
            yield
    except FitError:
        raise
    except Exception as error:
        raise FitError("method-failed", f"{type(error).__name__}: {error}".rstrip(".")) from error


def drawn_rows(draw: Draw) -> np.ndarray:
    """Shuffled, since our sorted rows would mislead a method that learns row by row."""
    rows = np.repeat(np.arange(len(draw.counts)), draw.counts)
    return rows[Stream(False, draw.key, "order").permutation(0, len(rows))]


def seed_for(draw: Draw, k: int) -> int:
    return key_for(draw.key, "method", k) % 2**31


def named_steps(estimator: Any, prefix: str = "") -> list[tuple[str, Any]]:
    """The steps of nested pipelines in a row, each with the prefix of its parameters."""
    if not hasattr(estimator, "steps"):
        return [(prefix, estimator)]
    steps = [(name, step) for name, step in estimator.steps if step not in (None, "passthrough")]
    return [each for name, step in steps for each in named_steps(step, f"{prefix}{name}__")]


def last_step(estimator: Any) -> Any:
    return named_steps(estimator)[-1][1]


def takes_weights(step: Any) -> bool:
    fit = getattr(step, "fit", None)
    return fit is not None and "sample_weight" in inspect.signature(fit).parameters


def weight_problems(estimator: Any, variables: Variables) -> Iterator[Message]:
    last = last_step(estimator)
    if variables.weights is not None and not takes_weights(last):
        yield message("takes-no-weights", method=type(last).__name__)


def fresh(estimator: Any, k: int, seed: int) -> Any:
    """An unfitted copy that is set to k segments and seeded for this fit."""
    copy = clone(estimator, safe=False)
    last = last_step(copy)
    if name := next((n for n in ("n_clusters", "n_components") if hasattr(last, n)), None):
        setattr(last, name, k)
    elif hasattr(last, "get_params"):  # a wrapper around the estimator that has the k
        last.set_params(**{name: k for name in last.get_params() if name.endswith("__n_clusters")})
    if hasattr(copy, "get_params"):
        seeds = {name: seed for name in copy.get_params() if name.endswith("random_state")}
        copy.set_params(**seeds)
    return copy


def fit(estimator: Any, sample: Any, weights: np.ndarray | None) -> Any:
    """Gives the estimator if it can predict, and otherwise the labels of the sample."""
    steps = named_steps(estimator) if weights is not None else []
    options = {f"{prefix}sample_weight": weights for prefix, step in steps if takes_weights(step)}
    if not hasattr(estimator, "predict") and hasattr(estimator, "fit_predict"):
        return estimator.fit_predict(sample, **options)
    estimator.fit(sample, **options)
    return estimator if hasattr(estimator, "predict") else last_step(estimator).labels_


def as_labels(answer: Any, rows: int) -> np.ndarray:
    labels = np.asarray(getattr(answer, "labels_", answer))
    if labels.shape != (rows,) or (labels != labels).any():
        raise ValueError(f"{rows} rows need as many labels, not {labels!r:.60}")
    return labels


@dataclass(frozen=True, eq=False)
class Numbering:
    """Turns a method's own labels into segment numbers. Noise and unknown labels get none."""

    names: np.ndarray

    @classmethod
    def of(cls, labels: np.ndarray, k: int, draw: Draw, noise_labels: str) -> "Numbering":
        noise = labels < 0 if labels.dtype.kind in "if" else np.zeros(len(labels), bool)
        if noise.any() and noise_labels == "refuse":
            raise FitError("noise-labels")
        names = np.unique(labels[~noise])
        if len(names) < k:
            raise FitError("too-few-segments")
        if len(names) > (k if draw.whole_file else MOST_SEGMENTS):
            raise FitError("too-many-segments", str(len(names)))
        return cls(names)

    def __call__(self, labels: np.ndarray) -> np.ndarray:
        places = np.searchsorted(self.names, labels).clip(max=len(self.names) - 1)
        return np.where(self.names[places] == labels, places, UNASSIGNED).astype(np.int8)


def still_to_place(
    rows: np.ndarray, numbers: np.ndarray, noise_labels: str
) -> tuple[np.ndarray, np.ndarray]:
    """Each customer in `rows` once, with their segment; without the noise, if that is assigned."""
    placed, first = np.unique(rows, return_index=True)
    kept = numbers[first] >= 0 if noise_labels == "assign" else slice(None)
    return placed[kept], numbers[first][kept]
