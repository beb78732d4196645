"""Folders of clean single-talker speech."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from . import audio, truth

BUNDLED = Path(__file__).parent / "data" / "corpus"
MEETINGS = BUNDLED.with_name("meetings")


@dataclass(frozen=True)
class Utterance:
    """One file of one talker; `sex` is ``"F"`` or ``"M"``."""

    path: Path
    speaker: str
    sex: str

    def read(self) -> np.ndarray:
        """Read the signal."""
        return audio.read(self.path)

    def voicing(self) -> np.ndarray:
        """Flag each sample as voiced: from ``STEM.voiced.csv`` if there is one, else by Praat."""
        signal, intervals = self.read(), self.path.with_suffix(".voiced.csv")
        if intervals.exists():
            return truth.read_voicing(intervals, len(signal))
        return truth.track_voicing(signal)


def load_corpus(folder: str | Path | None = None) -> list[Utterance]:
    """List a corpus: `folder`, else ``$COCHANNEL_CORPUS``, else the bundled one."""
    root = Path(folder or os.environ.get("COCHANNEL_CORPUS") or BUNDLED)
    sex = pd.read_csv(root / "speakers.csv", dtype=str).set_index("speaker")["sex"]
    speakers = {path: path.name.split("-")[0] for path in sorted(root.rglob("*.flac"))}
    return [Utterance(path, speaker, sex[speaker]) for path, speaker in speakers.items()]


@dataclass(frozen=True, eq=False)
class Meeting:
    """A recording of a real conversation; `turns` has ``start_s``, ``end_s`` and ``speaker``."""

    path: Path
    turns: pd.DataFrame

    def read(self) -> np.ndarray:
        """Read the signal."""
        return audio.read(self.path)

    def talkers(self, times: ArrayLike) -> np.ndarray:
        """Count the people talking at each time, in seconds; 2 or more is overlap."""
        count = np.zeros(np.shape(times), dtype=int)
        for _, own in self.turns.groupby("speaker"):
            begun, ended = (
                np.searchsorted(np.sort(own[edge]), times, side="right")
                for edge in ("start_s", "end_s")
            )
            count += begun > ended
        return count


def load_meetings(folder: str | Path | None = None) -> list[Meeting]:
    """List the recordings in `folder` that have a ``STEM.rttm``; by default, the bundled ones."""
    meetings = []
    for path in sorted(Path(folder or MEETINGS).glob("*.flac")):
        rows = pd.read_csv(path.with_suffix(".rttm"), sep=r"\s+", header=None)
        turns = {"start_s": rows[3], "end_s": rows[3] + rows[4], "speaker": rows[7]}
        meetings.append(Meeting(path, pd.DataFrame(turns)))
    return meetings
