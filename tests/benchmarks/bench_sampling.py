"""Sampling: cases a second, memory, and the time to reach an error, against pyAgrum."""

import json
import time

import numpy as np
import pandas
import pyagrum

import bnet
from bnet.data.sample import sample
from bnet.data.writing import save_cases
from bnet.inference.approximate.estimate import estimate
from tests.benchmarks.harness import BNET, SCRATCH, fastest, process, table, unpacked
from tests.shared import DATA, answers

PEERS = {"lw": pyagrum.WeightedSampling, "gibbs": pyagrum.GibbsSampling}
SECONDS, SEEDS = 1.0, 3  # that the peer samples for


def run():
    table(
        "sample to CSV, in a running process",
        ["network", "rows", "bnet s", "pyAgrum s", "times as fast"],
        (to_csv(*each) for each in [("asia", 500_000), ("alarm", 200_000), ("munin", 5000)]),
    )
    table("bnet sample alarm", ["rows", "seconds", "MB"], map(memory, [10**6, 10**7]))
    table(
        "Time to reach the error that pyAgrum has after a second (root mean square, all marginals)",
        ["network", "method", "pyAgrum error", "pyAgrum s", "error", "bnet s", "times as fast"],
        (race(name, method) for name in ["alarm", "hepar2", "win95pts"] for method in PEERS),
    )
    table(
        "Every marginal of the four hardest instances",
        ["instance", "method", "seconds", "outcome"],
        (hard(f"BN_{number}", method) for number in [53, 65, 69, 74] for method in PEERS),
    )


def to_csv(name, rows):
    network, theirs = bnet.load(unpacked(name)), pyagrum.loadBN(str(unpacked(name)))
    path = SCRATCH / "cases.csv"

    def peer():
        generator = pyagrum.BNDatabaseGenerator(theirs)
        generator.drawSamples(rows)
        generator.toCSV(str(path))

    slow, _ = fastest(peer, 1)
    columns = {each.name: each.states for each in network}
    fast, _ = fastest(lambda: save_cases(columns, sample(network, rows, seed=1), path))
    last = network.dag.order[-1]
    cells = pandas.read_csv(path, usecols=[last], dtype=str, keep_default_na=False)[last]
    assert len(cells) == rows
    for state, p in bnet.query(network, f'"{last}"').marginals[last].items():
        assert abs((cells == state).mean() - p) < 2.5 / rows**0.5
    return name, rows, fast, slow, slow / fast


def memory(rows):
    done = process([*BNET, "sample", unpacked("alarm"), "-n", rows, "-o", "/dev/null"], 1)
    assert done.code == 0
    return rows, done.seconds, done.megabytes


def race(name, method):
    network, theirs = bnet.load(unpacked(name)), pyagrum.loadBN(str(unpacked(name)))
    evidence = answers(DATA / "repository" / f"{name}.bif.gz")[1]["evidence"]
    exact = bnet.query(network, "*", evidence).marginals
    truth = np.concatenate([list(each.values()) for each in exact.values()])

    def measured(marginals):
        start = time.perf_counter()
        found = [np.concatenate(marginals(seed)) for seed in range(1, SEEDS + 1)]
        return np.sqrt(np.mean((found - truth) ** 2)), (time.perf_counter() - start) / SEEDS

    def peer(seed):
        pyagrum.initRandom(seed)
        sampler = PEERS[method](theirs)
        sampler.setEvidence(evidence)
        if method == "gibbs":  # whole sweeps mix better than its default of random variables
            sampler.setNbrDrawnVar(len(exact))
            sampler.setDrawnAtRandom(False)
        sampler.setEpsilon(1e-300)  # so that only the time stops it
        sampler.setMinEpsilonRate(1e-300)
        sampler.setMaxTime(SECONDS)
        sampler.makeInference()
        return [sampler.posterior(each).toarray() for each in exact]

    def ours(seed):
        found = estimate(network, "*", evidence, method=method, samples=samples, seed=seed)
        return [list(each.values()) for each in found.marginals.values()]

    goal, slow = measured(peer)
    samples = 2048
    while (result := measured(ours))[0] > goal:
        samples *= 2
    return name, method, goal, slow, *result, slow / result[1]


def hard(name, method):
    path = SCRATCH / "findings.json"
    path.write_text(json.dumps(answers(DATA / "competition" / f"{name}.bif.gz")[0]["evidence"]))
    options = ["--evidence", path, "--method", method, "--seed", 1, "--format", "json"]
    done = process([*BNET, "query", unpacked(name), "*", *options], 1)
    if done.code == 4:
        return name, method, done.seconds, "refused, with the reason"
    errors = json.loads(done.output)["standard_errors"].values()
    largest = max(max(each.values()) for each in errors)
    return name, method, done.seconds, f"errors of at most {largest:.4f}"
