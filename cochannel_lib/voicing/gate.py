"""The paper's first step: is anyone voiced? Voiced frames are loud and low. Chapter 4."""

import numpy as np

from .. import filters
from ..framing import RATE, STATE_FRAMES, Framing

EPSILON = 1e-20
"""Equation 5's guard against log(0): -200 dB, far under any recording."""

HILO_TAPS = 49


def short_time_energy(signal: np.ndarray, frames: Framing = STATE_FRAMES) -> np.ndarray:
    """Compute each frame's STE in dB (equation 5).

    Examples
    --------
    >>> short_time_energy(np.full(720, 0.1))
    array([-20., -20.])
    """
    return 10 * np.log10(EPSILON + frames.power(signal))


def hilo(
    signal: np.ndarray,
    frames: Framing = STATE_FRAMES,
    *,
    low_hz: float = 2000.0,
    high_hz: float = 4000.0,
) -> np.ndarray:
    """Compare each frame's energy above `high_hz` with that below `low_hz`, in dB; silence is 0."""
    above, below = (
        short_time_energy(filters.apply(signal, filters.bandpass(*band, taps=HILO_TAPS)), frames)
        for band in ((high_hz, RATE / 2), (0, low_hz))
    )
    return above - below


def mean_level(ste_db: np.ndarray, *, silence_db: float = 40.0) -> float:
    """Average a recording's energy over its non-silent frames (equation 6 without the 0.1), in dB.

    Energies are averaged, not their decibels. A frame is silent when it is more than `silence_db`
    under the loudest.

    Examples
    --------
    >>> round(mean_level(np.array([-20.0, -20.0, -90.0])), 1)
    -20.0
    """
    loudest = ste_db.max()
    sounding = np.count_nonzero(ste_db >= loudest - silence_db)
    return float(loudest + 10 * np.log10(np.sum(10 ** ((ste_db - loudest) / 10)) / sounding))
