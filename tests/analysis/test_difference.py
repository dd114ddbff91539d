"""bnet diff: what counts as a change, and what it does to the answers."""

import csv
import io
from dataclasses import replace
from itertools import chain, product
from unittest.mock import Mock

import numpy as np
import pytest

from bnet import LimitError, Network, Variable, dumps, load
from bnet.analysis.difference import compare
from bnet.analysis.effects import effect
from tests import oracle
from tests.expectations.test_expectations import AWKWARD, one_variable
from tests.oracle import binary

ASIA = load("asia")


def rows_of(network, name):
    """A table as {setting of the parents: {state: probability}}."""
    variable = network[name]
    return {
        frozenset(zip(variable.parents, setting, strict=True)): dict(
            zip(variable.states, row, strict=True)
        )
        for setting, row in zip(network.settings(variable.parents), variable.table, strict=True)
    }


def shuffled(network, rng):
    """The same network with its variables, states and parents in other orders."""
    states = {each.name: tuple(rng.permutation(each.states).tolist()) for each in network}
    variables = []
    for name in rng.permutation(list(network.variables)).tolist():
        parents, rows = (
            tuple(rng.permutation(network[name].parents).tolist()),
            rows_of(network, name),
        )
        keys = (frozenset(zip(parents, s, strict=True)) for s in product(*map(states.get, parents)))
        table = np.array([[rows[key][state] for state in states[name]] for key in keys])
        variables.append(Variable(name, states[name], parents, table / table.sum(1, keepdims=True)))
    return Network(variables)


@pytest.fixture
def diff(cli, write):
    def run(old, new, *options, **env):
        paths = write(dumps(old), "old.bif"), write(dumps(new), "new.bif")
        return cli("diff", *paths, *options, **env)

    return run


@pytest.mark.parametrize("seed", range(20))
def test_order_does_not_count(seed):
    rng = np.random.default_rng(seed)
    old = oracle.random_network(rng)
    new = shuffled(old, rng)
    assert not compare(old, new)
    assert effect(old, new).shifts == effect(old, new, "X0, X1 | X2, X3").shifts == []


@pytest.mark.parametrize("seed", range(40))
def test_changed_rows_and_marginals_agree_with_a_plain_comparison(seed):
    rng = np.random.default_rng(seed)
    old, new = (shuffled(oracle.random_network(rng, 5), rng) for _ in range(2))
    difference, expected = compare(old, new, 0.2), {}
    for name in set(old.variables) - set(difference.replaced):
        for (a, was), (b, now) in product(rows_of(old, name).items(), rows_of(new, name).items()):
            gap = max(abs(was.get(state, 0) - now.get(state, 0)) for state in was | now)
            if (a <= b or b <= a) and gap > 0.2:
                expected[name, a | b] = was, now, gap
    rows = list(difference.rows())
    assert {(r.variable, frozenset(r.given.items())): r[2:] for r in rows} == expected
    assert (np.diff([row.change for row in rows]) < 1e-6).all()

    for lone, ours, theirs in [
        (difference.unmatched.added, new, old),
        (difference.unmatched.removed, old, new),
    ]:
        assert {(r.variable, frozenset(r.given.items())): r[2] for r in chain(*lone)} == {
            (name, a): row
            for name in ours.variables
            for a, row in rows_of(ours, name).items()
            if name in difference.replaced
            or not any(a <= b or b <= a for b in rows_of(theirs, name))
        }

    changes = {}
    for sign, network in [(-1, old), (1, new)]:
        table = oracle.joint_table(network)
        for each in network:
            for state, p in zip(
                each.states, oracle.marginal(network, table, [each.name]), strict=True
            ):
                changes[each.name, state] = changes.get((each.name, state), 0) + sign * p
    shifts = effect(old, new).shifts
    found = {next(iter(shift.assignment.items())): shift.change for shift in shifts}
    assert found == pytest.approx({key: gap for key, gap in changes.items() if abs(gap) > 1e-12})
    assert (np.diff([abs(shift.change) for shift in shifts]) < 1e-6).all()


def test_variables_states_and_arcs(diff):
    old = Network([binary("A", (), 0.5), binary("B", (), 0.5), binary("C", "A", 0.1, 0.2)])
    wider = Variable("A", ("no", "yes", "maybe"), (), np.array([[0.5, 0.5, 0]]))
    new = Network([wider, binary("D", (), 0.5), binary("C", "D", 0.1, 0.2)])
    outcome = diff(old, new, "--format", "json")
    record = outcome.json
    assert (outcome.code, record["same"], record["rows"]) == (1, False, [])
    assert record["variables"] == {"added": ["D"], "removed": ["B"]}
    assert record["states"] == {"added": [["A", "maybe"]], "removed": []}
    assert record["arcs"] == {"added": [["D", "C"]], "removed": [["A", "C"]]}
    assert record["replaced"] == ["C"]
    assert [(row["variable"], row["given"]) for row in record["unmatched"]["added"]] == [
        ("C", {"D": "yes"}),
        ("C", {"D": "no"}),
        ("D", {}),
    ]
    out = diff(old, new).out
    assert "No effect on the marginals." in out
    assert out.index("2 rows removed") < out.index("A=no  │ yes 0.2, no 0.8") < out.index("3 rows")
    assert "entry removed,C,yes,A=no,0.2,,\n" in diff(old, new, "--format", "csv").out


def test_a_changed_parent_set_says_how_many_rows_agree(diff):
    new = ASIA.replacing(binary("F", "V", 0.5, 0.6))
    gained = "F gained the parent V: its old table differs from 1 of its 2 new rows."
    lost = "F lost the parent V: its new table differs from 1 of its 2 old rows."
    assert gained in diff(ASIA, new).out
    assert lost in diff(new, ASIA).out


def test_an_idle_arc_is_a_difference_and_a_label_is_none(diff):
    assert diff(ASIA, ASIA.replacing(binary("F", "V", 0.5, 0.5))).code == 1
    outcome = diff(ASIA, ASIA.replacing(replace(ASIA["F"], label="x")), "--format", "value")
    assert (outcome.code, outcome.out) == (0, "same\n")


def test_tolerance(diff):
    new = ASIA.replacing(binary("V", (), 0.02))
    assert [diff(ASIA, new, "--tolerance", t).code for t in (0.009, 0.01, "nan", -1)] == [
        1,
        0,
        2,
        2,
    ]
    assert diff(ASIA, new, "--tolerance", 0.01, "--question", "v | t").code == 1
    assert compare(Network([binary("A", (), 0)]), Network([binary("A", (), 1e-30)]))


def test_small_changes_show_enough_digits(diff):
    out = diff(ASIA, ASIA.replacing(binary("F", (), 0.5000002))).out
    assert "0.5000000 │ 0.5000002 │ +2.000e-7" in out
    old, new = (Network(binary(name, (), p) for name in "AB") for p in (1e-200, 2e-200))
    assert "1.000e-400 │ 4.000e-400" in diff(old, new, "--question", "a, b").out


def test_a_question_that_only_one_version_can_answer(diff):
    new = ASIA.replacing(binary("A", "TC", 0.9, 0.9, 1, 0), binary("X", (), 0.25))
    options = ["--question", "c | t,-a", "--question", "x", "--format", "json"]
    undefined, unknown = diff(ASIA, new, *options).json["effects"]
    assert "T=yes, A=no" in undefined["old_error"]
    assert [(s["old"], s["new"]) for s in undefined["shifts"] + unknown["shifts"]] == [
        (None, pytest.approx(0.055)),
        (None, pytest.approx(0.25)),
    ]
    assert diff(ASIA, new, "--question", "y").code == 2
    assert diff(ASIA, new, "--question", "c | v,-v").code == 3


def test_the_changes_are_shown_where_inference_is_over_the_limit(diff, monkeypatch):
    monkeypatch.setattr("bnet.analysis.effects.query", Mock(side_effect=LimitError("too much")))
    new = ASIA.replacing(binary("V", (), 0.5))
    outcome = diff(ASIA, new)
    assert (outcome.code, "1 row changed" in outcome.out) == (1, True)
    assert "--question" in outcome.err
    assert diff(ASIA, new, "--no-effect").err == ""
    assert diff(ASIA, new, "--question", "D").code == 4


def test_a_long_list_is_cut_visibly_and_whole_in_csv(diff):
    old, new = oracle.star(30), oracle.star(30, 0.8, 0.2)
    out = diff(old, new).out
    assert "And 10 more rows" in out
    assert "And 10 more variables" in out
    rows = list(csv.DictReader(io.StringIO(diff(old, new, "--format", "csv").out)))
    assert [row["kind"] for row in rows] == ["entry"] * 60 + ["effect"] * 60


def test_more_parents_than_numpy_has_axes():
    ones = [Variable(f"U{i}", ("u",), (), np.ones((1, 1))) for i in range(70)]
    names = [each.name for each in ones]
    old, new = (
        Network([*ones, binary("X", names, 0.1)]),
        Network([*ones, binary("X", names[::-1], 0.3)]),
    )
    assert [row.change for row in compare(old, new).rows()] == [pytest.approx(0.2)]


def test_awkward_names_stay_text(cli, write):
    paths = [write(one_variable(AWKWARD, {"=1+1": p, "b": 1 - p}), str(p)) for p in (0.25, 0.5)]
    out = cli("diff", *paths, COLUMNS="200").out
    assert AWKWARD.replace("\x1b", r"\x1b") in out
    assert "\x1b" not in out
    assert ",'=1+1," in cli("diff", *paths, "--format", "csv").out
    assert cli("diff", *paths, "--format", "json").json["rows"][0]["variable"] == AWKWARD


def test_bad_input(cli, write):
    assert cli("diff", "asia").code == 2
    assert cli("diff", *["asia"] * 7).code == 2
    assert cli("diff", "-", "-", stdin=dumps(ASIA)).code == 2
    assert cli("diff", write(""), "asia").code == 2  # as when git show fails


@pytest.mark.parametrize("suffix", ["xml", "net", "xdsl"])
def test_the_format_does_not_count(cli, tmp_path, suffix):
    assert cli("convert", "asia", tmp_path / f"asia.{suffix}").code == 0
    assert cli("diff", "asia", tmp_path / f"asia.{suffix}").code == 0
