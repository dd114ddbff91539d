"""Variable elimination (Zhang and Poole, 1994), with the factors in buckets (Dechter, 1996).

To eliminate a variable, multiply the factors that mention it and sum it out. The result is a new
factor. Each factor waits in the bucket of whichever of its variables is eliminated first.
"""

from dataclasses import dataclass

from bnet.factors.factor import Factor, product
from bnet.graph.triangulation import find_order
from bnet.inference.answers import Step
from bnet.inference.textbook import counting
from bnet.inference.textbook.counting import Operations
from bnet.inference.textbook.steps import Cost, Term, Working
from bnet.inference.textbook.task import Task
from bnet.model.question import variable_text
from bnet.text import count


@dataclass(frozen=True)
class Eliminated(Step):
    variable: str
    joined: list[Term]
    entries: int  # of their product
    result: Term
    barren: bool


@dataclass(frozen=True)
class Multiplied(Step):
    """The product of the factors that are left."""

    terms: list[Term]
    result: Factor


@dataclass(frozen=True)
class Summary(Step):
    """What the order cost."""

    order: list[str]
    largest_factor: int  # entries, of any new factor
    largest_product: int  # entries, before summing out
    operations: Operations


def eliminate(task: Task) -> Working[list[Factor]]:
    task = yield from task.pruned()
    terms = task.terms(task.observed)
    summary = yield from _plan(task, terms)
    order, ranks = summary.order, counting.ranked(summary.order)
    yield task.factorised(terms, order[::-1])
    relevant = task.network.dag.ancestors([*task.targets, *task.evidence])

    buckets: list[list[Term]] = [[] for _ in range(len(order) + 1)]
    for term in terms:
        buckets[counting.position(term.factor.scope, ranks)].append(term)
    for rank, variable in enumerate(order):
        joined, buckets[rank] = buckets[rank], []
        table = product(term.factor for term in joined)
        scope = sorted(name for name in table.scope if name != variable)
        new = Term(f"f{rank + 1}", tuple(map(variable_text, scope)), (), table.marginal(scope))
        buckets[counting.position(scope, ranks)].append(new)
        yield Eliminated(variable, joined, table.logs.size, new, variable not in relevant)
    result = product(term.factor for term in buckets[-1]).marginal(task.targets)
    yield Multiplied(buckets[-1], result)
    yield summary
    return [result]


def _plan(task: Task, terms: list[Term]) -> Working[Summary]:
    """Complete the order, and price it."""
    scopes, hidden = [term.factor.scope for term in terms], set(task.hidden)
    sizes = {name: n for name, n in task.network.sizes.items() if name not in task.observed}
    first = [name for name in task.order if name in hidden]
    order = find_order(scopes, sizes, first=first, last=task.targets, heuristic=task.heuristic)
    order = order[: len(hidden)]
    tables = [*counting.products(scopes, order, sizes)]
    operations = counting.by_elimination(tables)
    largest = max(table.entries for table in tables)
    made = [table.left for table in tables[:-1]]
    work = f"{count(sum(operations), 'operation')} on tables of up to {count(largest, 'row')}"
    entries = operations.multiplications // 4 + sum(table.entries for table in tables)
    yield Cost.of(work, 3 * len(terms) + 2 * len(order), entries, largest, sum(made))
    return Summary(order, max(made, default=0), largest, operations)
