"""The two passes over a plan: forwards for the sum, backwards for its gradients.

The sum Z is linear in each factor, so an entry times ∂Z/∂entry is the part of Z that passes
through that entry. One backward sweep therefore gives the marginal over every factor's scope
(Darwiche, 2003), for about twice the work of the forward sweep. These loops work on raw arrays.
"""

from bisect import bisect
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import TypeAlias

import numpy as np

from bnet.engine.plan import Plan
from bnet.factors.indexing import Array
from bnet.factors.semiring import Semiring

Operands: TypeAlias = tuple[Array, Array]  # of one step, as [b, k, m] and [b, k, n]
Tape: TypeAlias = list[Operands]


def forward(
    plan: Plan, arrays: Sequence[Array], semiring: Semiring, tape: Tape | None = None
) -> Array:
    """Return the sum, over `plan.scopes[-1]`, recording each step's operands on any `tape`."""
    steps = range(len(plan.steps))
    return _advance(plan, _inputs(plan, arrays, semiring), steps, semiring, tape).popitem()[1]


def checkpointed(
    plan: Plan, arrays: Sequence[Array], semiring: Semiring, max_bytes: int
) -> Iterator[Operands]:
    """Yield the operands in reverse, recomputing them from checkpoints within `max_bytes`.

    The arrays that are live half way are the checkpoint for the second half (Griewank, 1992).
    """
    ends = [0, *accumulate(8 * step.b * step.k * (step.m + step.n) for step in plan.steps)]
    waiting = [(_inputs(plan, arrays, semiring), 0, len(plan.steps))]
    while waiting:
        live, start, stop = waiting.pop()
        if ends[stop] - ends[start] > max_bytes and stop - start > 1:
            middle = bisect(ends, (ends[start] + ends[stop]) // 2, start + 1, stop - 1)
            waiting.append((live, start, middle))
            checkpoint = _advance(plan, dict(live), range(start, middle), semiring)
            waiting.append((checkpoint, middle, stop))
        else:
            tape: Tape = []
            _advance(plan, live, range(start, stop), semiring, tape).clear()
            yield from consumed(tape)


def consumed(tape: Tape) -> Iterator[Operands]:
    """Yield a tape's operands in reverse, freeing each on the way."""
    while tape:
        yield tape.pop()


def _inputs(plan: Plan, arrays: Sequence[Array], semiring: Semiring) -> dict[int, Array]:
    ones = (np.full(plan.sizes[name], semiring.one) for name in plan.lone)
    return dict(enumerate([*arrays, *ones]))


def _advance(
    plan: Plan, live: dict[int, Array], steps: range, semiring: Semiring, tape: Tape | None = None
) -> dict[int, Array]:
    """Take some steps, each of which replaces two live arrays by their result."""
    matmul, shapes = semiring.matmul, plan.shapes
    for result, step in enumerate(plan.steps[steps.start : steps.stop], plan.inputs + steps.start):
        left, right, left_axes, right_axes, b, k, m, n, thin, _ = step
        x, y = live.pop(left).transpose(left_axes), live.pop(right).transpose(right_axes)
        if thin:
            x, y = _stacked(x, b, k, m), _stacked(y, b, k, n)
            live[result] = matmul(x.mT, y).transpose(1, 2, 0).reshape(shapes[result])
        else:
            x, y = x.reshape(b, k, m), y.reshape(b, k, n)
            live[result] = matmul(x.mT, y).reshape(shapes[result])
        if tape is not None:
            tape.append((x, y))
    return live


def backward(
    plan: Plan, tape: Iterator[Operands], semiring: Semiring, wrt: Collection[int], seed: Array
) -> dict[int, Array]:
    """The gradient of sum(seed · result) by each array of `wrt`, given the operands in reverse."""
    needed = set(wrt)
    for result, step in enumerate(plan.steps, plan.inputs):
        if step.left in needed or step.right in needed:
            needed.add(result)
    gradients = {len(plan.scopes) - 1: seed}
    matmul, shapes = semiring.matmul, plan.shapes
    for result, step in zip(range(len(shapes) - 1, -1, -1), reversed(plan.steps), strict=False):
        x, y = next(tape)
        if result in needed:
            left, right, left_axes, right_axes, b, _, m, n, thin, _ = step
            above = gradients.pop(result)
            above = _stacked(above, b, m, n) if thin else above.reshape(b, m, n)
            if left in needed:
                grouped, inverse = _inverse(shapes[left], left_axes)
                stack = matmul(y, above.mT)
                stack = stack.transpose(1, 2, 0) if thin else stack
                gradients[left] = stack.reshape(grouped).transpose(inverse)
            if right in needed:
                grouped, inverse = _inverse(shapes[right], right_axes)
                stack = matmul(x, above)
                stack = stack.transpose(1, 2, 0) if thin else stack
                gradients[right] = stack.reshape(grouped).transpose(inverse)
    return gradients


def _stacked(array: Array, b: int, rows: int, columns: int) -> Array:
    """An array whose axes are grouped for a thin step, as a stack of b matrices."""
    return np.ascontiguousarray(array).reshape(rows, columns, b).transpose(2, 0, 1)


@lru_cache(maxsize=4096)
def _inverse(
    shape: tuple[int, ...], axes: tuple[int, ...]
) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The shape of an array once it is transposed by `axes`, and the axes that undo that."""
    return tuple([shape[axis] for axis in axes]), tuple(map(axes.index, range(len(axes))))
