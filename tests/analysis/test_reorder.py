"""Rebuilding a network in another order: the same joint table, with no parent to spare."""

import numpy as np
import pytest

import bnet
from bnet import Network, Variable
from bnet.analysis.reorder import reorder
from bnet.formats import dumps
from bnet.graph.dseparation import open_path
from bnet.graph.imap import minimal_parents
from tests import oracle


def assert_same_distribution(old, new):
    expected = oracle.marginal(old, oracle.joint_table(old), list(new.variables))
    np.testing.assert_allclose(oracle.joint_table(new), expected, rtol=1e-12)


@pytest.mark.parametrize("seed", range(60))
def test_parents_are_the_predecessors_that_the_others_do_not_separate(seed):
    rng = np.random.default_rng(seed)
    network = oracle.random_network(rng, 14, most_parents=2)
    dag, order = network.dag, list(network.variables)
    found = dict(minimal_parents(dag, order))
    for place, name in enumerate(order):
        earlier = order[:place]
        assert found[name] == [p for p in earlier if open_path(dag, [name], [p], {*earlier} - {p})]
        assert not open_path(dag, [name], {*earlier} - {*found[name]}, found[name])


@pytest.mark.parametrize("seed", range(40))
def test_the_joint_table_is_kept_and_impossible_rows_are_uniform(seed, monkeypatch):
    monkeypatch.setattr("bnet.engine.cost._PER_FACTOR", seed % 2)  # both ways to the tables
    old = oracle.random_network(np.random.default_rng(seed), 6, zeros=0.4)
    result = reorder(old, list(old.variables))
    assert list(result.network.variables) == list(old.variables)
    assert_same_distribution(old, result.network)
    table = oracle.joint_table(old)
    for new in result.network:
        if new is not old[new.name]:
            zero = oracle.marginal(old, table, new.parents).ravel() == 0
            listed = result.uniform_rows.get(new.name, [])
            assert [setting in listed for setting in old.settings(new.parents)] == zero.tolist()
            np.testing.assert_allclose(new.table[zero], 1 / len(new.states))


def test_the_textbook_orders(cli, tmp_path):
    same = cli("reorder", "burglary", "--order", "T,R,A,L,N", "--format", "json").json
    assert same["after"] == same["before"]
    assert (same["after"]["arcs"], same["after"]["free_parameters"]) == (4, 10)
    path = tmp_path / "new.bif"
    shown = cli("reorder", "burglary", "--order", "L,N,A,T,R", "-o", path).out
    assert "4 → 7" in shown
    assert "10 → 15" in shown
    new = bnet.load(path)
    assert {a + b for a, b in new.dag.arcs} == {"LN", "LA", "NA", "NT", "AT", "AR", "TR"}
    assert_same_distribution(bnet.load("burglary"), new)


def test_a_partial_order_from_a_file_to_standard_output(cli, write):
    new = bnet.loads(cli("reorder", "icy", "--order", f"@{write('h', 'order')}", "-o", "-").out)
    assert new.dag.parents == {"H": (), "E": ("H",), "W": ("E",)}


def test_impossible_rows_are_listed(cli):
    assert "P(C | A=no, T=yes)" in cli("reorder", "asia", "--order", "A,T,C").out


def test_a_long_chain_turns_round():
    old = oracle.chain(3000)
    new = reorder(old, list(old.variables)[::-1]).network
    assert new["X1500"].parents == ("X1501",)
    np.testing.assert_allclose(new["X1500"].table, old["X1500"].table)  # it has settled by then


def test_parents_too_improbable_for_a_float_are_not_impossible():
    rare = [oracle.binary("A", (), 1e-200), oracle.binary("B", "A", 1e-200, 0)]
    result = reorder(Network(rare), ["B", "A"])
    assert (result.network["A"].table[0].tolist(), result.uniform_rows) == ([1, 0], {})


def test_parents_with_one_state_need_no_axes():
    leaves = [Variable(f"X{i}", ("on",), ("Hub",), np.ones((2, 1))) for i in range(70)]
    old = Network([*leaves, oracle.binary("Hub", (), 0.3)])
    hub = reorder(old, list(old.variables)).network["Hub"]
    assert (len(hub.parents), hub.table.tolist()) == (70, [pytest.approx([0.3, 0.7])])


def test_refusals_leave_no_file(cli, write, tmp_path):
    star, out = write(dumps(oracle.star(40))), tmp_path / "out.bif"
    for order, code, words in [
        ("X1,x1", 2, "lists X1 twice"),
        ("Hob", 2, "did you mean Hub"),
        (",".join(f"X{i}" for i in range(40)), 4, "Hub needs 40 parents"),
    ]:
        outcome = cli("reorder", star, "--order", order, "-o", out)
        assert (outcome.code, words in outcome.err, out.exists()) == (code, True, False)
