"""The two small networks of `separate`: one sorts fragments into talkers, one makes the mask."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from cochannel_lib.systems.grouping import LINKS
from cochannel_lib.systems.spectra import HERTZ
from cochannel_lib.systems.tracks import FINE_BINS

BAND_FEATURES, BIN_FEATURES, PULSE_FEATURES = 203, 8, 54


def earlier(values: Tensor) -> Tensor:
    """Set the `LINKS` fragments before each beside it: (..., n, d) to (..., n, LINKS, d)."""
    padded = functional.pad(values, (0, 0, LINKS, 0))
    return torch.stack([padded[..., LINKS - k : -k, :] for k in range(1, LINKS + 1)], dim=-2)


class Grouper(nn.Module):
    """From `grouping.glimpse` to the arguments of `grouping.search`."""

    def __init__(self, width: int = 192, traits: int = 32, ends: int = 16) -> None:
        super().__init__()
        features = BAND_FEATURES + PULSE_FEATURES
        self.frame = nn.Sequential(
            nn.Linear(features, width),
            nn.ReLU(),
            nn.Linear(width, width),
            nn.ReLU(),
        )
        self.attention = nn.Linear(width, 4)
        self.fragment = nn.Sequential(nn.Linear(width + features + 1, 2 * width), nn.GLU())
        self.reading = nn.Linear(width, 2 * traits)
        self.ends = nn.Linear(width, ends)
        self.link = nn.Sequential(
            nn.Linear(10 + 3 * ends, 48), nn.ReLU(), nn.Linear(48, 32), nn.ReLU(), nn.Linear(32, 1)
        )

    def forward(self, bands: Tensor, notes: Tensor, spans: Tensor) -> tuple[Tensor, ...]:
        frames = self.frame(bands)
        length = (spans[..., 1:] - spans[..., :1]).clamp(min=1).log() - 2
        heed = self.attention(frames).softmax(dim=-2)  # some frames show the voice more clearly
        parts = [*frames.chunk(3, dim=-1), bands]
        pooled = [(part * heed[..., k : k + 1]).sum(dim=-2) for k, part in enumerate(parts)]
        whole = self.fragment(torch.cat([*pooled, length], dim=-1))
        voice, doubt = self.reading(whole).float().chunk(2, dim=-1)

        def pairs(later: Tensor, before: Tensor) -> tuple[Tensor, Tensor]:
            before = earlier(before)
            return later[..., None, :].expand_as(before), before

        def apart(later: Tensor, before: Tensor) -> Tensor:
            return torch.sub(*pairs(later, before))

        gap = apart(spans, spans[..., 1:].expand_as(spans))  # from the earlier fragment's end
        mean = notes.mean(dim=-1, keepdim=True)
        leap, interval = apart(notes[..., :1], notes[..., -1:]), apart(mean, mean)
        geometry = [gap / 3, leap, leap.abs(), interval.abs(), interval.abs() - 12]
        head, tail = pairs(self.ends(frames[..., 0, :]), self.ends(frames[..., -1, :]))
        between = [*map(squash, geometry), (gap[..., :1] < 0).float(), (gap[..., :1] == 0).float()]
        between += [*pairs(length, length), head, tail, (head - tail).abs()]
        links = self.link(torch.cat(between, dim=-1))[..., 0].float()
        return voice, 0.01 + functional.softplus(doubt - 1), links


def squash(x: Tensor) -> Tensor:
    """Keep small differences distinct, and large ones in range."""
    return x.sign() * (1 + x.abs()).log()


def voice_odds(voice: Tensor, precision: Tensor, talker: Tensor, heard: Tensor) -> Tensor:
    """Give the log odds of talker 1 from traits alone, if fragment i has `heard` fragment j."""
    own = torch.stack([1 - talker, talker])[..., None, :] * heard
    weight = 1 + own @ precision
    mean, variance = own @ (precision * voice) / weight, 1 / weight + 1 / precision
    fit = -0.5 * ((voice - mean) ** 2 / variance + variance.log()).sum(dim=-1)
    return fit[1] - fit[0]


def talker_odds(voice: Tensor, precision: Tensor, links: Tensor, talker: Tensor) -> Tensor:
    """Give the log odds of talker 1 that `grouping.search` computes along the true path."""
    before = torch.ones(talker.shape[-1], talker.shape[-1]).tril(-1)
    linked = (links * earlier(2 * talker[..., None] - 1)[..., 0]).sum(dim=-1)
    return voice_odds(voice, precision, talker, before) + linked


class Masker(nn.Module):
    """From `tracks.describe` to the logit of the first talker's share of each cell.

    Convolutions over frequency and time tell the harmonics apart. Convolutions over time alone
    carry each talker's spectral envelope through overlaps and into unvoiced sounds.
    """

    def __init__(self, width: int = 128, channels: int = 32) -> None:
        super().__init__()
        patches = FINE_BINS // 4
        self.look = nn.Conv2d(BIN_FEATURES, channels, (1, 8), stride=(1, 4), padding=(0, 2))
        self.near = nn.Conv2d(channels, channels, (3, 1), padding=(1, 0))
        self.gather = nn.Linear(channels, 4)
        self.join = nn.Linear(BAND_FEATURES + 4 * patches, width)
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(width, width, (3, 1), padding=(dilation, 0), dilation=(dilation, 1)),
                nn.ReLU(),
                nn.Conv2d(width, width, 1),
            )
            for dilation in (1, 3, 9, 18, 2)
        )
        self.scatter = nn.Linear(width, 6 * patches)
        self.spread = nn.Linear(6, channels)
        self.refine = nn.Conv2d(channels, channels, 3, padding=1)
        self.fine = nn.Linear(channels, 4)
        self.coarse = nn.Linear(width, 48)
        blend = functional.interpolate(torch.eye(48)[None], len(HERTZ), mode="linear")[0]
        self.register_buffer("blend", blend, persistent=False)

    def forward(self, bands: Tensor, bins: Tensor) -> Tensor:
        plane = self.look(bins.permute(0, 3, 1, 2)).relu()  # (batch, channel, frame, patch)
        plane = (plane + self.near(plane)).relu().permute(0, 2, 3, 1)
        hidden = self.join(torch.cat([bands, self.gather(plane).flatten(2)], dim=2))
        hidden = hidden[:, :, None].permute(0, 3, 1, 2)
        for block in self.blocks:
            hidden = hidden + block(hidden)
        hidden = hidden.permute(0, 2, 3, 1)[:, :, 0].relu()
        advice = self.scatter(hidden).reshape(*plane.shape[:3], 6)
        plane = (plane + self.spread(advice)).relu().permute(0, 3, 1, 2)
        fine = self.fine((plane + self.refine(plane)).relu().permute(0, 2, 3, 1)).flatten(2)
        return (self.coarse(hidden) @ self.blend).float() + functional.pad(
            fine.float(), (0, len(HERTZ) - FINE_BINS)
        )
