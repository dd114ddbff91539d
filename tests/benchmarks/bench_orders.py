"""Total clique sizes: pyAgrum's tree, the default order's, and six seconds of annealing."""

import math

import pyagrum

import bnet
from bnet.graph.junction_tree import junction_tree, optimize_order, tree_from_order
from tests.benchmarks.harness import table, unpacked

SECONDS = 6
TARGETS = {
    "water": 3_028_305,
    "andes": 219_198,
    "pigs": 526_716,
    "munin1": 65_544_695,
    "munin2": 2_543_567,
    "munin4": 9_467_788,
}


def _peer(name):
    network = pyagrum.loadBN(str(unpacked(name)))
    tree = pyagrum.JunctionTreeGenerator().junctionTree(network)
    cliques = map(tree.clique, tree.nodes())
    return sum(math.prod(network.variable(v).domainSize() for v in clique) for clique in cliques)


def _row(name):
    network = bnet.load(unpacked(name))
    dag, sizes = network.dag, network.sizes
    default = junction_tree(dag, sizes)
    order = optimize_order(map(dag.family, sizes), sizes, default.order, SECONDS)
    assert sorted(order) == sorted(sizes)
    size = tree_from_order(dag, sizes, order).total_size
    return name, _peer(name), default.total_size, size, TARGETS[name], size / TARGETS[name]


def run():
    header = ["network", "pyAgrum", "default", f"--optimize {SECONDS}", "target", "of the target"]
    table("Junction trees, total entries", header, map(_row, TARGETS))
