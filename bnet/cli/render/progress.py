"""Progress on standard error: a bar on a terminal, and elsewhere one line on what is to come."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from bnet.cli import note
from bnet.text import duration

if TYPE_CHECKING:
    from rich.progress import Progress

_PATIENCE = 0.5  # seconds before a bar appears
_LONG = 4  # seconds in all, from which a run says what it expects to take


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[float, float | None], None]]:
    """Yields a function to call with the work done and the total, or None if that is unknown."""
    bar: Progress | None = None
    start = time.monotonic()
    first: tuple[float, float] | None = None  # when the first report came, and what was done
    told = False

    def foretell(done: float, total: float) -> None:
        nonlocal first, told
        now = time.monotonic()
        since, before = first = first or (now, done)
        if not told and now - since > _PATIENCE and done > before:
            left = (now - since) * (total - done) / (done - before)
            if told := now - start + left > _LONG and left >= 1:
                note(f"this should take about {duration(left)} more.", "Note:", "yellow")

    def update(done: float, total: float | None) -> None:
        nonlocal bar
        if total is not None and done >= total:  # clear it before the result is printed
            close()
        elif bar:
            bar.update(bar.task_ids[0], completed=done, total=total)
        elif not sys.stderr.isatty():
            foretell(done, total or 0)
        elif time.monotonic() - start > _PATIENCE:
            from rich.console import Console
            from rich.progress import Progress

            bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
            bar.add_task(description, completed=int(done), total=total)
            bar.start()

    def close() -> None:
        nonlocal bar, start, first
        if bar:
            bar.stop()
        bar, start, first = None, time.monotonic(), None

    try:
        yield update
    finally:
        close()
