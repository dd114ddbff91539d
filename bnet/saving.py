"""The one way to write a file: whole or not at all, and never over another file of the same run.

Files are compared by identity, so another spelling, a link or a redirection changes nothing.
"""

import io
import os
import re
import stat
import sys
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from bnet.errors import InputError, OverwriteError, check_type
from bnet.source import FilePath, decode
from bnet.text import printable

_STDIN, _STDOUT = 0, 1
_MOST_LINKS = 40


def check_output(
    path: FilePath, inputs: Iterable[FilePath] = (), outputs: Iterable[FilePath] = ()
) -> None:
    """Refuse an output that cannot be written, or that is one of the inputs or other outputs."""
    check_type("a path", path, str, os.PathLike)
    name = "standard output" if path == "-" else path
    for other in inputs:
        if same_file(path, other):
            other = "standard input" if other == "-" else other
            raise OverwriteError(f"writing {name} would destroy {other}; name another file")
    for other in outputs:
        if path == other == "-" or same_file(path, _STDOUT if other == "-" else other):
            raise OverwriteError(f"two outputs would both go to {name}; give each its own file")
    if descriptor(path) is None:
        target = Path(os.path.realpath(path))
        if os.path.isdir(target) or os.fspath(path).endswith(os.sep):
            raise InputError(f"cannot write {path}: that is a folder; name a file in it")
        if not os.path.isdir(target.parent):
            raise InputError(f"cannot write {path}: there is no folder {target.parent}")
        if not os.access(target if os.path.exists(target) else target.parent, os.W_OK):
            raise InputError(f"cannot write {path}: it is read-only; name another file")


def same_file(output: FilePath, other: FilePath | int) -> bool:
    """Whether an output is the same regular file as another. `-` is the standard stream."""
    identity = _identity(_STDOUT if output == "-" else output)
    return identity is not None and identity == _identity(_STDIN if other == "-" else other)


def _identity(file: FilePath | int) -> Hashable | None:
    """None for a pipe or a device, which holds nothing to lose."""
    try:
        status = os.stat(file)
    except (OSError, ValueError):  # a file yet to be made, perhaps where letter case is ignored
        return None if isinstance(file, int) else os.path.realpath(file).casefold()
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def descriptor(path: FilePath) -> int | None:
    """The open file that a path such as `-`, /dev/stdout or /dev/fd/3 stands for, if any."""
    if path == "-":
        return _STDOUT
    for _ in range(_MOST_LINKS):
        folder, name = os.path.split(path)
        if name.isdecimal() and re.fullmatch(r"/(dev|proc/\d+)/fd", os.path.realpath(folder)):
            return int(name)
        if not os.path.islink(path):
            break
        path = os.path.join(folder, os.readlink(path))
    return None


@contextmanager
def saving(path: FilePath, inputs: Iterable[FilePath] = ()) -> Iterator[IO[bytes]]:
    """Open an output that is none of the `inputs`. `-` is standard output."""
    check_output(path, inputs)
    try:
        with _opened(path) as file:
            yield _EscapingStream(file) if file.isatty() else file
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from None


@contextmanager
def _opened(path: FilePath) -> Iterator[IO[bytes]]:
    """A stream or a device is written in place. A file is replaced once its successor is whole."""
    if path == "-":
        sys.stdout.flush()
        yield sys.stdout.buffer
    elif (number := descriptor(path)) is not None:
        sys.stdout.flush()
        with open(number, "wb", closefd=False) as file:  # opening it anew would truncate it
            yield file
    elif os.path.exists(path) and not os.path.isfile(path):
        with open(path, "wb") as file:
            yield file
    else:
        target = Path(os.path.realpath(path))
        temporary = target.with_name(f".bnet-{os.urandom(6).hex()}.tmp")
        try:
            with open(temporary, "xb") as file:
                if target.exists():
                    temporary.chmod(target.stat().st_mode)
                yield file
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)


class _EscapingStream(io.BytesIO):
    """A terminal, which is shown control characters spelt out, so that it cannot obey them."""

    def __init__(self, terminal: IO[bytes]) -> None:
        self._terminal = terminal

    def write(self, data: Any) -> int:
        text = re.sub(r"[^\t\n]+", lambda run: printable(run[0]), decode(bytes(data)))
        self._terminal.write(text.encode())
        self._terminal.flush()
        return len(data)

    def writelines(self, lines: Iterable[Any]) -> None:
        for data in lines:
            self.write(data)
