from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cochannel_lib import audio
from cochannel_lib.corpus import BUNDLED, Utterance, load_corpus
from cochannel_lib.mixing import Mixture, mix, mix_utterances, paper_mixtures, report_mixtures

CORPUS = load_corpus(BUNDLED)
NOISE = np.random.default_rng(0).standard_normal(1000)


@given(tir_db=st.floats(-100, 100), gain=st.floats(1e-6, 1e6), offset=st.floats(-10, 10))
def test_the_tir_is_met_and_nothing_clips(mixtures, tir_db, gain, offset):
    target, interferer = mixtures[0].sources.astype(float)
    sources = mix(gain * (target + offset), interferer, tir_db=tir_db)
    assert 20 * np.log10(sources[0].std() / sources[1].std()) == pytest.approx(tir_db, abs=0.001)
    assert np.corrcoef(sources[0], target)[0, 1] == pytest.approx(1)
    assert max(np.abs(sources).max(), np.abs(sources.sum(axis=0)).max()) < 1


def test_sources_that_cancel_do_not_clip():
    assert np.abs(mix(NOISE, -NOISE)).max() < 1


def test_the_shorter_talker_is_levelled_before_silence_is_added():
    sources = mix(NOISE, NOISE[:100])
    assert sources[1, :100].std() == pytest.approx(sources[0].std())
    assert not sources[1, 100:].any()


@pytest.mark.parametrize(
    ("interferer", "tir_db", "cause"),
    [
        (np.zeros(100), 0, "interferer is silent"),
        (np.ones(100), 0, "interferer is silent"),
        ([], 0, "interferer is silent"),
        ([0, np.nan], 0, "NaN"),
        (np.ones((2, 5)), 0, r"\(2, 5\)"),
        (NOISE, 101, "TIR"),
        (NOISE, np.nan, "TIR"),
    ],
)
def test_what_cannot_be_mixed(interferer, tir_db, cause):
    with pytest.raises(ValueError, match=cause):
        mix(NOISE, interferer, tir_db=tir_db)


def test_a_silent_file_is_named(tmp_path):
    audio.write(tmp_path / "quiet.wav", np.zeros(8000))
    with pytest.raises(ValueError, match=r"quiet\.wav.* silent"):
        mix_utterances(CORPUS[0], Utterance(tmp_path / "quiet.wav", "quiet", "F"))


def test_voicing_is_cut_where_the_signal_is():
    mixture = mix_utterances(CORPUS[0], CORPUS[-1], seconds=1, rng=np.random.default_rng(0))
    for utterance, source, voiced in zip(
        mixture.utterances, mixture.sources, mixture.voicing, strict=True
    ):
        start = np.correlate(utterance.read(), source).argmax()
        assert start > 0
        assert np.array_equal(voiced, utterance.voicing()[start : start + len(source)])


def test_the_papers_sixty_mixtures():
    mixtures = paper_mixtures(CORPUS)
    assert Counter(mixture.kind for mixture in mixtures) == {"FF": 20, "MF": 20, "MM": 20}
    for mixture in mixtures:
        assert mixture.utterances[0].speaker != mixture.utterances[1].speaker
        assert np.array_equal(mixture.signal, mixture.sources[0] + mixture.sources[1])


def test_the_seed_decides_the_mixtures():
    first, again, other = (paper_mixtures(CORPUS, count=1, seed=seed)[0] for seed in (1, 1, 2))
    assert np.array_equal(first.signal, again.signal)
    assert not np.array_equal(first.signal, other.signal)


def test_the_report_has_one_male_target():
    pairs = [mixture.utterances for mixture in report_mixtures(CORPUS)]
    (target,) = {pair[0] for pair in pairs}
    assert target.sex == "M"
    assert target.speaker not in {pair[1].speaker for pair in pairs}


def test_kinds_that_a_corpus_lacks_are_left_out():
    couple = [one for one in CORPUS if one.speaker in ("awb", "slt")]
    assert [mixture.kind for mixture in paper_mixtures(couple, count=2)] == ["MF", "MF"]
    assert len(report_mixtures(couple)) == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"corpus": CORPUS[:1]}, "two speakers"),
        ({"count": 0}, "at least 1"),
        ({"seconds": 0}, "last"),
    ],
)
def test_impossible_sets(options, cause):
    with pytest.raises(ValueError, match=cause):
        paper_mixtures(**{"corpus": CORPUS} | options)


def test_the_background_is_that_of_the_noisier_talker():
    sources = np.repeat([[1, 0.001], [1, 0.01]], 16_000, axis=1)
    mixture = Mixture(sources, sources > 0.5, ())
    assert mixture.background_db == pytest.approx(-37, abs=0.1)  # -40 dB, against half the power
