"""Enumeration: the nested sum, with each factor pulled out as far as it will go.

P(S, m, a) = P(S) Σ_L P(L) Σ_G P(G | S, L) P(m | G) P(a | G)

It is worked depth first, so it needs next to no memory; but it repeats the inner sums.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from bnet.factors.factor import Factor
from bnet.graph.triangulation import find_order
from bnet.inference.answers import Step
from bnet.inference.textbook import counting
from bnet.inference.textbook.counting import Operations
from bnet.inference.textbook.steps import Cost, NamedFactor, Working
from bnet.inference.textbook.task import Task
from bnet.text import count

_MOST_BRANCHES = 128  # of the tree that is kept for showing
_SECONDS_PER_OPERATION = 1.5e-6


@dataclass(frozen=True)
class Branch:
    """One term of a sum: some factors, times the sum of the branches below. In logarithms."""

    setting: Mapping[str, int]
    log_factors: list[float]
    log_sum: float | None  # None at a leaf
    log_value: float
    below: list["Branch"]  # empty where the tree is abridged


@dataclass(frozen=True)
class Enumerated(Step):
    """`levels` has the factors before the first sum, then those just inside each sum."""

    hidden: Sequence[str]
    levels: list[list[NamedFactor]]
    trees: list[Branch]  # one for each setting of the targets, unless abridged
    result: Factor


@dataclass(frozen=True)
class Counted(Step):
    flat: Operations
    nested: Operations
    elimination: Operations  # with the innermost sum's variable first


def enumerate_all(task: Task) -> Working[list[Factor]]:
    task = yield from task.pruned()
    sizes, targets = task.network.sizes, task.targets
    terms = task.terms(task.observed)
    hidden = _nesting(task, terms)
    inside_out = counting.ranked(reversed(hidden))
    levels: list[list[NamedFactor]] = [[] for _ in range(len(hidden) + 1)]
    for term in terms:
        levels[-1 - counting.position(term.factor.scope, inside_out)].append(term)
    answers, states = task.network.entries(targets), [sizes[name] for name in hidden]
    nested = counting.by_nested_sum([*map(len, levels)], answers, states)
    work = sum(nested)
    yield Cost(count(work, "operation"), min(work + answers, 10**300) * _SECONDS_PER_OPERATION)
    yield task.factorised(terms, hidden)

    shown = sum(answers * math.prod(states[:d]) <= _MOST_BRANCHES for d in range(1, len(levels)))
    state: dict[str, int] = {}

    def branch(setting: dict[str, int], depth: int) -> Branch:
        """The limit on time keeps this recursion under 30 deep."""
        state.update(setting)
        factors = [term.factor.log_at(state) for term in levels[depth]]
        if depth == len(hidden):
            return Branch(setting, factors, None, sum(factors, 0.0), [])
        below = [branch({hidden[depth]: each}, depth + 1) for each in range(states[depth])]
        inner = _log_sum([each.log_value for each in below])
        return Branch(setting, factors, inner, sum(factors) + inner, below if depth < shown else [])

    shape = [sizes[name] for name in targets]
    trees = [branch(dict(zip(targets, s, strict=True)), 0) for s in product(*map(range, shape))]
    result = Factor.of_logs(targets, np.reshape([tree.log_value for tree in trees], shape))
    yield Enumerated(hidden, levels, trees[:_MOST_BRANCHES], result)
    tables = counting.products((term.factor.scope for term in terms), hidden[::-1], sizes)
    flat = counting.by_flat_sum(len(terms), answers, states)
    yield Counted(flat, nested, counting.by_elimination([*tables]))
    return [result]


def _nesting(task: Task, terms: list[NamedFactor]) -> list[str]:
    """The sums from the outside in: as the order says, and then parents before children."""
    order = [*task.order, *task.hidden]
    if task.heuristic:  # what it would eliminate first is summed innermost
        scopes, sizes = [term.factor.scope for term in terms], task.network.sizes
        order = find_order(scopes, sizes, last=task.targets, heuristic=task.heuristic)[::-1]
    hidden = set(task.hidden)
    return [name for name in dict.fromkeys(order) if name in hidden]


def _log_sum(logs: list[float]) -> float:
    """On a few numbers, NumPy would take ten times as long."""
    top = max(logs)
    return top + math.log(sum([math.exp(each - top) for each in logs])) if top > -math.inf else top
