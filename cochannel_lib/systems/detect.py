"""Telling when two people are talking: the report's Figure 2. Taught in chapter 12."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from ..analysis import measure_blocks
from ..framing import RATE
from ..segments import find_segments
from ..voicing.net import NET

_FRAMES = 8
_STEP = _FRAMES * NET.frames.hop

DELAY = (NET.context + _STEP + NET.frames.length) / RATE
"""`gate` has spoken about a moment by the time that this many more seconds have arrived."""


def overlap_regions(
    frames: pd.DataFrame, *, threshold: float = 0.5, min_length: float = 0.0, max_gap: float = 0.0
) -> pd.DataFrame:
    """List the stretches in which two people talk, as ``start_s`` and ``end_s``.

    Parameters
    ----------
    frames : pd.DataFrame
        ``time_s`` and ``p_cochannel``, as `analyze` gives them.
    threshold : float
        A frame counts when its ``p_cochannel`` is above this.
    min_length, max_gap : float
        In seconds. Gaps up to `max_gap` are bridged, then regions under `min_length` are dropped.

    Examples
    --------
    >>> frames = pd.DataFrame({"time_s": [0.5, 1.5, 2.5], "p_cochannel": [0.1, 0.9, 0.8]})
    >>> overlap_regions(frames)
       start_s  end_s
    0      1.0    3.0
    """
    if "p_cochannel" not in frames:
        raise ValueError("the frames have no p_cochannel column; analyse with the method net")
    if not 0 <= threshold <= 1:
        raise ValueError(f"the threshold is a probability, from 0 to 1; got {threshold}")
    flags = frames["p_cochannel"] > threshold
    return find_segments(frames["time_s"], flags, min_length=min_length, max_gap=max_gap)


def gate(
    pieces: Iterable[np.ndarray], *, halt_above: float = 0.7, resume_below: float = 0.3
) -> Iterator[tuple[float, bool]]:
    """Tell a downstream system when to halt and resume, while a signal is still arriving.

    Parameters
    ----------
    pieces : iterable of np.ndarray
        The signal, in pieces of any size.
    halt_above, resume_below : float
        Thresholds on the network's raw probability of two talkers, averaged over each 0.12 s.
        The gap between them keeps the gate from chattering.

    Yields
    ------
    time_s : float
        A frame's centre, at most `DELAY` seconds before the end of what has arrived.
    halt : bool
        Whether to be halted at that frame.
    """
    if not 0 <= resume_below <= halt_above <= 1:
        raise ValueError(
            f"need 0 <= resume_below <= halt_above <= 1; got {resume_below} and {halt_above}"
        )
    halt, frame = False, 0
    for block in measure_blocks(pieces, NET, _STEP / RATE):
        # The last block is long, since no more sound is coming: take it a step at a time too.
        chance = block["p_cochannel"].to_numpy()
        for step in np.split(chance, range(_FRAMES, len(chance), _FRAMES)):
            halt = bool(step.mean() > (resume_below if halt else halt_above))
            for _ in step:
                yield (frame * NET.frames.hop + NET.frames.length / 2) / RATE, halt
                frame += 1
