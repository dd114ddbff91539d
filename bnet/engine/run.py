"""Running a plan: the one place for cutsets, checkpoints, progress and the retry in logarithms."""

import itertools
import math
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np

from bnet.budget import Budget
from bnet.engine import sweep
from bnet.engine.cost import fit, quickest
from bnet.engine.plan import Plan
from bnet.engine.sweep import Operands, Tape
from bnet.factors.factor import CASES, Factor, Scope, exp, log, log_sum
from bnet.factors.indexing import Array
from bnet.factors.semiring import LOG_SUM, SUM, TRUSTED, UNCHECKED_SUM, Semiring
from bnet.threads import on_cores, start_blas_threads

T = TypeVar("T")
_MUCH_ARITHMETIC = 10**8
_LOG_TRUSTED = math.log(TRUSTED)

Instantiation: TypeAlias = dict[str, int]  # a state for each variable of a cutset


class Run:
    """A plan over some factors in one semiring, fitted to a budget."""

    def __init__(
        self,
        plan: Plan,
        factors: Sequence[Factor],
        semiring: Semiring,
        budget: Budget,
        backward: bool,
    ) -> None:
        self.plan, self.semiring, self.budget = plan, semiring, budget
        self.arrays = [each.logs if semiring.in_logs else each.values for each in factors]
        self.fitted = fit(plan, budget, backward, semiring)
        if plan.operations > _MUCH_ARITHMETIC:
            start_blas_threads()

    def instantiations(self) -> Iterator[Instantiation]:
        """Each instantiation of the cutset, with a report of progress after it."""
        return self._reported(self._each_instantiation())

    def _each_instantiation(self) -> Iterator[Instantiation]:
        cutset = self.fitted.cutset
        states = itertools.product(*[range(self.plan.sizes[name]) for name in cutset])
        return (dict(zip(cutset, each, strict=True)) for each in states)

    def _reported(self, items: Iterable[T]) -> Iterator[T]:
        for done, each in enumerate(items, 1):
            yield each
            if self.fitted.cutset and self.budget.progress:
                self.budget.progress(done, self.fitted.instantiations)

    def forward(self, fixed: Instantiation, tape: Tape | None = None) -> Array:
        """The value for one instantiation. The `tape` stays empty if the whole would not fit."""
        tape = tape if self.fitted.tape_bytes is None else None
        return sweep.forward(self.fitted.plan, self._restricted(fixed), self.semiring, tape)

    def operands(self, fixed: Instantiation, recorded: Iterator[Operands]) -> Iterator[Operands]:
        """The steps' operands in reverse: those recorded, or else recomputed from checkpoints."""
        if (max_bytes := self.fitted.tape_bytes) is None:
            return recorded
        arrays = self._restricted(fixed)
        return sweep.checkpointed(self.fitted.plan, arrays, self.semiring, max_bytes)

    def contract(
        self, wrt: Collection[int] = (), seed: Callable[[Array], Array] | None = None
    ) -> tuple[Array, dict[int, Array]]:
        """The value, over `plan.keep`, and its gradient by each factor of `wrt`.

        `seed` gives the weight of each entry of the value in those gradients, from the value.
        """
        plan, part, semiring = self.plan, self.fitted.plan, self.semiring
        axes = [*map(part.scopes[-1].index, plan.keep)]
        if not self.fitted.cutset:
            value, gradients = self._sweep({}, wrt, seed)
            return value.transpose(axes), gradients
        seeds = seed and seed(self.contract()[0])
        total = np.full([plan.sizes[name] for name in plan.keep], semiring.zero)
        sums = {factor: np.full(plan.shapes[factor], semiring.zero) for factor in wrt}

        def sweep_one(fixed: Instantiation) -> tuple[Array, dict[int, Array]]:
            own = None if seeds is None else lambda _: seeds[_window(plan.keep, fixed)]
            return self._sweep(fixed, wrt, own)

        swept = on_cores(sweep_one, self._each_instantiation(), self.fitted.threads)
        for fixed, (value, gradients) in self._reported(swept):
            window = _window(plan.keep, fixed)
            semiring.add(total[window], value.transpose(axes), out=total[window])
            for factor in wrt:
                view = sums[factor][_window(plan.scopes[factor], fixed)]
                semiring.add(view, gradients[factor], out=view)
        return total, sums

    def _sweep(
        self, fixed: Instantiation, wrt: Collection[int], seed: Callable[[Array], Array] | None
    ) -> tuple[Array, dict[int, Array]]:
        if not wrt:
            return self.forward(fixed), {}
        tape: Tape = []
        value = self.forward(fixed, tape)
        seeds = seed(value) if seed else np.full_like(value, self.semiring.one)
        operands = self.operands(fixed, sweep.consumed(tape))
        return value, sweep.backward(self.fitted.plan, operands, self.semiring, wrt, seeds)

    def _restricted(self, fixed: Instantiation) -> list[Array]:
        if not fixed:
            return self.arrays
        pairs = zip(self.arrays, self.plan.scopes, strict=False)
        return [array[_window(scope, fixed)] for array, scope in pairs]


def _window(scope: Scope, fixed: Instantiation) -> tuple[Any, ...]:
    """The index that keeps one state of each fixed variable. It gives a view, even of a scalar."""
    return (*[slice(fixed[n], fixed[n] + 1) if n in fixed else slice(None) for n in scope], ...)


class Result(NamedTuple):
    """What `run` computes. With an axis of cases, each case has a total and a scale of its own."""

    log_total: Array
    value: Factor  # over `plan.keep`; with cases, only up to that scale
    by_factor: dict[int, Array]


def run(
    plan: Plan,
    factors: Sequence[Factor],
    budget: Budget,
    wrt: Collection[int] = (),
    *,
    gradients: bool = False,
    weights: Array | None = None,
) -> Result:
    """Sum a product of factors, in plain arithmetic, or in logarithms where a float cannot hold it.

    For each factor of `wrt`, the result has the posterior over its scope, up to a constant. With
    `weights` for the cases, it has their weighted posteriors, which are expected counts. With
    `gradients`, it has the logarithm of the gradient by the factor instead.
    """

    def compute(plan: Plan, factors: Sequence[Factor], semiring: Semiring, cases: Any) -> Result:
        seed = None if weights is None else partial(_seed, semiring, weights[cases])
        execution = Run(plan, factors, semiring, budget, bool(wrt))
        if CASES not in plan.keep:  # blocks of cases are small already
            execution.fitted = quickest(execution.fitted, budget, bool(wrt))
        return _result(execution, wrt, seed, gradients)

    if CASES not in plan.keep:
        with suppress(FloatingPointError), np.errstate(under="raise", over="raise"):
            if abs((result := compute(plan, factors, SUM, ...)).log_total) < -_LOG_TRUSTED:
                return result
        return compute(plan, factors, LOG_SUM, ...)
    underflows: list[str] = []
    with np.errstate(under="call", call=lambda kind, _: underflows.append(kind)):
        result = compute(plan, factors, SUM if weights is None else UNCHECKED_SUM, ...)
    doubtful = result.log_total <= _LOG_TRUSTED
    if underflows and weights is None:
        for array in (result.value.data, *result.by_factor.values()):
            doubtful |= (array <= TRUSTED).reshape(-1, len(doubtful)).any(axis=0)
    if doubtful.any():
        some = [replace(f, data=f.data[..., doubtful]) if CASES in f.scope else f for f in factors]
        again = compute(plan.resized({CASES: int(doubtful.sum())}), some, LOG_SUM, doubtful)
        result.log_total[doubtful] = again.log_total
        result.value.data[..., doubtful] = _scaled(again.value.data, again.log_total)
        for factor, array in again.by_factor.items():
            if CASES in factors[factor].scope:
                result.by_factor[factor][..., doubtful] = array
            else:
                result.by_factor[factor] += array
    return result


def _result(
    run: Run, wrt: Collection[int], seed: Callable[[Array], Array] | None, gradients: bool
) -> Result:
    keep, in_logs = run.plan.keep, run.semiring.in_logs
    value, found = run.contract(wrt, seed)
    axes = tuple(range(len(keep) - (CASES in keep)))  # the cases come last
    log_total = log_sum(value, axes) if in_logs else log(np.add.reduce(value, axes))
    if gradients and not in_logs:
        with np.errstate(divide="ignore"):
            found = {factor: np.log(found[factor]) for factor in wrt}
    elif not gradients:
        found = {f: run.semiring.multiply(run.arrays[f], found[f]) for f in wrt}
        if in_logs:
            scale = np.zeros(()) if seed else log_total
            found = {factor: _scaled(logs, scale) for factor, logs in found.items()}
    return Result(log_total, Factor(keep, value, in_logs), found)


def _scaled(logs: Array, log_totals: Array) -> Array:
    return exp(logs - np.maximum(log_totals, -1e300))


def _seed(semiring: Semiring, weights: Array, totals: Array) -> Array:
    """Each case's weight over its probability, or nothing where that cannot be divided by."""
    if semiring.in_logs:
        return np.where(totals > -np.inf, log(weights) - totals, -np.inf)
    return np.asarray((log(totals) > _LOG_TRUSTED) * weights / np.maximum(totals, TRUSTED))
