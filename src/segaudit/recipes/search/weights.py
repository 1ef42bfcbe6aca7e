"""The weights of the variables under which customers are likeliest to be with their own segment."""

import numpy as np

_STEPS, _RIDGE = 40, 1e-7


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
            target = nnls(
                root, root @ weights - np.linalg.solve(root.T, gradient), maxiter=30 * count
            )[0]
        except (np.linalg.LinAlgError, RuntimeError):  # the weights so far still make a shortlist
            break
        tried = (weights + step * (target - weights) for step in (2.0, 1.0, 0.5, 0.2, 0.05))
        better = min(((*loss(w), w) for w in (w.clip(0) for w in tried)), key=lambda each: each[0])
        if better[0] > cost - 1e-3 * max(cost, 1.0):
            break
        cost, chances, weights = better
    return weights
