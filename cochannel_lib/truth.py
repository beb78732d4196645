"""Reference labels, made from the two clean sources of a mixture. Taught in chapter 1.

`sources` and `voicing` have shape (2, n_samples): the target, then the interferer, at their levels
in the mixture; and whether each is voiced at each sample.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from .files import read_columns
from .framing import RATE, STATE_FRAMES, USABLE_FRAMES, Framing
from .states import median_of_three, name_states

BOTH_VOICED_DB = 15.0
"""Two voiced talkers count as one when their levels differ by this much or more."""

USABLE_DB = 20.0
"""A frame is usable when one talker is louder than the other by this much or more."""


def track_pitch(signal: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Track one clean talker with Praat, every 5 ms: times in s, and pitch in Hz (0: unvoiced)."""
    try:
        import parselmouth  # GPL-3, so it is an optional extra and does this job alone
    except ImportError:
        raise ValueError(
            "labelling speech that has no .voiced.csv needs Praat: pip install praat-parselmouth"
        ) from None
    if len(signal) < 3 * RATE / 60:
        raise ValueError("tracking pitch needs three periods at 60 Hz; supply at least 50 ms")
    sound = parselmouth.Sound(signal.astype(float), RATE)
    pitch = sound.to_pitch_ac(time_step=0.005, pitch_floor=60.0, pitch_ceiling=500.0)
    return pitch.xs(), pitch.selected_array["frequency"]


def track_voicing(signal: np.ndarray) -> np.ndarray:
    """Flag each sample of one clean talker as voiced or not, with Praat's pitch tracker."""
    times, pitch = track_pitch(signal)
    return np.interp(np.arange(len(signal)) / RATE, times, pitch > 0) > 0.5


def read_voicing(path: Path, samples: int) -> np.ndarray:
    """Flag each sample from a table of voiced intervals, with columns ``start_s`` and ``end_s``."""
    voiced = np.zeros(samples, dtype=bool)
    times = np.arange(samples) / RATE
    for line, cells in read_columns(path, {"start_s": ("start",), "end_s": ("end",)}).items():
        try:
            start, end = (float(cell.replace(",", ".")) for cell in cells)
        except ValueError:
            start = end = np.nan
        if not start <= end < samples / RATE + 1:
            raise ValueError(
                f"{path}: line {line} has {cells[0]!r} to {cells[1]!r}; give a start and a later "
                f"end in seconds, within the {samples / RATE:.2f} s of audio"
            )
        voiced[slice(*np.searchsorted(times, [start, end], side="right"))] = True
    return voiced


def frame_tir(sources: np.ndarray, frames: Framing = USABLE_FRAMES) -> np.ndarray:
    """Compute each frame's target-to-interferer ratio in dB; 0 where both are silent.

    Examples
    --------
    >>> frame_tir(np.ones((2, 1280)) * [[1], [0.1]]).round(1)
    array([20., 20.])
    """
    if sources.ndim != 2 or len(sources) != 2:
        raise ValueError(f"sources must have shape (2, n_samples); got {sources.shape}")
    target, interferer = frames.power(sources) + 1e-12
    return 10 * np.log10(target / interferer)


def frame_voicing(voicing: np.ndarray, frames: Framing) -> np.ndarray:
    """Flag the frames in which a talker is voiced for more than half of the samples."""
    return np.count_nonzero(frames.split(voicing), axis=-1) > frames.length / 2


def frame_transitions(voicing: np.ndarray, frames: Framing) -> np.ndarray:
    """Flag the frames in which either talker's voicing starts or stops."""
    inside = frames.split(voicing)
    return np.logical_or.reduce(inside.any(axis=2) & ~inside.all(axis=2))


def count_voiced(tir_db: np.ndarray, voiced: np.ndarray) -> np.ndarray:
    """Count the voiced talkers that matter in each frame: 0 (U/U), 1 (V/U) or 2 (V/V)."""
    count = voiced.sum(axis=0)
    count[(count == 2) & (np.abs(tir_db) >= BOTH_VOICED_DB)] = 1
    return median_of_three(count)


def state_truth(
    sources: np.ndarray, voicing: np.ndarray, frames: Framing = STATE_FRAMES
) -> pd.DataFrame:
    """Label each frame: a table of ``time_s``, ``tir_db`` and ``state``."""
    tir_db = frame_tir(sources, frames)
    state = name_states(count_voiced(tir_db, frame_voicing(voicing, frames)))
    return pd.DataFrame({"time_s": frames.times(len(tir_db)), "tir_db": tir_db, "state": state})


def usable_truth(
    sources: np.ndarray, voicing: np.ndarray, frames: Framing = USABLE_FRAMES
) -> pd.DataFrame:
    """Label each frame: a table of ``time_s``, ``tir_db``, ``scored`` and ``usable``.

    A frame is ``scored`` when its louder talker is voiced, and only such a frame can be usable.
    """
    tir_db = frame_tir(sources, frames)
    scored = np.where(tir_db > 0, *frame_voicing(voicing, frames))
    return pd.DataFrame(
        {
            "time_s": frames.times(len(tir_db)),
            "tir_db": tir_db,
            "scored": scored,
            "usable": scored & (np.abs(tir_db) >= USABLE_DB),
        }
    )
