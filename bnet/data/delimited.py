"""The rows of a CSV file, a few megabytes at a time. It comes as UTF-8 with LF line ends."""

import csv
import shlex
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from bnet.data.cells import Reading, meaning, tidy
from bnet.data.dialect import HEAD_ROWS, LONGEST_ROW, Dialect, Finder, extent, find_dialect, records
from bnet.data.strays import TOTALS
from bnet.errors import InputError
from bnet.text import count
from bnet.threads import in_threads

_BYTES_A_COLUMN = 2**16  # in a block, since each column of each block has a fixed cost
_SMALLEST_BLOCK, _LARGEST_BLOCK = 2**19, 2**24


class Chunk(NamedTuple):
    rows: Any  # a pyarrow.RecordBatch
    faults: dict[int, str]  # by row: why its cells cannot be trusted to be in their columns


# The columns of variables, each with any known states, or None if its cells may all differ.
Variables: TypeAlias = Mapping[int, Sequence[str] | None]
Chunks: TypeAlias = Callable[[Variables], Iterator[Chunk]]


def read(
    pieces: Iterable[bytes], find: Finder | None, reading: Reading, live: bool
) -> tuple[Dialect, Chunks]:
    """The dialect, and the blocks below the header. If `live`, no line waits for another."""
    pieces, head, lines = iter(pieces), b"", 0
    for piece in pieces:
        head, lines = head + piece, lines + line_ends(piece)
        if lines > HEAD_ROWS + (reading.header or 0) or len(head) > LONGEST_ROW:
            break
        if live and lines and _has_header(head.rpartition(b"\n")[0].decode(), find, reading):
            break
    dialect = find_dialect(head.decode(), find, reading)
    body = chain(head.split(b"\n", dialect.lines)[dialect.lines :], pieces)
    size = min(max(_BYTES_A_COLUMN * dialect.width, _SMALLEST_BLOCK), _LARGEST_BLOCK)
    words = set(TOTALS).difference(map(meaning, reading.literal))
    cased = {case(word) for word in words for case in (str, str.capitalize, str.title, str.upper)}
    totals = [*cased, *(f"{word}:" for word in cased)]
    return dialect, partial(_blocks, _chunks(body, 1 if live else size), dialect, totals, live)


def _has_header(lines: str, find: Finder | None, reading: Reading) -> bool:
    try:
        return any(map(find or bool, find_dialect(lines, find, reading).header))
    except InputError:
        return False


def line_ends(data: bytes) -> int:
    """Several times faster than `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))


def _chunks(pieces: Iterable[bytes], size: int) -> Iterator[bytes]:
    """Whole lines, about so many bytes at a time. The last chunk may be empty."""
    held: list[bytes] = []
    length = 0
    for piece in pieces:
        length += len(piece)
        if length >= size and (end := piece.rfind(b"\n") + 1):
            yield b"".join([*held, piece[:end]])
            held, length = [piece[end:]], len(piece) - end
        elif length > size + LONGEST_ROW:
            raise InputError(f"a line is longer than {LONGEST_ROW:,} bytes, the limit")
        else:
            held.append(piece)
    last = b"".join(held)
    yield last and last.removesuffix(b"\n") + b"\n"


def _blocks(
    chunks: Iterable[bytes], dialect: Dialect, totals: list[str], live: bool, variables: Variables
) -> Iterator[Chunk]:
    """A chunk that ends within quotes is parsed again, together with the next."""
    parser, line, held = _Parser(dialect, variables, totals), dialect.lines + 1, b""
    for chunk, parsed in in_threads(parser.parse, chunks, live):
        held, block = held + chunk, parser.parse(held + chunk) if held else parsed.result()
        if block:
            yield block
            line, held = line + line_ends(held), b""
        elif len(held) - len(chunk) > LONGEST_ROW:
            break
    if held:
        raise InputError(f"a quote on line {line + parser.last_row(held.decode())} is never closed")


@dataclass(frozen=True)
class _Parser:
    dialect: Dialect
    variables: Variables
    totals: list[str]  # a first cell that marks a row as no case

    def parse(self, lines: bytes) -> Chunk | None:
        """Whole lines as a block, or None if they end within quotes."""
        if (block := self._split(lines)) and 0 not in self.variables:
            first = block.rows.column(0)
            rows = pc.indices_nonzero(pc.is_in(first, pa.array(self.totals, pa.string())))
            for place in self.variables if len(rows) else ():  # a total has no word for a state
                cells = block.rows.column(place).take(rows).cast(pa.string())
                rows = rows.filter(pc.invert(pc.match_substring_regex(cells, r"^\s*\pL")))
            words = first.take(rows).to_pylist()
            for row, word in zip(rows.to_pylist(), words, strict=True):
                hint = f"if it is one, say --literal {shlex.quote(word)}"
                block.faults.setdefault(row, f"a total, and no case; {hint}")
        return block

    def _split(self, lines: bytes) -> Chunk | None:
        """An open quote shows in an empty row put after the lines, which it would swallow."""
        lines += (self.dialect.separator * (self.dialect.width - 1) + "\n").encode()
        try:
            rows = self._by_pyarrow(lines)
        except pa.ArrowInvalid:
            return self._row_by_row(lines.decode())
        if rows.columns[-1][-1].as_py():
            return None
        width = len(self.dialect.header)
        overflows = any(extent(each.dictionary.to_pylist()) for each in rows.columns[width:])
        joined = b'"' in lines and len(rows) < line_ends(lines)
        if overflows or (joined and self._may_hold_rows(rows)):
            return self._row_by_row(lines.decode())
        return Chunk(rows.select(range(width)).slice(0, len(rows) - 1), {})

    def _by_pyarrow(self, lines: bytes) -> Any:
        dialect, few_texts = self.dialect, pa.dictionary(pa.int32(), pa.string())
        coded = {place for place, states in self.variables.items() if states is not None}
        types = {
            str(p): few_texts if p in coded or p >= len(dialect.header) else pa.string()
            for p in range(dialect.width)
        }
        table = pyarrow.csv.read_csv(
            pa.BufferReader(lines),
            pyarrow.csv.ReadOptions(
                use_threads=False, block_size=len(lines) + 1, column_names=list(types)
            ),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.separator,
                newlines_in_values=True,
                ignore_empty_lines=dialect.width > 1,
            ),
            pyarrow.csv.ConvertOptions(column_types=types, check_utf8=False),
        )
        [rows] = table.combine_chunks().to_batches()
        return rows

    def _row_by_row(self, text: str) -> Chunk | None:
        """pyarrow can only drop a row of the wrong length, which would shift all that follow."""
        try:
            *found, (last, _) = self._records(text)
        except csv.Error:
            return None
        if any(last):
            return None
        plain = [row for row, lines in found if len(lines) == 1 and len(row) >= self.dialect.width]
        known = {
            place: {*map(meaning, {"", *(states or ()), *(row[place] for row in plain)})}
            for place, states in (self.variables.items() if len(plain) < len(found) else ())
        }
        rows = [
            (row, fault)
            for record in found
            for row, fault in self._rows(*record, known)
            if self.dialect.width == 1 or len(row) > 1 or extent(row)
        ]
        columns = {
            str(p): pa.array([row[p] if p < len(row) else "" for row, _ in rows], pa.string())
            for p in range(len(self.dialect.header))
        }
        faults = {i: fault for i, (_, fault) in enumerate(rows) if fault}
        return Chunk(pa.record_batch(columns), faults)

    def _records(self, text: str) -> Iterator[tuple[list[str], list[str]]]:
        """The cells of each record, and its lines."""
        lines, reader, start = text.split("\n"), records(text, self.dialect.separator), 0
        for row in reader:
            yield row, lines[start : (start := reader.line_num)]

    def _rows(
        self, row: list[str], lines: list[str], known: Mapping[int, Collection[object]]
    ) -> Iterator[tuple[list[str], str | None]]:
        """A record and its fault. If stray quotes have joined lines, each is a row again."""
        fault, separator = self._misfit(row), self.dialect.separator
        if len(lines) == 1 or not (fault or self._holds_rows(row, lines, known)):
            yield row, fault
            return
        for line in lines:
            if line.count('"') % 2:
                yield line.split(separator), "a quote with no partner"
            else:
                yield (row := next(records(line, separator), [])), self._misfit(row)

    def _misfit(self, row: list[str]) -> str | None:
        width = len(self.dialect.header)
        if len(row) != width and extent(row) and (len(row) < width or extent(row) > width):
            return f"{count(len(row), 'cell')}, but the header has {width}"
        return None

    def _may_hold_rows(self, rows: Any) -> bool:
        """Whether some cell has a line break and a whole row's worth of separators."""
        for column in rows.columns:
            texts = column.dictionary if pa.types.is_dictionary(column.type) else column
            broken = texts.filter(pc.match_substring(texts, "\n"))
            most = pc.max(pc.count_substring(broken, self.dialect.separator)).as_py()
            if most is not None and most >= self.dialect.width - 1:
                return True
        return False

    def _holds_rows(
        self, row: list[str], lines: list[str], known: Mapping[int, Collection[object]]
    ) -> bool:
        """Whether a record of several lines is rather several rows.

        So it is if a variable's cell has a row's worth of separators and is no state. A remark may
        have as many, so there each line must fit the header. In a narrow table that can be chance,
        unless each also has a value that is `known` for some variable.
        """
        separator, width = self.dialect.separator, self.dialect.width
        for place, states in self.variables.items():
            cell = row[place] if place < len(row) else ""
            if "\n" in cell and cell.count(separator) >= width - 1:
                return tidy(cell) not in map(tidy, states or ())
        split = [line.replace('"', "").split(separator) for line in lines if line.strip()]
        if len(split) < 2 or any(len(cells) != width for cells in split):
            return False
        fits = (any(c[p] == row[p] or meaning(c[p]) in known[p] for p in known) for c in split)
        return width > 3 or all(fits)

    def last_row(self, text: str) -> int:
        """How many lines come before the row that has no end."""
        reader, starts = records(text, self.dialect.separator), [0]
        try:
            starts += (reader.line_num for _ in reader)
        except csv.Error:
            return starts[-1]
        return starts[-2]
