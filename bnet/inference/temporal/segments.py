"""The rows in segments that fit in memory: several whole sequences, or a stretch of a long one.

Between the stretches only one message is kept, as a checkpoint. It is kept in logarithms, since
each segment goes in plain arithmetic only if nothing in it underflows.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import TypeAlias, TypeVar

import numpy as np

from bnet.errors import LimitError
from bnet.factors.indexing import Array, Indices
from bnet.factors.semiring import LOG_MAX, LOG_SUM
from bnet.inference.temporal.chain import Chain
from bnet.inference.temporal.lanes import Lanes, NoForgettingError, Visitor
from bnet.inference.temporal.recursions import (
    Backward,
    Forward,
    ViterbiTraceback,
    as_logs,
    first_best,
    from_logs,
)
from bnet.inference.temporal.slices import Observations
from bnet.text import bytesize

T = TypeVar("T")
Visitors: TypeAlias = Callable[[int], Visitor] | None  # by stage

_STEP_SECONDS = 3e-5  # what Python adds to a step, however many lanes it has
_FORGETTING = 200  # steps, as a rule
_CACHED = 2**16  # entries of a message for all lanes
_BUFFER = 256  # entries; NumPy would copy shorter rows to broadcast them, at twice the cost
_ENOUGH_BYTES = 2**31  # to hand out more memory takes longer than to work twice


class Segment:
    """The `rows` of the data. They are sequences of some `lengths`, all from the slice `first`."""

    every = 4  # steps, at which to normalise a message whose scales are not wanted

    def __init__(
        self, chain: Chain, codes: Mapping[str, Indices], start: int, lengths: Indices, first: int
    ) -> None:
        self.chain, self.codes, self.lengths, self.first = chain, codes, lengths, first
        self.size = int(lengths.sum())
        self.rows = slice(start, start + self.size)

    @cached_property
    def stages(self) -> list[Lanes]:
        """A step for each of the first slices, and then the one that repeats.

        The sequences go by their lengths, so each stage has the first few of the stage before.
        """
        chain, order = self.chain, np.argsort(-self.lengths, kind="stable")
        starts, lengths = (self.lengths.cumsum() - self.lengths)[order], self.lengths[order]
        stages, cells = [], Observations(self.codes, self.rows.start)
        for step, own in enumerate(chain.slices[min(self.first, chain.lead) :][: lengths[0]]):
            left = lengths[lengths > step] - step
            left = left if own is chain.slices[-1] else np.ones_like(left)
            stages.append(Lanes(own, cells, starts[: len(left)] + step, left, self._lane_length))
        return stages

    @property
    def _lane_length(self) -> int:
        """Short lanes share Python's work better, and long ones repeat less of their own."""
        share = self.chain.row_seconds / _STEP_SECONDS
        if not self.chain.may_cut or share > 0.3:
            return self.size
        best = math.sqrt(_FORGETTING * self.size * share / 4)
        return int(max(best, _FORGETTING, self.size / most_lanes(self.chain))) | 1

    def attempt(self, work: Callable[[], T]) -> T:
        """Do some work, and again in logarithms or with no cuts if it turns out to need that."""
        chain = self.chain
        while True:
            try:
                with np.errstate(under="ignore" if chain.semiring.in_logs else "raise"):
                    np.setbufsize(_BUFFER)  # until this block ends
                    return work()
            except FloatingPointError:
                chain.load(LOG_SUM)
            except NoForgettingError:
                chain.may_cut = False
                self.free()

    def free(self) -> None:
        vars(self).pop("stages", None)

    def forward(
        self, entering: Array | None, visitors: Visitors = None, keep: bool = False
    ) -> tuple[list[Forward], Array]:
        """The recursion of each stage, and the last message."""
        semiring, found = self.chain.semiring, []
        logs = np.zeros((1, len(self.lengths))) if entering is None else entering
        message, every = from_logs(semiring, logs), self.every if semiring is LOG_MAX else 1
        for stage, lanes in enumerate(self.stages):
            found.append(Forward(lanes, visitors and visitors(stage), keep, every))
            message = found[-1].run(message[:, : len(lanes.first)])
        return found, as_logs(semiring, message)

    def backward(
        self, entering: Array | None, visitors: Visitors = None
    ) -> tuple[list[Backward], Array]:
        semiring, found = self.chain.semiring, []
        message = np.zeros((1, 0)) if entering is None else from_logs(semiring, entering)
        for stage, lanes in reversed([*enumerate(self.stages)]):
            ones = np.full((lanes.slice.states, len(lanes.first)), semiring.one)
            ones[:, : message.shape[1]] = message
            found.append(Backward(lanes, visitors and visitors(stage), self.every))
            message = found[-1].run(ones)
        return found[::-1], as_logs(semiring, message)

    def traceback(
        self, viterbi: list[Forward], entering: Indices | None, visitors: Callable[[int], Visitor]
    ) -> Indices:
        states = np.zeros(0, np.intp) if entering is None else entering
        for stage, forward in reversed([*enumerate(viterbi)]):
            best = first_best(forward.ends.take(forward.lanes.last, axis=1))
            best[: len(states)] = states
            states = ViterbiTraceback(forward, visitors(stage)).run(best)
        return states


def most_lanes(chain: Chain) -> int:
    """As many as stay in the cache, or a few, if a quarter of the memory cap has room for them."""
    entries = max(each.case_entries for each in chain.slices)
    return max(1, min(max(16, _CACHED // entries), chain.budget.max_memory // (256 * entries)))


def segments(
    chain: Chain,
    codes: Mapping[str, Indices],
    lengths: Indices,
    start: int = 0,
    first: int = 0,
    checkpoints: bool = True,
) -> Iterator[list[Segment]]:
    """Yield a segment of whole sequences, or else the segments of one long sequence."""
    states, cap = max(each.states for each in chain.slices), chain.budget.max_memory
    results = sum(chain.template.columns.sizes[name] for name in chain.targets)
    row_bytes = 8 * (states + states // 8 + results + len(chain.slices[-1].looked_up) + 6)
    room = max(1, min(cap // 2, _ENOUGH_BYTES) // row_bytes)
    widest = most_lanes(chain)
    ends, done = start + lengths.cumsum(), 0
    while done < len(lengths):
        stop = min(int(ends.searchsorted(start + room, "right")), done + widest)
        if stop > done:
            yield [Segment(chain, codes, start, lengths[done:stop], first)]
        else:
            stop, passed = done + 1, range(0, lengths[done], room)
            if checkpoints and 8 * states * len(passed) > cap // 4:
                needed = math.sqrt(64 * states * row_bytes * lengths[done])
                raise LimitError(
                    f"{lengths[done]:,} steps take {bytesize(needed)} even with checkpoints, and "
                    f"the cap is {bytesize(cap)}. Try a larger --max-memory, or --filter"
                )
            sizes = (np.minimum(lengths[done:stop] - each, room) for each in passed)
            pairs = zip(passed, sizes, strict=True)
            yield [Segment(chain, codes, start + n, size, first + n) for n, size in pairs]
        start, done = int(ends[stop - 1]), stop
