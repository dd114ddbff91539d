"""One Gibbs update: redraw a variable or a block in every chain, given all the other variables."""

from math import prod

import numpy as np

from bnet.budget import Budget
from bnet.engine.traceback import Posterior
from bnet.factors.factor import CASES, ByCase, Factor
from bnet.factors.indexing import Cases, flat_index
from bnet.inference.approximate.blocking import GibbsBlock
from bnet.inference.approximate.forward import Categorical

_MERGED = 4096  # entries of a product of tables that is worth working out beforehand
_PER_CALL = 3e-5  # rough seconds for a few NumPy calls over all chains


class SingleUpdate:
    """P(X | its Markov blanket) is in proportion to the product of the factors that hold X."""

    def __init__(self, block: GibbsBlock) -> None:
        [self.name], self.chains, sizes = block.sizes, block.chains, block.problem.sizes
        merged: list[Factor] = []
        for factor in block.problem.factors:
            if merged and prod(sizes[n] for n in {*merged[-1].scope, *factor.scope}) <= _MERGED:
                merged[-1] *= factor
            else:
                merged.append(factor)
        self.factors = [_by_chain(factor, block) for factor in merged]
        logs = self.factors[0].data
        self.rows = Categorical(np.exp(logs - logs.max(axis=0)).T) if len(merged) == 1 else None
        self.seconds = _PER_CALL * len(merged)

    def __call__(self, cases: Cases, rng: np.random.Generator) -> None:
        if self.rows:
            [only] = self.factors
            rows = flat_index(cases, only.known, only.sizes, self.chains)
            cases[self.name] = self.rows.draw(rows, rng)
        else:
            logs = np.add.reduce([each.at(cases, self.chains).data for each in self.factors])
            sums = np.exp(logs - logs.max(axis=0)).cumsum(axis=0)
            cases[self.name] = (sums[:-1] <= rng.random(self.chains) * sums[-1]).sum(axis=0)


class BlockUpdate:
    """The engine sums the block out for all chains at once, and draws on the way back."""

    def __init__(self, block: GibbsBlock, budget: Budget) -> None:
        self.plan, self.chains, self.budget = block.plan, block.chains, budget
        self.factors = [
            Factor.of_logs(f.scope, f.logs)
            if block.sizes.keys() >= {*f.scope}
            else _by_chain(f, block)
            for f in block.problem.factors
        ]
        self.factors.append(Factor.of_logs((CASES,), np.zeros(self.chains)))
        self.seconds = 3 * _PER_CALL * len(self.plan.steps) + 1e-8 * self.plan.operations

    def __call__(self, cases: Cases, rng: np.random.Generator) -> None:
        factors = [f.at(cases, self.chains) if isinstance(f, ByCase) else f for f in self.factors]
        cases |= Posterior(self.plan, factors, self.budget).draw(self.chains, rng)


def _by_chain(factor: Factor, block: GibbsBlock) -> ByCase:
    """A factor in logarithms, to be restricted to each chain's states outside the block."""
    outside = set(factor.scope).difference(block.sizes)
    return ByCase(Factor.of_logs(factor.scope, factor.logs), outside)


def update_for(block: GibbsBlock, budget: Budget) -> SingleUpdate | BlockUpdate:
    return SingleUpdate(block) if len(block.sizes) == 1 else BlockUpdate(block, budget)
