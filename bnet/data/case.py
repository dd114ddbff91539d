"""One row of a table of cases, as findings."""

import math
from typing import Any

from bnet.data.cells import MISSING, UNKNOWN, Reading, codebooks, numbers_in
from bnet.data.header import find_columns, match_columns
from bnet.data.numbers import DecimalMark
from bnet.errors import InputError, check_number, check_type, require
from bnet.model.network import Network
from bnet.model.question import Finding
from bnet.text import count, listing


def read_case(
    network: Network, cases: Any, row: int, reading: Reading | None = None
) -> list[Finding]:
    """The findings in a row, counted from 1 below the header, of a file, table or frame."""
    check_type("a network", network, Network)
    check_number("the row", row, 1, whole=True)
    require("pyarrow", "reading cases")
    from bnet.data.files import open_cases, texts_of

    reading, passed = reading or Reading(), 0
    with open_cases(cases, network, reading) as stream:
        places = match_columns(stream.header, network, find_columns(stream.header, reading.keep))
        decimal, where = DecimalMark(reading.decimal, stream.separator), f"{stream.name}, row {row}"
        for block in stream.blocks({p: network[name].states for name, p in places.items()}):
            rows, faults = block
            columns = {name: texts_of(rows.column(place)) for name, place in places.items()}
            decimal.see(text for texts, _ in columns.values() for text in texts)
            if (index := row - 1 - passed) < len(rows):
                break
            passed += len(rows)
        else:
            raise InputError(f"{stream.name} has {count(passed, 'case')}, and so no row {row:,}")
    if index in faults:
        raise InputError(f"{where}: {faults[index]}")
    findings = []
    for name, book in codebooks(network, places, reading).items():
        texts, cells = columns[name]
        if not book.states:
            [value] = numbers_in([text := texts[cells[index]]], reading, decimal.mark).tolist()
            if abs(value) == math.inf:
                raise InputError(f"{where}: {name} needs a number, not '{text[:80]}'")
            findings += [] if math.isnan(value) else [Finding.at(network[name], value)]
            continue
        if (state := book.code(text := texts[cells[index]], decimal.mark)) == UNKNOWN:
            problem = f"{name} has no state '{text[:80]}'; its states are {listing(book.states)}"
            raise InputError(f"{where}: {problem}")
        findings += [] if state == MISSING else [Finding.of(network[name], state)]
    return findings
