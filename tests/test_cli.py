import gc
import io
import os
import shutil
import signal
import subprocess
import sys
import weakref
from argparse import Namespace
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
import soundfile
import soxr

from cochannel_lib import analyze, audio, export, mix
from cochannel_lib.cli.batch import STOPS, Batch, Outcome
from cochannel_lib.cli.console import say_row
from cochannel_lib.corpus import BUNDLED
from cochannel_lib.framing import RATE
from cochannel_lib.ledger import LEDGER

JUNE, CARLO = BUNDLED / "june-01.flac", BUNDLED / "carlo-01.flac"
MIXTURE = mix(audio.read(JUNE)[: 3 * RATE], audio.read(CARLO)[: 3 * RATE]).sum(axis=0)
OTHERS = (LEDGER, "summary.csv")


@pytest.fixture(autouse=True)
def in_a_folder_with_a_mixture(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("COCHANNEL_CORPUS", raising=False)
    audio.write("mix.wav", MIXTURE)


def python(*arguments, **options):
    return subprocess.Popen(
        [sys.executable, *arguments], text=True, stdout=-1, stderr=-1, **options
    )


def listen():
    """Undo what a shell does to a job in the background."""
    for stop in STOPS:
        signal.signal(stop, signal.SIG_DFL)


def results(pattern="*"):
    return sorted(path.name for path in Path("out").glob(pattern) if path.name not in OTHERS)


def test_help_loads_nothing_heavy():
    out, imports = python("-X", "importtime", "-m", "cochannel_lib", "--help").communicate()
    assert "analyze" in out and "argparse" in imports
    assert not [name for name in ("numpy", "pandas", "joblib", "tqdm") if name in imports]


def test_nothing_is_stored_in_the_users_home(tmp_path):
    (home := tmp_path / "home").mkdir()
    kept = {name: os.environ[name] for name in ("PYTHONPATH", "SYSTEMROOT") if name in os.environ}
    env = kept | dict.fromkeys(["HOME", "USERPROFILE", "LOCALAPPDATA", "TMPDIR"], str(home))
    process = python("-m", "cochannel_lib", "analyze", "mix.wav", env=env)
    assert "net: U/U" in process.communicate()[0]
    assert not list(home.iterdir())


def test_version(run):
    assert run("--version")[0].startswith("cochannel 0.")


class TestAnalyze:
    def test_the_frames_are_the_librarys(self, run):
        out, errors = run("analyze mix.wav")
        assert out.startswith("mix.wav: 3.0 s at 16 kHz, mono; net: U/U") and not errors
        expected = analyze("mix.wav")
        table = pd.read_csv("mix.frames.csv", dtype=expected.dtypes.to_dict())
        assert list(table)[:5] == ["time_s", "state", "p_usable", "usable", "p_cochannel"]
        pd.testing.assert_frame_equal(table, expected)
        assert "overlap" in set(pd.read_csv("mix.segments.csv")["label"])

    def test_every_output(self, run):
        options = "--threshold 0.1 --min-length 0.05 --max-gap 0.03 --labels usable"
        run(f"analyze mix.wav --out out --segments all --picture --usable-audio {options}")
        assert [name.removeprefix("mix.") for name in results()] == [
            *("frames.csv", "png", "segments.TextGrid", "segments.csv", "segments.rttm"),
            *("segments.txt", "usable.wav"),
        ]
        frames, segments = pd.read_csv("out/mix.frames.csv"), pd.read_csv("out/mix.segments.csv")
        assert frames["usable"].equals(frames["p_usable"] > 0.1)
        assert set(segments["label"]) == {"usable"}
        lengths = segments["end_s"] - segments["start_s"]
        assert lengths.min() >= 0.05
        assert (segments["start_s"] - segments["end_s"].shift()).min() > 0.03
        assert soundfile.info("out/mix.usable.wav").duration == pytest.approx(lengths.sum())

    def test_a_measure_of_the_users_own_needs_no_decisions(self):
        Path("mine.py").write_text("def peak(frame):\n    return abs(frame).max()\n")
        shutil.copy("mix.wav", "two.wav")
        options = ["--method=mine:peak", "--jobs=2", "--picture", "--out=out"]
        process = python("-m", "cochannel_lib", "analyze", "mix.wav", "two.wav", *options)
        assert (process.communicate()[1], process.returncode) == ("", 0)
        assert results("mix.*") == ["mix.frames.csv", "mix.png"]
        assert list(pd.read_csv("out/two.frames.csv")) == ["time_s", "score"]

    def test_silence_has_no_usable_audio(self, run):
        audio.write("quiet.wav", np.zeros(RATE))
        out, _ = run("analyze quiet.wav --segments all --picture --usable-audio")
        assert "U/U 100%" in out and soundfile.info("quiet.usable.wav").frames == 0

    def test_the_summary_tells_what_became_of_the_channels(self, run):
        first, second = audio.read(JUNE)[:40_000] / 2, audio.read(CARLO)[:40_000] / 2
        soundfile.write("wide.wav", np.c_[first + second, first - second], RATE)
        assert "of 2, as their average cancels" in run("analyze wide.wav")[0]
        out, warnings = run("analyze wide.wav --channel 2")
        assert "channel 2 of 2" in out and not warnings

    @pytest.mark.parametrize("jobs", [1, 2])
    def test_a_bad_file_gets_one_line_and_the_rest_go_on(self, jobs):
        Path("empty.wav").touch()
        audio.write("click.wav", MIXTURE[:100])
        files = ["empty.wav", "no\nsuch.wav", "click.wav", "mix.wav"]
        process = python("-m", "cochannel_lib", "analyze", *files, "--out=out", f"--jobs={jobs}")
        out, errors = process.communicate()
        named = [line.split(": ")[1] for line in errors.splitlines()]
        assert (process.returncode, named) == (1, ["empty.wav", r"no\nsuch.wav", "click.wav"])
        assert out.endswith(f"1 of 4 files done -> {Path('out/summary.csv')}\n")
        assert results() == ["mix.frames.csv", "mix.segments.csv"]

    def test_folders_wildcards_and_repeats(self, run):
        audio.write("in/deep/Réunion du 2 mai.WAV", MIXTURE[:RATE])
        Path("in/notes.txt").touch()
        run("analyze in mi*.wav ./mix.wav in/../mix.wav --out out")
        assert results("*.frames.csv") == ["Réunion du 2 mai.frames.csv", "mix.frames.csv"]

    def test_a_later_run_replaces_only_its_own_results(self, run):
        audio.write("day2/mix.wav", MIXTURE[:RATE])
        for path in ("mix.wav", "day2/mix.wav", "day2/mix.wav mix.wav"):
            run(f"analyze {path} --out out")
        lengths = {name: len(pd.read_csv(f"out/{name}")) for name in results("*.frames.csv")}
        assert lengths == {"mix.frames.csv": 199, "day2-mix.frames.csv": 65}

    def test_an_interruption_leaves_nothing_unfinished(self, run, monkeypatch):
        def interrupt(*_, **__):
            raise KeyboardInterrupt

        monkeypatch.setattr(export, "write_rttm", interrupt)
        assert "interrupted" in run("analyze mix.wav --out out --segments rttm", status=130)[1][0]
        assert results() == []

    @pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
    @pytest.mark.parametrize(("stop", "jobs"), [("SIGTERM", 1), ("SIGHUP", 1), ("SIGINT", 2)])
    def test_being_stopped_keeps_the_finished_files_and_nothing_else(self, stop, jobs):
        audio.write("long.wav", np.tile(MIXTURE, 400))
        command = ["analyze", "mix.wav", "long.wav", "--out=out", f"--jobs={jobs}"]
        process = python("-m", "cochannel_lib", *command, start_new_session=True, preexec_fn=listen)
        process.stdout.readline()
        os.killpg(process.pid, getattr(signal, stop))  # as a terminal does, to the workers too
        assert len(process.communicate()[1].splitlines()) == 1
        assert (process.returncode, results()) == (130, ["mix.frames.csv", "mix.segments.csv"])
        assert len(pd.read_csv("out/summary.csv")) == 1

    @pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a full device")
    def test_a_full_standard_output_gets_one_line(self):
        with Path("/dev/full").open("w") as full:
            command = [sys.executable, "-m", "cochannel_lib", "analyze", "mix.wav"]
            done = subprocess.run(command, stdout=full, stderr=-1, text=True)
        (error,) = done.stderr.splitlines()
        assert done.returncode == 1 and "standard output: no space left" in error

    @pytest.mark.parametrize("command", ["analyze mix.wav", "mix mix.wav mix.wav --out a.wav"])
    @pytest.mark.parametrize("lack", [MemoryError(), RuntimeError("MatMul node: std::bad_alloc")])
    def test_running_out_of_memory_gets_one_line(self, run, monkeypatch, command, lack):
        monkeypatch.setattr(audio.Converter, "convert", Mock(side_effect=lack))
        (error,) = run(command, status=1)[1]
        assert "not enough memory" in error

    def test_tpm_needs_no_folder_to_keep_its_compiled_code_in(self):
        # Numba is left with one place for its cache, and that is not a folder.
        env = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator"}
        env |= {"NUMBA_CACHE_DIR": "mix.wav/cache"}
        process = python("-c", "import cochannel_lib.voicing.tpm_kernel", env=os.environ | env)
        assert (process.communicate()[1], process.returncode) == ("", 0)


def test_a_batch_frees_each_files_garbage():
    class Decoder:
        pass

    def job(path):
        decoder = Decoder()
        decoder.itself = decoder
        alive.add(decoder)
        return Outcome(str(len(alive)))

    alive = weakref.WeakSet()
    gc.disable()
    try:
        batch = Batch(Namespace(files=[Path(str(k)) for k in range(5)], jobs=1))
        assert [outcome.line for _, outcome in batch.run(job)] == ["1"] * 5
    finally:
        gc.enable()


def test_printed_csv_is_utf_8_on_every_system(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252", "backslashreplace"))
    say_row(["会议.wav", "=Zoë", -0.5])
    assert sys.stdout.buffer.getvalue().decode().strip() == "会议.wav,'=Zoë,-0.5"


@pytest.mark.parametrize(
    ("command", "status", "cause"),
    [
        ("", 2, "COMMAND"),
        ("analyze mix.wav --method best", 2, "tpm-lowpass"),
        ("analyze mix.wav --method no_such:thing", 1, "no_such"),
        ("analyze mix.wav --jobs 0", 2, "1 or more"),
        ("analyze mix.wav --channel 0", 2, "1 or more"),
        ("analyze mix.wav --threshold 1.5", 2, "from 0 to 1"),
        ("analyze mix.wav --min-length nan", 2, "0 or more"),
        ("analyze mix.wav --segments xml", 2, "choose from csv"),
        ("analyze mix.wav --channel 2", 1, "mix.wav: there is no channel 2"),
        ("analyze mix.wav --out mix.wav/out", 1, "choose a writable folder"),
        ("analyze mix.wav --method sapvr --labels overlap", 1, "needs p_cochannel"),
        ("analyze nothing", 1, "nothing: it has no audio files"),
        ("mix mix.wav mix.wav --out a.wav --tir 200", 2, "from -100 to 100"),
        ("mix mix.wav mix.wav --out nothing/../mix.wav", 1, "would replace an input"),
        ("mix mix.wav mix.wav --out nothing", 1, "end it in .wav"),
        ("evaluate nothing", 1, "no audio files"),
        ("evaluate --mixtures 0", 2, "from 1"),
        ("identify mix.wav --enrol nothing", 1, "nothing"),
    ],
)
def test_a_mistake_gets_one_line(run, command, status, cause):
    Path("nothing").mkdir()
    (error,) = run(command, status=status)[1]
    assert cause in error
    assert sorted(path.name for path in Path().iterdir()) == ["mix.wav", "nothing"]


class TestMix:
    def test_the_sources_are_at_the_tir_and_sum_to_the_mixture(self, run):
        run("mix --tir -6 --trim --sources --out new/a.flac", JUNE, CARLO)
        both, first, second = (audio.read(f"new/a{r}.flac") for r in ("", ".target", ".interferer"))
        assert 20 * np.log10(first.std() / second.std()) == pytest.approx(-6, abs=0.01)
        assert np.abs(first + second - both).max() < 1e-4
        assert len(both) == min(len(audio.read(JUNE)), len(audio.read(CARLO)))

    def test_the_longer_talker_is_kept_whole(self, run):
        run("mix --out a.wav mix.wav", JUNE)
        assert len(audio.read("a.wav")) == len(audio.read(JUNE))

    def test_a_silent_talker(self, run):
        audio.write("quiet.wav", np.zeros(RATE))
        (error,) = run("mix mix.wav quiet.wav --out a.wav", status=1)[1]
        assert "quiet.wav: the interferer is silent" in error


def test_evaluate_needs_no_praat(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "parselmouth", None)
    out, _ = run("evaluate --method sapvr --mixtures 2 --format csv")
    table = pd.read_csv(io.StringIO(out)).query("pairs == 'all'")
    assert table["figure"].tolist() == ["hits", "false_alarms", "eer"]
    assert (table["low"] <= table["value"]).all() and (table["value"] <= table["high"]).all()


class TestSeparate:
    def test_the_talkers_line_up_with_the_input(self, run):
        samples = soxr.resample(MIXTURE, RATE, 44100)[:-7]
        audio.write("cd.wav", samples, sr=44100)
        run("separate cd.wav --out out")
        (first, rate), (second, _) = (soundfile.read(f"out/cd.talker{k}.wav") for k in (1, 2))
        assert (rate, len(first), len(second)) == (44100, len(samples), len(samples))
        assert np.std(first + second - samples) < 0.01 * samples.std()

    def test_no_track_replaces_a_file_of_the_users(self, run):
        shutil.copy("mix.wav", "mix.talker1.wav")
        for _ in range(2):
            assert "2 of 2 files done" in run("separate .")[0]
        assert Path("mix.talker1.wav").read_bytes() == Path("mix.wav").read_bytes()
        assert Path("mix-2.talker1.wav").exists()
