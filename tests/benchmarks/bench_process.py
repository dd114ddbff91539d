"""Whole processes: start, read a network, answer, and print."""

import json
import sys
from pathlib import Path
from random import Random
from statistics import geometric_mean

import bnet
from tests import shared
from tests.benchmarks import peers
from tests.benchmarks.bench_inference import check
from tests.benchmarks.harness import BNET, LARGE, SCRATCH, findings, process, table, unpacked

SEEDS = range(2)
SMALL = ["alarm", "hepar2", "win95pts"]
PGMPY = ["alarm", "andes", "barley", "mildew"]  # on the others it takes minutes


def ours(name, questions, *options, repeats=3):
    lines = (
        f"{target} | " + ", ".join(f"{n}={state}" for n, state in evidence.items())
        for target, evidence in questions
    )
    (SCRATCH / "questions.txt").write_text("\n".join(lines))
    command = [*BNET, "query", unpacked(name), "--questions", SCRATCH / "questions.txt"]
    return process([*command, *(options or ["--format", "json"])], repeats)


def theirs(peer, name, questions, setting=(), repeats=1):
    (SCRATCH / "questions.json").write_text(json.dumps(questions))
    script = [sys.executable, peers.__file__, peer, unpacked(name), SCRATCH / "questions.json"]
    return process([*script, *setting], repeats)


def agrum(name, questions):
    runs = {setting: theirs("pyagrum", name, questions, setting) for setting in peers.SETTINGS}
    best = min(runs, key=runs.get)
    return min(runs[best], theirs("pyagrum", name, questions, best, 2))


def agreeing(*runs):
    """The seconds of runs that gave the same answers."""
    for lines in zip(*(run.output.splitlines() for run in runs), strict=True):
        check(*(json.loads(line)["marginals"] for line in lines))
    return [run.seconds for run in runs]


def all_marginals():
    ratios = []
    for name in [*SMALL, *LARGE]:
        network = bnet.load(unpacked(name))
        sheets = [[("*", findings(network, seed))] for seed in SEEDS]
        pairs = [agreeing(ours(name, sheet), agrum(name, sheet)) for sheet in sheets]
        mine, peer = map(geometric_mean, zip(*pairs, strict=True))
        slow = ""
        if name in PGMPY:
            slow = agreeing(ours(name, sheets[0], repeats=1), theirs("pgmpy", name, sheets[0]))[1]
        ratios += [peer / mine] if name in LARGE else []
        yield name, mine, peer, f"{peer / mine:.1f}×", slow
    yield "geometric mean, from andes on", "", "", f"{geometric_mean(ratios):.1f}×", ""


def many_questions():
    for name in ["alarm", "hepar2"]:
        network = bnet.load(unpacked(name))
        cases = [findings(network, seed) for seed in range(1000)]
        random = Random(0)
        sheet = [(random.choice([n for n in network.variables if n not in c]), c) for c in cases]
        mine, peer = agreeing(ours(name, sheet), agrum(name, sheet))
        yield name, mine, peer, f"{peer / mine:.1f}×"


def overheads():
    imports = [sys.executable, "-c", "import click, lark, numpy, rich.table, rich.console"]
    asia = [*BNET, "query", shared.ROOT / "nets" / "asia.bif", "C | v,f,d"]
    munin = [*BNET, "query", unpacked("munin"), "*"]
    for title, command, base in [
        ("a question on asia, against importing the four libraries", asia, imports),
        ("munin's marginals as a table, against JSON", munin, [*munin, "--format", "json"]),
    ]:
        mine, bare = process(command, 10).seconds, process(base, 10).seconds
        yield title, mine, bare, f"{mine / bare:.2f}×"


def hard():
    paths = [shared.DATA / "repository" / f"{name}.bif.gz" for name in ("munin1", "link")]
    for path, cap in [
        *((p, "") for p in paths + shared.answered("competition")),
        (paths[0], "100M"),
    ]:
        name, case = path.name.partition(".")[0], shared.answers(path)[-1]
        options = ["--format", "json", *(["--max-memory", cap] if cap else [])]
        run = ours(name, [("*", case["evidence"])], *options, repeats=1)
        shared.assert_holds(json.loads(run.output)["marginals"], case["marginals"])
        yield f"{name}, `--max-memory {cap}`" if cap else name, run.seconds, run.megabytes


def hardest():
    for entry in shared.index("hard"):
        name, evidence = Path(entry["file"]).name.partition(".")[0], entry["evidence"]
        event = ", ".join(map("=".join, evidence.items()))
        total = process([*BNET, "query", unpacked(name), event, "--format", "json"], 1)
        assert abs(json.loads(total.output)["log10"] - entry["log10_evidence"]) < 1e-7
        if name == "BN_77":  # its marginals take up to an hour
            yield name, total.seconds, "", ""
        else:
            yield name, total.seconds, *ours(name, [("*", evidence)], repeats=1)[:2]


def run():
    header = ["network", "bnet", "pyAgrum", "ratio"]
    table("Reading and all marginals as JSON, in seconds", [*header, "pgmpy"], all_marginals())
    table("A thousand questions, in seconds", header, many_questions())
    table("Overheads, in seconds", ["work", "bnet", "base", "ratio"], overheads())
    table("Hard instances, all marginals", ["network", "seconds", "peak MB"], hard())
    table("The hardest", ["network", "P(e), s", "all marginals, s", "peak MB"], hardest())
