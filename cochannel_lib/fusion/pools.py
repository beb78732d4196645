"""Rules that pool several measures' opinions into one. Taught in chapter 8.

`opinions` has shape (n_frames, n_measures) and holds each measure's P(usable), under equal priors.
`weights` has shape (n_measures,), or that of `opinions` to vary from frame to frame.
"""

import numpy as np
from numpy.typing import ArrayLike

from .calibration import logit, sigmoid


def linear_pool(opinions: ArrayLike, weights: ArrayLike = 1.0) -> np.ndarray:
    """Average the opinions: Lin-OP, the report's equation 2, with weights scaled to sum to 1.

    Examples
    --------
    >>> linear_pool([[0.9, 0.6]]), linear_pool([[0.9, 0.6]], [2, 1])
    (array([0.75]), array([0.8]))
    """
    opinions, weights = _checked(opinions), np.asarray(weights, dtype=float)
    if not (weights >= 0).all():
        raise ValueError("a linear pool's weights must be 0 or more")
    weights = _spread(weights, opinions) + 1e-12  # where nobody has any weight, all count alike
    return np.average(opinions, axis=1, weights=weights)


def log_pool(opinions: ArrayLike, weights: ArrayLike = 1.0) -> np.ndarray:
    """Multiply the opinions: Log-OP, equations 3 and 4, scaled so that the two classes sum to 1.

    Examples
    --------
    >>> log_pool([[0.9, 0.6]]).round(3)
    array([0.931])
    """
    opinions = _checked(opinions)
    return sigmoid((logit(opinions) * _spread(weights, opinions)).sum(axis=1))


def max_rule(opinions: ArrayLike) -> np.ndarray:
    """Back each class by its keenest supporter."""
    opinions = _checked(opinions)
    usable, unusable = opinions.max(axis=1), 1 - opinions.min(axis=1)
    return usable / (usable + unusable)


def min_rule(opinions: ArrayLike) -> np.ndarray:
    """Back each class by its most doubtful supporter."""
    opinions = _checked(opinions)
    usable, unusable = opinions.min(axis=1) + 1e-12, 1 - opinions.max(axis=1) + 1e-12
    return usable / (usable + unusable)


def median_rule(opinions: ArrayLike) -> np.ndarray:
    """Take the middle opinion."""
    return np.median(_checked(opinions), axis=1)


def vote(opinions: ArrayLike) -> np.ndarray:
    """Give the share of the measures that find the frame more likely usable than not."""
    return (_checked(opinions) > 0.5).mean(axis=1)


RULES = {
    "Lin-OP": linear_pool,
    "Log-OP": log_pool,
    "max": max_rule,
    "min": min_rule,
    "median": median_rule,
    "vote": vote,
}
"""Kittler's six rules. His sum rule is Lin-OP, and his product rule is Log-OP."""


def _checked(opinions: ArrayLike) -> np.ndarray:
    opinions = np.asarray(opinions, dtype=float)
    if opinions.ndim != 2 or not opinions.shape[1]:
        raise ValueError(f"opinions must have shape (n_frames, n_measures); got {opinions.shape}")
    if not ((opinions >= 0) & (opinions <= 1)).all():
        raise ValueError("opinions must be probabilities, from 0 to 1; calibrate the measures")
    return opinions


def _spread(weights: ArrayLike, opinions: np.ndarray) -> np.ndarray:
    if np.shape(weights) not in ((), opinions.shape[1:], opinions.shape):
        raise ValueError(f"need a weight for each of {opinions.shape[1]} measures")
    return np.broadcast_to(weights, opinions.shape)
