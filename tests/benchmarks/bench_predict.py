"""`bnet predict` from file to file, against a pyAgrum loop; and its memory on a long file.

Half of the leaves are observed. bnet is timed as a whole process. pyAgrum is timed on the first
rows only, without its start-up, in the best of several settings.
"""

import csv
import math
import time
from itertools import islice, product
from statistics import geometric_mean

import numpy as np
import pyagrum as gum

import bnet
from bnet.data.sample import sample
from bnet.data.writing import save_cases
from tests.benchmarks.harness import BNET, LARGE, SCRATCH, process, table, unpacked

MAIN = ["alarm", "hepar2", "andes", "pigs", "pathfinder", "barley"]
ROWS = {"alarm": 1_000_000, "hepar2": 500_000, "andes": 50_000, "pigs": 20_000}
ROWS |= {"pathfinder": 50_000, "barley": 20_000, "water": 20_000, "mildew": 10_000}
ROWS |= {"diabetes": 20_000}
FEW_ROWS = 300
CASES, SCORED = SCRATCH / "cases.csv", SCRATCH / "scored.csv"


def prepare(name, rows):
    """Save sampled cases of half the leaves, and return a root to predict from them."""
    network, rng = bnet.load(unpacked(name)), np.random.default_rng(0)
    leaves = [each for each in network.variables if not network.dag.children[each]]
    seen = rng.permutation(leaves)[: (len(leaves) + 1) // 2].tolist()
    save_cases({each: network[each].states for each in seen}, sample(network, rows, seed=0), CASES)
    return str(rng.choice([n for n in network.dag.ancestors(seen) if not network[n].parents]))


def predict(name, target):
    run = process([*BNET, "predict", unpacked(name), CASES, "--target", target, "-o", SCORED], 1)
    assert run.code == 0
    return run


def peer(name, target):
    """pyAgrum's rows a second. Its answers must be ours, to its single precision."""
    network = gum.loadBN(str(unpacked(name)))

    def rate(threads, enter):
        engine = gum.LazyPropagation(network)
        engine.setNumberOfThreads(threads)
        engine.setTargets({target})
        spent = done = 0
        with open(CASES) as cases, open(SCORED) as scored:
            for row, ours in zip(
                csv.DictReader(cases), islice(csv.reader(scored), 1, None), strict=True
            ):
                start = time.perf_counter()
                enter(engine, row)
                engine.makeInference()
                posterior, evidence = (
                    engine.posterior(target).tolist(),
                    engine.evidenceProbability(),
                )
                spent += (time.perf_counter() - start) * (done > 0)  # the first builds the tree
                np.testing.assert_allclose(posterior, np.array(ours[1:-2], float), atol=1e-4)
                assert math.isclose(math.log10(evidence), float(ours[-2]), abs_tol=1e-3)
                if spent > 0.2:
                    break
                done += 1
        return done / spent

    ways = [gum.LazyPropagation.setEvidence, gum.LazyPropagation.updateEvidence]
    return max(rate(*setting) for setting in product([1, gum.getMaxNumberOfThreads()], ways))


def speeds():
    ratios = {}
    for name in dict.fromkeys(MAIN + LARGE):
        rows = ROWS.get(name, FEW_ROWS)
        target = prepare(name, rows)
        ours, theirs = rows / predict(name, target).seconds, peer(name, target)
        ratios[name] = ours / theirs
        yield name, rows, ours, theirs, ratios[name], "2" * (name in LARGE)
    yield "geometric mean of the first six", "", "", "", geometric_mean(map(ratios.get, MAIN)), "50"


def memory():
    for rows in (10**6, 10**7):
        run = predict("alarm", prepare("alarm", rows))
        yield rows, run.seconds, run.megabytes


def run():
    header = ["network", "rows", "bnet, rows/s", "pyAgrum, rows/s", "ratio", "target"]
    table("predict, file to file", header, speeds())
    table("predict on a long file of alarm cases", ["rows", "seconds", "peak MB"], memory())
