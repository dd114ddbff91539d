"""Exact draws from the posterior, against the joint table."""

import numpy as np
import pytest

from bnet.budget import Budget
from bnet.engine import traceback
from bnet.engine.plan import make_plan
from bnet.engine.traceback import Posterior
from bnet.errors import ImpossibleError
from bnet.factors.factor import CASES, Factor
from bnet.inference.compile import compile_problem
from tests import oracle

DRAWS = 20_000


def assert_draws_follow_the_joint_table(network, evidence, budget, rng):
    expected = oracle.joint_table(network, evidence)
    try:
        reduced = compile_problem(network, network.variables, evidence)
        drawn = Posterior.of(reduced.problem, budget).draw(DRAWS, rng)
    except ImpossibleError:
        assert not expected.any()
        return
    expected *= DRAWS / expected.sum()
    states = [np.take(reduced.states[n], drawn.get(n, [0] * DRAWS)) for n in network.variables]
    found = np.zeros_like(expected)
    np.add.at(found, tuple(states), 1)
    assert not found[expected == 0].any()
    assert (abs(found - expected) < 5 * np.sqrt(expected) + 4).all()


@pytest.mark.parametrize("seed", range(25))
def test_draws_follow_the_joint_table(seed, monkeypatch):
    if seed % 2:
        monkeypatch.setattr(traceback, "_BLOCK", 8)
    rng = np.random.default_rng(seed)
    network = oracle.random_network(rng, 6, most_states=4)
    assert_draws_follow_the_joint_table(
        network, oracle.random_evidence(rng, network), Budget(), rng
    )


def test_draws_stay_exact_under_a_memory_cap():
    pieces = []
    budget = Budget(500, lambda _, total: pieces.append(total))
    assert_draws_follow_the_joint_table(oracle.grid(3), {}, budget, np.random.default_rng(0))
    assert pieces[0] > 1


@pytest.mark.parametrize("memory", [2**30, 300])
def test_each_case_has_a_draw_of_its_own(memory):
    wanted = np.arange(5) % 3
    factors = [Factor(("A", "B"), np.eye(3)), Factor(("B", CASES), np.eye(3)[:, wanted])]
    plan = make_plan([each.scope for each in factors], {"A": 3, "B": 3, CASES: 5}, "AB", (CASES,))
    drawn = Posterior(plan, factors, Budget(memory)).draw(5, np.random.default_rng(0))
    assert drawn["A"].tolist() == drawn["B"].tolist() == wanted.tolist()
