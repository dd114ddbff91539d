"""Gradients of P(evidence), by likelihoods and by the entries of CPTs (Darwiche, 2003).

A gradient tells what would happen if a number changed. So a zero that may change must not be used
to reduce the problem, and these sweeps cost more than those of a plain question.
"""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from bnet.budget import Budget
from bnet.engine import cost
from bnet.engine.plan import plan_for
from bnet.engine.reduce import Problem, reduce
from bnet.engine.run import run
from bnet.factors.factor import Factor, Scope
from bnet.factors.indexing import Array
from bnet.inference.compile import compile_problem, cpts_for, observed_in
from bnet.inference.exact import Engine
from bnet.model.cpd import Tabular
from bnet.model.evidence import Evidence
from bnet.model.network import Network

if TYPE_CHECKING:
    from bnet.model.gates import Draw

Gradients: TypeAlias = tuple[float, list[Array]]  # a sum and its gradients, all as logarithms


class ByLikelihoods:
    """Gradients by a likelihood on each of some variables, which may repeat."""

    def __init__(self, network: Network, names: Sequence[str], budget: Budget) -> None:
        self.names, self.budget = names, budget
        self.reduced = compile_problem(network, names, {})

    @property
    def seconds(self) -> float:
        return cost.seconds(plan_for(self.reduced.problem, max_moves=0), backward=True)

    def __call__(self, likelihoods: Sequence[Array]) -> Gradients:
        """The gradient by one of them is P(its variable, all the other likelihoods)."""
        factors, states = self.reduced.problem.factors, self.reduced.states
        pairs = list(zip(self.names, likelihoods, strict=True))
        added = [Factor((name,), weights[states[name]]) for name, weights in pairs]
        wrt = range(len(factors), len(factors) + len(added))
        total, gradients = differentiate([*factors, *added], wrt, self.budget)
        whole = [np.full(len(weights), -np.inf) for weights in likelihoods]
        for name, logs, gradient in zip(self.names, whole, gradients, strict=True):
            logs[states[name]] = gradient + self.reduced.log_constant
        return total + self.reduced.log_constant, whole


class Parameters(NamedTuple):
    """Rows of numbers that a variable's CPD holds: its CPT, or one of the draws of a gate."""

    variable: str
    rows: Array
    draw: "Draw | None" = None

    @property
    def free(self) -> list[bool]:
        """For each row, whether it may change. The others are a gate's logic."""
        patterns = self.draw.patterns if self.draw else [()] * len(self.rows)
        return [each is not None for each in patterns]


class ByParameters:
    """Gradients by every entry of the `parameters`, which are all that can matter."""

    def __init__(
        self, network: Network, targets: Collection[str], evidence: Evidence, budget: Budget
    ) -> None:
        kept, self._fixed, self.budget = [*targets, *evidence], observed_in(evidence), budget
        tables = [n for n in network.dag.ancestors(kept) if type(network[n].cpd) is Tabular]
        found = {name: Parameters(name, network[name].table) for name in tables}
        cpts = {name: network.factor(name) for name in tables}
        if network.has_gates:
            circuit = network.circuit(kept, "parameters")
            cpts = circuit.factors(kept, self._fixed)
            found |= {
                n: Parameters(gate, draw.rows, draw) for n, (gate, draw) in circuit.draws.items()
            }
        self.parameters = [each for name, each in found.items() if name in cpts]
        self._cpts = [cpts[name] for name in found if name in cpts]
        if logic := [cpt for name, cpt in cpts.items() if name not in found]:  # its zeros stay
            states = reduce(logic, Problem(cpts.values()).sizes, evidence).states
            self._fixed = {name: left[0] for name, left in states.items() if len(left) == 1}
        likelihoods = (Factor((name,), weights) for name, weights in evidence.items())
        self._factors = [each.restrict(self._fixed) for each in (*self._cpts, *logic, *likelihoods)]

    def __call__(self, event: Evidence) -> Gradients:
        """Of P(event, evidence), for an event over the targets. Each is shaped as its factor."""
        added = (Factor((name,), weights).restrict(self._fixed) for name, weights in event.items())
        wrt = range(len(self._cpts))
        total, gradients = differentiate([*self._factors, *added], wrt, self.budget)
        for number, cpt in enumerate(self._cpts):
            if cpt is not self._factors[number]:
                whole = np.full(cpt.data.shape, -np.inf)
                whole[tuple(self._fixed.get(n, slice(None)) for n in cpt.scope)] = gradients[number]
                gradients[number] = whole
        return total, gradients


def log_joints(
    network: Network, scopes: Sequence[Scope], evidence: Evidence, engine: Engine
) -> Iterable[Array]:
    """The logarithms of each P(scope, evidence): from one sweep, if that is cheaper."""
    factors = [*cpts_for(network, chain(*scopes, evidence), {}).values()]
    factors += (Factor((name,), weights) for name, weights in evidence.items())
    whole = Problem([*ones_over(scopes, network.sizes), *factors])
    seconds = cost.seconds(plan_for(whole), backward=True) if scopes[1:] else math.inf
    if cost.cheaper_together(seconds, len(scopes) * len(whole.factors)):
        return differentiate(whole.factors, range(len(scopes)), engine.budget)[1]
    return (engine.joint(network, scope, evidence).logs for scope in scopes)


def ones_over(scopes: Iterable[Scope], sizes: Mapping[str, int]) -> list[Factor]:
    """A factor of ones changes no sum, and the gradient by it is the joint over its scope."""
    return [Factor(scope, np.ones([sizes[name] for name in scope])) for scope in scopes]


def differentiate(factors: list[Factor], wrt: Collection[int], budget: Budget) -> Gradients:
    """The sum of a product of factors, and its gradient by each of `wrt`."""
    result = run(plan_for(Problem(factors)), factors, budget, wrt, gradients=True)
    return float(result.log_total), [result.by_factor[factor] for factor in wrt]
