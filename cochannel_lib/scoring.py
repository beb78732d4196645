"""Comparing a method's frames with the reference labels. Every figure is in percent.

`compare` pairs each reference frame with the method's frame nearest in time. The method's columns
get the prefix ``said_``, and the other functions score such paired tables.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from tqdm import tqdm

from .analysis import analyze
from .methods import DEFAULT, Method
from .mixing import Mixture, paper_mixtures
from .states import STATES
from .truth import state_truth, usable_truth


class Comparison(NamedTuple):
    """Paired frames of many mixtures, with ``mixture`` (its position) and ``kind`` columns.

    `states` has every 30 ms frame. `usable` has the 40 ms frames whose louder talker is voiced.
    """

    states: pd.DataFrame
    usable: pd.DataFrame


def pair(truth: pd.DataFrame, said: pd.DataFrame) -> pd.DataFrame:
    """Join each row of `truth` to the row of `said` nearest in ``time_s``."""
    said = said.add_prefix("said_")
    return pd.merge_asof(truth, said, left_on="time_s", right_on="said_time_s", direction="nearest")


def compare(mixtures: Iterable[Mixture], method: str | Method = DEFAULT) -> Comparison:
    """Analyse each mixture, and pair the result with its reference labels."""
    states: list[pd.DataFrame] = []
    usable: list[pd.DataFrame] = []
    for index, mixture in enumerate(mixtures):
        said = analyze(mixture.signal, method=method)
        for tables, label in ((states, state_truth), (usable, usable_truth)):
            paired = pair(label(mixture.sources, mixture.voicing), said)
            tables.append(paired.assign(mixture=index, kind=mixture.kind))
    if not states:
        raise ValueError("there is nothing to score; supply at least one mixture")
    scored = pd.concat(usable).query("scored").drop(columns="scored")
    return Comparison(pd.concat(states, ignore_index=True), scored.reset_index(drop=True))


def confusion(states: pd.DataFrame) -> pd.DataFrame:
    """Tabulate the estimated state (rows) in each reference state (columns, summing to 100).

    A state that never occurs in the reference has a column of NaN.
    """
    names = pd.Index(STATES)
    true, said = (pd.Categorical(states[name], names).codes for name in ("state", "said_state"))
    counts = np.bincount(3 * said + true, minlength=9).reshape(3, 3)
    table = pd.DataFrame(counts, names.rename("estimated"), names.rename("reference"))
    return 100 * table / table.sum()


def recalls(states: pd.DataFrame) -> pd.Series:
    """Give the share of each state's frames that were found, and their ``mean_recall``."""
    found = pd.Series(np.diag(confusion(states)), STATES)
    found["mean_recall"] = found.mean()
    return found


def roc(usable: ArrayLike, score: ArrayLike) -> pd.DataFrame:
    """Tabulate ``hits`` and ``false_alarms`` for calling ``score > threshold`` usable."""
    truth = np.asarray(usable, dtype=bool)
    if truth.all() or not truth.any():
        raise ValueError("a ROC curve needs both usable and unusable frames; supply more speech")
    thresholds, rank = np.unique(np.asarray(score, dtype=float), return_inverse=True)
    curve = {"threshold": np.r_[-np.inf, thresholds]}
    for name, rows in (("hits", truth), ("false_alarms", ~truth)):
        rejected = np.bincount(rank[rows], minlength=len(thresholds)).cumsum()
        curve[name] = 100 * (1 - np.r_[0, rejected] / rows.sum())
    return pd.DataFrame(curve)


def equal_error_rate(usable: ArrayLike, score: ArrayLike) -> float:
    """Find the error rate at the threshold where misses equal false alarms.

    Examples
    --------
    >>> equal_error_rate([False, False, True, True], [0.1, 0.6, 0.4, 0.9])
    50.0
    """
    curve = roc(usable, score)
    misses = 100 - curve["hits"]
    return float(np.interp(0, misses - curve["false_alarms"], misses))


def detection_rates(usable: pd.DataFrame) -> pd.Series:
    """Give ``hits``, ``false_alarms`` and ``eer``, as far as the method's columns allow."""
    truth = usable["usable"].to_numpy()
    figures: dict[str, float] = {}
    if "said_usable" in usable:
        said = usable["said_usable"]
        figures |= {"hits": 100 * said[truth].mean(), "false_alarms": 100 * said[~truth].mean()}
    if "said_p_usable" in usable:
        both = truth.any() and not truth.all()
        figures["eer"] = equal_error_rate(truth, usable["said_p_usable"]) if both else np.nan
    return pd.Series(figures, dtype=float)


def with_interval(
    table: pd.DataFrame,
    statistic: Callable[[pd.DataFrame], pd.Series],
    *,
    draws: int = 200,
    seed: int = 0,
) -> pd.DataFrame:
    """Give each figure of `statistic` a row: its ``value``, and a 95% interval ``low`` to ``high``.

    Neighbouring frames are alike, so the bootstrap redraws whole mixtures.
    """
    rng = np.random.default_rng(seed)
    groups = list(table.groupby("mixture").indices.values())
    choices = rng.integers(len(groups), size=(draws, len(groups)))
    redrawn = pd.DataFrame(
        [statistic(table.take(np.concatenate([groups[k] for k in chosen]))) for chosen in choices]
    )
    low, high = redrawn.quantile(0.025), redrawn.quantile(0.975)
    return pd.DataFrame({"value": statistic(table), "low": low, "high": high})


def summarize(comparison: Comparison, *, draws: int = 200) -> pd.DataFrame:
    """Score a comparison: ``value``, ``low`` and ``high`` for each kind of pair and each figure."""
    scorers: list[tuple[pd.DataFrame, Callable]] = []
    if "said_state" in comparison.states:
        scorers.append((comparison.states, recalls))
    if {"said_usable", "said_p_usable"} & set(comparison.usable):
        scorers.append((comparison.usable, detection_rates))
    if not scorers:
        raise ValueError("the method gives no state, usable or p_usable column to score")
    tables = {}
    for kind in ["all", *sorted(comparison.usable["kind"].unique())]:
        tables[kind] = pd.concat(
            with_interval(rows if kind == "all" else rows[rows["kind"] == kind], score, draws=draws)
            for rows, score in scorers
        )
    return pd.concat(tables, names=["kind", "figure"])


def evaluate(
    method: str | Method = DEFAULT, mixtures: Sequence[Mixture] | None = None
) -> pd.DataFrame:
    """Score a method, by default on `paper_mixtures`. See `summarize` for the table."""
    mixtures = paper_mixtures() if mixtures is None else mixtures
    progress = tqdm(mixtures, unit="mixture", leave=False, delay=1, disable=None)
    return summarize(compare(progress, method))
