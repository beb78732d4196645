"""From the network's frame-by-frame belief in two talkers to a steady one. Taught in chapter 12.

The network hears under a second on each side, so it loses an overlap whenever one talker draws
breath, and a creak can fool it for a moment. Overlap is therefore believed only near a stretch of
strong evidence, and from there it extends over weaker evidence and across short gaps.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike


@dataclass(frozen=True)
class Steadying:
    """The rule's constants, chosen by ``tools.train.net.tune_overlap``. Lengths are odd counts.

    Attributes
    ----------
    average : int
        The evidence is the network's probability, averaged over this many frames.
    sure, reach : float, int
        Somewhere in a window of `reach` frames, the evidence must be above `sure`.
    likely, gap : float, int
        At the frame itself it must be above `likely`, except in dips shorter than `gap` frames.
    """

    average: int = 25
    sure: float = 0.5
    reach: int = 201
    likely: float = 0.2
    gap: int = 21

    def apply(self, chance: ArrayLike) -> np.ndarray:
        """Give each frame a value from 0 to 1, above 0.5 where both conditions hold.

        Examples
        --------
        >>> chance = np.repeat([0, 1, 0, 1, 0, 1, 0], [200, 5, 200, 60, 20, 60, 200])
        >>> Steadying().apply(chance)[[202, 475]] > 0.5  # a blip, and a dip
        array([False,  True])
        """

        def around(values: ArrayLike, length: int) -> "pd.api.typing.Rolling":
            return pd.Series(np.asarray(values)).rolling(length, center=True, min_periods=1)

        evidence = around(chance, self.average).sum() / self.average
        support = np.interp(around(evidence, self.reach).max(), [0, self.sure, 1], [0, 0.5, 1])
        bridged = around(around(evidence, self.gap).max(), self.gap).min()
        extent = np.interp(bridged, [0, self.likely, 1], [0, 0.5, 1])
        return np.minimum(support, extent).astype(np.float32)

    def decide(self, frames: pd.DataFrame) -> pd.DataFrame:
        """Steady ``p_cochannel``, and keep the network's own value as ``p_cochannel_raw``."""
        raw = frames["p_cochannel"]
        return frames.assign(p_cochannel=self.apply(raw), p_cochannel_raw=raw)
