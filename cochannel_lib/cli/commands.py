"""What each command does. Each takes the parsed options and returns the exit status."""

from __future__ import annotations

import csv
import io
from argparse import Namespace
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ..files import blaming
from ..methods import DEFAULT
from .arguments import LABELS, SEGMENT_FILES
from .batch import Batch, Outcome, complain, printable, say
from .names import same_file

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from ..audio import Recording
    from ..audio.converting import Converter
    from ..systems.identify import Speakers


def analyze(options: Namespace) -> int:
    """Write each file's frames and segments, and a picture and the usable audio if asked."""
    _check_method(options)
    batch = Batch(vars(options).pop("files"), jobs=options.jobs)
    options.segments = list(dict.fromkeys(options.segments or ["csv"]))
    endings = [".frames.csv", *(SEGMENT_FILES[name] for name in options.segments)]
    endings += [".png"] * options.picture + [".usable.wav"] * options.usable_audio
    return batch.write(partial(_analyze_file, options), options.out, endings)


def _check_method(options: Namespace) -> None:
    """Refuse, before any file is read, an option that needs a column which the method lacks."""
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

    recording = audio.Recording(path, channel=options.channel)
    pieces = _with_progress(recording) if options.jobs == 1 else iter(recording)
    frames = analysis.analyze_stream(pieces, options.method)
    held = recording.converter
    if options.threshold is not None:
        frames["usable"] = frames["p_usable"] > options.threshold
    settings = {
        name: vars(options)[name] for name in ("overlap_threshold", "min_length", "max_gap")
    }
    given = {name: value for name, value in settings.items() if value is not None}
    segments = export.label_segments(frames, **given)
    summary = _summarize(frames, segments)

    export.write_csv(f"{base}.frames.csv", frames)
    if options.picture:
        export.write_picture(f"{base}.png", recording, frames, title=printable(path.name))
    del frames  # of a long recording, the largest thing in memory
    if options.usable_audio:
        pieces = export.cut_segments(recording, segments[segments["label"] == "usable"])
        audio.write_pieces(f"{base}.usable.wav", pieces, peak=held.peak)
    if options.labels:
        labels = [label for label in segments["label"].cat.categories if label in options.labels]
        segments = segments.assign(label=segments["label"].cat.set_categories(labels)).dropna()
    writers: dict[str, Callable] = {
        "csv": export.write_csv,
        "textgrid": partial(export.write_textgrid, seconds=held.seconds),
        "audacity": export.write_audacity,
        "rttm": partial(export.write_rttm, name=base.name),
    }
    for name in options.segments:
        writers[name](f"{base}{SEGMENT_FILES[name]}", segments)
    return Outcome(f"{held}; {options.method}: {summary}", held.warnings)


def _with_progress(recording: Recording) -> Iterator[np.ndarray]:
    from tqdm import tqdm

    with tqdm(unit="s", leave=False, delay=1, disable=None) as progress:
        for piece in recording:
            yield piece
            progress.total = round(recording.expected_seconds)
            progress.update(round(recording.converter.seconds) - progress.n)


def _summarize(frames: pd.DataFrame, segments: pd.DataFrame) -> str:
    parts = []
    if "state" in frames:
        shares = frames["state"].value_counts(normalize=True, sort=False)
        parts += [f"{state} {share:.0%}" for state, share in shares.items()]
    lengths = segments["end_s"] - segments["start_s"]
    for label in segments["label"].cat.categories.intersection(["usable", "overlap"]):
        own = lengths[segments["label"] == label]
        parts.append(f"{label} {own.sum():.1f} s in {len(own)} segment{'s' * (len(own) != 1)}")
    return ", ".join(parts)


def _read(path: Path, options: Namespace) -> tuple[np.ndarray, Converter]:
    import numpy as np

    from .. import audio

    recording = audio.Recording(path, channel=options.channel)
    return np.concatenate(list(recording)), recording.converter


def mix(options: Namespace) -> int:
    """Write the mixture of two files."""
    from .. import audio, mixing
    from ..framing import RATE

    roles = {"target": options.target, "interferer": options.interferer}
    out = options.out
    if not out.suffix:
        raise ValueError(f"{out}: --out names the mixture's file; end it in .wav or .flac")
    outputs = [out, *(out.with_stem(f"{out.stem}.{role}") for role in roles if options.sources)]
    for output in outputs:
        if same_file(output) in map(same_file, roles.values()):
            raise ValueError(f"{output}: the result would replace an input; choose another --out")
    signals = []
    for role, path in roles.items():
        signal, held = _read(path, options)
        signals.append(signal)
        say(f"{role} {path}: {held}")
        for warning in held.warnings:
            complain(f"{path}: warning: {warning}")
    length = min(map(len, signals)) if options.trim else None
    with blaming(f"{options.target} with {options.interferer}"):
        sources = mixing.mix(signals[0][:length], signals[1][:length], tir_db=options.tir)
    del signals, signal  # to make room for the sum
    for output, signal in zip(outputs, [sources.sum(axis=0), *sources], strict=False):
        audio.write(output, signal)
    names = ", ".join(map(str, outputs))
    say(f"{sources.shape[1] / RATE:.1f} s at 16 kHz, TIR {options.tir:g} dB -> {names}")
    return 0


def evaluate(options: Namespace) -> int:
    """Print a table of each method's scores."""
    import pandas as pd

    from .. import corpus, export, mixing, scoring

    mixtures = mixing.paper_mixtures(
        corpus.load_corpus(options.corpus),
        count=options.mixtures,
        seconds=options.seconds,
        tir_db=options.tir,
        seed=options.seed,
    )
    methods = dict.fromkeys(options.method or [DEFAULT])
    scores = pd.concat({method: scoring.evaluate(method, mixtures) for method in methods})
    talkers = {utterance.speaker for mixture in mixtures for utterance in mixture.utterances}
    caption = (
        f"Percent, with 95% bootstrap intervals, on {len(mixtures)} mixtures of {len(talkers)} "
        f"talkers (up to {options.seconds:g} s each, TIR {options.tir:g} dB, seed {options.seed})."
    )
    print(export.format_scores(scores, options.format, caption=caption))
    return 0


def identify(options: Namespace) -> int:
    """Print the two enrolled speakers that each file most likely holds."""
    from ..systems.identify import enrol

    batch = Batch(vars(options).pop("files"), jobs=options.jobs)
    with blaming(options.enrol):
        job = partial(_identify_file, options, enrol(options.enrol))
    say("file,first,second")
    for _, line in batch.run(job):
        say(line)
    return int(batch.failures > 0)


def _identify_file(options: Namespace, speakers: Speakers, path: Path) -> Outcome:
    from ..systems.identify import identify

    signal, held = _read(path, options)
    cells = [str(path), *identify(signal, speakers)]
    row = io.StringIO()
    # A spreadsheet would run a cell that starts like a formula.
    csv.writer(row).writerow("'" * cell.startswith(("=", "+", "-", "@")) + cell for cell in cells)
    return Outcome(row.getvalue().removesuffix("\r\n"), held.warnings)


def separate(options: Namespace) -> int:
    """Write each file's two talkers."""
    batch = Batch(vars(options).pop("files"), jobs=options.jobs)
    endings = [".talker1.wav", ".talker2.wav"]
    return batch.write(partial(_separate_file, options), options.out, endings)


def _separate_file(options: Namespace, path: Path, base: Path) -> Outcome:
    from .. import audio
    from ..systems.separate import separate

    signal, held = _read(path, options)
    for number, talker in enumerate(separate(signal), start=1):
        audio.write(f"{base}.talker{number}.wav", held.restore(talker), sr=held.rate)
    return Outcome(str(held), held.warnings)
