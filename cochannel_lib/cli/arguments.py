"""The command line's options, and their help."""

import argparse
import math
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from ..methods import DEFAULT, METHODS

SEGMENT_FILES = {
    "csv": ".segments.csv",
    "textgrid": ".segments.TextGrid",
    "audacity": ".segments.txt",
    "rttm": ".segments.rttm",
}
LABELS = ("usable", "overlap", "U/U", "V/U", "V/V")


class Parser(argparse.ArgumentParser):
    """Reports a mistake in one line."""

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}; see {self.prog} --help\n")


class Version(argparse.Action):
    """Looks the version up only when asked, since that is slow."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> NoReturn:
        from importlib.metadata import version

        print("cochannel", version("cochannel"))
        parser.exit()


def number(kind: type, low: float, high: float = math.inf) -> Callable[[str], float]:
    """Make an argument type for a finite number from `low` to `high`."""

    def parse(text: str) -> float:
        try:
            value = kind(text)
        except ValueError:
            value = math.nan
        if not (low <= value <= high and value != math.inf):
            what = "a whole number" if kind is int else "a number"
            limits = f"of {low} or more" if high == math.inf else f"from {low} to {high}"
            raise argparse.ArgumentTypeError(f"give {what} {limits}, not {text!r}")
        return value

    return parse


def names(choices: tuple[str, ...]) -> dict:
    """Make the settings of an option that takes several `choices`, repeated or with commas."""
    known = {choice.lower(): [choice] for choice in choices} | {"all": list(choices)}

    def parse(text: str) -> list[str]:
        try:
            return [name for word in text.split(",") for name in known[word.strip().lower()]]
        except KeyError as error:
            message = f"there is no {error}; choose from {', '.join(choices)} or all"
            raise argparse.ArgumentTypeError(message) from None

    return {"type": parse, "action": "extend", "metavar": "{" + ",".join(choices) + ",all}"}


def make_parser() -> Parser:
    """Describe every command."""
    parser = Parser(
        prog="cochannel",
        description="Analyse recordings in which two people talk at once on one channel.",
    )
    parser.add_argument("--version", action=Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    count, seconds, decibels = number(int, 1), number(float, 0), number(float, -100, 100)
    channel: dict = {"type": count, "metavar": "C"}
    channel["help"] = "read only this channel, counting from 1 (default: average the channels)"
    tir: dict = {"type": decibels, "default": 0.0, "metavar": "DB"}
    tir["help"] = "how much louder the first talker is (default: 0)"

    def command(name: str, summary: str, *, batch: bool = False) -> Callable:
        description = summary[0].upper() + summary[1:] + "."
        add = commands.add_parser(name, help=summary, description=description).add_argument
        if batch:
            add("files", nargs="+", type=Path, metavar="FILE", help="audio files, or folders")
            add("--channel", **channel)
            add("--jobs", type=count, default=1, metavar="N", help="files at a time (default: 1)")
        return add

    out: dict = {"type": Path, "default": Path(), "metavar": "DIR"}
    out["help"] = "the folder for the results (default: the current one)"

    add = command("analyze", "find voicing states, usable speech and overlap", batch=True)
    add("--method", choices=METHODS, default=DEFAULT, help=f"(default: {DEFAULT})")
    add("--out", **out)
    add("--segments", **names(tuple(SEGMENT_FILES)), help="formats to write (default: csv)")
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
    add("--max-gap", type=seconds, metavar="S", help="bridge gaps of up to S seconds")
    add("--min-length", type=seconds, metavar="S", help="then drop shorter segments")
    add("--picture", action="store_true", help="draw the waveform, spectrogram and states")
    add("--usable-audio", action="store_true", help="write the usable segments alone as audio")

    add = command("mix", "mix two talkers at a target-to-interferer ratio")
    add("target", type=Path, metavar="A", help="the first talker's audio file")
    add("interferer", type=Path, metavar="B", help="the second talker's")
    add("--tir", **tir)
    add("--out", type=Path, required=True, metavar="FILE", help="the mixture: .wav or .flac")
    add("--channel", **channel)
    add("--trim", action="store_true", help="stop when the shorter talker does")
    add("--sources", action="store_true", help="also write each talker at their level in the mix")

    add = command("evaluate", "score methods on mixtures made from a corpus")
    add(
        "corpus",
        nargs="?",
        type=Path,
        metavar="CORPUS",
        help="TIMIT, LibriSpeech or a folder with speakers.csv "
        "(default: $COCHANNEL_CORPUS, else the bundled corpus)",
    )
    add("--method", **names(tuple(METHODS)), help=f"one or more (default: {DEFAULT})")
    add("--mixtures", type=number(int, 1, 10_000), default=60, metavar="N", help="(default: 60)")
    add(
        "--seconds",
        type=number(float, 0.1, 600),
        default=4.0,
        metavar="S",
        help="of each (default: 4)",
    )
    add("--tir", **tir)
    add("--seed", type=number(int, 0), default=0, help="chooses the mixtures (default: 0)")
    add("--format", choices=("text", "csv", "markdown", "latex"), default="text")

    add = command("identify", "name both talkers of each mixture, as CSV", batch=True)
    add(
        "--enrol",
        "--enroll",
        type=Path,
        required=True,
        metavar="DIR",
        help="a folder of each known speaker's clean speech: DIR/SPEAKER/*.wav",
    )

    add = command("separate", "write each talker of a mixture to a file", batch=True)
    add("--out", **out)
    return parser
