"""Turning files and arrays into signals (mono, 16 kHz, float32), and signals into files."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile
import soxr
from numpy.typing import ArrayLike

from .framing import RATE


def prepare(samples: ArrayLike, sr: int, *, channel: int | None = None) -> np.ndarray:
    """Make a signal from an array sampled at `sr` Hz."""
    array = np.asarray(samples, dtype=np.float32)
    if array.ndim == 2:
        array = array.mean(axis=1) if channel is None else array[:, channel - 1]
    return array if sr == RATE else soxr.resample(array, sr, RATE)


def read(path: str | Path, *, channel: int | None = None) -> np.ndarray:
    """Read a whole audio file as a signal."""
    samples, sr = soundfile.read(path, dtype="float32")
    return prepare(samples, sr, channel=channel)


def stream(path: str | Path, *, channel: int | None = None) -> Iterator[np.ndarray]:
    """Yield the signal that `read` would return, in pieces."""
    yield read(path, channel=channel)


def write(path: str | Path, signal: np.ndarray) -> None:
    """Save a signal as an audio file."""
    soundfile.write(path, signal, RATE)
