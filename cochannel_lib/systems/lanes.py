"""Sorting a recording into lanes, each with one voice at a time. Taught in chapter 14.

This is continuous speech separation, run as the report planned: `net`, which is cheap, hears all
of the recording, and the separator runs only where two people may be talking. A lane belongs to
nobody in particular. Who is in it, and when, is for `cluster` to say.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..analysis import measure_blocks
from ..framing import STATE_FRAMES
from ..methods import Method
from ..progress import progress
from ..segments import runs
from ..voicing import net
from .models import split
from .tape import STEP, STEPS_PER_S, Tape

SUSPECT, SUSPECT_STEPS = 0.4, 13
"""The separator runs where `net`'s belief in two talkers, averaged over 0.2 s, is above this."""

CONTEXT = 64
"""It hears 1 s to each side of such a place, to learn the two voices."""

WINDOW, SEAM = 320, 32
"""It takes at most 5.1 s at a time, and one window shares 0.5 s with the next."""

SMOOTH, SURE = 17, 0.95
"""Speech counts only if its probability, averaged over 0.27 s, somewhere passes this."""

SPILL = 16
"""A voice may linger for 0.25 s beyond the steps in which it counts as talking."""


@dataclass(frozen=True, eq=False)
class Lanes:
    """A recording, and its lanes. Each array has a column for each step of 16 ms.

    Attributes
    ----------
    mixture : Tape
    voices : list of Tape
        Each lane's own sound, which matters only where it is `crowded`.
    talking : np.ndarray of bool, shape (n_lanes, n_steps)
    separated : np.ndarray of bool
        Where the separator ran.
    crowded : np.ndarray of bool
        Where the mixture has to be shared out. Elsewhere, all of it is the talking lane's.
    usable : np.ndarray of bool
        Where `net` found usable speech.
    """

    mixture: Tape
    voices: list[Tape]
    talking: np.ndarray
    separated: np.ndarray
    crowded: np.ndarray
    usable: np.ndarray

    def read(self, lane: int, first: int, after: int) -> np.ndarray:
        """Give the sound of a lane's talker, between two steps in which they are talking."""
        crowded = self.crowded[first:after].repeat(STEP)
        return np.where(
            crowded, self.voices[lane].read(first, after), self.mixture.read(first, after)
        )


def find_lanes(pieces: Iterable[np.ndarray]) -> Lanes:
    """Make two lanes of a signal that arrives in pieces."""
    mixture, voices = Tape(), [Tape(), Tape()]
    speech, two, usable = detect(mixture.record(pieces))
    talking = np.array([speech, 0 * speech])
    separated = np.zeros(len(speech), bool)
    lane, done = 0, 0  # the lane of a lone voice, and the step up to which all is settled
    for first, after in progress(plan_windows(two), "separating"):
        talking[:, done:first] = np.roll(talking[:, done:first], lane, axis=0)
        heard = mixture.read(first, after)
        new, chance = split(heard)
        # The separator's order is arbitrary: keep each voice in the lane that it was in.
        seam = min(SEAM, after - first)
        if first < done:
            old = np.array([voice.read(first, first + seam) for voice in voices])
        else:
            old = np.outer([1 - lane, lane], heard[: seam * STEP])
        if np.vdot(old[::-1] - old, new[:, : seam * STEP]) > 0:
            new, chance = new[::-1], chance[::-1]
        if first < done:
            fade = np.linspace(0, 1, seam * STEP)
            new[:, : seam * STEP] = fade * new[:, : seam * STEP] + (1 - fade) * old
            chance[:, : seam // 2] = talking[:, first : first + seam // 2]
        for voice, samples in zip(voices, new, strict=True):
            voice.write(first, samples)
        # Speech that only `net` hears goes to the likelier lane.
        likelier = np.arange(2)[:, None] == chance.argmax(axis=0)
        talking[:, first:after] = np.maximum(chance, likelier * speech[first:after])
        separated[first:after] = True
        lane, done = int(chance[:, -seam // 2 :].sum(axis=1).argmax()), after
    talking[:, done:] = np.roll(talking[:, done:], lane, axis=0)
    talking = np.array([steady(chance) for chance in talking])
    crowded = separated & widen(talking[0], SPILL) & widen(talking[1], SPILL)
    return Lanes(mixture, voices, talking, separated, crowded, usable > 0.5)


def detect(pieces: Iterable[np.ndarray]) -> np.ndarray:
    """Give `net`'s belief in speech, in two talkers and in usable speech: shape (3, n_steps)."""

    def measure(block: np.ndarray) -> dict[str, np.ndarray]:
        outputs = net.infer(block)
        return {name: outputs[name] for name in ("speech", "cochannel", "is_usable")}

    blocks = measure_blocks(pieces, Method(STATE_FRAMES, measure, context=net.CONTEXT), 30)
    beliefs = np.concatenate(
        [block.to_numpy(np.float32) for block in progress(blocks, "listening")]
    )
    centres = STATE_FRAMES.times(len(beliefs)) * STEPS_PER_S
    steps = np.arange(np.ceil(centres[-1] + 1)) + 0.5
    return np.array([np.interp(steps, centres, belief) for belief in beliefs.T], np.float32)


def plan_windows(two: np.ndarray) -> list[tuple[int, int]]:
    """Choose the separator's windows, from each step's probability of two talkers.

    Examples
    --------
    >>> plan_windows(np.repeat([0, 1, 0], [500, 400, 500]))
    [(435, 716), (684, 965)]
    """
    suspect = average(two, SUSPECT_STEPS) > SUSPECT
    windows = []
    for first, after in zip(*runs(widen(suspect, CONTEXT)), strict=True):
        count = max(1, -((first + SEAM - after) // (WINDOW - SEAM)))
        edges = np.linspace(first, after - SEAM, count + 1).astype(int).tolist()
        windows += [(start, stop + SEAM) for start, stop in pairwise(edges)]
    return windows


def steady(chance: np.ndarray) -> np.ndarray:
    """Flag the runs of steps in which speech is likely, if it is sure somewhere in them.

    Examples
    --------
    >>> steady(np.repeat([0.7, 0, 0.7, 1], 20))[[10, 50]]
    array([False,  True])
    """
    chance = average(chance, SMOOTH)
    talking = chance > 0.5
    for first, after in zip(*runs(talking), strict=True):
        talking[first:after] = chance[first:after].max() > SURE
    return talking


def average(values: np.ndarray, steps: int) -> np.ndarray:
    """Give the moving average over an odd number of steps, repeating the two ends."""
    return np.convolve(np.pad(values, steps // 2, "edge"), np.ones(steps) / steps, "valid")


def widen(flags: np.ndarray, steps: int) -> np.ndarray:
    """Extend each run of true values by so many steps to each side."""
    return average(flags, 2 * steps + 1) > 0
