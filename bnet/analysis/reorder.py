"""The same distribution as another network, whose arcs follow a given order of the variables.

The chain rule holds in any order. Causes before effects usually needs the fewest arcs.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from bnet.display import Displayed
from bnet.errors import InputError, LimitError
from bnet.factors.factor import Factor, Scope
from bnet.graph.imap import minimal_parents
from bnet.inference.exact import Engine, as_engine
from bnet.inference.gradients import log_joints
from bnet.model.cpd import Tabular
from bnet.model.network import Network
from bnet.questions.arguments import as_names
from bnet.text import amount, count, repeated

MAX_NEW_ENTRIES = 2_000_000  # in all the CPTs that have to be worked out


@dataclass(frozen=True)
class Reordered(Displayed):
    network: Network
    uniform_rows: Mapping[str, list[tuple[str, ...]]]  # by variable: impossible states of parents


def reorder(network: Network, order: Sequence[str], *, engine: Engine | None = None) -> Reordered:
    """Rebuild the network in `order`. Variables that it leaves out follow, parents first.

    A variable whose parents stay the same keeps its CPT as it was written.
    """
    order = _completed(network, order)
    network.check_no_decisions()
    network.check_discrete("reorder")
    parents = _changed_parents(network, order)
    # A parent with one state needs no axis, and NumPy has only 64 to give.
    families = [(*(p for p in parents[n] if network.sizes[p] > 1), n) for n in parents]
    variables = {name: network[name] for name in order}
    uniform_rows = {}
    joints = log_joints(network, families, {}, as_engine(engine))
    for name, joint in zip(parents, joints, strict=True):
        logs = joint.reshape(-1, network.sizes[name])
        impossible = logs.max(axis=1) == -np.inf
        rows = Factor.of_logs(("row", "state"), np.where(impossible[:, None], 0.0, logs))
        table = (rows / rows.marginal(["row"])).values
        variables[name] = replace(network[name], parents=parents[name], cpd=Tabular(table))
        if impossible.any():
            uniform_rows[name] = list(compress(network.settings(parents[name]), impossible))
    return Reordered(network.with_variables(variables.values()), uniform_rows)


def _completed(network: Network, order: Sequence[str]) -> list[str]:
    names = as_names(network, order)
    if twice := repeated(names):
        raise InputError(f"the order lists {twice} twice; keep one")
    return list(dict.fromkeys([*names, *network.dag.order]))


def _changed_parents(network: Network, order: Sequence[str]) -> dict[str, Scope]:
    """The new parents of the variables that get any other than their own."""
    changed, entries = {}, 0
    for name, parents in minimal_parents(network.dag, order):
        if set(parents) != set(network[name].parents):
            changed[name] = tuple(parents)
            entries += network.entries([*parents, name])
        if entries > MAX_NEW_ENTRIES:
            worst = max(changed, key=lambda each: network.entries([*changed[each], each]))
            raise LimitError(
                f"in this order {worst} needs {count(len(changed[worst]), 'parent')}, and the new "
                f"tables at least {amount(entries)} entries; the limit is {MAX_NEW_ENTRIES:,}. "
                "Try an order with more causes before their effects"
            )
    return dict(reversed(changed.items()))
