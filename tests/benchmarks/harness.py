"""Timing, inputs and tables for all benchmarks."""

import gzip
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tests.shared import DATA

LARGE = ["andes", "pigs", "water", "pathfinder", "mildew", "barley", "diabetes"]
LARGE += ["munin2", "munin3", "munin4", "munin"]
BNET = [str(Path(sys.executable).with_name("bnet"))]

_folder = tempfile.TemporaryDirectory()
SCRATCH = Path(_folder.name)

# A child inherits its parent's peak memory, so a small process in between starts and times it.
_STOPWATCH = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
figures = time.perf_counter() - start, usage.ru_maxrss / 1024, os.waitstatus_to_exitcode(status)
print(*figures, file=open(sys.argv[1], "w"))
"""


class Run(NamedTuple):
    seconds: float
    megabytes: float
    code: int
    output: str


@cache
def unpacked(name):
    """A network of the shared data as a plain BIF file, which every peer can read."""
    [packed] = DATA.glob(f"*/{name}.bif.gz")
    path = SCRATCH / f"{name}.bif"
    path.write_bytes(gzip.decompress(packed.read_bytes()))
    return path


def fastest(work, repeats=3):
    """The least seconds that a call takes, and what it returns."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def process(command, repeats=3):
    """The fastest run of a whole process."""
    runs = []
    for _ in range(repeats):
        watch = [sys.executable, "-S", "-c", _STOPWATCH, SCRATCH / "figures"]
        done = subprocess.run([*watch, *map(str, command)], capture_output=True, check=True)
        seconds, megabytes, code = (SCRATCH / "figures").read_text().split()
        runs.append(Run(float(seconds), float(megabytes), int(code), done.stdout.decode()))
    return min(runs)


def findings(network, seed):
    """One case sampled from the network, seen on half of its leaves, 100 at most."""
    rng, state = np.random.default_rng(seed), {}
    for name in network.dag.order:
        scope, table = network.factor(name).scope, network.factor(name).data
        state[name] = rng.choice(table.shape[-1], p=table[tuple(state[n] for n in scope[:-1])])
    leaves = [name for name in network.variables if not network.dag.children[name]]
    seen = rng.permutation(leaves)[: min(100, (len(leaves) + 1) // 2)].tolist()
    return {name: network[name].states[state[name]] for name in seen}


def table(title, header, rows):
    """Print a Markdown table, each row as soon as it is measured."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{' --- |' * len(header)}")
    for row in rows:
        cells = (
            f"{c:.3g}"
            if isinstance(c, float) and c < 999
            else f"{c:,.0f}"
            if not isinstance(c, str)
            else c
            for c in row
        )
        print(f"| {' | '.join(cells)} |", flush=True)
