"""Every textbook method gives the oracle's answer, or refuses before it starts."""

import math
from itertools import combinations

import numpy as np
import pytest

import bnet
from bnet import ImpossibleError, InputError, LimitError, Network, Variable
from bnet.graph.dag import Dag
from bnet.graph.loop_cutset import find_loop, loop_cutset
from bnet.inference.methods import METHODS, methods_of
from bnet.inference.textbook.enumeration import Counted, Enumerated
from bnet.inference.textbook.method import Textbook, work
from tests import oracle
from tests.oracle import binary

methods = pytest.mark.parametrize("name", methods_of("textbook"))
PASSING = ["ve", "jtree", "polytree", "cutset"]


def random_problem(name, seed):
    rng = np.random.default_rng(seed)
    network = oracle.random_network(rng, 6, 2 if name == "polytree" else 3)
    while name == "polytree" and not network.dag.is_polytree():
        network = oracle.random_network(rng, 6, 2)
    return rng, network, oracle.random_evidence(rng, network)


@methods
def test_agrees_with_the_oracle(name):
    impossible = 0
    for seed in range(50):
        rng, network, evidence = random_problem(name, seed)
        names = [*network.variables]
        table = oracle.joint_table(network, evidence)
        method = Textbook(name, METHODS[name], order=rng.permutation(names)[: seed % 7].tolist())
        targets = rng.permutation(names)[: seed % 4].tolist()
        joint = method.joint(network, targets, evidence)
        assert joint.scope == tuple(targets)
        np.testing.assert_allclose(joint.values, oracle.marginal(network, table, targets), 1e-10)
        if not table.any():
            impossible += 1
            with pytest.raises(ImpossibleError):
                method.marginals(network, targets, evidence)
            continue
        for each, found in method.marginals(network, names, evidence).items():
            expected = oracle.marginal(network, table, [each]) / table.sum()
            np.testing.assert_allclose(found, expected, 1e-10)
    assert impossible


QUESTIONS = [
    "*",
    "* | l",
    "* | N, -l",
    "R, T | l",
    "R | L, N",
    "P(R, l, -n)",
    "r, -t | l",
    "l, n",
    "r | L",
    "R | r",
    "R | likelihood(L, yes=4, no=1), N != yes",
    "R | belief(L, yes=0.8, no=0.2), belief(N, yes=0.1, no=0.9)",
    "L, R | do(A=yes)",
    "l | do(A)",
]


def figures(answer):
    return [row.probability for row in answer.entries()]


@methods
def test_every_kind_of_question(name):
    network = bnet.load("burglary")
    for question in QUESTIONS:
        answer, steps = work(network, question, name)
        assert (answer.method, bool(steps)) == (name, True)
        assert figures(answer) == pytest.approx(figures(bnet.query(network, question)), 1e-9)


@methods
def test_impossible_findings_in_another_part_are_named(name):
    network = Network([binary("A", (), 0.5), binary("B", (), 0.5), binary("C", "B", 1, 0)])
    with pytest.raises(ImpossibleError) as error:
        work(network, "A | b, -c", name)
    assert error.value.findings == ("B=yes", "C=no")


@methods
def test_underflow(name):
    """Three findings favour one state by 1e600, and three more all but reverse that."""
    leaves = [binary(f"X{i}", "H", *[0.5, 5e-201][:: 1 if i < 3 else -1]) for i in range(6)]
    network = Network([binary("H", (), 0.3), *leaves])
    findings = ",".join(f"x{i}" for i in range(6))
    assert work(network, f"H | {findings}", name).answer.marginals["H"]["yes"] == pytest.approx(0.3)
    assert work(network, findings, name).answer.log10 == pytest.approx(6 * math.log10(0.5) - 600)


@methods
def test_one_state_variables_take_no_axis(name):
    constants = [Variable(f"K{i}", ("only",), (), np.ones((1, 1))) for i in range(70)]
    network = Network([*constants, binary("X", [each.name for each in constants], 0.3)])
    marginals = work(network, "*", name).answer.marginals
    assert (marginals["X"]["yes"], marginals["K7"]) == (pytest.approx(0.3), {"only": 1})


@pytest.mark.parametrize("name", PASSING)
@pytest.mark.parametrize("network", [oracle.chain(1100), oracle.star(1100)], ids=["chain", "star"])
def test_depth_and_width(name, network):
    question = "X0 | x1099, -x5"
    expected = bnet.query(network, question).marginals["X0"]
    assert work(network, question, name).answer.marginals["X0"] == pytest.approx(expected)


@pytest.mark.parametrize("name", [name for name in methods_of("textbook") if name != "polytree"])
def test_hopeless_work_is_refused_with_an_estimate(name):
    order = [f"X{i}_{j}" for i in range(14) for j in range(14) if (i + j) % 2]
    order += [f"X{i}_{j}" for i in range(14) for j in range(14) if not (i + j) % 2]
    with pytest.raises(LimitError, match=rf"--method {name} needs .*\d.*, or .*; its limit .* Try"):
        work(oracle.grid(14), "X13_13", name, order=order)


def test_many_cheap_passes_are_priced_together():
    with pytest.raises(LimitError, match="a pass for each of 3,000 variables, or about"):
        work(oracle.chain(3000), "*", "ve")


@methods
def test_the_memory_cap_holds(name):
    if name != "enumerate":  # which makes no table
        with pytest.raises(LimitError, match="the cap is 10 bytes"):
            work(bnet.load("icy"), "W | h", name, engine=bnet.Engine(bnet.Budget(10)))


def test_polytree_names_a_loop():
    with pytest.raises(InputError, match=r"loop B ← F → C → A → D ← B\. Try --method cutset"):
        work(bnet.load("asia"), "C", "polytree")


def test_loops_and_cutsets():
    def cut(dag, fixed):
        return Dag({n: [p for p in ps if p not in fixed] for n, ps in dag.parents.items()})

    excess = []
    for seed in range(60):
        network = oracle.random_network(np.random.default_rng(seed), 8)
        dag, sizes = network.dag, dict.fromkeys(network.variables, 2)
        loop, found = find_loop(dag), loop_cutset(dag, sizes)
        assert bool(loop) != dag.is_polytree()
        assert len(set(loop)) == len(loop) not in (1, 2)
        assert all(loop[i - 1] in dag.neighbours(each) for i, each in enumerate(loop))
        assert cut(dag, found).is_polytree()
        assert not any(cut(dag, {*found} - {each}).is_polytree() for each in found)
        subsets = (each for size in range(8) for each in combinations(sizes, size))
        excess.append(len(found) - len(next(s for s in subsets if cut(dag, s).is_polytree())))
    assert sum(excess) <= 3


def test_the_counts_are_those_of_the_tree():
    def counted(branch):
        below = [*map(counted, branch.below)]
        terms = len(branch.log_factors) + bool(below)
        return np.sum([(max(terms - 1, 0), max(len(below) - 1, 0)), *below], axis=0)

    for seed in range(30):
        rng = np.random.default_rng(seed)
        network = oracle.random_network(rng, 4)
        question = "X3"
        order = rng.permutation([*network.variables]).tolist()
        steps = {type(s): s for s in work(network, question, "enumerate", order=order).steps}
        total = sum(map(counted, steps[Enumerated].trees))
        assert tuple(total) == steps[Counted].nested
        assert sum(steps[Counted].nested) <= sum(steps[Counted].flat)
