"""Loops: cycles that ignore the direction of the arcs, and the variables that cut them.

A fixed variable tells its children nothing that depends on the rest, so the arcs out of it can
go. That breaks every loop through it, except one that meets it head to head. So the graph here
has two nodes for each variable: its CPT, and its value, which is joined to its own CPT and
to its children's. Fixing a variable removes its value (Becker and Geiger, 1996).
"""

import heapq
import math
from collections.abc import Collection, Mapping

from bnet.graph.dag import Dag, DisjointSets, path_to, search


def find_loop(dag: Dag) -> list[str]:
    """The variables of one loop, in their order round it; empty in a polytree."""
    joined = DisjointSets(dag.parents)
    for parent, child in dag.arcs:
        if joined.root(parent) == joined.root(child):
            return _way_round(dag, parent, child)
        joined.merge([parent, child])
    return []


def _way_round(dag: Dag, start: str, end: str) -> list[str]:
    """A shortest path between two neighbours, other than the arc that joins them."""

    def onward(node: str) -> list[str]:
        return [each for each in dag.neighbours(node) if (node, each) != (start, end)]

    return path_to(end, search([start], onward))


def loop_cutset(dag: Dag, sizes: Mapping[str, int], fixed: Collection[str] = ()) -> list[str]:
    """Variables that cut every loop, with few joint states and none to spare.

    Those that are `fixed` already cost nothing.
    """
    costs = {name: 0.0 if name in fixed else math.log(sizes[name]) for name in dag.parents}
    chosen = _greedy(dag, costs)
    joined, needed = DisjointSets(dag.parents), set()
    for name in [*(name for name in dag.parents if name not in chosen), *reversed(chosen)]:
        cpts = [name, *dag.children[name]]
        if len({*map(joined.root, cpts)}) < len(cpts):
            needed.add(name)
        else:
            joined.merge(cpts)
    return [name for name in chosen if name in needed]


def _greedy(dag: Dag, costs: Mapping[str, float]) -> dict[str, None]:
    """Trim all that lies on no loop, fix the variable that is cheapest per loop, and repeat."""
    cpts = {name: {name, *dag.children[name]} for name in dag.parents}  # around each value
    values = {name: set(dag.family(name)) for name in dag.parents}  # around each CPT

    def trim(ends: list[tuple[dict[str, set[str]], str]]) -> None:
        for side, name in ends:
            other = values if side is cpts else cpts
            while side[name]:
                neighbour = side[name].pop()
                other[neighbour].remove(name)
                if len(other[neighbour]) == 1:
                    ends.append((other, neighbour))

    def price(name: str) -> float:
        return costs[name] / (len(cpts[name]) - 1)

    trim([(side, name) for side in (cpts, values) for name in side if len(side[name]) == 1])
    heap = sorted((price(name), rank, name) for rank, name in enumerate(dag.order) if cpts[name])
    chosen: dict[str, None] = {}
    while heap:
        offered, rank, name = heapq.heappop(heap)
        if cpts[name] and price(name) > offered:  # it has lost neighbours since
            heapq.heappush(heap, (price(name), rank, name))
        elif cpts[name]:
            chosen[name] = None
            trim([(cpts, name)])
    return chosen
