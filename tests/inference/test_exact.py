"""The exact engine against the brute-force joint table, and at the edges of floating point."""

import math

import numpy as np
import pytest

import bnet
from bnet import Budget, Engine, ImpossibleError, LimitError, Network, Variable
from bnet.engine.cost import fit
from bnet.engine.plan import plan_for
from bnet.inference.batch import Batch
from bnet.inference.compile import compile_problem
from tests import oracle


@pytest.mark.parametrize("memory", [2**30, 1200], ids=["roomy", "cutset"])
def test_engine_equals_the_joint_table(memory):
    engine = Engine(Budget(memory))
    impossible = 0
    for seed in range(200):
        rng = np.random.default_rng(seed)
        network = oracle.random_network(rng, int(rng.integers(1, 8)))
        evidence = oracle.random_evidence(rng, network)
        table = oracle.joint_table(network, evidence)
        targets = rng.permutation(list(network.variables))[: rng.integers(4)].tolist()
        joint = engine.joint(network, targets, evidence)
        np.testing.assert_allclose(joint.values, oracle.marginal(network, table, targets), 1e-10)
        for asked in (targets, list(network.variables)):
            if not table.any():
                impossible += 1
                with pytest.raises(ImpossibleError):
                    engine.marginals(network, asked, evidence)
                continue
            found = engine.marginals(network, asked, evidence)
            assert list(found) == asked
            for name in asked:
                expected = oracle.marginal(network, table, [name]) / table.sum()
                np.testing.assert_allclose(found[name], expected, 1e-10)
    assert impossible > 10


def test_tiny_weights_change_nothing_but_the_total():
    """Weights of 1e-200 force every step through logarithms."""
    for seed in range(40):
        rng = np.random.default_rng(seed)
        network = oracle.random_network(rng, 25, most_states=4)
        plain = {name: rng.random(size) for name, size in network.sizes.items()}
        tiny = {name: weights * 1e-200 for name, weights in plain.items()}
        expected, found = (Engine().marginals(network, list(plain), e) for e in (plain, tiny))
        for name in plain:
            np.testing.assert_allclose(found[name], expected[name], 1e-9)
        totals = [Engine().joint(network, [], e).log_total for e in (plain, tiny)]
        assert totals[1] - totals[0] == pytest.approx(25 * math.log(1e-200))


def test_findings_that_favour_one_state_by_1e400_and_then_the_other():
    witnesses = [oracle.binary(f"For{i}", ["H"], 0.5, 0.5e-10) for i in range(40)]
    witnesses += [oracle.binary(f"Against{i}", ["H"], 0.5e-10, 0.5) for i in range(40)]
    network = Network([oracle.binary("H", (), 0.3), oracle.binary("Echo", ["H"], 1, 0), *witnesses])
    evidence = {witness.name: "yes" for witness in witnesses}
    for question in ("Echo", "*"):
        assert bnet.query(network, question, evidence).marginals["Echo"]["yes"] == pytest.approx(
            0.3
        )
    event = bnet.query(network, ", ".join(f"{name}=yes" for name in evidence))
    assert (event.probability, event.log10) == (0, pytest.approx(80 * math.log10(0.5) - 400))


def test_a_posterior_below_the_smallest_float_is_not_called_impossible():
    evidence = {f"X{i}": "yes" for i in range(40)}
    network = oracle.star(41, 0.5, 0.5e-10)
    assert 0 < bnet.query(network, "*", evidence).marginals["Hub"]["no"] < 1e-300
    assert bnet.query(network, "-hub", evidence).log10 == pytest.approx(-400)


def test_a_long_chain_needs_no_recursion():
    marginals = bnet.query(oracle.chain(5000), "* | X0=yes").marginals
    assert marginals["X4999"]["yes"] == pytest.approx(2 / 3)


def test_more_parents_than_numpy_has_axes():
    constants = [Variable(f"K{i}", ("only",), (), np.ones((1, 1))) for i in range(70)]
    network = Network([*constants, oracle.binary("Y", [each.name for each in constants], 0.3)])
    assert bnet.query(network, "*").marginals["Y"]["yes"] == pytest.approx(0.3)


def test_a_memory_cap_conditions_and_reports_progress():
    network, ticks = oracle.grid(9), []
    capped = Engine(Budget(60_000, lambda done, total: ticks.append((done, total))))
    plan = plan_for(compile_problem(network, network.variables, {}).problem)
    assert fit(plan, capped.budget, backward=True).cutset
    expected = bnet.query(network, "* | X8_8=yes").marginals
    for name, marginal in bnet.query(network, "* | X8_8=yes", engine=capped).marginals.items():
        assert marginal == pytest.approx(expected[name], abs=1e-12)
    assert ticks[-1][0] == ticks[-1][1] > 1


def test_a_hopeless_plan_is_refused_with_its_cost():
    with pytest.raises(LimitError, match=r"multiplications.*--method lw"):
        bnet.query(oracle.grid(45), "X44_44")


@pytest.mark.parametrize("scale", [1, 1e-200])
def test_a_batch_equals_its_cases_one_by_one(scale):
    for seed in range(40):
        rng = np.random.default_rng(seed)
        network = oracle.random_network(rng, 7)
        cases = [
            {n: w * scale for n, w in oracle.random_evidence(rng, network).items()}
            for _ in range(40)
        ]
        targets = list(network.variables)[: seed % 4]
        weights = {
            name: np.array([case.get(name, np.ones(size)) for case in cases]).T
            for name, size in network.sizes.items()
        }
        found = Batch(network, targets, list(weights), Budget()).solve(weights, len(cases))
        for number in range(0, 40, 5):
            total = Engine().joint(network, [], cases[number]).log_total
            assert found.log_evidence[number] == pytest.approx(total)
            for name in targets:
                expected = Engine().joint(network, [name], cases[number]).normalised().values
                np.testing.assert_allclose(found.marginals[name][:, number], expected, 1e-9)


def test_barren_symptoms_do_not_tie_their_diseases_together():
    """One plan for all these marginals would need a table over some fifty diseases."""
    rng = np.random.default_rng(0)
    diseases = [oracle.binary(f"D{i}", (), rng.random()) for i in range(60)]
    causes = ([f"D{i}" for i in rng.permutation(60)[:4]] for _ in range(200))
    symptoms = [oracle.binary(f"S{i}", each, *rng.random(16)) for i, each in enumerate(causes)]
    network, evidence = Network(diseases + symptoms), {"S0": "yes", "S1": "no"}
    found = bnet.query(network, "*", evidence).marginals
    assert len(found) == 258
    for name in list(found)[::7]:
        assert found[name] == pytest.approx(bnet.query(network, name, evidence).marginals[name])


def test_a_network_of_real_size_agrees_with_forward_backward():
    """Ten chains of a hundred links, each variable tied to the next chain by a parent of no effect.

    The engine sees a grid of treewidth 10. The oracle can treat each chain on its own.
    """
    rng, states, variables, evidence, expected = np.random.default_rng(0), "ab", [], {}, {}
    for chain in range(10):
        links, weights = rng.dirichlet([1, 1], (100, 2)), rng.random((100, 2))
        for i, link in enumerate(links):
            parents = [f"X{c}_{j}" for c, j in [(chain - 1, i), (chain, i - 1)] if min(c, j) >= 0]
            table = np.tile(link if i else link[:1], (2 if chain else 1, 1))
            variables.append(Variable(f"X{chain}_{i}", list(states), parents, table))
            evidence[f"X{chain}_{i}"] = weights[i]
        forward, backward = [links[0, 0] * weights[0]], [np.ones(2)]
        for i in range(1, 100):
            forward.append(forward[-1] @ links[i] * weights[i])
            backward.insert(0, links[-i] @ (weights[-i] * backward[0]))
        for i, joint in enumerate(np.multiply(forward, backward)):
            expected[f"X{chain}_{i}"] = joint / joint.sum()
    answer = bnet.query(Network(variables), "*", evidence)
    for name, marginal in expected.items():
        np.testing.assert_allclose(answer[name], marginal, 1e-9)
