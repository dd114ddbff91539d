"""Conditional probability distributions (CPDs), and the plainest one: a table (CPT)."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from math import prod
from typing import Any, NamedTuple

import numpy as np

from bnet.errors import InputError
from bnet.factors.indexing import Array, Indices, row_number

MAX_ENTRIES = 50_000_000  # in all the CPTs of a network together
AUXILIARY = "\ud800"  # parts an auxiliary variable's name from its gate's; no text holds it


class Renumbering(NamedTuple):
    """What becomes of one parent, when others take the places of a variable's parents."""

    place: int  # among the new parents; two old ones may share it
    states: Sequence[int]  # the old number of each of the new parent's states


class CPD(ABC):
    """A variable's distribution for each setting of its parents."""

    shape: tuple[int, int]  # of the CPT: settings of the discrete parents, and states
    parent_sizes: Sequence[int] = ()  # if its parameters tell them
    kind = ""  # of a gate, in a word
    logs: Array | None = None  # of a table's entries, where a float cannot hold those
    names_states = False  # whether it was read for its parents' very states, as a formula is
    imported = False  # a gate from another program's file, which BIF gets as a table if it fits

    @abstractmethod
    def dense(self) -> Array:
        """The CPT: a row for each setting of the parents, the last parent changing fastest."""

    def row(self, states: Sequence[int], sizes: Sequence[int]) -> Array:
        """The distribution for one setting of the parents, which have so many states."""
        return np.asarray(self.dense()[row_number(states, sizes)])

    def renumbered(self, parents: Sequence[Renumbering]) -> "CPD":
        """The same CPD over other parents."""
        return Tabular(self.dense()[old_rows(parents)])

    def condition(self, given: str) -> str:
        """In words, when the row for some states of the parents applies."""
        return given

    @property
    def free_parameters(self) -> int:
        return self.shape[0] * (self.shape[1] - 1)


def gate_of(name: str) -> str:
    """The gate that an auxiliary variable belongs to, or "" for any other variable."""
    return name.rpartition(AUXILIARY)[0]


class Tabular(CPD):
    """A CPT, of which it keeps a copy that cannot be changed."""

    def __init__(self, table: Any) -> None:
        self._table = frozen(table)
        self.shape = self._table.shape
        if self._table is not table and np.ndim(table) > 2:
            self.parent_sizes = [*np.shape(table)[:-1]]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Tabular) and np.array_equal(self._table, other._table)

    def dense(self) -> Array:
        return self._table


class Absent(CPD):
    """No distribution, where only the graph is known. Asking for its numbers is an error."""

    kind = "no table"

    def __init__(self, shape: tuple[int, int], problem: str = "a variable has no table") -> None:
        self.shape, self.problem = shape, problem

    def dense(self) -> Array:
        raise InputError(self.problem)

    @property
    def free_parameters(self) -> int:
        return max(super().free_parameters, 0)

    def renumbered(self, parents: Sequence[Renumbering]) -> "Absent":
        return Absent((prod(new_sizes(parents)), self.shape[1]), self.problem)


def new_sizes(parents: Sequence[Renumbering]) -> list[int]:
    sizes = {place: len(states) or 1 for place, states in parents}
    return [sizes[place] for place in range(len(sizes))]


def old_rows(parents: Sequence[Renumbering]) -> Indices:
    """For each row of a CPT over the new parents, the row over the old ones."""
    rows: Indices = np.zeros((), np.intp)
    settings = all_settings(new_sizes(parents))
    for place, states in parents:
        rows = rows * len(states) + np.array(states)[settings[place]]
    return rows.ravel()


def all_settings(sizes: Sequence[int]) -> list[Indices]:
    """Each variable's states, to broadcast over a CPT. One state needs no axis: NumPy has 64."""
    axes = iter(np.indices([size for size in sizes if size > 1], sparse=True))
    return [next(axes) if size > 1 else np.zeros((), np.intp) for size in sizes]


def are_distributions(rows: Array) -> bool:
    """Whether no entry is below 0, and every row sums to 1."""
    return bool(rows.min() >= 0 and abs(rows @ np.ones(rows.shape[1]) - 1).max() < 1e-9)


def frozen(rows: Any) -> Array:
    """Rows as a read-only array: a copy, unless nobody can write to the original either."""
    if isinstance(rows, np.ndarray) and rows.ndim == 2 and not rows.flags.writeable:
        owner = rows if rows.base is None else rows.base
        if rows.dtype == float and isinstance(owner, np.ndarray) and not owner.flags.writeable:
            return rows
    try:
        copy: Array = np.array(rows, float, order="C", ndmin=2)
    except (TypeError, ValueError):
        raise InputError(f"a table is rows of numbers, all as long, not {rows!r:.40}") from None
    copy = copy.reshape(-1, copy.shape[-1]).copy() if copy.ndim > 2 else copy
    copy.flags.writeable = False
    return copy
