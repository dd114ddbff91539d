"""The search for small junction trees, against the trees themselves and against all orders."""

from itertools import count, permutations
from random import Random

import numpy as np
import pytest

from bnet.graph.annealing import EliminationTree
from bnet.graph.junction_tree import optimize_order, tree_from_order
from bnet.graph.triangulation import find_order, interaction_graph
from tests import oracle


@pytest.fixture(autouse=True)
def _counted_clock(monkeypatch):
    """A second passes whenever the search looks, so that no test depends on the machine."""
    monkeypatch.setattr("bnet.graph.junction_tree.monotonic", count().__next__)


def size(network, order):
    return tree_from_order(network.dag, network.sizes, order).total_size


def families(network):
    return [network.dag.family(name) for name in network.variables]


def numbered(network):
    names = list(network.variables)
    return interaction_graph(families(network), names), [*network.sizes.values()], range(len(names))


@pytest.mark.parametrize("seed", range(30))
def test_rotations_keep_count_of_the_junction_tree(seed):
    network = oracle.random_network(np.random.default_rng(seed), 25, most_states=5)
    names, late = list(network.variables), range(25 - seed % 5, 25)
    tree = EliminationTree(*numbered(network), late)
    assert tree.best_size == size(network, names)
    for _ in tree.cool(3000, Random(seed)):
        order = tree.best_order
        assert tree.best_size == size(network, [names[v] for v in order]) <= size(network, names)
        assert sorted(order[25 - len(late) :]) == list(late)


@pytest.mark.parametrize("seed", range(5))
def test_the_best_of_all_orders_is_found(seed):
    network = oracle.grid(3)
    sizes = dict(zip(network.variables, Random(seed).choices(range(2, 9), k=9), strict=True))
    corners, rest = ["X2_2", "X0_0"], [n for n in sizes if n not in ("X2_2", "X0_0", "X1_1")]
    totals = [
        tree_from_order(network.dag, sizes, [*corners, *o, "X1_1"]).total_size
        for o in permutations(rest)
    ]
    order = optimize_order(families(network), sizes, ["X1_1", *rest, *corners], 20)
    assert tree_from_order(network.dag, sizes, order).total_size == min(totals)


def test_annealing_beats_the_greedy_rules_and_repeats_itself():
    network = oracle.grid(10)
    greedy = find_order(families(network), network.sizes, heuristic="min-fill")
    order = optimize_order(families(network), network.sizes, greedy, 100)
    assert size(network, order) < 0.8 * size(network, greedy)
    first, again = (find_order(families(network), network.sizes, effort=1000) for _ in range(2))
    assert first == again != greedy


@pytest.mark.parametrize("network", [oracle.star(3000), oracle.chain(3000)])
def test_a_network_that_needs_no_fill_in_needs_no_search(network):
    told = []
    order = optimize_order(
        families(network), network.sizes, list(network.variables), 9, lambda *a: told.append(a)
    )
    assert (size(network, order), told) == (4 * (len(network) - 1), [(9, 9)])


def test_only_the_end_of_a_very_long_order_is_searched(monkeypatch):
    monkeypatch.setattr("bnet.graph.junction_tree.MOST_SEARCHED", 20)
    network = oracle.grid(6)
    start = list(network.variables)
    order = optimize_order(families(network), network.sizes, start, 10)
    assert sorted(order) == start
    assert size(network, order) < size(network, start)
