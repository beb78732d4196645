"""The spectra that `net` hears, by matrix products and look-ups, which are quick in ONNX."""

from typing import NamedTuple

import numpy as np
import torch
from scipy.signal import firwin
from scipy.signal.windows import hann
from torch import Tensor, nn
from torch.nn import functional

from cochannel_lib.framing import RATE, STATE_FRAMES

HOP = STATE_FRAMES.hop
PAD = 2 * HOP
BLOCK, OVERHANG = HOP // 3, 32
"""The signal is cut into a block every 5 ms, which has so many samples of the next."""

LOW_RATE = 8000
"""A period is cancelled at this rate. The three fine spectra take every other sample of that."""

WINDOWS = {"long": 256, "short": 144, "residual": 192}  # samples at 4 kHz
BINS = 80
HERTZ = np.arange(BINS) * 4000 / WINDOWS["long"]  # up to 1.25 kHz
WIDE_HERTZ = np.geomspace(2200, 9900, 32) - 2075  # from 125 Hz to 7.8 kHz
WIDE_BANDS = 16
LAGS = np.arange(LOW_RATE // 500, LOW_RATE // 60 + 2)
SEARCH_BINS = 64  # in which the strongest period is sought


class Heard(NamedTuple):
    """Arrays of shape (batch, row, frame). The first four are powers."""

    wide: Tensor  # bands up to 8 kHz, in each of a frame's three blocks
    long: Tensor
    short: Tensor
    residual: Tensor  # what is left when the strongest period is cancelled
    period: Tensor  # that period's place in `LAGS`, shape (batch, frame)
    real: Tensor  # the two parts of `long`
    imaginary: Tensor
    mean: Tensor  # of the middle 15 ms


class Tables(nn.Module):
    """A module with fixed matrices, each stored transposed, as `times` takes it."""

    def __init__(self, matrices: dict[str, np.ndarray]) -> None:
        super().__init__()
        for name, value in matrices.items():
            self.register_buffer(name, torch.tensor(value.T).float().contiguous(), persistent=False)


class Spectra(Tables):
    """From samples (batch, n) to what is `Heard` in each frame."""

    def __init__(self) -> None:
        taps = firwin(OVERHANG + 1, 1800, fs=RATE)
        wide_bands = triangles(np.geomspace(625, 8300, WIDE_BANDS) - 500, WIDE_HERTZ)
        wide_bands *= np.gradient(WIDE_HERTZ)[:, None] / 125  # a higher bin stands for more hertz
        search = autocorrelation(LAGS, WINDOWS["long"]) * (LAGS / LAGS[0]) ** -0.03
        matrices = {
            "lowpass": np.array([np.pad(taps, (k, BLOCK - 1 - k)) for k in range(0, BLOCK, 2)]),
            "wide": np.hstack(_fourier(BLOCK + OVERHANG, WIDE_HERTZ / RATE)).T,
            "wide_bands": np.tile(wide_bands, (2, 1)).T,
            "search": search[:SEARCH_BINS],
        }
        for name, length in WINDOWS.items():
            # Cosines are even and sines odd, so folding a frame at its centre halves the work.
            halves = _fourier(length, HERTZ / 4000)[:, length // 2 :]
            matrices[name + "_cos"], matrices[name + "_sin"] = halves
        super().__init__(matrices)

    def transform(self, name: str, after: Tensor, before: Tensor) -> tuple[Tensor, Tensor]:
        """Give real and imaginary parts from frames' two halves, each read from the centre."""
        even = times(self.get_buffer(name + "_cos"), after + before)
        return even, times(self.get_buffer(name + "_sin"), after - before)

    def forward(self, samples: Tensor) -> Heard:
        batch, count = len(samples), samples.shape[1] // HOP - 1
        edges = (PAD + OVERHANG // 2, PAD + BLOCK - OVERHANG // 2)  # so the filter delays nothing
        padded = functional.pad(samples[:, None], edges, mode="replicate")
        blocks = padded[:, 0, : (count + 1) * HOP + 2 * PAD + BLOCK].reshape(batch, -1, BLOCK)
        blocks = torch.cat([blocks[:, :-1], blocks[:, 1:, :OVERHANG]], dim=2)
        wide, first = blocks @ self.wide, PAD // BLOCK + 2
        wide = ((wide * wide) @ self.wide_bands)[:, first : first + 3 * count]
        wide = wide.reshape(batch, -1, 3 * WIDE_BANDS).transpose(1, 2)

        low = (blocks @ self.lowpass).flatten()
        starts = torch.arange(batch)[:, None, None] * blocks.shape[1] * (BLOCK // 2)
        centres = (starts + torch.arange(count) * (HOP // 2) + (HOP + PAD) // 2).int()

        def cut(at: Tensor, name: str) -> list[Tensor]:
            steps = torch.arange(1, WINDOWS[name], 2, dtype=torch.int32)[:, None]
            indexes = (at + steps, at - steps)
            return [low.gather(0, x.flatten()).reshape(batch, len(steps), -1) for x in indexes]

        def shorten(name: str) -> list[Tensor]:
            return [half[:, : WINDOWS[name] // 2] for half in halves]

        halves = cut(centres, "long")
        real, imaginary = self.transform("long", *halves)
        long, short = _power(real, imaginary), _power(*self.transform("short", *shorten("short")))
        mean = total(halves[0][:, :30] + halves[1][:, :30]) / 60
        # Cancel the strongest period, as `comb` does, so that a weaker voice stands out.
        sound = (long[:, :SEARCH_BINS] - 1e-10 * mean * mean).relu()  # less an offset's rounding
        period = times(self.search, sound).argmax(dim=1)
        earlier = cut(centres - period[:, None].int() - int(LAGS[0]), "residual")
        cancelled = (now - then for now, then in zip(shorten("residual"), earlier, strict=True))
        residual = _power(*self.transform("residual", *cancelled))
        return Heard(wide, long, short, residual, period, real, imaginary, mean)


def autocorrelation(lags: np.ndarray, length: int) -> np.ndarray:
    """Make a matrix from a power spectrum to its autocorrelation, with the window's divided out."""
    window = hann(2 * length)
    taper = np.correlate(window, window, "full")[2 * length - 1 :] / (window @ window)
    taper = np.interp(lags, np.arange(len(taper)), taper)
    return np.cos(2 * np.pi * np.outer(HERTZ, lags) / LOW_RATE) / np.maximum(taper, 0.35)


def triangles(centres: np.ndarray, hertz: np.ndarray) -> np.ndarray:
    """Make a matrix from a power spectrum to overlapping triangular bands."""
    return np.array([np.interp(hertz, centres, row) for row in np.eye(len(centres))]).T


def times(matrix: Tensor, columns: Tensor) -> Tensor:
    return matrix[None] @ columns


def total(rows: Tensor) -> Tensor:
    return times(torch.ones(1, int(rows.shape[1])), rows)  # quicker than a sum


def _fourier(length: int, cycles: np.ndarray) -> np.ndarray:
    """Make windowed cosines and sines, of so many `cycles` a sample, blind to an offset."""
    window = hann(length + 2)[1:-1, None] / (length + 1) * 2
    phase = 2 * np.pi * np.outer(np.arange(length) - (length - 1) / 2, cycles)
    cosines = window * np.cos(phase)
    return np.array([cosines - window * cosines.sum(axis=0), window * np.sin(phase)])


def _power(real: Tensor, imaginary: Tensor) -> Tensor:
    return real * real + imaginary * imaginary
