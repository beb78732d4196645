"""What the commands print: lines, and rows of CSV."""

import io
import re
import sys
from collections.abc import Iterable

from ..files import csv_line

ODD = re.compile(r"[\0-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    """Spell out line breaks, control characters and undecodable bytes, as in a file's name."""
    return ODD.sub(lambda odd: ascii(odd[0])[1:-1], text)


def say(message: str, *, error: bool = False) -> None:
    """Print one line, clear of any progress bar."""
    line, stream = printable(message), sys.stderr if error else sys.stdout
    if sys.stderr.isatty():
        from tqdm import tqdm

        tqdm.write(line, stream)
    else:
        print(line, file=stream, flush=True)


def say_row(cells: Iterable[object]) -> None:
    """Print a line of CSV that is safe in a spreadsheet, in UTF-8 on every system."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    say(csv_line(cells))


def complain(message: str) -> None:
    """Print an error or a warning."""
    say(f"cochannel: {message}", error=True)
