"""Keeping the usable speech alone: the front end of the report's Figure 1. Taught in chapter 13."""

import numpy as np
import pandas as pd

from ..framing import RATE
from ..segments import find_segments

FADE_SECONDS = 0.005


def extract_usable(
    signal: np.ndarray, frames: pd.DataFrame, *, keep_time: bool = False
) -> np.ndarray:
    """Cut the usable segments out of a signal, fading each in and out so that nothing clicks.

    Parameters
    ----------
    signal : np.ndarray, shape (n_samples,)
    frames : pd.DataFrame
        ``time_s`` and ``usable``, as `analyze` gives them for that signal.
    keep_time : bool
        Leave silence where the rest was. Otherwise the segments follow each other directly.

    Examples
    --------
    >>> frames = pd.DataFrame({"time_s": [0.02, 0.06, 0.1], "usable": [False, True, False]})
    >>> extract_usable(np.ones(1920), frames).shape
    (640,)
    """
    segments = find_segments(frames["time_s"], usable_flags(frames))
    return extract_segments(signal, segments, keep_time=keep_time)


def usable_flags(frames: pd.DataFrame) -> np.ndarray:
    """Take the ``usable`` column, which only some methods give."""
    if "usable" not in frames:
        raise ValueError("the frames have no usable column; analyse with a method such as net")
    return frames["usable"].to_numpy(bool)


def extract_segments(
    signal: np.ndarray, segments: pd.DataFrame, *, keep_time: bool = False
) -> np.ndarray:
    """Do what `extract_usable` does, for any table of ``start_s`` and ``end_s``."""
    signal = np.asarray(signal, dtype=np.float32)
    if signal.ndim != 1:
        raise ValueError(f"the signal must have shape (n_samples,); got {signal.shape}")
    edges = (segments[["start_s", "end_s"]].to_numpy() * RATE).round().astype(int)
    if len(edges) and not (edges.min() >= 0 and edges[:, 0].max() < len(signal)):
        raise ValueError("a segment lies outside the signal; supply the signal that was analysed")
    edges = edges.clip(max=len(signal))
    lengths = edges[:, 1] - edges[:, 0]
    kept = np.zeros(len(signal) if keep_time else lengths.sum(), np.float32)
    places = edges[:, 0] if keep_time else lengths.cumsum() - lengths
    for (start, end), place in zip(edges, places, strict=True):
        from_edge = np.minimum(np.arange(end - start), np.arange(end - start)[::-1])
        fade = np.sin(np.pi / 2 * np.minimum(from_edge / (FADE_SECONDS * RATE), 1)) ** 2
        kept[place : place + end - start] = signal[start:end] * fade
    return kept
