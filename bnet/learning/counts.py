"""Counting a family together with every variable that might join it, in one pass.

Each state of each variable is kept as a set of rows, a bit a row. A count is then the size of an
intersection, which takes 64 rows at a time. Equal rows are merged first.
"""

from collections.abc import Sequence
from math import prod
from typing import Any, TypeAlias

import numpy as np

from bnet.factors.indexing import Array, Indices, code_type, flat_index, slices
from bnet.model.dataset import Dataset, distinct

_Bits: TypeAlias = np.ndarray[Any, np.dtype[np.uint64]]
_MOST_STATES = 32  # of a variable that is kept as bits
_BITS_PAY_UP_TO = 200  # entries of a CPT; a larger one is counted faster row by row
_WORDS = 2**16  # intersected at a time, to stay in the cache


class FamilyCounter:
    """Counts in complete data. Variables go by number."""

    def __init__(self, data: Dataset) -> None:
        rows, self.weights = _merged(data)
        self.rows = len(rows)
        self.codes = [data.codes[name][rows] for name in data.states]
        self._names, self._sizes = list(data.states), data.sizes
        self._columns = dict(zip(self._names, self.codes, strict=True))
        self.sizes = np.array([*data.sizes.values()])
        # The last state needs no set: its count is what the others leave.
        self._kept = np.where(self.sizes <= _MOST_STATES, self.sizes - 1, 0)
        self._kept *= _in_words(data)  # a word of bits has one weight for all its rows
        self._starts = np.cumsum(self._kept) - self._kept
        self._bits = np.concatenate([*map(_row_sets, self.codes, map(np.arange, self._kept))])

    def cells(self, child: int, parents: Sequence[int]) -> tuple[Indices, int]:
        """Each row's cell in the family's CPT, and the number of cells.

        A CPT larger than the data keeps only the settings of the parents that occur.
        """
        names = [self._names[parent] for parent in parents]
        index: Indices = flat_index(self._columns, names, self._sizes, self.rows).astype(np.int32)
        settings = prod(map(self._sizes.__getitem__, names))
        if settings > self.rows:
            occurring, index = np.unique(index, return_inverse=True)
            settings = len(occurring)
        return index * int(self.sizes[child]) + self.codes[child], settings * int(self.sizes[child])

    def counts(self, cells: Indices, count: int) -> Array:
        return np.bincount(cells, self.weights, count).astype(float, copy=False)

    def crossed(self, cells: Indices, count: int, others: Indices) -> Array:
        """Counts as [state of another variable, cell], the others' states one after another."""
        sizes, kept = self.sizes[others], self._kept[others]
        starts, totals = np.cumsum(sizes) - sizes, self.counts(cells, count)
        occurring, counts = np.flatnonzero(totals), np.zeros((sizes.sum(), count))
        by_bits = (kept > 0) & (kept * len(occurring) <= _BITS_PAY_UP_TO)
        if by_bits.any():
            bits = self._bits[_ranges(self._starts[others][by_bits], kept[by_bits])]
            places = np.ix_(_ranges(starts[by_bits], kept[by_bits]), occurring)
            counts[places] = _overlaps(bits, _row_sets(cells, occurring), self.weights[::64].copy())
            counts[starts + sizes - 1] = totals - np.add.reduceat(counts, starts)
        for other, start, size in np.array([others, starts, sizes]).T[~by_bits].tolist():
            joint = np.multiply(self.codes[other], count, dtype=np.int32) + cells
            counts[start : start + size] = self.counts(joint, size * count).reshape(size, -1)
        return counts


def _in_words(data: Dataset) -> bool:
    return (data.weights is None or not (data.weights % 1).any()) and data.cases < 2**53


def _merged(data: Dataset) -> tuple[Indices, Array]:
    """Rows and weights that stand for all the cases, each 64 rows of one weight: a power of 2."""
    kinds, left = distinct(data.codes.values(), len(data), data.weights)
    if not _in_words(data):
        return kinds, left
    rows, weights, left = [], [], left.astype(np.int64)
    for power in reversed(range(int(left.max()).bit_length())):
        chosen = np.repeat(np.arange(len(kinds)), left >> power)
        chosen = chosen[: len(chosen) // 64 * 64] if power else chosen
        left = left - (np.bincount(chosen, minlength=len(kinds)) << power)
        rows.append(kinds[chosen])
        weights.append(np.full(len(chosen), 2.0**power))
    return np.concatenate(rows), np.concatenate(weights)


def _row_sets(codes: Indices, values: Indices) -> _Bits:
    padded = np.full(-(-len(codes) // 64) * 64, -1, code_type(int(codes.max()) + _MOST_STATES))
    padded[: len(codes)] = codes
    return np.packbits(padded == values.astype(padded.dtype)[:, None], axis=1).view(np.uint64)


def _overlaps(these: _Bits, those: _Bits, weights: Array) -> Array:
    """The weight of the intersection of each of these sets with each of those."""
    step = max(1, _WORDS // those.size)
    blocks = (these[some, None] & those for some in slices(len(these), step))
    return np.concatenate([np.bitwise_count(each).astype(float) @ weights for each in blocks])


def _ranges(starts: Indices, lengths: Indices) -> Indices:
    """The ranges with these starts and lengths, one after another."""
    shifts = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
    return np.asarray(np.arange(len(shifts)) + shifts)
