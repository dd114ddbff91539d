"""Plans for a linear Gaussian network: an order of its variables, cut into blocks.

Between two blocks only the frontier is kept: the variables that still have a child to come. In a
chain, a tree or a series in time it stays small, so the cost grows only with their length.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from bnet.graph.dag import Dag, postorder

# Seconds for a block, for a variable or a finding in it, for an entry, and for a multiplication.
_PER_BLOCK, _PER_VARIABLE, _PER_ENTRY, _PER_OPERATION = 2e-4, 5e-6, 1e-8, 3e-11
_BLOCK, _FINE_BLOCK = 64, 4  # variables, unless the frontier has more
_MOST_ENTRIES = 2**23  # for the targets of one pass
_AMPLE = 2**26  # entries: a plan that holds so many must be twice as quick


class Block(NamedTuple):
    names: Sequence[str]
    findings: Sequence[str]
    targets: Sequence[str]
    frontier: Sequence[str] = ()  # after it


class FrontierPlan(NamedTuple):
    """Very many targets in one block take several `passes`, of which the first has the findings."""

    passes: Sequence[Sequence[Block]]
    entries: int  # the most that are held for one setting of the discrete variables
    overhead: float  # seconds for a stack of settings
    seconds: float  # and for each of them


def plan_frontier(
    parents: Mapping[str, Sequence[str]],
    findings: Collection[str],
    targets: Collection[str],
    *,
    fine: bool = False,
    one_pass: bool = False,
) -> FrontierPlan:
    """The cheapest plan, or a `fine` one, which rounds less. `parents` is in topological order."""
    names, seen, asked, _ = _block([*parents], findings, targets)
    most = len(names) if one_pass else max(_MOST_ENTRIES // len(names), 1)
    later = ([Block(names, (), asked[at : at + most])] for at in range(most, len(asked), most))
    plans = [_priced([[Block(names, seen, asked[:most])], *later])]
    size = _FINE_BLOCK if fine else _BLOCK
    least = _PER_BLOCK + _PER_VARIABLE * (len(names) + 5 * len(seen))  # for any plan
    orders = _orders(Dag(parents))
    while (len(plans) == 1 and fine) or plans[-1].overhead + plans[-1].seconds > 4 * least:
        if (order := next(orders, None)) is None:
            break
        plans.append(_priced([[*_blocks(order, parents, findings, targets, size)]]))
    return min(plans[fine:], key=lambda x: (x.overhead + x.seconds) * (1 + x.entries / _AMPLE))


def _block(names: Sequence[str], findings: Collection[str], targets: Collection[str]) -> Block:
    return Block(names, [n for n in names if n in findings], [n for n in names if n in targets])


def _orders(dag: Dag) -> Iterator[list[str]]:
    """Each leaf just after its ancestors: the leaves by depth, or else branch by branch."""
    leaves = [name for name in dag.order if not dag.children[name]]
    yield postorder(leaves, dag.parents.__getitem__)
    branches = postorder(dag.order, dag.children.__getitem__)
    yield postorder((n for n in branches if not dag.children[n]), dag.parents.__getitem__)


def _blocks(
    order: Sequence[str],
    parents: Mapping[str, Sequence[str]],
    findings: Collection[str],
    targets: Collection[str],
    size: int,
) -> Iterator[Block]:
    last_child = {parent: place for place, name in enumerate(order) for parent in parents[name]}
    frontier, end = list[str](), 0
    while names := order[end : (end := end + max(size, len(frontier)))]:
        frontier = [name for name in (*frontier, *names) if last_child.get(name, 0) >= end]
        yield _block(names, findings, targets)._replace(frontier=frontier)


def _priced(passes: Sequence[Sequence[Block]]) -> FrontierPlan:
    most, overhead, seconds = 0, 0.0, 0.0
    for blocks in passes:
        held = before = 0
        for names, findings, targets, frontier in blocks:
            columns, kept = before + len(names), before + len(targets)
            rows = len(findings) + kept + len(frontier)
            operations = 4 * columns * rows * len(passes[0][0].findings if passes[1:] else findings)
            operations += 10 * columns * (len(frontier) * (kept + len(frontier)) + before**2)
            overhead += _PER_BLOCK + _PER_VARIABLE * (len(names) + 5 * len(findings))
            seconds += _PER_ENTRY * rows * columns + _PER_OPERATION * operations
            most, held = max(most, held + 4 * rows * columns), held + kept * columns
            before = len(frontier)
    return FrontierPlan(passes, most, overhead, seconds)
