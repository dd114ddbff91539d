"""Posteriors for the rows of a data set, as a batch or one by one, whichever is cheaper."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from bnet.budget import Budget
from bnet.engine import cost
from bnet.engine.plan import plan_for
from bnet.errors import ImpossibleError
from bnet.factors.indexing import Array, Indices, slices
from bnet.inference.batch import Batch, Posteriors
from bnet.inference.compile import compile_problem
from bnet.inference.exact import Engine
from bnet.model.network import Network

if TYPE_CHECKING:
    from bnet.inference.continuous.cases import MixedSolver

_SECONDS_A_REPORT = 0.5  # between reports of progress
_SMALL_SLICE = 64  # entries for each case, below which slicing a CPT always pays


class CaseSolver:
    """Rows come as [variable, row], and answers go as [state of each target + 1, row].

    The last line of an answer is the logarithm of the probability of the row's findings.
    """

    def __init__(
        self, network: Network, targets: Sequence[str], observed: Sequence[str], budget: Budget
    ) -> None:
        self.network, self.targets, self.observed = network, targets, observed
        self.budget = replace(budget, progress=None)
        self._seen: set[str] = set()  # with a finding in some row so far
        self._incomplete: set[str] = set()  # missing in some row so far
        self._batch: Batch | None = None

    def solve(self, rows: Indices, progress: Callable[[float], None]) -> Array:
        count = rows.shape[1]
        lines = zip(self.observed, rows, strict=True)
        findings = {name: line for name, line in lines if name in self._seen or line.max() >= 0}
        batch = self._batch_for(findings, count)
        parts = []
        for done, found in self._blocks(batch, findings, count):
            parts.append(np.vstack([*found.marginals.values(), found.log_evidence]))
            progress(done / count)
        return np.hstack(parts)

    def _blocks(
        self, batch: Batch, findings: Mapping[str, Indices], count: int
    ) -> Iterator[tuple[int, Posteriors]]:
        """Yield the rows done so far and their posteriors. Alone, a row's findings prune more."""
        seconds = batch.plan.seconds(count) / count
        alone = partial(self._price_alone, findings, count)
        if not cost.cheaper_together(seconds, len(batch.reduced.states), alone):
            for row in range(count):
                yield row + 1, self._alone(self._evidence(findings, row))
            return
        step = batch.plan.block * (1 + int(_SECONDS_A_REPORT / (seconds * batch.plan.block + 1e-6)))
        for rows in slices(count, step):
            some = {name: line[rows] for name, line in findings.items()}
            yield rows.stop, batch.observe(some, rows.stop - rows.start)

    def _batch_for(self, findings: Mapping[str, Indices], count: int) -> Batch:
        """The batch for these rows: the last one, until a column has a first finding or blank."""
        incomplete = {name for name, line in findings.items() if line.min() < 0}
        incomplete |= findings.keys() - self._seen if self._batch else set()
        if self._batch is None or not incomplete <= self._incomplete:
            self._seen, self._incomplete = set(findings), self._incomplete | incomplete
            complete = self._seen - self._incomplete
            options = [complete]
            if (modest := complete - self._costly_to_slice(complete)) != complete:
                options.append(modest)
            batches = (
                Batch(self.network, self.targets, list(findings), self.budget, count, option)
                for option in options
            )
            self._batch = min(batches, key=lambda batch: batch.plan.seconds(count))
        return self._batch

    def _costly_to_slice(self, complete: set[str]) -> set[str]:
        """The parents whose slicing would copy much of a child's CPT for every case."""
        network = self.network.decomposed
        return {
            parent
            for name in network.dag.ancestors([*self.targets, *self._seen])
            if network.entries(set(network.dag.family(name)) - complete) > _SMALL_SLICE
            for parent in network[name].parents
        }

    def _evidence(self, findings: Mapping[str, Indices], row: int) -> dict[str, Array]:
        return {
            name: 1.0 * (np.arange(self.network.sizes[name]) == line[row])
            for name, line in findings.items()
            if line[row] >= 0
        }

    def _price_alone(self, findings: Mapping[str, Indices], count: int) -> float:
        """The seconds of arithmetic for a row on its own, judged by the first few."""
        sample, seconds = range(min(count, 3)), 0.0
        for row in sample:
            with suppress(ImpossibleError):
                reduced = compile_problem(self.network, self.targets, self._evidence(findings, row))
                plans = map(plan_for, reduced.problem.parts())
                seconds += sum(cost.seconds(plan, backward=False) for plan in plans)
        return seconds / len(sample) * (1 if len(self.targets) == 1 else 4)

    def _alone(self, evidence: Mapping[str, Array]) -> Posteriors:
        engine, targets = Engine(self.budget), self.targets
        joint = engine.joint(self.network, targets[:1], evidence)
        if joint.log_total == -np.inf:
            found = {name: np.zeros(self.network.sizes[name]) for name in targets}
        else:
            found = {targets[0]: joint.normalised().values}
            if targets[1:]:
                found |= engine.marginals(self.network, targets[1:], evidence)
        marginals = {name: marginal[:, None] for name, marginal in found.items()}
        return Posteriors(marginals, np.array([joint.log_total]))


def case_solver(
    network: Network, targets: Sequence[str], observed: Sequence[str], budget: Budget
) -> "CaseSolver | MixedSolver":
    if not network.continuous:
        return CaseSolver(network, targets, observed, budget)
    from bnet.inference.continuous.cases import MixedSolver

    return MixedSolver(network, targets, observed, budget)
