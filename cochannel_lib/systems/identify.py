"""Naming both talkers of a mixture: the report's Figure 1. Taught in chapter 13.

Enrolment mixes the enrolled speakers' frames with each other, and teaches a small classifier to
say who dominates such a frame. So overlapped frames count as evidence too, not only usable ones.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.decomposition import PCA
from sklearn.neural_network import MLPClassifier

from .. import audio
from ..files import find_audio
from ..framing import RATE, STATE_FRAMES
from . import spectra

MIN_SECONDS = 2.0
"""The least sound, not counting silence, that enrols a speaker."""

BANDS = spectra.band_weights(96)
DOUBT = 0.003
"""Added to every probability, so that no single frame can rule a speaker out."""

_BLOCK = 2000  # frames handled at a time


@dataclass(frozen=True, eq=False)
class Speakers:
    """Enrolled speakers: their `names`, and the classifier that tells them apart."""

    names: tuple[str, ...]
    whiten: PCA
    classifier: MLPClassifier

    def score(self, signal: np.ndarray) -> np.ndarray:
        """Give the log probability that each speaker dominates each 30 ms frame.

        The shape is (n_frames, n_speakers). A frame of digital silence favours nobody.
        """
        power = band_power(signal)
        scores = np.zeros((len(power), len(self.names)), np.float32)
        for start in range(0, len(power), _BLOCK):
            features = self.whiten.transform(np.log(power[start : start + _BLOCK] + spectra.FLOOR))
            scores[start : start + _BLOCK] = self.classifier.predict_proba(features)
        scores[~_sounding(power)] = 1 / len(self.names)
        return np.log(scores + DOUBT)


def enrol(speech: str | Path | Mapping[str, Sequence[np.ndarray]], *, seed: int = 0) -> Speakers:
    """Learn the voices of two or more speakers.

    Parameters
    ----------
    speech : path or mapping
        A folder with one folder of audio files for each speaker, or each name's list of signals.
        Each recording holds that speaker alone. Ten seconds a speaker is a good amount.
    seed : int
        Seeds the practice mixtures and the classifier.
    """
    recordings = speech if isinstance(speech, Mapping) else _list_speakers(Path(speech))
    if len(recordings) < 2:
        raise ValueError(
            f"naming two talkers needs at least two enrolled speakers; got {len(recordings)}: "
            "supply a folder of audio for each, as DIR/SPEAKER/*.wav"
        )
    frames = [_enrolment_frames(name, sources) for name, sources in recordings.items()]
    rng = np.random.default_rng(seed)
    whiten = PCA(whiten=True).fit(_practice(frames, rng, 10_000)[0])
    classifier = MLPClassifier((256,), learning_rate_init=0.004, shuffle=False, random_state=seed)
    history = []
    for _ in range(8 + len(frames) * 2 // 3):
        features, louder = _practice(frames, rng, 10_000)
        classifier.partial_fit(whiten.transform(features), louder, classes=range(len(frames)))
        history.append([layer.copy() for layer in classifier.coefs_])
    # The weights jitter from round to round, and their late average is better than any one.
    classifier.coefs_ = [np.mean(layer, axis=0) for layer in zip(*history[-8:], strict=True)]
    return Speakers(tuple(recordings), whiten, classifier)


def identify(signal: np.ndarray, speakers: Speakers) -> tuple[str, str]:
    """Name the two enrolled speakers who best explain a mixture, the louder first.

    The answer is always two of the enrolled names, even if one talker, or a stranger, is speaking.
    """
    signal = audio.prepare(signal, RATE)
    scores = speakers.score(signal)
    if not np.ptp(scores):
        raise ValueError("the recording is silent, so nobody can be named; supply speech")
    first, second = best_pair(scores)
    power = STATE_FRAMES.power(signal - np.mean(signal))
    if power @ np.sign(scores[:, first] - scores[:, second]) < 0:
        first, second = second, first
    return speakers.names[first], speakers.names[second]


def best_pair(scores: np.ndarray) -> tuple[int, int]:
    """Find the two columns that score most when each row goes to the better of the two.

    Examples
    --------
    Column 1 has the second highest total, but it only echoes column 0:

    >>> best_pair(np.array([[5, 4, 0], [5, 4, 0], [0, 0, 3]]))
    (0, 2)
    """
    totals = np.array([np.maximum(one[:, None], scores).sum(0, dtype=float) for one in scores.T])
    np.fill_diagonal(totals, -np.inf)
    a, b = map(int, np.unravel_index(totals.argmax(), totals.shape))
    return a, b


def band_power(signal: np.ndarray) -> np.ndarray:
    """Compute each frame's power in 96 bands, relative to the level around it."""
    windows, gain = spectra.cut_levelled(audio.prepare(signal, RATE))
    blocks = (slice(start, start + _BLOCK) for start in range(0, len(windows), _BLOCK))
    levelled = (windows[block] * gain[block, None] for block in blocks)
    return np.vstack([np.abs(spectra.transform(block)) ** 2 @ BANDS for block in levelled])


def _sounding(power: np.ndarray) -> np.ndarray:
    return power.mean(axis=1) > 10 * spectra.FLOOR


def _list_speakers(folder: Path) -> dict[str, list[Path]]:
    if not folder.is_dir():
        raise ValueError(f"{folder} is not a folder; supply one laid out as DIR/SPEAKER/*.wav")
    inside = (path for path in sorted(folder.iterdir()) if not path.name.startswith("."))
    return {path.name: find_audio(path) for path in inside if path.is_dir()}


def _enrolment_frames(name: str, sources: Sequence[np.ndarray | Path]) -> np.ndarray:
    if isinstance(sources, np.ndarray) and sources.ndim == 1:
        sources = [sources]
    signals = (audio.read(one) if isinstance(one, str | Path) else one for one in sources)
    powers = [band_power(signal) for signal in signals if len(signal) >= spectra.WINDOWS.length]
    frames = np.vstack([np.empty((0, BANDS.shape[1]), np.float32), *powers])
    frames = frames[_sounding(frames)]
    if (seconds := len(frames) * spectra.HOP / RATE) < MIN_SECONDS:
        raise ValueError(
            f"speaker {name!r} has {seconds:.1f} s of sound, too short to enrol; "
            f"supply at least {MIN_SECONDS:g} s of that speaker alone, and 10 s if you can"
        )
    return frames


def _practice(
    frames: list[np.ndarray], rng: np.random.Generator, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Add random pairs of frames: their log spectra, and who is louder in most of the bands."""
    who = np.arange(2 * count) % len(frames)
    drawn = np.empty((2 * count, BANDS.shape[1]), np.float32)
    for speaker, own in enumerate(frames):
        one, other = rng.choice(own, (2, np.count_nonzero(who == speaker)))
        # Leaning towards another of the speaker's frames stands in for sounds not yet heard.
        lean = rng.random((len(one), 1), np.float32) / 2.5
        drawn[speaker :: len(frames)] = one ** (1 - lean) * other**lean
    drawn *= 10 ** (rng.normal(-3, 4, (2 * count, 1)) / 10)  # each is about half of a mixture
    a, b = rng.permutation(2 * count).reshape(2, count)
    louder = np.where((drawn[a] > drawn[b]).mean(axis=1) > 0.5, who[a], who[b])
    return np.log(drawn[a] + drawn[b] + spectra.FLOOR), louder
