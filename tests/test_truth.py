import sys

import numpy as np
import pytest

from cochannel_lib import truth
from cochannel_lib.framing import RATE, Framing


def steady(tir_db, voiced):
    """Two constant sources, and their voicing."""
    ones = np.ones((2, 1920))
    return ones * [[10 ** (tir_db / 20)], [1]], ones * np.c_[voiced,] > 0


@pytest.mark.parametrize(
    ("tir_db", "voiced", "state", "scored", "usable"),
    [
        (30, [0, 0], "U/U", False, False),
        (30, [0, 1], "V/U", False, False),
        (-30, [0, 1], "V/U", True, True),
        (14.9, [1, 1], "V/V", True, False),
        (-15.1, [1, 1], "V/U", True, False),
        (19.9, [1, 0], "V/U", True, False),
        (20.1, [1, 1], "V/U", True, True),
    ],
)
def test_labels(tir_db, voiced, state, scored, usable):
    assert set(truth.state_truth(*steady(tir_db, voiced))["state"]) == {state}
    table = truth.usable_truth(*steady(tir_db, voiced))
    assert (set(table["scored"]), set(table["usable"])) == ({scored}, {usable})
    assert table["tir_db"].to_numpy() == pytest.approx(tir_db)


def test_a_frame_is_voiced_for_more_than_half_its_samples():
    flags = np.array([1, 1, 0, 0, 1, 1, 1, 0], dtype=bool)
    assert truth.frame_voicing(flags, Framing(4, 4)).tolist() == [False, True]


def test_a_lone_frame_takes_its_neighbours_state():
    voiced = np.array([[1, 1, 1, 1, 1], [0, 1, 0, 0, 1]], dtype=bool)
    assert truth.count_voiced(np.zeros(5), voiced).tolist() == [1, 1, 1, 1, 2]


def test_silence_has_a_tir_of_zero():
    assert truth.frame_tir(np.zeros((2, 640))).tolist() == [0]
    with pytest.raises(ValueError, match=r"\(640, 2\)"):
        truth.frame_tir(np.zeros((640, 2)))


def test_praat_finds_a_buzz_and_not_noise():
    buzz = np.arange(RATE // 2) % 100 / 100 - 0.5
    signal = np.r_[buzz, np.random.default_rng(0).normal(0, 0.1, RATE // 2)]
    times, pitch = truth.track_pitch(signal)
    assert pitch[times < 0.45] == pytest.approx(160, abs=1)
    assert np.abs(truth.track_voicing(signal).sum() - len(buzz)) < 0.03 * RATE


def test_what_praat_needs(monkeypatch):
    with pytest.raises(ValueError, match="at least 50 ms"):
        truth.track_pitch(np.zeros(100))
    monkeypatch.setitem(sys.modules, "parselmouth", None)
    with pytest.raises(ValueError, match="pip install praat-parselmouth"):
        truth.track_pitch(np.zeros(RATE))


@pytest.mark.parametrize(
    "text",
    [
        "start_s,end_s\n0.1,0.2\n0.5,0.75\n",
        "\ufeffEnd;Start\r\n0,75;0,5\r\n0,2;0,1\r\n;\r\n",
        "start_s,end_s\n0.1,0.2\n0.5,0.7\n0.6,0.75\n",
    ],
)
def test_voiced_intervals(tmp_path, text):
    (tmp_path / "a.csv").write_bytes(text.encode())
    voiced = truth.read_voicing(tmp_path / "a.csv", RATE)
    assert np.flatnonzero(np.diff(voiced)).tolist() == [1600, 3200, 8000, 12000]


@pytest.mark.parametrize("row", ["0.2,0.1", "100,200", "0.1,", "0.1,nan", "#N/A,0.2", "soon,later"])
def test_faulty_intervals(tmp_path, row):
    (tmp_path / "a.csv").write_text(f"start_s,end_s\n{row}\n")
    with pytest.raises(ValueError, match=r"a\.csv: line 2 .* in seconds"):
        truth.read_voicing(tmp_path / "a.csv", RATE)
