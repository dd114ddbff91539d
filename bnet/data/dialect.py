"""Finding the separator and the header of a CSV file, below whatever heading it has."""

import csv
import io
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from itertools import chain, islice, takewhile
from statistics import fmean, median_low, mode
from typing import Any, NamedTuple, TypeAlias

from bnet.data.cells import Reading
from bnet.data.numbers import number
from bnet.errors import InputError

Finder: TypeAlias = Callable[[str], str | None]  # from a title to its variable

HEAD_ROWS = 60  # the header is looked for among these
LONGEST_ROW = 2**24
_SEPARATORS = ",;\t|"


class Dialect(NamedTuple):
    fit: tuple[int, ...]  # how convincing this reading of the file is
    separator: str
    header: list[str]
    width: int  # with any empty columns on the right
    lines: int  # up to the end of the header
    skipped: list[str]  # the titles above the header


def find_dialect(head: str, find: Finder | None, reading: Reading) -> Dialect:
    layouts = (_as_if(head, separator, find, reading) for separator in _SEPARATORS)
    dialect = max(layouts, key=lambda each: each.fit)
    if not dialect.header:
        where = f"on line {reading.header}" if reading.header else "to name the variables"
        raise InputError(f"there is no header row {where}; is the file empty?")
    return dialect


def _as_if(head: str, separator: str, find: Finder | None, reading: Reading) -> Dialect:
    """Where the header would be, if this were the separator."""
    above = (reading.header or 1) - 1
    reader, rows, ends = records("".join(head.split("\n", above)[above:]), separator), [], []
    with suppress(csv.Error):  # a huge cell: the wrong separator, or a quote never closed
        for row in islice(reader, HEAD_ROWS):
            rows.append(row)
            ends.append(above + reader.line_num)
    if not any(map(extent, rows[:1] if reading.header else rows)):
        return Dialect((), separator, [], 0, 0, [])
    if titles := list(reading.columns):
        widths = [len(row) for row in rows if len(row) >= len(titles) >= extent(row) > 0]
        fit = len(widths), -sum(map(len, rows))
        width, lines = mode(widths or [len(titles)]), ends[0] if reading.header else 0
        return Dialect(fit, separator, titles, width, lines, [])

    def named(i: int) -> int:
        return sum(bool(find(cell)) for cell in rows[i]) if find else 0

    filled = [0] if reading.header else [i for i, row in enumerate(rows) if extent(row)]
    candidates = _below_titles(rows, filled)
    at = next(filter(named, chain(candidates, filled)), candidates[0])
    alike = [row for row in rows[at:] if len(row) == len(rows[at])]
    header = rows[at][: max(map(extent, alike))]
    skipped = [separator.join(row[: extent(row)]) for row in rows[:at] if extent(row)]
    rank = named(at), len(alike) * (len(header) > 1), len(header)
    return Dialect(rank, separator, header, len(rows[at]), ends[at], skipped)


def _below_titles(rows: list[list[str]], filled: list[int]) -> list[int]:
    """The rows that are no title. A title stands above the table, and is narrower than it.

    The table's width is that of its typical row, or of its header. A case with a remark beside it
    is wider than both, and must not turn all above it into a title.
    """
    if len({extent(rows[i]) for i in filled}) == 1:
        return filled
    met = Counter(cell for i in filled for cell in enumerate(rows[i]))

    def like_a_case(i: int) -> list[bool]:
        cells = (cell for cell in enumerate(rows[i]) if cell[1].strip())
        return [met[cell] > 1 or number(cell[1].strip()) is not None for cell in cells]

    heading = takewhile(lambda i: fmean(like_a_case(i)) <= 0.5, filled)
    widths = [extent(rows[i]) for i in heading if not any(like_a_case(i))]
    widths.append(median_low(extent(rows[i]) for i in filled))
    width = min(mode(len(rows[i]) for i in reversed(filled)), max(widths))
    full = next(i for i in filled if extent(rows[i]) >= width)

    def is_title(i: int) -> bool:
        apart = rows[i][0].startswith("#") or not all(map(extent, rows[i:full]))
        return i < full and (apart or 2 * extent(rows[i]) <= width)

    return [i for i in filled if not is_title(i)]


def records(text: str, separator: str) -> Any:
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_ROW))
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)


def extent(row: list[str]) -> int:
    """How many cells a row has, up to the last that holds anything."""
    return next((len(row) - i for i, cell in enumerate(reversed(row)) if cell.strip()), 0)
