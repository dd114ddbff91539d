"""The worked answers that a student will compare with."""

import pytest


@pytest.mark.parametrize(
    ("command", "net", "question", "value"),
    [
        ("query", "asia", "c | v,f,d", 0.145519077196),
        ("query", "asia", "v,f,d", 0.0028175),
        ("query", "asia", "d", 0.4359706),
        ("query", "asia", "c | r", 0.488711401320),
        ("query", "asia", "c | r,t", 0.055),
        ("query", "icy", "w", 0.59),
        ("query", "icy", "w | h", 0.764406779661),
        ("query", "icy", "-w|h", 1 - 0.764406779661),
        ("query", "icy", "-h", 0.41),
        ("query", "conscience", "¬s | m,a", 0.32409 / 0.49317),
        ("query", "simpson", "y | x", 0.58),
        ("query", "simpson", "y | -x", 0.72),
        ("query", "simpson", "y | do(X=yes)", 0.7),
        ("query", "simpson", "y | do(X=no)", 0.6),
        ("joint", "afternoon", "K,S,¬L", 0.16),
        ("joint", "rain", "Pr[G,S,¬L,K,¬R]", 0.072),
        ("joint", "rain", "R, L", 0.02),
    ],
)
def test_value(cli, command, net, question, value):
    assert float(cli(command, net, question, "--format", "value").out) == pytest.approx(
        value, 1e-11
    )


def test_capitals_after_the_bar_give_a_table(cli):
    rows = cli("query", "conscience", "Pr[¬S | M, A]", "--format", "json").json["rows"]
    assert len(rows) == 4
    assert (rows[0]["assignment"], rows[0]["given"]) == ({"S": "no"}, {"M": "yes", "A": "yes"})
    assert rows[0]["probability"] == pytest.approx(0.657156761)


def test_the_joint_table_and_the_chain_rule(cli):
    rows = cli("joint", "afternoon", "--format", "json").json["rows"]
    assert len(rows) == 8
    assert sum(row["probability"] for row in rows) == pytest.approx(1)
    factors = cli("joint", "rain", "G,S,¬L,K,¬R", "--format", "json").json["factors"]
    assert [each["probability"] for each in factors] == pytest.approx([0.9, 0.8, 0.5, 0.4, 0.5])
    assert "Summed out: L, K, S" in cli("joint", "rain", "G,¬R").out


@pytest.mark.parametrize(
    ("net", "question", "separated"),
    [
        ("rain", "K,S", False),
        ("rain", "K,S | R", True),
        ("burglary", "R,L", False),
        ("burglary", "R,L | A", True),
        ("burglary", "N,A", False),
        ("burglary", "N,A | T", True),
        ("burglary", "T,R", True),
        ("burglary", "T,R | A", False),
        ("burglary", "T,R | L", False),
        ("paths", "<A|F|B>", False),
        ("paths", "<A|C|E>", True),
        ("paths", "<A||B>", True),
    ],
)
def test_separation(cli, net, question, separated):
    outcome = cli("dsep", net, question, "--format", "json")
    assert (outcome.code, outcome.json["separated"]) == (0 if separated else 1, separated)


def test_junction_tree_of_asia(cli):
    tree = cli("jtree", "asia", "--order", "V,F,R,T,C,A,B,D", "--format", "json").json
    assert [*map(set, tree["cliques"])] == [*map(set, ["VT", "FCB", "RA", "TCA", "CAB", "ABD"])]
    assert (tree["fill_ins"], tree["total_size"]) == ([["B", "C"]], 40)


def test_junction_tree_of_road(cli):
    order = "Tageszeit,Wetter,Sicht,Konzentration,Straße,Unfälle"
    tree = cli("jtree", "--order", order, "road", "--format", "json").json
    assert (tree["fill_ins"], len(tree["cliques"])) == ([], 3)
    assert [each["variables"] for each in tree["separators"]] == [
        ["Sicht", "Wetter"],
        ["Sicht", "Straße"],
    ]


def test_info(cli):
    rain = cli("info", "rain", "--format", "json").json
    assert (rain["free_parameters"], rain["joint_entries"], rain["polytree"]) == (10, 32, True)
    assert cli("info", "paths", "C", "--format", "json").json["markov_blanket"] == [*"ABDEF"]
