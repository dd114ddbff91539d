"""Exact inference by the engine: joint distributions, and all marginals from one sweep."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from string import ascii_letters
from typing import Protocol

import numpy as np

from bnet.budget import Budget
from bnet.engine import cost
from bnet.engine.run import run
from bnet.errors import ImpossibleError, check_type
from bnet.factors.factor import Factor, exp, log, log_sum, product
from bnet.factors.indexing import Array
from bnet.inference.compile import compile_problem
from bnet.inference.schedule import Job, for_joint, schedule
from bnet.model.evidence import Evidence
from bnet.model.network import Network

_FEW_VALUES = 16


class Method(Protocol):
    """The two operations from which every kind of answer is built."""

    @property
    def name(self) -> str: ...

    def joint(self, network: Network, targets: Sequence[str], evidence: Evidence) -> Factor:
        """P(targets, evidence), not normalised, over `targets` in their order.

        All zero if the evidence is impossible. A target may have evidence of its own.
        """

    def marginals(
        self, network: Network, targets: Sequence[str], evidence: Evidence
    ) -> Mapping[str, Array]:
        """P(target | evidence) for each target. Raises ImpossibleError if that is undefined."""


@dataclass(frozen=True)
class Engine:
    """The default `Method`: variable elimination by pairwise contraction, within a budget."""

    budget: Budget = field(default_factory=Budget)
    name: str = "ve"

    def __post_init__(self) -> None:
        check_type("an engine's budget", self.budget, Budget)

    def joint(self, network: Network, targets: Sequence[str], evidence: Evidence) -> Factor:
        logs = np.full([network.sizes[name] for name in targets], -np.inf)
        with suppress(ImpossibleError):
            _, reduced, jobs = for_joint(compile_problem(network, targets, evidence), targets)
            work = zip(cost.shares(self.budget, [(x.plan, False) for x in jobs]), jobs, strict=True)
            joint = product(run(job.plan, job.part.factors, budget).value for budget, job in work)
            possible = np.ix_(*(reduced.states[name] for name in targets))
            logs[possible] = joint.aligned(targets) + reduced.log_constant
        return Factor.of_logs(tuple(targets), logs)

    def marginals(
        self, network: Network, targets: Sequence[str], evidence: Evidence
    ) -> Mapping[str, Array]:
        apart = _many_valued(network, targets, evidence)
        found = {name: self._of_utility(network, name, evidence) for name in apart}
        groups = schedule(network, [name for name in targets if name not in found], evidence)
        jobs = [(group.reduced, job) for group in groups for job in group.jobs]
        budgets = cost.shares(self.budget, [(job.plan, job.backward) for _, job in jobs])
        for budget, (reduced, job) in zip(budgets, jobs, strict=True):
            for name, marginal in _marginals(job, budget).items():
                found[name] = reduced.padded(name, marginal, network.sizes[name])
        for group in groups:
            for name in set(group.targets).difference(found):  # it has a single state left
                found[name] = group.reduced.padded(name, np.ones(1), network.sizes[name])
        return {name: found[name] for name in targets}

    def _of_utility(self, network: Network, name: str, evidence: Evidence) -> Array:
        """From the joint of its parents, since its CPT has a column for every value."""
        from bnet.model.decision import utility_of

        parents = [each for each in network[name].parents if network.sizes[each] > 1]
        if (joint := self.joint(network, parents, evidence)).log_total == -np.inf:
            raise ImpossibleError
        chances = joint.normalised().values.ravel()
        outcomes = utility_of(network[name]).outcomes
        return np.asarray(np.bincount(outcomes, chances, network.sizes[name]), float)

    def advising(self, advice: str) -> "Engine":
        """The same engine, with other advice on what to try if it refuses."""
        return replace(self, budget=replace(self.budget, advice=advice))


def _many_valued(network: Network, targets: Sequence[str], evidence: Evidence) -> set[str]:
    """The targets that are utilities with many values, and no evidence."""
    many = {name for name in network.utilities if network.sizes[name] > _FEW_VALUES}
    return many.intersection(targets).difference(evidence)


def as_engine(engine: Engine | None) -> Engine:
    check_type("an engine", engine, Engine, type(None))
    return engine or Engine()


def log_marginal(
    method: Method, network: Network, name: str, marginal: Array, evidence: Evidence
) -> Array:
    """The logarithms of a marginal, computed anew if a float has lost the digits of an entry."""
    if any(0 < p < 1e-300 for p in marginal.tolist()):
        return method.joint(network, [name], evidence).normalised().logs
    return log(marginal)


def _marginals(job: Job, budget: Budget) -> dict[str, Array]:
    """Each target's marginal, from the posterior over the smallest factor that holds it."""
    factors, targets = job.part.factors, job.targets
    holders = range(len(factors)) if job.backward else ()
    by_size = sorted(holders, key=lambda i: -factors[i].data.size)
    smallest = {name: i for i in by_size for name in factors[i].scope}
    wrt = {smallest[name] for name in targets if job.backward}
    log_total, value, posteriors = run(job.plan, factors, budget, wrt)
    if log_total == -np.inf:
        raise ImpossibleError
    if not job.backward:
        return dict.fromkeys(targets, exp((logs := value.logs) - log_sum(logs)))
    marginals = {}
    for name in targets:
        scope, marginal = factors[smallest[name]].scope, posteriors[smallest[name]]
        if len(scope) > 1:
            marginal = np.einsum(_onto(len(scope), scope.index(name)), marginal)
        marginals[name] = marginal / sum(marginal.tolist())
    return marginals


@cache
def _onto(axes: int, axis: int) -> str:
    """The subscripts that sum onto one axis. einsum does that several times faster than sum."""
    return f"{ascii_letters[:axes]}->{ascii_letters[axis]}"
