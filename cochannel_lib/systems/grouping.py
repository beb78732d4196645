"""Deciding which of two talkers each fragment of pitch belongs to. Taught in chapter 14.

A small network gives each fragment a noisy reading of its talker's voice, and says how likely it is
to share a talker with each of the fragments just before it. A search then weighs both kinds of
evidence over the whole recording, which is what keeps the talkers from swapping.
"""

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d

from ..runtime import MODELS, session
from . import spectra
from .tracks import Tracks, describe

MODEL = MODELS / "grouping.onnx"

GLIMPSES = 6
"""How many of a fragment's frames the network sees."""

LINKS = 8
"""How many earlier fragments each one is compared with."""

LINK_WEIGHT = 1.5
"""Links hold up better than traits on speakers outside training, so they count for more."""

SHAKE = 0.4
"""The noise that tests a grouping, in standard deviations of a reading and in log odds."""

_RETRIALS = 6
_BATCH = 400


def glimpse(
    windows: np.ndarray, gain: np.ndarray, tracks: Tracks, fragments: pd.DataFrame
) -> dict[str, np.ndarray]:
    """Make the network's inputs: a few frames of each fragment, with its own pitch put first."""
    column, first, after = fragments[["column", "first", "after"]].to_numpy().T
    frames = np.linspace(first, after - 1, GLIMPSES, axis=1).round().astype(int).ravel()
    seen = tracks[frames].swap(column.repeat(GLIMPSES) == 1)
    spectrum, bands, _ = describe(windows[frames] * gain[frames, None], seen)
    bands = np.hstack([bands, pulse_shape(spectrum, seen.pitch[:, 0])])
    return {
        "bands": bands.reshape(len(first), GLIMPSES, -1),
        "notes": 12 * np.log2(seen.pitch[:, 0]).reshape(-1, GLIMPSES),
        "spans": np.column_stack([first, after]).astype(np.float32),
    }


def pulse_shape(spectrum: np.ndarray, pitch: np.ndarray) -> np.ndarray:
    """Describe the shape of a period by its first 12 harmonics, wherever in the frame it starts.

    A delay turns harmonic h by h times as much as the first, so it cancels from the phase of
    harmonic h + 1 less those of h and of the first.
    """
    bins = (pitch[:, None] * np.arange(1, 13) / spectra.HERTZ[1]).round().astype(int)
    harmonics = np.take_along_axis(spectrum, bins, axis=1)
    level = np.abs(harmonics) + spectra.FLOOR**0.5
    phase = np.where(bins % 2, -harmonics, harmonics) / level  # at the centre of the window
    steps = phase[:, 1:] * phase[:, :-1].conj()
    turns = np.hstack([steps * phase[:, :1].conj(), steps[:, 1:] * steps[:, :-1].conj()])
    return np.hstack([np.log(level) / 2, turns.real, turns.imag])


def weigh(
    windows: np.ndarray, gain: np.ndarray, tracks: Tracks, fragments: pd.DataFrame
) -> list[np.ndarray]:
    """Run the network on at least one fragment, and give the arguments of `search`."""
    batches = []
    for start in range(0, len(fragments), _BATCH):
        lead = min(start, LINKS)
        inputs = glimpse(windows, gain, tracks, fragments.iloc[start - lead : start + _BATCH])
        batches.append([output[lead:] for output in session(MODEL).run(None, inputs)])
    voice, precision, links = map(np.concatenate, zip(*batches, strict=True))
    return [voice, precision, LINK_WEIGHT * links]


def search(voice: np.ndarray, precision: np.ndarray, links: np.ndarray) -> np.ndarray:
    """Give each fragment to talker 0 or 1, by a Viterbi search over the last few choices.

    Parameters
    ----------
    voice, precision : np.ndarray, shape (n_fragments, n_traits)
        Each fragment's reading of its talker's traits, and the inverse of that reading's variance.
        Over all people, a trait has mean 0 and variance 1.
    links : np.ndarray, shape (n_fragments, n_links)
        The log odds that a fragment shares its talker with the one before, two before, and so on.
        The search keeps one path for each way of labelling that many fragments, at most 8.

    Examples
    --------
    >>> voice = np.array([[1.0], [-1.0], [-0.9], [1.1]])
    >>> search(voice, np.full((4, 1), 9.0), np.zeros((4, LINKS)))
    array([0, 1, 1, 0])
    """
    states = np.arange(2 ** links.shape[1])  # bit k is the choice made k + 1 fragments ago
    sides = 2 * (states[:, None] >> np.arange(links.shape[1]) & 1) - 1
    newest, parents = states % 2, np.array([states // 2, states // 2 + len(states) // 2])
    score = np.where(states == 0, 0.0, -np.inf)
    # What each path has heard of each talker: the weighted sum of readings, and the weights.
    heard = np.zeros((len(states), 2, voice.shape[1]), np.float32)
    weight = np.ones_like(heard)
    came_from = np.empty((len(voice), len(states)), np.uint8)
    for k, (reading, sure, link) in enumerate(zip(voice, precision, links, strict=True)):
        variance = 1 / weight + 1 / sure
        fit = -0.5 * ((reading - heard / weight) ** 2 / variance + np.log(variance)).sum(axis=2)
        odds = fit[:, 1] - fit[:, 0] + sides[:, :k] @ link[:k]
        ways = score[parents] - np.logaddexp(0, odds[parents] * (1 - 2 * newest))
        came_from[k] = parents[ways.argmax(axis=0), states]
        score, heard, weight = ways.max(axis=0), heard[came_from[k]], weight[came_from[k]]
        heard[states, newest] += sure * reading
        weight[states, newest] += sure
    talker, state = np.zeros(len(voice), int), score.argmax()
    for k in reversed(range(len(voice))):
        talker[k], state = state % 2, came_from[k, state]
    return talker ^ talker[:1]


def find_doubt(
    evidence: list[np.ndarray], talker: np.ndarray, fragments: pd.DataFrame, frames: int
) -> np.ndarray:
    """Search again with shaken evidence: how often does each frame change sides? At most half."""
    voice, precision, links = evidence
    links = links[:, :6]  # a quarter of the paths is enough here
    rng = np.random.default_rng(0)
    changed = np.zeros(len(talker))
    for _ in range(_RETRIALS):
        shaken = voice + SHAKE * rng.standard_normal(voice.shape) / np.sqrt(1 + precision)
        differs = talker != search(shaken, precision, links + SHAKE * rng.normal(size=links.shape))
        changed += differs if differs.mean() <= 0.5 else ~differs  # the numbering is arbitrary
    total, count = np.zeros((2, frames), np.float32)
    for first, after, times in zip(fragments["first"], fragments["after"], changed, strict=True):
        total[first:after] += times / _RETRIALS
        count[first:after] += 1
    return np.minimum(gaussian_filter1d(total, 1) / (gaussian_filter1d(count, 1) + 1e-3), 0.5)


def regroup(tracks: Tracks, fragments: pd.DataFrame, talker: np.ndarray) -> Tracks:
    """Put each fragment in its talker's column. Of two at once, the more salient stays."""
    pitch, salience = np.zeros_like(tracks.pitch), np.zeros_like(tracks.salience)
    spans = fragments[["column", "first", "after"]].to_numpy()
    for (column, first, after), own in zip(spans, talker, strict=True):
        stronger = tracks.salience[first:after, column] > salience[first:after, own]
        frames = first + np.flatnonzero(stronger)
        pitch[frames, own] = tracks.pitch[frames, column]
        salience[frames, own] = tracks.salience[frames, column]
    return Tracks(pitch, salience, tracks.beliefs)
