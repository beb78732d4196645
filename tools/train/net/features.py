"""The inputs of `net`'s layers. Each is a ratio, so neither gain nor polarity matters."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from cochannel_lib.voicing.net import PITCHES

from .spectra import (
    BINS,
    HERTZ,
    LAGS,
    LOW_RATE,
    WIDE_BANDS,
    WINDOWS,
    Spectra,
    Tables,
    autocorrelation,
    times,
    total,
    triangles,
)
from .surroundings import ECHO_FEATURES, around, echoes, loudest, quietest

HALF_HARMONICS = {"long": 18, "short": 9, "residual": 14}
PERIODS = {"long": (0.992, 1.008), "short": (1,), "residual": (1,)}  # read around each pitch's own
NEAR, FAR = 20, 52  # frames to each side, for levels and noise floors
LOW_BANDS, FLOOR_BANDS = 20, 16
RUMBLE_BINS = 22  # rumble and hum, which count in the TIR, and the lowest harmonics
ECHO_BINS = slice(32, 80, 3)

NAMES = (
    *(*WINDOWS, *(f"{name}_periodicity" for name in WINDOWS), "cancelled", "level", "one"),
    *("wide_envelope", "short_envelope", "residual_envelope", "level", "rumble", "drift", "floor"),
    *("peak", "far_floor", "echoes"),
)
"""The parts of the three arrays that `Features` gives."""

FRAME_FEATURES = 3 * WIDE_BANDS + 2 * LOW_BANDS + RUMBLE_BINS + 2 + FLOOR_BANDS
SLOW_FEATURES = 1 + FLOOR_BANDS + ECHO_FEATURES


def pitch_rows() -> np.ndarray:
    """Say which row of the stacked spectra and periodicities each pitch's features are in."""
    rows, level = [], 3 * BINS + 5 * len(PITCHES)
    for index, count in enumerate(HALF_HARMONICS.values()):
        bins = np.rint(np.outer(np.arange(1, count + 1) / 2, PITCHES) / HERTZ[1])
        rows += list(np.where(bins < BINS, index * BINS + bins, level + 1))
    rows += list(np.arange(3 * BINS, level).reshape(5, -1))
    return np.array([*rows, *np.full((2, len(PITCHES)), [[level], [level + 1]])], dtype=np.int64)


class Features(Tables):
    """From samples (batch, n) to arrays (batch, feature, frame): detail, envelopes, slow cues."""

    def __init__(self) -> None:
        octaves = np.log2(np.outer(PITCHES, LAGS / LOW_RATE))
        matrices = {
            "low_bands": triangles(np.geomspace(310, 1480, LOW_BANDS) - 250, HERTZ),
            "long_floor": triangles(np.geomspace(50, 1000, FLOOR_BANDS // 2) - 40, HERTZ),
            "wide_floor": np.tile(np.eye(FLOOR_BANDS // 2).repeat(2, axis=0), (3, 1)),
            "cancelled": 3 * np.exp(-((octaves / 0.05) ** 2)),
        }
        for name, length in WINDOWS.items():
            lags = LOW_RATE / np.outer(PERIODS[name], PITCHES).ravel()
            matrices[name + "_lags"] = autocorrelation(lags, length)
        super().__init__(matrices)
        self.spectra = Spectra()

    def forward(self, samples: Tensor) -> list[Tensor]:
        wide, long, short, residual, period, real, imaginary, mean = self.spectra(samples)
        rounding = 1e-6 * mean * mean + 1e-24  # an offset's rounding error is not a sound
        level = loudest(total(wide) + rounding, NEAR)
        loudness = total(short) + 1e-5 * level
        relative = _squash(loudness, level, 1e-5)
        spectra = [_squash(power, loudness, 3e-6) for power in (long, short, residual)]
        detail = [
            *spectra,
            _periodicity(long, loudness, self.long_lags),
            _periodicity(short.sqrt(), loudness.sqrt(), self.short_lags),
            _periodicity(residual, loudness, self.residual_lags),
            functional.embedding(period, self.cancelled).transpose(1, 2),
            relative,
            torch.full_like(relative, 3),
        ]
        drift = around(mean, 1) - around(mean, NEAR)
        bands = torch.cat([times(self.long_floor, long), times(self.wide_floor, wide)], dim=1)
        floor = quietest(around(bands, 1), NEAR)
        envelopes = [
            _squash(wide, level, 1e-7),
            *(_squash(times(self.low_bands, x), loudness, 1e-5) for x in (short, residual)),
            relative,
            spectra[0][:, 1 : 1 + RUMBLE_BINS],
            _squash(drift * drift, loudness, 1e-4),
            _squash(floor, level, 1e-9) - 1,
        ]
        size = (long[:, ECHO_BINS] + 1e-6 * rounding).sqrt()
        slow = [
            2 * torch.log(loudest(level, FAR - NEAR) / level),
            _squash(quietest(floor, FAR - NEAR), loudness, 1e-6),
            echoes(real[:, ECHO_BINS] / size, imaginary[:, ECHO_BINS] / size),
        ]
        return [torch.cat(parts, dim=1) for parts in (detail, envelopes, slow)]


def _squash(power: Tensor, reference: Tensor, floor: float) -> Tensor:
    """Take the logarithm of a ratio that is kept above `floor`, shifted to lie around zero."""
    return torch.log(power * (floor**-0.6 / reference) + floor**0.4)


def _periodicity(power: Tensor, loudness: Tensor, lags: Tensor) -> Tensor:
    return times(lags, power) * (6 / (total(power) + 1e-3 * loudness))
