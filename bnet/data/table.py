"""A whole table of cases in memory, at about a byte a cell."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from bnet.data.cells import CaseColumn, Reading, tidy
from bnet.data.header import find_columns, match_columns
from bnet.data.numbers import DecimalMark
from bnet.data.sequences import sequence_column
from bnet.data.strays import refuse_strays
from bnet.errors import InputError, require
from bnet.factors.indexing import Indices, code_type
from bnet.model.network import Network

ALL = "all"
COUNT_TITLE = re.compile(
    r"(?i)freq(uency|s|\.)?|count(s|\(\*\))?|cnt|num_?cases|n|weights?|wt|anzahl"
)


@dataclass(frozen=True, eq=False)
class CaseTable:
    source: str
    rows: int
    columns: dict[str, CaseColumn]  # by variable, in the order of the table
    others: dict[str, CaseColumn]  # columns that name no variable, if one of them may hold counts
    unused: list[str]  # the titles of all columns that name no variable
    notes: list[str]


def read_cases(
    cases: Any,
    network: Network | None = None,
    reading: Reading | None = None,
    ignore: Sequence[str] = (),
    weights: str | None = None,
    by: str | Literal[False] | None = False,
    continuous: Sequence[str] = (),
) -> CaseTable:
    """Read a path, `-`, an Arrow table or a pandas frame.

    With a network, the columns are those that name its variables; without, all that have a name.
    Unless `by` is False, the table has sequences, which that column or the usual one tells apart.
    The `continuous` columns are read as numbers; for `ALL`, those that plainly are measurements.
    """
    require("pyarrow", "reading cases")
    from bnet.data.files import open_cases, texts_of

    reading = reading or Reading()
    with open_cases(cases, network, reading) as stream:
        titles = [tidy(title) for title in stream.header]
        ignored = find_columns(stream.header, ignore)
        weighing = find_columns(stream.header, [weights] if weights else [])
        if network and by is not False:
            place = sequence_column(titles, by, network)
            weighing = set() if place is None else {place}
        places = _places(stream.header, network, reading, ignored | weighing)
        names = {place: name for name, place in places.items()}
        used = {place: network[name].states if network else () for place, name in names.items()}
        rest = [place for place in range(len(titles)) if place not in used]
        titled = (COUNT_TITLE.fullmatch(titles[p]) for p in range(len(titles)) if p not in ignored)
        counted = by is False and (any(titled) or rest == [len(titles) - 1])
        names |= {place: titles[place] for place in (weighing or (rest if counted else ()))}
        decimal = DecimalMark(reading.decimal, stream.separator)
        columns = {p: CaseColumn(name, stream.name, reading, decimal) for p, name in names.items()}
        numbers: dict[int, dict[str, int]] = {place: {} for place in columns}
        parts = {place: [column.cells] for place, column in columns.items()}
        every, typed = wanted(continuous, titles)
        numeric = find_columns(stream.header, typed) & used.keys()
        numeric |= {place for place, states in used.items() if network and not states}
        measured = None
        if every or numeric:
            from bnet.data.measurements import Measured

            measured = Measured({p: columns[p] for p in (used if every else numeric)}, numeric)
        rows = 0
        for block in stream.blocks({**used, **dict.fromkeys(measured.columns if measured else ())}):
            for row, fault in sorted(block.faults.items()):
                raise InputError(f"{stream.name}, row {rows + row + 1}: {fault}")
            done = measured.add(block.rows, rows) if measured else ()
            rows += len(block.rows)
            for place, column in (pair for pair in columns.items() if pair[0] not in done):
                cells = block.rows.column(place)
                column.declared = getattr(cells.type, "ordered", False)
                parts[place].append(_renumbered(*texts_of(cells), numbers[place]))
    for place, column in columns.items():
        column.texts, column.cells = list(numbers.pop(place)), np.concatenate(parts.pop(place))
    if measured:
        measured.finish()
    decimal.see(
        text for place in (*used, *(weighing if weights else ())) for text in columns[place].texts
    )
    variables = {name: columns[place] for name, place in places.items()}
    loose = [each for each in variables.values() if not each.declared and each.numbers is None]
    if rows and network is None and loose:
        refuse_strays(loose, stream.guessed)
    others = {column.name: column for place, column in columns.items() if place not in used}
    unused = [titles[place] or "(unnamed)" for place in rest if place not in weighing]
    return CaseTable(stream.name, rows, variables, others, unused, list(stream.notes))


def wanted(continuous: Sequence[str], titles: Container[str]) -> tuple[bool, list[str]]:
    """Whether every measurement is to be continuous, and the columns that are named."""
    named = [text for text in continuous if text.lower() != ALL or text in titles]
    return len(named) < len(continuous), named


def _places(
    header: list[str], network: Network | None, reading: Reading, left_out: set[int]
) -> dict[str, int]:
    titles = ["" if place in left_out else title for place, title in enumerate(header)]
    if network is not None:
        return match_columns(titles, network, find_columns(header, reading.keep))
    places: dict[str, int] = {}
    for place, title in enumerate(map(tidy, titles)):
        if title and (first := places.setdefault(title, place)) != place:
            raise InputError(
                f"columns {first + 1} and {place + 1} both name {title}; rename one, or if the "
                "titles are cells and there is no header, name the columns with --columns A,B,..."
            )
    return places


def _renumbered(texts: list[str], cells: Indices, numbers: dict[str, int]) -> Indices:
    """A block's cells as indices into the texts of all blocks, to which it adds its own."""
    found = [numbers.setdefault(text, len(numbers)) for text in texts]
    return np.array(found, code_type(len(numbers))).take(cells)
