"""What test_isolated.py runs in a child process."""

import os
import stat
import time
from contextlib import suppress

from explorer.errors import InputError
from explorer.language import _
from explorer.monitor import Cancelled, checkpoint


def echo(value):
    print("noise on standard output")
    return os.getpid(), value


def refuse():
    raise InputError("No.")


def refuse_in_words():
    checkpoint(_("Reading"))
    raise InputError(_("Interrupted."))


def crash():
    os._exit(3)


def spin():
    checkpoint("Working", 0.5)
    while True:
        time.sleep(0.001)


def stick():
    """Holds the interpreter in compiled code that looks at no signals."""
    with suppress(Cancelled):
        checkpoint("Working", 0.5)
        sum(range(10**12))
    sum(range(10**12))


def read_standard_input():
    return not stat.S_ISFIFO(os.fstat(0).st_mode) and os.read(0, 1)
