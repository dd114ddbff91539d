"""`test` against as many questions, and `diff` against one query for all marginals."""

import json
from dataclasses import replace

import numpy as np

import bnet
from bnet.model.question import Finding
from tests.benchmarks import harness
from tests.benchmarks.harness import BNET, SCRATCH, process, unpacked


def events(network, number):
    """Questions about one state, each given three findings of a sampled case."""
    rng = np.random.default_rng(0)
    cases = [list(harness.findings(network, seed).items()) for seed in range(50)]
    for _ in range(number):
        case = cases[rng.integers(len(cases))]
        seen = (case[i] for i in rng.permutation(len(case))[:3])
        given = [Finding.of(network[name], network[name].state(state)) for name, state in seen]
        target = rng.choice([name for name in network.variables if network.dag.children[name]])
        yield str(bnet.Question(events=(Finding.of(network[target], 0),), findings=tuple(given)))


def expectations(name, number):
    net, asked, expected = unpacked(name), SCRATCH / "questions", SCRATCH / "all.expect"
    questions = list(events(bnet.load(net), number))
    asked.write_text("\n".join(questions))
    query = process([*BNET, "query", net, "--questions", asked, "--format", "value"])
    answers = zip(questions, query.output.split(), strict=True)
    expected.write_text("\n".join(f"{question} = {float(p):.6e}" for question, p in answers))
    test = process([*BNET, "test", expected, "--network", net])
    assert (test.code, test.output) == (0, f"{number:,} held in 1 file.\n")
    return name, number, query.seconds, test.seconds, test.seconds / query.seconds


def difference(name, edited):
    """Some tables, or all, are moved a tenth of the way to uniform."""
    net, path = unpacked(name), SCRATCH / "edited.bif"
    old = bnet.load(net)
    chosen = [old[each] for each in old.dag.order[:edited]]
    new = old.replacing(*(replace(v, table=0.9 * v.table + 0.1 / len(v.states)) for v in chosen))
    path.write_text(bnet.dumps(new))
    query, diff = process([*BNET, "query", net, "*"]), process([*BNET, "diff", net, path])
    [effect] = json.loads(process([*BNET, "diff", net, path, "--format", "json"], 1).output)[
        "effects"
    ]
    was, now = (bnet.query(each, "*").marginals for each in (old, new))
    largest = max(abs(now[v][state] - p) for v in was for state, p in was[v].items())
    assert diff.code == 1
    assert abs(abs(effect["shifts"][0]["change"]) - largest) < 1e-6
    return name, len(chosen), query.seconds, diff.seconds, diff.seconds / query.seconds


def run():
    harness.table(
        "Expectations, in seconds for the whole process",
        ["network", "lines", "query --questions", "test", "ratio"],
        (expectations(*case) for case in [("alarm", 1000), ("alarm", 10_000)]),
    )
    harness.table(
        "Differences with their effect, in seconds for the whole process",
        ["network", "tables edited", "query '*'", "diff", "ratio"],
        (difference(*case) for case in [("alarm", 1), ("munin", 1), ("munin", None)]),
    )
