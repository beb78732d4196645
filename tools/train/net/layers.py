"""The learned layers of `net`, and the last step from their outputs to probabilities."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .features import FRAME_FEATURES, SLOW_FEATURES, Features, pitch_rows

CHANNELS, WIDTH = 16, 72
BLOCKS = ((1, 96), (2, 96), (4, 96), (8, 64), (16, 64), (1, 96))
"""The dilation, in frames, and the width of each block of convolutions over time."""

SCALE = 0.3
"""This brings the features to within a few units of zero."""

MARGINS_DB = (20, 6, 12, 16, 24, 30)
"""An output says whether |TIR| reaches each. The first is usable speech; the rest aid learning."""

HEADS = {"state": 3, "margins": len(MARGINS_DB), "voiced": 1, "cochannel": 1, "speech": 1}
OUTPUTS = ("state", "decision", "usable", "is_usable", "cochannel", "salience", "speech")


class Network(nn.Module):
    """Convolutions over pitch and time find voices; convolutions over time weigh them up."""

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("rows", torch.tensor(pitch_rows()), persistent=False)
        self.harmonics = nn.Linear(len(self.rows), CHANNELS, bias=False)
        self.tracks = nn.Conv2d(CHANNELS, CHANNELS, (1, 3), padding=(0, 1))
        self.refine = nn.Conv2d(CHANNELS, CHANNELS, 3, stride=(2, 1), padding=1)
        self.salience = nn.Conv2d(CHANNELS, 4, 1)
        self.join = nn.Conv1d(CHANNELS * 8 + FRAME_FEATURES, WIDTH, 1)
        self.join_slow = nn.Conv1d(SLOW_FEATURES, WIDTH, 1, bias=False)
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.Conv1d(WIDTH, width, 3, padding=dilation, dilation=dilation),
                nn.SiLU(),
                nn.Conv1d(width, WIDTH, 1),
            )
            for dilation, width in BLOCKS
        )
        self.heads = nn.Sequential(
            nn.Conv1d(WIDTH, 96, 1), nn.SiLU(), nn.Conv1d(96, sum(HEADS.values()), 1)
        )
        nn.init.constant_(self.salience.bias, -3)

    def match(self, detail: Tensor) -> Tensor:
        """Try the same learned templates at every pitch: (batch, channel, pitch, frame)."""
        batch = len(detail)
        templates = (SCALE * self.harmonics.weight).expand(batch, -1, -1)
        # A few pitches at a time, what was sampled is still in the processor's cache when used.
        groups = self.rows.chunk(4 if self.training else 64, dim=1)
        sampled = (detail.index_select(1, rows.flatten()) for rows in groups)
        matches = [templates.bmm(one.reshape(batch, len(self.rows), -1)) for one in sampled]
        plane = torch.cat(matches, dim=2).reshape(batch, CHANNELS, 64, -1)
        return plane.contiguous(memory_format=torch.channels_last) if self.training else plane

    def forward(self, detail: Tensor, envelopes: Tensor, slow: Tensor) -> dict[str, Tensor]:
        """Give each head's logits, shape (batch, outputs, frame)."""
        plane = self.tracks(_pool(self.match(detail)).relu()).relu_()
        plane = (self.refine(plane) + _pool(plane)).relu_()
        coarse = _pool(plane).flatten(1, 2)
        hidden = self.join(torch.cat([coarse, SCALE * envelopes], dim=1))
        *early, last = self.blocks
        for block in early:
            hidden = hidden + block(hidden)
        # These cues reach far already. They come in late, or a live answer would wait for both.
        hidden = hidden + self.join_slow(SCALE * slow)
        hidden = hidden + last(hidden)
        logits = self.heads(hidden).float().split(list(HEADS.values()), dim=1)
        salience = self.salience(plane).transpose(1, 2).flatten(1, 2).float()
        return dict(zip(HEADS, logits, strict=True), salience=salience)


def _pool(plane: Tensor) -> Tensor:
    """Keep the larger of each two neighbours in pitch."""
    return functional.max_pool2d(plane, (2, 1))


class Shipped(nn.Module):
    """Samples in, and `OUTPUTS` out. The constants are chosen on the validation speakers."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.features, self.network = Features(), network
        self.register_buffer("state_weights", torch.ones(3))
        self.register_buffer("usable_threshold", torch.tensor(0.35))

    def forward(self, samples: Tensor) -> tuple[Tensor, ...]:
        logits = {name: x[0].T for name, x in self.network(*self.features(samples[None])).items()}
        state = logits["state"].softmax(dim=1)
        # The margin is learned on voiced frames alone, so it fades where nobody is voiced.
        voiced = (logits["voiced"][:, 0].sigmoid() * 4 - 0.4).clamp(0, 1)
        usable = logits["margins"][:, 0].sigmoid() * voiced
        decision = (state * self.state_weights).argmax(dim=1)
        return (
            state,
            decision,
            usable,
            (usable > self.usable_threshold) & (decision > 0),
            logits["cochannel"][:, 0].sigmoid(),
            logits["salience"].sigmoid(),
            logits["speech"][:, 0].sigmoid(),
        )
