"""Train the separator, and write its ONNX file. From random weights, it needs a GPU.

python -m tools.train.separator SPEECH... --sounds SOUNDS --out my-separator.onnx
"""

from collections.abc import Iterator

import onnx
import torch
from torch import Tensor
from torch.nn import functional

from ..bank import Bank, load_banks
from ..export import export, load_weights
from ..loop import Rates, autocast, fit, read_options
from .layers import Separator
from .transforms import Shipped, fine_spectrum, spectrogram

RATES = Rates(muon=0.0048, adam=0.0012, decay=0.02, clip=5.0)
FRAMES = 319  # 5.1 s
FLOOR = 0.004  # an error this far below the mixture's power is as good as none


def loss_of(
    model: Separator,
    mixture: Tensor,
    sources: Tensor,
    talking: Tensor,
    swapping: float,
    bfloat16: bool,
) -> Tensor:
    """Score the two outputs, in dB, in whichever order suits them best.

    For a share `swapping` of the loss, that order may change every 64 ms. This teaches the network
    to part harmonics before it can follow a talker.
    """
    (re, im), (source_re, source_im) = spectrogram(mixture), spectrogram(sources)
    fine, floor = fine_spectrum(mixture), FLOOR * (re * re + im * im).mean((1, 2))[:, None]
    with autocast(bfloat16):
        said_re, said_im, logits = model(re, im, fine)

    def decibels(error: Tensor) -> Tensor:
        return 10 * torch.log10(error.mean(2) + floor).mean(1)

    errors, whole = [], []
    for order in ([0, 1], [1, 0]):
        error = (said_re[:, order] - source_re) ** 2 + (said_im[:, order] - source_im) ** 2
        errors.append(error.mean(3).unflatten(2, (-1, 4)).mean(3))
        surprise = functional.binary_cross_entropy_with_logits(
            logits[:, order], talking, reduction="none"
        )
        whole.append(decibels(errors[-1]) + 4 * surprise.mean((1, 2)))
    straight, crossed = (error.sum(1, keepdim=True) for error in errors)
    brief = decibels(torch.where(straight < crossed, *errors))
    return ((1 - swapping) * torch.minimum(*whole) + swapping * brief).mean()


@torch.no_grad()
def gain_db(model: Shipped, bank: Bank, pairs: int) -> float:
    """Measure the mean SI-SDR gain on clean pairs of 4 s."""

    def si_sdr(estimates: Tensor, sources: Tensor) -> float:
        scale = (estimates * sources).sum(1, keepdim=True) / sources.square().sum(1, keepdim=True)
        ratio = (scale * sources).square().sum(1) / (estimates - scale * sources).square().sum(1)
        return 10 * ratio.log10().mean().item()

    total = 0.0
    for sources in bank.crop(bank.pairs(pairs), 250)[0].cpu():
        voices, _ = model(sources.sum(0))
        best = max(si_sdr(voices, sources), si_sdr(voices.flip(0), sources))
        total += best - si_sdr(sources.sum(0), sources)
    return total / pairs


def is_layer(name: str, weight: Tensor) -> bool:
    return name.startswith(("blocks", "harmonics", "last", "sift")) and weight.ndim == 2


def as_onnx(model: Separator) -> onnx.ModelProto:
    return export(Shipped(model), {"voices": {1: "n"}, "talking": {1: "steps"}}, half=True)


def main() -> None:
    options = read_options(__doc__, steps=36_000, batch=24)
    model = Separator()
    if options.start:
        load_weights(model, options.start)
    bank, validation = load_banks(options.speech, options.sounds)

    def losses(first: int) -> Iterator[Tensor]:
        for step in range(first, options.steps):
            torch.manual_seed(options.seed * options.steps + step)
            swapping = 0 if options.start else 0.7 * max(0, 1 - step / options.steps / 0.75)
            yield loss_of(model, *bank.scenes(options.batch, FRAMES), swapping, options.bfloat16)

    fit(model, losses, is_layer, RATES, options)
    onnx.save(as_onnx(model), options.out)
    gain = gain_db(Shipped(model), validation, 2 * options.batch)
    print(f"SI-SDR gain on the validation speakers: {gain:.1f} dB")


if __name__ == "__main__":
    main()
