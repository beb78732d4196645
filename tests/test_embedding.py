import numpy as np
import pytest

from cochannel_lib.framing import STATE_FRAMES
from cochannel_lib.voicing.embedding import choose_delay, distances, embed, false_neighbours


def test_a_point_looks_back_in_time():
    points = embed(np.arange(480), dimension=5, delay=7)
    assert points.shape == (452, 5)
    assert list(points[0]) == [28, 21, 14, 7, 0]


def test_the_delay_is_the_first_zero_of_the_autocorrelation(mixtures):
    frames = STATE_FRAMES.split(mixtures[0].signal)
    for frame, delay in zip(frames, choose_delay(frames, dimension=5), strict=True):
        centred = frame - frame.mean(dtype=float)
        correlation = np.correlate(centred, centred, "full")[479:]
        assert delay == min(60, np.argmax(correlation <= 0))


@pytest.mark.parametrize(("dimension", "longest"), [(3, 120), (5, 60)])
def test_a_slow_drift_leaves_half_of_the_frame(dimension, longest):
    assert choose_delay(np.arange(480.0), dimension=dimension) == longest


def test_distances():
    assert distances(np.array([[0, 0], [3, 4]])).tolist() == [[0, 5], [5, 0]]


def test_false_neighbours_find_the_dimension_of_henons_map():
    x = [0.1, 0.1]
    for _ in range(700):
        x.append(1 - 1.4 * x[-1] ** 2 + 0.3 * x[-2])
    percent = false_neighbours(np.array(x[100:]), delay=1, most=4, separation=1)
    assert percent[0] > 50
    assert percent[1:].max() < 2


def test_noise_has_false_neighbours_in_every_dimension():
    assert false_neighbours(np.random.default_rng(0).standard_normal(480), delay=1).min() > 10


def test_silence_has_none():
    assert not false_neighbours(np.zeros(480), delay=1).any()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: embed(np.ones((2, 99)), dimension=2, delay=1), "shape"),
        (lambda: embed(np.ones(99), dimension=2, delay=0), "at least 1"),
        (lambda: embed(np.ones(99), dimension=5, delay=25), "no orbit"),
        (lambda: false_neighbours(np.ones(480), delay=55), "too few points"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
