"""One Gibbs update: redraw a variable or a block in every chain, given all the other variables."""

from collections.abc import Mapping
from math import prod
from typing import NamedTuple

import numpy as np

from bnet.factor import Array, Factor, Scope
from bnet.inference.engine.traceback import draw_each
from bnet.inference.sampling.blocks import Block
from bnet.inference.sampling.forward import Cases, Lookup, entries

_MERGED = 4096  # entries of a product of tables that is worth working out beforehand
_PER_CALL = 3e-5  # rough seconds for a few NumPy calls over all chains


class _Piece(NamedTuple):
    """A table in logarithms, whose last axis runs over the settings of its `outside` variables."""

    outside: Scope
    logs: Array

    @staticmethod
    def of(factor: Factor, block: Block) -> "_Piece":
        inside = [name for name in factor.scope if name in block.sizes]
        outside = tuple(name for name in factor.scope if name not in block.sizes)
        logs = factor.aligned([*inside, *outside])
        return _Piece(outside, np.ascontiguousarray(logs.reshape(*logs.shape[: len(inside)], -1)))

    def given(self, cases: Cases, sizes: Mapping[str, int], chains: int) -> Array:
        """The table as each chain sees it: the last axis now runs over the chains."""
        return self.logs.take(entries(cases, self.outside, sizes, chains), axis=-1)


def _factors(block: Block) -> list[Factor]:
    return list(map(Factor.of, block.problem.scopes, block.problem.tables))


class SingleUpdate:
    """P(X | its Markov blanket) is in proportion to the product of the tables that hold X."""

    def __init__(self, block: Block, sizes: Mapping[str, int]) -> None:
        [self.name], self.sizes, self.chains = block.sizes, sizes, block.chains
        merged: list[Factor] = []
        for factor in _factors(block):
            if merged and prod(sizes[n] for n in {*merged[-1].scope, *factor.scope}) <= _MERGED:
                merged[-1] *= factor
            else:
                merged.append(factor)
        self.pieces = [_Piece.of(factor, block) for factor in merged]
        self.lookup = _lookup(self.pieces[0].logs) if len(merged) == 1 else None
        self.seconds = _PER_CALL * len(merged)

    def __call__(self, cases: Cases, rng: np.random.Generator) -> None:
        if self.lookup:
            rows = entries(cases, self.pieces[0].outside, self.sizes, self.chains)
            cases[self.name] = self.lookup.draw(rows, rng)
        else:
            logs = np.add.reduce([p.given(cases, self.sizes, self.chains) for p in self.pieces])
            sums = np.exp(logs - logs.max(axis=0)).cumsum(axis=0)
            cases[self.name] = (sums[:-1] <= rng.random(self.chains) * sums[-1]).sum(axis=0)


def _lookup(logs: Array) -> Lookup:
    return Lookup(np.exp(logs - logs.max(axis=0)).T)


class BlockUpdate:
    """The engine sums the block out for all chains at once, and draws on the way back."""

    def __init__(self, block: Block, sizes: Mapping[str, int]) -> None:
        self.plan, self.sizes, self.chains = block.plan, sizes, block.chains
        self.pieces = [_Piece.of(factor, block) for factor in _factors(block)]
        self.seconds = 3 * _PER_CALL * len(self.plan.steps) + 1e-8 * self.plan.operations

    def __call__(self, cases: Cases, rng: np.random.Generator) -> None:
        logs = [
            piece.given(cases, self.sizes, self.chains) if piece.outside else piece.logs[..., 0]
            for piece in self.pieces
        ]
        cases |= draw_each(self.plan, [*logs, np.zeros(self.chains)], rng)


def update_for(block: Block, sizes: Mapping[str, int]) -> SingleUpdate | BlockUpdate:
    return (SingleUpdate if len(block.sizes) == 1 else BlockUpdate)(block, sizes)
