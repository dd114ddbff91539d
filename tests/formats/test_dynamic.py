"""Dynamic networks in files, and unrolling them."""

import random

import numpy as np
import pytest

import bnet
from bnet import BnetError, DynamicNetwork, InputError, LimitError, formats, query, unroll
from bnet.analysis.checking import check
from tests import shared
from tests.dynamics import random_dynamic
from tests.formats.test_robustness import MUTATIONS, mutated

WORLD = (shared.ROOT / "nets" / "umbrella-world.bif").read_text()
FOLDER = shared.DATA / "dynamic"
ENTRIES = [pytest.param(x, id=x["file"]) for x in shared.index("dynamic") if x["kind"] == "dynamic"]
TWO = "{ type discrete { yes, no }; }"
ROWS = "{ default 0.5, 0.5; }"


def test_unrolling():
    network = bnet.loads(
        f"""variable S {TWO} variable A[t] {TWO} variable End {TWO}
        probability (S) {ROWS} probability (A[0]) {ROWS} probability (A[1] | A[0]) {ROWS}
        probability (A[t] | S, A[t - 1], A[t-2]) {ROWS} probability (A[3]) {{ table 1, 0; }}
        probability (End | A[last]) {ROWS} utility (U[t] | A[t]) {{ table 1, 0; }}"""
    )
    parents = {each.name: each.parents for each in unroll(network, 5) if each.kind == "chance"}
    assert parents == {
        "S": (),
        "A[0]": (),
        "A[1]": ("A[0]",),
        "A[2]": ("S", "A[1]", "A[0]"),
        "A[3]": (),
        "A[4]": ("S", "A[3]", "A[2]"),
        "End": ("A[4]",),
    }
    assert bnet.decide(unroll(network, 5)).meu == pytest.approx(3)
    with pytest.raises(LimitError, match="bnet track"):
        unroll(network, 10**7)


def test_names_that_a_file_declares_keep_it_static():
    network = bnet.loads(
        f"""variable A[t-1] {TWO} variable A[t] {TWO}
        probability (A[t-1]) {ROWS} probability (A[t] | A[t-1]) {ROWS}"""
    )
    assert (type(network), list(network.variables)) == (bnet.Network, ["A[t-1]", "A[t]"])


def test_a_template_and_its_unrolling_survive_bif():
    rng = np.random.default_rng(6)
    for _ in range(30):
        network = random_dynamic(rng)
        again, plain = bnet.loads(bnet.dumps(network)), bnet.loads(bnet.dumps(unroll(network, 6)))
        assert (type(again), type(plain)) == (DynamicNetwork, bnet.Network)
        assert not bnet.compare(unroll(again, 6), plain)


def test_tidying_keeps_a_file_and_unrolling_may_not_replace_it(write, cli):
    path = write(WORLD.replace("0.5, 0.5;", "0.5, 0.5;  // a guess"))
    before = path.read_text()
    assert cli("convert", path, path).code == 0
    assert cli("convert", path, path, "--slices", 3).code == 2
    assert path.read_text() == before


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "probability ( Rain[0] ) {\n  table 0.5, 0.5;\n}",
            "",
            r"give Rain\[0\] a table of its own",
        ),
        ("Rain[t-1]", "Rain[t-2]", r"give Rain\[1\] a table"),
        ("Rain[t] | Rain[t-1]", "Rain[t+1] | Rain[t]", "lies in the future"),
        ("Rain[t-1]", "Rian[t-1]", "is not declared"),
        ("Rain[t-1]", "Rain[0]", r"cannot have the parent Rain\[0\]"),
        ("Rain[t-1]", "Umbrella[t]", "cycle"),
        ("( Rain[0] ) {\n  table", "( Rain[0] | Umbrella[0] ) {\n  default", r"cycle: .*Rain\[0\]"),
        (
            "( Rain[0] ) {\n  table",
            "( Rain[0] | Umbrella[1] ) {\n  default",
            "by its number, up to 0",
        ),
        ("( Rain[0] )", "( Rain[t-1] )", "cannot have a table"),
        ("Umbrella[t]", "Umbrella", r"write Umbrella\[t\], or Rain\[last\]"),
        ("variable Rain[t]", "variable Rain", r"declared as Rain\[t\]"),
        ("[t", "[n", "the index of time is t"),
        ("Rain[0]", "Rain", r"written Rain\[0\]"),
        ("Rain[t-1]", "rain[t−1]", r"and Rain\[t-1\]"),
        ("world {", "world { property slices = 0;", "whole number from 1"),
    ],
)
def test_a_fault_is_placed_and_named(old, new, message, write):
    path = write(WORLD.replace(old, new))
    with pytest.raises(InputError, match=rf"net.bif:\d+:\d+: .*{message}"):
        bnet.load(path)
    assert not all(remark.warning for remark in check(path))


@shared.needs_data
@pytest.mark.parametrize("entry", ENTRIES)
def test_public_files(entry):
    case = entry.get("with_uniform_decisions", entry)
    if "marginals" not in case:
        network = bnet.unroll(bnet.load(FOLDER / entry["file"]), 3)
        assert bnet.query(network, "*").moments.keys() == network.continuous.keys() != set()
        return
    dynamic = bnet.load(FOLDER / entry["file"])
    assert not bnet.compare(dynamic, bnet.loads(bnet.dumps(dynamic)))
    network = unroll(dynamic, case["slices"])
    network = network.intervene(
        {n: [1 / network.sizes[n]] * network.sizes[n] for n in network.decisions}
    )
    found = query(network, "*", case["evidence"]).marginals
    for name, marginal in case["marginals"].items():
        assert found[name] == pytest.approx(marginal, abs=1e-9)


@shared.needs_data
@pytest.mark.parametrize(
    "name", ["attention-hmm", "vehicle-anchor", "vehicle-terminal", "vehicle-sensor"]
)
def test_genie_s_own_unrollings_have_the_same_tables(name):
    dynamic, twin = (bnet.load(FOLDER / each / f"{name}.xdsl") for each in ("xdsl", "twins"))
    network = unroll(dynamic, 2 if name == "attention-hmm" else 5)

    def theirs(own):
        return own.replace("[0]", "").replace("[", "_").replace("]", "")

    assert {theirs(each) for each in network.variables} == {*twin.variables}
    for each in (each for each in network if each.kind == "chance"):
        assert [*map(theirs, each.parents)] == [*twin[theirs(each.name)].parents]
        differing = ~np.isclose(each.table, twin[theirs(each.name)].table).all(axis=1)
        assert differing.sum() == (each.name == "sensore[0]")  # where the twin has a row of its own
    if name in (
        "vehicle-anchor",
        "vehicle-terminal",
    ):  # the other's twin lost the decision's parent
        assert bnet.decide(network).meu == pytest.approx(bnet.decide(twin).meu)


STATES = '<state id="a" /><state id="b" />'
GENIE = f"""<smile version="1.0" id="n"><nodes>
<cpt id="S">{STATES}<probabilities>.5 .5</probabilities></cpt>
<cpt id="X" dynamic="plate">{STATES}<probabilities>.2 .8</probabilities></cpt>
<cpt id="Y" dynamic="plate">{STATES}<parents>S X</parents>
<probabilities>1 0 0 1 1 0 0 1</probabilities></cpt>
<utility id="U" dynamic="plate"><parents>X</parents><utilities>1 0</utilities></utility>
<mau id="M" dynamic="terminal"><parents>U</parents><weights>1</weights></mau>
</nodes><dynamic numslices="3">
<cpt id="X" order="1"><parents>X</parents><probabilities>0 1 1 0</probabilities></cpt>
</dynamic></smile>"""
HUGIN = """class N { node X { states = ("a" "b"); } temporal T_X : X { }
node Y { states = ("a" "b"); }
potential (T_X) { data = (0.2 0.8); } potential (X | T_X) { data = ((0 1) (1 0)); }
potential (Y | X) { data = ((1 0) (0 1)); } }"""


def test_genie_s_plate_has_a_horizon():
    network = bnet.loads(GENIE)
    assert (network.slices, bnet.decide(network).meu) == (3, pytest.approx(0.2 + 0.8 + 0.2))
    assert float(query(network, "Y[7]=a")) == pytest.approx(0.8)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('order="1"', 'order="2"', "X has a table of order 2"),
        ('id="S"', 'id="S" dynamic="anchor"', "Y has an anchor as a parent"),
        ('id="S"', 'id="S" dynamic="terminal"', "Y has a parent that comes after it"),
        ('id="S"', 'id="S" dynamic="other"', "S is dynamic in an unknown way"),
        ("<weights>1<", "<weights>2<", "M combines utilities over time"),
        ('order="1"><parents>X', 'order="1"><parents>S', "X has a delayed arc"),
    ],
)
def test_what_genie_s_files_do_not_confirm_is_refused(old, new, message):
    with pytest.raises(InputError, match=message):
        bnet.loads(GENIE.replace(old, new))


def test_hugin_s_first_slice_has_only_the_clones():
    for network in bnet.loads(HUGIN), bnet.loads(bnet.dumps(bnet.loads(HUGIN))):
        assert list(unroll(network, 3).variables) == ["X[0]", "X[1]", "Y[1]", "X[2]", "Y[2]"]
        found = bnet.track(network, {"Y": [None, "a", None]}, "X").posteriors["X"]
        assert found[:, 0].tolist() == [0, 1, 0]
        with pytest.raises(InputError, match="row 1: Y begins in slice 1"):
            bnet.track(network, {"Y": ["a"]}, "X")
    with pytest.raises(InputError, match="T_X has the parent Y, which is no clone"):
        bnet.loads(HUGIN.replace("(T_X) { data = (0.2 0.8)", "(T_X | Y) { data = (1 0 1 0)"))


@pytest.mark.parametrize("text", [WORLD, GENIE, HUGIN], ids=["bif", "xdsl", "oobn"])
def test_a_mutated_file_gives_a_network_or_an_error(text, write, tmp_path):
    rng = random.Random(text)
    for _ in range(2 * MUTATIONS):
        path = write(mutated(text, rng).encode(errors="surrogateescape"))
        try:
            remarks, network = check(path), bnet.load(path)
        except BnetError:
            continue
        assert all(remark.warning for remark in remarks)
        formats.convert(path, tmp_path / "tidy.bif")
        assert len(bnet.load(tmp_path / "tidy.bif")) == len(network)
