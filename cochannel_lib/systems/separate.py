"""Rebuilding each voice of a mixture: the report's Figure 4. Taught in chapter 14.

Find the pitches (`tracks`), sort them into two talkers (`grouping`), and let a small network share
out every cell of the spectrogram between the two talkers' tracks.
"""

import numpy as np
from scipy.special import expit

from .. import audio
from ..framing import RATE
from ..runtime import MODELS, session
from ..voicing.overlap import Steadying
from . import grouping, spectra
from .tracks import Tracks, cut_fragments, describe, find_tracks

MODEL = MODELS / "mask.onnx"

MEAN_EVIDENCE = 0.2
"""The mean belief in two talkers, over voiced frames, that parts mixtures from lone talkers."""

BOTH_VOICED = 0.005
"""Failing that, two talkers are voiced at once for a second, and for this share of voiced time."""

HOLDS_THE_FLOOR = 3.0
"""Extra log odds that, outside overlaps, a fragment has the same talker as the one before."""

CONTEXT = 40
"""The mask network sees at most this many frames on each side."""

_BLOCK = 1000  # frames masked at a time


def separate(signal: np.ndarray) -> np.ndarray:
    """Split a signal into two talkers, with nothing known about them.

    Returns
    -------
    voices : np.ndarray, shape (2, n_samples)
        They add up to the signal. Talker 1 is whoever is voiced first. If there is only one
        talker, or none, the first row is the signal and the second is silent.

    Examples
    --------
    >>> from cochannel_lib import paper_mixtures
    >>> mixture = paper_mixtures(count=1)[0]
    >>> voices = separate(mixture.signal)
    >>> np.allclose(voices.sum(axis=0), mixture.signal, atol=1e-6)
    True
    """
    signal = audio.prepare(signal, RATE)
    return split(signal, *follow_talkers(signal))


def follow_talkers(signal: np.ndarray) -> tuple[Tracks, np.ndarray]:
    """Find each talker's pitch track, and each frame's chance of having them the wrong way round.

    A lone talker leaves the second column empty.
    """
    tracks, fragments = cut_fragments(find_tracks(signal))
    talker, doubt = np.zeros(len(fragments), int), np.zeros(len(tracks.pitch))
    overlap = Steadying().apply(tracks.beliefs[:, -1]) > 0.5
    if len(fragments) > 1 and _has_two_talkers(overlap, tracks):
        voice, precision, links = grouping.weigh(*spectra.cut_levelled(signal), tracks, fragments)
        alone = ~overlap[(fragments["first"] + fragments["after"]) // 2]
        links[1:, 0] += HOLDS_THE_FLOOR * (alone[1:] & alone[:-1])
        evidence = [voice, precision, links]
        talker = grouping.search(*evidence)
        doubt = grouping.find_doubt(evidence, talker, fragments, len(doubt))
    return grouping.regroup(tracks, fragments, talker), doubt


def split(signal: np.ndarray, tracks: Tracks, doubt: np.ndarray | float = 0.0) -> np.ndarray:
    """Share a signal between two talkers whose pitch tracks are known, shape (2, n_samples).

    In each frame, a share `doubt` of each voice goes to the other: a leak harms less than a swap.
    """
    voices = np.zeros((2, len(signal)), np.float32)
    if tracks.pitch[:, 1].any():
        voices[1] = _second_voice(signal, tracks, np.broadcast_to(doubt, len(tracks.pitch)))
    np.subtract(signal, voices[1], out=voices[0])
    return voices


def find_mask(windows: np.ndarray, tracks: Tracks) -> np.ndarray:
    """Give the second talker's share of each cell, shape (n_frames, n_bins)."""
    views = (describe(windows, view) for view in (tracks, tracks.swap(True)))
    first, second = (
        session(MODEL).run(None, {"bands": bands[None], "bins": bins[None]})[0][0]
        for _, bands, bins in views
    )
    return expit((second - first) / 2)  # asking about each in turn favours neither


def _has_two_talkers(overlap: np.ndarray, tracks: Tracks) -> bool:
    """Accept evidence spread over the whole recording, or clear overlaps here and there."""
    voiced = 1 - tracks.beliefs[:, 0]
    throughout = voiced @ tracks.beliefs[:, -1] > MEAN_EVIDENCE * voiced.sum()
    both = overlap & (tracks.beliefs[:, 2] > 0.5)
    return throughout or both.sum() > max(RATE / spectra.HOP, BOTH_VOICED * voiced.sum())


def _second_voice(signal: np.ndarray, tracks: Tracks, doubt: np.ndarray) -> np.ndarray:
    windows, gain = spectra.cut_levelled(signal)
    voice = np.zeros((len(windows) + 4) * spectra.HOP, np.float32)
    for start in range(0, len(windows), _BLOCK):
        lead = min(start, CONTEXT)
        wide, own = slice(start - lead, start + _BLOCK + CONTEXT), slice(start, start + _BLOCK)
        mask = find_mask(windows[wide] * gain[wide, None], tracks[wide])[lead : lead + _BLOCK]
        mask += doubt[own, None] * (1 - 2 * mask)
        piece = spectra.overlap_add(mask * spectra.transform(windows[own]))
        voice[start * spectra.HOP :][: len(piece)] += piece
    return voice[spectra.MARGIN :][: len(signal)]
