"""Between settings of variables and places in a row-major array: the last variable runs fastest."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from math import prod
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[np.float64]]
Indices: TypeAlias = np.ndarray[Any, np.dtype[np.integer[Any]]]
Cases: TypeAlias = dict[str, Indices]  # for each variable, its state in every case
Mask: TypeAlias = np.ndarray[Any, np.dtype[np.bool_]]


def case_count(cases: Mapping[str, Indices]) -> int:
    return len(next(iter(cases.values())))


def flat_index(
    states: Mapping[str, Indices], scope: Sequence[str], sizes: Mapping[str, int], cases: int
) -> Indices:
    """The place of each case in an array over `scope`, in the narrowest type, which is fastest.

    The type also holds the place just past the last.
    """
    kind = _index_type(prod([sizes[name] for name in scope]))
    if not scope:
        return np.zeros(cases, kind)
    index: Indices = states[scope[0]].astype(kind)
    for name in scope[1:]:
        index *= sizes[name]
        np.add(index, states[name], out=index, casting="unsafe")
    return index


@lru_cache(1024)
def _index_type(size: int) -> np.dtype[Any]:
    return np.min_scalar_type(size) if size < 2**32 else np.dtype(np.intp)


def row_number(states: Iterable[int], sizes: Iterable[int]) -> int:
    """The place of one setting, in an array over variables that have so many states."""
    number = 0
    for state, size in zip(states, sizes, strict=True):
        number = number * size + state
    return number


def one_hot(indices: Indices, size: int) -> Array:
    """Along a new last axis, 1 at each index and 0 elsewhere."""
    return np.asarray(indices[..., np.newaxis] == np.arange(size), float)


def setting_at(index: int, states: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """The setting at a place, in an array over variables that have these states."""
    setting = {}
    for name in reversed(list(states)):
        index, state = divmod(index, len(states[name]))
        setting[name] = states[name][state]
    return dict(reversed(setting.items()))


def search_rows(
    cumulative: np.ndarray[Any, Any], rows: Indices, values: np.ndarray[Any, Any]
) -> Indices:
    """For each row, the first column that exceeds its value: binary searches, all in step."""
    width, flat = cumulative.shape[1], cumulative.ravel()
    start = np.multiply(rows, width, dtype=_index_type(len(flat)), casting="unsafe")
    found: Indices = start.copy()
    while half := width // 2:
        found += (values >= flat[half - 1 :].take(found)) * found.dtype.type(half)
        width -= half
    found -= start
    return found


def slices(count: int, step: int) -> Iterator[slice]:
    """So many items, `step` at a time."""
    return (slice(start, min(start + step, count)) for start in range(0, count, step))


def groups(settings: Indices) -> Iterator[tuple[int, Indices]]:
    """Each setting that occurs, with its rows."""
    order, sizes = settings.argsort(kind="stable"), np.bincount(settings)
    occurring = np.flatnonzero(sizes)
    return zip(occurring.tolist(), np.split(order, sizes[occurring].cumsum()[:-1]), strict=True)


def as_bits(mask: Mask) -> int:
    """A mask as one integer, with its first entry as the lowest bit."""
    return int.from_bytes(np.packbits(mask, bitorder="little").tobytes(), "little")


class Segments:
    """The layout of many short vectors that stand end to end in a long one."""

    def __init__(self, lengths: Sequence[int] | Indices) -> None:
        self.lengths = np.array(lengths, int)
        self.starts = np.cumsum(self.lengths) - self.lengths

    def reduced(self, operation: np.ufunc, vector: Array) -> Array:
        """For each entry, the sum or maximum of its segment."""
        return np.repeat(operation.reduceat(vector, self.starts), self.lengths)


def code_type(states: int) -> np.dtype[Any]:
    """The smallest integers that hold the codes of so many states."""
    return np.min_scalar_type(-states - 1)
