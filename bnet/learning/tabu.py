"""Tabu search over graphs (Glover, 1989; Bouckaert, 1995).

Each step adds, removes or reverses the one arc that does most for the score, even if that is to
lower it. A pair just changed is then left alone for a while, so that the search walks out of a
local optimum instead of falling back into it.

An early arc in the wrong direction draws others after it, which no few steps can undo. So the
search then clears one neighbourhood after another, walks again, and keeps what is better.
"""

from collections import deque
from collections.abc import Iterable
from typing import Protocol

import numpy as np

from bnet.factors.indexing import Array, Mask
from bnet.learning.scores import TIE

_TENURE = 20  # steps for which a changed pair is left alone
_PATIENCE = 50  # steps without a record that end the first walk
_SHORT_PATIENCE = 10  # and each later one
_REBUILDS = 30
_HUB = 15  # arcs; to clear a variable with more would be to start all over


class Scores(Protocol):
    """A decomposable score, with the variables by number."""

    def family(self, child: int, parents: Iterable[int]) -> float: ...

    def gains(self, child: int, parents: Iterable[int]) -> Array:
        """For each variable, what the score gains if it joins these parents, or leaves them."""


class _SearchState:
    """Matrices are [parent, child]."""

    def __init__(self, scorer: Scores, arcs: Mask, fixed: Mask, most_parents: int) -> None:
        self.scorer, self.fixed, self.most_parents = scorer, fixed, most_parents
        self.arcs = np.zeros_like(arcs)
        self.reaches = np.eye(len(arcs), dtype=bool)
        self.gains = np.empty(arcs.shape)  # of adding or removing each arc
        self.scores = np.empty(len(arcs))  # of each family
        for child in range(len(arcs)):
            self._rescore(child)
        self.move_to(arcs)

    @property
    def score(self) -> float:
        return float(self.scores.sum())

    def move_to(self, arcs: Mask) -> None:
        changed = np.flatnonzero((arcs != self.arcs).any(axis=0))
        for parent, child in np.argwhere(self.arcs & ~arcs).tolist():
            self._remove(parent, child)
        for parent, child in np.argwhere(arcs & ~self.arcs).tolist():
            self._add(parent, child)
        for child in changed.tolist():
            self._rescore(child)

    def _rescore(self, child: int) -> None:
        parents = self.arcs[:, child].nonzero()[0].tolist()
        barred = self.fixed[:, child]
        if len(parents) >= self.most_parents:
            barred = barred | ~self.arcs[:, child]
        self.gains[:, child] = np.where(barred, -np.inf, self.scorer.gains(child, parents))
        self.scores[child] = self.scorer.family(child, parents)

    def moves(self) -> Array:
        """The gain of changing each entry of `arcs`. To add an arc against another reverses it."""
        moves = np.where(self.reaches.T, -np.inf, self.gains)
        parents, children = np.divmod(self.arcs.ravel().nonzero()[0], len(moves))
        direct = (self.reaches[parents] & self.arcs.T[children]).sum(axis=1) == 1
        a, b = parents[direct], children[direct]
        moves[b, a] = self.gains[a, b] + self.gains[b, a]
        return moves

    def change(self, parent: int, child: int) -> None:
        if self.arcs[parent, child]:
            self._remove(parent, child)
        else:
            if self.arcs[child, parent]:
                self._remove(child, parent)
                self._rescore(parent)
            self._add(parent, child)
        self._rescore(child)

    def _add(self, parent: int, child: int) -> None:
        self.arcs[parent, child] = True
        self.reaches[self.reaches[:, parent]] |= self.reaches[child]

    def _remove(self, parent: int, child: int) -> None:
        self.arcs[parent, child] = False
        above = self.reaches[:, parent].nonzero()[0]
        for node in above[self.reaches[above].sum(axis=1).argsort()].tolist():  # children first
            self.reaches[node] = self.reaches[self.arcs[node]].any(axis=0)
            self.reaches[node, node] = True


def tabu_search(scorer: Scores, required: Mask, fixed: Mask, most_parents: int) -> Mask:
    """The best graph found that has the `required` arcs, and changes no entry that is `fixed`."""
    graph, rng = _SearchState(scorer, required, fixed, most_parents), np.random.default_rng(0)
    _walk(graph, _PATIENCE)
    for node in np.resize(rng.permutation(len(required)), _REBUILDS):
        best, score = graph.arcs.copy(), graph.score
        joined = best | best.T
        near = joined[node] & (joined.sum(axis=0) <= _HUB)
        near[node] = True
        graph.move_to(best & (required | ~(near | near[:, None])))
        _walk(graph, _SHORT_PATIENCE)
        if graph.score < score - TIE:
            graph.move_to(best)
    return graph.arcs


def _walk(graph: _SearchState, patience: int) -> None:
    """Walk until so many steps have set no record, then go back to the best graph met."""
    best, record, idle = graph.arcs.copy(), graph.score, 0
    recent: deque[tuple[int, int]] = deque(maxlen=min(_TENURE, len(best) // 2 + 1))
    while idle < patience:
        moves, behind = graph.moves(), record - graph.score
        for pair in recent:
            for move in (pair, pair[::-1]):
                if moves[move] <= behind + TIE:  # a new record overrides the tabu
                    moves[move] = -np.inf
        if (gain := moves.max()) == -np.inf:
            break
        recent.append(divmod(int((moves >= gain - TIE).argmax()), len(moves)))
        graph.change(*recent[-1])
        idle += 1
        if graph.score > record + TIE:
            best, record, idle = graph.arcs.copy(), graph.score, 0
    graph.move_to(best)
