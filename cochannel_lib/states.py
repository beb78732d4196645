"""The three voicing states. A state's position in `STATES` is its number of voiced talkers."""

from typing import Any

import numpy as np
import pandas as pd

STATES = ("U/U", "V/U", "V/V")
_COLUMN: "pd.CategoricalDtype[Any]" = pd.CategoricalDtype(list(STATES))


def name_states(count: np.ndarray) -> "pd.Categorical[str]":
    """Turn counts of voiced talkers into a ``state`` column; ``.codes`` gives them back.

    Examples
    --------
    >>> list(name_states(np.array([0, 2, 1])))
    ['U/U', 'V/V', 'V/U']
    """
    return pd.Categorical.from_codes(count, dtype=_COLUMN)


def median_of_three(count: np.ndarray) -> np.ndarray:
    """Replace each value by the median of itself and its two neighbours; the ends stay.

    Examples
    --------
    >>> median_of_three(np.array([1, 2, 1, 1, 0, 0]))
    array([1, 1, 1, 1, 0, 0])
    """
    padded = np.pad(count, 1, mode="edge")
    before, after = padded[:-2], padded[2:]
    return np.clip(count, np.minimum(before, after), np.maximum(before, after))
