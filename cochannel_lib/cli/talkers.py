"""``cochannel diarize``, ``separate``, ``identify`` and ``enrol``: who talks, when, and alone."""

from __future__ import annotations

import re
from argparse import Namespace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ..files import blaming
from .arguments import OUT, Commands, command, names, number
from .batch import Batch, Outcome
from .console import printable, say, say_row
from .formats import FORMATS, write_segments

if TYPE_CHECKING:
    import pandas as pd

    from ..audio import Recording
    from ..systems.diarize import Diarization
    from ..systems.identify import Speakers

ENROL: dict = {"type": Path, "metavar": "DIR"}
ENROL["help"] = "known speakers: their speech as DIR/SPEAKER/*.wav, or a file from cochannel enrol"
TALKERS: dict = {"type": number(int, 1, 100), "metavar": "N"}
TALKERS["help"] = "how many people talk (default: count them)"
NAMING = ("first", "second", "first_score", "second_score", "talkers")


def declare(commands: Commands) -> None:
    """Describe the options."""
    for run, summary in (
        (separate, "write a track for each talker"),
        (diarize, "find who spoke when"),
    ):
        add = command(commands, run, summary, batch=True)
        add("--out", **OUT)
        add("--talkers", **TALKERS)
        add("--enrol", "--enroll", **ENROL)
    add("--segments", **names(FORMATS), help="formats to write (default: rttm,csv)")
    add("--picture", action="store_true", help="draw each talker's turns")

    add = command(commands, identify, "name each recording's two main talkers, as CSV", batch=True)
    add("--enrol", "--enroll", required=True, **ENROL)

    add = command(commands, enrol, "save known speakers' voiceprints, for --enrol")
    add("folder", type=Path, metavar="DIR", help="their speech, as DIR/SPEAKER/*.wav")
    add("--out", type=Path, required=True, metavar="FILE", help="a new file, as speakers.json")


def diarize(options: Namespace) -> int:
    """Write each file's turns."""
    job = partial(_diarize_file, options, options.enrol and _speakers(options.enrol))
    return Batch(options).write(job)


def separate(options: Namespace) -> int:
    """Write each file's talkers."""
    job = partial(_separate_file, options, options.enrol and _speakers(options.enrol))
    return Batch(options).write(job)


def identify(options: Namespace) -> int:
    """Print the names and scores of each file's two loudest talkers."""
    job = partial(_identify_file, options, _speakers(options.enrol))
    batch = Batch(options)
    say_row(["file", *NAMING])
    for index, outcome in batch.run(job):
        say_row([batch.paths[index], *outcome.figures.values()])
    return int(batch.failures > 0)


def enrol(options: Namespace) -> int:
    """Save the voiceprints of a folder of speakers."""
    from ..systems.identify import enrol

    if options.out.exists():
        raise ValueError(f"{options.out}: it exists already; delete it, or choose another --out")
    with blaming(options.folder):
        speakers = enrol(options.folder)
    speakers.save(options.out)
    say(f"{', '.join(speakers.names)} -> {options.out}")
    return 0


def _speakers(known: Path) -> Speakers:
    from ..systems.identify import enrol, load_speakers

    with blaming(known):
        return load_speakers(known) if known.is_file() else enrol(known)


def _listen(options: Namespace, path: Path) -> tuple[Recording, Diarization]:
    from ..audio import Recording
    from ..systems.diarize import listen

    recording = Recording(path, channel=options.channel)
    return recording, listen(recording, talkers=vars(options).get("talkers"))


def _diarize_file(options: Namespace, speakers: Speakers | None, path: Path, base: Path) -> Outcome:
    from .. import export

    recording, found = _listen(options, path)
    turns = found.turns(speakers.label(found) if speakers else None)
    seconds = recording.converter.seconds
    write_segments(base, "turns", turns, seconds, options.segments or ["rttm", "csv"])
    if options.picture:
        export.write_turns_picture(f"{base}.turns.png", turns, seconds, title=printable(path.name))
    return _outcome(recording, found, turns)


def _separate_file(
    options: Namespace, speakers: Speakers | None, path: Path, base: Path
) -> Outcome:
    from .. import audio
    from ..progress import with_progress
    from ..systems.separate import make_tracks

    recording, found = _listen(options, path)
    held, labels = recording.converter, speakers.label(found) if speakers else None
    tags = ["." + re.sub(r"[^\w-]+", "_", label)[:40] for label in labels or []]
    paths = [
        f"{base}.talker{k}{tag}.wav" for k, tag in enumerate(tags or [""] * max(found.count, 1), 1)
    ]
    pieces = recording.mono() if found.mixer is None else recording.columns()
    pieces = with_progress(pieces, held.seconds, held.rate, "writing")
    # Two voices can cancel, so one of them alone may peak above their sum.
    peak = held.peak * (2 if found.mixer is None and found.lanes.crowded.any() else 1)
    tracks = make_tracks(found, pieces, held.rate)
    audio.write_tracks(paths, tracks, peak=peak, sr=held.rate, seconds=held.seconds)
    return _outcome(recording, found, found.turns(labels))


def _identify_file(options: Namespace, speakers: Speakers, path: Path) -> Outcome:
    from ..systems.identify import UNKNOWN, rank_talkers

    recording, found = _listen(options, path)
    best = rank_talkers(found, speakers).head(2)
    first, second, *_ = [*best["name"], "", ""]
    scores = [*best["score"].astype(float).round(3).tolist(), None, None]
    cells = [first or UNKNOWN, second, *scores[:2], found.count]
    return Outcome("", recording.converter.warnings, dict(zip(NAMING, cells, strict=True)))


def _outcome(recording: Recording, found: Diarization, turns: pd.DataFrame) -> Outcome:
    """Sum a recording up in words, and in figures for the batch's table."""
    from ..systems.tape import STEPS_PER_S

    held, owners = recording.converter, found.owners()
    different = (owners >= 0) & (owners != owners.max(axis=0))
    overlap_s = int(different.any(axis=0).sum()) / STEPS_PER_S
    spoken = (turns["end_s"] - turns["start_s"]).groupby(turns["talker"], observed=False).sum()
    heard = str(held) if found.mixer is None else f"{held.seconds:.1f} s, in separate channels"
    line = f"{heard}; {found.count} talker{'s' * (found.count != 1)}"
    if found.count:
        each = ", ".join(f"{name} {seconds:.1f} s" for name, seconds in spoken.items())
        line += f" ({each}), overlap {overlap_s:.1f} s"
    figures = {
        "length_s": round(held.seconds, 3),
        "talkers": found.count,
        "overlap_s": round(overlap_s, 3),
        "usable_share": round(float(found.lanes.usable.mean()), 3),
        "second_voice": round(found.second_voice, 4),
    }
    return Outcome(line, held.warnings, figures)
