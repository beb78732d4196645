"""The formats in which the commands write segments and turns."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

SUFFIXES = {"csv": "csv", "textgrid": "TextGrid", "audacity": "txt", "rttm": "rttm"}
FORMATS = tuple(SUFFIXES)


def write_segments(
    base: Path, kind: str, table: pd.DataFrame, seconds: float, formats: Iterable[str]
) -> None:
    """Write ``BASE.KIND.csv`` and the like, from a table of starts, ends, and labels or talkers."""
    from .. import export

    segments = table.rename(columns={"talker": "label"})
    writers: dict[str, Callable] = {
        "csv": partial(export.write_csv, table=table),
        "textgrid": partial(export.write_textgrid, segments=segments, seconds=seconds),
        "audacity": partial(export.write_audacity, segments=segments),
        "rttm": partial(export.write_rttm, segments=segments, name=base.name),
    }
    for name in dict.fromkeys(formats):
        writers[name](f"{base}.{kind}.{SUFFIXES[name]}")
