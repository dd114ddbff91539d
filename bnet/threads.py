"""NumPy and pyarrow let go of the interpreter, so other threads can work while this one does."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextvars import copy_context
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import Future

A = TypeVar("A")
B = TypeVar("B")

_deferred = False


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def defer_blas_threads() -> None:
    """Before NumPy is imported: starting threads takes longer than most questions do."""
    global _deferred
    if _deferred := not {"OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"} & os.environ.keys():
        os.environ["OPENBLAS_NUM_THREADS"] = "1"


def start_blas_threads() -> None:
    """Before much arithmetic."""
    global _deferred
    if _deferred:
        from threadpoolctl import threadpool_limits

        _deferred = False
        threadpool_limits(cores(), "blas")


def in_threads(
    work: Callable[[A], B], items: Iterable[A], live: bool = False, threads: int = 2
) -> Iterator[tuple[A, "Future[B]"]]:
    """Yield each item with its work, which has a head start unless the items come `live`."""
    from concurrent.futures import ThreadPoolExecutor

    waiting: deque[tuple[A, Future[B]]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:  # the context holds what NumPy is to do on underflow
            waiting.append((item, pool.submit(copy_context().run, work, item)))
            if live or len(waiting) > threads:
                yield waiting.popleft()
        yield from waiting


def on_cores(work: Callable[[A], B], items: Iterable[A], threads: int) -> Iterator[tuple[A, B]]:
    """Yield each item with the result of its arithmetic, in order."""
    if threads == 1:
        yield from ((item, work(item)) for item in items)
        return
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1):  # or else BLAS contends for the same cores
        yield from ((item, job.result()) for item, job in in_threads(work, items, threads=threads))
