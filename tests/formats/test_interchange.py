"""Readers and writers agree with the programs that own the formats."""

import re
from xml.etree import ElementTree

import pytest

import bnet
from tests.dialects import SAMPLES
from tests.shared import ROOT

pytestmark = pytest.mark.usefixtures("faults")


@pytest.mark.parametrize(
    ("args", "probability", "note"),
    [
        ("strengths.xdsl C=yes", 0.53, ""),
        ("no-table.dne Frog=yes", 0.45, "no table for Season"),
        ("levels.dne Weed=yes", 0.6, "no table for Depth"),
        ("no-data.net B=a", 0.5, "no table for B"),
        ("microsoft.dsc Damp=Yes", 0.42, ""),
        ("bare.xml B=T", 0.41, ""),
        ("pgmpy.uai 1=1|0=0", 0.1, "--first-parent pgmpy"),
        ("pgmpy.uai 1=1|0=0 --first-parent fastest", 0.2, ""),
        ("pgmpy.uai 1=1|0=0 --first-parent pgmpy", 0.2, ""),
        ("pgmpy.uai 1=1|0=0 --first-parent agrum", 0.1, ""),
    ],
)
def test_a_file_means_what_its_program_means(args, probability, note, cli):
    outcome = cli("query", *args.split(), "--format", "value")
    assert float(outcome.out) == pytest.approx(probability)
    assert note in outcome.err if note else not outcome.err


def test_a_uai_file_that_fits_both_programs_asks_which(cli):
    text = "BAYES 3 2 2 2 3 1 0 1 1 3 0 1 2 2 .5 .5 2 .5 .5 8 .1 .9 .2 .8 .9 .1 .8 .2"
    assert "agrum or" in cli("info", "-", "--first-parent", "fastest", stdin=text).err


def test_a_netica_root_with_an_equation_is_not_uniform(faults):
    text = (faults / "no-table.dne").read_text().replace("();", '(); equation = "p(Season) = 1";')
    with pytest.raises(bnet.InputError, match="Season has no table"):
        bnet.loads(text)


@pytest.mark.parametrize("entry", ["1e-400", "0." + "0" * 400 + "1"], ids=["exponent", "zeros"])
def test_an_entry_too_small_for_a_float_is_named(entry, cli, faults):
    text = (faults / "tiny.bif").read_text()
    outcome = cli("query", "-", "a", stdin=text.replace("1e-400", entry))
    assert (outcome.code, f"the row for A holds {entry[:40]}" in outcome.err) == (2, True)
    assert cli("query", "asia", f"c | likelihood(D, yes={entry}, no=1)").code == 2
    assert cli("query", "-", "a", stdin=text.replace("1e-400", "0e-400")).code == 0


@pytest.mark.parametrize(
    ("suffix", "program"),
    [("neta", "Netica"), ("hkb", "Hugin"), ("cmpx", "AgenaRisk"), ("PGMX", "OpenMarkov")],
)
@pytest.mark.parametrize("content", [b"\0\1\2", b'{"model": {}}', b"<?xml version='1.0'?><a/>"])
def test_a_closed_format_names_its_program(suffix, program, content, cli, write):
    assert program in cli("info", write(content, f"model.{suffix}")).err


def test_every_node_of_an_xdsl_file_is_whole_and_has_its_own_place(cli):
    text = cli("convert", "asia", "-", "--to", "xdsl").out
    nodes = ElementTree.fromstring(text).findall("extensions/genie/node")
    tags = ["name", "interior", "outline", "font", "position"]
    assert [[each.tag for each in node][:5] for node in nodes] == [tags] * 8
    network = bnet.loads(text)
    assert len({each.position for each in network}) == 8
    assert all(network[a].position[1] < network[b].position[1] for a, b in network.dag.arcs)


@pytest.mark.parametrize("suffix", ["bif", "net", "uai"])
def test_numbers_are_spelt_so_that_others_read_them(suffix, cli, faults):
    gum = pytest.importorskip("pyagrum")
    text = (faults / "digits.bif").read_text().replace("0.2, 0.8", "+2e-05, 99998.e-5")
    cli("convert", "-", path := f"out.{suffix}", stdin=text)
    assert not re.search(r"[ (]\.[0-9]|[0-9]\.[^0-9]|\+", (faults / path).read_text())
    assert gum.loadBN(path).cpt(1).toarray().ravel() == pytest.approx([1, 0, 2e-5, 0.99998])


def test_a_coarsely_rounded_row_is_written_to_sum_to_1(cli):
    text = SAMPLES["bif"].replace("0.1, 0.2, 0.7", "0.33, 0.33, 0.33")
    outcome = cli("convert", "-", "-", "--to", "net", stdin=text)
    assert ("0.3333333333" in outcome.out, "rows of B are rescaled" in outcome.err) == (True, True)


def test_files_of_version_1_open_whole(cli):
    folder = ROOT / "tests" / "files" / "version1"
    assert cli("test", folder).code == 0
    for path in folder.glob("*.bif"):
        assert cli("convert", path, "-").out == path.read_text("utf-8")


AWKWARD = """// this node is the root
variable A { type discrete { y, n }; property ID = "R-17"; property checked; property n = "a = 4"; }
probability ( A ) { table 0.2, 0.8; }
"""


@pytest.mark.parametrize("suffix", ["net", "xmlbif"])
def test_awkward_annotations_survive_in_a_spelling_that_others_read(suffix, tmp_path):
    bnet.save(bnet.loads(AWKWARD), path := tmp_path / f"a.{suffix}")
    text, back = path.read_text(), bnet.dumps(bnet.load(path))
    assert all(words in back for words in ("this node is", "R-17", '= "checked"', "a = 4"))
    assert text.count("node ") == 1
    assert all(line.count("=") == 1 for line in text.split("\n") if "<PROPERTY>" in line)


def test_a_count_beside_a_row_is_a_comment():
    text = 'net { }\nnode R { states = ("y" "n"); }\npotential (R) { data = (0.2 0.8 % 17/85\n); }'
    assert "17/85" in bnet.dumps(bnet.loads(text))


def test_a_new_table_keeps_the_annotations_of_the_old():
    network = bnet.loads(AWKWARD).replacing(bnet.Variable("A", ["y", "n"], [], [0.5, 0.5]))
    assert "R-17" in bnet.dumps(network)


def test_rewriting_a_faulty_file_names_its_fault(cli, tmp_path):
    (path := tmp_path / "a.net").write_text('net { }\nnode A { states = ("y" "n") }\n')
    assert "does not end in ';'" in cli("convert", path, path).err
