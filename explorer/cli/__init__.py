"""The `cluster-explorer` command."""

import io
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
            from explorer.cli.run import run

            run(arguments)
            return 0
        file = window_parser().parse_args(words).file
        from explorer.gui.launch import open_window

        return open_window(file)
    except InputError as error:
        return _fail(str(error), 2)
    except MemoryError:
        return _fail("Out of memory. Use fewer rows or columns, or a larger s.", 1)
    except KeyboardInterrupt:
        return _fail("Interrupted.", 130)


def _fail(message: str, status: int) -> int:
    print("cluster-explorer:", *message.splitlines(), file=sys.stderr)
    return status
