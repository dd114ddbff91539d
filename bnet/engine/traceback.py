"""Traceback: walking back through a run, to give a state to every variable that it eliminated.

The last step's variables are settled first. That fixes one entry of each factor it was made from,
and the terms of that entry weigh the states of the variables eliminated there. After a sweep of
maxima, taking the heaviest gives the most probable explanation (Dawid, 1992). After a sweep of
sums, drawing in proportion gives an exact sample from the posterior. Many walks go at once.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from bnet.budget import Budget
from bnet.engine.plan import Contraction, Plan, plan_for
from bnet.engine.reduce import Problem
from bnet.engine.run import Instantiation, Run
from bnet.engine.sweep import Tape
from bnet.errors import ImpossibleError
from bnet.factors.factor import CASES, Factor, log_sum
from bnet.factors.indexing import Array, Indices, flat_index, search_rows
from bnet.factors.semiring import LOG_SUM, Semiring
from bnet.graph.triangulation import MAX_MOVES

_BLOCK = 2**17  # weights looked at in one go


class Fork(NamedTuple):
    """A step at which each walk must choose among k settings of the variables eliminated there."""

    x: Array  # [b, k, m]
    y: Array  # [b, k, n]
    entries: Indices  # where each walk stands in the step's result, [b, m, n]

    def weights(self, entries: Indices) -> Iterator[tuple[slice, Array]]:
        """The log weights [entry, k] of the choices, for a block of entries at a time."""
        x, y = self.x, self.y
        b, m, n = np.unravel_index(entries, (len(x), x.shape[2], y.shape[2]))
        length = max(1, _BLOCK // x.shape[1])
        for start in range(0, len(entries), length):
            block = slice(start, start + length)
            yield block, x[b[block], :, m[block]] + y[b[block], :, n[block]]


class Choice(NamedTuple):
    settings: Indices  # one for each walk
    branches: tuple[Indices, Indices] | None = None  # walks replaced, and those they now copy


class Traceback:
    """A run in logarithms that keeps its latest forward sweep, to walk back through."""

    def __init__(
        self, plan: Plan, factors: Sequence[Factor], semiring: Semiring, budget: Budget
    ) -> None:
        self.run = Run(plan, factors, semiring, budget, backward=True)
        self.rows = {name: row for row, name in enumerate(plan.sizes)}
        self.dtype = np.min_scalar_type(max(plan.sizes.values(), default=1))
        self._tape: Tape = []
        self._latest: tuple[Instantiation, Array] | None = None

    def value(self, fixed: Instantiation) -> Array:
        """The logarithm of the sum or maximum for one instantiation of the cutset."""
        if self._latest is None or self._latest[0] != fixed:
            self._tape = []
            self._latest = fixed, self.run.forward(fixed, self._tape)
        return self._latest[1]

    def walk(
        self, fixed: Instantiation, cases: Indices, choose: Callable[[Fork], Choice]
    ) -> Indices:
        """States as [row of a variable, walk]. Each walk starts from its case, if there are any."""
        self.value(fixed)
        plan, rows = self.run.fitted.plan, self.rows
        states = np.zeros((len(rows), len(cases)), self.dtype)
        if CASES in rows and CASES not in fixed:
            states[rows[CASES]] = cases
        named = dict(zip(rows, states, strict=True))
        operands = self.run.operands(fixed, reversed(self._tape))
        for step, (x, y) in zip(reversed(plan.steps), operands, strict=True):
            if step.k == 1:
                continue
            entries = flat_index(named, _kept(plan, step), plan.sizes, len(cases))
            settings, branches = choose(Fork(x, y, entries))
            if branches:
                states[:, branches[0]] = states[:, branches[1]]
            for name in step.summed[:0:-1]:
                settings, named[name][:] = np.divmod(settings, plan.sizes[name])
            named[step.summed[0]][:] = settings
        for name, state in fixed.items():
            named[name][:] = state
        return states


def _kept(plan: Plan, step: Contraction) -> list[str]:
    """The variables of a step's result, in the order [b, m, n]."""
    left = [plan.scopes[step.left][axis] for axis in step.left_axes]
    right = [plan.scopes[step.right][axis] for axis in step.right_axes]
    b = [name for name in left if name in right and name not in step.summed]
    return b + [name for name in left if name not in right] + [n for n in right if n not in left]


class Posterior:
    """Exact, independent draws from a product of factors: from each case's, if it has cases."""

    def __init__(self, plan: Plan, factors: Sequence[Factor], budget: Budget) -> None:
        self._traceback = traceback = Traceback(plan, factors, LOG_SUM, budget)
        self._fixed, values = [], []
        for fixed in traceback.run.instantiations():
            self._fixed.append(fixed)
            values.append(np.atleast_1d(traceback.value(fixed)))
            if CASES in fixed:
                own = np.arange(plan.sizes[CASES]) == fixed[CASES]
                values[-1] = np.where(own, values[-1], -np.inf)
        self._values = np.array(values).T  # [case, instantiation]

    @staticmethod
    def of(problem: Problem, budget: Budget, max_moves: int = MAX_MOVES) -> "Posterior":
        """The posterior of a problem with no cases. Raises ImpossibleError if its sum is 0."""
        problem = Problem([*problem.factors, Factor((), np.ones(()))])
        posterior = Posterior(plan_for(problem, (), max_moves), problem.factors, budget)
        if posterior.log_total == -np.inf:
            raise ImpossibleError
        return posterior

    @property
    def log_total(self) -> float:
        return float(log_sum(self._values))

    def draw(self, count: int, rng: np.random.Generator) -> dict[str, Indices]:
        """`count` states for each variable. With cases, that must be their number: one for each."""
        traceback, choose = self._traceback, partial(_at_random, rng)
        cases = np.arange(count) % len(self._values)
        if len(self._fixed) == 1:
            states = traceback.walk(self._fixed[0], cases, choose)
        else:
            states = np.empty((len(traceback.rows), count), traceback.dtype)
            chosen = _drawn(self._values, cases, rng)
            for number in np.unique(chosen).tolist():
                walks = chosen == number
                states[:, walks] = traceback.walk(self._fixed[number], cases[walks], choose)
        return {name: states[row] for name, row in traceback.rows.items() if name != CASES}


def _at_random(rng: np.random.Generator, fork: Fork) -> Choice:
    """Choose in proportion to the weights. Walks at the same entry share its cumulative sums."""
    entries, places = _distinct(fork.entries)
    settings = np.empty(len(places), np.intp)
    for block, weights in fork.weights(entries):
        whole = len(weights) == len(entries)
        walks = slice(None) if whole else (block.start <= places) & (places < block.stop)
        settings[walks] = _drawn(weights, places[walks] - block.start, rng)
    return Choice(settings)


def _drawn(log_weights: Array, rows: Indices, rng: np.random.Generator) -> Indices:
    """A column for each of some rows, in proportion to its weight."""
    sums = np.exp(log_weights - log_weights.max(axis=1, keepdims=True)).cumsum(axis=1)
    return search_rows(sums / sums[:, -1:], rows, rng.random(len(rows)))


def _distinct(entries: Indices) -> tuple[Indices, Indices]:
    """The distinct entries, and the place of each entry among them; without sorting, if few."""
    entries = entries.astype(np.intp)
    if entries.max(initial=0) > 4 * len(entries):
        return np.unique(entries, return_inverse=True)
    present = np.bincount(entries) > 0
    return present.nonzero()[0], (present.cumsum() - 1)[entries]
