"""Fitting laws to the measures' histograms, as the report's equations 5-9 do. Taught in chapter 7.

As in the report, "hits" are a measure's values in usable frames and "false alarms" its values in
unusable ones. *Shares* are a Series of probabilities, indexed by the centres of equal bins.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.optimize import minimize_scalar
from scipy.special import logsumexp


@dataclass(frozen=True)
class Law:
    """The curve ``a * exp(b * x)``, or ``a * x ** b`` if `power` is set."""

    a: float
    b: float
    power: bool = False

    def __call__(self, x: ArrayLike) -> np.ndarray:
        return self.a * np.exp(self.b * _abscissa(x, self.power))

    def __str__(self) -> str:
        form = f"x^{self.b:.3g}" if self.power else f"exp({self.b:.3g} x)"
        return f"{self.a:.3g} {form}".replace("-", "−")


PRINTED = {
    ("sapvr", "hits"): Law(0.52, -0.08),
    ("sapvr", "false_alarms"): Law(1.15, -0.21),
    ("appc", "hits"): Law(0.01, -0.14),
    ("appc", "false_alarms"): Law(0.012, 0.75, power=True),
    ("kurtosis", "hits"): Law(0.62, -0.19),
    ("kurtosis", "false_alarms"): Law(0.73, -0.28),
}
"""The report's equations 5-7."""

PRINTED_LENGTHS = {"random": Law(0.867, -0.657), "speech": Law(0.738, -0.568)}
"""The report's equations 8 and 9."""

EDGES = {"sapvr": np.arange(1, 26), "appc": np.arange(0, 101, 4), "kurtosis": np.arange(-4, 21) / 2}
"""The bins of each measure's histogram."""

RANGES = {
    ("appc", "false_alarms"): (0, 40),
    ("appc", "hits"): (4, 100),
    ("kurtosis", "hits"): (-0.5, 10),
    ("kurtosis", "false_alarms"): (-0.5, 10),
}
"""Where a law is fitted to part of a histogram: the side of its peak that the law can follow."""


def histogram(values: ArrayLike, edges: ArrayLike) -> pd.Series:
    """Give the share of all the values that falls in each bin.

    Examples
    --------
    >>> histogram([1, 1, 2, 9], [0.5, 1.5, 2.5]).to_dict()
    {1.0: 0.5, 2.0: 0.25}
    """
    counts, edges = np.histogram(np.asarray(values), np.asarray(edges))
    return pd.Series(counts / max(np.size(values), 1), (edges[:-1] + edges[1:]) / 2)


def histograms(frames: pd.DataFrame, name: str, edges: ArrayLike | None = None) -> pd.DataFrame:
    """Give one column's shares of ``hits`` and ``false_alarms``, over the ``scored`` frames."""
    if edges is None and name not in EDGES:
        raise ValueError(f"there are no standard bins for {name!r}; supply edges")
    bins, scored = EDGES[name] if edges is None else edges, frames[frames["scored"]]
    groups = {"hits": scored["usable"], "false_alarms": ~scored["usable"]}
    return pd.DataFrame({key: histogram(scored[name][rows], bins) for key, rows in groups.items()})


def fit_line(shares: pd.Series, *, power: bool = False) -> Law:
    """Fit as the report does: a least-squares line on semilog axes, or log-log ones if `power`.

    An empty bin has no logarithm, and is left out.

    Examples
    --------
    >>> print(fit_line(pd.Series([1 / 2, 1 / 4, 1 / 8], index=[1, 2, 3])))
    1 exp(−0.693 x)
    """
    filled = _filled(shares)
    slope, intercept = np.polyfit(_abscissa(filled.index, power), np.log(filled), 1)
    return Law(float(np.exp(intercept)), float(slope), power)


def fit_likelihood(shares: pd.Series, *, power: bool = False) -> Law:
    """Fit the law under which the histogram is likeliest, with the same total over its bins."""
    total, x = _filled(shares).sum(), _abscissa(shares.index, power)
    mean = np.dot(shares, x) / total
    slope = minimize_scalar(lambda b: logsumexp(b * x) - b * mean).x
    return Law(float(total * np.exp(-logsumexp(slope * x))), float(slope), power)


def goodness(law: Law, shares: pd.Series) -> pd.Series:
    """Judge a fit in two ways.

    ``r2`` is the share of the variance of the logarithms that it explains, 1 at best. ``gap`` is
    the largest difference between the cumulative sums, as a share of the histogram's total: the
    Kolmogorov-Smirnov distance on bins, 0 at best.
    """
    logs = np.log(_filled(shares))
    unexplained = np.mean((logs - np.log(law(logs.index))) ** 2) / max(np.var(logs), 1e-12)
    gap = np.abs(np.cumsum(shares - law(shares.index))).max() / shares.sum()
    return pd.Series({"r2": 1 - unexplained, "gap": gap})


def crossing(first: Law, second: Law, low: float, high: float) -> float | None:
    """Find where two laws first cross between `low` and `high`: the threshold that they imply.

    Examples
    --------
    >>> round(crossing(PRINTED["sapvr", "hits"], PRINTED["sapvr", "false_alarms"], 0, 50), 1)
    6.1
    """
    x = np.linspace(low, high, 10_001)[1:]
    changes = np.flatnonzero(np.diff(first(x) > second(x)))
    return float(x[changes[0]]) if len(changes) else None


def report_fits(frames: pd.DataFrame) -> pd.DataFrame:
    """Repeat equations 5-7 on a table of frames, with a row for each entry of `PRINTED`.

    The columns hold the ``shares`` that were fitted and three laws: ``printed``, ``line`` and
    ``likelihood``.
    """
    rows = {}
    for (name, outcome), printed in PRINTED.items():
        shares = histograms(frames, name)[outcome].loc[slice(*RANGES.get((name, outcome), [None]))]
        rows[name, outcome] = {
            "shares": shares,
            "printed": printed,
            "line": fit_line(shares, power=printed.power),
            "likelihood": fit_likelihood(shares, power=printed.power),
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis(["measure", "outcome"])


def reliability(values: ArrayLike, usable: ArrayLike, *, bins: int = 10) -> pd.DataFrame:
    """Sort frames into equally full bins: their median ``value``, ``frames``, ``usable`` share."""
    table = pd.DataFrame({"value": np.asarray(values), "usable": np.asarray(usable, dtype=bool)})
    groups = table.groupby(np.ceil(table["value"].rank(pct=True) * bins))
    summary = {"value": ("value", "median"), "frames": ("value", "size")}
    return groups.agg(**summary, usable=("usable", "mean")).reset_index(drop=True)


def _abscissa(x: ArrayLike, power: bool) -> np.ndarray:
    x = np.asarray(x, dtype=float)
    if power and (x <= 0).any():
        raise ValueError("a power law needs values above 0; narrow the range")
    return np.log(x) if power else x


def _filled(shares: pd.Series) -> pd.Series:
    if (shares > 0).sum() < 2:
        raise ValueError("a fit needs two bins that are not empty; widen the range")
    return shares[shares > 0]
