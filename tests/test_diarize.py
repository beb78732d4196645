import numpy as np
import pandas as pd
import pytest
import soundfile
import soxr

from cochannel_lib import RATE, audio, conditions, converse, diarize, mix
from cochannel_lib.systems import lanes, models, quality, tape
from cochannel_lib.systems.cluster import Clustering, at_once
from cochannel_lib.systems.diarize import listen
from cochannel_lib.systems.phrases import LONGEST, Phrases, find_cuts
from cochannel_lib.systems.separate import separate

NO_SPEECH = {
    "silence": np.zeros(RATE),
    "constant": np.ones(RATE),
    "tone": np.sin(2 * np.pi * 200 * np.arange(RATE) / RATE),
    "noise": np.random.default_rng(0).standard_normal(3 * RATE) / 10,
}


@pytest.fixture(scope="module")
def speech(clips):
    """Each speaker's clips, with a pause after each."""
    padded = {name: [np.pad(one.read(), (0, 6400)) for one in own] for name, own in clips.items()}
    return {name: np.concatenate(own) for name, own in padded.items()}


@pytest.fixture(scope="module")
def talk(speech):
    """Two men, who interrupt each other."""
    cast = {name: speech[name] for name in ("carlo", "librivox")}
    return converse(cast, seconds=20, interrupt=0.8)


@pytest.fixture(scope="module")
def trio(speech):
    return converse({name: speech[name] for name in ("carlo", "june", "librivox")}, seconds=30)


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def gains(tracks, sources):
    """Each source's gain in SI-SDR, in the track that is best for it."""
    before = quality.si_sdr(sources.sum(axis=0), sources)
    return quality.si_sdr(tracks[:, None], sources).max(axis=0) - before


def made_phrases(voices, *, noise=0.08, seconds=1.6):
    """One lane of phrases with pauses between them; each voice is a direction."""
    rng = np.random.default_rng(0)
    prints = np.eye(128)[voices] + rng.normal(0, noise, (len(voices), 128))
    first = np.arange(len(voices)) * 400
    units = prints / np.linalg.norm(prints, axis=1, keepdims=True)
    after = first + int(seconds * tape.STEPS_PER_S)
    return Phrases(0 * first, first, after, np.ones(len(first)), units), np.zeros(after[-1], bool)


class TestParts:
    def test_a_tape_reads_the_same_from_the_disk(self, monkeypatch):
        monkeypatch.setattr(tape, "_IN_MEMORY", 4096)
        signal, kept = np.arange(5000, dtype="f4"), tape.Tape()
        list(kept.record(np.array_split(signal, 7)))
        kept.write(30, [1.0])
        np.testing.assert_array_equal(
            kept.read(0, 32), np.r_[signal, np.zeros(2680), 1, np.zeros(511)]
        )

    def test_the_separator_runs_only_around_overlap_in_windows_that_share_a_seam(self):
        assert lanes.plan_windows(np.zeros(1000)) == []
        first, after = np.array(lanes.plan_windows(np.repeat([0, 1, 0], [500, 2000, 500]))).T
        assert 400 < first[0] < 500 and 2500 < after[-1] < 2600
        assert (after - first <= lanes.WINDOW).all() and (
            after[:-1] - first[1:] == lanes.SEAM
        ).all()

    def test_speech_without_a_pause_is_still_cut(self):
        assert np.diff(find_cuts(np.ones(1000))).max() <= LONGEST
        assert find_cuts(np.ones(3)) == [0, 3]

    def test_phrases_at_once_are_paired(self):
        first, after = np.array([[0, 125, 0, 250], [125, 250, 175, 300]])
        pairs, seconds = at_once(Phrases(np.array([0, 0, 1, 1]), first, after, first, first))
        assert sorted(map(sorted, pairs.T.tolist())) == [[0, 2], [1, 2]]
        assert sorted(seconds) == [0.8, 2]

    @pytest.mark.parametrize(("talkers", "count"), [(1, 30), (2, 30), (7, 700)])
    def test_clustering_finds_made_up_voices(self, talkers, count):
        voices = np.random.default_rng(1).integers(talkers, size=count)
        found = Clustering().find_talkers(*made_phrases(voices))
        np.testing.assert_array_equal(pd.factorize(found)[0], pd.factorize(voices)[0])

    def test_clustering_gives_the_number_that_is_asked_for(self):
        phrases = made_phrases(np.arange(30) % 3)
        for count in (1, 2, 5):
            assert len(set(Clustering().find_talkers(*phrases, count, count))) == count

    def test_a_voiceprint_ignores_gain_polarity_and_offset_and_knows_its_voice(self, clips):
        prints = [[models.voiceprint(one.read()) for one in own[:4]] for own in clips.values()]
        others = np.sum(prints, axis=1) - np.array(prints)[:, 0]
        assert (np.array(prints)[:, 0] @ others.T).argmax(axis=1).tolist() == [0, 1, 2, 3]
        changed = models.voiceprint(0.01 - 0.1 * clips["allison"][0].read())
        assert prints[0][0] @ changed == pytest.approx(1, abs=1e-3)


class TestDiarize:
    def test_two_talkers_who_interrupt(self, talk):
        turns = diarize(talk.signal)
        assert turns["talker"].unique().tolist() == ["talker1", "talker2"]
        assert turns["start_s"].is_monotonic_increasing and turns["end_s"].max() <= 20
        assert quality.diarization_errors(talk.turns, turns)["der"] < 5

    JOINED = pytest.mark.xfail(strict=True, reason="one misplaced phrase joins two of the three")

    @pytest.mark.parametrize("condition", ["clean", pytest.param("telephone+ulaw", marks=JOINED)])
    def test_three_talkers_are_counted(self, trio, condition):
        turns = diarize(trio.under(condition).signal)
        assert turns["talker"].nunique() == 3
        assert quality.diarization_errors(trio.turns, turns)["der"] < 8

    @pytest.mark.xfail(strict=True, reason="two women from one studio have like voiceprints")
    def test_two_similar_women_are_two_talkers(self, clips):
        cast = {k: np.concatenate([one.read() for one in clips[k]]) for k in ("allison", "june")}
        assert diarize(converse(cast, seconds=20, interrupt=0.5).signal)["talker"].nunique() == 2

    def test_a_given_number_of_talkers_is_kept(self, trio):
        assert diarize(trio.signal, talkers=2)["talker"].nunique() == 2

    @pytest.mark.parametrize("condition", ["clean", "echo:15", "music:15", "room+noise:20"])
    def test_a_lone_talker_is_one_talker_and_comes_back_whole(self, speech, condition):
        heard = conditions.parse(condition)(speech["june"][: 10 * RATE], np.random.default_rng(0))
        first, second = separate(heard)
        np.testing.assert_allclose(first, heard, atol=1e-6)
        assert not second.any()

    @pytest.mark.parametrize("name", NO_SPEECH)
    def test_without_speech_there_are_no_turns_and_nothing_is_split(self, name):
        assert list(turns := diarize(NO_SPEECH[name])) == ["start_s", "end_s", "talker"]
        assert turns.empty and not separate(NO_SPEECH[name])[1].any()

    def test_bad_input_is_explained(self):
        tone = NO_SPEECH["tone"]
        calls = {
            "from 1 to 100; got 0": lambda: diarize(tone, talkers=0),
            "from 1 to 100; got 1.5": lambda: separate(tone, talkers=1.5),
            "a number or 'all'": lambda: separate(tone, talkers="some"),
            "shorter than one frame": lambda: separate(tone[:100]),
            "missing.wav: no such file": lambda: diarize("missing.wav"),
            "up to 30 s": lambda: models.split(np.zeros(31 * RATE)),
            "NaN": lambda: models.voiceprint(tone * np.nan),
        }
        for message, call in calls.items():
            with pytest.raises(ValueError, match=message):
                call()


class TestSeparate:
    def test_mixtures_gain_and_nothing_is_lost(self, mixtures):
        gained = []
        for mixture in mixtures:
            tracks = separate(mixture.signal)
            np.testing.assert_allclose(tracks.sum(axis=0), mixture.signal, atol=1e-6)
            gained.append(quality.separation_gain(tracks, mixture.sources))
        assert np.mean(gained) > 9

    def test_gain_polarity_and_offset_change_nothing(self, duet):
        changed = -100 * separate(0.001 - 0.01 * duet.signal).astype(float)
        # The offset is shared out with the rest of what is not a voice.
        assert (quality.si_sdr(np.diff(changed), np.diff(separate(duet.signal))) > 25).all()

    def test_talkers_do_not_swap_when_one_returns_after_a_pause(self, speech):
        sources = mix(*(np.resize(speech[name], 40 * RATE) for name in ("june", "librivox")))
        sources[0, 16 * RATE : 24 * RATE] = 0
        tracks = quality.match(separate(sources.sum(axis=0)), sources)
        pieces, true = (x[1].reshape(-1, 8 * RATE) for x in (tracks, sources))
        assert (quality.si_sdr(pieces, true) > 8).all()

    def test_talkers_who_never_overlap_get_their_own_original_sound(self, trio):
        tracks = separate(trio.signal, talkers="all")
        assert len(tracks) == 3 and (gains(tracks, trio.sources) > 20).all()
        assert (tracks == trio.signal).any(axis=0).mean() > 0.95
        assert len(separate(trio.signal)) == 2

    def test_gain_and_polarity_change_no_sample(self, duet):
        changed = separate(-0.01 * duet.signal)[1]
        np.testing.assert_allclose(-100 * changed, separate(duet.signal)[1], atol=2e-3)

    def test_a_single_talker_comes_back_whole(self, clips):
        for own in clips.values():
            alone = np.concatenate([one.read() for one in own[:3]])
            first, second = separate(alone)
            np.testing.assert_array_equal(first, alone)
            assert not second.any()

    def test_one_frame_is_enough(self, duet):
        assert separate(duet.signal[8000:8480]).shape == (2, 480)


class TestChannels:
    def test_a_talker_on_each_channel_comes_back_untouched(self, talk, run):
        columns = soxr.resample(talk.sources.T, RATE, 44100)
        soundfile.write("call.wav", columns, 44100, "FLOAT")
        out, _ = run("separate call.wav --out out")
        assert "separate channels; 2 talkers" in out
        tracks = np.array([soundfile.read(f"out/call.talker{k}.wav")[0] for k in (1, 2)])
        np.testing.assert_allclose(tracks, columns.T / 2, atol=1e-4)

    def test_copies_a_silent_channel_and_a_faint_leak_do_not_count_as_talkers(self, talk):
        a, b = talk.sources
        soundfile.write("obs.wav", np.transpose([a, -a, 0 * a, b + a / 30]), RATE)
        found = listen(audio.Recording("obs.wav"))
        assert found.mixer.shape == (2, 4) and found.count == 2
        assert quality.diarization_errors(talk.turns, found.turns())["der"] < 5

    def test_a_channel_may_hold_two_talkers(self, trio):
        soundfile.write("three.wav", np.transpose([trio.sources[0], sum(trio.sources[1:])]), RATE)
        assert diarize("three.wav")["talker"].nunique() == 3

    def test_talkers_who_are_in_both_channels_are_not_apart(self, trio):
        a, b, c = trio.sources
        for columns in ([a + b / 2, b + a / 2], [a + c / 2, b + c / 2], [a + b, b]):
            soundfile.write("panned.wav", np.transpose(columns), RATE)
            assert listen(audio.Recording("panned.wav"), talkers=2).mixer is None


class TestCommands:
    def test_tracks_keep_the_whole_band_and_add_up(self, talk, run):
        samples = soxr.resample(talk.signal[: 12 * RATE], RATE, 44100)[:-7]
        samples += np.sin(2 * np.pi * 12_000 * np.arange(len(samples)) / 44100).astype("f4") / 1000
        soundfile.write("cd.wav", samples, 44100, "FLOAT")
        assert "2 talkers" in run("separate cd.wav --out out")[0]
        tracks, rates = zip(*(soundfile.read(f"out/cd.talker{k}.wav") for k in (1, 2)), strict=True)
        assert rates == (44100, 44100)
        np.testing.assert_allclose(sum(tracks), samples, atol=1e-4)
        narrow = soxr.resample(np.transpose(tracks), 44100, RATE).T
        assert (gains(narrow, talk.sources[:, : narrow.shape[1]]) > 10).all()

    def test_every_format_has_the_same_turns(self, trio, run):
        audio.write("three.flac", trio.signal)
        run("diarize three.flac --out out --segments all --picture")
        turns = diarize("three.flac").astype({"talker": str})
        pd.testing.assert_frame_equal(pd.read_csv("out/three.turns.csv"), turns)
        labels = pd.read_csv("out/three.turns.txt", sep="\t", names=list(turns))
        pd.testing.assert_frame_equal(labels, turns)
        rttm = pd.read_csv("out/three.turns.rttm", sep=" ", header=None)
        np.testing.assert_allclose(rttm[3] + rttm[4], turns["end_s"], atol=1e-3)
        assert rttm[7].tolist() == turns["talker"].tolist()
        with open("out/three.turns.TextGrid") as grid, open("out/three.turns.png", "rb") as png:  # noqa: PTH123
            assert grid.read().count("IntervalTier") == 3 and png.read(4) == b"\x89PNG"

    def test_the_summary_finds_a_second_voice_that_comes_afterwards(self, speech, run):
        for name, own in speech.items():
            audio.write(f"corpus/{name}.wav", own[: 10 * RATE])
        audio.write(
            "corpus/two.wav", np.r_[speech["june"][: 8 * RATE], speech["carlo"][: 4 * RATE]]
        )
        audio.write("corpus/quiet.wav", np.zeros(RATE))
        run("diarize corpus --out out")
        table = pd.read_csv("out/summary.csv").sort_values("second_voice", ascending=False)
        assert table["stem"].iloc[0] == "two" and table["talkers"].tolist() == [2, 1, 1, 1, 1, 0]
        assert table["length_s"].iloc[0] == 12 and table["usable_share"].iloc[0] > 0.3
        assert table["overlap_s"].max() < 0.5

    def test_a_recording_without_speech_is_one_track_and_an_empty_picture(self, run):
        audio.write("hiss.wav", NO_SPEECH["noise"])
        assert "0 talkers -> hiss.talker1.wav" in run("separate hiss.wav")[0]
        run("diarize hiss.wav --segments all --picture")
        assert pd.read_csv("hiss.turns.csv").empty
