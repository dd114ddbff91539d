"""Reading networks: BIF against pyAgrum, each format against BIF, and growth with size."""

import time

import numpy as np
import pyagrum as gum

import bnet
from bnet import formats
from bnet.formats import bif
from bnet.formats.syntax import Syntax
from tests import dialects, oracle
from tests.benchmarks.harness import BNET, SCRATCH, process, table, unpacked

LARGEST = ["diabetes", "mildew", "barley", "pathfinder", "munin4", "munin"]


def race(*works, repeats=5):
    """The least milliseconds of processor time that each call takes. They run in turns."""
    times = np.empty((repeats, len(works)))
    for turn, (column, work) in ((t, each) for t in range(repeats) for each in enumerate(works)):
        start = time.process_time()
        work()
        times[turn, column] = 1000 * (time.process_time() - start)
    return times.min(axis=0).tolist()


def against_pyagrum():
    [grammar] = race(lambda: Syntax("bif", bif.SYNTAX.expected)._parser)
    for name in LARGEST:
        path = str(unpacked(name))
        network, peer = bnet.load(path), gum.loadBN(path)
        for variable in network:
            scope = [variable.name, *reversed(variable.parents)]
            theirs = peer.cpt(variable.name).reorganize(scope).toarray()
            np.testing.assert_allclose(theirs.reshape(variable.table.shape), variable.table, 1e-3)
        ours, theirs = race(lambda path=path: bnet.load(path), lambda path=path: gum.loadBN(path))
        yield name, ours, theirs, theirs / ours, theirs / (ours + grammar)


def against_bif():
    source = unpacked("munin")
    network = bnet.load(source)
    paths = [SCRATCH / f"munin.{suffix}" for suffix in ("xmlbif", "net", "xdsl", "uai")]
    for path in paths:
        formats.convert(source, path)
    for suffix, write in [("dne", dialects.dne), ("dsc", dialects.dsc)]:
        paths.append(SCRATCH / f"munin.{suffix}")
        paths[-1].write_text(write(network))
    for path in paths:
        tables = sorted(each.table.round(9).tobytes() for each in bnet.load(path))
        assert tables == sorted(each.table.round(9).tobytes() for each in network)
        ours, base = race(lambda path=path: bnet.load(path), lambda: bnet.load(source))
        yield path.suffix[1:], path.stat().st_size / 1e6, ours, ours / base


def chains():
    for length in (10_000, 100_000):
        path = SCRATCH / "chain.bif"
        formats.save(oracle.chain(length), path)
        run = process([*BNET, "query", path, f"x{length - 1}", "--format", "value"], 1)
        assert abs(float(run.output) - 2 / 3) < 1e-9
        yield length, run.seconds, run.megabytes, process([*BNET, "check", path], 1).seconds


def run():
    header = ["network", "bnet ms", "pyAgrum ms", "ratio", "ratio, building the parser too"]
    table("Reading BIF", header, against_pyagrum())
    table("munin in each format", ["format", "MB", "ms", "of BIF's time"], against_bif())
    table("A chain, whole process", ["variables", "query s", "MB", "check s"], chains())
