"""The same distribution as another network, whose arcs follow a given order of the variables.

The chain rule holds in any order. Causes before effects usually needs the fewest arcs.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from bnet.errors import InputError, LimitError
from bnet.factor import Array, Factor, Scope, log
from bnet.graph.boundary import minimal_parents
from bnet.inference.engine.exact import Engine
from bnet.inference.engine.plan import plan_for
from bnet.inference.engine.semiring import LOG_SUM
from bnet.inference.engine.shrink import Problem
from bnet.network import Network
from bnet.text import amount, count

MAX_ENTRIES = 2_000_000  # in all the tables that have to be worked out
_SECONDS_PER_TABLE = 2e-5  # the least that a query spends on each table that it involves


@dataclass(frozen=True)
class Reordered:
    network: Network
    uniform_rows: Mapping[str, list[tuple[str, ...]]]  # by variable: impossible states of parents


def reorder(network: Network, order: Sequence[str], *, engine: Engine | None = None) -> Reordered:
    """Rebuild the network in `order`. Variables that it leaves out follow, parents first.

    A variable whose parents stay the same keeps its table as it was written.
    """
    order = _completed(network, order)
    parents = _changed_parents(network, order)
    # A parent with one state needs no axis, and NumPy has only 64 to give.
    families = [(*(p for p in parents[n] if network.sizes[p] > 1), n) for n in parents]
    variables = {name: network[name] for name in order}
    uniform_rows = {}
    for name, joint in zip(parents, _joints(network, families, engine or Engine()), strict=True):
        logs = joint.reshape(-1, network.sizes[name])
        impossible = logs.max(axis=1) == -np.inf
        rows = Factor(("row", "state"), np.where(impossible[:, None], 0.0, logs))
        table = (rows / rows.marginal(["row"])).values
        variables[name] = replace(network[name], parents=parents[name], table=table)
        if impossible.any():
            uniform_rows[name] = list(compress(network.settings(parents[name]), impossible))
    return Reordered(network.with_variables(variables.values()), uniform_rows)


def _completed(network: Network, order: Sequence[str]) -> list[str]:
    names = Counter(network.find(name).name for name in order)
    if twice := [name for name in names if names[name] > 1]:
        raise InputError(f"the order lists {twice[0]} twice; keep one")
    return [*names, *(name for name in network.dag.order if name not in names)]


def _changed_parents(network: Network, order: Sequence[str]) -> dict[str, Scope]:
    """The new parents of the variables that get any other than their own."""
    changed, entries = {}, 0
    for name, parents in minimal_parents(network.dag, order):
        if set(parents) != set(network[name].parents):
            changed[name] = tuple(parents)
            entries += network.entries([*parents, name])
        if entries > MAX_ENTRIES:
            worst = max(changed, key=lambda each: network.entries([*changed[each], each]))
            raise LimitError(
                f"in this order {worst} needs {count(len(changed[worst]), 'parent')}, and the new "
                f"tables at least {amount(entries)} entries; the limit is {MAX_ENTRIES:,}. "
                "Try an order with more causes before their effects"
            )
    return dict(reversed(changed.items()))


def _joints(network: Network, families: Sequence[Scope], engine: Engine) -> Iterable[Array]:
    """The logarithms of each family's joint table: from one sweep, if that beats a query each.

    A table of ones changes no sum, and the derivative by it is the joint table over its scope.
    """
    problem = Problem()
    for family in families:
        problem.add(family, np.ones([network.sizes[name] for name in family]))
    for name in network.dag.ancestors(name for family in families for name in family):
        problem.add(*network.tensor(name))
    separately = len(families) * len(problem.tables) * _SECONDS_PER_TABLE
    if families and (plan := plan_for(problem)).seconds(True) < separately:
        logs, wanted = [log(table) for table in problem.tables], range(len(families))
        return map(engine.budget.contract(plan, logs, LOG_SUM, wanted)[1].__getitem__, wanted)
    return (engine.joint(network, family, {}).logs for family in families)
