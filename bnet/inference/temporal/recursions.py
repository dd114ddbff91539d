"""The forward, backward and Viterbi recursions (Rabiner, 1989), and the way back along the path."""

from collections.abc import Iterator
from functools import reduce
from itertools import accumulate
from math import prod

import numpy as np

from bnet.factors.factor import CASES, ByCase, Factor, log, log_sum
from bnet.factors.indexing import Array, Indices, flat_index
from bnet.factors.semiring import LOG_MAX, Semiring
from bnet.inference.temporal.lanes import Lanes, Message, Recursion, StepChunk, Visitor, joined
from bnet.inference.temporal.slices import Likelihoods, spreading

_SAME = 1e-13  # relative, for each entry; such a gap between two messages never grows


def normalise(semiring: Semiring, message: Array) -> Array:
    """Divide by the sum or the maximum, and return that. All zeros start again from ones."""
    if semiring.in_logs and semiring is not LOG_MAX:
        scale = divisor = log_sum(message, (0,))
    else:
        scale = divisor = semiring.add.reduce(message, axis=0)
    if scale.min() == semiring.zero:
        message[:, scale == semiring.zero] = semiring.one
        divisor = np.where(scale == semiring.zero, semiring.one, scale)
    semiring.multiply(message, -divisor if semiring.in_logs else 1 / divisor, out=message)
    return scale


def as_logs(semiring: Semiring, values: Array) -> Array:
    return values if semiring.in_logs else log(values)


def from_logs(semiring: Semiring, logs: Array) -> Array:
    return logs if semiring.in_logs else np.exp(logs)


class Scaled(Recursion):
    """A recursion whose messages are normalised at every so many steps, by the `scales`."""

    def __init__(self, lanes: Lanes, visitor: Visitor | None, every: int) -> None:
        super().__init__(lanes, visitor)
        self.every, self.scales = every, dict[int, Array]()
        self.semiring = lanes.slice.semiring

    def normalised(self, number: int, message: Array) -> Array:
        if number % self.every == 0 or number == len(self.lanes.widths) - 1:
            self.scales[number] = normalise(self.semiring, message)
        return message

    @property
    def impossible(self) -> bool:
        """Whether any lane's findings are."""
        return bool(np.concatenate([*self.scales.values()]).min() == self.semiring.zero)

    def guess(self) -> Message:
        return np.full((self.slice.states, self.lanes.widths[0]), self.semiring.one)

    def sure_of(self, state: int) -> Message:
        message = np.full_like(self.guess(), self.semiring.zero)
        message[state] = self.semiring.one
        return message

    def agree(self, first: Message, second: Message) -> bool:
        def close(a: Array, b: Array) -> bool:
            if not self.semiring.in_logs:
                return bool((abs(a - b) <= _SAME * a).all())
            a, b = np.maximum(a, -1e300), np.maximum(b, -1e300)
            return bool((abs(a - b) <= _SAME - 1e-15 * a).all())

        with np.errstate(under="ignore"):
            return close(first[:, -32:], second[:, -32:]) and close(first, second)

    def log_scale(self) -> Array:
        total = np.zeros(self.lanes.widths[0])
        for scale in self.scales.values():
            total[: len(scale)] += as_logs(self.semiring, scale)
        return total

    def transferred(self, message: Message, ends: Message, log_scales: Array) -> Message:
        semiring = self.semiring
        logs = (as_logs(semiring, message) + log_scales)[:, None] + as_logs(semiring, ends)
        add = np.maximum if semiring is LOG_MAX else np.logaddexp
        with np.errstate(under="ignore"):
            scale = add.reduce(total := add.reduce(logs, axis=0))
        return from_logs(semiring, total - scale if scale > -np.inf else np.zeros(len(total)))


class Forward(Scaled):
    """P(interface | findings so far), whose scales are P(a row | those before).

    In the max semiring it is Viterbi's message. With `keep`, all the messages stay.
    """

    def __init__(self, lanes: Lanes, visitor: Visitor | None, keep: bool, every: int = 1) -> None:
        super().__init__(lanes, visitor, every)
        self._ends = [0, *accumulate(lanes.slice.states * width for width in lanes.widths)]
        self._kept = np.empty(self._ends[-1]) if keep else None  # in one piece, which is quicker

    def step(self, number: int, message: Message, found: Likelihoods) -> Message:
        shape = self.slice.states, message.shape[-1]
        following = np.empty(shape) if self._kept is None else self.after(number)
        self.slice.forward(message, found, following)
        return self.normalised(number, following)

    def forget(self) -> None:
        self._kept, self._course = None, {}

    def after(self, number: int) -> Array:
        assert self._kept is not None
        own = self._kept[self._ends[number] : self._ends[number + 1]]
        return own.reshape(self.slice.states, -1)

    def before(self, number: int) -> Array:
        return self.after(number - 1)[:, : self.lanes.widths[number]] if number else self.starts

    def log_scales(self, chunk: StepChunk) -> Array:
        return as_logs(self.semiring, joined([self.scales[each] for each in chunk.steps]))


class Backward(Scaled):
    """P(later findings | interface), up to a factor."""

    backwards = True

    def step(self, number: int, message: Message, found: Likelihoods) -> Message:
        return self.normalised(number, self.slice.backward(message, found))


class ViterbiTraceback(Recursion):
    """From the interface's state on the best path, as an index, to that of the step before."""

    backwards = True

    def __init__(self, viterbi: Forward, visitor: Visitor) -> None:
        super().__init__(viterbi.lanes, visitor)
        self.viterbi, own = viterbi, self.slice
        self._earlier = tuple(name for name in own.inward if name not in own.outward)
        self._shape = [own.sizes[name] for name in self._earlier]
        shared = (Factor(x.scope, array) for x, array in zip(own.shared, own.arrays, strict=True))
        self._shared = [ByCase(x, own.outward) for x in shared if {*x.scope} - {*own.outward}]
        self._scopes = [(*own.inward, CASES), *(each.scope for each in own.inner)]
        self._spreads = [
            spreading(tuple(filter(self._earlier.__contains__, scope)), self._earlier, own.sizes)
            for scope in (*self._scopes, *(each.scope for each in self._shared))
        ]

    def step(self, number: int, message: Message, found: Likelihoods) -> Message:
        own, cases = self.slice, len(message)
        states = dict(zip(own.outward, unravelled(message, own.shapes[1]), strict=True))
        if self._earlier:
            by_case = self.viterbi.before(number).reshape(*own.shapes[0], cases), *found.inner
            factors = [_at(Factor(*x), states) for x in zip(self._scopes, by_case, strict=True)]
            factors += (each.at(states, cases) for each in self._shared)
            pairs = zip(factors, self._spreads, strict=True)
            arrays = (each.data.transpose(axes).reshape(shape) for each, (axes, shape) in pairs)
            best = first_best(reduce(np.add, arrays).reshape(-1, cases))
            states |= zip(self._earlier, unravelled(best, self._shape), strict=True)
        return flat_index(states, own.inward, own.sizes, cases)

    def findings(self, chunk: StepChunk) -> Likelihoods:
        """The likelihood is of what is known by now, and so is left out."""
        return Likelihoods(self.slice.inner_values(chunk.settings, chunk.ends[-1]), np.zeros(0))

    def guess(self) -> Message:
        return first_best(self.viterbi.ends)

    def sure_of(self, state: int) -> Message:
        return np.full(self.lanes.widths[0], state)

    def agree(self, first: Message, second: Message) -> bool:
        return bool((first == second).all())

    def transferred(self, message: Message, ends: Message, log_scales: Array) -> Message:
        return np.asarray(ends[message])


def first_best(scores: Array) -> Indices:
    """As argmax over the first axis, which for a few long rows NumPy does slowly."""
    if not len(scores) <= 32 < scores.shape[1]:
        return np.asarray(scores.argmax(axis=0))
    countdown = np.arange(len(scores), 0, -1, dtype=np.uint8)[:, None]
    highest = ((scores == scores.max(axis=0)).view(np.uint8) * countdown).max(axis=0)
    return np.asarray(np.subtract(len(scores), highest, dtype=np.intp))


def unravelled(index: Indices, shape: list[int]) -> Iterator[Indices]:
    """Each variable's states, from their index together."""
    for axis, size in enumerate(shape):
        high = index // prod(shape[axis + 1 :]) if shape[axis + 1 :] else index
        yield high % size if axis else high


def _at(factor: Factor, states: dict[str, Indices]) -> Factor:
    """A factor with an axis of cases, each case at its own states."""
    if states.keys().isdisjoint(factor.scope):
        return factor
    cases = factor.data.shape[-1]
    return ByCase(factor, {*states, CASES}).at(states | {CASES: np.arange(cases)}, cases)
