"""Chapter 15's analyser, on the published page."""

import re

import numpy as np
import pandas as pd
import pytest
import soundfile
import soxr
from playwright.sync_api import expect
from publish import browser

from cochannel_lib import RATE, cli, export
from cochannel_lib.widgets.recorder import Recorder

CHAPTER = "notebooks/15-your-recording.html"


@pytest.fixture
def recorder(page, site):
    browser.load(page, f"{site}/{CHAPTER}")
    return page.locator(".cochannel-recorder")


def download(recorder, button):
    with recorder.page.expect_download() as started:
        recorder.get_by_role("button", name=button).click()
    return started.value.path()


def both_ways(recorder, file, *options):
    """The frames that the page offers for a file, and those that the command writes."""
    assert not cli.main(["analyze", str(file), "--out", str(file.parent), *options])
    theirs = pd.read_csv(file.with_suffix(".frames.csv"))
    return pd.read_csv(download(recorder, "Download frames")), theirs


def agreement(ours, theirs):
    return (ours[["state", "usable"]] == theirs[["state", "usable"]]).mean().min()


def test_it_agrees_with_the_command_across_blocks(recorder, mixtures, tmp_path):
    file = tmp_path / "<b>Zoë & co.wav"
    signal = np.resize(np.concatenate([mixture.signal for mixture in mixtures]), 65 * RATE)
    soundfile.write(file, signal + 0.05, RATE, "FLOAT")
    recorder.get_by_label("Audio file").set_input_files(file)
    ours, theirs = both_ways(recorder, file)
    theirs = theirs.drop(columns="p_cochannel")  # which Python derives from p_cochannel_raw
    assert list(ours) == list(theirs)
    assert set(ours["state"]) == {"U/U", "V/U", "V/V"}
    assert agreement(ours, theirs) > 0.999
    assert (ours.select_dtypes(float) - theirs.select_dtypes(float)).abs().max().max() < 0.002

    labels = pd.read_csv(download(recorder, "Download labels"), sep="\t", header=None)
    wanted = export.label_segments(ours)
    assert list(labels[2]) == list(wanted["label"])
    assert labels[[0, 1]].to_numpy() == pytest.approx(
        wanted[["start_s", "end_s"]].to_numpy(), abs=1e-6
    )

    expect(recorder.locator(".heading").last).to_have_text(file.name)
    recorder.get_by_role("slider").press("End")
    expect(recorder.get_by_role("img", name="Around the cursor")).to_contain_text("70")


def test_stereo_at_another_rate_does_not_cancel(recorder, mixtures, tmp_path):
    file = tmp_path / "stereo.flac"
    first, second = soxr.resample(mixtures[0].sources.T, RATE, 44_100).T
    soundfile.write(file, np.c_[first + second / 2, -first], 44_100)
    recorder.get_by_label("Audio file").set_input_files(file)
    expect(recorder).to_contain_text("polarity of channel 2 flipped")
    assert agreement(*both_ways(recorder, file)) > 0.97
    recorder.get_by_label("Channel", exact=True).select_option("Channel 2")
    expect(recorder).to_contain_text("Analysed stereo.flac, channel 2.")
    assert agreement(*both_ways(recorder, file, "--channel", "2")) > 0.97


def test_bad_files_are_explained_and_silence_is_not_usable(recorder, tmp_path):
    (tmp_path / "empty.wav").touch()
    (tmp_path / "notes.wav").write_text("These are not samples.")
    soundfile.write(tmp_path / "click.wav", np.zeros(100), RATE)
    soundfile.write(
        tmp_path / "long.flac", np.zeros((60 * Recorder.MAX_MINUTES + 1) * 8000, "i2"), 8000
    )
    soundfile.write(tmp_path / "silence.wav", np.zeros(RATE), RATE)
    causes = {
        "empty.wav": "the file is empty",
        "notes.wav": "this browser cannot read it",
        "click.wav": "it is shorter than one frame",
        "long.flac": f"this page takes up to {Recorder.MAX_MINUTES} minutes",
    }
    for name, cause in causes.items():
        recorder.get_by_label("Audio file").set_input_files(tmp_path / name)
        expect(recorder.get_by_role("alert")).to_contain_text(f"{name}: {cause}")

    drop = """(box, bytes) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([new Uint8Array(bytes)], "silence.wav"));
        box.dispatchEvent(new DragEvent("drop", {dataTransfer}));
    }"""
    recorder.evaluate(drop, list((tmp_path / "silence.wav").read_bytes()))
    expect(recorder).to_contain_text("100% U/U")
    expect(recorder).to_contain_text("in 0 segments")
    expect(recorder.get_by_role("alert")).to_have_count(0)


def test_the_microphone(page, recorder):
    recorder.get_by_role("button", name="Record", exact=True).click()
    expect(recorder.get_by_role("alert")).to_contain_text("microphone is not available")

    page.context.grant_permissions(["microphone"])
    sent = []
    page.on("request", lambda request: request.method != "GET" and sent.append(request.url))
    recorder.get_by_role("button", name="Record", exact=True).click()
    expect(recorder).to_contain_text(re.compile("Recording: [2-9] s"))
    recorder.get_by_role("button", name="Stop recording").click()
    assert pd.read_csv(download(recorder, "Download frames"))["time_s"].max() > 1
    assert not sent


def test_it_works_from_disk(page, book):
    browser.load(page, book / CHAPTER)
    page.get_by_role("button", name="Try an example").click()
    frames = pd.read_csv(download(page.locator(".cochannel-recorder"), "Download frames"))
    assert frames["state"].nunique() > 1
