"""`analyze` itself, and what every method in the table promises."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cochannel_lib import analyze, audio
from cochannel_lib.analysis import DECISIONS, analyze_stream
from cochannel_lib.corpus import BUNDLED
from cochannel_lib.framing import RATE, STATE_FRAMES, Framing
from cochannel_lib.methods import METHODS, Method, get_method
from cochannel_lib.mixing import mix

SPEECH = mix(*(audio.read(BUNDLED / f"{name}-01.flac") for name in ("june", "librivox"))).sum(0)
POWER = Method(STATE_FRAMES, lambda signal: {"power": STATE_FRAMES.power(signal)})
few = settings(max_examples=5)


@given(
    frames=st.builds(Framing, st.integers(1, 40), st.integers(1, 40)),
    context=st.integers(0, 60),
    block=st.integers(20, 200),
    cuts=st.lists(st.integers(0, 400), max_size=6),
)
def test_each_frame_is_measured_once_with_all_its_context(frames, context, block, cuts):
    def heard(signal):
        """Give the span of the samples that a frame may look at."""
        starts = np.arange(frames.count(len(signal))) * frames.hop
        ends = np.minimum(starts + frames.length + context, len(signal)) - 1
        return {"span": signal[ends] - signal[np.maximum(starts - context, 0)]}

    signal = np.arange(400, dtype=np.float32) ** 2
    method = Method(frames, heard, context=context)
    table = analyze_stream(np.split(signal, sorted(cuts)), method, block_seconds=block / RATE)
    assert table["span"].tolist() == pytest.approx(heard(signal)["span"], abs=0.1)


def test_a_file_and_an_array_give_the_same_table(tmp_path):
    audio.write(tmp_path / "a.wav", 3 * SPEECH, sr=22050)
    expected = analyze(3 * SPEECH, 22050, method=POWER)
    pd.testing.assert_frame_equal(analyze(tmp_path / "a.wav", method=POWER), expected)


def test_decisions_come_before_raw_scores():
    method = Method(STATE_FRAMES, POWER.measure, lambda table: table.assign(usable=False))
    assert list(analyze(SPEECH, method=method)) == ["time_s", "usable", "power"]


def test_mistakes(tmp_path):
    with pytest.raises(ValueError, match="choose from tpm"):
        analyze(SPEECH, method="best")
    with pytest.raises(ValueError, match="gave 2 values for 3 frames"):
        analyze(SPEECH[:1000], method=Method(STATE_FRAMES, lambda signal: {"x": [1, 2]}))
    audio.write(tmp_path / "click.wav", SPEECH[:100])
    with pytest.raises(ValueError, match=r"click\.wav: .* shorter than one frame"):
        analyze(tmp_path / "click.wav", method=POWER)


@cache
def plain(method):
    return analyze(SPEECH, method=method)


def assert_same_decisions(table, expected):
    """Allow for rounding, which can tip a frame that lies on a threshold."""
    assert table["time_s"].equals(expected["time_s"])
    for name in set(DECISIONS) & set(expected):
        if expected[name].dtype.kind == "f":
            assert np.mean(np.abs(table[name] - expected[name]) > 0.01) <= 0.01, name
        else:
            assert np.mean(table[name] != expected[name]) <= 0.01, name


@pytest.mark.parametrize("method", METHODS)
class TestEveryMethod:
    @few
    @given(gain_db=st.floats(-80, 90), polarity=st.sampled_from([-1, 1]))
    def test_gain_and_polarity(self, method, gain_db, polarity):
        changed = polarity * 10 ** (gain_db / 20) * SPEECH
        assert_same_decisions(analyze(changed, method=method), plain(method))

    @few
    @given(offset=st.floats(-1, 1))
    def test_offset(self, method, offset):
        assert_same_decisions(analyze(SPEECH + offset, method=method), plain(method))

    @few
    @given(seconds=st.floats(0.5, 2), cuts=st.lists(st.integers(0, len(SPEECH)), max_size=4))
    def test_block_boundaries(self, method, seconds, cuts):
        table = analyze_stream(np.split(SPEECH, sorted(cuts)), method, block_seconds=seconds)
        assert_same_decisions(table, plain(method))

    @few
    @given(extra=st.integers(0, 3000))
    def test_framing(self, method, extra):
        frames = get_method(method).frames
        table = analyze(SPEECH[RATE : RATE + frames.length + extra], method=method)
        assert table["time_s"].tolist() == frames.times(1 + extra // frames.hop).tolist()
        with pytest.raises(ValueError, match="shorter than one frame"):
            analyze(SPEECH[: frames.length - 1], method=method)

    def test_columns(self, method):
        table = plain(method)
        assert {"state", "usable"} & set(table)
        assert table.notna().all(axis=None)
        assert all(table[name].between(0, 1).all() for name in table if name.startswith("p_"))
        assert "usable" not in table or table["usable"].dtype == bool

    @pytest.mark.parametrize(
        "signal",
        [np.zeros(RATE), np.full(RATE, 0.3), np.sin(2 * np.pi * 220 * np.arange(RATE) / RATE)],
        ids=["silence", "constant", "tone"],
    )
    def test_what_is_not_speech(self, method, signal):
        table = analyze(signal, method=method)
        assert np.isfinite(table.select_dtypes("number")).all(axis=None)
        assert "usable" not in table or not table["usable"].any()
        assert signal.std() > 0.1 or "state" not in table or set(table["state"]) == {"U/U"}
