"""What `net` is told about the second or two around a frame: peaks, noise floors and echoes.

Every array is (batch, feature, frame). Some pass through operators for images, with a height of 1,
since those are ONNX Runtime's quickest.
"""

import torch
from torch import Tensor
from torch.nn import functional

ECHO_LAGS = range(4, 26, 2)
"""In frames, so from 60 to 360 ms."""

ECHO_FEATURES = 3


def around(values: Tensor, reach: int) -> Tensor:
    """Average over so many frames to each side."""
    return functional.avg_pool1d(values, 2 * reach + 1, 1, reach, count_include_pad=False)


def loudest(values: Tensor, reach: int) -> Tensor:
    """Give the largest value within so many frames."""
    return functional.max_pool1d(values, 2 * reach + 1, 1, reach)


def quietest(values: Tensor, reach: int) -> Tensor:
    """Give the least value within so many frames."""
    return -loudest(-values, reach)


def echoes(cosines: Tensor, sines: Tensor) -> Tensor:
    """Say how well the phases of some bins repeat after a fixed delay, as only an echo's do.

    An echo turns each bin by the same angle for as long as the talk lasts. So the cosine of the
    turn does not average away, as it does between two talkers, or two moments of one.
    """
    count, half = cosines.shape[2], max(ECHO_LAGS) // 2
    padded = functional.pad(torch.stack([cosines, sines], dim=1), (half, half))
    now, *before = (padded[..., 2 * half - lag : 2 * half - lag + count] for lag in (0, *ECHO_LAGS))
    turns = (torch.stack(before, dim=1) * now[:, None]).sum(dim=2).flatten(1, 2)[:, :, None]
    rows = len(ECHO_LAGS) * int(cosines.shape[1])
    # Nine sums of nine make a sum over 1.2 s, for a fifth of the work.
    ones = torch.ones(rows, 1, 1, 9) / 9
    for gap in (1, 9):
        turns = functional.conv2d(turns, ones, padding=(0, 4 * gap), dilation=gap, groups=rows)
    agreement = (turns * turns).reshape(len(now), len(ECHO_LAGS), -1, count).mean(dim=2)
    summaries = agreement.amax(dim=1), agreement[:, 2:].amax(dim=1), agreement.mean(dim=1)
    return 4 * torch.log(100 * torch.stack(summaries, dim=1) + 0.1)
