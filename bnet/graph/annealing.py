"""Improving an elimination order by rotating its tree.

In an elimination tree, a variable's parent is the next to go among its neighbours. Swapping the
two changes their two cliques and no other (Liu, 1988), so a move is priced in a few operations
on bit masks, without eliminating again. Such moves lead from any order to any other.
"""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from random import Random

_HOT, _COLD = 0.7, 0.05  # as shares of the two cliques' size, so that all scales cool together
_BATCH = 1000  # moves at one temperature, at least
_CACHE_BITS = 2**28


class _FactorSizes(dict[int, int]):
    """The size of the factor over each mask of variables."""

    def __init__(self, sizes: Sequence[int]) -> None:
        self.sizes = sizes

    def __missing__(self, mask: int) -> int:
        entries, rest = 1, mask
        while rest:
            variable = rest.bit_length() - 1
            entries *= self.sizes[variable]
            rest ^= 1 << variable
        self[mask] = entries
        return entries


class EliminationTree:
    """The tree of an order over some of a graph's variables, with the size of its junction tree.

    The `late` variables end the order, and stay there. Cliques among `paid` count as nothing.
    Inside, variables are numbered by their place in the first order, and sets are bit masks.
    """

    def __init__(
        self,
        graph: Sequence[set[int]],
        sizes: Sequence[int],
        order: Sequence[int],
        late: Collection[int] = (),
        paid: Iterable[Collection[int]] = (),
    ) -> None:
        bits = {variable: 1 << place for place, variable in enumerate(order)}
        self._variables, self._bits = order, list(bits.values())
        self._late = [variable in late for variable in order]
        self._edges = [sum(bits.get(each, 0) for each in graph[variable]) for variable in order]
        self._paid = {sum(bits.get(each, 0) for each in clique): 0 for clique in paid}
        self._entries = _FactorSizes([sizes[variable] for variable in order])
        self._entries.update(self._paid)
        self._parents: list[int] = []  # -1 for a root
        self._children: list[list[int]] = [[] for _ in range(len(order) + 1)]  # the roots last
        self._above: list[int] = []  # the neighbours that a variable has when it is eliminated
        self._costs: list[int] = []  # of its clique; 0 if a child's clique holds that
        for v, clique in enumerate(self._edges):
            handed = [self._above[child] for child in self._children[v]]
            for mask in handed:
                clique |= mask
            above = clique >> v + 1 << v + 1
            clique = above | self._bits[v]
            self._above.append(above)
            self._costs.append(0 if clique in handed else self._entries[clique])
            self._parents.append((above & -above).bit_length() - 1)
            self._children[self._parents[v]].append(v)
        self.best_size, self._best_parents = sum(self._costs), self._parents[:]

    @property
    def best_order(self) -> list[int]:
        """An order for the smallest tree so far: children before their parents."""
        children: list[list[int]] = [[] for _ in self._children]
        for v, parent in enumerate(self._best_parents):
            children[parent].append(v)
        downwards = children[-1]
        for v in downwards:
            downwards += children[v]
        upwards = downwards[::-1]
        return [self._variables[v] for v in sorted(upwards, key=self._late.__getitem__)]

    def cool(self, moves: int, random: Random, focus: float = 0.25) -> Iterator[None]:
        """Anneal once from hot to cold (Kirkpatrick and others, 1983), pausing now and then.

        A variable is picked in proportion to the size of its factor, to the power `focus`.
        """
        batch = max(_BATCH, 2 * len(self._bits))
        stages = max(2, moves // batch)
        for stage in range(stages if self._bits else 0):
            temperature = _HOT * (_COLD / _HOT) ** (stage / (stages - 1))
            self._rotate(self._pick(min(batch, moves // 2), focus, random), temperature, random)
            if (size := sum(self._costs)) < self.best_size:
                self.best_size, self._best_parents = size, self._parents[:]
            if len(self._entries) * (len(self._bits) + 1000) > _CACHE_BITS:
                self._entries.clear()
                self._entries.update(self._paid)
            yield

    def _pick(self, count: int, focus: float, random: Random) -> list[int]:
        lengths = [self._entries[above].bit_length() for above in self._above]
        longest = max(lengths)
        weights = [2 ** (focus * (length - longest)) for length in lengths]
        return random.choices(range(len(weights)), weights, k=count)

    def _rotate(self, picks: list[int], temperature: float, random: Random) -> None:
        """Try to lift each pick v over its parent p. This loop is where all the time goes."""
        parents, children, above, costs = self._parents, self._children, self._above, self._costs
        bits, edges, entries, late = self._bits, self._edges, self._entries, self._late
        scale = -1024 * temperature
        for v in picks:
            p = parents[v]
            if p < 0 or late[p] > late[v]:
                continue
            # v takes over p's neighbours. p keeps its other children, and gains those it touches.
            bit, upper = bits[p], above[p] | bits[v]
            lower = edges[p] & upper | bit
            under_p, under_v = children[p][:], [p]
            under_p.remove(v)
            upper_held = False
            for child in children[v]:
                if above[child] & bit:
                    under_p.append(child)
                else:
                    under_v.append(child)
                    upper_held |= above[child] == upper
            for child in under_p:
                lower |= above[child]
            cost_v = 0 if upper_held or lower ^ bit == upper else entries[upper]
            for child in under_p:
                if above[child] == lower:
                    cost_p = 0
                    break
            else:
                cost_p = entries[lower]
            old = costs[v] + costs[p]
            rise = cost_v + cost_p - old
            if rise > 0 and rise << 10 > old * int(scale * math.log(1 - random.random())):
                continue
            siblings = children[parents[p]]
            siblings[siblings.index(p)] = v
            parents[v], parents[p] = parents[p], v
            for child in under_p:
                parents[child] = p
            children[v], children[p] = under_v, under_p
            above[v], above[p] = above[p], lower ^ bit
            costs[v], costs[p] = cost_v, cost_p
