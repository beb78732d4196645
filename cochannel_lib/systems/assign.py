"""Giving each usable segment to one of two talkers: the report's Figure 3. Taught in chapter 13."""

import numpy as np
import pandas as pd

from .. import audio
from ..analysis import analyze
from ..framing import RATE, STATE_FRAMES
from ..segments import find_segments
from .extract import usable_flags
from .identify import Speakers, best_pair
from .separate import separate

TRUST_IN_BLIND = 4.0
"""The log odds that the blind choice adds to a segment's, when the speakers are enrolled."""


def assign_segments(
    signal: np.ndarray, speakers: Speakers | None = None, *, frames: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Find the usable segments of a mixture, and say whose each one is.

    Parameters
    ----------
    signal : np.ndarray, shape (n_samples,)
    speakers : Speakers, optional
        From `identify.enrol`. Without it the talkers are 1 and 2, as `separate` numbers them.
    frames : pd.DataFrame, optional
        ``time_s`` and ``usable``; by default, what `analyze` says.

    Returns
    -------
    segments : pd.DataFrame
        ``start_s``, ``end_s`` and ``talker``. A segment is cut where the louder talker changes.
    """
    signal = audio.prepare(signal, RATE)
    frames = analyze(signal) if frames is None else frames
    louder = STATE_FRAMES.power(separate(signal)).argmax(axis=0)
    times = STATE_FRAMES.times(len(louder))
    usable = np.interp(times, frames["time_s"], usable_flags(frames)) > 0.5
    each = [find_segments(times, usable & (louder == k)).assign(talker=k + 1) for k in range(2)]
    segments = pd.concat(each).sort_values("start_s", ignore_index=True)
    if speakers is None:
        return segments
    scores = speakers.score(signal)
    first, second = best_pair(scores)
    lead = scores[:, second] - scores[:, first]
    first_frame, after = times.searchsorted(segments[["start_s", "end_s"]].to_numpy().T)
    total = np.r_[0, lead.cumsum(dtype=float)]
    odds = total[after] - total[first_frame]
    agreement = np.sign(lead @ (2 * louder - 1))  # which name goes with which blind talker
    odds += TRUST_IN_BLIND * agreement * (2 * segments["talker"].to_numpy() - 3)
    names = np.where(odds > 0, speakers.names[second], speakers.names[first])
    return segments.assign(talker=names)
