"""Contraction plans: from scopes and sizes alone to a list of pairwise contractions.

An elimination order sorts the factors into buckets (Dechter, 1999). Within a bucket they are
multiplied two at a time, and a variable is summed out in the step that takes its last two
factors. So each step is one stack of matrix products, and a whole clique is seldom built.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain
from math import prod
from random import Random
from typing import NamedTuple

from bnet.engine.reduce import Problem
from bnet.factors.factor import Scope
from bnet.graph.triangulation import INFEASIBLE, MAX_MOVES, MOST_SEARCHED, find_order

_FIRST_MOVES = 10  # for each factor
_ENTRIES_A_MOVE = 500  # to justify it


class Contraction(NamedTuple):
    """left[b, k, m] · right[b, k, n], summed over k.

    b stands for the variables that both factors keep, k for those summed out, and m and n for
    those that only the left or only the right has. Factors are numbered as they come: first the
    problem's own, then the result of each step.
    """

    left: int
    right: int
    left_axes: tuple[int, ...]  # the transposition that groups its axes
    right_axes: tuple[int, ...]
    b: int
    k: int
    m: int
    n: int
    thin: bool  # many tiny matrices: b goes last in memory, so that NumPy's inner loop is long
    summed: Scope


@dataclass(eq=False)
class Plan:
    steps: list[Contraction]
    scopes: list[Scope]  # of every factor, the last being the result
    sizes: Mapping[str, int]
    order: Sequence[str] | None  # of elimination, if the steps follow from one
    keep: Scope  # the variables that are not summed out
    lone: Scope  # variables in one factor only: each gets a factor of ones, to be summed out with

    @property
    def inputs(self) -> int:
        """How many factors are not the result of a step."""
        return len(self.scopes) - len(self.steps)

    @cached_property
    def shapes(self) -> list[tuple[int, ...]]:
        size = self.sizes.__getitem__
        return [tuple(map(size, scope)) for scope in self.scopes]

    @cached_property
    def operations(self) -> int:
        """Multiplications in the forward sweep."""
        return sum([step.b * step.k * step.m * step.n for step in self.steps])

    @cached_property
    def entries(self) -> int:
        """Read and written in the forward sweep."""
        return sum([b * (k * (m + n) + m * n) for _, _, _, _, b, k, m, n, _, _ in self.steps])

    def memory(self, backward: bool) -> int:
        """The most bytes in use at once. A backward sweep needs every step's operands kept."""
        return self._taped if backward else self._untaped[0]

    def resized(self, sizes: Mapping[str, int]) -> "Plan":
        """The same elimination order, with other numbers of states for some variables."""
        scopes = self.own_scopes
        if self.order is None:
            return from_pairs(scopes, {**self.sizes, **sizes}, self.pairs, self.keep)
        return make_plan(scopes, {**self.sizes, **sizes}, self.order, self.keep)

    @property
    def own_scopes(self) -> list[Scope]:
        """Of the problem's factors."""
        return self.scopes[: self.inputs - len(self.lone)]

    @property
    def pairs(self) -> list[tuple[int, int]]:
        return [(step.left, step.right) for step in self.steps]

    def checkpointed(self) -> tuple[int, int]:
        """The bytes for a backward sweep from checkpoints, and the depth to which they nest."""
        forward, live = self._untaped
        depth = (self._taped // max(forward, 1)).bit_length()
        return 2 * forward + (depth + 1) * live, depth

    @cached_property
    def _taped(self) -> int:
        return self._peaks(backward=True)[0]

    @cached_property
    def _untaped(self) -> tuple[int, int]:
        return self._peaks(backward=False)

    def _peaks(self, backward: bool) -> tuple[int, int]:
        """The most bytes in use during a step, and the most held between two."""
        held = busiest = fullest = 0
        inputs = self.inputs
        for left, right, _, _, b, k, m, n, _, _ in self.steps:
            if (busy := held + 2 * b * (k * (m + n) + m * n)) > busiest:
                busiest = busy
            held += b * m * n
            if not backward:
                held -= b * k * (m * (left >= inputs) + n * (right >= inputs))
            if held > fullest:
                fullest = held
        return 8 * busiest, 8 * fullest


def plan_for(problem: Problem, keep: Scope = (), max_moves: int = MAX_MOVES) -> Plan:
    """A good plan for summing out all but `keep`. It is cached by the problem's shape."""
    return plan_of([factor.scope for factor in problem.factors], problem.sizes, keep, max_moves)


def plan_of(
    scopes: Sequence[Scope], sizes: Mapping[str, int], keep: Scope, max_moves: int = MAX_MOVES
) -> Plan:
    """The same, for factors that are yet to be worked out."""
    return _searched(tuple(scopes), tuple(sizes.items()), keep, max_moves)


@lru_cache(maxsize=128)
def _searched(
    scopes: tuple[Scope, ...], sizes: tuple[tuple[str, int], ...], keep: Scope, max_moves: int
) -> Plan:
    effort = 0.4 if keep else 1  # no backward sweep will follow, so there is less to save
    order = find_order(
        [*scopes, keep], dict(sizes), last=keep, effort=effort / 30, max_moves=max_moves // 4
    )
    return improved(make_plan(scopes, dict(sizes), order, keep), max_moves, effort)


def improved(plan: Plan, max_moves: int, effort: float = 1) -> Plan:
    """Anneal a plan's tree ever more slowly, for as long as its cost justifies."""
    moves, spent, tree, random = _FIRST_MOVES * plan.inputs, 0, None, Random(max_moves)
    entries = min(plan.entries, INFEASIBLE) / 2
    most = max_moves if len(plan.sizes) <= MOST_SEARCHED else 0
    while 0 < spent + moves <= min(most, entries * effort / _ENTRIES_A_MOVE):
        from bnet.graph.contraction_tree import ContractionTree

        tree = tree or ContractionTree(plan.scopes, plan.sizes, plan.pairs)
        tree.cool(moves, random)
        entries, spent, moves = min(tree.best_cost, INFEASIBLE), spent + moves, 2 * moves
    return from_pairs(plan.own_scopes, plan.sizes, tree.best_pairs, plan.keep) if tree else plan


def make_plan(
    scopes: Sequence[Scope], sizes: Mapping[str, int], order: Sequence[str], keep: Scope = ()
) -> Plan:
    """The plan that sums out all but `keep`, which must come last in `order`."""
    plan, holders = _empty(scopes, sizes, order, keep)
    rank = {name: index for index, name in enumerate(order)}
    rank.update(dict.fromkeys(keep, len(order)))
    buckets: list[list[tuple[int, int]]] = [[] for _ in range(len(order) + 1)]

    ranks, size, end = rank.__getitem__, sizes.__getitem__, len(order)
    for factor, scope in enumerate(plan.scopes):
        buckets[min(map(ranks, scope)) if scope else end].append((prod(map(size, scope)), factor))
    for bucket in filter(None, buckets):
        bucket.sort()
        own = bucket[0]
        for other in bucket[1:]:
            smaller, larger = (own, other) if own < other else (other, own)
            own = _add_step(plan, smaller[1], larger[1], holders), len(plan.scopes) - 1
        if bucket is not buckets[end]:
            scope = plan.scopes[own[1]]
            buckets[min(map(ranks, scope)) if scope else end].append(own)
    return plan


def from_pairs(
    scopes: Sequence[Scope], sizes: Mapping[str, int], pairs: Iterable[tuple[int, int]], keep: Scope
) -> Plan:
    """The plan that contracts these pairs. It has no order."""
    plan, holders = _empty(scopes, sizes, None, keep)
    entries = [prod(map(sizes.__getitem__, scope)) for scope in plan.scopes]
    for a, b in pairs:
        entries.append(_add_step(plan, *((a, b) if entries[a] <= entries[b] else (b, a)), holders))
    return plan


def _empty(
    scopes: Sequence[Scope], sizes: Mapping[str, int], order: Sequence[str] | None, keep: Scope
) -> tuple[Plan, dict[str, int]]:
    """A plan with no steps, and how many factors hold each variable."""
    holders = Counter(chain(*scopes, keep))
    lone = tuple([name for name, count in holders.items() if count == 1])
    return Plan([], [*scopes, *zip(lone)], sizes, order, keep, lone), {
        **holders,
        **dict.fromkeys(lone, 2),
    }


def _add_step(plan: Plan, left: int, right: int, holders: dict[str, int]) -> int:
    """Append the step that contracts two factors, and return the size of its result."""
    left_scope, right_scope, sizes = plan.scopes[left], plan.scopes[right], plan.sizes
    both: list[str] = []
    summed: list[str] = []
    only_right: list[str] = []
    only_left: list[str] = []
    b = k = m = n = 1
    for name in right_scope:  # the larger factor keeps the order of its axes
        if name not in left_scope:
            only_right.append(name)
            n *= sizes[name]
        elif holders[name] == 2:
            summed.append(name)
            k *= sizes[name]
        else:
            holders[name] -= 1
            both.append(name)
            b *= sizes[name]
    for name in left_scope:
        if name not in right_scope:
            only_left.append(name)
            m *= sizes[name]
    if thin := b > 32 and (n < 16 if k == 1 else k * m * n < 128):
        first, second = summed + only_left + both, summed + only_right + both
        plan.scopes.append((*only_left, *only_right, *both))
    else:
        first, second = both + summed + only_left, both + summed + only_right
        plan.scopes.append((*both, *only_left, *only_right))
    axes = tuple(map(left_scope.index, first)), tuple(map(right_scope.index, second))
    plan.steps.append(Contraction._make((left, right, *axes, b, k, m, n, thin, tuple(summed))))
    return b * m * n
