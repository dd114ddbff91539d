"""A recursion over time, run in many lanes side by side, so that Python's work is shared.

A lane is a sequence, or a part of a long one. Such a part needs the message with which the one
before it ends. So all start from a guess, and then again from the messages that this gave, until
they agree with what they had: a model that forgets its start gets there in a few steps. If it does
not, each lane runs from every state, which gives its transfer matrix and so the exact messages.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from bnet.factors.indexing import Array, Indices
from bnet.inference.temporal.slices import Likelihoods, Observations, Slice

Message: TypeAlias = np.ndarray[Any, Any]  # its last axis runs over the lanes

_WIDE = 512  # lanes, from which each step is a chunk
_BETWEEN_CHECKS, _MOST_PASSES = 12, 6
_MOST_FOR_TRANSFER = 48  # states; with more, one step at a time is quicker


class NoForgettingError(Exception):
    """The lanes of a sequence do not settle, so it must not be cut."""


class StepChunk(NamedTuple):
    """Some steps, whose cases stand end to end."""

    steps: range
    ends: list[int]
    rows: Indices | slice
    settings: Mapping[Any, Indices]


class Lanes:
    """Rows that one slice serves, in lanes of at most `most`.

    The longest lanes come first, so those that are still running at a step are the first few.
    """

    def __init__(
        self, own: Slice, cells: Observations, starts: Indices, lengths: Indices, most: int
    ) -> None:
        self.settles = True  # until its lanes have needed their transfer matrices
        self.slice, parts = own, -(-lengths // most)
        ends = parts.cumsum()
        passed = (np.arange(ends[-1]) - (ends - parts).repeat(parts)) * most
        lengths = np.minimum(lengths.repeat(parts) - passed, most)
        order = np.argsort(-lengths, kind="stable")
        lane, [joints] = np.argsort(order), passed.nonzero()
        self.first, self.last = lane[ends - parts], lane[ends - 1]  # of each sequence
        self.earlier, self.later = lane[joints - 1], lane[joints]  # in pairs, in the order of time
        self.widths = (len(lane) - np.bincount(lengths).cumsum()[:-1]).tolist()
        self.starts = (starts.repeat(parts) + passed)[order]  # the first row of each lane
        self.chunks = [*self._chunks(cells)]

    def _chunks(self, cells: Observations) -> Iterator[StepChunk]:
        starts = self.starts
        step, gaps = 0, np.diff(starts)
        stride = int(gaps[0]) if len(gaps) and gaps[0] > 0 and (gaps == gaps[0]).all() else 0
        while step < len(self.widths):
            width = self.widths[step]
            together = self.slice.chunk // (width * self.slice.case_entries) if width < _WIDE else 1
            widths = self.widths[step : step + max(together, 1)]
            steps, ends = range(step, step + len(widths)), [0, *accumulate(widths)]
            rows: Indices | slice
            if stride and len(steps) == 1:
                rows = slice(starts[0] + step, starts[width - 1] + step + 1, stride)
            else:
                running = np.arange(width) < np.array(widths)[:, None]
                rows = (starts[:width] + np.array(steps)[:, None])[running]
            settings = {each: each.settings(cells, rows, ends[-1]) for each in self.slice.looked_up}
            yield StepChunk(steps, ends, rows, settings)
            step = steps.stop

    def steps(self, chunk: StepChunk, found: Likelihoods) -> list[tuple[int, Likelihoods]]:
        if len(chunk.steps) == 1:
            return [(chunk.steps[0], found)]
        parts = (found.part(slice(*ends)) for ends in pairwise(chunk.ends))
        return [*zip(chunk.steps, parts, strict=True)]


def joined(arrays: Sequence[Message]) -> Message:
    """Arrays as one, along their last axis."""
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays, axis=-1)


class Visit(NamedTuple):
    """A chunk, with the messages that entered and left its steps, in the order of time."""

    chunk: StepChunk
    found: Likelihoods
    entered: list[Message]
    left: list[Message]


Visitor: TypeAlias = Callable[[Visit], None]


class Recursion(ABC):
    """The `visitor` sees every chunk, and may see it again: the last time counts."""

    backwards = False

    def __init__(self, lanes: Lanes, visitor: Visitor | None = None) -> None:
        self.lanes, self.slice, self.visitor = lanes, lanes.slice, visitor
        self._course: dict[int, Message] = {}  # some of the messages, by step

    @abstractmethod
    def step(self, number: int, message: Message, found: Likelihoods) -> Message:
        """The next message, for the lanes that are running."""

    @abstractmethod
    def guess(self) -> Message:
        """For every lane."""

    @abstractmethod
    def sure_of(self, state: int) -> Message:
        """For every lane."""

    @abstractmethod
    def agree(self, first: Message, second: Message) -> bool:
        """Whether they are the same, but for rounding."""

    @abstractmethod
    def transferred(self, message: Message, ends: Message, log_scales: Array) -> Message:
        """How one lane ends, from how it would for each state, which is the first axis."""

    def findings(self, chunk: StepChunk) -> Likelihoods:
        return self.slice.findings(chunk.settings, chunk.ends[-1])

    def log_scale(self) -> Array:
        """The logarithm of what each lane's messages were divided by."""
        return np.zeros(self.lanes.widths[0])

    def run(self, entering: Message) -> Message:
        """From a message for each sequence to the one with which it ends."""
        lanes = self.lanes
        first, last, sources, targets = lanes.first, lanes.last, lanes.earlier, lanes.later
        if self.backwards:
            first, last, sources, targets = last, first, targets[::-1], sources[::-1]
        self.starts = self.guess() if len(targets) else np.empty_like(entering)
        self.starts[..., first] = entering
        self.ends, passes = self._pass(self.starts, self.visitor), 0
        while len(targets) and not self.agree(self.ends[..., sources], self.starts[..., targets]):
            lanes.settles &= (passes := passes + 1) <= min(
                2 + self.slice.states // 12, _MOST_PASSES
            )
            if not lanes.settles:
                self._transfer(sources, targets)
                self.ends = self._pass(self.starts, self.visitor)
                break
            self.starts[..., targets] = self.ends[..., sources]
            self.ends = self._pass(self.starts, self.visitor, self.ends)
        return np.asarray(self.ends.take(last, axis=-1))

    def _pass(
        self, messages: Message, visitor: Visitor | None, old_ends: Message | None = None
    ) -> Message:
        """Run all lanes to their ends. With `old_ends`, stop where they join their old course."""
        lanes, way = self.lanes, -1 if self.backwards else 1
        everyone, resting = lanes.widths[0], None  # which has the lanes that do not all run
        for count, chunk in enumerate(lanes.chunks[::way], 1):
            found, entered, left = self.findings(chunk), [], []
            for number, part in lanes.steps(chunk, found)[::way]:
                width = lanes.widths[number]
                entered.append(messages if width == everyone else messages[..., :width].copy())
                left.append(self.step(number, entered[-1], part))
                if width == everyone:
                    messages = left[-1]
                else:
                    messages = resting = messages if messages is resting else messages.copy()
                    messages[..., :width] = left[-1]
            if visitor:
                visitor(Visit(chunk, found, entered[::way], left[::way]))
            if len(lanes.later) and (count % _BETWEEN_CHECKS == 0 or len(left) > 1):
                if old_ends is not None and self.agree(left[-1], self._course[number]):
                    joining = everyone if self.backwards else width
                    return joined([old_ends[..., :joining], messages[..., joining:]])
                self._course[number] = left[-1].copy()
        return messages.copy()

    def _transfer(self, sources: Indices, targets: Indices) -> None:
        if self.slice.states > _MOST_FOR_TRANSFER:
            raise NoForgettingError
        states = range(self.slice.states)
        found = [(self._pass(self.sure_of(state), None), self.log_scale()) for state in states]
        ends, scales = (np.array(each) for each in zip(*found, strict=True))
        for source, target in zip(sources.tolist(), targets.tolist(), strict=True):
            own = self.starts[..., source], ends[..., source], scales[:, source]
            self.starts[..., target] = self.transferred(*own)
