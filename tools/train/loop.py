"""The options, the optimiser and the training loop that every model shares."""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn
from tqdm import tqdm

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
CHECKPOINT_STEPS = 1000


@dataclass(frozen=True)
class Rates:
    """The peak rates of Muon and of Adam, Muon's weight decay, and the gradient's limit."""

    muon: float
    adam: float
    decay: float
    clip: float = float("inf")


def read_options(description: str, steps: int, batch: int) -> argparse.Namespace:
    """Read the command line, and seed PyTorch."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("speech", type=Path, nargs="+", help="corpora of clean speech, a talker to a file")
    add("--sounds", type=Path, help="has folders rooms, noise and music; else all are simulated")
    add("--out", type=Path, required=True, help="the ONNX file to write")
    add("--start", type=Path, help="an ONNX file of this model, to start from its weights")
    add("--steps", type=int, default=steps, help="default %(default)s")
    add("--batch", type=int, default=batch, help="default %(default)s")
    add("--seed", type=int, default=0)
    add("--bfloat16", action="store_true", help="quicker on a GPU, or a processor made for it")
    add("--work", type=Path, default=Path("_train"), help="for labels and checkpoints")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    options.checkpoint = options.work / f"{options.out.stem}-{options.steps}-{options.seed}.pt"
    torch.manual_seed(options.seed)
    torch.set_flush_denormal(True)
    return options


def autocast(bfloat16: bool) -> torch.autocast:
    """Compute in bfloat16, if asked to."""
    return torch.autocast(DEVICE.type, torch.bfloat16, enabled=bfloat16)


class Muon(torch.optim.Optimizer):
    """Momentum whose update to each layer is made orthogonal (Keller Jordan's Muon).

    PyTorch's own version takes matrices only; this one flattens convolution kernels.
    """

    def __init__(self, parameters: list[nn.Parameter], lr: float, weight_decay: float) -> None:
        super().__init__(parameters, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:
        for group in self.param_groups:
            for weight in group["params"]:
                momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
                update = weight.grad.lerp(momentum.lerp_(weight.grad, 0.05), 0.95).flatten(1)
                tallness = len(update) / update.shape[1]
                update = _orthogonal(update.T).T if tallness > 1 else _orthogonal(update)
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.sub_(
                    update.reshape(weight.shape), alpha=group["lr"] * max(1, tallness) ** 0.5
                )


def _orthogonal(matrix: Tensor) -> Tensor:
    """Bring every singular value of a wide matrix near 1, by Newton-Schulz steps."""
    matrix = matrix / (matrix.norm() + 1e-9)
    for _ in range(5):
        gram = matrix @ matrix.T
        polynomial = gram.addmm(gram, gram, beta=-4.775, alpha=2.0315)
        matrix = matrix.addmm(polynomial, matrix, beta=3.4445)
    return matrix


def fit(
    model: nn.Module,
    losses: Callable[[int], Iterator[Tensor]],
    is_layer: Callable[[str, Tensor], bool],
    rates: Rates,
    options: argparse.Namespace,
) -> None:
    """Train a model, going on from the checkpoint if there is one, and leave it on the processor.

    ``losses(first)`` yields the loss on a new batch for each step from `first` on. Muon moves the
    weights that `is_layer` picks by name and shape, and Adam the rest.
    """
    named = dict(model.to(DEVICE).train().named_parameters())
    layers = [weight for name, weight in named.items() if is_layer(name, weight)]
    rest = [weight for name, weight in named.items() if not is_layer(name, weight)]
    optimisers = [
        Muon(layers, rates.muon, rates.decay),
        torch.optim.AdamW(rest, rates.adam, (0.9, 0.98), weight_decay=0.01, fused=True),
    ]
    first, total = 0, torch.zeros((), device=DEVICE)
    if options.checkpoint.exists():
        first, *states = torch.load(options.checkpoint, map_location=DEVICE)
        for part, state in zip([model, *optimisers], states, strict=True):
            part.load_state_dict(state)
    steps = tqdm(range(first, options.steps), initial=first, total=options.steps, mininterval=30)
    for step, loss in zip(steps, losses(first), strict=False):
        model.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(named.values(), rates.clip, error_if_nonfinite=True)
        share = min((step + 1) / 100, 1, (1 - step / options.steps) / 0.75)  # rise, hold, fall
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = optimiser.defaults["lr"] * share
            optimiser.step()
        total += loss.detach()
        if (step + 1) % CHECKPOINT_STEPS == 0 or step + 1 == options.steps:
            steps.set_postfix(loss=f"{total.item() / (step % CHECKPOINT_STEPS + 1):.4f}")
            total.zero_()
            unfinished = options.checkpoint.with_suffix(".part")
            torch.save(
                [step + 1, *(part.state_dict() for part in [model, *optimisers])], unfinished
            )
            unfinished.replace(options.checkpoint)
    model.cpu().eval()
