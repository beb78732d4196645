"""Quasi-correlation: do two measures succeed and fail in the same frames? Taught in chapter 6."""

from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike


def outcomes(usable: ArrayLike, said: ArrayLike) -> pd.DataFrame:
    """Flag each frame's outcome, in columns ``hits``, ``misses`` and ``false_alarms``."""
    usable, said = _flags(usable, said)
    return pd.DataFrame(
        {"hits": usable & said, "misses": usable & ~said, "false_alarms": ~usable & said}
    )


def quasi_correlation(first: ArrayLike, second: ArrayLike) -> float:
    """Divide the count of ones that two sequences share by the larger of their counts of ones.

    It is 0 if neither has any.

    Examples
    --------
    >>> quasi_correlation([1, 1, 1, 1, 0], [0, 0, 0, 1, 1])
    0.25
    """
    first, second = _flags(first, second)
    return float((first & second).sum() / max(first.sum(), second.sum(), 1))


def quasi_correlations(usable: ArrayLike, said: pd.DataFrame) -> pd.DataFrame:
    """Compare each pair of `said`'s columns of decisions, for each outcome.

    Returns
    -------
    table : pd.DataFrame
        Indexed by ``pair`` and ``outcome``. ``measured`` is the quasi-correlation. ``chance`` is
        its mean if each measure's ones were scattered over the frames that could have that
        outcome, which comes to the smaller of the two rates. ``ceiling`` is the most that the two
        counts allow.
    """
    if said.shape[1] < 2:
        raise ValueError(f"comparing needs the decisions of two measures; got {said.shape[1]}")
    usable = np.asarray(usable, dtype=bool)
    possible = {"hits": usable.sum(), "misses": usable.sum(), "false_alarms": (~usable).sum()}
    rows = {}
    for pair in combinations(said, 2):
        first, second = (outcomes(usable, said[name]) for name in pair)
        for outcome, frames in possible.items():
            fewer, more = sorted([first[outcome].sum(), second[outcome].sum()])
            rows[" and ".join(map(str, pair)), outcome] = {
                "measured": quasi_correlation(first[outcome], second[outcome]),
                "chance": fewer / max(frames, 1),
                "ceiling": fewer / max(more, 1),
            }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis(["pair", "outcome"])


def _flags(first: ArrayLike, second: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    first, second = np.asarray(first, dtype=bool), np.asarray(second, dtype=bool)
    if first.ndim != 1 or first.shape != second.shape:
        raise ValueError(f"need two equally long sequences; got {first.shape} and {second.shape}")
    return first, second
