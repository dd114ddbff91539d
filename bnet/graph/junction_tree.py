"""Junction trees, from an elimination order (Lauritzen and Spiegelhalter, 1988).

Moralise, then eliminate. Each elimination gives a clique unless an earlier clique holds it. A
clique hangs from the clique of whichever of its variables is eliminated next, which gives the
running-intersection property: a variable in two cliques is in all cliques between them.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle
from random import Random
from time import monotonic
from typing import NamedTuple

from bnet.budget import Progress
from bnet.display import Displayed
from bnet.graph.annealing import EliminationTree
from bnet.graph.dag import Dag
from bnet.graph.triangulation import MOST_SEARCHED, Graph, eliminate, find_order, interaction_graph

_FIRST_MOVES, _SLOWING = 300, 1.05  # for each variable in the first cooling; from one to the next
_FOCUSES = 0.3, 0.05, 0.0  # large cliques need most moves, but small ones may hold them in place


class Elimination(NamedTuple):
    variable: str
    neighbours: tuple[str, ...]  # those it had left, in elimination order
    fill_ins: list[tuple[str, str]]
    clique: int  # the clique that holds it and its neighbours
    new: bool  # whether this elimination made that clique


class Separator(NamedTuple):
    between: tuple[int, int]
    variables: tuple[str, ...]


@dataclass(frozen=True)
class JunctionTree(Displayed):
    """A tree of cliques; a forest if the network is in several parts."""

    moral_edges: list[tuple[str, str]]
    eliminations: list[Elimination]
    cliques: list[tuple[str, ...]]
    sizes: list[int]  # of each clique's potential
    separators: list[Separator]
    homes: dict[str, int]  # for each variable, a clique that holds its family

    @property
    def order(self) -> list[str]:
        return [step.variable for step in self.eliminations]

    @property
    def fill_ins(self) -> list[tuple[str, str]]:
        return [edge for step in self.eliminations for edge in step.fill_ins]

    @property
    def total_size(self) -> int:
        return sum(self.sizes)

    def walk(self) -> Iterator[tuple[int, int, Separator | None]]:
        """Each clique, depth first from the roots, with its depth and the separator above it."""
        links: list[list[Separator]] = [[] for _ in self.cliques]
        for separator in self.separators:
            for end in separator.between:
                links[end].append(separator)
        roots = [step.clique for step in self.eliminations if not step.neighbours]
        stack: list[tuple[int, int, Separator | None]] = [(root, 0, None) for root in roots[::-1]]
        while stack:
            clique, depth, above = stack.pop()
            yield clique, depth, above
            below = (link for link in reversed(links[clique]) if link is not above)
            stack += [(sum(link.between) - clique, depth + 1, link) for link in below]


def junction_tree(
    dag: Dag, sizes: Mapping[str, int], first: Sequence[str] = (), heuristic: str | None = None
) -> JunctionTree:
    """A junction tree whose order starts with `first`, and goes on as well as can be found."""
    families = map(dag.family, sizes)
    order = find_order(
        families, sizes, first=first, heuristic=heuristic, effort=100, max_moves=150_000
    )
    return tree_from_order(dag, sizes, order)


def tree_from_order(dag: Dag, sizes: Mapping[str, int], order: Sequence[str]) -> JunctionTree:
    """The junction tree that a complete elimination order gives."""
    graph = interaction_graph(map(dag.family, order), order)  # variables are numbered by rank
    eliminations: list[Elimination] = []
    cliques: list[tuple[str, ...]] = []
    separators: list[Separator] = []
    handed: list[list[Elimination]] = [[] for _ in order]  # earlier steps, by their next variable
    for rank, variable in enumerate(order):
        fill_ins = [(order[a], order[b]) for a, b in sorted(eliminate(graph, rank))]
        neighbours = tuple(order[each] for each in sorted(graph[rank]))
        holder = next((s for s in handed[rank] if len(s.neighbours) > len(neighbours)), None)
        if holder is None:
            cliques.append((variable, *neighbours))
        clique = holder.clique if holder else len(cliques) - 1
        separators += [
            Separator((min(step.clique, clique), max(step.clique, clique)), step.neighbours)
            for step in handed[rank]
            if step is not holder
        ]
        eliminations.append(Elimination(variable, neighbours, fill_ins, clique, not holder))
        if neighbours:
            handed[min(graph[rank])].append(eliminations[-1])
    ranks = {name: rank for rank, name in enumerate(order)}
    homes = {
        name: eliminations[min(ranks[member] for member in dag.family(name))].clique
        for name in dag.parents
    }
    entries = [math.prod(sizes[name] for name in clique) for clique in cliques]
    return JunctionTree(dag.moral_edges(), eliminations, cliques, entries, separators, homes)


def optimize_order(
    scopes: Iterable[Sequence[str]],
    sizes: Mapping[str, int],
    start_order: Sequence[str],
    seconds: float,
    progress: Progress | None = None,
) -> list[str]:
    """Search for the order with the least total size of cliques, starting from a complete one.

    It anneals again and again, each time more slowly. That is seeded: the clock decides only where
    the search stops, so longer is never worse. `progress` is told the seconds spent.
    """
    start = monotonic()
    graph = interaction_graph(scopes, start_order)
    opening = _eliminate_simplicial(graph)
    core = sorted(set(range(len(graph))).difference(opening))
    for variable in core[:-MOST_SEARCHED]:
        eliminate(graph, variable)
        opening.append(variable)
    core = core[-MOST_SEARCHED:]
    states = [sizes[name] for name in start_order]
    tree = EliminationTree(graph, states, core, paid=(graph[variable] for variable in opening))
    for _ in _coolings(tree, len(core)):
        if (spent := monotonic() - start) >= seconds:
            break
        if progress:
            progress(spent, seconds)
    if progress:
        progress(seconds, seconds)
    return [start_order[variable] for variable in opening + tree.best_order]


def _eliminate_simplicial(graph: Graph) -> list[int]:
    """Eliminate variables for as long as some need no fill-in: no order does better on those."""
    simplicial, queue = [], list(range(len(graph)))
    waiting = set(queue)
    for variable in queue:
        waiting.remove(variable)
        around = graph[variable]
        if all(len(graph[v]) >= len(around) and len(around - graph[v]) == 1 for v in around):
            eliminate(graph, variable)
            simplicial.append(variable)
            queue += sorted(around - waiting)
            waiting |= around
    return simplicial


def _coolings(tree: EliminationTree, variables: int) -> Iterator[None]:
    random, moves = Random(0), _FIRST_MOVES * variables
    for focus in cycle(_FOCUSES) if variables else ():
        yield from tree.cool(moves, random, focus)
        moves = round(moves * _SLOWING)
