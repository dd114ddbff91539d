"""Directed acyclic graphs. No walk here recurses, so depth is no limit."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, combinations, pairwise
from typing import Generic, TypeVar

N = TypeVar("N", bound=Hashable)


def search(starts: Iterable[N], neighbours: Callable[[N], Iterable[N]]) -> dict[N, N | None]:
    """Breadth-first search: every node reached, nearest first, and the node it was reached from."""
    came_from: dict[N, N | None] = dict.fromkeys(starts)
    queue = list(came_from)
    for node in queue:
        for neighbour in neighbours(node):
            if neighbour not in came_from:
                came_from[neighbour] = node
                queue.append(neighbour)
    return came_from


def path_to(end: N, came_from: Mapping[N, N | None]) -> list[N]:
    """The way by which `search` reached a node."""
    path = [end]
    while (previous := came_from[path[-1]]) is not None:
        path.append(previous)
    return path[::-1]


def postorder(starts: Iterable[N], neighbours: Callable[[N], Iterable[N]]) -> list[N]:
    """Depth-first search: every node reached, each after those that it leads to."""
    order: list[N] = []
    seen: set[N] = set()
    stack: list[tuple[N | None, Iterator[N]]] = [(None, iter(starts))]
    while stack:
        for node in stack[-1][1]:
            if node not in seen:
                seen.add(node)
                stack.append((node, iter(neighbours(node))))
                break
        else:
            if (done := stack.pop()[0]) is not None:
                order.append(done)
    return order


def components(nodes: Iterable[N], neighbours: Callable[[N], Iterable[N]]) -> Iterator[list[N]]:
    """The connected parts of an undirected graph."""
    seen: set[N] = set()
    for node in nodes:
        if node not in seen:
            component = list(search([node], neighbours))
            seen.update(component)
            yield component


class Dag:
    """A graph given by each node's parents."""

    def __init__(self, parents: Mapping[str, Sequence[str]]) -> None:
        self.parents = parents

    @cached_property
    def children(self) -> Mapping[str, Sequence[str]]:
        children: dict[str, list[str]] = {node: [] for node in self.parents}
        for child, parents in self.parents.items():
            for parent in parents:
                children[parent].append(child)
        return children

    @property
    def arcs(self) -> list[tuple[str, str]]:
        return [(parent, child) for child, parents in self.parents.items() for parent in parents]

    @cached_property
    def order(self) -> Sequence[str]:
        """The nodes with parents before children (Kahn). Any on or below a cycle are left out."""
        waiting = {node: len(parents) for node, parents in self.parents.items()}
        order = [node for node, count in waiting.items() if not count]
        for node in order:
            for child in self.children[node]:
                waiting[child] -= 1
                if not waiting[child]:
                    order.append(child)
        return order

    @cached_property
    def rank(self) -> Mapping[str, int]:
        """Each node's place in `order`."""
        return {node: place for place, node in enumerate(self.order)}

    def cycle(self) -> list[str]:
        """The nodes of one directed cycle, in the direction of its arcs; empty if there is none."""
        sound = set(self.order)
        node = next((node for node in self.parents if node not in sound), None)
        walk: dict[str, int] = {}
        while node is not None and node not in walk:
            walk[node] = len(walk)
            node = next(parent for parent in self.parents[node] if parent not in sound)
        return [] if node is None else [node, *list(walk)[: walk[node] : -1]]

    def family(self, node: str) -> tuple[str, ...]:
        return (*self.parents[node], node)

    def neighbours(self, node: str) -> list[str]:
        return [*self.parents[node], *self.children[node]]

    def arrows(self, path: Sequence[str]) -> list[str]:
        """A path as it is written, in pieces: `A`, `→ B`, `← C`."""
        links = (f"{'→' if a in self.parents[b] else '←'} {b}" for a, b in pairwise(path))
        return [path[0], *links]

    def ancestors(self, nodes: Iterable[str]) -> Mapping[str, object]:
        """The nodes themselves and all above them, as an ordered set."""
        return search(nodes, self.parents.__getitem__)

    def descendants(self, nodes: Iterable[str]) -> Mapping[str, object]:
        """The nodes themselves and all below them, as an ordered set."""
        return search(nodes, self.children.__getitem__)

    def markov_blanket(self, node: str) -> list[str]:
        """Parents, children and the children's other parents."""
        blanket = {each for child in (node, *self.children[node]) for each in self.family(child)}
        return [each for each in self.parents if each in blanket and each != node]

    def moral_edges(self) -> list[tuple[str, str]]:
        """The edges that moralising adds: one between any two parents not yet joined."""
        joined = {frozenset(arc) for arc in self.arcs}
        pairs = (pair for parents in self.parents.values() for pair in combinations(parents, 2))
        return list({frozenset(p): p for p in pairs if frozenset(p) not in joined}.values())

    def components(self) -> list[list[str]]:
        return list(components(self.parents, self.neighbours))

    def is_polytree(self) -> bool:
        """Whether at most one path joins any two nodes, whatever the arcs' directions."""
        return len(self.arcs) == len(self.parents) - len(self.components())


class DisjointSets(Generic[N]):
    """Union-find, by size: every member points straight at the list of its set."""

    def __init__(self, names: Iterable[N]) -> None:
        self.sets = {name: [name] for name in names}

    def root(self, name: N) -> N:
        return self.sets[name][0]

    def merge(self, names: Sequence[N]) -> None:
        sets, joined = self.sets, self.sets[names[0]]
        for name in names:
            if (other := sets[name]) is not joined:
                if len(other) > len(joined):
                    joined, other = other, joined
                joined += other
                for member in other:
                    sets[member] = joined


def linked(scopes: Sequence[Sequence[str]]) -> list[str | int]:
    """A label for each scope, the same for those that a chain of shared names joins."""
    joined = DisjointSets(chain(*scopes))
    for scope in filter(None, scopes):
        joined.merge(scope)
    return [joined.root(scope[0]) if scope else number for number, scope in enumerate(scopes)]
