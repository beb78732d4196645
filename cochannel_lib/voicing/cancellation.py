"""Cancelling a voice by subtracting each of its periods from the next. Taught in chapter 10.

A voice of period T obeys ``x(t + T/2) - x(t - T/2) = 0``. As a filter, that difference has the gain
``|sin(pi f T)|``: a comb, with a notch on every harmonic. Other voices pass between the notches.
"""

import numpy as np
from numpy.typing import ArrayLike

from ..framing import RATE, STATE_FRAMES, Framing

TINY = 1e-30
"""Added to powers, so that digital silence divides and has a logarithm."""

TRUST = 0.8
"""The share of each fitted correction that is applied: a full one eats into a second voice."""

PITCH_RANGE_HZ = (50.0, 1000.0)


def hann(length: int, within: int) -> np.ndarray:
    """Centre a Hann window of `length` samples, which sums to 1, in a frame of `within`."""
    window = np.hanning(length + 2)[1:-1]
    return np.pad(window / window.sum(), (within - length) // 2).astype(np.float32)


def surround(signal: np.ndarray, count: int, hop: int, length: int) -> np.ndarray:
    """Cut `length` samples around the centre of each of `count` half-overlapping frames.

    The outer sixteenths fade, so that a frame can be shifted through its spectrum without ringing.
    """
    padded = np.pad(signal, (length // 2 - hop, length))
    from_end = np.minimum(np.arange(length), np.arange(length)[::-1]) + 0.5
    fade = np.sin(np.pi / 2 * np.minimum(16 * from_end / length, 1)) ** 2
    return Framing(length, hop).split(padded)[:count] * fade.astype(np.float32)


def cancel_frames(frames: np.ndarray, period: np.ndarray, window: np.ndarray) -> np.ndarray:
    """Cancel one voice in each frame, letting it swell, be a little out of tune, and glide.

    Parameters
    ----------
    frames : np.ndarray, shape (n_frames, length)
        From `surround`. Half a period at each end of the result is not valid.
    period : np.ndarray, shape (n_frames,)
        In samples, and rarely whole.
    window : np.ndarray, shape (length,)
        The weight of each sample in fitting the three corrections.

    Returns
    -------
    residual : np.ndarray, shape (n_frames, length)
        Scaled so that white noise keeps its power.
    """
    length = frames.shape[1]
    # Shifting by half a period each way turns each component by the same angle each way.
    spectrum = np.fft.rfft(frames, norm="ortho")  # the default norm works in float64
    omega = (2 * np.pi * np.fft.rfftfreq(length)).astype(np.float32)
    turn = np.outer(period.astype(np.float32) / 2, omega)
    half_difference, mean = spectrum * np.sin(turn) * 1j, spectrum * np.cos(turn)
    residual, voice, slope = (
        np.fft.irfft(part, length, norm="ortho")
        for part in (half_difference, mean, mean * (1j * omega))
    )
    # To first order, each way of being not quite periodic leaves a known shape behind.
    time = np.linspace(-1, 1, length, dtype=np.float32)
    for shape in (slope * time, slope, voice):  # gliding, out of tune, swelling
        weighted = shape * window
        amount = np.vecdot(weighted, residual) / (np.vecdot(weighted, shape) + TINY)
        residual -= TRUST * amount[:, None] * shape
    return 2**0.5 * residual


def cancel(signal: ArrayLike, pitch_hz: ArrayLike) -> np.ndarray:
    """Take a voice out of a signal, to be listened to.

    Parameters
    ----------
    signal : array, shape (n_samples,)
    pitch_hz : float or array, shape (n_frames,)
        The voice's pitch in each of `STATE_FRAMES`, such as the ``pitch1_hz`` column that the
        ``comb`` method gives. Frames with a pitch of 0 are left as they are.

    Returns
    -------
    rest : np.ndarray, shape (n_samples,)
        Everything else, coloured by the comb.

    Examples
    --------
    >>> time = np.arange(8000) / 16000
    >>> low, high = np.sin(2 * np.pi * 110 * time), np.sin(2 * np.pi * 165 * time)
    >>> [round(float(cancel(tone, 110)[1000:-1000].std()), 2) for tone in (low, high)]
    [0.0, 1.0]
    """
    signal, pitch = np.asarray(signal, np.float32), np.asarray(pitch_hz, float)
    if signal.ndim != 1 or not np.isfinite(signal).all():
        raise ValueError(f"a signal must be finite, with shape (n_samples,); got {signal.shape}")
    count, hop = STATE_FRAMES.count(len(signal)), STATE_FRAMES.hop
    if pitch.shape not in {(), (count,)}:
        raise ValueError(f"give one pitch, or one for each of {count} frames; got {pitch.shape}")
    lowest, highest = PITCH_RANGE_HZ
    if not np.all((pitch == 0) | ((lowest <= pitch) & (pitch <= highest))):
        raise ValueError(f"a pitch must be {lowest:g}-{highest:g} Hz, or 0 where there is no voice")
    pitch = np.broadcast_to(pitch, count)
    voiced, length = pitch > 0, 4 * hop
    frames = surround(signal, count, hop, length)[voiced]
    residual = cancel_frames(frames, RATE / pitch[voiced], hann(2 * hop, length))
    change = np.zeros((count, 2 * hop), np.float32)
    change[voiced] = (residual - frames)[:, hop:-hop] * np.hanning(2 * hop + 1)[:-1]
    rest = signal.copy()
    rest[: count * hop] += change[:, :hop].ravel()
    rest[hop : (count + 1) * hop] += change[:, hop:].ravel()
    return rest
