"""Turning files and arrays into signals (mono, 16 kHz, float32), and signals into files.

`decoding` gets the samples out of a file, and `converting` makes them one channel at 16 kHz.
Channels count from 1. An error about a file is a `ValueError` that starts with its path.
"""

import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ..files import blaming, find_audio, replacing
from ..framing import RATE
from .converting import Converter, as_columns

__all__ = ["Recording", "find_audio", "prepare", "read", "stream", "write", "write_pieces"]


def prepare(samples: ArrayLike, sr: int, *, channel: int | None = None) -> np.ndarray:
    """Make a signal from an array sampled at `sr` Hz.

    Parameters
    ----------
    samples : array, shape (n_samples,), (n_samples, n_channels) or (n_channels, n_samples)
        Floats, or integers at their type's full scale. The shorter axis is the channels.
    sr : int
    channel : int, optional
        The one channel to take. By default the channels are averaged, as `Converter` describes.

    Examples
    --------
    >>> left = np.array([0, 16384, -16384, 0], dtype=np.int16)
    >>> prepare([left, -left], 16_000)
    array([ 0. ,  0.5, -0.5,  0. ], dtype=float32)
    """
    columns = as_columns(samples)
    converter = Converter(sr, columns.shape[1], channel)
    signal = np.concatenate(list(converter.convert([columns])))
    _warn(converter.warnings)
    return signal


class Recording:
    """An audio file. Iterating yields its signal in pieces, in little memory.

    Afterwards `converter` tells what the file held, and what was done to it.
    """

    converter: Converter

    def __init__(self, path: str | Path, *, channel: int | None = None) -> None:
        self.path, self.channel = Path(path), channel

    def __iter__(self) -> Iterator[np.ndarray]:
        from .decoding import open_decoder  # FFmpeg is slow to load, and arrays do not need it

        with blaming(self.path), open_decoder(self.path) as decoder:
            self.converter = Converter(decoder.rate, decoder.channels, self.channel)
            self.expected_seconds = decoder.expected_seconds
            yield from self.converter.convert(decoder)
            self.converter.warnings += decoder.warnings


def stream(path: str | Path, *, channel: int | None = None) -> Iterator[np.ndarray]:
    """Yield the signal that `read` would return, in pieces."""
    recording = Recording(path, channel=channel)
    yield from recording
    _warn([f"{path}: {warning}" for warning in recording.converter.warnings])


def read(path: str | Path, *, channel: int | None = None) -> np.ndarray:
    """Read a whole audio file as a signal."""
    return np.concatenate(list(stream(path, channel=channel)))


def write(path: str | Path, signal: ArrayLike, *, sr: int = RATE) -> None:
    """Save a signal in the format that the suffix names: WAV, FLAC, Ogg, MP3 or AIFF.

    A WAV file has 16-bit samples, or floats if the signal would clip or be lost in 16 bits.
    """
    signal = np.asarray(signal, dtype=np.float32)
    if signal.ndim != 1 or not np.isfinite(signal).all():
        raise ValueError(f"a signal is finite, with shape (n_samples,); got shape {signal.shape}")
    pieces = np.split(signal, range(2**16, len(signal), 2**16))  # the Ogg encoder crashes on more
    write_pieces(path, pieces, peak=max(signal.max(initial=0), -signal.min(initial=0)), sr=sr)


def write_pieces(
    path: str | Path, pieces: Iterable[np.ndarray], *, peak: float, sr: int = RATE
) -> None:
    """Do what `write` does, for a signal that arrives in pieces and stays within ±`peak`."""
    import soundfile

    kind = Path(path).suffix[1:].upper()
    if kind not in ("WAV", "FLAC", "OGG", "MP3", "AIFF"):
        raise ValueError(f"{path}: that format cannot be written; end the name in .wav or .flac")
    if peak > 1 and kind != "WAV":
        raise ValueError(f"{path}: a peak of {peak:.2f} would clip; scale it to 1, or write .wav")
    subtype = "FLOAT" if kind == "WAV" and (peak > 1 or 0 < peak < 0.01) else None
    with replacing(path) as unfinished:
        try:
            with soundfile.SoundFile(unfinished, "w", sr, 1, subtype, format=kind) as file:
                for piece in pieces:
                    file.write(piece)
        except soundfile.LibsndfileError as error:
            raise ValueError(f"{error.error_string} Check the free space.") from error


def _warn(messages: list[str]) -> None:
    for message in messages:
        warnings.warn(message, stacklevel=3)
