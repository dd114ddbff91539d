"""Inputs at the edges: very wide, very long, or very tightly coupled."""

import tracemalloc
from dataclasses import dataclass, field, replace

import numpy as np
import pytest

import bnet
from bnet import Network, Variable
from tests import oracle
from tests.oracle import binary


@dataclass(frozen=True)
class Counting(bnet.Engine):
    """Counts the sweeps for marginals, which stand in for a timing."""

    calls: list = field(default_factory=list)

    def marginals(self, *args):
        self.calls.append(1)
        return super().marginals(*args)


def test_the_joint_table_of_many_constants(cli):
    constants = (Variable(f"X{i}", ("only",), (), np.ones((1, 1))) for i in range(65))
    text = bnet.dumps(Network([*constants, binary("A", (), 0.2)]))
    rows = cli("joint", "-", "--format", "json", stdin=text).json["rows"]
    assert [row["probability"] for row in rows] == pytest.approx([0.2, 0.8])


@pytest.mark.parametrize("part", ["name", "label"])
def test_a_very_long_word_is_drawn(part, tmp_path):
    pytest.importorskip("pygraphviz")
    network = Network([replace(binary("A", (), 0.5), **{part: "w" * 17_000})])
    bnet.save_picture(bnet.draw(network), path := tmp_path / "long.svg")
    assert path.read_text().count("w" * 100) >= 170


@pytest.mark.parametrize(("length", "code"), [(501, 0), (502, 4)])
def test_mermaid_has_a_limit(length, code, cli):
    text = bnet.dumps(oracle.chain(length))
    assert cli("draw", "-", "--format", "mermaid", stdin=text).code == code


@pytest.mark.parametrize("network", [oracle.star(100), oracle.chain(100)], ids=["star", "chain"])
def test_many_beliefs_take_few_sweeps(network):
    wanted = {f"X{i}": 0.3 + i % 5 / 10 for i in range(100)}
    beliefs = ", ".join(f"belief({name}, yes={p}, no={1 - p})" for name, p in wanted.items())
    marginals = bnet.query(network, f"* | {beliefs}", engine=(engine := Counting())).marginals
    assert {name: marginals[name]["yes"] for name in wanted} == pytest.approx(wanted, abs=1e-10)
    assert len(engine.calls) < 300


def test_a_contradiction_that_needs_every_finding_takes_few_sweeps():
    links = [binary(f"Same{i}", [f"X{i}", f"X{i + 1}"], 1, 0, 0, 1) for i in range(200)]
    network = Network(
        [*(binary(f"X{i}", (), 0.5) for i in range(201)), binary("Z", (), 0.5), *links]
    )
    needed = {"X0": "yes", **{each.name: "yes" for each in links}, "X200": "no"}
    with pytest.raises(bnet.ImpossibleError) as caught:
        bnet.query(network, "*", {"Z": "no", **needed}, engine=(engine := Counting()))
    assert caught.value.findings == tuple(f"{name}={state}" for name, state in needed.items())
    assert len(engine.calls) < 20


def test_an_impossible_part_with_no_target_is_noticed():
    """Each pair can differ, so no single table shows that the three cannot."""
    differs = [binary(f"{a}{b}", [a, b], 0, 1, 1, 0) for a, b in ("AB", "BC", "CA")]
    network = Network([*(binary(name, (), 0.5) for name in "ABCT"), *differs])
    with pytest.raises(bnet.ImpossibleError):
        bnet.query(network, "T | ab, bc, ca")


def test_next_on_many_states_keeps_to_the_cap():
    size, rng = 5000, np.random.default_rng(0)
    target = Variable("T", tuple(map(str, range(size))), (), np.full((1, size), 1 / size))
    network = Network([target, binary("A", ["T"], *(p := rng.random(size)))])
    tracemalloc.start()
    advice = bnet.observe_next(network, "T", engine=bnet.Engine(bnet.Budget(10 * 2**20)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * 2**20
    assert advice.candidates[0].outcomes[0].posterior["7"] == pytest.approx(p[7] / p.sum())
    with pytest.raises(bnet.LimitError, match="--among"):
        bnet.observe_next(network, "T", engine=bnet.Engine(bnet.Budget(2**20)))


@pytest.mark.parametrize("linked", [False, True])
@pytest.mark.parametrize("seed", [2, 3])
def test_a_dense_part_does_not_hide_rare_causes_from_lw(linked, seed, faults):
    network = bnet.load("rare.bif")
    if linked:
        root = next(each for each in network if not each.parents and each.name[0] != "C")
        network = network.replacing(binary(root.name, ["C0"], 0.5, 0.49))
    evidence = dict(line.split("=") for line in (faults / "rare.txt").read_text().split())
    with pytest.raises(bnet.LimitError, match="likeliest causes"):
        bnet.estimate(network, "c0", evidence, method="lw", samples=20_000, seed=seed)


def test_a_network_keeps_its_own_copy_of_a_table():
    table = np.array([[0.2, 0.8]])
    network = Network([Variable("A", ["yes", "no"], [], table)])
    table[0] = 1, 0
    assert bnet.query(network, "a").probability == pytest.approx(0.2)
    for frozen in (network["A"].table, bnet.load("asia")["C"].table):
        with pytest.raises(ValueError, match="read-only"):
            frozen[0, 0] = 1


@pytest.mark.parametrize(
    "opening", ["variable A { // x\n", "variable A { property ", "net { % x\n", "bnet n { // x\n"]
)
def test_a_run_of_escaped_quotes_opens_no_string(opening):
    """If each one did, this would take hours."""
    with pytest.raises(bnet.InputError):
        bnet.loads(opening + '\\"' * 500_000)
