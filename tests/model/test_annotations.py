"""Comments and properties stay with a network, wherever it goes."""

from dataclasses import replace

import numpy as np
import pytest

import bnet
from bnet.model.annotations import Comment, Property, lines_of
from tests.dialects import SAMPLES

AUDITED = r"""// Heading -- with "quotes", <tags> & C:\new

network audit { property owner = "Quality; Safety"; }
// Measured yearly
variable A { type discrete { yes, no }; property source = "p. 3, 5% of it"; property states = 2; }
variable B { type discrete { yes, no }; /* two
  lines */ property free text; }
probability ( A ) { table 0.1, 0.9; }
probability ( B | A ) {
  property method = "elicited";
  (yes) 0.7, 0.3;  // a guess
  (no) 0.2, 0.8;
}
"""
WORDS = [
    "Heading -- with",
    r"<tags> & C:\new",
    "Quality; Safety",
    "Measured yearly",
    "p. 3, 5% of it",
]
WORDS += ["two", "lines", "free text", "elicited", "a guess"]


def everything(network):
    owners = [network, *network]
    return "\n".join(lines_of(each for o in owners for each in (*o.comments, *o.properties)))


@pytest.mark.parametrize("suffix", ["bif", "xmlbif", "net", "xdsl"])
def test_they_survive_another_format_and_the_way_back(suffix, tmp_path):
    bnet.save(bnet.loads(AUDITED), path := tmp_path / f"there.{suffix}")
    back = bnet.loads(bnet.dumps(bnet.load(path)))
    assert [word for word in WORDS if word not in everything(back)] == []
    assert "Measured yearly" in [*lines_of(back["A"].comments)]


@pytest.mark.parametrize("suffix", ["bif", "bifxml", "net", "xdsl"])
def test_pyagrum_opens_a_file_that_has_them(suffix, tmp_path):
    gum = pytest.importorskip("pyagrum")
    bnet.save(bnet.loads(AUDITED.replace("Quality;", "")), path := tmp_path / f"a.{suffix}")
    assert gum.loadBN(str(path)).cpt("A").tolist() == pytest.approx([0.1, 0.9])


@pytest.mark.parametrize(
    "line", ["learn cases.csv --structure m.bif -o m.bif", "reorder m.bif --order B,A -o m.bif"]
)
def test_a_command_keeps_them_in_place(line, cli, faults):
    (faults / "m.bif").write_text(AUDITED)
    (faults / "cases.csv").write_text("A,B\nyes,no\nno,no\n")
    assert cli(*line.split()).code == 0
    assert [word for word in WORDS if word not in (faults / "m.bif").read_text()] == []
    assert "given A=yes: a guess" in everything(bnet.load("m.bif"))


def test_saving_what_was_loaded_is_tidying(cli, write):
    path = write(AUDITED)
    tidy = cli("convert", path, "-").out
    bnet.save(bnet.load(path), path)
    assert path.read_text() == tidy


def test_replacing_keeps_them_and_a_new_label_wins():
    network = bnet.loads(SAMPLES["bif"])
    changed = replace(network["Café"], label="new", table=np.array([[0.5, 0.5]]))
    text = bnet.dumps(network.replacing(changed))
    assert bnet.loads(text)["Café"].label == "new"
    assert all(each in text for each in ["// a note", "property by = us;", "/* another */"])


def test_they_can_be_added_from_python():
    network = bnet.load("icy")
    notes = {"comments": (Comment("a\n*/ b"),), "properties": (Property("my key", 'say "x";'),)}
    back = bnet.loads(bnet.dumps(network.replacing(replace(network["E"], **notes))))["E"]
    assert [*lines_of(back.comments)] == ["a", "*/ b"]
    assert 'my_key = say "x";' in map(str, back.properties)


@pytest.mark.parametrize(
    ("kind", "old", "new", "found"),
    [
        ("net", 'label = "";', 'HR_Desc2 = "x"; source = "us"; % why\n', ["why", "source = us"]),
        ("net", "node B {", 'node B { HR_Desc = "a\\nb";', ["a", "b"]),
        (
            "dne",
            "node B {",
            'node B { comment = "why"; user U1 { by = "us"; };',
            ["why", "by = us"],
        ),
        ("dsc", "node B {", 'node B { description = "why"; cost is 3;', ["why", "cost = 3"]),
        ("xdsl", "</name>", "</name><comment>a\\nb</comment>", ["a", "b"]),
        (
            "xdsl",
            "<parents>Café</parents>",
            '<parents>Café</parents><property id="k">v</property>',
            ["k = v"],
        ),
        ("xmlbif", "<NAME>B</NAME>", "<NAME>B</NAME><!-- why -->", ["why"]),
    ],
)
def test_other_formats_have_them_too(kind, old, new, found):
    added = bnet.compare(*map(bnet.loads, [SAMPLES[kind], SAMPLES[kind].replace(old, new)]))
    assert [text for name, text in added.annotations.added if name] == found


def test_labels_that_a_program_puts_on_rows_are_no_comments():
    text = (
        SAMPLES["net"]
        .replace("Café=yes; (or so)", "Café=yes")
        .replace("0));\n}\npot", "0)); % unsure\n}\npot")
    )
    assert [*lines_of(bnet.loads(text)["B"].comments)] == ["unsure"]


def test_info_shows_them(cli):
    record = cli("info", "-", "B", "--format", "json", stdin=AUDITED).json
    assert record["comments"] == ["two", "lines", "given A=yes: a guess"]
    assert "method = elicited" in cli("info", "-", "B", stdin=AUDITED).out


def test_diff_lists_them_beside_the_verdict(cli, faults):
    as_git_calls = ["m.bif", "sourced.bif", "0", "100644", "guessed.bif", "0", "100644"]
    for args in (["sourced.bif", "guessed.bif"], as_git_calls):
        outcome = cli("diff", *args)
        assert (outcome.code, "mean the same" in outcome.out) == (0, True)
        assert "- A: source = the 2019 outage records\n+ A: source = my guess" in outcome.out
    record = cli("diff", "sourced.bif", "guessed.bif", "--format", "json").json
    assert record["annotations"]["added"] == [{"variable": "A", "text": "source = my guess"}]
