import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cochannel_lib.framing import RATE, STATE_FRAMES, USABLE_FRAMES, Framing


@given(length=st.integers(1, 50), hop=st.integers(1, 50), extra=st.integers(0, 200))
def test_frames_follow_the_one_rule(length, hop, extra):
    frames, signal = Framing(length, hop), np.arange(length + extra, dtype=float)
    expected = np.array([signal[start : start + length] for start in range(0, extra + 1, hop)])
    assert frames.count(len(signal)) == len(expected)
    assert np.array_equal(frames.split(signal), expected)
    assert frames.times(len(expected)) * RATE == pytest.approx(expected.mean(axis=1) + 0.5)
    assert frames.power(signal) == pytest.approx(np.mean(expected**2, axis=1))


def test_the_papers_frames():
    assert STATE_FRAMES.times(2).tolist() == [0.015, 0.03]
    assert USABLE_FRAMES.times(2).tolist() == [0.02, 0.06]


def test_leading_axes_are_kept_and_nothing_is_copied():
    signals = np.zeros((2, 1000))
    assert STATE_FRAMES.split(signals).shape == (2, 3, 480)
    assert np.shares_memory(STATE_FRAMES.split(signals), signals)


def test_a_signal_shorter_than_a_frame():
    with pytest.raises(ValueError, match=r"29\.9 ms .* at least 30 ms"):
        STATE_FRAMES.split(np.zeros(479))


@pytest.mark.parametrize("sizes", [(0, 1), (1, 0), (1, 1, 0), (-4, 2)])
def test_impossible_frames(sizes):
    with pytest.raises(ValueError, match="at least 1"):
        Framing(*sizes)
