"""Saving cases, in the format that the file's suffix names. Only Parquet needs pyarrow."""

import gzip
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from bnet.errors import check_type, require
from bnet.factors.indexing import Cases, case_count, slices
from bnet.saving import check_output, saving
from bnet.source import FilePath
from bnet.text import spreadsheet_safe

NEEDS_QUOTES = r'[,;|\t"\r\n]'  # any separator, since a reader has to guess which one is in use
_PAD = b"\xff"  # no UTF-8 text holds this byte
_NUMBER_WIDTH = 25  # bytes for any float, and a separator
_CHUNK = 2**21  # bytes of lines made at a time
_GROUP = 2**23  # bytes of a row group in Parquet


def quoted_cell(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if re.search(NEEDS_QUOTES, text) else text


def is_parquet(path: FilePath) -> bool:
    return os.fspath(path).lower().endswith((".parquet", ".pq"))


@contextmanager
def text_output(path: FilePath) -> Iterator[tuple[Any, str]]:
    """A binary file, gzipped for .gz, and its separator: a tab for .tsv, or else a comma."""
    name = os.fspath(path).lower()
    separator = "\t" if name.removesuffix(".gz").endswith(".tsv") else ","
    with saving(path) as file:
        if name.endswith(".gz"):
            with gzip.GzipFile("", "wb", 1, file, mtime=0) as packed:
                yield packed, separator
        else:
            yield file, separator


@contextmanager
def parquet_output(path: FilePath) -> Iterator[Callable[[Any], None]]:
    """A function that appends an Arrow batch. The first one sets the columns, and is needed."""
    require("pyarrow", "writing Parquet")
    from pyarrow.parquet import ParquetWriter

    with saving(path) as file, ExitStack() as stack:
        writer = None

        def write(rows: Any) -> None:
            nonlocal writer
            writer = writer or stack.enter_context(ParquetWriter(file, rows.schema))
            writer.write(rows)

        yield write


def save_cases(
    columns: Mapping[str, Sequence[str]], blocks: Iterable[Cases], path: FilePath
) -> None:
    """Write blocks of cases, such as `sample` gives, with the states that `columns` names."""
    check_type("columns", columns, Mapping)
    check_output(path, getattr(blocks, "sources", ()))
    if is_parquet(path):
        _save_parquet(columns, blocks, path)
        return
    with text_output(path) as (file, separator):
        lines = _Lines(columns, separator)
        file.write(lines.header)
        for cases in blocks:
            file.writelines(lines.of(cases))


def as_record_batch(
    columns: Mapping[str, Sequence[str]], cases: Cases, ordered: bool = False
) -> Any:
    """A block of cases as Arrow dictionary arrays."""
    import pyarrow as pa

    def coded(name: str) -> Any:
        if not columns[name]:
            return pa.array(cases[name].astype(float), from_pandas=True)
        states, codes = pa.array(columns[name], pa.string()), cases[name]
        return pa.DictionaryArray.from_arrays(codes, states, codes < 0, ordered)

    return pa.record_batch({name: coded(name) for name in columns})


def _save_parquet(
    columns: Mapping[str, Sequence[str]], blocks: Iterable[Cases], path: FilePath
) -> None:
    with parquet_output(path) as write:
        import pyarrow as pa

        batch = partial(as_record_batch, columns)
        batches = map(batch, blocks)
        group = [next(batches, batch(dict.fromkeys(columns, np.zeros(0, np.int8))))]
        while group:  # the writer remembers every row group, so they are few and large
            group += islice(batches, _GROUP // max(group[0].nbytes, 1))
            write(pa.Table.from_batches(group))
            group = list(islice(batches, 1))


class _Lines:
    """Lines of text with no loop over them: copy in cells of one width, then drop the padding."""

    def __init__(self, columns: Mapping[str, Sequence[str]], separator: str) -> None:
        blank = '""' if len(columns) == 1 else ""  # many readers pass over an empty line
        ends = dict(zip(columns, [separator] * (len(columns) - 1) + ["\n"], strict=True))
        self.header = "".join(_cell(name) + end for name, end in ends.items()).encode()
        self.cells = {}
        for name, end in ends.items():
            texts = [(text + end).encode() for text in (*map(_cell, columns[name]), blank)]
            width = 1 << (max(map(len, texts)) - 1).bit_length()  # which NumPy copies fastest
            width = width if columns[name] else _NUMBER_WIDTH
            padded = b"".join(text.ljust(width, _PAD) for text in texts)
            self.cells[name] = np.frombuffer(padded, f"V{width}")
        self.line = np.dtype([("", cells.dtype) for cells in self.cells.values()])

    def of(self, cases: Cases) -> Iterator[bytes]:
        count = case_count(cases)
        step = max(_CHUNK // self.line.itemsize, min(len(self.cells), 256), 1)
        for rows in slices(count, step):
            lines = np.empty(rows.stop - rows.start, self.line)
            for field, (name, cells) in zip(self.line.names or (), self.cells.items(), strict=True):
                column = cases[name][rows]
                lines[field] = (
                    _numbers(column, cells) if column.dtype == float else cells.take(column)
                )
            yield lines.tobytes().translate(None, _PAD)


def _numbers(numbers: Any, blank: Any) -> Any:
    """Numbers in full precision, each padded and ended as the `blank` cell is."""
    texts = np.array([*map(repr, numbers.tolist())], f"S{_NUMBER_WIDTH}").view(np.uint8)
    texts[texts == 0] = ord(_PAD)
    texts[_NUMBER_WIDTH - 1 :: _NUMBER_WIDTH] = blank.tobytes().rstrip(_PAD)[-1]
    cells = texts.view(blank.dtype)
    cells[np.isnan(numbers)] = blank
    return cells


def _cell(text: str) -> str:
    return quoted_cell(spreadsheet_safe(text))
