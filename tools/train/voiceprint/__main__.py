"""Train the voiceprint, and write its ONNX file. From random weights, it needs a GPU.

python -m tools.train.voiceprint SPEECH... --sounds SOUNDS --out my-voiceprint.onnx
"""

from collections.abc import Iterator

import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional

from cochannel_lib import scoring

from ..bank import SPEEDS, Bank, load_banks
from ..channels import uniform
from ..export import export, load_weights
from ..loop import DEVICE, Rates, autocast, fit, read_options
from ..talks import read_speakers
from .layers import SIZE, Shipped, Voiceprint
from .whitening import whiten

RATES = Rates(muon=0.01, adam=0.002, decay=0.05)
FRAMES = (64, 110, 190)  # clips of 1 to 3 s, in turn


def hear(bank: Bank, voices: Tensor, frames: int) -> Tensor:
    """Put voices in rooms and noise, some with what a separator would leave of another talker."""
    shape = (len(voices), 1)
    leak = 10 ** uniform(shape, -1.5, -0.5) * (uniform(shape) < 0.3)
    clean = bank.crop(voices, frames)[0] + leak * bank.crop(voices.roll(1), frames)[0]
    heard, noise = bank.channels.transmit(clean[:, None], rooms=0.5, noises=0.6)
    return heard[:, 0] + noise


@torch.no_grad()
def equal_error_rate(model: Voiceprint, bank: Bank) -> float:
    """Measure how often two clean clips of 3 s, from one corpus, are wrongly joined or parted."""
    voices = torch.arange(SPEEDS.index(1), len(bank.speaker), len(SPEEDS), device=DEVICE).repeat(4)
    clips = bank.crop(voices, 188)[0].cpu()
    prints = torch.cat([model(model.features(some)) for some in clips.split(16)])
    speaker, corpus = bank.speaker[voices].cpu(), bank.corpus[voices].cpu()
    pairs = (corpus == corpus[:, None]).triu(1)
    same, cosine = (speaker == speaker[:, None])[pairs].numpy(), (prints @ prints.T)[pairs].numpy()
    return 100 * (cosine[same] <= scoring.equal_error_threshold(same, cosine)).mean()


def is_layer(name: str, weight: Tensor) -> bool:
    return name.startswith("model") and weight.ndim > 1 and weight[0].numel() > 32


def as_onnx(model: Voiceprint) -> onnx.ModelProto:
    return export(Shipped(model), {"print": {}}, half=True)


def main() -> None:
    options = read_options(__doc__, steps=8_700, batch=256)
    model = Voiceprint()
    if options.start:
        load_weights(model, options.start)
    bank, validation = load_banks(options.speech, options.sounds)
    # Each speaker at each speed is a class, with a centre that their prints are drawn to.
    classes = bank.speaker * len(SPEEDS) + torch.arange(len(bank.speaker), device=DEVICE) % len(
        SPEEDS
    )
    centres = nn.Embedding(int(classes.max()) + 1, SIZE)
    nn.init.normal_(centres.weight, std=0.1)

    def losses(first: int) -> Iterator[Tensor]:
        for step in range(first, options.steps):
            torch.manual_seed(options.seed * options.steps + step)
            voices = bank.weight.sqrt().multinomial(options.batch, replacement=True)
            features = model.features(hear(bank, voices, FRAMES[step % len(FRAMES)]))
            with autocast(options.bfloat16):
                prints = model(features)
            cosines = prints @ functional.normalize(centres.weight).T
            own = functional.one_hot(classes[voices], centres.num_embeddings)
            margin = min(0.2, step / options.steps)  # by which a print's own centre must win
            yield functional.cross_entropy(30 * (cosines - margin * own), classes[voices])

    fit(nn.ModuleDict({"model": model, "centres": centres}), losses, is_layer, RATES, options)
    onnx.save(as_onnx(model), options.out)
    print(f"EER on the validation speakers, unwhitened: {equal_error_rate(model, validation):.1f}")
    whiten(options.out, read_speakers(options.speech, validation=False).values(), options.sounds)


if __name__ == "__main__":
    main()
