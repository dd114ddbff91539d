"""A data set as numbers: for each variable, the index of its state in every row."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from typing import Any, TypeAlias

import numpy as np

from bnet.errors import LimitError
from bnet.factors.indexing import Array, Indices, Mask, case_count
from bnet.model.cpd import CPD, MAX_ENTRIES
from bnet.model.dynamic import standard_normal
from bnet.model.network import Network
from bnet.model.variable import Variable
from bnet.text import amount

Parents: TypeAlias = Mapping[str, Sequence[str]]

_SPLIT_ROWS = 100_000
_MOST_DEALT = 2_000_000  # cases; any more are dealt several at a time


@dataclass(frozen=True)
class Dataset:
    """Cases with -1 for a missing value. A hidden (latent) variable is missing in every row.

    A continuous variable has no states, and its `codes` are its values, with NaN for a missing one.
    """

    states: Mapping[str, tuple[str, ...]]
    codes: Mapping[str, Indices]
    weights: Array | None = None  # how many cases each row stands for, if not one
    is_survey: bool = False  # a row is one observation whatever its weight, and is never split

    def __len__(self) -> int:
        return case_count(self.codes)

    @property
    def cases(self) -> float:
        return len(self) if self.weights is None else float(self.weights.sum())

    @property
    def evidence(self) -> Array | None:
        """The weights, scaled so that a survey counts as no more cases than it has rows."""
        weights = self.weights
        return weights / weights.mean() if self.is_survey and weights is not None else weights

    def weighted(self, rows: Mask, weights: Array | None) -> "Dataset":
        """Only these rows, each with its weight."""
        if rows.all():
            return replace(self, weights=weights)
        codes = {name: column[rows] for name, column in self.codes.items()}
        return replace(self, codes=codes, weights=None if weights is None else weights[rows])

    def taken(self, rows: Indices, weights: Array) -> "Dataset":
        """These rows, each with its weight, apart from any that has none."""
        rows, weights = rows[weights > 0], weights[weights > 0]
        return replace(self, codes={n: own[rows] for n, own in self.codes.items()}, weights=weights)

    def only(self, names: Iterable[str]) -> "Dataset":
        """These variables alone."""
        codes = {name: self.codes[name] for name in names}
        return replace(self, states={name: self.states[name] for name in codes}, codes=codes)

    def merged(self) -> "Dataset":
        """Each distinct row once, with the weight of all like it, however they were ordered."""
        if self.is_survey or self.continuous:
            return self
        rows, weights = distinct(self.codes.values(), len(self), self.weights)
        return self.taken(rows, weights.astype(float))

    def with_weights(self, rows: Mask, weights: Array | None, measured: bool) -> "Dataset":
        """These rows, as a table of counts or else as a survey, whose rows must stay whole.

        Counts are whole, of rows that differ and are not `measured`. Unless they fill half of all
        the combinations, some count is 1.
        """
        data = self.weighted(rows, weights)
        if (own := data.weights) is None:
            return data
        seen = (len(np.unique(codes)) for codes in data.codes.values())
        counts = not (measured or (own % 1).any()) and len(data.merged()) == len(data)
        return replace(data, is_survey=not (counts and (1 in own or prod(seen) <= 2 * len(data))))

    def dealt(
        self, folds: int, rng: np.random.Generator, strata: str | None = None
    ) -> tuple["Dataset", Indices]:
        """The cases shuffled and dealt into folds, evenly for each state of `strata`.

        The cases of a heavy row go their own ways. Returns them, and the fold of each row.
        """
        weights = np.ones(len(self)) if self.weights is None else self.weights
        share = min(1, _MOST_DEALT / self.cases)
        pieces = np.sign(weights) if self.is_survey else np.ceil(weights * share)
        rows = rng.permutation(np.arange(len(self)).repeat(pieces.astype(int)))
        rows = rows if strata is None else rows[np.argsort(self.codes[strata][rows], kind="stable")]
        places = rows * folds + np.arange(len(rows)) % folds
        places, times = np.unique(places, return_counts=True)
        rows, fold = np.divmod(places, folds)
        return self.taken(rows, times * weights[rows] / pieces[rows]), fold

    @cached_property
    def sizes(self) -> dict[str, int]:
        return {name: len(states) or 1 for name, states in self.states.items()}

    @cached_property
    def continuous(self) -> list[str]:
        return [name for name, states in self.states.items() if not states]

    @cached_property
    def missing(self) -> dict[str, Mask]:
        """The rows that lack a variable, for those variables that some row lacks."""
        discrete = {n: x < 0 for n, x in self.codes.items() if self.states[n] and x.min() < 0}
        gaps = ((name, np.isnan(self.codes[name])) for name in self.continuous)
        return discrete | {name: rows for name, rows in gaps if rows.any()}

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
        check_entries({name: rows[name] * size for name, size in self.sizes.items()})

        def uniform(name: str) -> Array | CPD:
            if size := len(self.states[name]):
                return np.full((rows[name], size), 1 / size)
            return standard_normal(rows[name], sum(not self.states[p] for p in parents[name]))

        return Network(
            Variable(n, s, tuple(parents[n]), uniform(n)) for n, s in self.states.items()
        )


def check_entries(entries: Mapping[str, int]) -> None:
    """Refuse to learn CPTs that have too many entries in all."""
    if sum(entries.values()) > MAX_ENTRIES:
        largest = max(entries, key=entries.__getitem__)
        raise LimitError(
            f"the tables would pass the limit of {MAX_ENTRIES:,} entries: that of {largest} "
            f"has {amount(entries[largest])}; give it fewer parents, or if it is a gate, keep it "
            "with --experience"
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
