"""The `cluster-explorer` command."""

import gc
import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress

from explorer.cli.arguments import run_parser, window_parser
from explorer.errors import InputError
from explorer.language import _


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A console that lacks a column name's characters must not end the run.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        try:
            return _start(list(sys.argv[1:] if argv is None else argv))
        finally:
            _flush()
    except InputError as error:
        return _fail(str(error), 2)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        return 1
    except OSError as error:
        sentence = _("Cannot use {name}: {cause}. Check the disk, and the name.")
        name = error.filename or _("standard output")
        return _fail(sentence.format(name=name, cause=error.strerror or error), 1)
    except MemoryError:
        return _fail(_("Out of memory. Use fewer rows or columns, or a larger s."), 1)
    except KeyboardInterrupt:
        return _fail(_("Interrupted."), 130)


def _start(words: list[str]) -> int:
    # Each front is imported only once chosen: neither needs the other's libraries.
    if words[:1] == ["run"]:
        arguments = run_parser().parse_args(words[1:])
        gc.set_threshold(200_000)  # imports would set off hundreds of fruitless collections
        # The pool has the cores. On narrow products BLAS threads gain nothing, and on a busy
        # machine they stall for seconds.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        from explorer.cli.run import run

        run(arguments)
        gc.freeze()  # and so would the exit
        return 0
    file = window_parser().parse_args(words).file
    from explorer.gui.launch import open_window

    return open_window(file)


def _flush() -> None:
    try:
        if sys.stdout:  # None if it is closed
            sys.stdout.flush()
    except OSError:
        # Or Python would try again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise


def _fail(message: str, status: int) -> int:
    with suppress(OSError):
        print("cluster-explorer:", *message.splitlines(), file=sys.stderr)
    return status
