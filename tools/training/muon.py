"""An optimiser that makes the most of few steps."""

import torch
from torch import nn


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
                momentum.lerp_(weight.grad, 0.05)
                update = weight.grad.lerp(momentum, 0.95).flatten(1)
                update = (update / (update.norm() + 1e-9)).bfloat16()
                for _ in range(5):  # Newton-Schulz steps bring every singular value near 1
                    gram = update @ update.T
                    update = 3.4445 * update + (2.0315 * gram @ gram - 4.775 * gram) @ update
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.sub_(update.reshape(weight.shape), alpha=group["lr"])
