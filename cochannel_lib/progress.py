"""Progress bars for slow work. Importing tqdm is slow too, so that waits until one is shown."""

import sys
from collections.abc import Iterable, Iterator, Sized
from multiprocessing import parent_process
from typing import TypeVar

Item = TypeVar("Item")
Piece = TypeVar("Piece", bound=Sized)


def progress(items: Iterable[Item], label: str) -> Iterable[Item]:
    """Count items off."""
    if _hidden():
        return items
    from tqdm import tqdm

    return tqdm(items, label, leave=False, delay=1)


def with_progress(
    pieces: Iterable[Piece], seconds: float, rate: int, label: str = ""
) -> Iterator[Piece]:
    """Pass on the pieces of a sound that lasts `seconds`, and count those seconds off."""
    if _hidden():
        yield from pieces
        return
    from tqdm import tqdm

    samples = 0
    with tqdm(desc=label, total=round(seconds), unit="s", leave=False, delay=1) as bar:
        for piece in pieces:
            yield piece
            samples += len(piece)
            bar.update(samples // rate - bar.n)


def _hidden() -> bool:
    """Keep bars to terminals, and out of parallel jobs, where they would hide each other."""
    return not (sys.stderr and sys.stderr.isatty()) or parent_process() is not None
