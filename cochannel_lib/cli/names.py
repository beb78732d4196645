"""Naming results, so that none replaces an input or the results of another input."""

import json
import os
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, count
from pathlib import Path

from ..files import blaming

LEDGER = ".cochannel-inputs.jsonl"
"""Records, in a folder of results, which input each stem belongs to."""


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


class Names:
    """The stems in a folder of results, and whose they are."""

    def __init__(self, out: Path) -> None:
        self.out, self.ledger = out, out / LEDGER
        self._owners: dict[str, tuple[str, str]] = {}  # folded stem: stem, input
        self._read = 0  # bytes of the ledger
        with blaming(out):
            self._catch_up()
            names = [fold(path.name) for path in out.iterdir()]
        present = {name[:k] for name in names for k, char in enumerate(name) if char == "."}
        self._owners = {key: self._owners[key] for key in present & set(self._owners)}

    def choose(self, paths: Sequence[Path], endings: Sequence[str]) -> list[str]:
        """Give each input its stem of before, or the first free one of these.

        STEM, FOLDER-STEM, STEM.SUFFIX, STEM-2, STEM-3, ...
        """
        earlier = {source: stem for stem, source in self._owners.values()}
        inputs = {same_file(path) for path in paths}
        options = [(p.stem, f"{p.absolute().parent.name}-{p.stem}", p.name) for p in paths]
        wanted = Counter(fold(option) for own in options for option in set(own))
        taken, stems = set(self._owners), []
        numbers: dict[str, Iterator[int]] = {}

        def harmless(stem: str) -> bool:
            return all(same_file(self.out / (stem + ending)) not in inputs for ending in endings)

        for path, own in zip(paths, options, strict=True):
            stem = earlier.get(self._source(path))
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

    def claim(self, stem: str, path: Path) -> None:
        """Record a chosen stem, unless a run that went on at the same time was first."""
        entry = (stem, self._source(path))
        with blaming(self.ledger):
            self._catch_up()
            if not (lost := self._owners.get(fold(stem), entry) != entry):
                with self.ledger.open("a") as ledger:
                    ledger.write(json.dumps(entry) + "\n")
        if lost:
            raise ValueError(f"{path}: another run has just taken the name {stem}; run this again")

    def _catch_up(self) -> None:
        with suppress(FileNotFoundError), self.ledger.open("rb") as ledger:
            ledger.seek(self._read)
            for line in ledger:
                self._read += len(line)
                with suppress(ValueError):  # a line that a power cut left unfinished
                    stem, source = json.loads(line)
                    self._owners[fold(stem)] = (stem, source)

    def _source(self, path: Path) -> str:
        """Give a path that stays true when a project's inputs and results move together."""
        try:
            return os.path.relpath(os.path.realpath(path), os.path.realpath(self.out))
        except ValueError:  # on another drive
            return os.path.realpath(path)
