"""Kurtosis, as a measure of frames and as a marker of segments' ends. Taught in chapter 5."""

import numpy as np

from ..segments import runs
from .front import FRAMES, ratio


def kurtosis(speech: np.ndarray) -> np.ndarray:
    """Compute each frame's excess kurtosis: 0 for Gaussian noise or silence, more for spikes.

    Examples
    --------
    >>> kurtosis(np.sin(np.arange(320) * np.pi / 8)).round(2)
    array([-1.5])
    """
    frames = FRAMES.split(speech.astype(float))
    squares = (frames - frames.mean(axis=1, keepdims=True)) ** 2
    return ratio((squares**2).mean(axis=1), squares.mean(axis=1) ** 2, otherwise=3) - 3


def marked_ends(usable: np.ndarray, marks: np.ndarray, *, reach: int = 1) -> np.ndarray:
    """Tell whether each run of usable frames has a mark near its beginning, and near its end.

    Parameters
    ----------
    usable, marks : np.ndarray of bool, shape (n_frames,)
        The marks are typically ``kurtosis(speech) >= 1.5``.
    reach : int
        How many frames a mark may lie from the run's first frame, or its last.

    Returns
    -------
    marked : np.ndarray of bool, shape (n_runs, 2)

    Examples
    --------
    >>> marked_ends(np.array([0, 1, 1, 1, 0]), np.array([1, 0, 0, 0, 0]))
    array([[ True, False]])
    """
    if len(usable) != len(marks) or reach < 0:
        raise ValueError("need one mark flag for each frame, and a reach of 0 frames or more")
    first, after = runs(usable)
    near = np.convolve(marks, np.ones(2 * reach + 1))[reach:] > 0
    return np.c_[near[first], near[after - 1]]
