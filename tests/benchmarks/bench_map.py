"""The most probable explanation through the library, beside pyAgrum's."""

import json
import math
import resource
import subprocess
import sys
from functools import partial

import bnet
from bnet.engine import plan
from bnet.inference.map import most_probable
from tests.benchmarks.harness import LARGE, fastest, table, unpacked
from tests.benchmarks.peers import agrum_engine
from tests.shared import DATA, answers

PATIENCE = 5  # seconds for all of pyAgrum's runs on one network
NETWORKS = ["alarm", "insurance", *LARGE, "munin1", "link"]
MEMORY = 4 * 2**30


def _serve_peer(path, evidence):
    """Print the time and the explanation of each run. Only LazyPropagation has `mpe`."""
    import pyagrum

    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    network = pyagrum.loadBN(path)

    def explain(threads, prune):
        inference = agrum_engine(network, ("LazyPropagation", threads))
        if not prune:
            inference.setRelevantTensorsFinderType(0)
        inference.setEvidence(evidence)
        inference.addAllTargets()
        return inference.mpe().todict(withLabels=True)

    for setting in [(1, False), (1, True), (2, False), (2, True)] * 2:
        try:
            print(json.dumps(fastest(partial(explain, *setting), 1)), flush=True)
        except pyagrum.GumException as error:
            print(error, file=sys.stderr, flush=True)


def _peer_runs(name, evidence):
    """Its runs, and why there may be none. It has its own process, to limit time and memory."""
    command = [sys.executable, "-m", __name__, unpacked(name), json.dumps(evidence)]
    try:
        done = subprocess.run(command, capture_output=True, timeout=PATIENCE)
        output, fault = done.stdout, done.stderr.decode().strip().rpartition(": ")[2]
    except subprocess.TimeoutExpired as late:
        output, fault = late.stdout or b"", f"no answer in {PATIENCE} s"
    return [json.loads(line) for line in output.splitlines()], fault


def _log10(network, assignment, case):
    """The probability of an explanation given the findings, by the chain rule."""
    states = {n: network[n].state(s) for n, s in (assignment | case["evidence"]).items()}
    joint = sum(network.factor(name).restrict(states).log_total for name in network.variables)
    return joint / math.log(10) - case["log10_evidence"]


def _row(name):
    network, case = bnet.load(unpacked(name)), answers(DATA / "repository" / f"{name}.bif.gz")[-1]

    def explain(top):
        plan._searched.cache_clear()
        return most_probable(network, "*", case["evidence"], top=top).results

    one, [best] = fastest(lambda: explain(1), 2)
    hundred, results = fastest(lambda: explain(100), 1)
    assert abs(best.log10 - case["mpe_log10"]) < 1e-9
    for each in (best, results[-1]):
        assert abs(_log10(network, each.assignment, case) - each.log10) < 1e-9
    runs, fault = _peer_runs(name, case["evidence"])
    if not runs:
        return name, one, hundred, f"fails: {fault}", ""
    seconds, assignment = min(runs, key=lambda run: run[0])
    if missing := best.assignment.keys() - assignment.keys():
        return name, one, hundred, seconds, f"it leaves out {len(missing)} variables"
    right = abs(_log10(network, assignment, case) - best.log10) < 1e-4
    return name, one, hundred, seconds, seconds / one if right else "its answer is not the best"


def run():
    header = ["network", "bnet", "bnet, top 100", "pyAgrum", "ratio"]
    table("Most probable explanation, seconds", header, map(_row, NETWORKS))


if __name__ == "__main__":
    _serve_peer(sys.argv[1], json.loads(sys.argv[2]))
