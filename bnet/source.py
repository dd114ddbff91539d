"""Files as text: reading them, parsing them by a grammar, and pointing into them."""

import os
import re
import sys
import unicodedata
import zlib
from collections.abc import Iterable, Iterator
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import lark
import webencodings
from lark import Lark, UnexpectedInput, UnexpectedToken

from bnet.errors import InputError, LimitError, check_type
from bnet.text import bytesize, printable

FilePath: TypeAlias = str | os.PathLike[str]

# grammars/ and nets/ lie inside an installed package, and beside it in a clone.
RESOURCES = next(folder for folder in Path(__file__).parents if (folder / "grammars").is_dir())
GRAMMARS = dict.fromkeys(["arcs", "bif", "dne", "dsc", "net", "uai"], ("start",)) | {
    "expect": ("line",),
    "formula": ("choice",),
    "question": ("question", "terms", "names", "independence"),
}
MAX_FILE_SIZE = 512 * 2**20
_EXCERPT_WIDTH = 72


def read_bytes(path: FilePath) -> bytes:
    """The content of a file, or of standard input for `-`, unpacked if it is gzipped."""
    check_type("a path", path, str, os.PathLike)
    try:
        with nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as file:
            data = _read_capped(file, path)
        if data.startswith(b"\x1f\x8b"):
            import gzip
            import io

            data = _read_capped(gzip.GzipFile(fileobj=io.BytesIO(data)), path)
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or f"the gzip data is damaged ({error})"
        raise InputError(f"cannot read {path}: {reason}") from None
    return data


def _read_capped(file: Any, path: FilePath) -> bytes:
    """Read in pieces, to stop soon after the limit without reserving room for all of it."""
    pieces: list[bytes] = []
    size = 0
    while piece := file.read(2**23):
        pieces.append(piece)
        if (size := size + len(piece)) > MAX_FILE_SIZE:
            raise LimitError(
                f"{path} holds more than {bytesize(MAX_FILE_SIZE)}, the limit for a file after "
                "unpacking; check that it is the file you meant"
            )
    return b"".join(pieces)


def decode(data: bytes, encoding: str = "utf-8") -> str:
    """Bytes as text. A byte-order mark overrides `encoding`."""
    try:
        return str(webencodings.decode(data, encoding, "surrogateescape")[0])
    except LookupError:
        raise InputError(f"unknown encoding '{encoding}'; try utf-8, cp1252 or utf-16") from None
    except UnicodeDecodeError as error:
        raise InputError(f"the file is not {error.encoding} text: {error.reason}") from None


def undecoded(text: str) -> bool:
    """Whether text holds bytes that its encoding could not read."""
    return not text.isascii() and bool(re.search("[\udc80-\udcff]", text))


@dataclass(frozen=True)
class Source:
    """A text and the name to call it by in messages."""

    name: str
    text: str

    @staticmethod
    def of(name: str, text: str) -> "Source":
        """A source with LF line ends and composed accents, however the text was saved."""
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        return Source(name, unicodedata.normalize("NFC", text))

    @staticmethod
    def read(path: FilePath, encoding: str = "utf-8") -> "Source":
        name = "<stdin>" if path == "-" else os.fspath(path)
        data = read_bytes(path)
        # XML names its own encoding. Only if that is UTF-8 may `encoding` know better.
        declared = re.match(rb"""(?i)\s*<\?xml[^>]*encoding=["'](?!utf)([\w.-]+)""", data)
        if declared and webencodings.lookup(declared[1].decode()):
            encoding = declared[1].decode()
        return Source.of(name, decode(data, encoding))

    def place(self, offset: int) -> str:
        """`file:line:column`."""
        [(line, column)] = self.places([offset])
        return f"{self.name}:{line}:{column}"

    def places(self, offsets: Iterable[int]) -> Iterator[tuple[int, int]]:
        """The line and column of each offset, given in rising order, in one pass over the text."""
        line, line_end, passed = 1, -1, 0
        for offset in offsets:
            line += self.text.count("\n", passed, offset)
            line_end, passed = max(line_end, self.text.rfind("\n", passed, offset)), offset
            yield line, offset - line_end

    def excerpt(self, offset: int) -> str:
        """The line at an offset, with a caret beneath the spot."""
        before = self.text[max(0, offset - _EXCERPT_WIDTH) : offset].rpartition("\n")[2].lstrip()
        after = self.text[offset : offset + _EXCERPT_WIDTH + 1].partition("\n")[0].rstrip()
        room = max(_EXCERPT_WIDTH - len(after), _EXCERPT_WIDTH // 2)
        if len(before) > room:
            before = "..." + before[3 - room :]
        if len(before + after) > _EXCERPT_WIDTH:
            after = after[: _EXCERPT_WIDTH - len(before) - 3] + "..."
        before, after = (printable(part.replace("\t", " ")) for part in (before, after))
        indent = sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in before)
        return f"    {before}{after}\n    {' ' * indent}^"

    def error(self, offset: int, message: str) -> InputError:
        return InputError(f"{self.place(offset)}: {message}\n{self.excerpt(offset)}")

    def lines(self) -> Iterator[tuple[int, str]]:
        """The offset and text of each line that is neither blank nor a # comment."""
        offset = 0
        for line in self.text.split("\n"):
            if line.strip() and not line.lstrip().startswith("#"):
                yield offset, line
            offset += len(line) + 1


class Phrase(NamedTuple):
    """A rule of the grammar and what it matched: tokens, phrases, and None for an absent option."""

    data: str
    children: list[Any]


@cache
def grammar(name: str, start: str = "") -> Lark:
    """The parser for a file of `grammars/`, by default from its first start rule.

    Building one takes longer than most answers. So a wheel comes with all of them built, and a
    clone keeps each as it is built. Lark's own cache is void once its folder has moved.
    """
    folder, start = RESOURCES / "grammars", start or GRAMMARS[name][0]
    texts = b"".join((folder / f"{each}.lark").read_bytes() for each in GRAMMARS)  # some import
    kept = folder / "parsers" / f"{name}-{start}.pickle"
    version = f"{lark.__version__} {zlib.crc32(texts)}\n".encode()
    with suppress(OSError), kept.open("rb") as saved:
        if saved.readline() == version:
            return Lark.load(saved)
    every_token = name not in ("question", "expect", "arcs")
    options: dict[str, Any] = {"tree_class": Phrase, "keep_all_tokens": every_token}
    parser = Lark.open(f"{folder / name}.lark", parser="lalr", start=start, **options)
    with suppress(OSError):
        kept.parent.mkdir(exist_ok=True)
        with (partial := kept.with_suffix(f".{os.getpid()}")).open("wb") as file:
            file.write(version)
            parser.save(file)
        partial.replace(kept)
    return parser


def stopped_at(error: UnexpectedInput, text: str) -> tuple[int, bool]:
    """The offset at which a parser gave up, and whether that is because the text ran out."""
    if isinstance(error, UnexpectedToken) and error.token.type == "$END":
        return len(text.rstrip()), True
    return error.pos_in_stream or 0, False
