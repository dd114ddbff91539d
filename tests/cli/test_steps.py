"""The traces that a student will compare with, line by line."""

import numpy as np
import pytest

import bnet
from bnet.inference.methods import methods_of
from tests import diagrams, dynamics, oracle
from tests.inference.textbook.test_methods import QUESTIONS

ROAD = "--order", "Tageszeit,Wetter,Sicht,Konzentration,Straße,Unfälle"


def steps(outcome, kind):
    return [step for step in outcome.json["steps"] if step["step"] == kind]


def prose(outcome):
    return " ".join(outcome.out.split())


@pytest.mark.parametrize("method", methods_of("textbook"))
@pytest.mark.parametrize(
    ("net", "question", "value"),
    [
        ("asia", "c | v,f,d", 0.145519077196),
        ("asia", "v,f,d", 0.0028175),
        ("asia", "d", 0.4359706),
        ("asia", "c | r", 0.488711401320),
        ("asia", "c | r,t", 0.055),
        ("icy", "w", 0.59),
        ("icy", "w | h", 0.764406779661),
        ("conscience", "¬s | m,a", 0.32409 / 0.49317),
        ("rain", "Pr[g,s,¬L,k,¬R]", 0.072),
    ],
)
def test_value(cli, method, net, question, value):
    outcome = cli("query", net, question, "--method", method, "--format", "json")
    if (method, net) == ("polytree", "asia"):
        assert (outcome.code, "cutset" in outcome.err) == (2, True)
    else:
        assert (outcome.json["method"], outcome.json["exact"]) == (method, True)
        assert outcome.json["probability"] == pytest.approx(value, 1e-11)
        assert "steps" not in outcome.json


@pytest.mark.parametrize(
    ("question", "order", "scopes"),
    [
        ("C | v,f,d", "R,T,A,B", ["A", "AC", "BC", "C"]),
        ("D", "V,F,R,T,C,A,B", ["T", "BC", "A", "AC", "AB", "BD", "D"]),
    ],
)
def test_elimination_follows_the_order(cli, question, order, scopes):
    command = "query", "asia", question, "--order", order, "--steps"
    outcome = cli(*command, "--format", "json")
    eliminated = steps(outcome, "eliminated")
    assert ",".join(step["variable"] for step in eliminated) == order
    assert ["".join(step["result"]["factor"]["scope"]) for step in eliminated] == scopes
    assert steps(outcome, "summary")[0]["largest_factor"] == 4
    assert "R is barren, so it is all ones" in prose(cli(*command))


def test_without_an_order_barren_variables_are_dropped(cli):
    assert "Dropped as barren: R." in cli("query", "asia", "C | v,f,d", "--steps").out


def test_an_order_may_name_targets_and_findings(cli):
    outcome = cli("query", "asia", "C | d", "--order", "C,D,B", "--steps")
    assert "being asked for or observed: C, D." in outcome.out
    assert outcome.out.index("Eliminate") == outcome.out.index("Eliminate B")


@pytest.mark.parametrize("method", methods_of("textbook"))
def test_the_unnormalised_values_are_shown(cli, method):
    command = "query", "icy", "W | h", "--method", method, "--steps"
    last = cli(*command, "--format", "json").json["steps"][-1]
    assert last["joint"]["values"] == pytest.approx([0.451, 0.139])
    assert last["posterior"]["values"][0] == pytest.approx(0.764406779661)
    assert "│ yes │ 0.451 │ 0.764407 │" in prose(cli(*command))


def test_the_tree_of_sums_and_products(cli):
    command = "query", "conscience", "¬s | m,a", "--method", "enumerate", "--steps"
    text = cli(*command).out
    assert "P(S=no) Σ_L P(L) Σ_G P(G | S=no, L) P(M=yes | G) P(A=yes | G)" in text
    assert "├─ L=yes: 0.2 × [0.34875] = 0.06975\n│  ├─ G=yes: 0.25 × 0.75 × 0.9 = 0.16875" in text
    assert "= 0.32409 / 0.49317 = 0.657157" in text
    counted = steps(cli(*command, "--format", "json"), "counted")[0]
    ways = [tuple(counted[way].values()) for way in ("flat", "nested", "elimination")]
    assert ways == [(16, 3), (11, 3), (11, 3)]


def test_elimination_beats_the_nested_sum_on_a_chain(cli, write):
    net = write(bnet.dumps(oracle.chain(9)))
    command = "query", net, "x8", "--method", "enumerate", "--steps"
    [counted] = steps(cli(*command, "--format", "json"), "counted")
    assert [counted[way]["additions"] for way in ("flat", "nested", "elimination")] == [
        255,
        255,
        15,
    ]
    assert "sum not shown" in prose(cli(*command))


def test_pearls_messages(cli):
    outcome = cli("query", "icy", "W | h", "--method", "polytree", "--steps", "--format", "json")
    sent = {m["sender"] + m["receiver"]: m["table"]["values"] for m in steps(outcome, "message")}
    expected = {"HE": [0.8, 0.1], "EW": [0.56, 0.03], "WE": [1, 1], "EH": [0.7, 0.3]}
    assert sent == {arc: pytest.approx(values) for arc, values in expected.items()}


def test_the_weights_of_a_cutset(cli):
    outcome = cli("query", "asia", "C | d", "--method", "cutset", "--steps", "--format", "json")
    assert steps(outcome, "cut")[0]["cutset"] == ["F"]
    weights = [case["weight"]["values"][0] for case in steps(outcome, "weighed")[0]["cases"]]
    asia = bnet.load("asia")
    assert weights == pytest.approx([bnet.query(asia, q).probability for q in ("f,d", "-f,d")])


def test_triangulation(cli):
    outcome = cli("jtree", "asia", "--order", "V,F,R,T,C,A,B,D", "--steps")
    assert "│ F │ C, B │ B–C │ 1 {F, C, B} │" in prose(outcome)
    eliminations = steps(cli("jtree", "road", *ROAD, "--steps", "--format", "json"), "elimination")
    assert [(each["clique"], each["new"]) for each in eliminations] == [
        *[(0, True), (1, True), (2, True)],
        *[(2, False)] * 3,
    ]
    lines = cli("jtree", "road", *ROAD, "--steps").out.splitlines()
    assert (sum("held by 2" in line for line in lines), max(map(len, lines))) == (3, 80)


@pytest.mark.parametrize("given", ["", "Unfälle=ja", "do(Sicht=gut), Straße!=nass"])
def test_calibrated_tables(cli, given):
    road = bnet.load("road")
    options = ["--given", given] if given else ["--tables"]
    tables = cli("jtree", "road", *ROAD, *options, "--format", "json").json["tables"]
    assert len(tables["cliques"]) == 3
    for table in tables["cliques"] + tables["separators"]:
        answer = bnet.query(road, ",".join(table["scope"]) + f"| {given}" * bool(given))
        assert table["values"] == pytest.approx(answer.array().ravel())


def test_hugins_messages_divide_0_by_0(cli):
    command = "jtree", "road", *ROAD, "--given", "Wetter=Regen", "--steps"
    messages = steps(cli(*command, "--format", "json"), "absorbed")
    assert [each["phase"] for each in messages] == ["collect"] * 2 + ["distribute"] * 2
    old, new, ratio = (np.array(messages[2][key]["values"]) for key in ("old", "new", "ratio"))
    assert (old == 0).any()
    assert ratio == pytest.approx(np.divide(new, old, out=np.zeros(len(old)), where=old > 0))
    assert "│ gut │ trocken │ 0 │ 0 │ 0 │" in prose(cli(*command))


def test_impossible_findings_in_a_junction_tree(cli):
    outcome = cli("jtree", "asia", "--given", "v, t, -a")
    assert (outcome.code, outcome.out, "T=yes, A=no" in outcome.err) == (3, "", True)


def test_an_optimized_order_is_taken_back(cli, write):
    net = write(bnet.dumps(oracle.grid(8)).replace("X0_0", '"the corner"'))
    lines = cli("jtree", net, "--order", "X4_4,X3_3", "--optimize", 0.1).out.splitlines()
    again = cli("jtree", net, "--order", f"@{write(lines[-1], 'order')}").out.splitlines()
    assert again == lines[:-4]
    assert cli("jtree", net, "--optimize", 0.01, "--order").out.count(",") == 63


def test_the_tree_is_that_of_the_order_found(cli, monkeypatch):
    monkeypatch.setattr("bnet.analysis.structure.optimize_order", lambda *_: [*"VFRTCABD"])
    outcome = cli("jtree", "asia", "--order", "A", "--optimize", 1)
    assert "The search cut the total size from 76 to 40" in outcome.out


def test_a_large_table_is_abridged_visibly(cli, write):
    command = "query", write(bnet.dumps(oracle.chain(13))), "X0", "--method", "joint", "--steps"
    assert "8,176 more" in cli(*command).out
    [step] = steps(cli(*command, "--format", "json"), "jointtable")
    assert (step["table"]["abridged"], len(step["table"]["values"])) == (8192, 4096)


@pytest.mark.parametrize("method", [*methods_of("textbook"), "loopy"])
def test_every_kind_of_question_can_be_shown(cli, method):
    questions = [each for each in QUESTIONS if method != "loopy" or "belief" not in each]
    command = "query", "burglary", *questions, "--method", method, "--steps"
    outcome = cli(*command)
    assert (outcome.code, outcome.err) == (0, "")
    assert max(map(len, outcome.out.splitlines())) <= 80
    assert all(line["steps"] for line in cli(*command, "--format", "json").lines)


@pytest.mark.parametrize("method", methods_of("textbook"))
def test_working_with_nothing_to_work_on(cli, write, method):
    constant = bnet.Variable("K", ("only",), (), np.ones((1, 1)))
    options = "--method", method, "--steps"
    assert cli("query", write(bnet.dumps(bnet.Network([constant]))), "K", *options).code == 0
    assert "undefined" in cli("query", "icy", "W | E, e", *options).out
    assert "undefined" in cli("query", "icy", "W, -e | E, e", *options).out


def test_long_names_keep_to_the_width(cli):
    outcome = cli("query", "road", "Wetter | Unfälle=ja", "--method", "cutset", "--steps")
    assert max(map(len, outcome.out.splitlines())) == 80


def test_the_working_of_map(cli):
    command = "map", "icy", "* | h", "--steps"
    words = prose(cli(*command))
    assert "f1(W) = max_E P(E) P(W | E) P(H=yes | E)" in words
    assert "│ no │ 0.112 │ yes │" in words
    assert "│ E │ f1(W=yes) │ yes │" in words
    assert "= 0.448 / 0.59 = 0.759322" in words
    maximised = steps(cli(*command, "--format", "json"), "maximised")
    assert [step["argmax"] for step in maximised] == [[0, 0], [0]]
    assert r"\max_{E}" in cli(*command, "--format", "latex").out


@pytest.mark.parametrize(
    "question", ["*", "F", "* | do(c), d", "C | c", "T,C | belief(D, yes=0.5, no=0.5)"]
)
def test_map_works_every_kind_of_question(cli, question):
    outcome = cli("map", "asia", question, "--steps")
    assert (outcome.code, outcome.err) == (0, "")
    assert ("tied with │" in outcome.out) == (question == "F")


def test_map_refuses_a_working_that_is_too_large(cli):
    outcome = cli("map", "asia", "--steps", "--max-memory", "400")
    assert (outcome.code, "map without --steps" in outcome.err) == (4, True)


def test_a_gibbs_draw(cli):
    outcome = cli("query", "icy", "E | w,h", "--method", "gibbs", "--steps", "--samples", 8)
    assert "P(E | W=yes, H=yes) ∝ P(E) P(W=yes | E) P(H=yes | E)" in outcome.out
    assert "│ yes │ 0.7 × 0.8 × 0.8 = 0.448 │ 0.993348 │" in prose(outcome)
    assert "The products sum to 0.451. Drawn: E=" in outcome.out


@pytest.mark.parametrize(
    ("command", "kind", "total", "words"),
    [
        ("query X299", "eliminated", 299, "And 295 more eliminations; --format json"),
        ("query X299 --method jtree", "absorbed", 596, "And 296 more messages; --format json"),
        ("map *", "maximised", 300, "And 296 more maximisations; --format json"),
    ],
)
def test_a_long_working_is_abridged_visibly(cli, write, command, kind, total, words):
    name, *rest = command.split()
    command = name, write(bnet.dumps(oracle.chain(300))), *rest, "--steps"
    outcome = cli(*command)
    assert words in outcome.out
    assert len(outcome.out.splitlines()) < 500
    assert len(steps(cli(*command, "--format", "json"), kind)) == total


def test_a_table_over_many_variables_keeps_to_the_width(cli, write):
    command = "query", write(bnet.dumps(oracle.chain(16))), "X0", "--method", "joint", "--steps"
    assert max(map(len, cli(*command).out.splitlines())) <= 80


def test_many_passes_are_abridged_visibly(cli, write):
    outcome = cli("query", write(bnet.dumps(oracle.chain(20))), "*", "--steps")
    assert (outcome.out.count("Find P("), "And 18 more passes" in outcome.out) == (2, True)
    assert "--format json" not in cli("query", "asia", "* | d", "--steps").out


def test_many_states_shorten_the_working_of_track(cli, write, tmp_path):
    network = dynamics.random_hmm(np.random.default_rng(0), 40)
    (cases := tmp_path / "cases.csv").write_text("Y\n" + f"{network['Y[0]'].states[0]}\n" * 10)
    outcome = cli("track", write(bnet.dumps(network)), cases, "--target", "X", "--steps")
    assert "And 6 more steps; --format csv" in outcome.out


def test_many_decisions_shorten_the_working_of_decide(cli, write):
    outcome = cli("decide", write(bnet.dumps(diagrams.pigs(6))), "--steps")
    assert "more steps; --format json" in outcome.out
    assert "4. Decide" not in outcome.out
