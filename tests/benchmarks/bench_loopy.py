"""Loopy belief propagation against pyAgrum's: all marginals, and each one's distance from exact."""

from statistics import geometric_mean

import numpy as np
import pyagrum as gum

import bnet
from bnet.inference.approximate.loopy import loopy
from tests.benchmarks.harness import LARGE, fastest, findings, table, unpacked

SEEDS = range(2)


def theirs(network, evidence, names):
    inference = gum.LoopyBeliefPropagation(network)
    inference.setMaxTime(60)  # its default of one second would cut a propagation short
    inference.setEvidence(evidence)
    inference.makeInference()
    return {name: inference.posterior(name).toarray() for name in names}


def error(found, exact):
    """The mean, over the variables, of the largest miss."""
    return np.mean([abs(np.subtract(found[name], exact[name])).max() for name in exact])


def values(answer):
    return {name: [*marginal.values()] for name, marginal in answer.marginals.items()}


def measure(name, seed, network, peer):
    evidence = findings(network, seed)
    answer = bnet.query(network, "*", evidence)
    exact = values(answer)
    ours, result = fastest(lambda: loopy(network, answer.question))
    peers, posteriors = fastest(lambda: theirs(peer, evidence, exact), 2)
    errors = error(values(result), exact), error(posteriors, exact)
    if result.converged:  # to a fixed point as good as pyAgrum's
        assert errors[0] < 2 * errors[1] + 1e-4, (name, errors)
    rounds = f"{result.diagnostics.rounds}{'' if result.converged else ', not converged'}"
    return name, seed, ours, peers, peers / ours, rounds, *errors


def rows():
    ratios = []
    for name in LARGE:
        network, peer = bnet.load(unpacked(name)), gum.loadBN(str(unpacked(name)))
        for seed in SEEDS:
            row = measure(name, seed, network, peer)
            ratios.append(row[4])
            yield row
    yield "geometric mean", "", "", "", geometric_mean(ratios), "", "", ""


def run():
    header = ["network", "seed", "bnet s", "pyAgrum s", "ratio", "rounds"]
    table("Loopy belief propagation", [*header, "bnet's error", "pyAgrum's"], rows())
