"""Pictures show the kinds of gates, the top event of a fault tree, and slices in order."""

import re

import pytest

import bnet
from bnet import Network, Variable
from bnet.drawing.dot import to_dot
from bnet.drawing.mermaid import to_mermaid
from bnet.drawing.views import draw
from bnet.model.dynamic import unroll
from tests.drawing.test_drawing import needs_graphviz

UMBRELLA = bnet.load("umbrella-world")


def fault_tree(events, **gates):
    text = "network tree {}\n"
    for name in [*events, *gates]:
        text += f"variable {name} {{ type discrete [2] {{yes, no}}; }}\n"
    for name in events:
        text += f"probability ({name}) {{ table 0.1, 0.9; }}\n"
    for name, formula in gates.items():
        inputs = ", ".join(re.findall(r"[A-Z]\w*", formula))
        text += f"probability ({name} | {inputs}) {{ formula {formula}; }}\n"
    return text


@pytest.mark.parametrize(
    ("formula", "kind"),
    [
        ("A and B and C", "AND"),
        ("(A or B)", "OR"),
        ("not A", "NOT"),
        ("atleast(2, A, B, C)", "2 of 3"),
        ("A and B or C", "= A and B or C"),
        ("not A or B", "= not A or B"),
    ],
)
def test_a_gate_shows_its_kind_in_every_form(cli, write, formula, kind):
    path = write(fault_tree("ABC", Top=formula))
    for form in "table", "dot", "mermaid":
        out = cli("draw", path, "--format", form).out
        assert kind in out
        assert out.count("top event") == 1


def test_only_a_fault_tree_has_a_top_event_and_runs_upwards():
    tree, asia = draw(bnet.load("cooling")), draw(bnet.load("asia"))
    assert [node.name for node in (*tree.nodes, *asia.nodes) if node.top] == ["Top"]
    assert "rankdir=BT" in to_dot(tree)
    assert to_mermaid(tree).startswith("flowchart BT")


def test_a_gate_that_is_set_by_do_is_no_gate():
    picture = draw(bnet.load("cooling"), given="do(Mains=yes)")
    assert [node.gate for node in picture.nodes if node.name == "Mains"] == [""]


def test_a_large_tree_is_listed_from_its_top_with_each_gate_once(cli, write):
    events = [f"E{n}" for n in range(90)]
    text = fault_tree(events, Any=" or ".join(events), Both="Any and E0", Top="Both or Any")
    lines = cli("draw", write(text), COLUMNS="60").out.splitlines()
    assert lines[:2] == ["Top (top event, OR) ← Both, Any", "  Both (AND) ← Any, E0"]
    assert sum("Any (OR)" in line for line in lines) == 1
    assert max(map(len, lines)) <= 60


@pytest.mark.parametrize(("slices", "width"), [(4, 60), (4, 80), (50, 60)])
def test_the_terminal_keeps_each_slice_under_its_title(cli, slices, width):
    out = cli("draw", "umbrella-world", "--slices", str(slices), COLUMNS=str(width)).out
    parts = re.split(r"slice \d+", out)[1:]
    assert len(parts) == slices
    assert all(f"Rain[{n}]" in x and f"Umbrella[{n}]" in x for n, x in enumerate(parts))
    assert max(map(len, out.splitlines())) <= width


@needs_graphviz
@pytest.mark.parametrize("network", [UMBRELLA, unroll(UMBRELLA, 3)])
def test_an_image_has_the_slices_from_left_to_right(network):
    from pygraphviz import AGraph

    graph = AGraph(string=to_dot(picture := draw(network)))
    graph.layout("dot")
    frames = [each for each in graph.subgraphs() if each.name and "cluster" in each.name]
    frames.sort(key=lambda x: float(x.graph_attr["bb"].split(",")[0]))
    assert [frame.name for frame in frames] == [f"cluster_{n}" for n in range(len(picture.slices))]


def test_mermaid_frames_each_slice():
    assert 'subgraph slice1 ["slice 1"]\n    n2\n    n3\n  end' in to_mermaid(
        draw(unroll(UMBRELLA, 2))
    )


def test_indices_that_run_against_the_arcs_are_no_slices():
    root = Variable("X[1]", ["a"], [], [[1]])
    others = (Variable(name, ["a"], ["X[1]"], [[1]]) for name in ("X[0]", "X[2]"))
    assert not draw(Network([root, *others])).slices
