"""Conditional probability distributions (CPDs): a table (CPT), or a gate that stands for one."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from math import prod
from typing import Any

import numpy as np

from bnet.errors import InputError, check_number
from bnet.factors.factor import Factor, Scope
from bnet.factors.indexing import Array, Indices

MAX_ENTRIES = 50_000_000  # in all the CPTs of a network together
_SMALL = 256  # entries of a CPT that is not worth decomposing
_AUXILIARY = "\u2063"  # an invisible mark at the end of an auxiliary variable's name


class CPD(ABC):
    """A variable's distribution for each setting of its parents."""

    shape: tuple[int, int]  # of the CPT: settings of the parents, and states
    parent_sizes: Sequence[int] = ()  # if its parameters tell them

    @abstractmethod
    def dense(self) -> Array:
        """The CPT: a row for each setting of the parents, the last parent changing fastest."""

    def __eq__(self, other: object) -> bool:
        """Whether another CPD is of the same kind, with the same parameters."""
        if type(other) is not type(self):
            return False
        return all(map(np.array_equal, vars(self).values(), vars(other).values()))

    def links(self, parent_sizes: Sequence[int]) -> list[Array]:
        """The CPD as a chain that takes in one parent at a time, if it has such a form.

        Each link is a CPT over [link before, parent, this link]. The last gives the child.
        """
        return []

    def factors(self, family: Scope, sizes: Mapping[str, int]) -> list[Factor]:
        """Small CPTs whose product, with auxiliary variables summed out, is this CPD.

        `family` is the parents and then the child. There are none where the CPT itself will do.
        """
        *parents, child = family
        entries = prod(self.shape)
        links = self.links([sizes[name] for name in parents]) if entries > _SMALL else []
        if not links or 4 * sum(link.size for link in links) > entries:
            return []
        names = [*(f"{child} (link {i}){_AUXILIARY}" for i in range(1, len(links))), child]
        scopes = zip(names, parents[1:], names[1:], strict=False)
        return [Factor((parents[0], names[0]), links[0][0]), *map(Factor, scopes, links[1:])]


def is_auxiliary(name: str) -> bool:
    return name.endswith(_AUXILIARY)


class Tabular(CPD):
    """A CPT, of which it keeps a copy that cannot be changed."""

    def __init__(self, table: Any) -> None:
        self._table = _frozen(table)
        self.shape = self._table.shape
        if self._table is not table and np.ndim(table) > 2:
            self.parent_sizes = [*np.shape(table)[:-1]]

    def dense(self) -> Array:
        return self._table


class Deterministic(CPD):
    """A function: the index of the child's state, for each setting of the parents."""

    def __init__(self, outcomes: Sequence[int] | Indices, states: int) -> None:
        check_number("the number of states", states, 1, whole=True)
        self.outcomes = np.array(outcomes)
        if self.outcomes.ndim != 1 or not np.isin(self.outcomes, np.arange(states)).all():
            raise InputError(
                f"the outcomes of a function are a list of states from 0 to {states - 1}"
            )
        self.outcomes = self.outcomes.astype(np.min_scalar_type(states))
        self.outcomes.flags.writeable = False
        self.shape = len(self.outcomes), states

    def dense(self) -> Array:
        return _one_hot(self.outcomes, self.shape[1])

    def links(self, parent_sizes: Sequence[int]) -> list[Array]:
        """A decision diagram: settings of the first parents that leave the same function merge."""
        links, classes, count = [], self.outcomes.astype(np.intp), self.shape[1]
        for size in reversed(parent_sizes):
            successors, classes = np.unique(classes.reshape(-1, size), axis=0, return_inverse=True)
            if successors.size * count > prod(self.shape):
                return []
            links.append(_one_hot(successors, count))
            count = len(successors)
        return links[::-1]


class NoisyMax(CPD):
    """A noisy-MAX gate (Díez, 1993), whose states run from most severe to absent.

    The leak and each parent draw a state, the parent from the row of its `effects` that its own
    state picks. The most severe draw wins. With two states this is noisy-OR:

    >>> NoisyMax([[[0.8, 0.2], [0, 1]], [[0.5, 0.5], [0, 1]]], [0, 1]).dense()[:, 0].tolist()
    [0.9, 0.8, 0.5, 0.0]
    """

    def __init__(self, effects: Iterable[Any], leak: Any) -> None:
        *effects, leak = draws = [*map(_frozen, effects), _frozen(leak)]
        alike = len(leak) == 1 and len({each.shape[1] for each in draws}) == 1
        if not (alike and are_distributions(np.concatenate(draws))):
            raise InputError("the leak and each row of an effect are distributions of the child")
        self.parameters = _frozen(np.concatenate(draws))
        self.parent_sizes = [len(each) for each in effects]
        self.shape = prod(self.parent_sizes), leak.shape[1]

    @property
    def effects(self) -> list[Array]:
        return np.split(self.parameters, np.cumsum(self.parent_sizes, dtype=int))[:-1]

    @property
    def leak(self) -> Array:
        return self.parameters[-1:]

    def dense(self) -> Array:
        table = self.leak
        for effect in self.effects:
            table = _maximum(table, effect).reshape(-1, self.shape[1])
        return table

    def links(self, parent_sizes: Sequence[int]) -> list[Array]:
        """Each link is the maximum so far. The leak comes last, so that it shows in a weight."""
        *others, last = self.effects
        effects = [*others, _maximum(self.leak, last)[0]]
        states = np.eye(self.shape[1])
        return [effects[0][np.newaxis], *(_maximum(states, effect) for effect in effects[1:])]


def _maximum(first: Array, second: Array) -> Array:
    """The distribution of the more severe of two draws, as [row of first, row of second, state].

    A state wins if the first draws it and the second is no worse, or the second draws it and the
    first is milder. Nothing is subtracted, so the smallest probabilities keep their digits.
    """
    table = first[:, np.newaxis] * (second + _milder(second))
    return np.asarray(table + _milder(first)[:, np.newaxis] * second)


def _milder(rows: Array) -> Array:
    """For each state, the probability of any later one."""
    milder = np.zeros_like(rows)
    milder[:, :-1] = rows[:, :0:-1].cumsum(axis=1)[:, ::-1]
    return milder


def _one_hot(indices: Indices, size: int) -> Array:
    return np.asarray(indices[..., np.newaxis] == np.arange(size), float)


def are_distributions(rows: Array) -> bool:
    """Whether no entry is below 0, and every row sums to 1."""
    return bool(rows.min() >= 0 and abs(rows @ np.ones(rows.shape[1]) - 1).max() < 1e-9)


def _frozen(rows: Any) -> Array:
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
