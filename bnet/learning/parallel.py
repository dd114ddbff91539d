"""Independent rounds of work, shared among processes if they are slow enough to pay for it."""

import signal
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from bnet.errors import LimitError
from bnet.threads import cores

T = TypeVar("T")

_FORKS = sys.platform == "linux"  # elsewhere a new process must import everything again
_WORTHWHILE = 0.1 if _FORKS else 2.0  # seconds
_work: Callable[[int], Any]


def in_rounds(work: Callable[[int], T], rounds: int, workers: int | None) -> Iterator[T]:
    """Yield work(0), work(1) and so on. By default, only a system that forks uses workers."""
    workers = min(workers or (cores() if _FORKS else 1), rounds - 1)
    start = time.perf_counter()
    yield work(0)
    if workers < 2 or (time.perf_counter() - start) * rounds < _WORTHWHILE:
        yield from map(work, range(1, rounds))
        return
    import multiprocessing
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

    if multiprocessing.current_process().daemon:  # which may have no children
        yield from map(work, range(1, rounds))
        return
    context = multiprocessing.get_context("fork" if _FORKS else None)
    pool = ProcessPoolExecutor(workers, context, _start, (work,))
    try:
        yield from pool.map(_round, range(1, rounds))
    except BrokenExecutor:
        raise LimitError("a worker was killed, perhaps for lack of memory; try --jobs 1") from None
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _start(work: Callable[[int], Any]) -> None:
    """An interrupt ends a worker silently, and the main process tells of it."""
    from threadpoolctl import threadpool_limits

    global _work
    _work = work
    threadpool_limits(1)  # or else the workers' BLAS threads contend for the same cores
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def _round(number: int) -> Any:
    return _work(number)
