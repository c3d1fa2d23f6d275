"""Progress and cancellation, for code that does not know who is watching."""

from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeAlias, TypeVar

Watcher: TypeAlias = Callable[[str | None, float | None], None]
T = TypeVar("T")
U = TypeVar("U")

_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


class Cancelled(BaseException):
    """Raised by a watcher to unwind work. No `except Exception` on the way may swallow it."""


def checkpoint(activity: str | None = None, fraction: float | None = None) -> None:
    """Report progress and let the work be cancelled here. Call it at least every 50 ms."""
    if watcher := _watcher.get():
        watcher(activity, fraction)


@contextmanager
def watched(watcher: Watcher) -> Iterator[None]:
    """Send this thread's checkpoints to `watcher`, which may raise `Cancelled`."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def finish(steps: Generator[Any, None, T]) -> T:
    """Run a generator of steps to its end and give what it returns."""
    while True:
        try:
            next(steps)
        except StopIteration as end:
            return end.value


def relay(steps: Iterator[T], convert: Callable[[T], U]) -> Generator[U, None, Any]:
    """Like `yield from steps`, with each step converted. It returns what `steps` returns."""
    while True:
        try:
            step = next(steps)
        except StopIteration as end:
            return end.value
        yield convert(step)
