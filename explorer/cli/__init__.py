"""The `cluster-explorer` command."""

import gc
import io
import os
import sys
from collections.abc import Sequence

from explorer.cli.arguments import run_parser, window_parser
from explorer.errors import InputError


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A console that lacks a column name's characters must not end the run.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        # Each front is imported only once chosen: neither needs the other's libraries.
        if words[:1] == ["run"]:
            arguments = run_parser().parse_args(words[1:])
            gc.set_threshold(200_000)  # imports would set off hundreds of fruitless collections
            from explorer.cli.run import run

            run(arguments)
            sys.stdout.flush()
            gc.freeze()  # and so would the exit
            return 0
        file = window_parser().parse_args(words).file
        from explorer.gui.launch import open_window

        return open_window(file)
    except InputError as error:
        return _fail(str(error), 2)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except MemoryError:
        return _fail("Out of memory. Use fewer rows or columns, or a larger s.", 1)
    except KeyboardInterrupt:
        return _fail("Interrupted.", 130)


def _fail(message: str, status: int) -> int:
    print("cluster-explorer:", *message.splitlines(), file=sys.stderr)
    return status
