from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from cochannel_lib import RATE, analyze, load_corpus, paper_mixtures, scoring
from cochannel_lib.analysis import analyze_stream
from cochannel_lib.voicing import comb, salience
from cochannel_lib.voicing.cancellation import cancel
from cochannel_lib.widgets.comb import comb_explorer, notch_explorer

TIME = np.arange(RATE) / RATE
INSIDE = slice(2000, -2000)


def vowel(pitch_hz, gain=1.0):
    phase = 2 * np.pi * np.cumsum(np.broadcast_to(pitch_hz, TIME.shape)) / RATE
    return gain * sum(np.sin(k * phase + k * k) / k for k in range(1, 9))


def middle(signal):
    return analyze(signal, method="comb").iloc[5:-5]


def left_db(rest, signal):
    return 10 * np.log10(rest[INSIDE].var() / signal[INSIDE].var())


@pytest.mark.parametrize("pitch", [65.0, 123.4, 217.3, 440.0])
def test_a_steady_voice_cancels_at_a_fractional_period(pitch):
    assert left_db(cancel(vowel(pitch), pitch), vowel(pitch)) < -50


@pytest.mark.parametrize(
    "voice", [vowel(161.5), vowel(160, np.exp(3 * np.sin(12 * TIME)))], ids=["sharp", "swelling"]
)
def test_the_corrections_beat_a_fixed_comb(voice):
    fixed = (np.roll(voice, 100) - voice) / 2**0.5
    assert left_db(cancel(voice, 160), voice) < left_db(fixed, voice) - 6


def test_a_gliding_voice_cancels():
    pitch = 110 * 3**TIME
    voice = vowel(pitch)
    assert left_db(cancel(voice, pitch[240:-240:240]), voice) < -32


def test_cancelling_keeps_the_power_of_noise_and_leaves_unvoiced_frames_alone():
    noise = np.random.default_rng(0).standard_normal(RATE).astype(np.float32)
    assert left_db(cancel(noise, 150), noise) == pytest.approx(0, abs=0.5)
    np.testing.assert_array_equal(cancel(noise, 0), noise)
    assert not cancel(np.zeros(RATE), 150).any()


@pytest.mark.parametrize(
    ("signal", "pitch", "message"),
    [
        (np.zeros((2, RATE)), 100, "shape"),
        (np.full(RATE, np.nan), 100, "finite"),
        (np.zeros(100), 100, "shorter than one frame"),
        (np.zeros(RATE), [100, 100], "each of 65 frames"),
        (np.zeros(RATE), 10, "50-1000 Hz"),
        (np.zeros(RATE), np.nan, "50-1000 Hz"),
    ],
)
def test_cancel_refuses_bad_input(signal, pitch, message):
    with pytest.raises(ValueError, match=message):
        cancel(signal, pitch)


def test_best_pitch_falls_between_candidates():
    peak = -(np.log(salience.PITCHES / 151.0) ** 2)
    assert salience.best_pitch(peak[None]) == pytest.approx(151.0)


def test_following_keeps_a_ridge_and_sinks_a_lone_peak():
    found = np.zeros((9, len(salience.PITCHES)))
    found[np.arange(9), 20 + 2 * np.arange(9)] = 1
    found[4, 90] = 2
    followed = salience.follow(found)[4]
    assert followed.argmax() == 28
    assert followed[28] == pytest.approx(1)


@pytest.mark.parametrize("pitch", [70, 120, 205, 400])
def test_one_voice(pitch):
    frames = middle(vowel(pitch))
    assert (frames["state"] == "V/U").all() and frames["usable"].all()
    np.testing.assert_allclose(frames["pitch1_hz"], pitch, rtol=0.005)
    assert not frames["pitch2_hz"].any()


@pytest.mark.parametrize("pitches", [(120, 205), (130, 100), (200, 240), (310, 90)])
def test_two_voices(pitches):
    frames = middle(vowel(pitches[0]) + vowel(pitches[1], 0.4))
    assert (frames["state"] == "V/V").all() and not frames["usable"].any()
    np.testing.assert_allclose(frames["pitch1_hz"], pitches[0], rtol=0.015)
    np.testing.assert_allclose(frames["pitch2_hz"], pitches[1], rtol=0.015)


def test_a_far_weaker_voice_does_not_count():
    assert (middle(vowel(120) + vowel(205, 0.005))["state"] == "V/U").all()


NOISE = np.random.default_rng(1).standard_normal(RATE)
NOT_VOICES = {
    "silence": 0 * TIME,
    "constant": 0 * TIME + 0.3,
    "step": 1.0 * (TIME > 0.5),
    "noise": NOISE,
    "rumble": np.convolve(NOISE, 0.98 ** np.arange(400), "same"),
    "noise after silence": np.r_[0 * TIME, NOISE],
    "beep": np.r_[0 * TIME, np.sin(2 * np.pi * 220 * TIME), 0 * TIME],
    **{f"{hz} Hz": np.sin(2 * np.pi * hz * TIME) for hz in (60, 220, 1000, 1400, 3900)},
}


@pytest.mark.parametrize("name", NOT_VOICES)
def test_what_is_not_a_voice(name):
    frames = analyze(NOT_VOICES[name], method="comb")
    assert (frames["state"] == "U/U").all() and not frames["usable"].any()
    assert np.isfinite(frames.drop(columns="state").to_numpy(float)).all()
    assert not frames[["pitch1_hz", "pitch2_hz", "p_usable"]].any(axis=None)


def test_one_frame_is_enough():
    assert len(analyze(vowel(200)[:480], method="comb")) == 1


@pytest.mark.parametrize(("gain", "offset"), [(-1, 0), (1e-5, 0), (32768, 0), (1, 0.2)])
def test_gain_polarity_and_offset_change_nothing(mixtures, gain, offset):
    signal = mixtures[1].signal
    before, after = (analyze(x, method="comb") for x in (signal, gain * signal + offset))
    pd.testing.assert_frame_equal(after, before, atol=0.01)


def test_blocks_and_batches_change_nothing(mixtures, monkeypatch):
    signal = np.concatenate([mixture.signal for mixture in mixtures[:3]])
    cut = analyze_stream(np.array_split(signal, 7), "comb", block_seconds=0.7)
    monkeypatch.setattr(comb, "BATCH", 47)
    pd.testing.assert_frame_equal(cut, analyze(signal, method="comb"), atol=0.02)


def test_another_rule_can_be_applied_to_the_table(mixtures):
    frames = analyze(mixtures[0].signal, method="comb")
    count = frames["state"].cat.codes
    np.testing.assert_array_equal(comb.count_voices(frames), count)
    never_both = replace(comb.RULE, both_db=np.inf)
    np.testing.assert_array_equal(comb.count_voices(frames, never_both), count.clip(upper=1))


def test_recall_on_the_bundled_speech(mixtures):
    assert scoring.recalls(scoring.compare(mixtures, "comb").states)["mean_recall"] > 80


def test_recall_reaches_the_voicing_papers(reference):
    mixtures = paper_mixtures(load_corpus(reference / "speech" / "librispeech" / "test"))
    assert scoring.recalls(scoring.compare(mixtures, "comb").states)["mean_recall"] >= 85.1


def test_explorers_take_any_sound():
    assert comb_explorer(vowel(120)[:4000]).packed != comb_explorer(np.zeros(4000)).packed
    assert notch_explorer(vowel(100)[:1600]).packed != notch_explorer(vowel(200)[:1600]).packed
    with pytest.raises(ValueError, match=r"0\.1 s of sound"):
        notch_explorer(np.zeros(RATE))
