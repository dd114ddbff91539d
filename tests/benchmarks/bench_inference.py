"""Exact inference alone, through the library. No plan is carried over from one run to the next."""

import copy
import sys
from random import Random
from statistics import geometric_mean

import pyagrum

import bnet
from bnet.engine import plan
from tests.benchmarks import peers
from tests.benchmarks.harness import LARGE, fastest, findings, table, unpacked

SEEDS = range(3)


def check(ours, theirs):
    """pyAgrum reads BIF in single precision, and does not rescale rounded rows."""
    assert ours.keys() == theirs.keys()
    assert max(abs(ours[name][s] - p) for name in ours for s, p in theirs[name].items()) < 1e-5


def ours(network, question, evidence):
    """As for the first question after loading."""
    times = []
    for _ in range(3):
        fresh = bnet.Network(map(copy.copy, network))
        plan._searched.cache_clear()
        times.append(fastest(lambda fresh=fresh: bnet.query(fresh, question, evidence), 1))
    return min(seconds for seconds, _ in times), times[0][1].marginals


def side_by_side(network, bn, question, evidence):
    mine, marginals = ours(network, question, evidence)
    targets = {name: network[name].states for name in marginals}

    def timed(setting, repeats):
        return fastest(
            lambda: peers.agrum_marginals(peers.agrum_engine(bn, setting), evidence, targets),
            repeats,
        )

    once = {setting: timed(setting, 1)[0] for setting in peers.SETTINGS}
    setting = min(once, key=once.get)
    theirs, found = timed(setting, 2)
    check(marginals, found)
    return mine, min(theirs, once[setting])


def rows(names):
    ratios = []
    for name in names:
        network, bn = bnet.load(unpacked(name)), pyagrum.loadBN(str(unpacked(name)))
        cases = [findings(network, seed) for seed in SEEDS]
        targets = [
            Random(s).choice([n for n in network.variables if n not in cases[s]]) for s in SEEDS
        ]
        works = [[("*", case) for case in cases], [("*", {})], zip(targets, cases, strict=True)]
        times = [[side_by_side(network, bn, *each) for each in work] for work in works]
        means = [[geometric_mean(side) for side in zip(*pairs, strict=True)] for pairs in times]
        ratios.append([theirs / mine for mine, theirs in means])
        yield name, *(f"{a * 1e3:.1f} / {b * 1e3:.1f} = {b / a:.1f}×" for a, b in means)
    yield "geometric mean", *(f"{geometric_mean(each):.1f}×" for each in zip(*ratios, strict=True))


def run(names=LARGE):
    header = ["network", "all marginals", "no findings", "one target"]
    table("Inference alone: bnet / pyAgrum, in ms", header, rows(names))


if __name__ == "__main__":
    run(sys.argv[1:])
