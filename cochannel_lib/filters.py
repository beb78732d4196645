"""Windowed-sinc filters that do not delay the signal.

They need NumPy alone: importing ``scipy.signal`` takes longer than analysing a short recording.
"""

import numpy as np

from .framing import RATE


def bandpass(low_hz: float, high_hz: float, *, taps: int, rate: int = RATE) -> np.ndarray:
    """Design a symmetric FIR filter with a Hamming window; ``low_hz=0`` gives a low-pass.

    Parameters
    ----------
    low_hz, high_hz : float
        Where the gain falls to one half. Each edge is about ``3.3 * rate / taps`` Hz wide.
    taps : int
        The filter's length, an odd number. It looks ``taps // 2`` samples to each side.
    rate : int
        The sampling rate of the signal to be filtered, in Hz.

    Returns
    -------
    kernel : np.ndarray, shape (taps,)
        Its gain at 0 Hz is exactly 1 for a low-pass, and exactly 0 otherwise.

    Examples
    --------
    >>> bandpass(0, 4000, taps=5).round(2).clip(0)
    array([0.  , 0.2 , 0.59, 0.2 , 0.  ])
    """
    if not 0 <= low_hz < high_hz <= rate / 2:
        raise ValueError(f"a band must lie within 0-{rate / 2:g} Hz; got {low_hz}-{high_hz} Hz")
    if taps < 1 or taps % 2 == 0:
        raise ValueError(f"a filter needs an odd, positive number of taps; got {taps}")
    seconds = (np.arange(taps) - taps // 2) / rate

    def lowpass(hertz: float) -> np.ndarray:
        kernel = np.sinc(2 * hertz * seconds) * np.hamming(taps)
        return kernel / kernel.sum()

    return lowpass(high_hz) - lowpass(low_hz) if low_hz else lowpass(high_hz)


def apply(signal: np.ndarray, kernel: np.ndarray, *, step: int = 1) -> np.ndarray:
    """Filter a signal, taken to be silent outside its ends, and keep every `step`-th sample.

    Output sample ``k`` lines up with input sample ``k * step``. Digital silence stays exactly
    zero, and a float32 signal stays float32.

    Examples
    --------
    >>> apply(np.array([0, 0, 4.0, 0, 0]), np.array([0.25, 0.5, 0.25]))
    array([0., 1., 2., 1., 0.])
    >>> apply(np.array([0, 0, 4.0, 0, 0]), np.array([0.25, 0.5, 0.25]), step=2)
    array([0., 2., 0.])
    """
    if signal.ndim != 1 or signal.size == 0:
        raise ValueError(f"a signal must have shape (n_samples,), not empty; got {signal.shape}")
    if step < 1 or len(kernel) % 2 == 0:
        raise ValueError(f"need a step of 1 or more and an odd kernel; got {step}, {len(kernel)}")
    # Each row of outputs is one stretch of input times a matrix of shifted copies of the kernel.
    # As a single matrix product, that is faster than `np.convolve`.
    dtype = np.result_type(signal, np.float32)
    count, row = -(-len(signal) // step), 64
    shifted = np.zeros((row * step + len(kernel), row), dtype)
    for column in range(row):
        shifted[column * step : column * step + len(kernel), column] = kernel[::-1]
    padded = np.pad(signal.astype(dtype, copy=False), (len(kernel) // 2, len(shifted)))
    stretches = np.lib.stride_tricks.sliding_window_view(padded, len(shifted))[:: row * step]
    return (np.ascontiguousarray(stretches) @ shifted).ravel()[:count]
