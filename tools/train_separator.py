"""Train the two networks of `separate` and write their ONNX files.

    python tools/train_separator.py LIBRISPEECH_FOLDER

They learn from the pitches that the shipped `net` finds, errors included, so train `net` first.
A run that is stopped goes on from its checkpoints in _train/.
"""

import argparse
import gc
import hashlib
import pickle
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn
from torch.nn import functional
from tqdm import trange
from training.muon import Muon
from training.scenes import Scene, make_scene
from training.separator import Grouper, Masker, talker_odds, voice_odds
from training.voices import STEP, WORK, Voice, load_voices, split_speakers

from cochannel_lib import RATE
from cochannel_lib.runtime import MODELS
from cochannel_lib.systems import grouping, spectra
from cochannel_lib.systems.tracks import Tracks, cut_fragments, describe, find_tracks
from cochannel_lib.voicing import net

SAMPLES = 5 * RATE
PLOTS = {"overlap": 0.7, "turns": 0.24, "alone": 0.06}


@dataclass(frozen=True)
class Lesson:
    """What `net` found in one scene. `fragments` also has the true ``talker`` and a ``weight``."""

    number: int
    tracks: Tracks
    fragments: pd.DataFrame
    glimpses: dict[str, np.ndarray]


def plain_scene(voices: list[Voice], rng: np.random.Generator) -> Scene:
    """Overlap two voices as they were recorded, with no added colouring to tell them apart by."""
    steps = SAMPLES // STEP
    long_enough = [voice for voice in voices if len(voice.pitch) >= steps]
    sources, pitch, talking = [], [], []
    for index in rng.choice(len(long_enough), 2, replace=False):
        voice = long_enough[index]
        first = rng.integers(len(voice.pitch) - steps + 1)
        sources.append(voice.signal[first * STEP :][:SAMPLES] * 10 ** float(rng.normal(0, 0.08)))
        pitch.append(voice.pitch[first:][:steps])
        talking.append(voice.talking[first:][:steps])
    return Scene(sources[0] + sources[1], *map(np.array, (sources, pitch, talking)))


class Stage:
    """Numbered scenes, cheaper to make again than to keep. Most have talkers of like pitch."""

    def __init__(self, voices: list[Voice], seed: int) -> None:
        self.voices = sorted(voices, key=lambda voice: np.median(voice.pitch[voice.pitch > 0]))
        self.seed = seed

    def scene(self, number: int) -> Scene:
        """Make the scene with this number."""
        rng = np.random.default_rng([self.seed, number])
        cast = round(len(self.voices) * rng.choice([0.25, 0.4, 1]))
        first = np.clip(rng.integers(len(self.voices)) - cast // 2, 0, len(self.voices) - cast)
        voices = self.voices[first : first + cast]
        return make_scene(voices, rng, SAMPLES, PLOTS) if number % 2 else plain_scene(voices, rng)

    def lesson(self, number: int) -> Lesson | None:
        """Track a scene, and find whose each fragment is: by pitch, or failing that by level."""
        scene = self.scene(number)
        tracks, fragments = cut_fragments(find_tracks(scene.signal))
        if len(fragments) < 4:
            return None
        centres = (np.arange(len(tracks.pitch)) + 1) * spectra.HOP // STEP
        true = scene.pitch[:, centres, None] + 1e-3
        near = np.exp(-((12 * np.log2(true / (tracks.pitch + 1))) ** 2))
        level = spectra.STATE_FRAMES.power(scene.sources)[..., None] ** 0.25
        votes = np.pad(((near + 0.05) * level).cumsum(axis=1), ((0, 0), (1, 0), (0, 0)))
        column, first, after = fragments.to_numpy().T
        lead = np.diff(votes[:, after, column] - votes[:, first, column], axis=0)[0]
        labelled = fragments.assign(talker=(lead > 0).astype(int), weight=np.abs(lead) ** 0.7)
        glimpses = grouping.glimpse(*spectra.cut_levelled(scene.signal), tracks, fragments)
        glimpses["bands"] = glimpses["bands"].astype(np.float16)
        return Lesson(number, tracks, labelled, glimpses)


def grouping_loss(grouper: Grouper, lessons: list[Lesson], rng: np.random.Generator) -> Tensor:
    """Measure how well each fragment's talker is foretold from earlier and distant ones."""
    rows = [
        lesson.glimpses | {name: lesson.fragments[name].to_numpy() for name in ("talker", "weight")}
        for lesson in lessons
    ]
    bands, notes, spans, talker, weight = (
        nn.utils.rnn.pad_sequence([torch.tensor(row[name]) for row in rows], True).float()
        for name in rows[0]
    )
    # Another microphone and level for each scene, so that no speaker's own can be memorised.
    colour = torch.from_numpy(rng.normal(0, 0.2, (len(rows), 1, 6))).float()
    bands[..., :64] += functional.interpolate(colour, 64, mode="linear")[:, None]
    with torch.autocast("cpu", torch.bfloat16):
        voice, precision, links = grouper(bands, notes, spans)
    distant = ((spans[:, :, None, 0] - spans[:, None, :, 0]).abs() > 40) & (weight[:, None] > 0)
    odds = (
        talker_odds(voice, precision, links, talker),
        voice_odds(voice, precision, talker, distant),
    )
    losses = (functional.binary_cross_entropy_with_logits(x, talker, weight) for x in odds)
    return sum(losses) / weight.mean()


def mask_loss(
    masker: Masker, stage: Stage, lessons: list[Lesson], rng: np.random.Generator
) -> Tensor:
    """Measure the error of the masked spectrum in dB, as it is and with its peaks compressed."""
    rows = []
    for lesson in lessons:
        scene, fragments, side = stage.scene(lesson.number), lesson.fragments, rng.integers(2)
        slips = rng.random(len(fragments)) < 0.15 * rng.random() / (1 + fragments["weight"] / 3)
        talker = (fragments["talker"] ^ slips).to_numpy() ^ side
        windows, gain = spectra.cut_levelled(scene.signal)
        spectrum, bands, bins = describe(
            windows * gain[:, None] * float(10 ** rng.normal(0, 0.1)),
            grouping.regroup(lesson.tracks, fragments, talker),
        )
        own, other = (spectra.transform(spectra.cut(scene.sources[k])) for k in (side, 1 - side))
        share = ((own * (own + other).conj()).real + 1e-7) / (np.abs(own + other) ** 2 + 2e-7)
        rows.append((bands, bins, np.abs(spectrum), share.clip(-0.5, 1.5)))
    bands, bins, magnitude, share = torch.utils.data.default_collate(rows)
    with torch.autocast("cpu", torch.bfloat16):
        error = (masker(bands, bins).sigmoid() - share) ** 2
    loss = torch.zeros(())
    for weight in (magnitude**2, magnitude):
        loss = loss + ((error * weight).sum((1, 2)) / weight.sum((1, 2)) + 0.01).log10().mean()
    return 5 * loss


def fit(
    model: nn.Module,
    loss_of: Callable[[np.random.Generator], Tensor],
    steps: int,
    checkpoint: Path,
    *,
    weight_decay: float,
    seed: int,
) -> None:
    """Descend `loss_of`, which draws its own batch."""
    layers = {n: p for n, p in model.named_parameters() if p.ndim > 1 and len(p) > 15}
    rest = [p for n, p in model.named_parameters() if n not in layers]
    optimisers = [Muon([*layers.values()], 0.008, weight_decay), torch.optim.Adam(rest, 0.003)]
    start, losses = 0, []
    if checkpoint.exists():
        start, *states = torch.load(checkpoint)
        for part, state in zip([model, *optimisers], states, strict=True):
            part.load_state_dict(state)
    for step in (progress := trange(start, steps, mininterval=30)):
        model.zero_grad()
        loss = loss_of(np.random.default_rng([seed, step]))
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 2.0)
        for optimiser in optimisers:
            share = min((step + 1) / 50, 1, 1.25 * (1 - step / steps))
            optimiser.param_groups[0]["lr"] = optimiser.defaults["lr"] * share
            optimiser.step()
        losses.append(loss.item())
        progress.set_postfix(loss=np.mean(losses[-200:]), refresh=False)
        if (step + 1) % 500 == 0 or step + 1 == steps:
            torch.save([step + 1, *(p.state_dict() for p in [model, *optimisers])], checkpoint)


def export(model: nn.Module, inputs: dict, outputs: list[str], axis: int, path: Path) -> None:
    """Write an ONNX file whose inputs and outputs may have any length along `axis`."""
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            model,
            tuple(torch.as_tensor(value).float() for value in inputs.values()),
            path,
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes={name: {axis: "n"} for name in [*inputs, *outputs]},
            opset_version=17,
            dynamo=False,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("speech", type=Path, help="a corpus of clean training speech")
    parser.add_argument("--out", type=Path, default=MODELS, help="the folder for both models")
    parser.add_argument("--scenes", type=int, default=30_000)
    parser.add_argument("--grouping-steps", type=int, default=12_000)
    parser.add_argument("--mask-steps", type=int, default=9_000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    torch.manual_seed(options.seed)
    torch.set_flush_denormal(True)
    utterances, _ = split_speakers(options.speech)
    stage = Stage(load_voices(utterances), options.seed)
    names = [utterance.path.name for utterance in utterances]
    recipe = repr((names, options.scenes, options.seed)).encode() + net.MODEL.read_bytes()
    run = WORK / f"separator-{hashlib.sha256(recipe).hexdigest()[:8]}"
    run.mkdir(parents=True, exist_ok=True)
    if (run / "lessons").exists():
        with (run / "lessons").open("rb") as file:
            lessons = pickle.load(file)
    else:
        lessons = list(filter(None, map(stage.lesson, trange(options.scenes, mininterval=30))))
        with (run / "lessons").open("wb") as file:
            pickle.dump(lessons, file)

    gc.freeze()  # or the collector walks through every lesson, again and again
    lessons.sort(key=lambda lesson: len(lesson.fragments))

    def draw(rng: np.random.Generator, count: int) -> list[Lesson]:
        """Draw lessons with about as many fragments as each other, so that little is padding."""
        places = rng.integers(len(lessons)) + rng.integers(-1000, 1000, size=count)
        return [lessons[place % len(lessons)] for place in places]

    grouper, masker, shelf = Grouper(), Masker(), np.array(lessons)
    fit(
        grouper,
        lambda rng: grouping_loss(grouper, draw(rng, 16), rng),
        options.grouping_steps,
        run / f"grouping-{options.grouping_steps}.pt",
        weight_decay=0.1,
        seed=options.seed,
    )
    outputs = ["voice", "precision", "links"]
    export(grouper, lessons[0].glimpses, outputs, 0, options.out / grouping.MODEL.name)
    fit(
        masker,
        lambda rng: mask_loss(masker, stage, list(rng.choice(shelf, 3)), rng),
        options.mask_steps,
        run / f"mask-{options.mask_steps}.pt",
        weight_decay=0.02,
        seed=options.seed,
    )
    _, bands, bins = describe(spectra.cut(stage.scene(lessons[0].number).signal), lessons[0].tracks)
    inputs = {"bands": bands[None], "bins": bins[None]}
    export(masker, inputs, ["logit"], 1, options.out / "mask.onnx")


if __name__ == "__main__":
    main()
