"""Doing one job for many files, so that a bad file stops nothing and no result is lost."""

import atexit
import gc
import glob
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..files import blaming, find_audio, scratch
from .names import Names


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


def collect_less_garbage() -> None:
    """Spare a process the fifth of a short run that Python spends searching the libraries."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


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
            names, done = Names(out), 0
            stems = names.choose(self.paths, endings)
            for index, line in self.run(job, [unfinished / stem for stem in stems]):
                path, stem = self.paths[index], stems[index]
                try:
                    names.claim(stem, path)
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
            parallel = Parallel(jobs, return_as="generator", initializer=collect_less_garbage)
            yield from parallel(delayed(_attempt)(job, *call) for call in calls)
    except BrokenExecutor:
        raise ValueError("a job was killed, perhaps for its memory; use fewer --jobs") from None
