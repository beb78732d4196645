import numpy as np
import pytest
import scipy.signal
from hypothesis import given
from hypothesis import strategies as st

from cochannel_lib import RATE, filters


def test_a_lowpass_is_the_textbook_design():
    expected = scipy.signal.firwin(101, 800, fs=RATE)
    np.testing.assert_allclose(filters.bandpass(0, 800, taps=101), expected, atol=1e-12)


def test_a_bandpass_keeps_its_band_and_removes_an_offset():
    kernel = filters.bandpass(300, 1000, taps=401)
    _, response = scipy.signal.freqz(kernel, worN=[0, 100, 300, 600, 1000, 2000], fs=RATE)
    np.testing.assert_allclose(abs(response), [0, 0, 0.5, 1, 0.5, 0], atol=0.01)
    assert abs(kernel.sum()) < 1e-12


@given(samples=st.integers(1, 700), half=st.integers(0, 150), step=st.integers(1, 9))
def test_filtering_is_a_centred_convolution(samples, half, step):
    rng = np.random.default_rng(0)
    signal, kernel = rng.standard_normal(samples), rng.standard_normal(2 * half + 1)
    expected = np.convolve(signal, kernel)[half : half + samples : step]
    np.testing.assert_allclose(filters.apply(signal, kernel, step=step), expected, atol=1e-10)


def test_silence_stays_zero_and_float32_stays_float32():
    signal = np.r_[np.ones(100), np.zeros(400)].astype(np.float32)
    filtered = filters.apply(signal, filters.bandpass(0, 800, taps=101))
    assert filtered.dtype == np.float32
    assert not filtered[150:].any()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: filters.bandpass(900, 800, taps=11), "band must lie"),
        (lambda: filters.bandpass(0, 9000, taps=11), "band must lie"),
        (lambda: filters.bandpass(0, 800, taps=10), "odd"),
        (lambda: filters.apply(np.ones((2, 9)), np.ones(3)), "shape"),
        (lambda: filters.apply(np.ones(0), np.ones(3)), "not empty"),
        (lambda: filters.apply(np.ones(9), np.ones(4)), "odd kernel"),
        (lambda: filters.apply(np.ones(9), np.ones(3), step=0), "step"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
