"""The ``cochannel`` command. `arguments` reads it, and `commands` carries it out through `batch`.

Nothing heavy is imported until it is needed, so that help and mistakes are answered at once.
"""

import io
import os
import signal
import sys
from collections.abc import Sequence

from . import commands
from .arguments import make_parser
from .batch import collect_less_garbage, complain

THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. The status is 0 if all went well, 1 if not, and 130 if it was interrupted."""
    if argv is None:
        _set_up_process()
    options = make_parser().parse_args(argv)
    try:
        status = getattr(commands, options.command)(options)
        sys.stdout.flush()
    except ValueError as error:
        complain(str(error))
        return 1
    except KeyboardInterrupt:
        complain("interrupted; the results of finished files are kept")
        return 130
    except BrokenPipeError:  # as after `| head`; Python would complain again as it exits
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    return status


def _set_up_process() -> None:
    for name in THREAD_LIMITS:  # one thread a job: the matrices are too small to gain from more
        os.environ.setdefault(name, "1")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a file may have any name
    collect_less_garbage()
