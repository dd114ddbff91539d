"""Saving a table of cases, in the format that the file's suffix names."""

import gzip
import os
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from bnet import extras
from bnet.saving import saving
from bnet.source import FilePath

NEEDS_QUOTES = r'[,;|\t"\r\n]'  # any separator, since a reader has to guess which one is in use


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
    extras.require("pyarrow", "writing Parquet")
    from pyarrow.parquet import ParquetWriter

    with saving(path) as file, ExitStack() as stack:
        writer = None

        def write(rows: Any) -> None:
            nonlocal writer
            writer = writer or stack.enter_context(ParquetWriter(file, rows.schema))
            writer.write(rows)

        yield write
