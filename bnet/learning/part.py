"""Some variables with gaps and the rows that have them, as one plan with an axis of cases.

P(case) is linear in each table, so entry · ∂P(case)/∂entry / P(case) is the probability that the
case passed through that entry. One backward sweep, seeded with 1 / P(case), adds this up over all
cases: the expected counts.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bnet.cases.cells import Codes
from bnet.errors import LimitError
from bnet.factor import Array, Scope, log
from bnet.inference.engine import sweep
from bnet.inference.engine.batch import CASES, Plans, likelihoods_of
from bnet.inference.engine.budget import Budget
from bnet.inference.engine.semiring import LOG_SUM, SUM, TRUSTED
from bnet.inference.engine.traceback import Indices, draw_each
from bnet.learning.dataset import Dataset, distinct
from bnet.learning.parameters import Layout
from bnet.text import bytesize


class _Family(NamedTuple):
    """Where a table's entries lie in the vector of parameters, once its observed axes are fixed."""

    scope: Scope
    entries: Codes  # over the variables with gaps
    shifts: Codes | None  # for each row, by its observed variables, if the family has any

    def places(self, cases: Codes) -> Codes:
        return self.entries if self.shifts is None else self.entries[..., None] + self.shifts[cases]


class Part:
    """`parameters` is always the layout's vector followed by ones, for tables that drop out."""

    def __init__(
        self, layout: Layout, data: Dataset, names: Sequence[str], rows: Codes, budget: Budget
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
        """Look for an elimination order, for as long as is worth while for so many sweeps."""
        scopes = [*(each.scope for each in self.families), *((name, CASES) for name in self.found)]
        self.plans = Plans(scopes, self.sizes, self.budget, effort=effort, backward=True)

    def _family(self, layout: Layout, owner: str) -> _Family:
        scope, table = layout.network.tensor(owner)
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
            return _Family(scope, entries, None)
        if owner not in self.sizes:  # where it is missing it is barren, and its table drops out
            shifts[self.codes[owner] < 0] = layout.size - layout.spans[owner].start
        return _Family((*free, CASES), entries, shifts)

    @cached_property
    def _distinct(self) -> tuple[Codes, Codes]:
        return distinct(self.codes.values(), len(self.rows), self.weights)

    @property
    def seconds(self) -> float:
        """The rough price of one `expect`."""
        pieces = -(-self.plans.memory // self.budget.max_memory)  # at least
        return self.plans.seconds(len(self._distinct[0])) * min(pieces, 10**9)

    def _blocks(self, cases: Codes) -> Iterator[Codes]:
        return (cases[block] for block in self.plans.blocks(len(cases)))

    def _tables(self, parameters: Array, cases: Codes) -> tuple[list[Codes], list[Array]]:
        indices = [each.places(cases) for each in self.families]
        tables = [parameters.take(index) for index in indices]
        tables += [likelihoods_of(self.codes[name][cases], self.sizes[name]) for name in self.found]
        return indices, [*tables, np.ones(len(cases))]

    def expect(self, parameters: Array, counts: Array) -> float:
        """Add the rows' expected counts to `counts`, and return their log-likelihood."""
        total = 0.0
        for cases, repeats in zip(*map(self._blocks, self._distinct), strict=True):
            if self.plans.memory <= self.budget.max_memory:
                logs = self._plainly(parameters, counts, cases, repeats)
            else:
                logs = np.full(len(cases), -np.inf)
            if (left := logs == -np.inf).any():
                logs[left] = self._in_logarithms(parameters, counts, cases[left], repeats[left])
            total += float(logs @ repeats)
        return total

    def _plainly(self, parameters: Array, counts: Array, cases: Codes, repeats: Codes) -> Array:
        """Count the cases that underflow cannot have hurt. The others come back as -inf."""
        plan, (indices, tables) = self.plans.plan(len(cases)), self._tables(parameters, cases)
        tape: sweep.Tape = []
        likelihoods = sweep.forward(plan, tables, SUM, tape)
        trusted = likelihoods > TRUSTED
        seed = trusted * repeats / np.maximum(likelihoods, TRUSTED)
        slopes = sweep.backward(plan, sweep.unwind(tape), SUM, range(len(indices)), seed)
        for table, index in enumerate(indices):
            np.add.at(counts, index.ravel(), (tables[table] * slopes[table]).ravel())
        return log(likelihoods * trusted)

    def _in_logarithms(
        self, parameters: Array, counts: Array, cases: Codes, repeats: Codes
    ) -> Array:
        """The same without underflow and within any memory cap. The last table is the seed."""
        plan, (indices, tables) = self.plans.plan(len(cases)), self._tables(parameters, cases)
        tables = [log(table) for table in tables]
        logs, _ = self.budget.contract(plan, tables, LOG_SUM)
        tables[-1] = np.where(logs > -np.inf, log(repeats) - logs, -np.inf)
        _, slopes = self.budget.contract(plan, tables, LOG_SUM, range(len(indices)))
        for table, index in enumerate(indices):
            np.add.at(counts, index.ravel(), np.exp(tables[table] + slopes[table]).ravel())
        return logs

    def draw(
        self, parameters: Array, rng: np.random.Generator
    ) -> Iterator[tuple[Codes, dict[str, Indices]]]:
        """Blocks of rows, each with one draw from the posterior of its gaps."""
        if self.plans.memory > self.budget.max_memory:
            raise LimitError(
                f"filling the gaps of one row takes {bytesize(self.plans.memory)}; "
                "try a larger --max-memory, or a smaller --max-parents"
            )
        for cases in self._blocks(np.arange(len(self.rows))):
            logs = [log(table) for table in self._tables(parameters, cases)[1]]
            drawn = draw_each(self.plans.plan(len(cases)), logs, rng)
            yield self.rows[cases], {name: drawn[name] for name in self.sizes}
