"""Triangulation: the elimination order, which decides what exact inference costs.

Eliminating a variable joins its neighbours to each other and removes it. The variable with
those neighbours is a clique, a factor that inference must work through, and each new edge is a
fill-in. The best order's largest clique gives the treewidth. It is NP-hard to find, so a greedy
rule gives a first one (Kjærulff, 1990), which is then annealed for as long as that may pay.
"""

import heapq
import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from random import Random
from typing import NamedTuple, TypeAlias

from bnet.errors import check_choice

Graph: TypeAlias = list[set[int]]  # the neighbours of each variable, by number


class Heuristic(NamedTuple):
    """A greedy rule: eliminate the variable that scores least."""

    score: Callable[[int, float, int], float]  # of fill-in, log2 of clique size, and degree
    weighted: bool  # whether a fill-in counts as the product of its ends' state counts, or as 1


HEURISTICS = {
    "weighted-min-fill": Heuristic(lambda fill, bits, _: fill + bits / 64 * (fill > 0), True),
    "min-fill": Heuristic(lambda fill, bits, _: fill + bits / 64 * (fill > 0), False),
    "min-size": Heuristic(lambda fill, bits, _: bits * (fill > 0), False),
    "min-degree": Heuristic(lambda _, __, degree: degree, False),
}

# The search is counted, not timed, so that the same input always gives the same order.
_ENTRIES_PER_MOVE = 600  # to justify one move: the search gets a third of the time
_FIRST_MOVES = 15  # for each variable
INFEASIBLE = 1e15  # entries, from which a search will hardly come down to a feasible size
MOST_SEARCHED = 10_000  # variables; the masks take memory by the square of their number
MAX_MOVES = 2_000_000  # moves at the most: about four seconds


class GreedyOrder(NamedTuple):
    """The outcome of one greedy pass."""

    entries: float  # in all its cliques
    share: float  # of those that is left once each clique's own variable is summed out
    order: list[int]
    free: int  # how many variables at the start of the order needed no fill-in


def interaction_graph(scopes: Iterable[Sequence[str]], names: Sequence[str]) -> Graph:
    """Join all variables that share a scope. Over a network's families, this is its moral graph."""
    number = {name: index for index, name in enumerate(names)}
    graph: Graph = [set() for _ in names]
    for scope in scopes:
        members = [number[name] for name in scope]
        for member in members:
            graph[member].update(members)
    for member, neighbours in enumerate(graph):
        neighbours.discard(member)
    return graph


def find_order(
    scopes: Iterable[Sequence[str]],
    sizes: Mapping[str, int],
    *,
    first: Sequence[str] = (),
    last: Collection[str] = (),
    heuristic: str | None = None,
    effort: float = 1.0,
    max_moves: int = MAX_MOVES,
) -> list[str]:
    """An order over all of `sizes` that starts with `first` and ends with the variables of `last`.

    Without a `heuristic` it is searched for: `effort` is how many sweeps the order will
    serve, which scales the search, and `max_moves` caps its moves.
    """
    check_choice("heuristic", heuristic or "min-fill", HEURISTICS)
    names, states = list(sizes), list(sizes.values())
    number = {name: index for index, name in enumerate(names)}
    graph = interaction_graph(scopes, names)
    for name in first:
        eliminate(graph, number[name])
    taken = set(first)
    rest = [index for index, name in enumerate(names) if name not in taken]
    late = {number[name] for name in last}
    run = _greedy(graph, states, rest, late, HEURISTICS[heuristic or "weighted-min-fill"])
    order = run.order if heuristic else _search(graph, states, run, late, effort, max_moves)
    return [*first, *(names[index] for index in order)]


def eliminate(graph: Graph, variable: int) -> list[tuple[int, int]]:
    """Take a variable out of the graph, and return the fill-ins. It remembers its neighbours."""
    fill_ins = []
    for neighbour in graph[variable]:
        graph[neighbour].remove(variable)
        unjoined = graph[variable] - graph[neighbour] - {neighbour}
        graph[neighbour] |= unjoined
        fill_ins += [(neighbour, other) for other in unjoined if neighbour < other]
    return fill_ins


def _search(
    graph: Graph, sizes: list[int], run: GreedyOrder, late: set[int], effort: float, max_moves: int
) -> list[int]:
    """Anneal ever more slowly, for as long as the cost of the best order so far justifies."""
    # No order does better on the variables that needed no fill-in, so only the rest is searched.
    opening, core = run.order[: run.free], run.order[run.free :]
    moves, spent = _FIRST_MOVES * len(core), 0

    def worthwhile(entries: float) -> bool:
        justified = min(entries, INFEASIBLE) * run.share * effort / _ENTRIES_PER_MOVE
        most = min(max_moves, justified, MAX_MOVES / 10 if entries > INFEASIBLE else MAX_MOVES)
        return 0 < spent + moves <= most

    if not worthwhile(run.entries) or len(core) > MOST_SEARCHED:
        return run.order
    from bnet.graph.annealing import EliminationTree

    # Greedy rules are poor on grids and time slices, where one sweep from the top does well.
    starts = core, sorted(core, key=lambda variable: (variable in late, variable))
    trees = [EliminationTree(graph, sizes, start, late) for start in starts]
    tree, random = min(trees, key=lambda each: each.best_size), Random(0)
    while worthwhile(tree.best_size):
        for _ in tree.cool(moves, random):
            pass
        spent, moves = spent + moves, 2 * moves
    return opening + tree.best_order


def _greedy(
    graph: Graph, sizes: list[int], variables: list[int], late: set[int], heuristic: Heuristic
) -> GreedyOrder:
    scores = _Scores(graph, sizes, heuristic.weighted)
    graph, fill, bits, score = scores.graph, scores.fill, scores.bits, heuristic.score
    current: dict[int, float] = {}
    heap: list[tuple[bool, float, int]] = []
    order: list[int] = []
    entries, left, free = 1.0, 0.0, 0
    changed: Iterable[int] = variables
    while len(order) < len(variables):
        for each in changed:
            value = score(fill[each], bits[each], len(graph[each]))
            if value != current.get(each):
                current[each] = value
                heapq.heappush(heap, (each in late, value, each))
        _, value, variable = heapq.heappop(heap)
        while current.get(variable) != value:  # a score that has since changed
            _, value, variable = heapq.heappop(heap)
        del current[variable]
        free += free == len(order) and not fill[variable]
        order.append(variable)
        entries += (clique := 2 ** min(bits[variable], 900))
        left += clique / sizes[variable]
        changed = scores.eliminate(variable)
    return GreedyOrder(entries, left / entries, order, free)


class _Scores:
    """A graph under elimination, with each variable's fill-in and clique size kept up to date.

    Counting them afresh would make a variable with 10,000 children cost 10,000 squared.
    """

    def __init__(self, graph: Graph, sizes: list[int], weighted: bool) -> None:
        self.graph = graph = [set(neighbours) for neighbours in graph]
        self.weights = weights = sizes if weighted else [1] * len(sizes)
        self.logs = logs = [math.log2(size) for size in sizes]
        weight = weights.__getitem__
        self.around = [sum(map(weight, neighbours)) for neighbours in graph]
        self.bits = [sum(map(logs.__getitem__, near), logs[v]) for v, near in enumerate(graph)]
        twice = [0] * len(graph)
        for a, neighbours in enumerate(graph):
            for b in neighbours:
                if a < b:
                    shared = sum(map(weight, neighbours & graph[b]))
                    twice[a] += weights[b] * (self.around[a] - weights[b] - shared)
                    twice[b] += weights[a] * (self.around[b] - weights[a] - shared)
        self.fill = [each // 2 for each in twice]

    def eliminate(self, variable: int) -> set[int]:
        """Remove a variable, and return those whose scores may have changed."""
        graph, weights, around, fill = self.graph, self.weights, self.around, self.fill
        neighbours = changed = graph[variable]
        if fill[variable]:
            changed = set(neighbours)
            for a in neighbours:
                for b in neighbours - graph[a]:
                    if a != b:
                        changed |= self._join(a, b)
            changed.discard(variable)
        weight, log = weights[variable], self.logs[variable]
        for each in neighbours:
            graph[each].remove(variable)
            fill[each] -= weight * (around[each] - weight - around[variable] + weights[each])
            around[each] -= weight
            self.bits[each] -= log
        return changed

    def _join(self, a: int, b: int) -> set[int]:
        """Add a fill-in, and return the common neighbours, which now lack one edge less."""
        graph, weights, around, fill = self.graph, self.weights, self.around, self.fill
        common = graph[a] & graph[b]
        shared, edge = 0, weights[a] * weights[b]
        for each in common:
            fill[each] -= edge
            shared += weights[each]
        for end, other in ((a, b), (b, a)):
            fill[end] += weights[other] * (around[end] - shared)
            around[end] += weights[other]
            self.bits[end] += self.logs[other]
            graph[end].add(other)
        return common
