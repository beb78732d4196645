"""``cochannel analyze``: voicing states, usable speech and overlap."""

from __future__ import annotations

from argparse import ArgumentTypeError, Namespace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ..methods import DEFAULT, METHODS, get_method
from .arguments import OUT, Commands, command, names, number
from .batch import Batch, Outcome
from .console import printable
from .formats import FORMATS, write_segments

if TYPE_CHECKING:
    import pandas as pd


LABELS = ("usable", "overlap", "U/U", "V/U", "V/V")


def declare(commands: Commands) -> None:
    """Describe the options."""
    add = command(commands, analyze, "find voicing states, usable speech and overlap", batch=True)
    known = f"{', '.join(METHODS)}, or your own as MODULE:NAME"

    def method(name: str) -> str:
        if name not in METHODS and ":" not in name:
            raise ArgumentTypeError(f"there is no {name!r}; choose from {known}")
        return name

    add("--method", type=method, default=DEFAULT, metavar="M", help=f"{known} (default: {DEFAULT})")
    add("--out", **OUT)
    add("--segments", **names(FORMATS), help="formats to write (default: csv)")
    add("--labels", **names(LABELS), help="segments to write (default: all that the method gives)")
    add(
        "--threshold",
        type=number(float, 0, 1),
        metavar="P",
        help="call a frame usable when p_usable is above P (default: the method's own rule)",
    )
    add(
        "--overlap-threshold",
        type=number(float, 0, 1),
        metavar="P",
        help="report overlap where p_cochannel is above P (default: 0.5)",
    )
    add("--max-gap", type=number(float, 0), metavar="S", help="bridge gaps of up to S seconds")
    add("--min-length", type=number(float, 0), metavar="S", help="then drop shorter segments")
    add("--picture", action="store_true", help="draw the waveform, spectrogram and states")
    add("--usable-audio", action="store_true", help="write the usable segments alone as audio")


def analyze(options: Namespace) -> int:
    """Write each file's frames and segments, and a picture and the usable audio if asked."""
    _check_method(options)
    return Batch(options).write(partial(_analyze_file, options))


def _check_method(options: Namespace) -> None:
    """Refuse, before any file is read, an option that needs a column which the method lacks."""
    if options.method not in METHODS:
        get_method(options.method)
    needs = {
        "--threshold": "p_usable" * (options.threshold is not None),
        "--overlap-threshold": "p_cochannel" * (options.overlap_threshold is not None),
        "--usable-audio": "usable" * options.usable_audio,
    }
    if options.labels and set(options.labels) != set(LABELS):
        columns = {"usable": "usable", "overlap": "p_cochannel"}
        needs |= {f"--labels {label}": columns.get(label, "state") for label in options.labels}
    if any(needs.values()):
        from .. import analysis

        given = analysis.analyze([0.0] * 16_000, method=options.method)
        for option, column in needs.items():
            if column and column not in given:
                raise ValueError(
                    f"{option} needs {column}, which {options.method} does not give; "
                    f"use --method {DEFAULT}"
                )


def _analyze_file(options: Namespace, path: Path, base: Path) -> Outcome:
    from .. import analysis, audio, export
    from ..framing import RATE
    from ..progress import with_progress

    recording = audio.Recording(path, channel=options.channel)
    pieces = with_progress(recording, recording.expected_seconds, RATE)
    frames = analysis.analyze_stream(pieces, options.method)
    held = recording.converter
    if options.threshold is not None:
        frames["usable"] = frames["p_usable"] > options.threshold
    settings = {
        name: vars(options)[name] for name in ("overlap_threshold", "min_length", "max_gap")
    }
    given = {name: value for name, value in settings.items() if value is not None}
    decides = any(column in frames for column in ("state", "usable", "p_cochannel"))
    # A method that only scores its frames has no segments.
    segments = export.label_segments(frames if decides else frames.assign(usable=False), **given)
    if not decides:
        segments["label"] = segments["label"].cat.remove_unused_categories()
    summary, figures = _summarize(frames, segments, held.seconds)

    export.write_csv(f"{base}.frames.csv", frames)
    if options.picture:
        if options.overlap_threshold is not None:  # the picture's own is 0.5
            frames["p_cochannel"] = frames["p_cochannel"] > options.overlap_threshold
        export.write_picture(f"{base}.png", recording, frames, title=printable(path.name))
    del frames  # of a long recording, the largest thing in memory
    if options.usable_audio:
        pieces = export.cut_segments(recording, segments[segments["label"] == "usable"])
        audio.write_pieces(f"{base}.usable.wav", pieces, peak=held.peak, seconds=held.seconds)
    if options.labels:
        labels = [label for label in segments["label"].cat.categories if label in options.labels]
        segments = segments.assign(label=segments["label"].cat.set_categories(labels)).dropna()
    write_segments(base, "segments", segments, held.seconds, options.segments or ["csv"] * decides)
    return Outcome(
        f"{held}; {options.method}: {summary}", held.warnings, figures | {"method": options.method}
    )


def _summarize(frames: pd.DataFrame, segments: pd.DataFrame, seconds: float) -> tuple[str, dict]:
    """Sum a recording up in words, and in figures for the batch's table."""
    parts, totals = [], {}
    if "state" in frames:
        shares = frames["state"].value_counts(normalize=True, sort=False)
        parts += [f"{state} {share:.0%}" for state, share in shares.items()]
    lengths = segments["end_s"] - segments["start_s"]
    for label in segments["label"].cat.categories.intersection(["usable", "overlap"]):
        own = lengths[segments["label"] == label]
        totals[label] = float(own.sum())
        parts.append(f"{label} {own.sum():.1f} s in {len(own)} segment{'s' * (len(own) != 1)}")
    figures = {
        "length_s": round(seconds, 3),
        "overlap_s": round(totals["overlap"], 3) if "overlap" in totals else None,
        "usable_share": round(totals["usable"] / seconds, 3) if "usable" in totals else None,
    }
    return ", ".join(parts) or f"{len(frames)} frames", figures
