"""The one thread pool, for work that releases the GIL."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import copy_context
from threading import Event, local
from typing import TypeVar

from explorer.monitor import checkpoint

T = TypeVar("T")
R = TypeVar("R")

THREADS = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

_thread = local()
_pool: ThreadPoolExecutor


def _start_pool() -> None:
    global _pool
    _pool = ThreadPoolExecutor(max(1, THREADS - 1), thread_name_prefix="explorer-pool")


_start_pool()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_start_pool)


def parallel_map(
    function: Callable[[T], R], items: Iterable[T], activity: str | None = None
) -> list[R]:
    """Apply `function` to the items on all cores, with a checkpoint between items.

    The caller takes items too, so it never waits for a busy pool. Nested calls run serially.
    Checkpoints reach the caller's watcher from every thread.
    """
    work = list(items)
    queue = iter(range(len(work)))
    results: dict[int, R] = {}
    stopped = Event()
    nested = getattr(_thread, "busy", False)

    def drain() -> None:
        _thread.busy = True
        try:
            for index in queue:
                checkpoint(activity, index / len(work) if activity else None)
                if stopped.is_set():
                    break
                results[index] = function(work[index])
        except BaseException:
            stopped.set()
            raise
        finally:
            _thread.busy = nested

    helpers = [
        _pool.submit(copy_context().run, drain)
        for _ in range(0 if nested else min(THREADS, len(work)) - 1)
    ]
    try:
        drain()
    finally:
        started = [helper for helper in helpers if not helper.cancel()]
        wait(started)
    for helper in started:
        helper.result()
    return [results[index] for index in range(len(work))]


def blocks(count: int, size: int) -> list[slice]:
    """Cut `range(count)` into slices of at most `size`."""
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]
