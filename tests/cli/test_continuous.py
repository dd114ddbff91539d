"""The commands on a network with continuous variables."""

import csv
import io
import re

import pytest

import bnet
from bnet.formats import bundled

WASTE = bundled()["waste"].read_text()


def rows_of(outcome):
    return [*csv.DictReader(io.StringIO(outcome.out))]


def test_json_has_moments_beside_marginals(cli):
    record = cli("query", "waste", "* | W=industrial, C=-0.9, L=1.1", "--format", "json").json
    assert ([*record["marginals"]], [*record["moments"]]) == (["B", "F"], ["E", "D", "Min", "Mout"])
    assert record["moments"]["Min"] == pytest.approx({"mean": 0.5, "sd": 0.1})
    rows = cli("query", "waste", "Min | W", "--format", "json").json["moments_by_row"]
    assert [(row["given"], row["mean"]) for row in rows] == [
        ({"W": "industrial"}, 0.5),
        ({"W": "household"}, -0.5),
    ]


def test_the_interval_is_that_of_the_mixture(cli):
    [row] = rows_of(cli("query", "waste", "Min", "--format", "csv"))
    inside = cli("query", "waste", f"Min in {row['low95']}..{row['high95']}", "--format", "value")
    assert float(inside.out) == pytest.approx(0.95, abs=1e-12)


@pytest.mark.parametrize(("name", "modes"), [("L | D=3", 1), ("Min", 2), ("D", 2), ("E", 3)])
def test_modes_look_like_modes(name, modes, cli):
    lines = cli("query", "waste", name).out.splitlines()
    assert max(map(len, lines)) <= 80
    assert len(re.findall("[▁-█]+", lines[4])) == modes


def test_a_point_mass_is_said_to_outweigh(cli, write):
    path = write(WASTE.replace("0.5, variance = 0.01", "0.5, sd = 0"))
    assert "Min is on a point mass" in cli("query", path, "W | Min=0.5").out
    assert cli("query", path, "W | Min=0.5", "--format", "json").json["on_point_mass"] == ["Min"]
    assert (
        "Min is on a point mass"
        in cli("predict", path, "-", "--target", "W", stdin="Min\n0.5\n").err
    )
    assert "undefined" in cli("query", path, "D | W, Min=0.4").out


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ("D | C", "needs a value"),
        ("D | C=high", "takes a number"),
        ("D | C=nan", "takes a number"),
        ("D | -C", "takes one number"),
        ("D | likelihood(C, a=1)", "takes one number"),
        ("B | D>3", r"P\(a, D>3\) / P\(D>3\)"),
        ("D>3, C<1", "one continuous variable"),
        ("D in 4..3", "lower end first"),
        ("D, B=stable", "a density and an event"),
        ("P(D) / 2", r"E\[D\]"),
    ],
)
def test_bad_questions(question, message, cli):
    outcome = cli("query", "waste", question)
    assert outcome.code == 2
    assert re.search(message, outcome.err)


@pytest.mark.parametrize(
    "command",
    [
        "map",
        "next B",
        "explain B",
        "sensitivity B",
        "jtree",
        "joint",
        "reorder --order B",
        "decide",
        "query B --steps",
        "query B --method gibbs",
        "query B --method loopy",
        "draw --jtree",
    ],
)
def test_other_commands_refuse_in_a_line(command, cli):
    name, *rest = command.split()
    outcome = cli(name, "waste", *rest)
    assert (outcome.code, outcome.err.count("\n")) == (2, 1)
    assert "takes only discrete variables, not E, C" in outcome.err


def test_predict(cli):
    cases = "id,W,C,L,D\n1,industrial,-0.9,1.1,3.5\n2,,NA,-999,\n3,household,oops,1,3\n"
    outcome = cli("predict", "waste", "-", "--target", "D", "--missing", "-999", stdin=cases)
    first, empty, bad = rows_of(outcome)
    assert [*first] == ["id", "D_predicted", "sd(D)", "log10_evidence", "status"]
    assert (float(first["D_predicted"]), float(empty["sd(D)"])) == pytest.approx(
        (3.608, 0.770), abs=1e-3
    )
    assert (outcome.code, bad["D_predicted"], bad["status"]) == (
        1,
        "",
        "C needs a number, not 'oops'",
    )
    assert re.search(r"root mean square error │ +0\.1077", outcome.err)
    assert "Gave the prior to 1 row" in outcome.err


@pytest.mark.parametrize(
    "cases", ["C;L\n-0,9;1,1\n", "C,L\r\n -0.9 ,+11e-1\r\n", 'C,L\n"-0,9","1,10"\n']
)
def test_numbers_as_people_save_them(cases, cli, write):
    clean = cli("predict", "waste", "-", "--target", "D", stdin="C,L\n-0.9,1.1\n")
    assert cli("predict", "waste", "-", "--target", "D", stdin=cases).out == clean.out
    row = cli(
        "query",
        "waste",
        "E[D]",
        "--evidence",
        write(cases, "c.csv"),
        "--row",
        1,
        "--format",
        "value",
    )
    assert float(row.out) == pytest.approx(float(rows_of(clean)[0]["D_predicted"]))


def test_samples_are_alike_in_every_form(cli, tmp_path):
    drawn = bnet.sample(bnet.load("waste"), 50, "C=-1", missing=0.2, seed=3)
    printed = rows_of(
        cli("sample", "waste", "-n", 50, "--given", "C=-1", "--missing", 0.2, "--seed", 3)
    )
    assert [float(row["D"]) if row["D"] else None for row in printed] == drawn.to_arrow()[
        "D"
    ].to_pylist()
    assert {row["C"] for row in printed} == {"-1.0", ""}
    drawn.save(path := tmp_path / "cases.parquet")
    assert cli("predict", "waste", path, "--target", "D").code == 0


def test_check_warns_of_idle_parents(cli, write):
    path = write(WASTE.replace("D + Min", "D").replace("-1, variance = 0.3", "-2, variance = 0.1"))
    lines = cli("check", path).out
    assert "Min has no effect on Mout: its coefficient is 0" in lines
    assert "B has no effect on C" in lines
    assert not cli("check", "waste").out


def test_diff_goes_by_meaning(cli, write):
    same = WASTE.replace("Mout | D, Min", "Mout | Min, D").replace("variance = 0.25", "sd = 0.5")
    assert cli("diff", "waste", write(same)).code == 0
    changed = write(WASTE.replace("3 - D / 2", "3.5 - D / 2"))
    record = cli("diff", "waste", changed, "--format", "json").json
    assert [rule["variable"] for rule in record["rules"]] == ["L"]
    [shift] = record["effects"][0]["shifts"]
    assert (shift["assignment"], shift["change"]) == ({"L": "mean"}, pytest.approx(0.5))
    assert "mean of L" in cli("diff", "waste", changed).out
    discrete = "variable L { type discrete { a, b }; } probability ( L ) { table 0.5, 0.5; }"
    assert cli("diff", "waste", write(discrete)).code == 1


def test_the_graph_alone_needs_no_numbers(cli, write):
    path = write(
        "variable X { type continuous; } variable Y { type continuous; } probability ( Y | X ) { }"
    )
    assert [
        cli(*x).code
        for x in (("info", path), ("info", path, "Y"), ("draw", path), ("dsep", path, "X;Y"))
    ] == [0, 0, 0, 1]
    assert "X has no table" in cli("query", path, "Y").err


@pytest.mark.parametrize("form", ["table", "dot", "mermaid", "json", "markdown"])
def test_drawings_show_the_moments(form, cli):
    outcome = cli("draw", "waste", "--given", "W=industrial", "--format", form)
    assert "sd 0.100" in outcome.out.replace("#46;", ".")


def test_diff_shows_both_moments_of_a_variable(cli, write):
    text = "variable X { type continuous; } probability ( X ) { normal(%s, sd = %s); }"
    out = cli("diff", write(text % (0, 1), "a.bif"), write(text % (1, 9), "b.bif")).out
    assert "mean of X" in out
    assert "sd of X" in out
