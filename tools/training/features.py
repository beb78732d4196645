"""The fixed front end of `net`: matrix products and look-ups that run quickly in ONNX Runtime."""

import numpy as np
import torch
from scipy.signal import firwin
from scipy.signal.windows import hann
from torch import Tensor, nn
from torch.nn import functional

from cochannel_lib.framing import RATE, STATE_FRAMES
from cochannel_lib.voicing.net import PITCHES

HOP = STATE_FRAMES.hop
BINS, FOURIER_SIZE = 96, 256  # at 4 kHz, so each spectrum reaches 1.5 kHz
HERTZ = np.arange(BINS) * 4000 / FOURIER_SIZE
LAGS = np.arange(RATE // 500, RATE // 60 + 2)
WINDOWS = {"long": 256, "short": 144, "residual": 192}  # samples at 4 kHz
HALF_HARMONICS = {"long": 20, "short": 10, "residual": 17}
LEVEL_FRAMES = 25  # a frame's level is relative to the loudest within this many frames
PAD = 2 * HOP
RUMBLE_BINS = 6  # below any voice, but what is there counts in the TIR
DETAIL = (*WINDOWS, *(f"{name}_periodicity" for name in WINDOWS), "cancelled", "level", "one")
ENVELOPES = ("wide_envelope", "short_envelope", "residual_envelope", "level", "rumble")
PITCH_FEATURES = 56
FRAME_FEATURES = 3 * 16 + 2 * 24 + 1 + RUMBLE_BINS


def _fourier(length: int, bins: int, size: int) -> np.ndarray:
    """Make a matrix whose columns are windowed cosines, then sines, each blind to an offset."""
    window = hann(length + 2)[1:-1, None] / (length + 1) * 2
    phase = 2 * np.pi * np.outer(np.arange(length), np.arange(bins)) / size
    basis = window * np.hstack([np.cos(phase), np.sin(phase)])
    return basis - window * basis.sum(axis=0)


def _autocorrelation(lags: np.ndarray, length: int) -> np.ndarray:
    """Make a matrix from a power spectrum to its autocorrelation, with the window's divided out."""
    window = hann(4 * length)
    taper = np.correlate(window, window, "full")[4 * length - 1 :] / (window @ window)
    taper = np.interp(lags, np.arange(len(taper)), taper)
    return np.cos(2 * np.pi * np.outer(HERTZ, lags) / RATE) / np.maximum(taper, 0.35)


def _bands(edges: np.ndarray, bins: int) -> np.ndarray:
    return np.array([np.interp(np.arange(bins), edges, row) for row in np.eye(len(edges))]).T


def pitch_rows() -> np.ndarray:
    """Say which row of the stacked spectra and periodicities each pitch's features are in."""
    rows, level = [], 3 * BINS + 7 * len(PITCHES)
    for index, count in enumerate(HALF_HARMONICS.values()):
        bins = np.rint(np.outer(np.arange(1, count + 1) / 2, PITCHES) / HERTZ[1])
        rows += list(np.where(bins < BINS, index * BINS + bins, level + 1))
    rows += list(np.arange(3 * BINS, level).reshape(7, -1))
    return np.array([*rows, *np.full((2, len(PITCHES)), [[level], [level + 1]])], dtype=np.int64)


class Features(nn.Module):
    """From samples (batch, n) to two arrays (batch, feature, frame): fine detail, and envelopes.

    Every feature is a ratio of powers, so neither gain nor polarity matters.
    """

    def __init__(self) -> None:
        super().__init__()
        taps = firwin(49, 1750, fs=RATE)
        fine = RATE / np.outer([0.992, 1.008], PITCHES).ravel()
        octaves = np.log2(np.outer(LAGS / RATE, PITCHES))
        constants = {
            "lowpass": np.array([np.pad(taps, (k, 79 - k)) for k in range(80)]).T,
            "wide": _fourier(128, 64, 128),
            "wide_bands": _bands(np.geomspace(5, 67, 16) - 4, 64),
            "low_bands": _bands(np.geomspace(20, 111, 24) - 16, BINS),
            "search": _autocorrelation(LAGS, WINDOWS["long"]) * (LAGS / LAGS[0]) ** -0.03,
            "cancelled": np.exp(-((octaves / 0.05) ** 2)),
        }
        for name, length in WINDOWS.items():
            constants[name + "_fourier"] = _fourier(length, BINS, FOURIER_SIZE)
            constants[name + "_lags"] = _autocorrelation(fine, length)
        for name, value in constants.items():
            self.register_buffer(name, torch.tensor(value.T).float().contiguous(), persistent=False)

    def forward(self, samples: Tensor) -> tuple[Tensor, Tensor]:
        batch, count = samples.shape[0], samples.shape[1] // HOP - 1
        padded = functional.pad(samples[:, None], (PAD + 24, PAD + 56), mode="replicate")
        blocks = padded[:, 0, : (count + 1) * HOP + 2 * PAD + 80].reshape(batch, -1, 80)
        blocks = torch.cat([blocks[:, :-1], blocks[:, 1:, :48]], dim=2)  # 8 ms, every 5 ms
        first = PAD // 80 + 2
        middle = blocks[:, first : first + 3 * count]
        wide = _power(middle @ self.wide.T, 2) @ self.wide_bands.T
        wide = wide.reshape(batch, count, -1).transpose(1, 2)
        offset = 1e-6 * middle[:, None, ::3, 0] ** 2  # an offset's rounding error is not a sound
        level = wide.sum(dim=1, keepdim=True) + offset + 1e-24
        level = functional.max_pool1d(level, 2 * LEVEL_FRAMES + 1, 1, LEVEL_FRAMES)

        low = (blocks @ self.lowpass.T).flatten()
        starts = torch.arange(batch)[:, None, None] * blocks.shape[1] * 80
        centres = starts + torch.arange(count) * HOP + HOP + PAD

        def cut(at: Tensor, name: str) -> Tensor:
            index = at + torch.arange(2 - 2 * WINDOWS[name], 2 * WINDOWS[name], 4)[:, None]
            return low.gather(0, index.flatten()).reshape(batch, WINDOWS[name], count)

        frames = cut(centres, "long")
        long = _power(_times(self.long_fourier, frames), 1)
        trim = (WINDOWS["long"] - WINDOWS["short"]) // 2
        short = _power(_times(self.short_fourier, frames[:, trim:-trim]), 1)
        # Cancel the strongest period, as `comb` does, so that a weaker voice stands out.
        best = _times(self.search, long).argmax(dim=1)
        lag = best[:, None] + int(LAGS[0])
        later = centres + lag // 2
        difference = cut(later, "residual") - cut(later - lag, "residual")
        residual = _power(_times(self.residual_fourier, difference), 1)

        loudness = short.sum(dim=1, keepdim=True) + 1e-5 * level
        long, short, residual = long / loudness, short / loudness, residual / loudness
        relative = _squash(loudness / level, 1e-5)
        detail = [
            *(_squash(power, 3e-6) for power in (long, short, residual)),
            _periodicity(long, self.long_lags),
            _periodicity(short.sqrt(), self.short_lags),
            _periodicity(residual, self.residual_lags),
            functional.embedding(best, self.cancelled.T).transpose(1, 2),
            relative,
            torch.ones_like(relative),
        ]
        envelopes = [
            _squash(wide / level, 1e-7),
            *(_squash(_times(self.low_bands, power), 1e-5) for power in (short, residual)),
            relative,
            _squash(long[:, :RUMBLE_BINS], 1e-4),
        ]
        return torch.cat(detail, dim=1), torch.cat(envelopes, dim=1)


def _times(matrix: Tensor, columns: Tensor) -> Tensor:
    return matrix[None] @ columns


def _power(spectrum: Tensor, dim: int) -> Tensor:
    cosine, sine = (spectrum * spectrum).split(64 if dim == 2 else BINS, dim=dim)
    return cosine + sine


def _squash(power: Tensor, floor: float) -> Tensor:
    """Take a logarithm, shifted and scaled to lie within a few units of zero."""
    return torch.log(power * floor**-0.6 + floor**0.4) * 0.3


def _periodicity(power: Tensor, lags: Tensor) -> Tensor:
    return _times(lags, power) * (2 / (power.sum(dim=1, keepdim=True) + 1e-3))
