"""Improving a tree of pairwise contractions by annealing (Kalachev and others, 2021).

An elimination order knows only its cliques. But time goes into passes over large factors, and a
tree can save those: (A·B)·C becomes (A·C)·B, so that small factors meet before a large one.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from random import Random
from typing import TypeAlias

from bnet.graph.dag import postorder

Pairs: TypeAlias = list[tuple[int, int]]  # the result of each gets the next number

_BITS = 7  # in a mask, for each doubling: so a factor's size follows from a count of bits
_OPERATIONS_AN_ENTRY = 40  # multiplications that take as long as an entry is written and read
_HOT, _COLD = 0.5, 0.02  # as shares of the cost of the two contractions
_BATCH = 1000


class ContractionTree:
    """Nodes are the factors, and then the `pairs`. `scopes` has one for each node."""

    def __init__(
        self, scopes: Sequence[Iterable[str]], sizes: Mapping[str, int], pairs: Pairs
    ) -> None:
        bits, used = {}, 0
        for name, size in sizes.items():
            width = round(_BITS * math.log2(size))
            bits[name], used = (1 << width) - 1 << used, used + width
        self._sizes = [2.0 ** min(count / _BITS, 900) for count in range(used + 1)]
        self._leaves = len(scopes) - len(pairs)
        self._masks = [sum(map(bits.__getitem__, scope)) for scope in scopes]
        self._children = [(-1, -1)] * self._leaves + pairs
        self._parents = [-1] * len(scopes)
        self._costs = [0.0] * len(scopes)
        for node, (a, b) in enumerate(pairs, self._leaves):
            self._parents[a] = self._parents[b] = node
            operations = self._sizes[(self._masks[a] | self._masks[b]).bit_count()]
            entries = self._sizes[self._masks[node].bit_count()]
            self._costs[node] = entries + operations / _OPERATIONS_AN_ENTRY
        self.best_cost, self._best = sum(self._costs), self._children[:]

    @property
    def best_pairs(self) -> Pairs:
        """In depth-first order, which keeps few results alive."""
        children, leaves = self._best, self._leaves
        inner = postorder([len(children) - 1], lambda x: (c for c in children[x] if c >= leaves))
        numbers = {node: number for number, node in enumerate(inner, leaves)}
        return [(numbers.get(a, a), numbers.get(b, b)) for a, b in map(children.__getitem__, inner)]

    def cool(self, moves: int, random: Random, focus: float = 0.25) -> None:
        """Anneal once. A node is picked by its cost, to the power `focus`."""
        nodes = range(self._leaves, len(self._masks) - 1)
        batch = max(_BATCH, 2 * len(nodes))
        stages = max(2, moves // batch)
        hot = min(_HOT, 0.1 + moves / len(self._masks) / 250)  # a short run cannot cool from far
        for stage in range(stages if nodes else 0):
            weights = [cost**focus for cost in self._costs[self._leaves : -1]]
            picks = random.choices(nodes, weights, k=min(batch, moves // 2))
            self._rotate(picks, hot * (_COLD / hot) ** (stage / (stages - 1)), random)
            if (cost := sum(self._costs)) < self.best_cost:
                self.best_cost, self._best = cost, self._children[:]

    def _rotate(self, picks: list[int], temperature: float, random: Random) -> None:
        """Try to swap a child b of each pick with the pick's sibling c."""
        parents, children, masks, costs = self._parents, self._children, self._masks, self._costs
        sizes, uniform, log = self._sizes, random.random, math.log
        for node in picks:
            parent = parents[node]
            a, b = children[node]
            if uniform() < 0.5:
                a, b = b, a
            c, other = children[parent]
            if c == node:
                c = other
            both, result = masks[a] | masks[c], masks[parent]
            mask = both & (masks[b] | result)
            lower = sizes[mask.bit_count()] + sizes[both.bit_count()] / _OPERATIONS_AN_ENTRY
            upper = (
                sizes[result.bit_count()]
                + sizes[(mask | masks[b]).bit_count()] / _OPERATIONS_AN_ENTRY
            )
            old = costs[node] + costs[parent]
            if lower + upper > old and lower + upper > old * (1 - temperature * log(1 - uniform())):
                continue
            children[node], children[parent] = (a, c), (node, b)
            parents[c], parents[b] = node, parent
            masks[node], costs[node], costs[parent] = mask, lower, upper
