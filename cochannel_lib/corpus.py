"""Folders of clean single-talker speech."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from . import audio, truth

BUNDLED = Path(__file__).parent / "data" / "corpus"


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
