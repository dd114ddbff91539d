"""Some variables with missing values, and the rows that lack them, as one batch.

P(case) is linear in each CPT, so entry · ∂P(case)/∂entry / P(case) is the probability that the
case passed through that entry. One backward sweep, seeded with 1 / P(case), adds this up over all
cases: the expected counts.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from bnet.budget import Budget
from bnet.factors.factor import CASES, Factor, Scope
from bnet.factors.indexing import Array, Cases, Indices
from bnet.inference.batch import BatchPlan, indicator
from bnet.learning.parameters import ParameterIndex
from bnet.model.dataset import Dataset, distinct


class _Entries(NamedTuple):
    """Where a CPT's entries lie in the vector of parameters, once its observed axes are fixed."""

    scope: Scope
    entries: Indices  # over the variables with missing values
    shifts: Indices | None  # for each row, by its observed variables, if the family has any

    def places(self, cases: Indices) -> Indices:
        return self.entries if self.shifts is None else self.entries[..., None] + self.shifts[cases]


class Part:
    """Linked variables and their rows. `parameters` ends in ones, for CPTs that drop out."""

    def __init__(
        self,
        layout: ParameterIndex,
        data: Dataset,
        names: Sequence[str],
        rows: Indices,
        budget: Budget,
    ) -> None:
        dag = layout.network.dag
        self.rows, self.budget = rows, budget
        self.weights = None if data.weights is None else data.weights[rows]
        self.sizes = {name: data.sizes[name] for name in names}
        self.owners = list({each: None for name in names for each in (name, *dag.children[name])})
        members = {each: None for owner in self.owners for each in dag.family(owner)}
        self.codes = {name: data.codes[name][rows] for name in members}
        self.families = [self._family(layout, owner) for owner in self.owners]
        self.found = [name for name in names if self.codes[name].max() >= 0]  # in some of the rows
        self.reorder(effort=0)

    def reorder(self, effort: float) -> None:
        """Plan anew, searching for an elimination order as long as pays for so many sweeps."""
        scopes = [*(each.scope for each in self.families), *((name, CASES) for name in self.found)]
        self.plan = BatchPlan(scopes, self.sizes, self.budget, effort=effort, backward=True)

    def _family(self, layout: ParameterIndex, owner: str) -> _Entries:
        scope, table = layout.network.factor(owner).scope, layout.network.factor(owner).data
        entries, shifts = np.array(layout.spans[owner].start), np.zeros(len(self.rows), np.intp)
        stride = table.size
        for name, size in zip(scope, table.shape, strict=True):
            stride //= size
            if name in self.sizes:
                entries = entries[..., None] + stride * np.arange(size)
            else:
                shifts += stride * np.maximum(self.codes[name], 0, dtype=np.intp)
        free = tuple(name for name in scope if name in self.sizes)
        if free == scope:
            return _Entries(scope, entries, None)
        if owner not in self.sizes:  # where it is missing it is barren, and its CPT drops out
            shifts[self.codes[owner] < 0] = layout.size - layout.spans[owner].start
        return _Entries((*free, CASES), entries, shifts)

    @cached_property
    def _distinct(self) -> tuple[Indices, Indices]:
        return distinct(self.codes.values(), len(self.rows), self.weights)

    @property
    def seconds(self) -> float:
        """The rough price of one `expect`."""
        instantiations = -(-self.plan.memory // self.budget.max_memory)  # of a cutset, at least
        return self.plan.seconds(len(self._distinct[0])) * min(instantiations, 10**9)

    def _blocks(self, cases: Any) -> Iterator[Any]:
        return (cases[block] for block in self.plan.blocks(len(cases)))

    def _factors(self, parameters: Array, cases: Indices) -> tuple[list[Indices], list[Factor]]:
        """Where each CPT's entries lie in `parameters`, and all the factors for some cases."""
        places = [each.places(cases) for each in self.families]
        pairs = zip(self.families, places, strict=True)
        factors = [Factor(family.scope, parameters.take(index)) for family, index in pairs]
        factors += [
            indicator(name, self.sizes[name], self.codes[name][cases]) for name in self.found
        ]
        return places, factors

    def expect(self, parameters: Array, counts: Array) -> float:
        """Add the rows' expected counts to `counts`, and return their log-likelihood."""
        total = 0.0
        for cases, repeats in zip(*map(self._blocks, self._distinct), strict=True):
            places, factors = self._factors(parameters, cases)
            logs, _, expected = self.plan.run(factors, len(cases), range(len(places)), repeats)
            for factor, index in enumerate(places):
                np.add.at(counts, index.ravel(), expected[factor].ravel())
            total += float(logs @ repeats)
        return total

    def draw(self, parameters: Array, rng: np.random.Generator) -> Iterator[tuple[Indices, Cases]]:
        """Blocks of rows, each with one draw from the posterior of its missing values."""
        for cases in self._blocks(np.arange(len(self.rows))):
            yield (
                self.rows[cases],
                self.plan.draw(self._factors(parameters, cases)[1], len(cases), rng),
            )
