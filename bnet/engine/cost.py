"""The one cost model: what a plan takes, how it fits a memory cap, and when sharing one pays.

The prices are rough. They steer choices and refusals, never an answer.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate, pairwise
from math import prod
from typing import NamedTuple

from bnet.budget import MAX_SECONDS, Budget
from bnet.engine.plan import Plan
from bnet.errors import LimitError
from bnet.factors.factor import Scope
from bnet.factors.semiring import SUM, Semiring
from bnet.text import amount, bytesize, duration
from bnet.threads import cores

# Seconds for a contraction, an entry that it moves, and a multiplication.
_PER_STEP, _PER_ENTRY, _PER_OPERATION = 4e-6, 1.5e-9, 5e-11
_PER_FRESH_BYTE, _LITTLE_MEMORY = 1e-9, 2**26  # the system takes time to hand out new pages
_WORTH_THREADS, _MOST_THREADS = 0.1, 8  # seconds; more threads would only wait for memory
_PER_FACTOR = 2e-5  # to reduce and plan a problem of its own


def seconds(plan: Plan, backward: bool) -> float:
    """The time of a forward sweep, or of both sweeps."""
    scale = 1 if plan.operations < 1e200 else plan.operations // 10**200  # to stay within a float
    work = plan.entries / scale * _PER_ENTRY + plan.operations / scale * _PER_OPERATION
    return (len(plan.steps) * _PER_STEP + work) * (3 if backward else 1)


def overhead(factors: float) -> float:
    """The time that problems with so many factors in all take, apart from their arithmetic."""
    return factors * _PER_FACTOR


def cheaper_together(
    shared: float, factors: float, arithmetic: Callable[[], float] = lambda: 0.0
) -> bool:
    """Whether one plan of `shared` seconds beats separate problems with so many factors in all.

    Their `arithmetic` is priced only if the overhead alone does not settle it.
    """
    return shared <= overhead(factors) or shared <= overhead(factors) + arithmetic()


class Fitted(NamedTuple):
    """A plan within a memory cap, by cutset conditioning or checkpointing or both."""

    cutset: Scope
    plan: Plan  # for one instantiation of the cutset
    instantiations: int
    tape_bytes: int | None = None  # the most to record at a time, if the whole tape does not fit
    threads: int = 1  # that share the instantiations


def fit(plan: Plan, budget: Budget, backward: bool, semiring: Semiring = SUM) -> Fitted:
    """Trade time for space until a plan fits. Raises LimitError if it then takes too long."""
    fitted, cap = Fitted((), plan, 1), budget.max_memory
    while True:
        cutset, part, count, *_ = fitted
        if (time := count * seconds(part, backward) * semiring.slowdown) > MAX_SECONDS:
            raise _refusal(plan, budget, backward, time, bool(cutset))
        if part.memory(backward) <= cap:
            return fitted
        if backward:
            memory, depth = part.checkpointed()
            if memory <= cap and time * (1 + depth / 6) <= MAX_SECONDS:
                return fitted._replace(tape_bytes=cap - memory + part.memory(backward=False))
        if (smaller := _conditioned(fitted)) is None:
            raise _refusal(plan, budget, backward, time, True)
        fitted = smaller


def threads(plan: Plan, runs: int, budget: Budget, backward: bool) -> int:
    """How many should share so many runs of a plan. Python's part is for one at a time."""
    if runs * seconds(plan, backward) < _WORTH_THREADS / 2:
        return 1
    room = budget.max_memory // (plan.memory(backward) + 1)
    return max(1, min(cores(), _MOST_THREADS, runs, room, int(0.5 / python_share(plan))))


def python_share(plan: Plan) -> float:
    """The part of a sweep's time that goes into taking steps, and not into their arithmetic."""
    return (len(plan.steps) * _PER_STEP + 1e-9) / (seconds(plan, False) + 1e-9)


def quickest(fitted: Fitted, budget: Budget, backward: bool) -> Fitted:
    """Condition on more variables while that saves time.

    A loop over a cutset reuses its memory, and other cores can take some of its turns.
    """

    def shared(each: Fitted) -> Fitted:
        return each._replace(threads=threads(each.plan, each.instantiations, budget, backward))

    def price(each: Fitted) -> float:
        turns = -(-each.instantiations // each.threads) * (1 + 0.1 * (each.threads > 1))
        fresh = each.plan.memory(backward) * _PER_FRESH_BYTE * each.threads
        return turns * seconds(each.plan, backward) + fresh

    is_long = fitted.instantiations * seconds(fitted.plan, backward) > _WORTH_THREADS
    if fitted.tape_bytes is not None or not (
        is_long or fitted.plan.memory(backward) > _LITTLE_MEMORY
    ):
        return fitted
    fitted = shared(fitted)
    while (smaller := _conditioned(fitted)) and price(smaller := shared(smaller)) < price(fitted):
        fitted = smaller
    return fitted


def _conditioned(fitted: Fitted) -> Fitted | None:
    """With one more variable in the cutset, if any is left."""
    cutset, part, count, *_ = fitted
    if (name := _heaviest(part)) is None:
        return None
    return Fitted((*cutset, name), part.resized({name: 1}), count * part.sizes[name])


def shares(budget: Budget, plans: Sequence[tuple[Plan, bool]]) -> Iterator[Budget]:
    """A budget for each plan in turn, given with whether it runs backwards too.

    They share one progress count, and are refused at the start if they take too long together.
    """
    if len(plans) == 1:
        yield budget
        return
    fits = ((fit(plan, budget, backward), backward) for plan, backward in plans)
    ends = [0.0, *accumulate(each.instantiations * seconds(each.plan, back) for each, back in fits)]
    if ends[-1] > MAX_SECONDS:
        raise LimitError(
            f"the best exact plans found take {duration(ends[-1])}. Try {budget.advice}"
        )

    def report(start: float, end: float, done: float, total: float | None) -> None:
        if budget.progress and total:
            budget.progress(end - (end - start) * (1 - done / total), ends[-1])

    report(0, 0, 1, 1)
    for start, end in pairwise(ends):
        yield replace(budget, progress=partial(report, start, end)) if budget.progress else budget
        report(start, end, 1, 1)


def _heaviest(plan: Plan) -> str | None:
    """The variable whose factors hold the most entries: fixing it repeats the least work."""
    weight: Counter[str] = Counter()
    for scope, shape in zip(plan.scopes, plan.shapes, strict=True):
        weight.update(dict.fromkeys(scope, prod(shape)))
    free = (name for name in weight if plan.sizes[name] > 1)
    return max(free, key=weight.__getitem__, default=None)


def _refusal(plan: Plan, budget: Budget, backward: bool, time: float, capped: bool) -> LimitError:
    cap = bytesize(budget.max_memory)
    verdict = f"or over {duration(time)} within {cap}" if capped else f"or about {duration(time)}"
    return LimitError(
        f"the best exact plan found takes {amount(plan.operations)} multiplications and "
        f"{bytesize(plan.memory(backward))}, "
        f"{verdict if time > MAX_SECONDS else f'and cannot be cut to {cap}'}. "
        f"Try {'a larger --max-memory, or ' * capped}{budget.advice}"
    )
