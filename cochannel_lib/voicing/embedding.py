"""Rebuilding a state space from one signal, and choosing its delay and dimension. Chapter 2."""

import numpy as np

from . import tpm_kernel

SEPARATION = 40
"""Points within so many samples (2.5 ms, the shortest pitch period) are never neighbours."""


def embed(frame: np.ndarray, *, dimension: int, delay: int) -> np.ndarray:
    """View a frame as points ``[s(n), s(n - d), ..., s(n - (m - 1) d)]`` (equation 1).

    Parameters
    ----------
    frame : np.ndarray, shape (n_samples,)
    dimension, delay : int
        The number of coordinates m, and the step d between them in samples.

    Returns
    -------
    points : np.ndarray, shape (n_samples - (dimension - 1) * delay, dimension)
        In order of time. Nothing outside the frame is used.

    Examples
    --------
    >>> embed(np.arange(6), dimension=3, delay=2)
    array([[4, 2, 0],
           [5, 3, 1]])
    """
    if frame.ndim != 1:
        raise ValueError(f"a frame must have shape (n_samples,); got {frame.shape}")
    check_embedding(len(frame), dimension, delay)
    return np.lib.stride_tricks.sliding_window_view(frame, (dimension - 1) * delay + 1)[:, ::-delay]


def check_embedding(length: int, dimension: int, delay: int) -> None:
    """Raise `ValueError` unless `length` samples give an orbit of two points or more."""
    if dimension < 1 or delay < 1:
        raise ValueError(f"dimension and delay must be at least 1; got {dimension} and {delay}")
    if (dimension - 1) * delay + 2 > length:
        raise ValueError(
            f"{dimension} coordinates {delay} samples apart leave no orbit in a frame of "
            f"{length} samples; lower the dimension or the delay"
        )


def choose_delay(frames: np.ndarray, *, dimension: int) -> np.ndarray:
    """Find each frame's delay: the first lag at which its autocorrelation falls to zero.

    The frame's mean is removed first. Under a hum the crossing comes late, so the search stops at
    the delay that would leave only half of the samples as points.

    Parameters
    ----------
    frames : np.ndarray, shape (..., n_samples)

    Returns
    -------
    delay : np.ndarray of int, shape (...)
        In samples, at least 1.

    Examples
    --------
    A quarter of a period, for a tone:

    >>> int(choose_delay(np.sin(2 * np.pi * np.arange(480) / 38), dimension=5))
    10
    """
    length = frames.shape[-1]
    longest = max(1, length // 2 // max(1, dimension - 1))
    return tpm_kernel.first_zeros(tpm_kernel.as_rows(frames), longest).reshape(frames.shape[:-1])


def distances(points: np.ndarray) -> np.ndarray:
    """Compute the distance between every two of `points`, shape (n_points, n_points)."""
    return np.sqrt(sum(np.subtract.outer(axis, axis) ** 2 for axis in points.T))


def false_neighbours(
    frame: np.ndarray,
    *,
    delay: int,
    most: int = 8,
    stretch: float = 10.0,
    reach: float = 2.0,
    separation: int = SEPARATION,
) -> np.ndarray:
    """Measure how many nearest neighbours are false in 1, 2, ..., `most` dimensions.

    A neighbour is false if one more coordinate parts it from its point by over `stretch` times
    their distance, or leaves the two more than `reach` standard deviations apart. A dimension is
    large enough when few are false. The test is Kennel, Brown and Abarbanel's.

    Returns
    -------
    percent : np.ndarray, shape (most,)

    Examples
    --------
    A tone is a line in one dimension, and a loop in two:

    >>> false_neighbours(np.sin(np.arange(480) / 8.2), delay=13, most=3) > 5
    array([ True, False, False])
    """
    points = embed(frame, dimension=most + 1, delay=delay)[:, ::-1]  # each adds a later sample
    each = np.arange(len(points))
    if len(points) <= 2 * separation + 1:
        raise ValueError("too few points to find neighbours; lower the delay or `most`")
    squares = np.where(abs(each[:, None] - each) > separation, 0.0, np.inf)
    percent = np.empty(most)
    for k in range(most):
        squares += np.subtract.outer(points[:, k], points[:, k]) ** 2
        nearest = squares.argmin(axis=1)
        before = np.sqrt(squares[each, nearest]) + 1e-6 * frame.std()  # rounding is no distance
        added = abs(points[:, k + 1] - points[nearest, k + 1])
        false = (added > stretch * before) | (np.hypot(before, added) > reach * frame.std())
        percent[k] = 100 * false.mean()
    return percent
