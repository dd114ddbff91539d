"""One library: every method, evidence in every form, precise results, and one kind of error."""

import ast

import numpy as np
import pandas as pd
import pytest

import bnet
from bnet import Network, Variable
from bnet.graph.dag import Dag
from bnet.inference.methods import METHODS
from tests import oracle
from tests.shared import ROOT

ASIA = bnet.load("asia")
TEXT = "V=yes, F in {yes}, likelihood(R, yes=4, no=1)"
FORMS = [
    {"V": "yes", "F": ["yes"], "R": {"yes": 4, "no": 1}, "D": None},
    {"v": True, "F": {"yes"}, "R": np.array([0.8, 0.2])},
    pd.Series({"V": "yes", "F": "yes", "R": [4, 1], "D": np.nan}),
    bnet.query(ASIA, f"C | {TEXT}").question.findings,
]
CHANGED = ASIA.with_probability("C", "yes", 0.15, {"F": "yes"})
USES = {
    "query": lambda e: bnet.query(ASIA, "C", e).array(),
    "query_all": lambda e: next(bnet.query_all(ASIA, ["C"], e)).array(),
    "work": lambda e: bnet.work(ASIA, "C", evidence=e).answer.array(),
    "estimate": lambda e: bnet.estimate(ASIA, "C", e, seed=1, samples=2000).array(),
    "loopy": lambda e: bnet.loopy(ASIA, "C", e).array(),
    "map": lambda e: bnet.most_probable(ASIA, "C", e).results[0].probability,
    "explain": lambda e: bnet.explain(ASIA, "C", e).posterior,
    "next": lambda e: bnet.observe_next(ASIA, "C", e).entropy,
    "sensitivity": lambda e: bnet.sensitivity(ASIA, "C", e).probability,
    "effect": lambda e: bnet.effect(ASIA, CHANGED, "c", evidence=e).shifts[0].new,
    "sample": lambda e: next(iter(bnet.sample(ASIA, 99, e, seed=1)))["C"],
    "draw": lambda e: [*bnet.draw(ASIA, given=e).nodes[3].posterior.values()] or 0,
    "calibrate": lambda e: bnet.calibrate(ASIA, bnet.jtree(ASIA), e).total.values,
}


@pytest.mark.parametrize("use", USES.values(), ids=USES)
def test_evidence_has_the_same_forms_everywhere(use):
    assert not np.allclose(use(TEXT), use(None))
    for form in FORMS:
        np.testing.assert_allclose(use(form), use(TEXT), 1e-9)


@pytest.mark.parametrize("method", METHODS)
def test_query_takes_every_method(method):
    sampler = METHODS[method].family == "sampler"
    answer = bnet.query(
        bnet.load("icy"), "w", method=method, steps=True, seed=1 if sampler else None
    )
    assert answer.exact == (not sampler and method != "loopy")
    assert float(answer) == pytest.approx(0.59, abs=4 * (answer.standard_error or 1e-12))


def test_answers_are_precise_types_that_give_arrays():
    marginals, table, one = (bnet.query(ASIA, each) for each in ("* | d", "A, C | T, F", "c"))
    assert [*map(type, (marginals, table, one))] == [
        bnet.Marginals,
        bnet.ProbabilityTable,
        bnet.Probability,
    ]
    assert marginals["C"] == pytest.approx([0.1028, 0.8972], abs=1e-4)
    assert table.array().sum(axis=(2, 3)) == pytest.approx(np.ones((2, 2)))
    assert np.asarray(one) == pytest.approx(0.055)
    assert bnet.query(ASIA, "c | T, A").array().mask.tolist() == [[False, True], [False, False]]


@pytest.mark.parametrize(
    ("result", "text"),
    [
        (lambda: ASIA, "lung cancer"),
        (lambda: ASIA["C"], "P(C | F)"),
        (lambda: bnet.query(ASIA, "C | v,f,d"), "0.145519"),
        (lambda: bnet.query(ASIA, "c | T, A"), "undefined"),
        (lambda: bnet.query(ASIA, "c", method="lw", seed=1), "±"),
        (lambda: bnet.most_probable(ASIA, "C"), "C=no"),
        (lambda: bnet.explain(ASIA, "C | d"), "D=yes"),
        (lambda: bnet.observe_next(ASIA, "C"), "bits"),
        (lambda: bnet.sensitivity(ASIA, "c"), "P(C=yes | F=yes)"),
        (lambda: bnet.compare(ASIA, CHANGED), "0.05"),
        (lambda: bnet.effect(ASIA, CHANGED), "0.08"),
        (lambda: bnet.summarise(ASIA), "arcs"),
        (lambda: bnet.sample(ASIA, 10**9, seed=1), "..."),
        (lambda: bnet.learn(bnet.sample(ASIA, 50, seed=1), ASIA), "log-likelihood"),
    ],
)
def test_a_result_prints_and_shows_in_a_notebook(result, text):
    assert text in str(shown := result())
    assert text in shown._repr_html_()


def test_names_stay_text_in_a_notebook():
    shown = bnet.query(Network([Variable("A", ["<b>", "\x1b"], (), [0.5, 0.5])]), "A")
    assert "&lt;b&gt;" in shown._repr_html_()
    assert "\x1b" not in str(shown)


def test_learn_and_scorer_take_a_sample():
    network = Network(
        [Variable("A", ["1", "0", "NA"], (), [0.8, 0.2, 0]), oracle.binary("B", "A", 1, 0, 0)]
    )
    cases = bnet.sample(network, 2000, missing=0.1, seed=1)
    for form in (cases, *cases, cases.to_pandas()):
        assert bnet.learn(form, "A->B").network["A"].states == network["A"].states
        assert bnet.learn(form, network).network["A"].table[0, 0] == pytest.approx(0.8, abs=0.03)
        assert len(bnet.Scorer(network, "B")(form)) == 2000


def test_changing_one_number_keeps_the_rest_in_proportion():
    network = Network([Variable("A", [*"abc"], (), [0.5, 0.4, 0.1])])
    assert network.with_probability("A", "a", 0)["A"].table[0] == pytest.approx([0, 0.8, 0.2])
    certain = network.with_probability("A", "a", 1)
    assert certain.with_probability("a", "A", 0.5)["A"].table.tolist() == [[0.5, 0.25, 0.25]]


def test_what_only_commands_did(faults):
    assert bnet.separated_from(ASIA, "V | T") == [*"FCBARD"]
    assert "V ; F, C, B" in map(str, bnet.independences(ASIA))
    assert bnet.jtree(ASIA, "A", optimize=0.05).total_size == 40 < bnet.jtree(ASIA, "A").total_size
    assert [*bnet.chain_rule(bnet.load("icy"), "e, w, -h").values()] == pytest.approx(
        [0.7, 0.8, 0.2]
    )
    assert [bnet.diff(ASIA, CHANGED, tolerance=each).same for each in (0, 0.1)] == [False, True]
    assert "uniform" in bnet.load("no-data.net").notes[0]
    assert "uniform" in bnet.convert("no-data.net", "out.bif")[0]
    assert b"testcase" in bnet.junit(bnet.run_expectations(ROOT / "nets" / "icy.expect"))


@pytest.mark.parametrize(
    "call",
    """
    load(3); loads(b""); load("asia", first_parent="x"); save("asia", "x.bif"); save(ASIA, None)
    query("asia", "C"); query(ASIA, None); query(ASIA, "C", 3); query(ASIA, "C", ["V"])
    query(ASIA, "C", {1: "yes"}); query(ASIA, "C", {"V": [1]}); query(ASIA, "C", {"V": [-1, 1]})
    query(ASIA, "C", {"V": {"yes": "a", "no": 1}}); query(ASIA, "C", method="x")
    query(ASIA, "C", seed=1); query(ASIA, "C", method="lw", order=["T"])
    query(ASIA, "C", engine=1); work(ASIA, "C", "lw")
    query(ASIA, "C", method="lw", samples=1.5); query(ASIA, "C", method="lw", seed=-1)
    query(ASIA, "C", heuristic="x"); query(ASIA, "C")["D"]; query_all(ASIA, 3)
    most_probable(ASIA, "C", top=0); sensitivity(ASIA, "c", top="a")
    sensitivity(ASIA, "c", spread="a")
    observe_next(ASIA, "C", costs={"R": "a"}); sample(ASIA, "3"); sample(ASIA, 3, missing=2)
    dsep(ASIA, 3); jtree(ASIA, heuristic="x"); jtree(ASIA, optimize=-1); reorder(ASIA, 3)
    draw(ASIA, "x"); save_picture(ASIA, "x.dot"); compare(ASIA, 3); compare(ASIA, ASIA, -1)
    summarise(None); Budget("1G"); Engine(5); Prior("x"); Score("x"); Search("x"); Em(-1)
    Columns(ignore="id"); Reading(missing="NA"); learn([1]); learn({"A": ["x"]}, [("A",)])
    learn({"A": ["x"]}, prior="none"); Scorer(ASIA, 3); Scorer(ASIA, "C")([1]); Network([1])
    Variable("A", "ab", (), [1, 0]); Variable("A", [1, 2], (), [1, 0])
    Variable("A", ["a"], (), "x")
    NoisyMax([[[2, 0]]], [0, 1]); Deterministic([2], 2); chain_rule(ASIA, "v")
    load("asia").with_probability("C", "yes", 0.1); load("asia").with_probability("V", "yes", 2)
    """.replace("\n", ";")
    .strip("; ")
    .split(";"),
    ids=str.strip,
)
def test_a_bad_argument_is_an_input_error(call):
    with pytest.raises(bnet.InputError):
        eval(f"bnet.{call.strip()}")


def test_no_modules_import_each_other():
    """Also within functions, where a cycle would go unnoticed."""
    modules = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
        for path in (ROOT / "bnet").rglob("*.py")
    }

    def imported(path):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if (
                isinstance(node, ast.ImportFrom)
                and node.module in modules
                and node.module != "bnet.api"
            ):
                names = (f"{node.module}.{alias.name}" for alias in node.names)
                yield from (name if name in modules else node.module for name in names)

    assert Dag({name: [*{*imported(path)}] for name, path in modules.items()}).cycle() == []


def test_findings_keep_their_meaning_where_the_states_are_in_another_order():
    flipped = ASIA.replacing(bnet.Variable("R", ["no", "yes"], ["A"], ASIA["R"].table[:, ::-1]))
    for text in "c | r", "c | likelihood(R, yes=4, no=1)", "r | do(C=yes)", "c | R!=no":
        answer = bnet.query(ASIA, text)
        assert float(bnet.query(flipped, answer.question)) == pytest.approx(float(answer))
    findings = iter(bnet.query(ASIA, "c | r").question.findings)
    assert bnet.effect(ASIA, flipped, "c", evidence=findings).shifts == []


def test_a_frame_is_read_by_its_columns():
    frame = pd.DataFrame({"b": [0.9], "a": [0.1]})
    assert bnet.Variable("X", ["a", "b"], [], frame).table.tolist() == [[0.1, 0.9]]


def test_what_could_be_misread_is_refused():
    digit = bnet.Variable("M", ["0", "1", "2"], [], [0.2, 0.3, 0.5])
    swapped = bnet.Variable("X", ["a", "b"], ["V", "M"], np.full((3, 2, 2), 0.5))
    rewired = ASIA.replacing(bnet.Variable("R", ["yes", "no"], ["V"], np.eye(2)))
    for call in (
        lambda: bnet.query(bnet.Network([digit]), "M", {"M": [0, 1, 2]}),
        lambda: bnet.Network([ASIA["V"], digit, swapped]),
        lambda: bnet.Variable("X", {"a", "b"}, [], [0.1, 0.9]),
        lambda: bnet.Variable("X", ["a", ""], [], [0.1, 0.9]),
        lambda: bnet.calibrate(rewired, bnet.jtree(ASIA), "r"),
        lambda: bnet.query(ASIA, "c", [bnet.Finding("R", "likelihood", (np.nan, 1), "x")]),
        lambda: bnet.Finding.of(ASIA["R"], -1),
    ):
        with pytest.raises(bnet.InputError):
            call()
