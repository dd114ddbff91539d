"""Saving cases that come as indices of states, with -1 for a blank. Only Parquet needs pyarrow."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice

import numpy as np

from bnet.cases.writing import is_parquet, parquet_output, quoted_cell, text_output
from bnet.inference.sampling.cases import Blocks
from bnet.inference.sampling.forward import Cases
from bnet.saving import check_output
from bnet.source import FilePath
from bnet.text import spreadsheet_safe

_PAD = b"\xff"  # no UTF-8 text holds this byte
_CHUNK = 2**21  # bytes of lines made at a time
_GROUP = 2**23  # bytes of a row group in Parquet


def save_cases(
    columns: Mapping[str, Sequence[str]], blocks: Iterable[Cases], path: FilePath
) -> None:
    """`columns` has the states of each variable to write. The path's suffix picks the format."""
    if isinstance(blocks, Blocks):
        check_output(path, blocks.network.sources)
    if is_parquet(path):
        _save_parquet(columns, blocks, path)
        return
    with text_output(path) as (file, separator):
        lines = _Lines(columns, separator)
        file.write(lines.header)
        for cases in blocks:
            file.writelines(lines.of(cases))


def _save_parquet(
    columns: Mapping[str, Sequence[str]], blocks: Iterable[Cases], path: FilePath
) -> None:
    with parquet_output(path) as write:
        import pyarrow as pa

        states = {name: pa.array(columns[name], pa.string()) for name in columns}

        def batch(cases: Cases) -> "pa.RecordBatch":
            coded = pa.DictionaryArray.from_arrays
            return pa.record_batch({n: coded(cases[n], states[n], cases[n] < 0) for n in columns})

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
            padded = b"".join(text.ljust(width, _PAD) for text in texts)
            self.cells[name] = np.frombuffer(padded, f"V{width}")
        self.line = np.dtype([("", cells.dtype) for cells in self.cells.values()])

    def of(self, cases: Cases) -> Iterator[bytes]:
        count = len(next(iter(cases.values())))
        step = max(_CHUNK // self.line.itemsize, min(len(self.cells), 256), 1)
        for start in range(0, count, step):
            lines = np.empty(min(step, count - start), self.line)
            for field, (name, cells) in zip(self.line.names or (), self.cells.items(), strict=True):
                lines[field] = cells.take(cases[name][start : start + step])
            yield lines.tobytes().translate(None, _PAD)


def _cell(text: str) -> str:
    return quoted_cell(spreadsheet_safe(text))
