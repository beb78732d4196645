"""Getting the samples out of an audio file with FFmpeg, and noticing when some are missing."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np

MAX_HOURS = 48
PIECE = 2**20  # samples, over all channels
SLACK_S = 0.2  # codecs pad, and containers round their times, by less than this

OPTIONS = {
    # FFmpeg also plays playlists, which would make it open other files and addresses.
    "format_whitelist": "wav,w64,aiff,au,caf,nistsphere,flac,ogg,mp3,aac,amr,mov,matroska,asf",
    "protocol_whitelist": "none",
    "max_size": "65536",  # bytes in a packet of WAV; with fewer, Python's overhead dominates
    "max_probe_packets": "1",
}
TRUNCATED = "copy it again, or keep what is there with: ffmpeg -i FILE repaired.wav"


@contextmanager
def open_decoder(path: Path) -> Iterator["Decoder"]:
    """Open a file by its content, whatever its name, and refuse what its header shows is wrong."""
    if path.exists() and not path.is_file():
        raise ValueError("it is not a file; name an audio file")
    with path.open("rb") as file:
        _check_structure(file)
        file.seek(0)
        try:
            container = av.open(file, "r", container_options=OPTIONS, metadata_errors="ignore")
        except (av.FFmpegError, OSError):
            raise ValueError(
                "it is not audio, or is truncated or damaged; supply a whole WAV, FLAC, Ogg, "
                "Opus, MP3, M4A or SPHERE file"
            ) from None
        with container:
            yield Decoder(container)


class Decoder:
    """Iterating yields float32 pieces of shape (n_samples, `channels`), at `rate` Hz."""

    def __init__(self, container: av.container.InputContainer) -> None:
        tracks = container.streams.audio
        if not tracks or tracks[0].codec_context is None or not tracks[0].rate:
            raise ValueError("it has no audio that can be decoded; supply a WAV or FLAC file")
        self._container, self._track = container, tracks[0]
        self.rate, self.channels = self._track.rate, self._track.channels
        self.warnings = []
        if len(tracks) > 1:
            self.warnings.append(f"only the first of {len(tracks)} audio tracks was read")
        self.expected_seconds = (container.duration or 0) / av.time_base
        if self._track.duration and self._track.time_base:
            self.expected_seconds = float(self._track.duration * self._track.time_base)
        _check_length(self.expected_seconds)

    def __iter__(self) -> Iterator[np.ndarray]:
        batch, size, total = [], 0, 0
        try:
            for samples in self._samples():
                batch.append(samples)
                size, total = size + samples.size, total + len(samples)
                if size >= PIECE:
                    yield np.concatenate(batch)
                    batch, size = [], 0
        except av.FFmpegError:
            where = f"{total / self.rate:.1f} s"
            raise ValueError(f"it is truncated or damaged after {where}; {TRUNCATED}") from None
        exact = self._container.format.name in ("wav", "aiff", "au", "nistsphere", "flac")
        slack = 0.001 if exact and self._track.codec_context.codec.lossless else SLACK_S
        if self._promises_length() and total / self.rate < self.expected_seconds - slack:
            raise ValueError(
                f"it is truncated, with {total / self.rate:.2f} s of the "
                f"{self.expected_seconds:.2f} s that its header promises; {TRUNCATED}"
            )
        if total == 0:
            raise ValueError("it has no samples; record or export it again")
        if batch:
            yield np.concatenate(batch)

    def _promises_length(self) -> bool:
        """Tell whether `expected_seconds` is the audio's own length, and not an estimate."""
        if self._container.format.name == "mp3":  # an estimate would fit in the file
            promised = self.expected_seconds * (self._track.bit_rate or 0) / 8
            return promised > (self._container.size or 0)
        alone = len(self._container.streams) == 1
        guessed = self._container.format.name in ("aac", "amr", "asf")
        return not guessed and (alone or bool(self._track.duration))

    def _samples(self) -> Iterator[np.ndarray]:
        """Yield each frame as floats, after silence for any time that the file skips."""
        to_float = av.AudioResampler(format="flt")
        start_s, position = (self._container.start_time or 0) / av.time_base, 0
        for frame in self._frames():
            if (frame.rate, frame.layout.nb_channels) != (self.rate, self.channels):
                raise ValueError("its rate or channels change partway; convert it to WAV")
            due = max(position, round(((frame.time or 0) - start_s) * self.rate))
            _check_length(due / self.rate)
            if due - position > SLACK_S * self.rate:
                if position:
                    self.warnings.append(f"a gap at {position / self.rate:.1f} s became silence")
                for start in range(position, due, 4096):
                    yield np.zeros((min(4096, due - start), self.channels), dtype=np.float32)
                position = due
            for converted in to_float.resample(frame):
                position += converted.samples
                yield converted.to_ndarray().reshape(-1, self.channels)

    def _frames(self) -> Iterator[av.AudioFrame]:
        # Sound MP3 files hold tags that FFmpeg takes for broken frames.
        harmless = [av.InvalidDataError] if self._container.format.name == "mp3" else []
        for packet in self._container.demux(self._track):
            with suppress(*harmless):
                yield from packet.decode()


def _check_length(seconds: float) -> None:
    if seconds > MAX_HOURS * 3600:
        raise ValueError(f"it lasts more than {MAX_HOURS} hours; split it into shorter files")


def _check_structure(file: BinaryIO) -> None:
    """Refuse the faults that FFmpeg passes over in silence."""
    head, size = file.read(1024), file.seek(0, io.SEEK_END)
    if not head:
        raise ValueError("the file is empty; record or copy it again")
    if head.startswith(b"NIST_1A") and re.search(rb"sample_coding .*shorten", head):
        raise ValueError("it is shorten-compressed SPHERE; convert it with sph2pipe -f wav")
    if head.startswith(b"RIFF") and (missing := _wav_end(file) - size) > 0:
        raise ValueError(f"it is truncated, {missing} bytes short of its header; {TRUNCATED}")
    if head.startswith(b"OggS") and _ogg_end(file, size) > size:
        raise ValueError(f"it is truncated in the middle of a page; {TRUNCATED}")


def _wav_end(file: BinaryIO) -> int:
    """Find where the samples should end; 0 if the file was streamed and does not know."""
    file.seek(12)
    while len(chunk := file.read(8)) == 8:
        length = int.from_bytes(chunk[4:], "little")
        if chunk.startswith(b"data"):
            # Streaming programs write a length near 2 or 4 GiB.
            return 0 if min(abs(length - 2**31), 2**32 - length) <= 2**16 else file.tell() + length
        file.seek(length + length % 2, io.SEEK_CUR)
    return 0


def _ogg_end(file: BinaryIO, size: int) -> int:
    """Find where the last page should end: after a header, a table of lengths and the data."""
    start = file.seek(max(0, size - 2**16))
    before, found, page = file.read().rpartition(b"OggS\0")
    entries = sum(page[21:22])
    return start + len(before) + 27 + entries + sum(page[22 : 22 + entries]) if found else 0
