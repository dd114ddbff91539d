"""Scouts: cases that look for the rare causes of the findings.

A cause of one in a million can explain the findings and never be drawn. Likelihood weights then
look even, or Markov chains agree, and the answer is wrong with a small error. Only samples of
another kind can tell. Bold scouts come from tables that lean towards the findings, and in which
nothing is rare. Exact scouts come from the posterior itself, where that is cheap. Where it is
not, ordinary samples are moved towards it, a part or a block at a time.
"""

from contextlib import suppress
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from bnet.errors import LimitError
from bnet.factor import Array, log
from bnet.inference.engine.budget import Budget
from bnet.inference.engine.plan import plan_for
from bnet.inference.engine.shrink import Problem, shrink
from bnet.inference.engine.traceback import Posterior
from bnet.inference.method import Evidence
from bnet.inference.sampling.blocks import choose_blocks
from bnet.inference.sampling.cases import restored
from bnet.inference.sampling.forward import Cases, Forward, block_size, entries
from bnet.inference.sampling.updates import update_for
from bnet.network import Network

_SCOUTS = 2048  # of each kind
MOVED, _SWEEPS = 256, 6
_CHEAP = 20_000  # entries of tables for each variable, in an exact plan
_FAINT = 1e-100  # a guess never rules a state out


class Scouts(NamedTuple):
    """Cases of the findings' ancestors. Each stands for a part of P(findings): its mass."""

    cases: Cases
    log_masses: Array


def bold_scouts(
    network: Network, evidence: Evidence, rng: np.random.Generator, zeal: int = 1
) -> Scouts:
    """More `zeal` leans further, and so meets many causes that only act together."""
    pulls = _pulls(network, evidence)
    floor = 1 / (4 + len(pulls))  # so that a scout takes a few unlikely turns, and not all

    def leaning(table: Array, pull: Array) -> Array:
        return (1 - floor) * _shares(table * pull**zeal) + floor * _shares(np.sign(table))

    bold = Network(replace(network[n], table=leaning(network[n].table, pulls[n])) for n in pulls)
    cases: Cases = {}
    count = min(_SCOUTS, block_size(len(bold)))
    log_masses = Forward(bold, pulls, evidence).draw(cases, count, rng) - np.log(count)
    for name in pulls:
        cells = entries(cases, network.dag.family(name), network.sizes, count)
        log_masses += log(network[name].table / np.maximum(bold[name].table, 1e-300)).take(cells)
    return Scouts(cases, log_masses)


def exact_scouts(
    network: Network, evidence: Evidence, rng: np.random.Generator, budget: Budget
) -> Scouts | None:
    shrunk = shrink(network, (), evidence)
    if not _is_cheap(shrunk.problem, causes := len(shrunk.states), budget):
        return None
    posterior = Posterior(shrunk.problem, budget, patience=0)
    count = min(_SCOUTS, block_size(causes))
    log_mass = posterior.log_total + shrunk.log_constant - np.log(count)
    return Scouts(restored(shrunk, posterior.draw(count, rng), count), np.full(count, log_mass))


def _is_cheap(problem: Problem, variables: int, budget: Budget) -> bool:
    plan = plan_for(problem, patience=0)
    return plan.entries <= _CHEAP * variables and plan.memory(True) <= budget.max_memory // 4


def move(
    network: Network, evidence: Evidence, cases: Cases, rng: np.random.Generator, budget: Budget
) -> Cases:
    """Redraw each cheap part of some cases exactly, and the other parts by a few Gibbs sweeps."""
    shrunk = shrink(network, (), evidence)
    sizes = shrunk.problem.sizes
    state = {name: np.searchsorted(shrunk.states[name][:-1], cases[name]) for name in sizes}
    moved: Cases = dict(state)
    for part in shrunk.problem.parts():
        if _is_cheap(part, len(part.sizes), budget):
            moved |= Posterior(part, budget, patience=0).draw(MOVED, rng)
            continue
        with suppress(LimitError):  # zeros tie too much together
            blocks = choose_blocks(part, MOVED, budget.max_memory)
            updates = [update_for(block, sizes) for block in blocks]
            for update in updates * _SWEEPS:
                update(moved, rng)
    return restored(shrunk, moved, MOVED)


def _pulls(network: Network, evidence: Evidence) -> dict[str, Array]:
    """Roughly how likely each state makes the findings below it (Yuan and Druzdzel, 2003).

    These are Pearl's λ, from one pass down and one up, as if parents were independent.
    """
    order = sorted(network.dag.ancestors(evidence), key=network.dag.rank.__getitem__)
    beliefs: dict[str, Array] = {}
    rows: dict[str, Array] = {}  # how likely each row is, with an axis for each parent
    for name in order:
        parents = network.tensor(name)[0][:-1]
        rows[name] = reduce(np.multiply.outer, map(beliefs.__getitem__, parents), np.ones(()))
        beliefs[name] = _guess(rows[name].ravel() @ network[name].table * evidence.get(name, 1))
    pulls = {name: np.ones(network.sizes[name]) for name in order}
    for name in reversed(order):
        scope, table = network.tensor(name)
        joint = table @ (pulls[name] * evidence.get(name, 1)) * rows[name]
        for axis, parent in enumerate(scope[:-1]):
            marginal = joint.swapaxes(0, axis).reshape(joint.shape[axis], -1).sum(axis=1)
            pulls[parent] = _guess(pulls[parent] * marginal / beliefs[parent])
    return pulls


def _guess(weights: Array) -> Array:
    return np.maximum(weights / (sum(weights.tolist()) or 1), _FAINT)


def _shares(table: Array) -> Array:
    return np.asarray(table / table.sum(axis=1, keepdims=True))
