"""Writing predictions: as an Arrow table, or to a file as CSV, TSV or Parquet."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bnet.data.files import python_values
from bnet.data.scoring import Scored
from bnet.data.writing import NEEDS_QUOTES, is_parquet, parquet_output, quoted_cell, text_output
from bnet.source import FilePath
from bnet.text import spreadsheet_safe
from bnet.threads import in_threads


def as_table(scored: Scored, titles: Sequence[str]) -> Any:
    answers = scored.answers.take(scored.which)
    return pa.table([*map(plain, [*scored.copied, *answers.columns])], names=titles)


def save(blocks: Iterable[Scored], titles: Sequence[str], path: FilePath, live: bool) -> None:
    if is_parquet(path):
        with parquet_output(path) as write:
            for scored in blocks:
                write(as_table(scored, titles))
        return
    with text_output(path) as (file, separator):
        file.write(f"{separator.join(_cells(pa.array(titles)).to_pylist())}\n".encode())
        file.flush()  # here and below, for a reader at the other end of a pipe
        for _, lines in in_threads(partial(_lines, separator), blocks, live):
            file.write(lines.result())
            file.flush()


def _lines(separator: str, scored: Scored) -> Any:
    """An answer that rows share is put into words once."""
    copied, answers, which = scored
    if not len(which):
        return b""
    *cells, status = answers.columns
    cells = [
        *map(_cells, cells),
        _joined([_cells(status.dictionary), ""], "\n").take(status.indices),
    ]
    if len(which) != len(answers) or (which != np.arange(len(which))).any():
        cells = [_joined(cells, separator).take(which)]
    lines = _joined([*map(_cells, copied), *cells], separator)
    return lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()]


def plain(column: Any) -> Any:
    return column.dictionary_decode() if pa.types.is_dictionary(column.type) else column


def _joined(columns: Iterable[Any], separator: str) -> Any:
    return pc.binary_join_element_wise(*columns, separator)


def _cells(column: Any) -> Any:
    """A column as the text of its cells. pyarrow's own writer would quote every word."""
    if pa.types.is_dictionary(column.type):
        return _cells(column.dictionary).take(column.indices).fill_null("")
    try:
        texts = column.cast(pa.string()).fill_null("")
    except pa.ArrowException:  # lists, records or raw bytes
        texts = pa.array(["" if cell is None else str(cell) for cell in python_values(column)])
    if pa.types.is_floating(column.type) and pc.is_nan(column.cast(pa.float64())).true_count:
        return pc.if_else(pc.equal(texts, "nan"), "", texts)
    if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
        return texts
    # A cell that has its apostrophe already needs no other.
    texts = _changed(texts, r"^[\pZ\pC]*[-+=@\t\r]", spreadsheet_safe)
    return _changed(texts, NEEDS_QUOTES, quoted_cell)


def _changed(texts: Any, pattern: str, change: Callable[[str], str]) -> Any:
    """Only the few cells that match the pattern pass through Python."""
    matches = pc.match_substring_regex(texts, pattern)
    if not matches.true_count:
        return texts
    changed = pa.array([change(text) for text in texts.filter(matches).to_pylist()])
    return pc.replace_with_mask(texts, matches, changed)
