"""One step of backward induction (Zhang, 1998).

The utilities below a decision are averaged over all that it does not know. That gives a table over
its options and its requisite observations. The best option in each row is the policy, and the best
value is a new utility, which takes the place of the old ones.
"""

from collections.abc import Container, Iterable, Mapping, Sequence
from itertools import chain
from math import prod
from typing import NamedTuple

import numpy as np

from bnet.budget import Budget
from bnet.engine import cost
from bnet.errors import LimitError
from bnet.factors.factor import Factor, Scope
from bnet.factors.indexing import Array, Indices, Mask, one_hot
from bnet.inference.decisions.diagram import Chance
from bnet.inference.decisions.expected import PART, UtilityTerm, expectations, signed
from bnet.text import amount, bytesize, count

_TIE = 1e-11  # of the expected gain and loss together
_WORKING_COPIES = 9  # of a stage's table


class Rule(NamedTuple):
    """A decision's policy. The arrays are by option, and by setting of what it observes."""

    utilities: Array
    best: Mask
    choice: Indices  # by setting alone


class Stage:
    """The sum of some terms' means: for one `decision`, or with none, just as it is."""

    def __init__(
        self,
        chance: Chance,
        decision: str | None,
        terms: Sequence[UtilityTerm],
        known: Mapping[str, int],
        above: Container[str],
    ) -> None:
        """`known` has the decision too, and gives each variable its place in time."""
        self.decision, self.sizes = decision, chance.sizes
        self.terms, self.expectations = terms, [*expectations(chance, terms, known, above)]
        requisite = {name for each in self.expectations for name in each.scope} - {decision}
        self.observes: Scope = tuple(sorted(filter(None, requisite), key=known.__getitem__))
        self.scope = (*filter(None, [decision]), *self.observes)
        self.parts = terms[0].parts if terms else 0
        self.value = UtilityTerm(decision or "", self.observes, self.parts)

    @property
    def entries(self) -> int:
        return prod(self.sizes[name] for name in self.scope)

    def total(self, tables: Mapping[str, Factor], budget: Budget) -> Array:
        """As [part, *scope]."""
        total = np.zeros([self.parts or 2, *map(self.sizes.__getitem__, self.scope)])
        for mean in chain.from_iterable(x.means(tables, budget) for x in self.expectations):
            total += Factor(mean.scope, mean.values).spread((PART, *self.scope))
        return total

    def solve(
        self, tables: Mapping[str, Factor], budget: Budget, current: Indices | None = None
    ) -> Rule:
        """Of equal options it takes the `current` one, or else the first."""
        total = self.total(tables, budget)
        flat = total.reshape(*total.shape[:2], -1)
        utilities, noise = signed(flat), _TIE * (flat[0] + flat[1])
        best = utilities + noise >= (utilities - noise).max(axis=0)
        if self.parts > 2:  # where all are forbidden, the least risk leads a search out of that
            safest = flat[2] <= flat[2].min(axis=0) * (1 + _TIE)
            best &= safest
        rows, choice = np.arange(flat.shape[2]), best.argmax(axis=0)
        if current is not None:
            choice = np.where(best[current, rows], current, choice)
        chosen = flat.reshape(len(flat), -1).take(choice * len(rows) + rows, axis=1)
        self.value.table = chosen.reshape(len(total), *total.shape[2:])
        return Rule(utilities, best, choice)

    def policy(self, choice: Indices) -> Factor:
        """The decision's table, if it chooses so."""
        options, *shape = map(self.sizes.__getitem__, self.scope)
        table = one_hot(choice, options).reshape(*shape, options)
        return Factor((*self.observes, *self.scope[:1]), table)


def check_memory(stage: Stage, budget: Budget, kept: int = 0) -> None:
    """Refuse a stage whose table does not fit, beside so many entries of other stages."""
    if (needed := 8 * (_WORKING_COPIES * stage.entries + 2 * kept)) > budget.max_memory:
        raise LimitError(
            f"the policy of {stage.decision} depends on {count(len(stage.observes), 'observation')}"
            f", so its table has {amount(stage.entries)} entries and takes {bytesize(needed)}; the "
            f"cap is {bytesize(budget.max_memory)}. Try a larger --max-memory, or {budget.advice}"
        )


def check_time(stages: Iterable[Stage], budget: Budget) -> None:
    plans = [plan for stage in stages for each in stage.expectations for plan in each.plans]
    next(cost.shares(budget, plans), None)
