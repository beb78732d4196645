"""Two pitch tracks from the network's salience, cut into fragments of one voice. Chapter 14."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from ..analysis import analyze_stream
from ..framing import STATE_FRAMES
from ..methods import Method
from ..segments import runs
from ..voicing import net
from . import spectra

MIN_SALIENCE = 0.15
MAX_STEP = 1.8
"""The furthest that a voice moves from one frame to the next, in semitones."""

MIN_LEAD = 1.0
"""A step is trusted only if every rival step is longer by this many semitones."""

MAX_FRAMES = 20
FINE_BINS = 128
"""The bins, up to 2.8 kHz, in which single harmonics are worth following."""

BANDS = spectra.band_weights(64)


@dataclass(frozen=True, eq=False)
class Tracks:
    """Up to two voices in each of `STATE_FRAMES`. Indexing selects frames.

    Attributes
    ----------
    pitch, salience : np.ndarray, shape (n_frames, 2)
        In Hz, and from 0 to 1; both are 0 where there is no voice.
    beliefs : np.ndarray, shape (n_frames, 5)
        The network's probabilities of U/U, V/U, V/V, usable speech and two talkers.
    """

    pitch: np.ndarray
    salience: np.ndarray
    beliefs: np.ndarray

    def __getitem__(self, frames: slice | np.ndarray) -> "Tracks":
        return Tracks(self.pitch[frames], self.salience[frames], self.beliefs[frames])

    def swap(self, where: np.ndarray | bool) -> "Tracks":
        """Exchange the two columns in the flagged frames."""
        flags = np.asarray(where, dtype=bool)[..., None]
        pitch, salience = (np.where(flags, x[:, ::-1], x) for x in (self.pitch, self.salience))
        return Tracks(pitch, salience, self.beliefs)


def find_tracks(signal: np.ndarray) -> Tracks:
    """Find the two most salient pitches of each frame, the stronger in the first column."""

    def measure(block: np.ndarray) -> dict[str, np.ndarray]:
        said = net.infer(block)
        peaks = pick_peaks(said["salience"])
        columns = np.column_stack([*peaks, said["state"], said["usable"], said["cochannel"]])
        return {str(number): column for number, column in enumerate(columns.T)}

    table = analyze_stream([signal], Method(STATE_FRAMES, measure, context=net.CONTEXT))
    return Tracks(*np.hsplit(table.drop(columns="time_s").to_numpy(np.float32), [2, 4]))


def pick_peaks(salience: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give the pitch and height of each frame's two highest peaks, placed by a parabola."""
    curve = np.log(np.pad(salience, ((0, 0), (1, 1))) + 1e-4)
    left, middle, right = curve[:, :-2], curve[:, 1:-1], curve[:, 2:]
    heights = salience * ((middle > left) & (middle >= right) & (salience > MIN_SALIENCE))
    best = np.argsort(-heights, axis=1)[:, :2]
    left, middle, right, height = (
        np.take_along_axis(values, best, axis=1) for values in (left, middle, right, heights)
    )
    place = best + 0.5 * (right - left) / np.maximum(2 * middle - left - right, 1e-6)
    pitch = np.interp(place, np.arange(len(net.PITCHES)), net.PITCHES)
    return (pitch * (height > 0)).astype(np.float32), height


def cut_fragments(tracks: Tracks) -> tuple[Tracks, pd.DataFrame]:
    """Follow each pitch for as long as its next step is beyond doubt.

    Returns
    -------
    tracks : Tracks
        Rearranged so that a fragment stays in one column.
    fragments : pd.DataFrame
        ``column``, and the frames from ``first`` to before ``after``, in order of ``first``.
    """
    notes = 12 * np.log2(np.where(tracks.pitch > 0, tracks.pitch, np.nan))
    before = np.vstack([[np.nan, np.nan], notes[:-1]])
    step = np.nan_to_num(np.abs(notes[:, :, None] - before[:, None, :]), nan=np.inf)
    rival = np.minimum(step[:, ::-1], step[:, :, ::-1])
    linked = (step < MAX_STEP) & (step + MIN_LEAD < rival)
    crossed = np.cumsum(linked[:, 0, 1] | linked[:, 1, 0]) % 2 == 1
    goes_on = np.where(crossed[:, None], linked.any(axis=2)[:, ::-1], linked.any(axis=2))
    rows = []
    for column in range(2):
        for second, after in zip(*runs(goes_on[:, column]), strict=True):
            pieces = (after - second) // MAX_FRAMES + 1  # one talker may take over another's pitch
            edges = np.linspace(second - 1, after, pieces + 1).round()
            rows += [(column, *span) for span in pairwise(edges)]
    fragments = pd.DataFrame(
        sorted(rows, key=lambda row: row[1]), None, ["column", "first", "after"]
    )
    return tracks.swap(crossed), fragments.astype(int)


def describe(windows: np.ndarray, tracks: Tracks) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Show the learned models some frames as each of the two pitches sees them.

    Returns
    -------
    spectrum : np.ndarray, shape (n_frames, n_bins)
    bands : np.ndarray, shape (n_frames, 203)
        Each band's level, the share of it on either voice's harmonics, and the tracks themselves.
    bins : np.ndarray, shape (n_frames, FINE_BINS, 8)
        Each bin's level, and where it and the partial in it lie between either voice's harmonics.
    """
    spectrum = spectra.transform(windows)
    power, hertz = np.abs(spectrum) ** 2, spectra.true_frequency(windows, spectrum)
    voiced = (tracks.pitch > 0).T[..., None]
    pitch = np.where(voiced, tracks.pitch.T[..., None], 160)
    turn = 2 * np.pi * hertz / pitch  # a whole turn from each harmonic to the next
    comb = np.cos(turn) * (voiced & (turn > np.pi))
    total = power @ BANDS + spectra.FLOOR
    shares = np.log((power * np.maximum(comb, 0) ** 2) @ BANDS / total + 0.01) * voiced
    bands = [np.log(total) / 4, *shares / 2, *2 * np.log2(pitch / 160), *voiced]
    fine = np.s_[..., :FINE_BINS]
    bins = [
        np.log(power[fine] + spectra.FLOOR) / 4,
        (hertz - spectra.HERTZ)[fine] / spectra.HERTZ[1],
        *comb[fine],
        *np.sin(turn[fine]) * voiced,
        *np.cos(2 * np.pi * spectra.HERTZ[fine] / pitch) * tracks.salience.T[..., None],
    ]
    return spectrum, np.hstack([*bands, tracks.salience, tracks.beliefs]), np.stack(bins, axis=-1)
