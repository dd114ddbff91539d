"""Blocked Gibbs sampling: what to redraw together, and how (Jensen, Kjærulff and Kong, 1995).

If A is T or C, no change to one of the three leads from "all false" to anything else, and a chain
that moves one variable at a time never leaves. So variables that share a factor with a zero form
one block, which is drawn exactly; then a chain can reach every possible case. Factors that couple
their variables nearly as tightly slow a chain down, and join them too where that is cheap.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from math import prod

import numpy as np

from bnet.budget import Budget
from bnet.engine.plan import Plan, make_plan
from bnet.engine.reduce import Problem
from bnet.engine.traceback import Posterior
from bnet.errors import LimitError
from bnet.factors.factor import CASES, ByCase, Factor, Scope
from bnet.factors.indexing import Array, Cases, flat_index
from bnet.graph.dag import components
from bnet.graph.triangulation import find_order
from bnet.inference.approximate.forward import Categorical
from bnet.text import count, listing

# The first is the weakest coupling that makes a block, and the last is that of a zero.
_STRENGTHS = [7.0, 10.0, 15.0, 30.0, math.inf]
_MANY_COUPLINGS = 6  # those of one variable add up: together, they count as this many
_CHEAP_COST, _MAX_BLOCK_COST = 100, 5000  # multiplications to redraw one variable in one chain
_MERGED = 4096  # entries of a product of factors that is worth working out beforehand
_PER_CALL = 3e-5  # rough seconds for a few NumPy calls over all chains


@dataclass
class GibbsBlock:
    """Variables to draw together, and all the factors that hold any of them."""

    sizes: dict[str, int]
    problem: Problem
    chains: int

    @cached_property
    def closed(self) -> bool:
        """Whether it depends on nothing outside, so that its draws are independent."""
        return all(name in self.sizes for each in self.problem.factors for name in each.scope)

    @cached_property
    def plan(self) -> Plan:
        """The plan that sums the block out, with a case for each chain."""
        scopes: list[Scope] = []
        for scope in (each.scope for each in self.problem.factors):
            inside = tuple(name for name in scope if name in self.sizes)
            scopes.append(inside if inside == scope else (*inside, CASES))
        scopes.append((CASES,))
        sizes = {**self.sizes, CASES: self.chains}
        order = find_order(scopes, sizes, last=[CASES], heuristic="weighted-min-fill")
        return make_plan(scopes, sizes, order, (CASES,))

    def affordable(self, each: int, memory: int) -> bool:
        if len(self.sizes) == 1:
            return True
        draws = self.chains * len(self.sizes) * (100 if self.closed else 1)  # swept only once
        return self.plan.operations <= each * draws and self.plan.memory(True) <= memory


def choose_blocks(problem: Problem, chains: int, memory: int) -> Iterator[GibbsBlock]:
    """Blocks that cover the problem's variables, none of which has a zero reaching out of it."""
    for part in problem.parts():
        couplings = _Couplings(part, chains)
        blocks = couplings.blocks(part.sizes, _STRENGTHS[0])
        whole = GibbsBlock(part.sizes, part, chains)
        if all(block.affordable(_CHEAP_COST, memory) for block in blocks):
            yield from blocks
        elif whole.affordable(_MAX_BLOCK_COST, memory):  # it needs no copy for each chain
            yield whole
        else:
            for block in blocks:
                yield from couplings.split(block, _STRENGTHS[1:], memory)


class _Couplings:
    def __init__(self, problem: Problem, chains: int) -> None:
        self.problem, self.chains, self.sizes = problem, chains, problem.sizes
        self.strengths = _strengths(problem)
        self.holders: dict[str, list[int]] = {name: [] for name in self.sizes}
        for number, factor in enumerate(problem.factors):
            for name in factor.scope:
                self.holders[name].append(number)

    def blocks(self, names: Iterable[str], least: float) -> list[GibbsBlock]:
        """The blocks that couplings of at least this strength make."""

        def tied(name: str) -> Iterator[str]:
            for number in self.holders[name]:
                if self.strengths[number] >= least:
                    yield from self.problem.factors[number].scope

        return list(map(self._block, components(names, tied)))

    def split(self, block: GibbsBlock, stronger: list[float], memory: int) -> Iterator[GibbsBlock]:
        """Cut the weakest couplings of a block, until its pieces are affordable."""
        if block.affordable(_CHEAP_COST if stronger else _MAX_BLOCK_COST, memory):
            yield block
        elif stronger:
            for piece in self.blocks(block.sizes, stronger[0]):
                yield from self.split(piece, stronger[1:], memory)
        else:
            raise LimitError(
                f"zeros in the tables tie {count(len(block.sizes), 'variable')} together "
                f"({listing(block.sizes, 4)}): too many to draw as one block, and Gibbs sampling "
                "would be trapped if it drew them one by one. Try --method lw or loopy"
            )

    def _block(self, names: list[str]) -> GibbsBlock:
        held = sorted({number for name in names for number in self.holders[name]})
        own = Problem(map(self.problem.factors.__getitem__, held))
        return GibbsBlock({name: self.sizes[name] for name in names}, own, self.chains)


def _strengths(problem: Problem) -> list[float]:
    """The coupling of each factor. Many weak ones on one variable count as a strong one."""
    scopes, own = zip(*((f.scope, _strength(f.data)) for f in problem.factors), strict=True)
    coupling: Counter[str] = Counter()
    for scope, strength in zip(scopes, own, strict=True):
        coupling.update(dict.fromkeys(scope, min(strength, _STRENGTHS[0])))
    return [
        max(strength, *(coupling[name] / _MANY_COUPLINGS for name in scope))
        for scope, strength in zip(scopes, own, strict=True)
    ]


def _strength(values: Array) -> float:
    """The range of a factor's interaction terms: for 2×2, the log odds ratio."""
    if not values.all():
        return math.inf
    logs = np.log(values)
    for axis in range(logs.ndim):
        logs -= logs.mean(tuple({*range(logs.ndim)} - {axis}), keepdims=True)
    return 2 * float(np.ptp(logs))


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
