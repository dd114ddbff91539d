"""Batch inference: many cases on one plan. The cases are one more axis, which no step sums out.

Each case has a likelihood for every observed variable: 1 for its state and 0 for the others, or
all ones where it has no finding. So cases may differ in what they observe, and share the plan.

A variable whose state is known in every case can do better. Each of its factors is sliced, case
by case, and it leaves the graph just as a finding does in a single question.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from math import prod
from typing import NamedTuple, TypeVar

import numpy as np

from bnet.budget import Budget
from bnet.engine import cost
from bnet.engine.plan import improved, make_plan
from bnet.engine.run import Result, run
from bnet.factors.factor import CASES, ByCase, Factor, Scope, log
from bnet.factors.indexing import Array, Cases, Indices, slices
from bnet.factors.semiring import TRUSTED
from bnet.graph.triangulation import MAX_MOVES, find_order
from bnet.inference.compile import compile_problem
from bnet.model.evidence import Evidence
from bnet.model.network import Network
from bnet.model.variable import Variable
from bnet.threads import on_cores

T = TypeVar("T")
_BLOCK_BYTES = 2**24
_SOME_CASES, _MOST_CASES = 16, 4096


class Posteriors(NamedTuple):
    marginals: dict[str, Array]  # [state, case] for each target; all 0 for an impossible case
    log_evidence: Array  # [case], -inf for an impossible one


class BatchPlan:
    """One elimination order, as a plan for any number of cases."""

    def __init__(
        self,
        scopes: Sequence[Scope],
        sizes: Mapping[str, int],
        budget: Budget,
        *,
        effort: float,
        backward: bool,
        keep: Scope = (),
    ) -> None:
        plain = [tuple(name for name in scope if name != CASES) for scope in scopes]
        order = find_order(plain, sizes, last=keep, effort=effort / 10)
        sized = {**sizes, CASES: _SOME_CASES if effort else 1}
        single = make_plan([*scopes, (CASES,)], sized, order, (*keep, CASES))
        if effort:  # with several cases, so that what they share counts for less
            single = improved(single, MAX_MOVES // 4, effort).resized({CASES: 1})
        self._plan = lru_cache(4)(lambda n: single.resized({CASES: n}) if n > 1 else single)
        self.budget, self._backward, self.memory = budget, backward, single.memory(backward)
        inputs = sum(prod(sizes.get(name, 1) for name in each) for each in scopes if CASES in each)
        self._bytes = 1 + 8 * inputs + self.memory  # for each case
        share = cost.python_share(single)
        self._enough = min(_SOME_CASES, int(_SOME_CASES * 2 * share / (1.01 - share)))

    @property
    def block(self) -> int:
        """Few enough cases at a time for the cache, unless it takes more to hide Python's part."""
        wanted = min(max(_BLOCK_BYTES // self._bytes, self._enough), _MOST_CASES)
        return max(1, min(wanted, self.budget.max_memory // self._bytes))

    def each_block(self, work: Callable[[slice], T], cases: int) -> Iterator[tuple[slice, T]]:
        """Yield each block with its work, which other cores share where that pays."""
        plan, runs = self._plan(min(cases, self.block)), -(-cases // self.block)
        threads = cost.threads(plan, runs, self.budget, self._backward)
        return on_cores(work, slices(cases, self.block), threads)

    def seconds(self, cases: int) -> float:
        block = min(cases, self.block)
        return cost.seconds(self._plan(block), self._backward) * cases / block

    def run(
        self, factors: list[Factor], cases: int, wrt: Collection[int], weights: Array | None = None
    ) -> Result:
        """Run the plan on one block of cases."""
        factors = [*factors, Factor((CASES,), np.ones(cases))]
        return run(self._plan(cases), factors, self.budget, wrt, weights=weights)

    def draw(self, factors: list[Factor], cases: int, rng: np.random.Generator) -> Cases:
        """One exact draw from the posterior of each case of a block."""
        from bnet.engine.traceback import Posterior

        factors = [*factors, Factor((CASES,), np.ones(cases))]
        return Posterior(self._plan(cases), factors, self.budget).draw(cases, rng)


def cheaper_as_batch(seconds: float, factors: float) -> bool:
    """Whether a batch of so many seconds beats separate problems with so many factors in all."""
    return cost.cheaper_together(seconds, factors)


class Batch:
    """The marginals of `targets`, for any number of cases with findings among `observed`.

    `complete` names those of the observed that have a state in every case; no target is one.
    """

    def __init__(
        self,
        network: Network,
        targets: Sequence[str],
        observed: Sequence[str],
        budget: Budget,
        expected_cases: int = 1000,
        complete: Collection[str] = (),
    ) -> None:
        self.network, self.targets = network, targets
        self.complete = dict.fromkeys(name for name in observed if name in complete)
        self.reduced = compile_problem(network, [*targets, *observed], {})
        self.sizes = self.reduced.problem.sizes
        factors = self.reduced.problem.factors
        self.shared = [each for each in factors if self.complete.keys().isdisjoint(each.scope)]
        by_case = [ByCase(f, self.complete) for f in factors if self.complete.keys() & f.scope]
        self.sliced = [each for each in by_case if each.scope != (CASES,)]
        self.constants = [each for each in by_case if each.scope == (CASES,)]
        scopes = [each.scope for each in self.shared]
        unknown = {name: size for name, size in self.sizes.items() if name not in self.complete}
        self.free = [name for name in targets if name in unknown]
        # One target is kept to the end of the forward sweep. More need the backward sweep, which
        # gives each one's marginal as the derivative by its likelihood.
        self.keep = tuple(self.free) if len(self.free) == 1 else ()
        differentiated = [] if self.keep else self.free
        self.weighted = [n for n in dict.fromkeys([*differentiated, *observed]) if n in unknown]
        self.wrt = range(len(scopes), len(scopes) + len(differentiated))
        scopes += [*((name, CASES) for name in self.weighted), *(f.scope for f in self.sliced)]
        effort = max(1, expected_cases / 100)  # a case in a batch is far cheaper than a question
        self.plan = BatchPlan(
            scopes, unknown, budget, effort=effort, backward=bool(self.wrt), keep=self.keep
        )

    def solve(self, likelihoods: Evidence, cases: int) -> Posteriors:
        """`likelihoods` has [state, case] for observed variables, with weights from 0 to 1."""
        states = self.reduced.states
        log_evidence = np.full(cases, self.reduced.log_constant)
        for name in likelihoods.keys() - self.sizes.keys():  # its CPT leaves it just one state
            log_evidence += log(likelihoods[name][states[name][0]])

        def inputs(block: slice) -> list[Factor]:
            return [
                Factor((name, CASES), likelihoods[name][states[name], block])
                if name in likelihoods
                else indicator(name, self.sizes[name], np.full(block.stop - block.start, -1))
                for name in self.weighted
            ]

        return self._solve(inputs, log_evidence)

    def observe(self, findings: Mapping[str, Indices], cases: int) -> Posteriors:
        """`findings` has the states of the observed variables."""
        log_evidence = np.full(cases, self.reduced.log_constant)
        states = dict.fromkeys(self.weighted, np.full(cases, -1))
        for name, found in findings.items():
            possible = self.reduced.states[name]
            if len(possible) < self.network.sizes[name]:
                log_evidence[~np.isin(found, [*possible, -1])] = -np.inf
                found = np.where(found < 0, -1, np.searchsorted(possible[:-1], found))
            states[name] = found
        for constant in self.constants:
            log_evidence += constant.at(states, cases).logs

        def inputs(block: slice) -> list[Factor]:
            here = {name: found[block] for name, found in states.items()}
            weights = [indicator(name, self.sizes[name], here[name]) for name in self.weighted]
            return weights + [each.at(here, block.stop - block.start) for each in self.sliced]

        return self._solve(inputs, log_evidence)

    def _solve(self, inputs: Callable[[slice], list[Factor]], log_evidence: Array) -> Posteriors:
        cases = len(log_evidence)
        marginals = {name: np.zeros((self.network.sizes[name], cases)) for name in self.targets}
        solved = self.plan.each_block(lambda at: self._block(inputs(at), at.stop - at.start), cases)
        for block, (log_total, found) in solved:
            log_evidence[block] += log_total
            for name in self.targets:
                marginals[name][self.reduced.states[name], block] = found.get(name, 1.0)
        if (impossible := log_evidence == -np.inf).any():
            for marginal in marginals.values():
                marginal[:, impossible] = 0
        return Posteriors(marginals, log_evidence)

    def _block(self, inputs: list[Factor], cases: int) -> tuple[Array, dict[str, Array]]:
        """log P(evidence) as [case], and the free targets' marginals as [state, case]."""
        log_total, value, posteriors = self.plan.run([*self.shared, *inputs], cases, self.wrt)
        joints = [value.data] if self.keep else posteriors.values()
        marginals = (joint / np.maximum(joint.sum(axis=0), TRUSTED) for joint in joints)
        return log_total, dict(zip(self.free, marginals, strict=True))


def answer_lines(target: Variable) -> int:
    """In an answer for many cases: one for each state, or else for the mean and the sd."""
    return len(target.states) or 2


def indicator(name: str, size: int, states: Indices) -> Factor:
    """Each case's likelihood: 1 for its state and 0 for the others, or all ones if that is -1."""
    ones = (states == np.arange(size)[:, None]) | (states < 0)
    return Factor((name, CASES), np.asarray(ones, float))
