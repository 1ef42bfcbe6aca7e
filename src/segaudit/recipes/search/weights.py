"""The weights of the variables under which customers are likeliest to be with their own segment."""

from collections.abc import Sequence

import numpy as np

from segaudit.numerics.rounding import significant
from segaudit.recipes.search.options import Options
from segaudit.recipes.search.scoreboard import Scoreboard
from segaudit.recipes.search.screen import Screen
from segaudit.recipes.search.spaces import Space, Term

_STEPS, _RIDGE, _MOST_TERMS = 40, 1e-7, 120
_FAINT = 0.02  # of the heaviest weight


def try_factors(board: Scoreboard, options: Options) -> None:
    """The weights as they come: for a scaling that the file does not show, or components that
    were not found."""
    best = [space for space in board.ranked() if not space.factors][:1]
    for space in best + board.ranked(options.whole_sets(["none"]))[:1]:
        in_z = space._replace(scale="z", pca=0)
        with_all_others = dict(options.alike(board.pool.usual, "none")) | dict(space.terms)
        for terms in (space.terms, list(with_all_others.items())):
            heaviest, weights = weighted_terms(board.screen, terms, in_z)
            # First without the faintest, which may only fit noise.
            clear = heaviest[: np.count_nonzero(weights > _FAINT * weights.max(initial=0))]
            if len(clear) < len(heaviest):
                board.cost(_with_factors(in_z, *weighted_terms(board.screen, clear, in_z)))
            board.cost(_with_factors(in_z, heaviest, weights))


def _with_factors(base: Space, terms: list[Term], weights: np.ndarray) -> Space:
    pairs = sorted(zip(terms, np.sqrt(weights / weights.max(initial=1e-300)), strict=True))
    factors = tuple(significant(factor, 3) for _, factor in pairs)
    return base._replace(terms=tuple(term for term, _ in pairs), factors=factors)


def weighted_terms(
    screen: Screen, terms: Sequence[Term], space: Space
) -> tuple[list[Term], np.ndarray]:
    """The terms that get a weight in this space's scaling, heaviest first, and their weights."""
    terms = [term for term in terms if screen.features.of(term, space).is_usable]
    if len(terms) > _MOST_TERMS:  # the segments hardly differ in the others
        terms = screen.most_telling(terms, space)[:_MOST_TERMS]
    if not terms:
        return [], np.empty(0)
    weights = fit_weights(np.array([screen.margins(term, space) for term in terms]))
    order = [place for place in np.argsort(-weights, kind="stable") if weights[place] > 0]
    return [terms[place] for place in order], weights[order]


def fit_weights(margins: np.ndarray) -> np.ndarray:
    """From `margins[term, rival, row]`, by Newton's method with weights that are never negative.

    The chance of a segment is a softmax over the weighted distances, so the fit is convex.
    """
    from scipy.optimize import nnls

    count, rivals, rows = margins.shape
    flat, weights = margins.reshape(count, -1), np.zeros(count)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        lead = -(weights @ flat).reshape(rivals, rows)
        top = lead.max(axis=0).clip(0)
        odds = np.exp(lead - top)
        whole = odds.sum(axis=0) + np.exp(-top)
        return float((top + np.log(whole)).sum() + _RIDGE * weights @ weights), odds / whole

    cost, chances = loss(weights)
    for _ in range(_STEPS):
        near = chances.max(axis=0) > 1e-6  # only rows near a border still matter
        own, odds = margins[:, :, near], chances[:, near]
        expected = (own * odds).sum(axis=1)
        spread = (own * np.sqrt(odds)).reshape(count, -1)
        hessian = spread @ spread.T - expected @ expected.T
        hessian += (2 * _RIDGE + 1e-9 * hessian.diagonal().max()) * np.eye(count)
        gradient = 2 * _RIDGE * weights - expected.sum(axis=1)
        try:
            root = np.linalg.cholesky(hessian).T
            newton = root @ weights - np.linalg.solve(root.T, gradient)
            target = nnls(root, newton, maxiter=30 * count)[0]
        except (np.linalg.LinAlgError, RuntimeError):  # the weights so far still make a shortlist
            break
        tried = ((weights + step * (target - weights)).clip(0) for step in (2, 1, 0.5, 0.2, 0.05))
        better = min(((*loss(each), each) for each in tried), key=lambda each: each[0])
        if better[0] > cost - 1e-3 * max(cost, 1.0):
            break
        cost, chances, weights = better
    return weights
