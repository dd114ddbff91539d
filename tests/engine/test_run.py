"""Whatever runs on the engine keeps to a memory cap, and gives the same result under it."""

import numpy as np
import pytest

import bnet
from bnet import Budget, Engine, Network, Variable
from bnet.engine import sweep


def hidden_markov_model(steps, states):
    """A network, findings for it, and the arrays that they come to."""
    rng, names = np.random.default_rng(0), [f"s{state}" for state in range(states)]
    transition, emission = rng.dirichlet(np.ones(states), states), rng.dirichlet([1, 1], states)
    variables = [Variable("H0", names, (), transition[:1])]
    variables += (Variable(f"H{t}", names, [f"H{t - 1}"], transition) for t in range(1, steps))
    variables += (Variable(f"O{t}", ["a", "b"], [f"H{t}"], emission) for t in range(steps))
    seen = rng.integers(2, size=steps)
    evidence = {f"O{t}": "ab"[state] for t, state in enumerate(seen)}
    return Network(variables), evidence, np.log(transition), np.log(emission.T[seen])


@pytest.fixture
def tapes(monkeypatch):
    """The bytes of every tape that is recorded, apart from the network's own tables."""
    sizes, advance = [0], sweep._advance

    def watched(plan, live, steps, semiring, tape=None):
        live = advance(plan, live, steps, semiring, tape)
        taped = zip(plan.steps[steps.start : steps.stop], tape or (), strict=False)
        operands = [pair for step, arrays in taped for pair in zip(step[:2], arrays, strict=True)]
        sizes.append(sum(array.nbytes for factor, array in operands if factor >= plan.inputs))
        return live

    monkeypatch.setattr(sweep, "_advance", watched)
    return sizes


def test_map_on_a_long_chain_is_viterbi_within_200_kb(tapes):
    network, evidence, transition, emissions = hidden_markov_model(1000, 30)
    best = transition[0] + emissions[0]
    for emission in emissions[1:]:
        best = (best[:, None] + transition).max(axis=0) + emission
    [found] = bnet.most_probable(network, "*", evidence, engine=Engine(Budget(200_000))).results
    path = [int(state[1:]) for state in found.assignment.values()]
    score = transition[[0, *path[:-1]], path].sum() + emissions[range(1000), path].sum()
    assert score == pytest.approx(best.max(), abs=1e-9)
    assert 0 < max(tapes) <= 200_000


def three_rows(evidence):
    return {name: [state, "", "a"] for name, state in evidence.items()}


@pytest.mark.parametrize(
    "work",
    [
        lambda net, found, cap: bnet.query(net, "*", found, engine=Engine(cap)).array(),
        lambda net, found, cap: next(iter(bnet.sample(net, 9, found, seed=1, engine=Engine(cap))))[
            "H7"
        ],
        lambda net, found, cap: bnet.Scorer(net, "H3,H50", budget=cap)(three_rows(found))[
            "P(H3=s1)"
        ],
        lambda net, found, cap: bnet.explain(net, "H5=s1", found, engine=Engine(cap)).conflict,
    ],
    ids=["query", "sample", "predict", "explain"],
)
def test_checkpoints_change_no_result(work, tapes):
    network, evidence, _, _ = hidden_markov_model(400, 12)
    found = work(network, evidence, Budget(40_000))
    assert 0 < max(tapes) <= 40_000
    np.testing.assert_allclose(found, work(network, evidence, Budget()), 1e-9)
    assert max(tapes) > 40_000


def test_structural_em_fills_missing_values_under_a_cap():
    cases = bnet.sample(bnet.load("rain"), 12, missing=0.5, seed=1)
    learned = bnet.learn(cases, bnet.Search("chow-liu"), em=bnet.Em(0, budget=Budget(2000)))
    assert len(learned.network.dag.arcs) == 4
