"""States that can never occur: those whose probability is exactly 0, whatever is observed."""

import numpy as np
from numpy.typing import NDArray

from bnet.errors import LimitError
from bnet.inference.engine.exact import Engine
from bnet.inference.summary import summarise
from bnet.network import Network

_AFFORDABLE = 1.0  # seconds of exact inference, as the plan prices it


def impossible_states(network: Network) -> dict[str, list[str]]:
    """The states that never occur, by variable. None is named wrongly.

    Some are ruled out only because their parents depend on each other. Finding those takes exact
    inference, which is left out where it is dear.
    """
    if all(variable.table.all() for variable in network):
        return {}
    possible = _propagated(network)
    if not network.dag.is_polytree():  # in a polytree, parents are independent
        possible |= _inferred(network)
    return {
        name: [network[name].states[state] for state in np.flatnonzero(~possible[name])]
        for name in network.variables
        if not possible[name].all()
    }


def _propagated(network: Network) -> dict[str, NDArray[np.bool_]]:
    """A state may occur if it is positive in a row whose parents' states each may occur."""
    possible: dict[str, NDArray[np.bool_]] = {}
    for name in network.dag.order:
        rows = np.ones(1, bool)
        for parent in network[name].parents:
            rows = np.outer(rows, possible[parent]).ravel()
        possible[name] = np.asarray(network[name].table[rows].any(axis=0))
    return possible


def _inferred(network: Network) -> dict[str, NDArray[np.bool_]]:
    try:
        if summarise(network).seconds > _AFFORDABLE:
            return {}
        marginals = Engine().marginals(network, list(network.variables), {})
    except LimitError:
        return {}
    return {name: marginal > 0 for name, marginal in marginals.items()}  # 0 is never an underflow
