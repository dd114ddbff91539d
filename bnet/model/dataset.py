"""A data set as numbers: for each variable, the index of its state in every row."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Any, TypeAlias

import numpy as np

from bnet.errors import LimitError
from bnet.factors.indexing import Array, Indices, Mask
from bnet.model.cpd import MAX_ENTRIES
from bnet.model.network import Network
from bnet.model.variable import Variable
from bnet.text import amount

Parents: TypeAlias = Mapping[str, Sequence[str]]

_SPLIT_ROWS = 100_000


@dataclass(frozen=True)
class Dataset:
    """Cases with -1 for a missing value. A hidden (latent) variable is missing in every row."""

    states: Mapping[str, tuple[str, ...]]
    codes: Mapping[str, Indices]
    weights: Array | None = None  # how many cases each row stands for, if not one

    def __len__(self) -> int:
        return len(next(iter(self.codes.values())))

    @property
    def cases(self) -> float:
        return len(self) if self.weights is None else float(self.weights.sum())

    def weighted(self, rows: Mask, weights: Array | None) -> "Dataset":
        """Only these rows, each with its weight."""
        if rows.all():
            return Dataset(self.states, self.codes, weights)
        codes = {name: column[rows] for name, column in self.codes.items()}
        return Dataset(self.states, codes, None if weights is None else weights[rows])

    @cached_property
    def sizes(self) -> dict[str, int]:
        return {name: len(states) for name, states in self.states.items()}

    @cached_property
    def missing(self) -> dict[str, Mask]:
        """The rows that lack a variable, for those variables that some row lacks."""
        return {name: codes < 0 for name, codes in self.codes.items() if codes.min() < 0}

    @cached_property
    def hidden(self) -> list[str]:
        return [name for name, rows in self.missing.items() if rows.all()]

    def repeated(self, copies: int) -> "Dataset":
        """The cases so many times over. A heavy row is split, for more draws of what it lacks."""
        if self.weights is None:
            return Dataset(self.states, {n: np.tile(c, copies) for n, c in self.codes.items()})
        splits = min(copies, max(_SPLIT_ROWS, len(self)) / self.cases)
        rows = np.ceil(self.weights * splits).astype(int)
        codes = {name: column.repeat(rows) for name, column in self.codes.items()}
        return Dataset(self.states, codes, (self.weights * copies / rows).repeat(rows))

    def network(self, parents: Parents) -> Network:
        """These variables with those arcs, and uniform CPTs."""
        rows = {name: prod(self.sizes[each] for each in parents[name]) for name in self.states}
        if sum(rows[name] * size for name, size in self.sizes.items()) > MAX_ENTRIES:
            largest = max(rows, key=lambda name: rows[name] * self.sizes[name])
            raise LimitError(
                f"the tables would pass the limit of {MAX_ENTRIES:,} entries: that of {largest} "
                f"has {amount(rows[largest] * self.sizes[largest])}; give it fewer parents"
            )
        return Network(
            Variable(name, s, tuple(parents[name]), np.full((rows[name], len(s)), 1 / len(s)))
            for name, s in self.states.items()
        )


def distinct(
    columns: Iterable[Indices], rows: int, weights: Array | None = None
) -> tuple[Indices, Any]:
    """One row of each kind, and how many rows are of that kind, or their weight."""
    key, kinds = np.zeros(rows, np.int64), 1
    for codes in columns:
        size = int(codes.max()) + 2  # from -1 up
        if kinds * size > 2**62:
            key, kinds = np.unique(key, return_inverse=True)[1], rows
        key *= size
        key += codes
        kinds *= size
    if weights is not None:
        _, first, kind = np.unique(key, return_index=True, return_inverse=True)
        return first, np.bincount(kind, weights)
    _, first, repeats = np.unique(key, return_index=True, return_counts=True)
    return first, repeats
