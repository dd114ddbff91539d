"""Simplifying a product of factors by its numbers, where its shape alone would be too costly.

Four rules are applied until none does: drop an axis along which a factor is constant; contract two
factors whose result is no larger; merge the states of a variable that only one factor tells apart;
and substitute a variable that is a function of another. The sum stays the same for every setting
of the protected variables.
"""

import math
from collections.abc import Collection, Iterable
from itertools import combinations

import numpy as np

from bnet.engine.reduce import Problem
from bnet.errors import ImpossibleError
from bnet.factors.factor import Factor
from bnet.factors.indexing import Array, Indices

_SAME = 1e-14  # relative: the rounding in a sum that is constant
_DROPPED_BITS = 8  # of a float's 52, in comparing two states
_MOST_PAIRS = 12  # factors of one variable, among which all pairs are tried


def simplify(factors: Iterable[Factor], protected: Collection[str]) -> tuple[Problem, float]:
    """A smaller problem, and the logarithm of the constant that it leaves out.

    Raises FloatingPointError if some product underflows, and ImpossibleError if the sum is 0.
    """
    with np.errstate(under="raise"):
        simplifier = _Simplifier(factors, protected)
        while simplifier.waiting:
            simplifier.examine(next(iter(simplifier.waiting)))
        return simplifier.result()


class _Simplifier:
    def __init__(self, factors: Iterable[Factor], protected: Collection[str]) -> None:
        self.protected, self.log_constant = protected, 0.0
        self.sizes: dict[str, int] = {}
        self.holders: dict[str, dict[Factor, None]] = {}
        self.waiting: dict[str, None] = {}
        self._slices: dict[tuple[Factor, str], tuple[list[bytes], Array]] = {}
        for factor in factors:
            self._add(factor.scope, factor.values)

    def result(self) -> tuple[Problem, float]:
        """Scaled so that the sum, which could overflow, would be 1 if the factors were unrelated.

        A protected variable that is left in no factor gets one of ones.
        """
        sizes = {name: self.sizes[name] for name in self.holders}
        scales = {f: float(f.data.mean()) for own in self.holders.values() for f in own}
        for name, own in self.holders.items():
            first = next(iter(own or [Factor((name,), np.ones(sizes[name]))]))
            scales[first] = scales.get(first, 1) * sizes[name]
        factors = (Factor(factor.scope, factor.data / scale) for factor, scale in scales.items())
        return Problem(factors, sizes), sum(map(math.log, scales.values()), self.log_constant)

    def _add(self, scope: tuple[str, ...], data: Array) -> None:
        """Without its constant axes, and scaled to a maximum of 1."""
        if not (top := data.max()):
            raise ImpossibleError
        self.log_constant += math.log(top)
        data, kept = data / top, list[str]()
        for name in scope:
            self.sizes[name], self.waiting[name] = data.shape[len(kept)], None
            self.holders.setdefault(name, {})
            first = data[(slice(None),) * len(kept) + (slice(1),)]
            if (abs(data - first) <= _SAME * first).all():
                data = first.squeeze(len(kept))
            else:
                kept.append(name)
        factor = Factor(tuple(kept), data)
        for name in kept:
            self.holders[name][factor] = None

    def _remove(self, factor: Factor) -> None:
        for name in factor.scope:
            del self.holders[name][factor]
            self._slices.pop((factor, name), None)

    def examine(self, name: str) -> None:
        del self.waiting[name]
        if name not in self.holders:
            return
        factors = [*self.holders[name]]
        if name not in self.protected and len(factors) < 2:
            self._sum_out(name, factors)
        elif name in self.protected:
            self._contract(factors)
        elif not (self._merge_states(name, factors) or self._contract(factors)):
            self._substitute(name, factors)

    def _sum_out(self, name: str, factors: list[Factor]) -> None:
        self.log_constant += 0 if factors else math.log(self.sizes[name])
        for factor in factors:
            self._remove(factor)
            scope = tuple(each for each in factor.scope if each != name)
            self._add(scope, np.asarray(factor.data.sum(factor.scope.index(name))))
        del self.holders[name]

    def _contract(self, factors: list[Factor]) -> bool:
        for a, b in combinations(sorted(factors, key=lambda f: f.data.size)[:_MOST_PAIRS], 2):
            both = (*b.scope, *[name for name in a.scope if name not in b.scope])
            inner = (n for n in a.scope if n in b.scope and len(self.holders[n]) == 2)
            summed = [name for name in inner if name not in self.protected]
            scope = tuple(name for name in both if name not in summed)
            if math.prod(map(self.sizes.__getitem__, scope)) <= b.data.size:
                self._remove(a)
                self._remove(b)
                product = a.spread(both) * b.spread(both)
                self._add(scope, np.asarray(product.sum(tuple(map(both.index, summed)))))
                for name in summed:
                    del self.holders[name]
                return True
        return False

    def _by_state(self, factor: Factor, name: str) -> tuple[list[bytes], Array]:
        """For each state: a key that proportional slices share, and the slice's largest entry."""
        if (factor, name) not in self._slices:
            rows = factor.data.swapaxes(0, factor.scope.index(name)).reshape(self.sizes[name], -1)
            tops = rows.max(axis=1)
            bits = (rows / np.where(tops > 0, tops, 1)[:, None]).view(np.int64)
            keys = bits + (1 << _DROPPED_BITS - 1) >> _DROPPED_BITS
            self._slices[factor, name] = [row.tobytes() for row in keys], tops
        return self._slices[factor, name]

    def _merge_states(self, name: str, factors: list[Factor]) -> bool:
        """Also drop the states that some factor rules out."""
        keys, tops = zip(*(self._by_state(factor, name) for factor in factors), strict=True)
        possible = np.flatnonzero(np.all(tops, axis=0)).tolist()
        options = []
        for spared in range(len(factors) if len(factors) <= _MOST_PAIRS else 1):
            others, firsts = keys[:spared] + keys[spared + 1 :], dict[tuple[bytes, ...], int]()
            classes = [firsts.setdefault(tuple([own[s] for own in others]), s) for s in possible]
            options.append((len(firsts), spared, classes))
        count, spared, classes = min(options)
        if count == self.sizes[name]:
            return False
        if not count:
            raise ImpossibleError
        kept, places = np.unique(classes, return_inverse=True)
        scales = np.prod(
            [own[possible] / own[classes] for own in tops[:spared] + tops[spared + 1 :]], axis=0
        )
        merger = np.zeros((self.sizes[name], count))
        merger[possible, places] = scales
        for number, factor in enumerate(factors):
            self._remove(factor)
            data, axis = factor.data, factor.scope.index(name)
            merged = (
                (data.swapaxes(axis, -1) @ merger).swapaxes(axis, -1)
                if number == spared
                else data.take(kept, axis)
            )
            self._add(factor.scope, merged)
        return True

    def _substitute(self, name: str, factors: list[Factor]) -> None:
        """If a factor over it and one other variable, which has no more states, determines it."""
        for factor in (each for each in factors if len(each.scope) == 2):
            other = factor.scope[factor.scope[0] == name]
            table = factor.spread((other, name))
            if len(table) <= table.shape[1] and np.count_nonzero(table, axis=1).max() == 1:
                self._replace(name, other, table.argmax(axis=1), factors)
                return

    def _replace(self, name: str, other: str, states: Indices, factors: list[Factor]) -> None:
        for factor in factors:
            self._remove(factor)
            rest = tuple(each for each in factor.scope if each not in (name, other))
            own = np.arange(len(states)) * (other in factor.scope)
            self._add((other, *rest), factor.spread((other, name, *rest))[own, states])
        del self.holders[name]
