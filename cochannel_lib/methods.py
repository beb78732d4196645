"""The table of methods, which serves the library, the command line, the benchmark and the book."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # `cochannel --help` reads the table, and should not wait for these
    import numpy as np
    import pandas as pd

    from .framing import Framing

METHODS = {
    "tpm": "voicing.tpm:AS_PRINTED",
    "tpm-lowpass": "voicing.tpm:LOWPASS",
    "sapvr": "fusion.detectors:SAPVR",
    "appc": "fusion.detectors:APPC",
    "kurtosis": "fusion.detectors:KURTOSIS",
    "fusion": "fusion.detectors:FUSION",
    "comb": "voicing.comb:COMB",
    "net": "voicing.net:NET",
}
"""Each method's name, and where its `Method` is. A new method is one file and one row."""

DEFAULT = "net"


@dataclass(frozen=True)
class Method:
    """A way of analysing speech, in two steps so that a recording of any length fits in memory.

    Attributes
    ----------
    frames : Framing
        The frames that the method describes, at 16 kHz.
    measure : callable
        Takes a signal and returns named arrays with one value for each frame. `analyze` calls it
        block by block, so a value may depend only on samples within `context` of its frame.
    decide : callable, optional
        Takes the table of those values for the whole recording, and returns it with whichever of
        ``state``, ``p_usable``, ``usable`` and ``p_cochannel`` the method gives.
    context : int
        How many samples `measure` looks at on each side of a frame.
    """

    frames: Framing
    measure: Callable[[np.ndarray], Mapping[str, np.ndarray]]
    decide: Callable[[pd.DataFrame], pd.DataFrame] | None = None
    context: int = 0


def get_method(method: str | Method) -> Method:
    """Look a name up in `METHODS`; a `Method` of your own passes through."""
    if isinstance(method, Method):
        return method
    if method not in METHODS:
        raise ValueError(f"there is no method {method!r}; choose from {', '.join(METHODS)}")
    return resolve_name(f"{__package__}.{METHODS[method]}")
