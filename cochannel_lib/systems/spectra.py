"""Short-time spectra, one for each of the network's frames, and the way back to a signal.

A window is 45 ms long, enough to resolve a man's harmonics, and shares its centre with the 30 ms
frame of the same number in `framing.STATE_FRAMES`.
"""

import numpy as np
from scipy.fft import irfft, rfft, rfftfreq
from scipy.ndimage import uniform_filter1d

from ..framing import RATE, STATE_FRAMES, Framing

HOP = STATE_FRAMES.hop
WINDOWS = Framing(length=3 * HOP, hop=HOP)
MARGIN = (WINDOWS.length - STATE_FRAMES.length) // 2
HERTZ = rfftfreq(WINDOWS.length, 1 / RATE).astype(np.float32)
FLOOR = 1e-4
"""Added to a power before its logarithm, for a signal of unit power."""

_PHASE = 2 * np.pi * np.arange(WINDOWS.length, dtype=np.float32) / WINDOWS.length
_HANN = (1 - np.cos(_PHASE)) / 2


def cut(signal: np.ndarray) -> np.ndarray:
    """Cut a signal into windows, shape (n_frames, 720). Index them to work a block at a time."""
    STATE_FRAMES.count(len(signal))
    return WINDOWS.split(np.pad(signal.astype(np.float32, copy=False), MARGIN))


def cut_levelled(signal: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Cut a signal without its offset, and give each window a gain that undoes the recorder's.

    The gain brings the six seconds around the window to unit power, and is negative if that makes
    the signal's skewness positive.
    """
    padded = np.zeros(len(signal) + 2 * MARGIN, np.float32)
    centred = np.subtract(signal, signal.mean(dtype=float), out=padded[MARGIN:-MARGIN])
    power = STATE_FRAMES.power(centred).astype(float)
    around = np.maximum(uniform_filter1d(power, 6 * RATE // HOP), 1e-4 * power.mean() + 1e-30)
    skew = np.einsum("i,i,i", centred, centred, centred, dtype=float)
    return WINDOWS.split(padded), np.copysign(around**-0.5, skew).astype(np.float32)


def transform(windows: np.ndarray) -> np.ndarray:
    """Compute the spectrum of each window, shape (..., len(HERTZ))."""
    return rfft(windows * _HANN)


def overlap_add(spectra: np.ndarray) -> np.ndarray:
    """Undo `transform`. The result starts `MARGIN` samples before the first frame does.

    Examples
    --------
    >>> signal = np.random.default_rng(0).standard_normal(4800)
    >>> back = overlap_add(transform(cut(signal)))[MARGIN:-MARGIN]
    >>> np.allclose(back[480:-480], signal[480:-480], atol=1e-4)
    True
    """
    thirds = (irfft(spectra) * _HANN).reshape(len(spectra), 3, HOP)
    signal = np.zeros((len(spectra) + 2, HOP), np.float32)
    for third in range(3):
        signal[third : third + len(spectra)] += thirds[:, third]
    return signal.ravel() * np.float32(8 / 9)  # three squared Hann windows add up to 9/8


def true_frequency(windows: np.ndarray, spectra: np.ndarray) -> np.ndarray:
    """Estimate the frequency of whatever dominates each bin, in Hz, from the window's slope."""
    slope = rfft(windows * np.sin(_PHASE))
    shift = (slope * spectra.conj()).imag / (np.abs(spectra) ** 2 + FLOOR)
    return HERTZ - HERTZ[1] * np.clip(shift / 2, -2, 2)


def band_weights(count: int) -> np.ndarray:
    """Make triangular bands that widen above 1 kHz as mels do, shape (len(HERTZ), count)."""
    edges = np.geomspace(1020, 8900, count + 2) - 1000
    weights = np.array([np.interp(HERTZ, edges[k : k + 3], [0, 1, 0]) for k in range(count)]).T
    return (weights / weights.sum(axis=0)).astype(np.float32)
