"""Clean training speech at several speeds, with its pitch and its talk spurts."""

from dataclasses import dataclass
from pathlib import Path

import joblib
import numpy as np
import soxr
from scipy.ndimage import binary_closing, binary_opening

from cochannel_lib import RATE, load_corpus, truth
from cochannel_lib.framing import Framing

STEP = 80
"""Samples for each label: 5 ms."""

SPEEDS = (0.8, 0.87, 0.93, 1.0, 1.07, 1.15, 1.25)
WORK = Path("_train")


@dataclass(frozen=True)
class Voice:
    """One utterance at one speed. `pitch` (Hz, 0 if unvoiced) and `talking` go by `STEP`."""

    speaker: str
    speed: float
    signal: np.ndarray
    pitch: np.ndarray
    talking: np.ndarray


def split_speakers(folder: Path) -> tuple[list, list]:
    """Divide a corpus into utterances to fit on, and every eighth speaker's to validate on."""
    corpus = load_corpus(folder)
    aside = set(sorted({utterance.speaker for utterance in corpus})[::8])
    return [u for u in corpus if u.speaker not in aside], [u for u in corpus if u.speaker in aside]


def load_voices(utterances: list, speeds: tuple[float, ...] = SPEEDS) -> list[Voice]:
    """Label each utterance at each speed. A change of speed makes, in effect, a new talker."""
    label = joblib.Memory(WORK, verbose=0).cache(_label)
    return [
        Voice(utterance.speaker, speed, *label(utterance.read(), speed))
        for utterance in utterances
        for speed in speeds
    ]


def _label(signal: np.ndarray, speed: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    signal = soxr.resample(signal - signal.mean(), RATE * speed, RATE)
    signal = signal[: len(signal) // STEP * STEP] / signal.std()
    steps = Framing(STEP, STEP)
    power = steps.power(signal)
    times, pitch = truth.track_pitch(signal)
    nearest = np.interp(steps.times(len(power)), times, np.arange(len(times))).round().astype(int)
    pitch = pitch[nearest].astype(np.float32)
    sounding = binary_opening((pitch > 0) | (power > 0.03), np.ones(4))
    talking = binary_closing(np.pad(sounding, 80), np.ones(80))[80:-80]  # bridges 0.4 s pauses
    return signal, pitch, talking
