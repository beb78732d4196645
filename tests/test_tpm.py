import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cochannel_lib import RATE, analyze, scoring
from cochannel_lib.analysis import analyze_stream
from cochannel_lib.framing import STATE_FRAMES, Framing
from cochannel_lib.voicing import gate, tpm_kernel
from cochannel_lib.voicing.tpm import PAPER, REPAIRED, TPM

METHODS = ["tpm", "tpm-lowpass"]
SECOND = np.arange(RATE) / RATE


def voice(hertz):
    return sum(np.sin(2 * np.pi * k * hertz * SECOND + k) / k for k in (1, 2, 3))


def by_the_equations(s, m=5, d=None, r=0.6, alpha=0.25, separation=40):
    """Equations 1-4 and 7 in plain loops and double precision, sharing nothing with the library."""
    s = (s - s.mean(dtype=float)).tolist()
    if d is None:
        longest = len(s) // 2 // (m - 1)
        d = next((lag for lag in range(1, longest) if np.dot(s[:-lag], s[lag:]) <= 0), longest)
    x = [[s[n - k * d] for k in range(m)] for n in range((m - 1) * d, len(s))]
    tangents, reach = np.diff(x, axis=0), r * np.std(s)
    parallel = 0
    for n, a in enumerate(tangents):
        away = [math.inf, *(math.dist(x[n], other) for other in x[:-1]), math.inf]
        angles = [
            math.acos(np.clip(a @ b / (math.hypot(*a) * math.hypot(*b)), -1, 1))
            for i, b in enumerate(tangents)
            if away[i + 1] < reach
            and away[i] >= away[i + 1] < away[i + 2]
            and abs(n - i) > separation
        ]
        parallel += bool(angles) and alpha - sum(angles) / (math.pi * len(angles)) > 0
    return 100 * parallel / len(tangents)


@pytest.fixture(scope="module")
def frames(mixtures):
    """Real frames of the louder kind, spread from the lowest TPM to the highest."""
    frames = np.concatenate([STATE_FRAMES.split(mixture.signal) for mixture in mixtures])
    frames = frames[frames.std(axis=1) > 0.02]
    scores = PAPER.score(frames)
    return frames[[abs(scores - wanted).argmin() for wanted in range(0, 101, 7)]]


def test_the_kernel_agrees_with_the_equations_on_speech(frames):
    expected = [by_the_equations(frame) for frame in frames]
    assert min(expected) < 5 and max(expected) > 90
    np.testing.assert_allclose(PAPER.score(frames), expected, atol=0.3)  # one point in 400


@given(
    length=st.integers(60, 200),
    m=st.sampled_from([3, 5]),
    d=st.integers(1, 12),
    r=st.floats(0.1, 4),
    alpha=st.floats(0.05, 0.95),
    separation=st.integers(0, 70),
)
def test_the_kernel_agrees_for_any_parameters(length, m, d, r, alpha, separation):
    frame = voice(310)[:length] + np.random.default_rng(length).normal(0, 0.03, length)
    tpm = TPM(dimension=m, delay=d, radius=r, alpha=alpha, separation=separation)
    expected = by_the_equations(frame, m, d, r, alpha, separation)
    assert tpm.score(frame) == pytest.approx(expected, abs=1e-3)


def test_the_listed_neighbours_give_the_score(frames):
    for frame in frames:
        angles = PAPER.neighbours(frame).groupby("point")["angle"].mean()
        points = len(frame) - 4 * PAPER.delays(frame) - 1
        listed = 100 * (angles < np.pi / 4).sum() / points
        assert listed == pytest.approx(PAPER.score(frame), abs=0.3)


def test_a_periodic_frame_has_its_neighbours_whole_periods_away():
    pairs = PAPER.neighbours(voice(160)[:480]).query("0 < neighbour < 380")
    assert set(abs(pairs["point"] - pairs["neighbour"])) == {100, 200, 300}
    assert pairs["angle"].max() < 1e-3


def test_the_polynomial_arc_cosine_is_as_close_as_it_says():
    cosines = np.linspace(-1, 1, 201, dtype=np.float32)
    np.testing.assert_allclose([*map(tpm_kernel.arccos, cosines)], np.arccos(cosines), atol=1e-4)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("signal", "state"),
    [
        (voice(160), "V/U"),
        (voice(160) + voice(203), "V/V"),
        (np.random.default_rng(0).standard_normal(RATE), "U/U"),
        (np.zeros(RATE), "U/U"),
        (np.full(RATE, 0.3), "U/U"),
        (np.sin(2 * np.pi * 200 * SECOND), "V/U"),
    ],
    ids=["one voice", "two voices", "noise", "silence", "constant", "tone"],
)
def test_known_signals(method, signal, state):
    table = analyze(signal / 5, method=method)
    assert (table["state"] == state).all()
    assert table.notna().all(axis=None)


@pytest.mark.parametrize("method", METHODS)
def test_gain_polarity_offset_and_blocks_change_nothing(mixtures, method):
    signal = mixtures[0].signal
    expected = analyze(signal, method=method)
    for table in (
        analyze(-1e-4 * signal, method=method),
        analyze(signal + 0.2, method=method),
        analyze_stream([signal], method, block_seconds=0.5),
    ):
        assert (table["state"] == expected["state"]).all()
        np.testing.assert_allclose(table["tpm"], expected["tpm"], atol=1)


@pytest.mark.parametrize("samples", [480, 481, 719, 720])
def test_the_shortest_signals_keep_their_frames(samples):
    assert len(analyze(voice(160)[:samples], method="tpm-lowpass")) == samples // 240 - 1


def test_other_frames_can_be_set():
    method = replace(REPAIRED, frames=Framing(640, 320)).method
    assert list(analyze(voice(160), method=method)["time_s"][:2]) == [0.02, 0.04]


def test_each_rule_of_the_decision():
    scores = pd.DataFrame(
        {
            "tpm": [71, 70, 90, 90, 60],
            "ste_db": [0.0, 0, 0, -14, -8],  # their mean is -1.9 dB
            "hilo_db": [-4, -4, -2, -20, -20],
        }
    )
    plain = TPM(median=False)
    assert list(plain.count(scores)) == [1, 2, 0, 0, 2]
    assert list(replace(plain, gate_slope=0.1).count(scores)) == [1, 2, 0, 1, 2]
    assert list(replace(plain, threshold_slope=2).count(scores)) == [2, 2, 0, 0, 1]
    assert list(PAPER.count(scores)) == [1, 1, 0, 0, 2]


def test_hilo_is_the_ratio_of_the_two_bands():
    low, middle, high = (np.sin(2 * np.pi * hertz * SECOND) for hertz in (500, 3000, 6000))
    np.testing.assert_allclose(gate.hilo(low + middle + high / 10)[1:-1], -20, atol=0.2)


def test_silence_does_not_lower_the_mean_level():
    assert gate.mean_level(np.r_[-10.0, -20, [-200] * 99]) == pytest.approx(10 * np.log10(0.055))


def test_the_repair_beats_the_paper_on_speech(mixtures):
    paper, repaired = (scoring.recalls(scoring.compare(mixtures, name).states) for name in METHODS)
    assert paper["mean_recall"] > 55
    assert repaired["mean_recall"] > paper["mean_recall"] + 8


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"alpha": 1.5}, "alpha"),
        ({"radius": 0}, "radius"),
        ({"radius": np.nan}, "radius"),
        ({"separation": -1}, "separation"),
        ({"silence_db": -1}, "silence_db"),
        ({"low_hz": 5000}, "low_hz"),
        ({"stride": 7}, "stride"),
        ({"stride": 0}, "stride"),
        ({"stride": 2, "delay": 5}, "stride"),
        ({"dimension": 0}, "at least 1"),
        ({"delay": 0}, "at least 1"),
        ({"delay": 120}, "no orbit"),
    ],
)
def test_bad_parameters_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        TPM(**options)


def test_a_frame_too_short_for_the_delay_is_refused():
    with pytest.raises(ValueError, match="no orbit"):
        TPM(delay=30).score(np.ones(100))
