"""What exact inference may spend: memory and time."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TypeAlias

from bnet.errors import check_number

MAX_SECONDS = 3600
_UNKNOWN = 4 * 2**30

Progress: TypeAlias = Callable[[float, float | None], None]  # the work done, and the total if known


@cache
def default_cap() -> int:
    """Half of the memory that the process may use: the machine's, a container's or a ulimit."""
    return min(_limits(), default=_UNKNOWN) // 2


@dataclass(frozen=True)
class Budget:
    """A cap in bytes on the engine's intermediate factors, and a callback for long work."""

    max_memory: int = field(default_factory=default_cap)
    progress: Progress | None = None
    advice: str = "fewer targets; bnet query --method lw gives an estimate"  # for a refusal

    def __post_init__(self) -> None:
        check_number("max_memory", self.max_memory, 1)


def _limits() -> Iterator[int]:
    if sys.platform == "win32":
        import ctypes

        status = (ctypes.c_uint64 * 8)(64)  # MEMORYSTATUSEX: its own size, then the machine's
        if ctypes.windll.kernel32.GlobalMemoryStatusEx(status):
            yield status[1]
    else:
        import resource

        yield os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA):
            if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
                yield max(limit - 2**28, limit // 8)  # Python and NumPy have mapped about this much
    with suppress(OSError):
        yield from cgroup_limits(Path("/proc/self/cgroup").read_text(), Path("/sys/fs/cgroup"))


def cgroup_limits(membership: str, mount: Path) -> Iterator[int]:
    """The limits of the process's control group and of those above it, in versions 1 and 2."""
    for line in membership.splitlines():
        _, controllers, group = line.split(":", 2)
        if controllers == "" or "memory" in controllers.split(","):
            name = "memory.limit_in_bytes" if controllers else "memory.max"
            relative = Path(group.lstrip("/"))
            for folder in (relative, *relative.parents):
                with suppress(OSError, ValueError):  # no such file, or "max"
                    yield int((mount / controllers / folder / name).read_text())
