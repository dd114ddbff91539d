"""Gaussian networks: inference beside pgmpy, structure beside pybnesian, and growth with size."""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pgmpy.factors.continuous import LinearGaussianCPD
from pgmpy.models import LinearGaussianBayesianNetwork

import bnet
from tests import shared
from tests.benchmarks import harness
from tests.benchmarks.harness import BNET, SCRATCH, fastest, process
from tests.gaussians import sparse_gaussian

FOLDER = shared.DATA / "continuous" / "net"
PEER = [sys.executable, Path(__file__).with_name("peer_continuous.py")]


def findings(network, share=0.1):
    [case] = bnet.sample(network, 1, seed=1)
    names = np.random.default_rng(1).permutation([*case])[: round(share * len(case))]
    return {str(name): case[name].item() for name in names}


def inference(name, network):
    model, evidence = LinearGaussianBayesianNetwork(network.dag.arcs), findings(network)
    model.add_nodes_from(network.variables)
    for each in network:
        *beta, sd = each.cpd.rows[0]
        model.add_cpds(LinearGaussianCPD(each.name, beta, sd, [*each.parents]))
    case, repeats = pd.DataFrame([evidence]), 3 if len(network) > 500 else 50
    ours, answer = fastest(lambda: bnet.query(network, "*", evidence), repeats)
    theirs, (names, means, _) = fastest(lambda: model.predict_probability(case), repeats)
    assert [answer.moments[each].mean for each in names] == pytest.approx(means[0], abs=1e-4)
    copies = iter([network.with_variables(network) for _ in range(repeats)])
    first, _ = fastest(lambda: bnet.query(next(copies), "*", evidence), repeats)
    return name, len(network), 1000 * first, 1000 * ours, 1000 * theirs, theirs / ours


def structure(name):
    path = SCRATCH / "cases.csv"
    bnet.sample(bnet.load(FOLDER / f"{name}.net"), 10_000, seed=1).save(path)
    ours = process([*BNET, "learn", path, "--continuous", "all"], repeats=5)
    theirs = process([*PEER, path], repeats=5)
    graphs = bnet.loads(ours.output).dag.arcs, [*map(tuple, json.loads(theirs.output))]
    scores = (bnet.learn(path, x, columns=bnet.Columns(continuous="all")).score for x in graphs)
    return (
        name,
        ours.seconds,
        theirs.seconds,
        theirs.seconds / ours.seconds,
        *(f"{x:,.0f}" for x in scores),
    )


def growth(shape, window, size, share):
    network = sparse_gaussian(np.random.default_rng(1), size, window)
    bnet.save(network, path := SCRATCH / "sparse.bif")
    (given := SCRATCH / "given.json").write_text(json.dumps(findings(network, share)))
    command = [*BNET, "query", path, "--evidence", given, "--format", "json"]
    one, every = (process([*command, question], repeats=1) for question in (f"X{size - 2}", "*"))
    return (
        shape,
        size,
        round(share * size),
        one.seconds,
        one.megabytes,
        every.seconds,
        every.megabytes,
    )


def run():
    names = "ecoli70", "magic-niab", "magic-irri", "arth150"
    networks = {name: bnet.load(FOLDER / f"{name}.net") for name in names}
    networks["generated"] = sparse_gaussian(np.random.default_rng(1), 2000)
    harness.table(
        "All posteriors given a tenth of the variables, in the library, in milliseconds",
        ["network", "variables", "bnet, first", "later", "pgmpy", "ratio"],
        (inference(*each) for each in networks.items()),
    )
    harness.table(
        "Structure from 10,000 rows, whole processes, in seconds",
        ["network", "bnet learn", "pybnesian", "ratio", "BIC", "its BIC"],
        map(structure, names),
    )
    shapes = [("local", 20, 0.1), ("anywhere", None, 0.001), ("anywhere", None, 0.1)]
    harness.table(
        "Two parents each, whole processes, in seconds",
        ["parents", "variables", "findings", "one target", "MB", "all", "MB"],
        (growth(name, window, n, share) for name, window, share in shapes for n in (2000, 20_000)),
    )
