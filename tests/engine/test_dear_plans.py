"""What is done only for dear problems, made to happen on small ones and held to the oracle."""

import math
from random import Random

import numpy as np
import pytest

import bnet
from bnet import Budget, Engine, Network, Variable
from bnet.engine import cost, run
from bnet.engine.plan import from_pairs, improved, make_plan, plan_for
from bnet.engine.reduce import Problem
from bnet.engine.simplify import simplify
from bnet.errors import ImpossibleError
from bnet.factors.factor import Factor
from bnet.graph.contraction_tree import ContractionTree
from bnet.inference import batch, schedule
from tests import oracle


def structured_factors(rng):
    """Factors of few distinct values, so that states merge, axes drop and variables follow."""
    sizes = {name: int(rng.integers(1, 5)) for name in "ABCDEF"}
    factors = []
    for _ in range(rng.integers(3, 9)):
        scope = tuple(rng.permutation([*sizes])[: rng.integers(1, 4)].tolist())
        shape = [sizes[name] for name in scope]
        data = rng.choice([0, 0.5, 0.5, 1, 1, 3], shape)
        if rng.random() < 0.3:
            data = np.eye(shape[-1])[rng.integers(shape[-1], size=shape[:-1])] * (data + 1)
        elif rng.random() < 0.5:
            data = data.take(rng.integers(shape[0], size=shape[0]), 0)
        factors.append(Factor(scope, data))
    return factors, {name: sizes[name] for factor in factors for name in factor.scope}


def product(factors, keep):
    subscripts = ",".join(["", *("".join(factor.scope) for factor in factors)])
    return np.einsum(f"{subscripts}->{''.join(keep)}", 1.0, *(factor.data for factor in factors))


def test_simplifying_keeps_the_sum_for_each_setting_of_the_protected():
    rng, before, after = np.random.default_rng(0), 0, 0
    for _ in range(400):
        factors, sizes = structured_factors(rng)
        protected = [name for name in sizes if rng.random() < 0.3]
        expected = product(factors, protected)
        try:
            problem, log_constant = simplify(factors, protected)
        except ImpossibleError:
            assert not expected.any()
            continue
        found = product(problem.factors, protected) * math.exp(log_constant)
        np.testing.assert_allclose(found, expected, rtol=1e-12)
        before += sum(factor.data.size for factor in factors)
        after += sum(factor.data.size for factor in problem.factors)
    assert after < before / 2


def test_any_annealed_tree_gives_the_same_sum():
    rng = np.random.default_rng(1)
    for seed in range(60):
        factors, sizes = structured_factors(rng)
        scopes, keep = [factor.scope for factor in factors], tuple(sizes)[-1:]
        plan = make_plan(scopes, sizes, [*sizes], keep)
        tree = ContractionTree(plan.scopes, plan.sizes, plan.pairs)
        tree.cool(200, Random(seed))
        value = run.run(from_pairs(scopes, sizes, tree.best_pairs, keep), factors, Budget()).value
        np.testing.assert_allclose(value.values, product(factors, keep), rtol=1e-12)


def test_annealing_rescues_a_poor_order():
    network = oracle.grid(7)
    order = np.random.default_rng(0).permutation([*network.variables]).tolist()
    plan = make_plan([network.dag.family(name) for name in order], network.sizes, order)
    assert improved(plan, 20_000, effort=1e6).entries < plan.entries / 10


def loci(rng):
    """Two chains with zeros in their tables, which a variable without zeros joins at each link."""

    def variable(name, parents, zeros):
        table = rng.random((2 ** len(parents), 2)) + 0.1
        table[0, 0] *= not zeros
        return Variable(name, ("a", "b"), parents, table / table.sum(axis=1, keepdims=True))

    chains = (variable(f"{x}{i}", [f"{x}{i - 1}"][:i], i > 0) for x in "XY" for i in range(3))
    return Network([*chains, *(variable(f"Z{i}", [f"X{i}", f"Y{i}"], False) for i in range(3))])


@pytest.fixture
def all_dear(monkeypatch):
    for name, value in {"_DEAR": -1, "_SLOW": -1, "_FEW_TIED": 1, "_LONG": 0}.items():
        monkeypatch.setattr(schedule, name, value)
    monkeypatch.setattr(cost, "overhead", lambda factors: 0)


@pytest.mark.parametrize("make", [oracle.random_network, loci])
def test_simplified_and_grouped_marginals_and_joints(make, all_dear):
    rng = np.random.default_rng(2)
    for _ in range(40):
        network = make(rng)
        evidence, names = oracle.random_evidence(rng, network, 0.2), [*network.variables]
        table = oracle.joint_table(network, evidence)
        joint = Engine().joint(network, names[:2], evidence)
        assert math.exp(joint.log_total) == pytest.approx(table.sum())
        if table.any():
            table /= table.sum()
            expected = oracle.marginal(network, table, names[:2])
            np.testing.assert_allclose(joint.normalised().values, expected, atol=1e-12)
            for name, found in Engine().marginals(network, names, evidence).items():
                expected = oracle.marginal(network, table, [name])
                np.testing.assert_allclose(found, expected, atol=1e-12)


def test_each_chain_of_zeros_is_a_group_where_the_whole_is_dear(all_dear, monkeypatch):
    network = loci(np.random.default_rng(0))
    monkeypatch.setattr(schedule.Group, "seconds", property(lambda group: len(group.targets) ** 3))
    monkeypatch.setattr(schedule, "_LONG", 1e9)
    groups = schedule.schedule(network, [*network.variables], {})
    assert sorted(name for group in groups for name in group.targets) == sorted(network.variables)
    assert sorted("".join({n[0] for n in group.targets} - {"Z"}) for group in groups) == ["X", "Y"]


@pytest.mark.parametrize("module", [run, batch])
def test_threads_change_no_result(module, monkeypatch):
    network, used = oracle.grid(7), []
    rows = {f"X6_{j}": np.random.default_rng(j).choice(["yes", "no", ""], 40) for j in range(7)}

    def answers():
        if module is run:
            return bnet.query(network, "X0_0", {"X6_6": "no"}, engine=Engine(Budget(2000))).array()
        return bnet.Scorer(network, "X0_0")(rows)["P(X0_0=yes)"]

    monkeypatch.setattr(batch, "_MOST_CASES", 7)
    alone, on_cores = answers(), module.on_cores
    monkeypatch.setattr(cost, "_WORTH_THREADS", 0)
    monkeypatch.setattr(cost, "threads", lambda *_: 3)
    monkeypatch.setattr(module, "on_cores", lambda *args: used.append(args[2]) or on_cores(*args))
    np.testing.assert_allclose(answers(), alone, rtol=1e-12)
    assert 3 in used


def test_a_simplified_sum_over_many_variables_does_not_overflow():
    ring = np.array([[1, 0.9], [0.9, 1]]) / 1.9
    pairs = [(f"X{i}", f"X{(i + step) % 1500}") for i in range(1500) for step in (1, 2)]
    factors = [Factor(pair, ring * 2**0.5) for pair in pairs]
    problem, log_constant = simplify(factors, ())
    simple = run.run(plan_for(problem), problem.factors, Budget())
    plain = run.run(plan_for(Problem(factors)), factors, Budget())
    assert not simple.value.in_logs
    assert simple.log_total + log_constant == pytest.approx(plain.log_total)


def test_a_sum_beyond_a_float_is_found_in_logarithms():
    factors = [Factor((f"X{i}", f"X{i + 1}"), np.ones((2, 2))) for i in range(1999)]
    found = run.run(plan_for(Problem(factors)), factors, Budget())
    assert found.log_total == pytest.approx(2000 * math.log(2))
