"""Train `net`, choose its thresholds on the validation speakers, and write its ONNX file.

    python -m tools.train.net SPEECH... --sounds SOUNDS --out my-net.onnx

A run that is stopped goes on from its checkpoint.
"""

from argparse import Namespace
from collections.abc import Iterator
from itertools import count, product
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor
from torch.nn import functional
from torch.utils.data import default_collate

from cochannel_lib import RATE, scoring, truth
from cochannel_lib.framing import STATE_FRAMES, USABLE_FRAMES, Framing
from cochannel_lib.voicing.net import PITCHES

from ..export import export, load_weights
from ..loop import DEVICE, Rates, autocast, fit, read_options
from ..voices import STEP, STEPS, bridge, list_sources, load_sounds, load_voice
from .features import NAMES, Features
from .layers import MARGINS_DB, OUTPUTS, Network, Shipped
from .scenes import PAUSE, Scene, Stage

RATES = Rates(muon=0.004, adam=0.0015, decay=0.02, clip=2.0)
SCENE_STEPS = 4 * RATE // STEP
VALIDATION_PAIRS = 600
ROUND, USES = 250, 4
"""Scenes are made for so many batches at a time, and each is used so many times, to save time."""

NARROW = Framing(STATE_FRAMES.length // STEP, STATE_FRAMES.hop // STEP)
WIDE = Framing(USABLE_FRAMES.length // STEP, NARROW.hop)


def label(scene: Scene) -> dict[str, np.ndarray]:
    """Give what each head should say about each frame of a scene."""
    levels, voicing = np.sqrt(STEPS.power(scene.sources)), scene.pitch > 0
    tir_db = truth.frame_tir(levels, NARROW)
    # Usable speech is defined on 40 ms frames: centre one on each of the network's 30 ms frames.
    wide_db = truth.frame_tir(np.pad(levels, ((0, 0), (1, 1))), WIDE)
    wide_voiced = truth.frame_voicing(np.pad(voicing, ((0, 0), (1, 1))), WIDE)
    pitch = NARROW.split(scene.pitch)[:, None, :, 3] + 1e-3
    nearness = np.exp(-((np.log2(pitch / PITCHES[:, None].astype(np.float32)) / 0.055) ** 2))
    audible = np.array([tir_db, -tir_db])[:, None] > -25
    return {
        "state": truth.count_voiced(tir_db, truth.frame_voicing(voicing, NARROW)),
        "margins": np.abs(wide_db) - np.array(MARGINS_DB, np.float32)[:, None],
        "voiced": np.where(wide_db > 0, *wide_voiced)[None],
        "cochannel": truth.frame_voicing(scene.talking.all(axis=0), NARROW)[None],
        "speech": truth.frame_voicing(bridge(scene.talking.any(axis=0), PAUSE), NARROW)[None],
        "salience": (nearness * audible).max(axis=0),
        "weights": np.array(scene.weights, np.float32)[:, None],
    }


def loss_of(logits: dict[str, Tensor], labels: dict[str, Tensor]) -> Tensor:
    """Add up the heads' cross-entropies."""
    voicing, talk = labels["weights"].split(1, dim=1)
    labels = labels | {"margins": labels["margins"].sigmoid()}  # a frame 1 dB off is nearly there

    def binary(head: str, weight: Tensor) -> Tensor:
        return functional.binary_cross_entropy_with_logits(
            logits[head], labels[head].float(), weight
        )

    state = functional.cross_entropy(logits["state"], labels["state"], reduction="none")
    return (
        (state * voicing[:, 0]).mean()
        + 2.5 * binary("margins", labels["voiced"] * voicing)
        + 0.3 * binary("voiced", voicing)
        + 1.0 * binary("cochannel", talk)
        + 0.4 * binary("speech", talk)
        + 6.0 * binary("salience", voicing)
    )


def batches(stage: Stage, options: Namespace, first: int) -> Iterator[list]:
    """Yield the features and labels for each step from `first`, which begins a round."""
    features, precision = Features(), torch.bfloat16 if options.bfloat16 else torch.float32
    for step in count(first, USES * ROUND):
        rng, examples = np.random.default_rng([options.seed, step]), []
        for _ in range(min(ROUND, options.steps - step)):
            scenes = [stage.draw(rng, step / options.steps) for _ in range(options.batch)]
            inputs = features(torch.tensor(np.array([one.signal for one in scenes], "f4")))
            inputs = [x.to(DEVICE, precision) for x in inputs]
            examples += zip(*inputs, map(label, scenes), strict=True)
        for _ in range(USES):
            for chosen in rng.permutation(len(examples)).reshape(-1, options.batch):
                yield default_collate([examples[index] for index in chosen])


@torch.no_grad()
def choose_thresholds(model: Shipped, stage: Stage, pairs: int) -> dict[str, float]:
    """Weigh the states for mean recall, and balance misses with false alarms; give the figures."""
    rng = np.random.default_rng(0)
    scenes = [stage.plain(rng) for _ in range(pairs)]
    outputs = [model(torch.tensor(scene.signal)) for scene in scenes]
    chances, usable = (np.concatenate([one[k] for one in outputs]) for k in (0, 2))
    labels = [label(scene) for scene in scenes]
    state, margins, scored = (
        np.concatenate([one[name] for one in labels], axis=-1)
        for name in ("state", "margins", "voiced")
    )

    def mean_recall(weights: tuple[float, ...]) -> float:
        said = (chances * weights).argmax(axis=1)
        return 100 * float(np.mean([np.mean(said[state == k] == k) for k in np.unique(state)]))

    grid = np.arange(1.5, 3.1, 0.25)  # around the ratio of V/U frames to those of each other state
    weights = max(product(grid, [1.0], grid), key=mean_recall)
    is_usable = margins[0, scored[0]] >= 0
    score = (usable * ((chances * weights).argmax(axis=1) > 0))[scored[0]]
    threshold = scoring.equal_error_threshold(is_usable, score)
    model.state_weights[:] = torch.tensor(weights)
    model.usable_threshold.fill_(threshold)
    return {
        "mean recall": mean_recall(weights),
        "EER": 100 * np.mean(score[is_usable] <= threshold),
    }


def save(model: Shipped, path: Path) -> None:
    """Write the ONNX file, with names for the features that chapter 11 looks at and removes."""
    saved = export(model, {name: {0: "frames"} for name in OUTPUTS})
    joins = [x for x in saved.graph.node if x.op_type == "Concat" and "/features/" in x.name]
    features = [name for node in joins[-3:] for name in node.input]
    names = dict(zip(features, NAMES, strict=True))
    for node in saved.graph.node:
        for tensors in (node.input, node.output):
            tensors[:] = [f"feature/{names[old]}" if old in names else old for old in tensors]
    onnx.save(saved, path)


def main() -> None:
    options = read_options(__doc__, steps=80_000, batch=8)
    torch.set_num_threads(1)  # layers this small gain nothing from more
    network, sounds = Network(), load_sounds(options.sounds)
    if options.start:
        load_weights(network, options.start, "network.")
    training, validation = (
        Stage([load_voice(one, options.work) for one in sources], sounds, SCENE_STEPS)
        for sources in [list_sources(options.speech, validation=part) for part in (False, True)]
    )

    def losses(first: int) -> Iterator[Tensor]:
        for *inputs, labels in batches(training, options, first):
            with autocast(options.bfloat16):
                logits = network(*inputs)
            yield loss_of(logits, {name: value.to(DEVICE) for name, value in labels.items()})

    fit(network, losses, lambda name, x: x.ndim > 1 and len(x) > 15, RATES, options)
    model = Shipped(network).eval()
    for name, figure in choose_thresholds(model, validation, VALIDATION_PAIRS).items():
        print(f"{name} on the validation speakers: {figure:.1f}")
    save(model, options.out)


if __name__ == "__main__":
    main()
