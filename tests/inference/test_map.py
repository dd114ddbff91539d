"""The most probable assignments, against the joint table and against reference answers."""

import math

import numpy as np
import pytest

import bnet
from bnet import Network, Question
from bnet.budget import Budget
from bnet.engine import traceback
from bnet.errors import ImpossibleError
from bnet.formats import dumps
from bnet.inference.exact import Engine
from bnet.inference.map import most_probable
from bnet.model.question import Finding
from tests import oracle, shared


def assert_agrees(network, targets, evidence, top, engine=None):
    """The results are the head of the whole table, sorted by probability and then by states."""
    findings = [Finding(n, "likelihood", tuple(w), n) for n, w in evidence.items()]
    question = Question(tuple(targets), findings=tuple(findings))
    table = oracle.marginal(network, oracle.joint_table(network, evidence), targets)
    if not table.any():
        with pytest.raises(ImpossibleError):
            most_probable(network, question, top=top, engine=engine)
        return
    rows = zip((table / table.sum()).flat, network.settings(targets), strict=True)
    rows = sorted(((float(f"{p:.10e}"), s) for p, s in rows if p), key=lambda row: -row[0])
    found = most_probable(network, question, top=top, engine=engine)
    probabilities = [p for p, _ in rows]
    assert [r.probability for r in found.results] == pytest.approx(probabilities[:top], rel=1e-9)
    assert [r.rank for r in found.results] == [1 + probabilities.index(p) for p, _ in rows[:top]]
    assert found.unlisted_ties == probabilities[top:].count(rows[:top][-1][0])
    assert [tuple(r.assignment.values()) for r in found.results] == [s for _, s in rows[:top]]


@pytest.mark.parametrize("seed", range(80))
def test_top_k_agrees_with_the_joint_table(seed, monkeypatch):
    if seed % 3 == 0:
        monkeypatch.setattr(traceback, "_BLOCK", 64)
    rng = np.random.default_rng(seed)
    network = oracle.random_network(rng, 7, most_states=4, zeros=seed % 4 / 10)
    targets = list(network.variables)[: rng.integers(1, 8) if seed % 2 else 7]
    evidence = oracle.random_evidence(rng, network, 0.25)
    assert_agrees(network, targets, evidence, int(rng.choice([1, 2, 7, 150])))


@pytest.mark.parametrize("targets", [9, 4])
def test_a_memory_cap_changes_nothing(targets):
    pieces = []
    engine = Engine(Budget(300, lambda _, total: pieces.append(total)))
    network = oracle.grid(3)
    assert_agrees(network, list(network.variables)[-targets:], {}, 5, engine)
    assert pieces


@pytest.mark.parametrize("top", [1, 2, 5, 40])
def test_ties_come_in_the_order_of_the_states(top):
    network = oracle.star(7, 0.7, 0.3)
    assert_agrees(network, list(network.variables), {}, top)


def test_ties_beyond_counting_are_reported(cli, write):
    path = write(dumps(Network(oracle.binary(f"X{i}", (), 0.5) for i in range(200))))
    record = cli("map", path, "--format", "json").json
    assert set(record["results"][0]["assignment"].values()) == {"yes"}
    assert record["unlisted_ties"] == 100
    assert "tied with at least 100 other assignments" in cli("map", path).out


def test_the_textbook_explanations(cli):
    results = cli("map", "asia", "* | v,f,d", "--top", 3, "--format", "json").json["results"]
    true = [{n for n, s in each["assignment"].items() if s == "yes"} for each in results]
    assert true == [{"B"}, set("CBAR"), set()]
    expected = [0.691889973381, 0.089217391304, 0.057657497782]
    assert [each["probability"] for each in results] == pytest.approx(expected, abs=1e-12)


def test_a_probability_too_small_for_a_float_keeps_its_logarithm():
    network = Network(oracle.binary(f"X{i}", (), 0.6) for i in range(2000))
    best, second = most_probable(network, "*", top=2).results
    assert (best.probability, best.log10) == (0, pytest.approx(2000 * math.log10(0.6)))
    assert second.log10 - best.log10 == pytest.approx(math.log10(0.4 / 0.6))


def test_findings_that_underflow_and_then_reverse():
    evidence = {f"X{i}": "yes" if i < 201 else "no" for i in range(401)}
    [best] = most_probable(oracle.star(402, 0.999, 0.001), "X401", evidence).results
    assert best.assignment == {"X401": "yes"}
    assert best.probability == pytest.approx(0.999**2 + 0.001**2)


def test_only_a_certain_assignment_has_probability_1(cli):
    [only] = most_probable(bnet.load("asia"), "A | t, d", top=5).results
    assert (only.probability, only.log10) == (1, 0)
    assert "No other assignment is possible" in cli("map", "asia", "A | t", "--top", 2).out
    assert most_probable(Network([oracle.binary("X", (), 1e-30)]), "*").results[0].probability < 1


@pytest.mark.parametrize(
    "findings", ["do(A=yes), d", "belief(R, yes=0.9, no=0.1)", "likelihood(D, yes=9, no=1), V!=no"]
)
def test_every_kind_of_finding_gives_the_top_row_of_the_query(findings):
    network, question = bnet.load("asia"), f"T, C, B | {findings}"
    row = max(bnet.query(network, question).rows, key=lambda row: row.probability)
    [best] = most_probable(network, question).results
    assert (best.assignment, best.probability) == (row.assignment, pytest.approx(row.probability))


def test_formats(cli):
    assert cli("map", "asia", "B", "--given", "d", "--format", "value").out == "yes\n"
    lines = cli("map", "icy", "* | h", "--top", 2, "--format", "csv").out.splitlines()
    assert lines[0] == "question,result,rank,variable,state,probability,log10"
    assert lines[4].startswith("P(* | H=yes),2,2,W,no,0.1898")
    assert "Every variable is observed" in cli("map", "icy", "* | e,w,h").out


@pytest.mark.parametrize(
    ("args", "code", "words"),
    [
        (["c | d"], 2, "write C to have it chosen"),
        (["* | D"], 2, "as in D=yes"),
        (["* | do(D)"], 2, "as in do(D=yes)"),
        (["*", "--format", "value"], 2, "ask for one variable"),
        (["* | v, t, -a"], 3, "T=yes, A=no cannot"),
        (["*", "--max-memory", "1"], 4, "--max-memory"),
    ],
)
def test_refusals(cli, args, code, words):
    outcome = cli("map", "asia", *args)
    assert (outcome.code, outcome.out) == (code, "")
    assert words in outcome.err


def test_what_is_too_large_is_refused_before_it_starts(cli, write):
    path = write(dumps(oracle.star(80)))
    leaves = cli("map", path, ",".join(f"X{i}" for i in range(80)))
    assert (leaves.code, "1.2e24 entries" in leaves.err) == (4, True)
    many = cli("map", path, "--top", 10**6)
    assert (many.code, "top 61,728 at most" in many.err) == (4, True)


@shared.needs_data
@pytest.mark.parametrize("case", shared.cases("map"))
def test_case(case, cli, monkeypatch):
    monkeypatch.chdir(shared.DATA / "cases")
    outcome = cli(*case["args"], "--format", "json")
    assert outcome.code == case["exit"]
    shared.assert_holds(outcome.lines, case.get("output", []))


@shared.needs_data
@pytest.mark.parametrize("path", shared.answered("repository"), ids=lambda p: p.name)
def test_reference_explanations(path):
    network, case = bnet.load(path), shared.answers(path)[-1]
    [best] = most_probable(network, "*", case["evidence"]).results
    assert best.log10 == pytest.approx(case["mpe_log10"], abs=1e-9)
    states = {n: network[n].state(s) for n, s in (best.assignment | case["evidence"]).items()}
    joint = sum(network.factor(name).restrict(states).log_total for name in network.variables)
    assert joint / math.log(10) - case["log10_evidence"] == pytest.approx(best.log10, abs=1e-9)
