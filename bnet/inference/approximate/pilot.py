"""Pilot importance samples, which look for the rare causes of the findings.

A cause of one in a million can explain the findings and never be drawn. Likelihood weights then
look even, or Markov chains agree, and the answer is wrong with a small error. Only samples from
another proposal can tell: from CPTs tilted towards the findings, or from the exact posterior where
that is cheap, or else ordinary samples moved towards it by Gibbs steps.
"""

from contextlib import suppress
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from bnet.budget import Budget
from bnet.engine.plan import plan_for
from bnet.engine.reduce import Problem
from bnet.engine.traceback import Posterior
from bnet.errors import LimitError
from bnet.factors.factor import log
from bnet.factors.indexing import Array, Cases, flat_index
from bnet.inference.approximate.blocking import choose_blocks, update_for
from bnet.inference.approximate.forward import ForwardSampler, block_size
from bnet.inference.compile import compile_problem
from bnet.model.cpd import Tabular
from bnet.model.evidence import Evidence
from bnet.model.network import Network

_PILOT_SIZE = 2048  # of each kind
MOVE_SIZE, _SWEEPS = 256, 6
_CHEAP_COST = 20_000  # entries of factors for each variable, in an exact plan
_FLOOR = 1e-100  # an approximate message never rules a state out


class PilotSamples(NamedTuple):
    """Cases of the findings' ancestors. Each stands for a part of P(findings): its mass."""

    cases: Cases
    log_masses: Array


def tilted(
    network: Network, evidence: Evidence, rng: np.random.Generator, exponent: int = 1
) -> PilotSamples:
    """Sample from CPTs times λ^exponent. A higher one finds causes that only act together."""
    lambdas = _lambda_messages(network, evidence)
    floor = 1 / (4 + len(lambdas))  # so that a sample has a few unlikely states, not many

    def tilt(table: Array, message: Array) -> Array:
        return (1 - floor) * _shares(table * message**exponent) + floor * _shares(np.sign(table))

    proposal = Network(
        replace(network[n], cpd=Tabular(tilt(network[n].table, lambdas[n]))) for n in lambdas
    )
    cases: Cases = {}
    count = min(_PILOT_SIZE, block_size(len(proposal)))
    log_masses = ForwardSampler(proposal, lambdas, evidence).draw(cases, count, rng) - np.log(count)
    for name in lambdas:
        cells = flat_index(cases, network.dag.family(name), network.sizes, count)
        ratios = network[name].table / np.maximum(proposal[name].table, 1e-300)
        log_masses += log(ratios).take(cells)
    return PilotSamples(cases, log_masses)


def exact(
    network: Network, evidence: Evidence, rng: np.random.Generator, budget: Budget
) -> PilotSamples | None:
    reduced = compile_problem(network, (), evidence)
    if not _is_cheap(reduced.problem, causes := len(reduced.states), budget):
        return None
    posterior = Posterior.of(reduced.problem, budget, max_moves=0)
    count = min(_PILOT_SIZE, block_size(causes))
    log_mass = posterior.log_total + reduced.log_constant - np.log(count)
    cases = reduced.restored(posterior.draw(count, rng), count)
    return PilotSamples(cases, np.full(count, log_mass))


def _is_cheap(problem: Problem, variables: int, budget: Budget) -> bool:
    plan = plan_for(problem, max_moves=0)
    return plan.entries <= _CHEAP_COST * variables and plan.memory(True) <= budget.max_memory // 4


def move(
    network: Network, evidence: Evidence, cases: Cases, rng: np.random.Generator, budget: Budget
) -> Cases:
    """Redraw each cheap part of some cases exactly, and the other parts by a few Gibbs sweeps."""
    reduced = compile_problem(network, (), evidence)
    sizes = reduced.problem.sizes
    state = {name: np.searchsorted(reduced.states[name][:-1], cases[name]) for name in sizes}
    moved: Cases = dict(state)
    for part in reduced.problem.parts():
        if _is_cheap(part, len(part.sizes), budget):
            moved |= Posterior.of(part, budget, max_moves=0).draw(MOVE_SIZE, rng)
            continue
        with suppress(LimitError):  # zeros tie too much together
            blocks = choose_blocks(part, MOVE_SIZE, budget.max_memory)
            updates = [update_for(block, budget) for block in blocks]
            for update in updates * _SWEEPS:
                update(moved, rng)
    return reduced.restored(moved, MOVE_SIZE)


def _lambda_messages(network: Network, evidence: Evidence) -> dict[str, Array]:
    """Approximate how likely each state makes the findings below it (Yuan and Druzdzel, 2003).

    These are Pearl's λ, from one pass down and one up, as if parents were independent.
    """
    order = sorted(network.dag.ancestors(evidence), key=network.dag.rank.__getitem__)
    beliefs: dict[str, Array] = {}
    rows: dict[str, Array] = {}  # how likely each row is, with an axis for each parent
    for name in order:
        parents = network.factor(name).scope[:-1]
        rows[name] = reduce(np.multiply.outer, map(beliefs.__getitem__, parents), np.ones(()))
        prior = rows[name].ravel() @ network[name].table
        beliefs[name] = _normalised(prior * evidence.get(name, 1))
    lambdas = {name: np.ones(network.sizes[name]) for name in order}
    for name in reversed(order):
        scope, table = network.factor(name).scope, network.factor(name).data
        joint = table @ (lambdas[name] * evidence.get(name, 1)) * rows[name]
        for axis, parent in enumerate(scope[:-1]):
            marginal = joint.swapaxes(0, axis).reshape(joint.shape[axis], -1).sum(axis=1)
            lambdas[parent] = _normalised(lambdas[parent] * marginal / beliefs[parent])
    return lambdas


def _normalised(weights: Array) -> Array:
    return np.maximum(weights / (sum(weights.tolist()) or 1), _FLOOR)


def _shares(table: Array) -> Array:
    return np.asarray(table / table.sum(axis=1, keepdims=True))
