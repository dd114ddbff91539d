"""From the cells of a continuous variable to numbers. Plain ones never pass through Python."""

from collections.abc import Container, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bnet.data.cells import CaseColumn, Reading, numbers_in
from bnet.data.files import texts_of
from bnet.data.numbers import DecimalMark, number
from bnet.factors.indexing import Array
from bnet.model.gaussian import LARGEST
from bnet.text import printable

_PLAIN = r"^-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?$"
_SAMPLE = 100  # cells that show the decimal mark, beside any that are not plain


def see_marks(column: Any, decimal: DecimalMark) -> None:
    """Show a table's decimal mark the cells of a column that may tell of it."""
    texts = getattr(column, "dictionary", column)
    if pa.types.is_string(texts.type) or pa.types.is_large_string(texts.type):
        commas = texts.filter(pc.match_substring(texts, ",")) if _has_comma(texts) else texts[:0]
        decimal.see(filter(None, [*texts[:_SAMPLE].to_pylist(), *commas[:_SAMPLE].to_pylist()]))


def _has_comma(texts: Any) -> bool:
    """Far quicker than a search cell by cell."""
    return b"," in bytes(texts.buffers()[2] or b"")


def numbers_of(column: Any, reading: Reading, mark: str) -> Array:
    """An Arrow array as floats, with NaN for a gap, and infinity for a cell that is no number."""
    column = column.dictionary_decode() if pa.types.is_dictionary(column.type) else column
    if pa.types.is_integer(column.type) or pa.types.is_float64(column.type):
        values = _floats(column)
    else:
        values = _from_texts(column, reading, mark)
    values[
        np.isin(values, [x for x in numbers_in(reading.missing, Reading(), mark) if x < np.inf])
    ] = np.nan
    values[abs(values) > LARGEST] = np.nan if reading.allow_unseen else np.inf
    return values


def _floats(column: Any) -> Array:
    return np.array(
        np.from_dlpack(column.cast(pa.float64(), False).fill_null(np.nan)) if len(column) else [],
        float,
    )


def _from_texts(column: Any, reading: Reading, mark: str) -> Array:
    values, rest = np.full(len(column), np.nan), np.arange(len(column))
    if mark != ",":
        with suppress(pa.ArrowException):
            texts = column.cast(pa.string())
            with suppress(pa.ArrowInvalid):
                return _floats(texts)
            plain = pc.match_substring_regex(texts, _PLAIN)
            values = _floats(pc.if_else(plain, texts, None))
            rest = np.flatnonzero(np.isnan(values))
    others, cells = texts_of(column.take(rest))
    values[rest] = numbers_in(others, reading, mark)[cells]
    return values


class Measured:
    """Reads columns as numbers: the `certain` ones, and others if they start with fractions."""

    def __init__(self, columns: Mapping[int, CaseColumn], certain: Container[int]) -> None:
        self.columns, self.certain = dict(columns), certain
        self.parts: dict[int, list[Array]] = {}

    def add(self, rows: Any, passed: int) -> Container[int]:
        """Take in a block, and return the places of the columns that are numbers."""
        for place, column in self.columns.items():
            if passed or place in self.certain or _starts_as_measured(rows.column(place), column):
                see_marks(rows.column(place), column.decimal)
                self.parts.setdefault(place, [])
        self.columns = {place: self.columns[place] for place in self.parts}
        for place, column in self.columns.items():
            cells = rows.column(place)
            self.parts[place].append(
                values := numbers_of(cells, column.reading, column.decimal.mark)
            )
            for row in np.flatnonzero(values == np.inf)[:1].tolist():
                advice = "If that marks a gap, name it with --missing"
                raise column.error(passed + row, f"{no_number(column.name, cells, row)}. {advice}")
        return self.columns

    def finish(self) -> None:
        for place, column in self.columns.items():
            column.numbers = np.concatenate(self.parts.pop(place))


def _starts_as_measured(cells: Any, column: CaseColumn) -> bool:
    if getattr(cells.type, "ordered", False) or number(column.name) is not None:  # no title at all?
        return False
    values = numbers_of(cells[:_SAMPLE], column.reading, column.decimal.mark)
    values = values[~np.isnan(values)]
    return bool(np.isfinite(values).all() and (values % 1).any() and len(np.unique(values)) > 2)


def no_number(name: str, column: Any, row: int) -> str:
    """Why a cell cannot be read."""
    return f"{name} needs a number, not '{printable(str(column[row].as_py())[:80])}'"
