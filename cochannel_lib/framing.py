"""Cutting a signal into frames.

There is one rule: frame ``k`` starts at sample ``k * hop``. Nothing is padded, so samples that do
not fill a last frame are left out. A frame's time is its centre.
"""

from dataclasses import dataclass

import numpy as np

RATE = 16_000
"""Samples per second of every signal inside the library."""


@dataclass(frozen=True)
class Framing:
    """A frame length and the step between frames, in samples at `rate` Hz.

    Examples
    --------
    >>> Framing(length=4, hop=2).split(np.arange(7))
    array([[0, 1, 2, 3],
           [2, 3, 4, 5]])
    >>> STATE_FRAMES.times(3)
    array([0.015, 0.03 , 0.045])
    """

    length: int
    hop: int
    rate: int = RATE

    def __post_init__(self) -> None:
        if min(self.length, self.hop, self.rate) < 1:
            raise ValueError(f"a frame's length, hop and rate must be at least 1; got {self}")

    def count(self, samples: int) -> int:
        """Count the frames in so many samples; raise `ValueError` if not even one fits."""
        if samples < self.length:
            raise ValueError(
                f"{1000 * samples / self.rate:.1f} ms of audio is shorter than one frame; "
                f"supply at least {1000 * self.length / self.rate:g} ms"
            )
        return (samples - self.length) // self.hop + 1

    def split(self, signal: np.ndarray) -> np.ndarray:
        """View an array of shape (..., n_samples) as (..., n_frames, length), without copying."""
        self.count(signal.shape[-1])
        windows = np.lib.stride_tricks.sliding_window_view(signal, self.length, axis=-1)
        return windows[..., :: self.hop, :]

    def times(self, count: int) -> np.ndarray:
        """Give the centres of the first `count` frames, in seconds."""
        return (np.arange(count) * self.hop + self.length / 2) / self.rate

    def power(self, signal: np.ndarray) -> np.ndarray:
        """Compute each frame's mean square, shape (..., n_frames)."""
        frames = self.split(signal)
        return np.einsum("...i,...i", frames, frames) / self.length


STATE_FRAMES = Framing(length=480, hop=240)
"""The voicing paper's frames: 30 ms, every 15 ms."""

USABLE_FRAMES = Framing(length=640, hop=640)
"""The fusion report's frames: 40 ms, with no overlap."""
