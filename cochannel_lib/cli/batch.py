"""Doing one job for many files, so that a bad file stops nothing and no result is lost."""

import glob
import json
import os
import re
import sys
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple

from ..files import blaming, find_audio, scratch

LEDGER = ".cochannel-inputs.jsonl"
"""Records, in a folder of results, which input each stem belongs to."""


class Outcome(NamedTuple):
    """What a job has to say about one file."""

    line: str = ""
    warnings: Sequence[str] = ()
    error: str = ""


def printable(text: str) -> str:
    """Spell out line breaks, control characters and undecodable bytes, as in a file's name."""
    return re.sub(r"[\0-\x1f\x7f-\x9f\ud800-\udfff]", lambda odd: ascii(odd[0])[1:-1], text)


def say(message: str, *, error: bool = False) -> None:
    """Print one line, clear of any progress bar."""
    line, stream = printable(message), sys.stderr if error else sys.stdout
    if sys.stderr.isatty():
        from tqdm import tqdm

        tqdm.write(line, stream)
    else:
        print(line, file=stream, flush=True)


def complain(message: str) -> None:
    """Print an error or a warning."""
    say(f"cochannel: {message}", error=True)


def same_file(path: Path) -> object:
    """Give a key that is equal for all the names of one file."""
    try:
        status = path.stat()
    except OSError:
        return path
    return (status.st_dev, status.st_ino) if status.st_ino else path.resolve()


def fold(name: str) -> str:
    """Give a key that is equal for names that macOS or Windows cannot tell apart."""
    return unicodedata.normalize("NFC", name).casefold()


class Batch:
    """The files that `arguments` name, each once; `failures` counts what could not be done."""

    def __init__(self, arguments: Iterable[Path], *, jobs: int = 1) -> None:
        self.jobs, self.failures = jobs, 0
        self.named: set[Path] = set()  # as opposed to found in a folder
        found: dict[str, Path] = {}
        for argument in arguments:
            try:
                for path in self._expand(argument):
                    found.setdefault(os.path.realpath(path), path)
            except ValueError as error:
                self._fail(str(error))
        self.paths = list(found.values())

    def _expand(self, argument: Path) -> list[Path]:
        with blaming(argument):
            if not argument.is_dir():
                # Windows leaves wildcards to the program.
                matches = [] if argument.exists() else sorted(glob.glob(str(argument)))  # noqa: PTH207
                self.named.update(paths := [Path(match) for match in matches] or [argument])
            elif not (paths := find_audio(argument)):
                raise ValueError("it has no audio files; name a folder of recordings")
        return paths

    def _fail(self, message: str) -> None:
        complain(message)
        self.failures += 1

    def run(self, job: Callable[..., Outcome], *more: Sequence) -> Iterator[tuple[int, str]]:
        """Call `job` with each path and its item of `more`; yield each success's place and line."""
        from tqdm import tqdm

        calls = list(zip(self.paths, *more, strict=True))
        outcomes: Iterable[Outcome] = (_attempt(job, *call) for call in calls)
        if (jobs := min(self.jobs, len(calls), os.cpu_count() or 1)) > 1:
            outcomes = _in_parallel(job, calls, jobs)
        hidden = True if len(calls) < 2 else None  # None: unless there is a terminal
        with tqdm(outcomes, total=len(calls), unit="file", leave=False, disable=hidden) as progress:
            for index, outcome in enumerate(progress):
                for warning in outcome.warnings:
                    complain(f"{self.paths[index]}: warning: {warning}")
                if outcome.error:
                    self._fail(outcome.error)
                else:
                    yield index, outcome.line

    def write(self, job: Callable[[Path, Path], Outcome], out: Path, endings: list[str]) -> int:
        """Call ``job(path, base)``, which writes `base` with each of `endings`; give the status.

        A file's results move into `out` together, when all of them are finished.
        """
        with scratch(out) as unfinished:
            self.paths = [  # what an earlier run wrote into a folder of inputs is no input
                path
                for path in self.paths
                if path in self.named
                or not (path.name.endswith(tuple(endings)) and path.parent.samefile(out))
            ]
            stems = choose_stems(self.paths, out, endings)
            done = 0
            for index, line in self.run(job, [unfinished / stem for stem in stems]):
                path, stem = self.paths[index], stems[index]
                try:
                    with blaming(out / LEDGER), (out / LEDGER).open("a") as ledger:
                        ledger.write(json.dumps([stem, _seen_from(out, path)]) + "\n")
                    for name in (stem + ending for ending in endings):
                        with blaming(out / name):
                            (unfinished / name).replace(out / name)
                except ValueError as error:
                    self._fail(str(error))
                    continue
                done += 1
                say(f"{path}: {line} -> {out / stem}{', '.join(endings)}")
        if done + self.failures > 1:
            say(f"{done} of {done + self.failures} files done")
        return int(self.failures > 0)


def choose_stems(paths: Sequence[Path], out: Path, endings: Sequence[str]) -> list[str]:
    """Name each file's results: by its stem, unless that would replace an input or other results.

    Otherwise by the first of FOLDER-STEM, STEM.SUFFIX and STEM-2, STEM-3, ... that is free.
    """
    owners = {}  # of the stems that still have results in `out`
    with blaming(out):
        present = {fold(path.name[:dot]) for path in out.iterdir() for dot in _dots(path.name)}
        for line in (out / LEDGER).read_bytes().splitlines() if (out / LEDGER).exists() else []:
            with suppress(ValueError):  # a line that a power cut left unfinished
                stem, source = json.loads(line)
                if fold(stem) in present:
                    owners[fold(stem)] = (stem, source)
    earlier = {source: stem for stem, source in owners.values()}
    inputs = {same_file(path) for path in paths}
    options = [(p.stem, f"{p.absolute().parent.name}-{p.stem}", p.name) for p in paths]
    wanted = Counter(fold(option) for own in options for option in set(own))
    taken, stems, numbers = set(owners), [], dict[str, Iterator[int]]()

    def harmless(stem: str) -> bool:
        return all(same_file(out / (stem + ending)) not in inputs for ending in endings)

    for path, own in zip(paths, options, strict=True):
        stem = earlier.get(_seen_from(out, path))
        if stem is None or not harmless(stem):
            numbered = (f"{path.stem}-{n}" for n in numbers.setdefault(path.stem, count(2)))
            choices = chain(
                (option for option in own if wanted[fold(option)] == 1),
                (option for option in numbered if fold(option) not in wanted),
            )
            stem = next(one for one in choices if fold(one) not in taken and harmless(one))
        taken.add(fold(stem))
        stems.append(stem)
    return stems


def _dots(name: str) -> list[int]:
    return [index for index, char in enumerate(name) if char == "."]


def _seen_from(out: Path, path: Path) -> str:
    """Give a path that stays true when a project's inputs and results move together."""
    try:
        return os.path.relpath(os.path.realpath(path), os.path.realpath(out))
    except ValueError:  # on another drive
        return os.path.realpath(path)


def _attempt(job: Callable[..., Outcome], path: Path, *more: object) -> Outcome:
    try:
        with blaming(path):
            return job(path, *more)
    except ValueError as error:
        return Outcome(error=str(error))
    except MemoryError:
        return Outcome(error=f"{path}: there is not enough memory; split it into shorter files")


def _in_parallel(job: Callable[..., Outcome], calls: list[tuple], jobs: int) -> Iterator[Outcome]:
    from concurrent.futures import BrokenExecutor

    from joblib import Parallel, delayed, parallel_config

    try:
        with parallel_config("loky", inner_max_num_threads=1):
            parallel = Parallel(jobs, return_as="generator")
            yield from parallel(delayed(_attempt)(job, *call) for call in calls)
    except BrokenExecutor:
        raise ValueError("a job was killed, perhaps for its memory; use fewer --jobs") from None
