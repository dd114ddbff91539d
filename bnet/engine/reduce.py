"""Reducing a product of factors by the evidence, before any arithmetic.

Evidence rules out states, and zeros in the factors then rule out more. A variable with one state
left drops out, and the problem often falls apart into independent parts.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, compress
from typing import Any

import numpy as np

from bnet.errors import ImpossibleError
from bnet.factors.factor import Factor
from bnet.factors.indexing import Array, Indices, as_bits
from bnet.graph.dag import DisjointSets

_ALL = slice(None)
_LARGE = 2**13  # entries


class Problem:
    """Factors whose product is to be summed or maximised."""

    def __init__(self, factors: Iterable[Factor] = (), sizes: dict[str, int] | None = None) -> None:
        self.factors = list(factors)
        self.sizes = sizes or {}
        for factor in self.factors if sizes is None else ():
            self.sizes.update(zip(factor.scope, factor.data.shape, strict=True))

    def parts(self, ignoring: Container[str] = ()) -> list["Problem"]:
        """Split the problem into parts that share no variable, other than those `ignoring`."""
        joined = DisjointSets(name for name in self.sizes if name not in ignoring)
        groups = joined.sets
        scopes = [factor.scope for factor in self.factors]
        if ignoring:
            scopes = [tuple(name for name in scope if name in groups) for scope in scopes]
        for scope in scopes:  # a search would take twice as long
            if len(scope) > 1:
                joined.merge(scope)
        if not ignoring and scopes and all(scopes) and len(groups[scopes[0][0]]) == len(groups):
            return [self]
        parts: dict[str | int, Problem] = defaultdict(Problem)
        for name, group in groups.items():
            parts[group[0]].sizes[name] = self.sizes[name]
        for number, (scope, factor) in enumerate(zip(scopes, self.factors, strict=True)):
            parts[groups[scope[0]][0] if scope else number].factors.append(factor)
        return [Problem(part.factors) if ignoring else part for part in parts.values()]


@dataclass
class Reduced:
    """A product of factors and evidence, as a constant times a problem over the possible states."""

    states: Mapping[str, list[int]]  # those still possible, for each variable
    problem: Problem
    log_constant: float

    def padded(self, name: str, marginal: Array, size: int) -> Array:
        """A marginal over all `size` states, with a 0 for each that was ruled out."""
        if len(marginal) == size:
            return marginal
        whole = np.zeros(size)
        whole.put(self.states[name], marginal)
        return whole

    def restored(self, drawn: Mapping[str, Indices], cases: int) -> dict[str, Indices]:
        """Cases of the problem as cases of all variables, with their original state numbers."""
        restored = {}
        for name, left in self.states.items():
            states = np.array(left, np.min_scalar_type(left[-1]))
            restored[name] = states.take(drawn[name]) if name in drawn else states.repeat(cases)
        return restored


def reduce(
    factors: Sequence[Factor], sizes: Mapping[str, int], evidence: Mapping[str, Array]
) -> Reduced:
    """Enter a weight for each state of some variables. Zeros may raise ImpossibleError."""
    every = {size: list(range(size)) for size in {*sizes.values()}}  # shared, and never changed
    states = {name: every[size] for name, size in sizes.items()}
    for name, weights in evidence.items():
        states[name] = weights.nonzero()[0].tolist()
        if not states[name]:
            raise ImpossibleError
    _propagate(factors, states, evidence)

    fixed = {name: left[0] for name, left in states.items() if len(left) == 1}
    cut = {name: np.array(left) for name, left in states.items() if 1 < len(left) < sizes[name]}
    problem = Problem(sizes={name: len(left) for name, left in states.items() if len(left) > 1})
    log_constant, soft = 0.0, [Factor((n,), w) for n, w in evidence.items() if n not in fixed]
    untouched = (fixed.keys() | cut.keys()).isdisjoint
    for factor in [*factors, *soft]:
        scope, data = factor.scope, factor.data
        if scope and untouched(scope):
            problem.factors.append(factor)
            continue
        if not fixed.keys().isdisjoint(scope):
            data = data[tuple([fixed.get(name, _ALL) for name in scope])]
            scope = tuple([name for name in scope if name not in fixed])
        for axis, name in enumerate(scope):
            if name in cut:
                data = data.take(cut[name], axis)
        if scope:
            problem.factors.append(
                factor if data is factor.data else Factor(scope, data, factor.in_logs)
            )
        else:
            log_constant += float(data) if factor.in_logs else math.log(data)
    certain = (math.log(evidence[name][fixed[name]]) for name in evidence if name in fixed)
    return Reduced(states, problem, sum(certain, log_constant))


def _propagate(
    factors: Sequence[Factor], states: dict[str, list[int]], observed: Collection[str]
) -> None:
    """Arc consistency (Mackworth, 1977): drop states until each has support in every factor.

    With findings it spreads only from those and from the roots, and so may leave a few states.
    """
    holders = defaultdict(list)
    for factor in factors:
        for name in factor.scope:
            holders[name].append(factor)
    starts = [each for each in factors if not observed or len(each.scope) < 2 or each.data.size < 2]
    queue = [*dict.fromkeys(chain(starts, *map(holders.__getitem__, observed)))]
    waiting = set(queue)
    for factor in queue:
        if factor.support is not None:
            for name in (_revise if factor.data.size < _LARGE else _revise_large)(factor, states):
                for other in holders[name]:
                    if other not in waiting:
                        queue.append(other)
                        waiting.add(other)
        waiting.remove(factor)


def _revise_large(factor: Factor, states: dict[str, list[int]]) -> list[str]:
    """As `_revise`, by NumPy."""
    allowed: Any = factor.values > 0
    changed = []
    for axis, name in enumerate(factor.scope):
        if len(states[name]) < allowed.shape[axis]:
            allowed = allowed.take(states[name], axis)
    for name in factor.scope:
        rows = allowed.reshape(len(states[name]), -1)
        if not (supported := rows.any(axis=1)).all():
            states[name] = [*compress(states[name], supported.tolist())]
            changed.append(name)
        allowed = rows.any(axis=0)
    if not allowed:
        raise ImpossibleError
    return changed


def _revise(factor: Factor, states: dict[str, list[int]]) -> list[str]:
    """Drop the states that no entry supports any more, and return the variables that lost some.

    The entries are the bits of one integer, which on small factors is faster than NumPy.
    """
    scope, allowed, stripes = factor.scope, factor.support or 0, _stripes(factor.data.shape)
    for axis, size, stripe, stride in stripes:
        if len(left := states[scope[axis]]) < size:
            mask = 0
            for state in left:
                mask |= stripe << state * stride
            allowed &= mask
    if not allowed:
        raise ImpossibleError
    changed = []
    for axis, _, stripe, stride in stripes:
        left = states[scope[axis]]
        for state in left:
            if not allowed >> state * stride & stripe:
                states[scope[axis]] = [each for each in left if allowed >> each * stride & stripe]
                changed.append(scope[axis])
                break
    return changed


@lru_cache(maxsize=1024)
def _stripes(shape: tuple[int, ...]) -> tuple[tuple[int, int, int, int], ...]:
    """Each axis with its size, the entries in its first state, and the shift to the next state."""
    stripes = []
    for axis, size in enumerate(shape):
        stride = math.prod(shape[axis + 1 :])
        mask = np.zeros((math.prod(shape[:axis]), size, stride), bool)
        mask[:, 0] = True
        stripes.append((axis, size, as_bits(mask), stride))
    return tuple(stripes)
