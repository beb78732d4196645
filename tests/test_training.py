"""Each model trains for a few steps, and its file holds what was trained."""

import sys
from argparse import Namespace
from importlib import import_module
from itertools import count, islice

import numpy as np
import pytest

from cochannel_lib import RATE, analyze, audio, load_corpus
from cochannel_lib.corpus import BUNDLED
from cochannel_lib.runtime import MODELS, session
from cochannel_lib.voicing import net

torch = pytest.importorskip("torch", reason="training needs the train extra")
pytest.importorskip("parselmouth", reason="training needs the train extra")

from train import export, loop, voices  # noqa: E402
from train.net.features import Features  # noqa: E402
from train.net.scenes import Stage  # noqa: E402
from train.net.surroundings import ECHO_FEATURES  # noqa: E402

SPEECH = audio.read(load_corpus()[0].path)[: 64 * 256]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Make a corpus of two speakers to train on and two to validate on, and some sounds."""
    folder = tmp_path_factory.mktemp("training")
    names = []
    for part in (False, True):
        names += islice((str(k) for k in count(1) if voices.is_validation(str(k)) == part), 2)
    for kind in ("speech", "rooms", "noise", "music"):
        (folder / kind).mkdir()
    (folder / "speech/speakers.csv").write_text(
        "\n".join(["speaker,sex", *(f"{k},F" for k in names)])
    )
    for name, speaker in zip(names, ("allison", "carlo", "june", "ivrvoice"), strict=True):
        own = [one.read() for one in load_corpus() if one.speaker == speaker]
        audio.write(folder / f"speech/{name}-1.wav", np.concatenate(own)[: 10 * RATE])
    hiss = np.random.default_rng(0).uniform(-0.5, 0.5, RATE // 2)
    for kind in ("rooms", "noise", "music"):
        audio.write(folder / kind / "a.wav", hiss * np.logspace(0, -3, len(hiss)))
    return folder


def train(monkeypatch, folder, model, *options):
    out = folder / f"{model}.onnx"
    arguments = [folder / "speech", "--out", out, "--work", folder / "work", *options]
    monkeypatch.setattr(sys, "argv", [model, *map(str, arguments)])
    import_module(f"train.{model}.__main__").main()
    return out


def run(path):
    return session.__wrapped__(path).run(None, {"samples": SPEECH})


def test_net_trains_from_nothing(monkeypatch, folder):
    monkeypatch.setattr("train.net.__main__.VALIDATION_PAIRS", 3)
    path = train(monkeypatch, folder, "net", "--steps", 2, "--batch", 2)
    frames = analyze(SPEECH, method=net.as_method(path))
    assert list(frames) == list(analyze(SPEECH))
    assert frames["p_speech"].between(0, 1).all()


def test_the_shipped_net_is_what_the_export_makes_of_its_weights(tmp_path):
    script = import_module("train.net.__main__")
    model = script.Shipped(script.Network())
    export.load_weights(model.network, net.MODEL, "network.")
    for name in ("state_weights", "usable_threshold"):
        model.get_buffer(name).copy_(export.read_weights(net.MODEL, "")[name])
    script.save(model, tmp_path / "net.onnx")
    for again, shipped in zip(run(tmp_path / "net.onnx"), run(net.MODEL), strict=True):
        assert again == pytest.approx(shipped, abs=1e-5)


def test_a_net_with_other_layers_is_refused_as_a_start():
    script = import_module("train.net.__main__")
    with pytest.raises(SystemExit, match="has other layers"):
        export.load_weights(script.Network(), MODELS / "voiceprint.onnx", "network.")


def test_the_echo_cue_tells_an_echo_from_a_second_talker():
    first, second = (
        audio.read(BUNDLED / f"{name}-01.flac")[: 3 * RATE] for name in ("june", "carlo")
    )
    others = [np.roll(first, 3000), second * first.std() / second.std()]
    *_, slow = Features()(torch.tensor(first + 0.3 * np.array(others)))
    echo, talker = slow[:, -ECHO_FEATURES].median(dim=1).values
    assert echo > talker + 2


@pytest.mark.parametrize(("model", "batch"), [("separator", 1), ("voiceprint", 4)])
def test_a_step_from_the_shipped_weights_moves_them_a_little(monkeypatch, folder, model, batch):
    shipped = MODELS / f"{model}.onnx"
    options = ["--start", shipped, "--sounds", folder, "--steps", 1, "--batch", batch]
    path = train(monkeypatch, folder, model, *options)
    assert [x.shape for x in run(path)] == [x.shape for x in run(shipped)]
    before, after = (export.read_weights(one, "model.") for one in (shipped, path))
    name = {"separator": "last.weight", "voiceprint": "weigh.0.weight"}[model]
    assert 0 < (after[name] - before[name]).abs().max() < 0.01 * before[name].abs().max()


def test_the_loop_learns_and_goes_on_from_its_checkpoint(monkeypatch, tmp_path):
    monkeypatch.setattr(loop, "CHECKPOINT_STEPS", 100)
    target = torch.eye(4, 3, device=loop.DEVICE)

    def fitted(name, stop_at=None):
        torch.manual_seed(0)
        model, begun = torch.nn.Linear(3, 4), []

        def losses(first):
            begun.append(first)
            for _ in range(first, stop_at or 200):
                yield (model.weight - target).square().sum() + model.bias.square().sum()

        options = Namespace(steps=200, checkpoint=tmp_path / name)
        loop.fit(model, losses, lambda _, x: x.ndim == 2, loop.Rates(0.05, 0.05, 0), options)
        return begun[0], model.weight.detach()

    _, whole = fitted("whole.pt")
    assert torch.allclose(whole, target.cpu(), atol=0.01)
    fitted("stopped.pt", stop_at=150)
    first, resumed = fitted("stopped.pt")
    assert first == 100
    assert torch.equal(resumed, whole)


def test_a_scene_is_labelled_where_its_talkers_are(folder):
    sources = voices.list_sources([folder / "speech"], validation=False)
    assert not any(voices.is_validation(one.speaker) for one in sources)
    cast = [voices.load_voice(one, folder) for one in sources]
    stage, rng = Stage(cast, voices.load_sounds(folder), 600), np.random.default_rng(0)
    scenes = [stage.draw(rng, 0.9) for _ in range(60)]
    assert all(one.signal.shape == (3 * RATE,) and np.isfinite(one.signal).all() for one in scenes)
    power = np.array([voices.STEPS.power(one.sources) for one in scenes])
    talking, pitch = (
        np.array([getattr(one, part) for one in scenes]) for part in ("talking", "pitch")
    )
    assert power[talking].sum() > 0.99 * power.sum()
    assert power[pitch > 0].sum() > 0.85 * power.sum()
    assert np.mean(power[pitch > 0] > 0) > 0.99
    assert 0.3 < talking.all(axis=1).mean() < 0.7


def test_too_few_speakers_are_refused(tmp_path):
    (tmp_path / "speakers.csv").write_text("speaker,sex\na,F\n")
    audio.write(tmp_path / "a-1.wav", SPEECH)
    with pytest.raises(SystemExit, match="supply more speakers"):
        voices.list_sources([tmp_path], validation=False)
