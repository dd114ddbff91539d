"""Loopy belief propagation on a factor graph, by the flooding schedule: all messages at once.

Reducing the problem first drops each state that zeros rule out, as the messages themselves would.
After that no message has a 0 in it, so a variable's message to a factor is its belief divided by
that factor's message to it.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from bnet.factors.factor import Factor, Scope
from bnet.factors.indexing import Array, Segments
from bnet.factors.semiring import SUM
from bnet.inference.answers import Step
from bnet.inference.compile import compile_problem
from bnet.inference.textbook.pearl import send
from bnet.model.evidence import Evidence
from bnet.model.network import Network

TOLERANCE = 1e-6
MOST_ROUNDS = 1000
DAMPING = (0.0, 0.5, 0.75, 0.9)  # the old message's share in the next
_SWINGS_TO_DAMP = 25  # swings, before the damping is raised
_STRIDE = 5  # damped rounds from one extrapolation to the next
_LAST_EXTRAPOLATION = 400  # the round from which damping is left to work alone
_FLOOR = 1e-300


@dataclass(frozen=True)
class Round(Step):
    number: int
    change: float  # the most that any entry of a message or belief moved, before damping
    damping: float
    beliefs: list[Factor]  # of the variables being watched


class FactorGraph:
    def __init__(self, network: Network, targets: Sequence[str], evidence: Evidence) -> None:
        self._network, self._reduced = network, compile_problem(network, targets, evidence)
        problem = self._reduced.problem
        sizes = problem.sizes
        alike: dict[tuple[int, ...], list[tuple[Scope, Array]]] = {}
        for factor in problem.factors:
            alike.setdefault(factor.data.shape, []).append((factor.scope, factor.data))
        self._stacks = [np.array([factor for _, factor in each]) for each in alike.values()]
        # One message for each stack, axis and factor, in that order; and the variable it is about.
        about = [
            scope[axis]
            for shape, stack in alike.items()
            for axis in range(len(shape))
            for scope, _ in stack
        ]
        self._first = dict(zip(sizes, accumulate(sizes.values(), initial=0), strict=False))
        self._variables = Segments([*sizes.values()])
        self._edges = edges = Segments([sizes[name] for name in about])
        shifts = np.array([self._first[name] for name in about], int) - edges.starts
        self._states = np.arange(edges.lengths.sum()) + shifts.repeat(edges.lengths)
        self._beliefs = np.zeros(sum(sizes.values()))

    def rounds(self, watched: Sequence[str] = ()) -> Iterator[Round]:
        """Send messages until they converge, with damping only once they oscillate."""
        inward, outward = np.empty((2, len(self._states)))
        sends = [*self._wiring(inward, outward)]
        messages = _normalised(self._edges, np.ones_like(inward))
        inward[:] = 1.0
        heading, swings = np.zeros_like(inward), 0
        recent: deque[tuple[Array, Array]] = deque(maxlen=_STRIDE + 1)
        for number in range(1, MOST_ROUNDS + 1):
            for factors, heard, axis, sent in sends:
                sent[:] = send(factors, heard, axis, SUM)
            fresh, before = _normalised(self._edges, outward), self._beliefs
            move = fresh - messages
            if (move * heading).sum() <= 0:  # turned round; @ would wake BLAS threads
                heading, swings = move, swings + 1
            damping = DAMPING[min(swings // _SWINGS_TO_DAMP, len(DAMPING) - 1)]
            messages = damping * messages + (1 - damping) * fresh if damping else fresh
            recent.append((fresh, move))
            if damping and number % _STRIDE == 0 and number < _LAST_EXTRAPOLATION:
                messages = _normalised(self._edges, _from_logs(self._edges, _extrapolated(recent)))
            inward[:] = self._replies(messages)
            change = max(abs(move).max(initial=0), abs(self._beliefs - before).max(initial=0))
            beliefs = [Factor((name,), self.belief(name)) for name in watched]
            yield Round(number, float(change), damping, beliefs)
            if change < TOLERANCE:
                return

    def belief(self, name: str) -> Array:
        possible, first = self._reduced.states[name], self._first.get(name)
        found = np.ones(1) if first is None else self._beliefs[first : first + len(possible)]
        return self._reduced.padded(name, found, self._network.sizes[name])

    def _replies(self, messages: Array) -> Array:
        """Update the beliefs, and return what each variable now tells each of its factors."""
        logs = np.log(messages)
        totals = np.bincount(self._states, logs).astype(float)
        self._beliefs = _normalised(self._variables, _from_logs(self._variables, totals))
        return _from_logs(self._edges, totals[self._states] - logs)

    def _wiring(
        self, inward: Array, outward: Array
    ) -> Iterator[tuple[Array, list[Array], int, Array]]:
        """For each stack and axis, views of the messages that it hears and of those it sends."""
        end = 0
        for factors in self._stacks:
            heard, sent = [], []
            for size in factors.shape[1:]:
                start, end = end, end + len(factors) * size
                heard.append(inward[start:end].reshape(-1, size))
                sent.append(outward[start:end].reshape(-1, size))
            for axis, out in enumerate(sent):
                yield factors, heard[:axis] + heard[axis + 1 :], axis, out


def _extrapolated(recent: Sequence[tuple[Array, Array]]) -> Array:
    """The logarithms of recent messages, mixed so that their moves cancel (Anderson, 1965).

    Damping alone cannot stop messages that circle slowly round their fixed point.
    """
    messages, moves = map(np.array, zip(*recent, strict=True))
    overlaps = np.einsum("ik,jk->ij", moves, moves)
    ridge = (1e-9 * overlaps.trace() + _FLOOR) * np.eye(len(moves))
    weights = np.linalg.solve(overlaps + ridge, np.ones(len(moves)))
    mixed: Array = np.einsum("i,ik->k", weights / weights.sum(), np.log(messages))
    return mixed


def _normalised(segments: Segments, values: Array) -> Array:
    values = np.maximum(values, _FLOOR)
    return values / segments.reduced(np.add, values)


def _from_logs(segments: Segments, logs: Array) -> Array:
    return np.exp(logs - segments.reduced(np.maximum, logs))
