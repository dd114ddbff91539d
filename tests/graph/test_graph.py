"""d-separation against networkx, and the defining properties of junction trees."""

from itertools import combinations, pairwise
from random import Random

import networkx as nx
import pytest

from bnet.graph import dseparation
from bnet.graph.dag import Dag
from bnet.graph.dseparation import smallest_separator
from bnet.graph.junction_tree import junction_tree
from bnet.graph.triangulation import HEURISTICS, find_order


def random_dag(random, most=9):
    names = [f"N{i}" for i in range(random.randint(2, most))]
    density = random.uniform(0.1, 0.5)
    dag = Dag(
        {name: [p for p in names[:i] if random.random() < density] for i, name in enumerate(names)}
    )
    graph = nx.DiGraph(dag.arcs)
    graph.add_nodes_from(names)
    return dag, graph


def random_question(random, dag):
    left, right, *others = random.sample(list(dag.parents), len(dag.parents))
    sides = [left], [right], [], []
    for name in others:
        random.choices(sides, [1, 1, 3, 7])[0].append(name)
    return sides


def test_d_separation_equals_networkx():
    for seed in range(600):
        random = Random(seed)
        dag, graph = random_dag(random)
        left, right, given, _ = random_question(random, dag)
        path = dseparation.open_path(dag, left, right, given)
        assert (path is None) == nx.is_d_separator(graph, set(left), set(right), set(given))
        assert (path is None) == dseparation.d_connected(dag, left, given).isdisjoint(right)
        if path:
            assert path[0] in left
            assert path[-1] in right
            assert nx.is_simple_path(graph.to_undirected(), path)
            assert all(link.open for link in dseparation.links(dag, path, given))


def test_the_paths_listed_are_all_the_paths():
    for seed in range(100):
        dag, graph = random_dag(Random(seed), 7)
        paths, complete = dseparation.some_paths(dag, ["N0"], ["N1"], 1000)
        assert complete
        assert sorted(paths) == sorted(nx.all_simple_paths(graph.to_undirected(), "N0", "N1"))


def test_a_separator_is_smallest():
    for seed in range(400):
        random = Random(seed)
        dag, graph = random_dag(random)
        left, right, given, rest = random_question(random, dag)
        subsets = ({*given, *more} for n in range(len(rest) + 1) for more in combinations(rest, n))
        separating = [s for s in subsets if nx.is_d_separator(graph, set(left), set(right), s)]
        found = smallest_separator(dag, left, right, given)
        if separating:
            assert set(found) in separating
            assert len(found) == len(separating[0])
        else:
            assert found is None


def test_local_independences_hold():
    for seed in range(50):
        dag, graph = random_dag(Random(seed))
        for name, others in dseparation.local_independences(dag):
            assert nx.is_d_separator(graph, {name}, set(others), set(dag.parents[name]))


@pytest.mark.parametrize("heuristic", [None, *HEURISTICS])
def test_junction_trees_have_running_intersection_and_homes(heuristic):
    for seed in range(100):
        random = Random(seed)
        dag, graph = random_dag(random, 14)
        sizes = {name: random.randint(1, 9) for name in dag.parents}
        first = random.sample(list(sizes), random.randint(0, len(sizes)) * (seed % 2))
        tree = junction_tree(dag, sizes, first, heuristic)
        assert tree.order[: len(first)] == first
        cliques = [set(clique) for clique in tree.cliques]
        forest = nx.empty_graph(len(cliques))
        forest.add_edges_from(separator.between for separator in tree.separators)
        assert nx.is_forest(forest)
        assert nx.number_connected_components(forest) == len(dag.components())
        assert sorted(clique for clique, _, _ in tree.walk()) == list(forest)
        for (a, b), variables in tree.separators:
            assert set(variables) == cliques[a] & cliques[b]
        for name in sizes:
            assert nx.is_connected(forest.subgraph(i for i in forest if name in cliques[i]))
            assert set(dag.family(name)) <= cliques[tree.homes[name]]
        filled = nx.moral_graph(graph)
        assert filled.number_of_edges() == len(dag.arcs) + len(tree.moral_edges)
        filled.add_edges_from(tree.fill_ins)
        assert sorted(map(sorted, nx.find_cliques(filled))) == sorted(map(sorted, cliques))


def test_min_fill_always_takes_a_variable_with_the_least_fill():
    for seed in range(100):
        dag, graph = random_dag(Random(seed), 16)
        moral = nx.moral_graph(graph)
        sizes = dict.fromkeys(dag.parents, 2)
        for name in find_order(map(dag.family, sizes), sizes, heuristic="min-fill"):
            missing = {n: list(nx.non_edges(moral.subgraph(moral[n]))) for n in moral}
            assert len(missing[name]) == min(map(len, missing.values()))
            moral.add_edges_from(missing[name])
            moral.remove_node(name)


def test_a_cycle_is_named_along_its_arcs():
    dag = Dag({"tail": ["c"], "a": ["c", "root"], "b": ["a"], "c": ["b"], "root": []})
    cycle = dag.cycle()
    assert sorted(cycle) == ["a", "b", "c"]
    assert all(arc in dag.arcs for arc in pairwise([*cycle, cycle[0]]))
