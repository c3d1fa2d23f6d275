"""Runs library code that knows no checkpoints in a child process, where it can be stopped,
and where a crash costs nothing else.

A cancel first asks the child to unwind, which keeps its imports for the next call, and kills it if
it has not within GRACE seconds. The child exits when its standard input closes, so it cannot
outlive this process. The pickles here pass only between the two, never through a file.
"""

import _thread
import atexit
import os
import pickle
import signal
import subprocess
import sys
import warnings
from contextlib import suppress
from importlib import import_module
from queue import Empty, SimpleQueue
from threading import Event, Lock, Thread
from typing import IO, Any

from explorer import language
from explorer.errors import InputError
from explorer.language import N_, _
from explorer.monitor import Cancelled, checkpoint, watched

GRACE = 0.06
_POLL = 0.01
_CANCEL = "cancel"
# Threads that spin while they wait would starve each other and the window.
_NO_SPINNING = {"OMP_WAIT_POLICY": "passive", "OPENBLAS_NUM_THREADS": "1"}


class ChildLost(InputError):
    """The child crashed, or the system ended it."""


class Isolated:
    """Calls the functions of one module, which only the child imports."""

    def __init__(self, module: str, loading: str = N_("Loading the method")) -> None:
        self._module, self._loading = module, loading
        self._idle: list[_Child] = []
        self._lock = Lock()
        atexit.register(self.close)

    def call(self, function: str, *arguments: Any) -> Any:
        """Return or raise what the function does. Its checkpoints are repeated in this thread."""
        with self._lock:
            child = self._idle.pop() if self._idle else None
        if child is None or not child.usable():
            child = _Child(self._module)
        try:
            return child.call(function, arguments, self._loading)
        finally:
            with self._lock:
                if child.usable() and not self._idle:
                    self._idle.append(child)
                else:
                    child.kill()

    def close(self) -> None:
        """End the idle child. A later call starts another."""
        with self._lock:
            while self._idle:
                self._idle.pop().kill()


class _Child:
    def __init__(self, module: str) -> None:
        self._process = subprocess.Popen(
            # -P: a file in the working folder must not stand in for a library.
            [sys.executable, "-P", "-m", __name__, module],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | _NO_SPINNING | {"PYTHONPATH": os.pathsep.join(sys.path)},
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        assert self._process.stdin and self._process.stdout
        self._requests, self._replies = self._process.stdin, self._process.stdout
        self._inbox: SimpleQueue[tuple[str, Any]] = SimpleQueue()
        self._sent = Event()
        self._ready = False
        self._exchange(None)

    def usable(self) -> bool:
        if self._process.poll() is None:
            return True
        self.kill()
        return False

    def call(self, function: str, arguments: tuple[Any, ...], loading: str) -> Any:
        if not self._ready:  # A cancel here lets the imports finish, for the next call.
            kind, value = self._answer(_(loading))
            if kind == "raised":
                self.kill()
                raise value
            self._ready = True
        checkpoint()
        self._exchange((function, arguments, language.in_use))
        try:
            kind, value = self._answer(None)
        except BaseException:
            self._stop()
            raise
        if kind == "raised":
            raise value
        return value

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()
        self._courier.join()
        self._replies.close()
        with suppress(OSError):  # Closing flushes, into a broken pipe.
            self._requests.close()

    def _exchange(self, request: object) -> None:
        """Send a request and collect its replies on a thread, since pipes block."""

        def carry() -> None:
            try:
                if request:
                    _send(self._requests, request)
                self._sent.set()
                while (reply := pickle.load(self._replies))[0] == "progress":
                    self._inbox.put(reply)
            except Exception as error:
                reply = ("lost", error)
            self._inbox.put(reply)

        self._sent.clear()
        self._courier = Thread(target=carry, name="explorer-isolated", daemon=True)
        self._courier.start()

    def _answer(self, activity: str | None) -> tuple[str, Any]:
        fraction = None
        while True:
            checkpoint(activity, fraction)
            try:
                kind, value = self._inbox.get(timeout=_POLL)
            except Empty:
                continue
            if kind == "progress":
                activity, fraction = value
                continue
            self._courier.join()
            if kind == "lost":
                self.kill()
                raise ChildLost(
                    _(
                        "The calculation ended unexpectedly, most likely for lack of memory. "
                        "Try again with fewer rows or columns."
                    )
                ) from value
            return kind, value

    def _stop(self) -> None:
        if self._sent.is_set() and self._courier.is_alive():
            with suppress(OSError):
                _send(self._requests, _CANCEL)
        self._courier.join(GRACE)
        if self._courier.is_alive():
            self.kill()
        self._inbox = SimpleQueue()


def _send(stream: IO[bytes], message: object) -> None:
    pickle.dump(message, stream, pickle.HIGHEST_PROTOCOL)
    stream.flush()


def _serve(module_name: str) -> None:
    """The child's side."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What libraries print must not mix with the replies.
    # On Windows a DLL that looks at standard input as it loads waits for any read of it to end.
    requests = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    warnings.simplefilter("ignore")
    jobs: SimpleQueue[tuple[str, tuple[Any, ...], Any]] = SimpleQueue()
    cancelled, interruptible = Event(), False

    def interrupt(*_signal: object) -> None:
        nonlocal interruptible
        # Ctrl+C in a terminal arrives here too, and is the parent's to act on.
        if interruptible and cancelled.is_set():
            interruptible = False
            raise Cancelled

    def report(activity: str | None, fraction: float | None) -> None:
        nonlocal interruptible
        if activity:
            interruptible = False  # Half a message would garble the stream.
            _send(replies, ("progress", (activity, fraction)))
            interruptible = True
        interrupt()

    def listen() -> None:
        try:
            while True:
                request = pickle.load(requests)
                if request == _CANCEL:
                    cancelled.set()
                    _thread.interrupt_main()
                else:
                    cancelled.clear()
                    jobs.put(request)
                del request
        finally:
            os._exit(0)

    signal.signal(signal.SIGINT, interrupt)
    try:
        module = import_module(module_name)
    except ImportError as error:
        _send(replies, ("raised", error))
        return
    Thread(target=listen, daemon=True).start()
    reply: tuple[str, Any] = ("returned", None)
    while True:
        _send(replies, reply)
        del reply
        function, arguments, spoken = jobs.get()
        language.use_language(*spoken)
        try:
            with watched(report):
                interruptible = True
                try:
                    interrupt()
                    reply = ("returned", getattr(module, function)(*arguments))
                finally:
                    interruptible = False
        except (Exception, Cancelled) as error:
            reply = ("raised", error.with_traceback(None))
        del arguments


if __name__ == "__main__":
    _serve(sys.argv[1])
