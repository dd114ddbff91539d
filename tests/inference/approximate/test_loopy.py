"""Loopy belief propagation reaches the fixed point of Pearl's equations, and says what it is."""

import math

import numpy as np
import pytest

import bnet
from bnet import ImpossibleError, Network
from bnet.inference.approximate import loopy_bp
from bnet.inference.approximate.loopy import loopy
from bnet.inference.approximate.loopy_bp import FactorGraph
from tests import oracle
from tests.inference.textbook.test_methods import QUESTIONS, figures, random_problem
from tests.oracle import binary


def by_definition(network, evidence, rounds=40):
    """The sum-product equations, one entry at a time. None if they rule out every state."""
    tensors = {n: (network.factor(n).scope, network.factor(n).data) for n in network.variables}
    sent = {(t, v): np.ones(network.sizes[v]) for t, (scope, _) in tensors.items() for v in scope}

    def heard(variable, but=None):
        others = (message for (t, v), message in sent.items() if v == variable and t != but)
        return math.prod(others, start=evidence.get(variable, np.ones(network.sizes[variable])))

    for _ in range(rounds):
        for table, variable in sent:
            scope, values = tensors[table]
            operands = [(heard(v, table), [i]) for i, v in enumerate(scope) if v != variable]
            axes = [*range(len(scope))]
            message = np.einsum(values, axes, *sum(operands, ()), [scope.index(variable)])
            sent[table, variable] = message / (message.sum() or 1)
    beliefs = {name: heard(name) for name in tensors}
    return {n: b / b.sum() for n, b in beliefs.items()} if all(map(any, beliefs.values())) else None


def flooded(network, evidence):
    graph = FactorGraph(network, [*network.variables], evidence)
    *_, last = graph.rounds()
    assert last.change < loopy_bp.TOLERANCE
    return {name: graph.belief(name) for name in network.variables}


def test_loopy_bp_is_exact_on_polytrees():
    for seed in range(40):
        _, network, evidence = random_problem("polytree", seed)
        table = oracle.joint_table(network, evidence)
        if not table.any():
            with pytest.raises(ImpossibleError):
                flooded(network, evidence)
            continue
        for name, belief in flooded(network, evidence).items():
            assert belief == pytest.approx(oracle.marginal(network, table, [name]) / table.sum())


def test_loopy_bp_reaches_the_fixed_point_with_loops():
    compared = 0
    for seed in range(15):
        _, network, evidence = random_problem("loopy", seed)
        if not network.dag.is_polytree() and (expected := by_definition(network, evidence)):
            compared += 1
            for name, belief in flooded(network, evidence).items():
                assert belief == pytest.approx(expected[name], abs=1e-4)
    assert compared > 5


@pytest.mark.parametrize("question", [each for each in QUESTIONS if "belief" not in each])
def test_every_kind_of_question_is_exact_on_a_polytree(question):
    network = bnet.load("burglary")
    result = loopy(network, question)
    assert (result.converged, result.diagnostics.loops) == (True, False)
    assert figures(result) == pytest.approx(figures(bnet.query(network, question)), 1e-9)


def test_a_long_chain_is_exact_too():
    links = (binary(f"X{i}", [f"X{i - 1}"], 0.9999, 0.0001) for i in range(1, 1200))
    network = Network([binary("X0", (), 0.5), *links])
    expected = bnet.query(network, "x0 | x1199").probability
    assert loopy(network, "x0 | x1199").probability == pytest.approx(expected, 1e-9)


def test_an_event_agrees_with_its_marginal_and_a_table_sums_to_1():
    asia = bnet.load("asia")
    marginal = loopy(asia, "C | d").marginals["C"]["yes"]
    assert loopy(asia, "c | d").probability == pytest.approx(marginal)
    rows = loopy(asia, "A, C | d").rows
    assert sum(row.probability for row in rows) == pytest.approx(1)
    assert rows[2].probability == 0  # cancer without an abnormality


def test_damping_settles_an_oscillation(monkeypatch):
    """Four causes of the same effects each take all the blame, then each leave it to the others."""
    causes = [binary(f"C{i}", (), 0.01) for i in range(4)]
    names = [each.name for each in causes]
    effects = [binary(f"E{i}", names, *[0.99] * 15, 1e-4) for i in range(6)]
    network, question = Network([*causes, *effects]), "C0 | e0, e1, e2, e3, e4, e5"
    result = loopy(network, question, steps=True)
    assert (result.converged, result.steps[1].damping, result.steps[-1].damping > 0) == (
        True,
        0,
        True,
    )
    monkeypatch.setattr(loopy_bp, "DAMPING", (0.0,))
    assert not loopy(network, question).converged


def test_extrapolation_settles_what_damping_cannot(monkeypatch):
    rng = np.random.default_rng(28)
    causes = [binary(f"C{i}", (), 0.1) for i in range(4)]
    names = [each.name for each in causes]
    effects = [
        binary(f"E{i}", rng.permutation(names)[:3].tolist(), *rng.beta(0.2, 0.2, 8).clip(1e-4, 1))
        for i in range(8)
    ]
    network, question = Network([*causes, *effects]), "C0 | e0, e1, e2, e3, e4, e5, e6, e7"
    assert loopy(network, question).converged
    monkeypatch.setattr(loopy_bp, "_LAST_EXTRAPOLATION", 0)
    assert not loopy(network, question).converged


def test_it_says_what_it_is(cli, monkeypatch):
    command = "query", "asia", "C | d", "--method", "loopy"
    record = cli(*command, "--format", "json").json
    assert (record["method"], record["exact"], record["converged"]) == ("loopy", False, True)
    assert "no error bound" in " ".join(cli(*command).out.split())
    assert cli(*command, "--format", "csv").out.splitlines()[1].endswith(",false,true")
    monkeypatch.setattr(loopy_bp, "MOST_ROUNDS", 3)
    outcome = cli(*command, "--format", "json")
    assert (outcome.json["converged"], outcome.json["rounds"]) == (False, 3)
    assert "did not converge" in outcome.err


@pytest.mark.parametrize("net", ["asia", "burglary"])
def test_it_keeps_to_the_memory_cap(cli, net):
    outcome = cli("query", net, "*", "--method", "loopy", "--max-memory", "100")
    assert (outcome.code, "the cap is 100 bytes" in outcome.err) == (4, True)


@pytest.mark.parametrize(
    ("question", "code", "words"),
    [
        ("C | belief(D, yes=0.5, no=0.5)", 2, "cannot take belief(D"),
        ("C | t, -a, d", 3, "T=yes, A=no"),
        ("c | t, -a, d", 3, "T=yes, A=no"),
    ],
)
def test_refusals(cli, question, code, words):
    outcome = cli("query", "asia", question, "--method", "loopy")
    assert (outcome.code, words in outcome.err) == (code, True)
