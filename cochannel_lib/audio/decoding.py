"""Getting all the samples out of an audio file, or refusing it.

libsndfile reads WAV, and FFmpeg (in `tracks`) reads the rest. Both believe a header that is wrong,
so `endings` first checks where the sound really ends.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from .endings import Ending, check_length, find_ending

PIECE = 2**20  # samples, over all channels


@dataclass
class Decoder:
    """Iterating yields float32 pieces of shape (n_samples, `channels`), at `rate` Hz.

    Each of `tracks` yields some of the channels, in parts of any size.
    """

    rate: int
    channels: int
    expected_seconds: float
    tracks: list[Iterable[np.ndarray]]
    warnings: list[str] = field(default_factory=list)

    def __iter__(self) -> Iterator[np.ndarray]:
        length, total = max(1, PIECE // self.channels), 0
        tracks = [_regroup(track, length) for track in self.tracks]
        while longest := max(map(len, parts := [next(track) for track in tracks])):
            total += longest
            check_length(total / self.rate)
            if len(parts) > 1:  # a track that has ended is silent
                parts = [np.hstack([np.pad(p, ((0, longest - len(p)), (0, 0))) for p in parts])]
            yield parts[0]
        if not total:
            raise ValueError("it has no samples; record or export it again")


def _regroup(parts: Iterable[np.ndarray], length: int) -> Iterator[np.ndarray]:
    """Yield `length` samples at a time, then what is left, and then none for ever."""
    held, count = [], 0
    for part in parts:
        held.append(part)
        count += len(part)
        while count >= length:
            joined = np.concatenate(held) if len(held) > 1 else held[0]
            yield joined[:length]
            held, count = [joined[length:]], count - length
    yield (rest := np.concatenate(held))
    while True:
        yield rest[:0]


@contextmanager
def open_decoder(path: Path) -> Iterator[Decoder]:
    """Open a file by its content, whatever its name, and refuse what its header shows is wrong."""
    if path.exists() and not path.is_file():
        raise ValueError("it is not a file; name an audio file")
    with path.open("rb") as file:
        ending = find_ending(file)
    with ExitStack() as stack:
        decoder = _open_wav(path, stack) if ending.plain_wav else None
        if ending.big_endian and not decoder:  # which FFmpeg would read as noise
            raise ValueError("it is a rare kind of big-endian WAV; convert it: sox FILE -L new.wav")
        decoder = decoder or _open_tracks(path, stack, ending)
        decoder.warnings += ending.warnings
        check_length(decoder.expected_seconds)
        yield decoder


def _open_wav(path: Path, stack: ExitStack) -> Decoder | None:
    import soundfile

    def parts() -> Iterator[np.ndarray]:
        length = max(1, PIECE // sound.channels)
        for _ in range(sound.frames // length + 1):
            if sound.subtype == "PCM_16":  # NumPy converts these five times as fast
                yield sound.read(length, "int16", always_2d=True) * np.float32(2**-15)
            else:
                yield sound.read(length, "float32", always_2d=True)

    # WAV can also hold MP3, G.722 and the like. soundfile takes the suffix .raw at its word.
    with suppress(soundfile.LibsndfileError, TypeError):
        name = str(path) if os.name == "nt" else bytes(path)
        sound = stack.enter_context(soundfile.SoundFile(name))
        if "MPEG" not in sound.subtype:
            seconds = sound.frames / sound.samplerate
            return Decoder(sound.samplerate, sound.channels, seconds, [parts()])
    return None


def _open_tracks(path: Path, stack: ExitStack, ending: Ending) -> Decoder:
    from .tracks import open_tracks  # FFmpeg is slow to load

    warnings: list[str] = []
    tracks = open_tracks(path, stack, ending, warnings)
    rate = max(track.rate for track in tracks)
    return Decoder(
        rate,
        sum(track.channels for track in tracks),
        max(track.end_s - track.origin_s for track in tracks),
        [track.samples(rate, warnings) for track in tracks],
        warnings,
    )
