"""bnet diff tells a renamed variable from one removed and another added."""

from dataclasses import replace

import numpy as np
import pytest

from bnet import Network, Variable, load, save
from bnet.analysis import renaming
from bnet.analysis.difference import compare
from bnet.analysis.effects import diff, effect
from bnet.analysis.renaming import find_renames, renamed
from bnet.model.dynamic import as_written
from tests.analysis.test_difference import shuffled

ASIA = load("asia")


def binary(name, parents, *chances):
    return Variable(name, ("yes", "no"), list(parents), [[p, 1 - p] for p in chances])


def only_renames(found):
    return found.renamed and not replace(found, renamed={})


@pytest.mark.parametrize("name", ["asia", "fever", "oil", "waste", "umbrella-world", "cooling"])
def test_each_variable_is_recognised_alone_and_with_all_the_others(name):
    old = load(name)
    names = [each for each in as_written(old).variables if "[" not in each or "[t]" in each]
    everything = {each: f"new_{each}" for each in names}
    for renames in [everything, *({was: now} for was, now in everything.items())]:
        found = compare(old, renamed(old, renames))
        assert found.renamed == renames
        assert only_renames(found)


def test_order_does_not_count_and_a_changed_entry_is_listed_under_the_new_name():
    renames = {name: name + "2" for name in ASIA.variables}
    edited = ASIA.with_probability("C", "yes", 0.15, {"F": "yes"})
    found = diff(ASIA, shuffled(renamed(edited, renames), np.random.default_rng(0)))
    assert found.difference.renamed == renames
    assert [(row.variable, row.given) for row in found.difference.rows()] == [("C2", {"F2": "yes"})]
    assert found.effects[0].shifts[0].size == pytest.approx(0.025)


@pytest.mark.parametrize("question", ["C | f", "Cancer | f"])
def test_a_question_takes_either_name(question):
    new = renamed(ASIA.with_probability("C", "yes", 0.15, {"F": "yes"}), {"C": "Cancer"})
    for found in effect(ASIA, new, question), diff(ASIA, new, [question]).effects[0]:
        assert [shift.size for shift in found.shifts] == pytest.approx([0.05, 0.05])


@pytest.mark.parametrize("question", ["Rain[6]", "Wet[6]"])
def test_a_question_reaches_a_late_slice_by_either_name(question):
    old = load("umbrella-world")
    [found] = diff(old, renamed(old, {"Rain[t]": "Wet[t]"}), [question]).effects
    assert (found.shifts, found.old_error, found.new_error) == ([], None, None)


@pytest.mark.parametrize(("second", "expected"), [(0.5, {}), (0.6, {"A": "Y", "B": "X"})])
def test_twins_are_told_apart_only_by_what_they_do_to_their_child(second, expected):
    roots = [binary("A", "", 0.3), binary("B", "", 0.3)]
    old = Network([*roots, binary("C", "AB", 0.9, 0.5, second, 0.1)])
    assert find_renames(old, renamed(old, {"A": "Y", "B": "X"})) == expected


def test_a_root_with_a_new_prior_is_known_by_its_child():
    new = renamed(ASIA.with_probability("V", "yes", 0.2), {"V": "Visit"})
    assert find_renames(ASIA, new) == {"V": "Visit"}


@pytest.mark.parametrize(
    "others",
    [
        [binary("X", "A", 0.6, 0.4)],
        [binary("X", "", 0.9)],
        [binary("X", "A", 0.9, 0.2), binary("Y", "A", 0.9, 0.2)],
        [Variable("X", ("on", "off"), ["A"], [[0.9, 0.1], [0.2, 0.8]])],
    ],
)
def test_another_variable_is_no_rename(others):
    root = binary("A", "", 0.3)
    assert not find_renames(Network([root, binary("B", "A", 0.9, 0.2)]), Network([root, *others]))


def test_unrelated_networks_with_a_like_root_have_no_rename():
    old = Network([binary("A", "", 0.5), binary("B", "A", 0.9, 0.2)])
    assert not find_renames(old, Network([binary("X", "", 0.5), binary("Y", "X", 0.6, 0.4)]))


def test_the_work_on_a_long_chain_is_linear(monkeypatch):
    calls, plain = [], renaming._hash
    monkeypatch.setattr(renaming, "_hash", lambda *parts: calls.append(1) or plain(*parts))
    links = (binary(f"X{n}", [f"X{n - 1}"], 0.9, 0.2) for n in range(1, 1000))
    old = Network([binary("X0", "", 0.5), *links])
    renames = {name: f"new_{name}" for name in old.variables}
    assert find_renames(old, renamed(old.with_probability("X0", "yes", 0.1), renames)) == renames
    assert len(calls) < 100 * len(old)


def test_the_command_reports_one_rename(cli, tmp_path):
    save(renamed(ASIA, {"C": "Cancer"}), path := tmp_path / "new.bif")
    for form in "table", "markdown":
        shown = cli("diff", "asia", path, "--format", form)
        assert shown.code == 1
        assert "C to Cancer" in shown.out
        assert "added" not in shown.out
        assert "No effect" in shown.out
    assert "variable renamed,Cancer,,,C,Cancer," in cli("diff", "asia", path, "--format", "csv").out
    record = cli("diff", "asia", path, "--format", "json").json
    assert record["renamed"] == [{"old": "C", "new": "Cancer"}]
    assert record["variables"] == record["arcs"] == {"added": [], "removed": []}
