"""Variable elimination (Zhang and Poole, 1994), with the factors in buckets (Dechter, 1996).

To eliminate a variable, multiply the factors that mention it and sum it out. The result is a new
factor. Each factor waits in the bucket of whichever of its variables is eliminated first.

For the most probable assignment (max-product), the targets are eliminated too, after all the others
and by a maximum in place of the sum. A traceback then reads their states off the argmax tables.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bnet.factors.factor import Factor, Scope, product
from bnet.factors.indexing import Indices
from bnet.graph.triangulation import find_order
from bnet.inference.answers import Step
from bnet.inference.textbook import counting
from bnet.inference.textbook.counting import Operations
from bnet.inference.textbook.steps import Cost, NamedFactor, Working
from bnet.inference.textbook.task import Task
from bnet.model.question import variable_text
from bnet.text import count

_TIED = 1e-9  # logarithms that differ by less count as equal


@dataclass(frozen=True)
class Eliminated(Step):
    variable: str
    joined: list[NamedFactor]
    entries: int  # of their product
    result: NamedFactor
    barren: bool


@dataclass(frozen=True)
class Maximised(Step):
    variable: str
    joined: list[NamedFactor]
    entries: int  # of their product
    result: NamedFactor
    argmax: Indices  # the state that attains each entry of the result


@dataclass(frozen=True)
class Traced(Step):
    """A variable's state, read from its argmax at the states that are chosen already."""

    variable: str
    symbol: str  # of the factor that maximising it made
    given: Mapping[str, int]
    state: int
    tied: list[int]  # the other states that attain the maximum


@dataclass(frozen=True)
class Multiplied(Step):
    """The product of the factors that are left."""

    terms: list[NamedFactor]
    result: Factor


@dataclass(frozen=True)
class Summary(Step):
    """What the order cost."""

    order: list[str]
    largest_factor: int  # entries, of any new factor
    largest_product: int  # entries, before summing out
    operations: Operations


def eliminate(task: Task) -> Working[list[Factor]]:
    """P(targets, evidence), or its maximum if the task has a `preferred` assignment."""
    task = yield from task.pruned()
    terms = task.terms(task.observed)
    summary = yield from _plan(task, terms)
    order, ranks = summary.order, counting.ranked(summary.order)
    yield task.factorised(terms, order[::-1])
    relevant = task.network.dag.ancestors([*task.targets, *task.evidence])

    buckets: list[list[NamedFactor]] = [[] for _ in range(len(order) + 1)]
    for term in terms:
        buckets[counting.position(term.factor.scope, ranks)].append(term)
    maxima: list[Maximised] = []
    for rank, variable in enumerate(order):
        joined, buckets[rank] = buckets[rank], []
        table = product(term.factor for term in joined)
        scope = tuple(sorted(name for name in table.scope if name != variable))
        name = f"f{rank + 1}", tuple(map(variable_text, scope)), ()
        if variable in task.preferred:
            maximum, argmax = _max_out(table, variable, scope, task.preferred[variable])
            new = NamedFactor(*name, maximum)
            maxima.append(Maximised(variable, joined, table.logs.size, new, argmax))
            yield maxima[-1]
        else:
            new = NamedFactor(*name, table.marginal(scope))
            yield Eliminated(variable, joined, table.logs.size, new, variable not in relevant)
        buckets[counting.position(scope, ranks)].append(new)
    result = product(term.factor for term in buckets[-1]).marginal(() if maxima else task.targets)
    yield Multiplied(buckets[-1], result)
    yield summary
    yield from _trace_back(maxima)
    return [result]


def _max_out(table: Factor, variable: str, scope: Scope, preferred: int) -> tuple[Factor, Indices]:
    """The maximum over a variable, and the argmax. A tie goes to the `preferred` state."""
    logs = table.aligned((variable, *scope))
    maximum = np.asarray(logs.max(axis=0))
    argmax = np.where(logs[preferred] >= maximum - _TIED, preferred, logs.argmax(axis=0))
    return Factor.of_logs(scope, maximum), argmax


def _trace_back(maxima: Sequence[Maximised]) -> Working[None]:
    chosen: dict[str, int] = {}
    for step in reversed(maxima):
        given = {name: chosen[name] for name in step.result.factor.scope}
        state = chosen[step.variable] = int(step.argmax[tuple(given.values())])
        logs = product(term.factor.restrict(given) for term in step.joined).logs
        tied = [int(each) for each in np.flatnonzero(logs >= logs[state] - _TIED) if each != state]
        yield Traced(step.variable, step.result.symbol, given, state, tied)


def _plan(task: Task, terms: list[NamedFactor]) -> Working[Summary]:
    """Complete the order, and price it."""
    scopes, hidden = [term.factor.scope for term in terms], set(task.hidden)
    sizes = {name: n for name, n in task.network.sizes.items() if name not in task.observed}
    first = [name for name in task.order if name in hidden]
    order = find_order(scopes, sizes, first=first, last=task.targets, heuristic=task.heuristic)
    order = order[: len(hidden)]
    if task.preferred:
        first = order + [name for name in task.order if name in task.preferred]
        order = find_order(scopes, sizes, first=first, heuristic=task.heuristic)
    tables = [*counting.products(scopes, order, sizes)]
    operations = counting.by_elimination(tables)
    largest = max(table.entries for table in tables)
    made = [table.left for table in tables[:-1]]
    work = f"{count(sum(operations), 'operation')} on tables of up to {count(largest, 'row')}"
    entries = operations.multiplications // 4 + sum(table.entries for table in tables)
    kept = sum(made) + sum(made[len(hidden) :])  # a maximum comes with its argmax
    yield Cost.of(work, 3 * len(terms) + 2 * len(order), entries, largest, kept)
    return Summary(order, max(made, default=0), largest, operations)
