"""Opening a table of cases, in a file or in memory, as a header and a stream of blocks."""

import gzip
import io
import os
import shutil
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import webencodings

from bnet import source
from bnet.data import delimited
from bnet.data.cells import Reading
from bnet.data.delimited import Chunk, Chunks
from bnet.data.header import variable_finder
from bnet.errors import InputError
from bnet.factors.indexing import Indices
from bnet.model.network import Network
from bnet.text import count
from bnet.threads import start_blas_threads

_PIECE = 2**18
_CELLS_A_BLOCK, _MOST_ROWS = 2**22, 2**16


@dataclass(frozen=True)
class Stream:
    name: str
    header: list[str]
    blocks: Chunks  # at least one, so that even a table of no rows has its columns
    share: Callable[[], float | None] = lambda: None  # how much of it has been read, if known
    notes: Sequence[str] = ()
    guessed: bool = False  # whether bnet chose the line of the header
    separator: str = ""
    live: bool = False  # whether its lines are handed on as they arrive


@contextmanager
def open_cases(
    cases: Any, network: Network | None, reading: Reading, live: bool = False
) -> Iterator[Stream]:
    """A path, `-`, an Arrow table or a pandas frame. The network helps to find the header.

    If `live`, the lines of a pipe are handed on as they arrive.
    """
    start_blas_threads()
    if not isinstance(cases, str | os.PathLike):
        yield in_memory(cases)
        return
    name = "<stdin>" if cases == "-" else os.fspath(cases)
    with ExitStack() as stack:
        with _errors(name):
            file = sys.stdin.buffer if cases == "-" else stack.enter_context(open(cases, "rb"))
            stream = _open(name, file, network, reading, stack, live)
        yield replace(stream, blocks=lambda places: _guarded(stream.blocks(places), name))


def sources_of(cases: Any) -> dict[str, str]:
    """The file that cases come from, if any, in the form of `Network.sources`."""
    if not isinstance(cases, str | os.PathLike):
        return {}
    return {"-" if cases == "-" else os.path.abspath(cases): "cases"}


def in_memory(table: Any) -> Stream:
    """Open an Arrow table, a pandas frame, a `Sample` or a mapping of titles to lists of cells."""
    if hasattr(table, "to_arrow"):
        table = table.to_arrow()
    elif isinstance(table, Mapping):
        try:
            table = pa.table(dict(table))
        except (pa.ArrowException, TypeError) as error:
            raise InputError(f"cannot read these columns: {error}") from None
    if hasattr(table, "iloc") and hasattr(table, "columns"):
        header = [str(title) for title in table.columns]
        columns = [_from_pandas(table.iloc[:, place]) for place in range(len(header))]
        table = pa.table(columns, names=header)
    elif not isinstance(table, pa.Table | pa.RecordBatch):
        raise InputError(f"cases are a table, a frame or a sample, not {type(table).__name__}")
    batches = pa.table(table).combine_chunks().to_batches(_block_rows(table.num_columns))
    return Stream("the table", table.column_names, lambda _: _as_blocks(batches, table.schema))


def texts_of(column: Any) -> tuple[list[str], Indices]:
    """The texts of an Arrow array, and for each cell the index of its text. Null and NaN are ""."""
    if not pa.types.is_dictionary(column.type):
        try:
            column = column.dictionary_encode()
        except pa.ArrowNotImplementedError:
            raise InputError(f"a column of type {column.type} cannot hold states") from None
    values = column.dictionary
    if pa.types.is_float32(values.type):  # as a Python float, 0.1 would gain digits
        values = values.cast(pa.string())
        texts = ["" if value in (None, "nan") else value for value in values.to_pylist()]
    else:
        texts = [_text(value) for value in python_values(values)]
    indices = column.indices
    if indices.null_count:
        indices = indices.cast(pa.int32()).fill_null(len(texts))
        texts.append("")
    cells: Any = np.from_dlpack(indices) if len(indices) else np.zeros(0, int)
    return texts, cells


def python_values(column: Any) -> list[Any]:
    """The cells of an Arrow array. Python has no nanoseconds, so such times come as text."""
    try:
        return list(column.to_pylist())
    except (ValueError, OverflowError, pa.ArrowException):
        if not pa.types.is_nested(column.type):
            return list(column.cast(pa.string()).to_pylist())
        texts = (column[i : i + 1].to_string(window=10**6) for i in range(len(column)))
        return [" ".join(text.split()) for text in texts]


def _text(value: Any) -> str:
    if isinstance(value, bytes):
        return source.decode(value)
    return "" if value is None or value != value else str(value)


def _from_pandas(series: Any) -> Any:
    """A categorical becomes an ordered dictionary, whose values are the states."""
    if series.dtype.name == "category":
        codes, levels = series.cat.codes.to_numpy(), list(map(str, series.cat.categories))
        indices = pa.array(codes, mask=codes < 0)
        return pa.DictionaryArray.from_arrays(indices, pa.array(levels, pa.string()), ordered=True)
    try:
        return pa.array(series, from_pandas=True)
    except (pa.ArrowInvalid, pa.ArrowTypeError):  # numbers and text in one column
        return pa.array(series.astype("string"), from_pandas=True)


def _block_rows(columns: int) -> int:
    return max(1, min(_MOST_ROWS, _CELLS_A_BLOCK // max(columns, 1)))


def _open(
    name: str, file: Any, network: Network | None, reading: Reading, stack: ExitStack, live: bool
) -> Stream:
    """The content tells the format, since standard input has no suffix."""
    size = _size(file)
    if not hasattr(file, "peek"):
        stack.callback((file := io.BufferedReader(file)).detach)
    content = file
    if content.peek(2).startswith(b"\x1f\x8b"):
        content = stack.enter_context(gzip.GzipFile(fileobj=content))
    live = live and not size
    start = (read := content.read1 if live else content.read)(_PIECE)
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError("this is a workbook or a zip archive; save the cases as CSV")
    if start.startswith(b"PAR1\x15"):
        if reading.columns or reading.header:
            raise InputError("Parquet names its own columns; drop --columns and --header")
        if content is not file or not size:  # Parquet is read from its end
            file = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            file.write(start)
            shutil.copyfileobj(content, file)
        return _parquet(name, file)
    pieces = chain([start], iter(lambda: read(_PIECE), b""))
    find = variable_finder(network) if network else None
    dialect, blocks = delimited.read(_decoded(pieces, reading.encoding), find, reading, live)
    skipped = f"{count(len(dialect.skipped), 'line')} above the header"
    notes = [f"Skipped {skipped}, from '{first[:40]}'." for first in dialect.skipped[:1]]
    guessed = not (reading.header or reading.columns)

    def share() -> float | None:
        return file.tell() / size if size else None

    return Stream(name, dialect.header, blocks, share, notes, guessed, dialect.separator, live)


def _size(file: Any) -> int:
    """0 for a pipe."""
    if not file.seekable():
        return 0
    here, end = file.tell(), file.seek(0, os.SEEK_END)
    file.seek(here)
    return int(end)


def _parquet(name: str, file: Any) -> Stream:
    from pyarrow.parquet import ParquetFile  # CSV need not wait for this import

    parquet, done = ParquetFile(file, buffer_size=2**16, pre_buffer=False), 0
    header = parquet.schema_arrow.names

    def batches() -> Iterator[Any]:
        nonlocal done
        for rows in parquet.iter_batches(_block_rows(len(header)), use_threads=False):
            done += len(rows)
            yield rows

    blocks = _as_blocks(batches(), parquet.schema_arrow)
    return Stream(name, header, lambda _: blocks, lambda: done / max(parquet.metadata.num_rows, 1))


def _as_blocks(batches: Iterable[Any], schema: Any) -> Iterator[Chunk]:
    batches = iter(batches)
    yield Chunk(next(batches, None) or pa.RecordBatch.from_pylist([], schema), {})
    yield from (Chunk(rows, {}) for rows in batches)


def _decoded(pieces: Iterable[bytes], encoding: str) -> Iterator[bytes]:
    """UTF-8 with LF line ends."""
    source.decode(b"", encoding)  # an unknown encoding gets the same message as for a network
    newlines, line = io.IncrementalNewlineDecoder(None, translate=True), 1
    for piece in webencodings.iter_decode(pieces, encoding, "surrogateescape")[0]:
        text = newlines.decode(piece)
        try:
            data = text.encode()
        except UnicodeEncodeError as error:
            line += text.count("\n", 0, error.start)
            raise InputError(f"line {line} is not {encoding} text; try --encoding cp1252") from None
        if "\0" in text:
            raise InputError("this is not text; if it is UTF-16, try --encoding utf-16")
        line += delimited.line_ends(data)
        yield data
    yield newlines.decode("", final=True).encode()


def _guarded(blocks: Iterator[Chunk], name: str) -> Iterator[Chunk]:
    with _errors(name):
        yield from blocks


@contextmanager
def _errors(name: str) -> Iterator[None]:
    try:
        yield
    except (InputError, OSError, EOFError, UnicodeError, zlib.error, pa.ArrowException) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read {name}: {reason}") from None
