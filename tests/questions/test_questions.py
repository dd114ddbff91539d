"""The question language: how it is read, and what each kind of question answers."""

from dataclasses import asdict

import numpy as np
import pytest

import bnet
from bnet import ImpossibleError, InputError, LimitError
from bnet.inference.query import query_all
from bnet.questions.reading import parse_independence, parse_question
from tests import oracle
from tests.shared import assert_holds

ASIA = bnet.load("asia")
ODD = bnet.loads("""
variable "Age group" { type discrete { <5, 5-12, >=12, "a=b" }; }
variable P { type discrete { -p, +p }; }
variable do { type discrete { False, True }; }
variable Xray { type discrete { 0, 1 }; }
variable XRay { type discrete { on, off }; }
variable बारिश { type discrete { sí, no }; }
probability ("Age group") { table .25 .25 .25 .25; }
probability (P) { table .5 .5; }     probability (do) { table .5 .5; }
probability (Xray) { table .5 .5; }  probability (XRay) { table .5 .5; }
probability (बारिश) { table .5 .5; }
""")


@pytest.mark.parametrize(
    ("network", "typed", "read"),
    [
        (ASIA, "C|v,f,d", "P(C | V=yes, F=yes, D=yes)"),
        (ASIA, " Pr[ C ∣ +v ∧ ¬F ] ", "P(C | V=yes, F=no)"),
        (ASIA, "p(-c, ~T, !b |)", "P(C=no, T=no, B=no)"),
        (ASIA, "* | d=YES, F", "P(* | F, D=yes)"),
        (ASIA, "C | do(f, -v), do(T)", "P(C | do(T), do(F=yes), do(V=no))"),
        (ASIA, "C | likelihood(r, NO=1, yes=4)", "P(C | likelihood(R, no=1, yes=4))"),
        (ODD, 'P(P | "age group"=<5, +do)', 'P(P | "Age group"=<5, do=True)'),
        (ODD, "p | do", "P(P=+p | do)"),
        (ODD, '"Age group" | P=-p, +Xray', 'P("Age group" | P=-p, Xray=1)'),
        (ASIA, r"P(C \mid \neg v \land d)", "P(C | V=no, D=yes)"),
        (ASIA, "¬c".encode().decode("ascii", "surrogateescape"), "P(C=no)"),  # under LC_ALL=C
        (ODD, '"Age group"!=>=12', 'P("Age group"!=>=12)'),
        (ODD, '"Age group" in {<5,5-12} | -बारिश', 'P("Age group" in {<5, 5-12} | बारिश=no)'),
        (
            ODD,
            'P | likelihood("Age group", <5=1, 5-12=2, >=12=3, a=b=4)',
            'P(P | likelihood("Age group", <5=1, 5-12=2, >=12=3, a=b=4))',
        ),
    ],
)
def test_a_question_is_shown_as_it_was_read_and_reads_back(network, typed, read):
    question = parse_question(network, typed)
    assert str(question) == read
    assert parse_question(network, read) == question


@pytest.mark.parametrize(
    ("network", "typed", "message"),
    [
        (ASIA, "", "ends too soon"),
        (ASIA, "P(C | d", "ends too soon"),
        (ASIA, "C | d | f", "'|' is unexpected"),
        (ASIA, "P(C | d", "a ')' is missing"),
        (ASIA, "| d", "one bar goes between"),
        (ASIA, "C given d", "'given' is unexpected; write a bar"),
        (ASIA, "C | v and d", "write a comma"),
        (ASIA, "c or t", "1 - P"),
        (ASIA, "C | not d", "write '-d'"),
        (ASIA, "C | likelihood(R, 4, 1)", "give each state a number"),
        (ASIA, "C | yes", "is a state, not a variable; name its variable too: V=yes"),
        (ASIA, "C | D=", "Age=old"),
        (ASIA, "cancer", "did you mean C (lung cancer)"),
        (ASIA, "C | D=maybe", "its states are yes, no"),
        (ASIA, "C | C", "both sides"),
        (ASIA, "*, C", "stands alone"),
        (ASIA, "C | *", "before the bar"),
        (ASIA, "do(f)", "after the bar"),
        (ASIA, "C | do(do(f))", "cannot hold another"),
        (ASIA, "C | likelihood(R, yes=4)", "each state once"),
        (ASIA, "C | likelihood(R, yes=0, no=0)", "not all 0"),
        (ASIA, "C | likelihood(R, yes=-1, no=2)", "numbers from 0"),
        (ASIA, "C | belief(R, yes=4, no=1)", "sums to 5"),
        (ODD, "xray", "did you mean Xray or XRay"),
        (ODD, '+"Age group"', "no true or false state; its states are <5, 5-12"),
        (ODD, '"Age group"<5', "The states of Age group are <5"),
        (ODD, 'P | "Age group" >= 12', "The states of Age group are <5"),
        (ODD, 'P | do("Age group"!=<5)', "must set one state"),
    ],
)
def test_a_bad_question_says_what_to_do(network, typed, message):
    with pytest.raises(InputError) as error:
        parse_question(network, typed)
    assert message in str(error.value)


@pytest.mark.parametrize(
    "typed",
    [
        "V ; D | T",
        "v,d|t",
        "V D | T",
        "V ⊥ D | T",
        "V _|_ D | {T}",
        "<V|T|D>",
        "Ind(V; D | T)",
        "I(V,D|T)",
    ],
)
def test_every_notation_for_independence(typed):
    assert str(parse_independence(ASIA, typed)) == "V ; D | T"


@pytest.mark.parametrize(("typed", "message"), [("V,D,T", "put ';'"), ("V;D|V", "two parts")])
def test_a_bad_independence(typed, message):
    with pytest.raises(InputError, match=message):
        parse_independence(ASIA, typed)


def test_tables_and_slices_equal_the_joint_table():
    for seed in range(60):
        network = oracle.random_network(np.random.default_rng(seed), 5)
        table = oracle.marginal(network, oracle.joint_table(network), [f"X{i}" for i in range(5)])
        given = table[..., 0]
        if not given.any():
            continue
        for row in bnet.query(network, "X1, X0, X2=s0 | X3, X4=s0").rows:
            x0, x1, x2, x3 = (int((row.assignment | row.given)[f"X{i}"][1]) for i in range(4))
            total = given[..., x3].sum()
            assert row.probability == (
                pytest.approx(given[x0, x1, x2, x3] / total) if total else None
            )


def test_every_marginal_for_each_state_of_a_condition():
    rows = bnet.query(ASIA, "* | A, t").rows
    cancer = [row.probability for row in rows if row.assignment == {"C": "yes"}]
    assert cancer == [pytest.approx(0.055), None]


def test_logarithms_for_each_state_of_a_condition_outlast_underflow():
    evidence = {f"X{i}": "yes" for i in range(1, 4)}
    rows = bnet.query(oracle.star(4, 1e-200, 1.0), "* | X0", evidence).rows
    assert [row.log10 for row in rows[:2]] == pytest.approx([-800, 0])


def test_a_belief_and_a_likelihood_of_one_variable_do_not_underflow_to_a_wrong_answer():
    evidence = {f"X{i}": "yes" for i in range(4)}
    question = "hub | likelihood(Hub, yes=1e-250, no=1), belief(Hub, yes=0.3, no=0.7)"
    assert bnet.query(oracle.star(4), question, evidence).probability == pytest.approx(0.3)
    with pytest.raises(LimitError, match="cannot fit"):
        bnet.query(oracle.star(4, 1.0, 1e-100), question, evidence)


def test_findings_are_impossible_even_if_fewer_of_them_are_too_hard():
    with pytest.raises(ImpossibleError) as error:  # within one byte, only zeros prove anything
        bnet.query(ASIA, "V | a, -t, -c", engine=bnet.Engine(bnet.Budget(1)))
    assert list(error.value.findings) == ["A=yes", "T=no", "C=no"]


def test_a_certain_event_is_exactly_1_and_no_other_is():
    assert bnet.query(ASIA, "a | t, d, r").probability == 1
    evidence = {f"X{i}": "yes" for i in range(60)}
    assert 0.999 < bnet.query(oracle.star(60), "hub", evidence).probability < 1


@pytest.mark.parametrize(
    ("question", "culprits"),
    [
        ("C | v, t, f, -a, d", ["T=yes", "A=no"]),
        ("V | d, -d", ["D=yes", "D=no"]),
        ("V | do(f), do(t), r, -a", ["do(T=yes)", "A=no"]),
        ("V | do(f), do(-f)", ["do(F=yes)", "do(F=no)"]),
        ("V | F, c, -a", ["C=yes", "A=no"]),
        ("v | d, t, belief(A, yes=0.5, no=0.5)", ["T=yes", "belief(A, yes=0.5, no=0.5)"]),
        (
            "V | f, belief(T, yes=0.51, no=0.49), belief(A, yes=0.5, no=0.5)",
            ["belief(T, yes=0.51, no=0.49)", "belief(A, yes=0.5, no=0.5)"],
        ),
    ],
)
def test_impossible_findings_are_named_with_none_to_spare(question, culprits):
    with pytest.raises(ImpossibleError) as error:
        bnet.query(ASIA, question)
    assert list(error.value.findings) == culprits


@pytest.mark.parametrize("tuberculosis", [0.1, 0.4999, 0.5])
def test_several_beliefs_all_hold_even_at_the_edge_of_the_possible(tuberculosis):
    beliefs = f"belief(T, yes={tuberculosis}, no={1 - tuberculosis}), belief(A, yes=.5, no=.5)"
    found = bnet.query(ASIA, f"* | d, {beliefs}, belief(F, yes=.9, no=.1)").marginals
    assert [found[name]["yes"] for name in "TAF"] == pytest.approx(
        [tuberculosis, 0.5, 0.9], abs=1e-9
    )


def test_beliefs_equal_proportional_fitting_of_the_joint_table():
    table = oracle.marginal(ASIA, oracle.joint_table(ASIA), ["C", "R", "D"])
    for _ in range(200):
        table *= (np.array([0.7, 0.3]) / table.sum((0, 2)))[:, None]
        table *= np.array([0.2, 0.8]) / table.sum((0, 1))
    answer = bnet.query(ASIA, "c | belief(R, yes=.7, no=.3), belief(D, yes=.2, no=.8)")
    assert answer.probability == pytest.approx(table[0].sum(), abs=1e-10)


def test_a_table_of_too_many_rows_is_refused():
    with pytest.raises(LimitError, match="rows"):
        bnet.query(oracle.chain(80), ",".join(f"X{i}" for i in range(80)))


def test_questions_answered_together_equal_those_answered_alone():
    for seed in range(15):
        rng = np.random.default_rng(seed)
        network = oracle.random_network(rng, 7)
        terms = [f"{each.name}{sign}s0" for each in network for sign in ("=", "=", "!=")]
        heads = ["*", "X1", "X2", "X3=s0", "X4=s0, X5=s0", "X1, X2"]
        texts = [
            f"{rng.choice(heads)} | {', '.join(rng.choice(terms, rng.integers(4)))}"
            for _ in range(30)
        ]
        questions = [parse_question(network, text) for text in texts]
        for question, together in zip(questions, query_all(network, questions), strict=True):
            if isinstance(together, ImpossibleError):
                with pytest.raises(ImpossibleError):
                    bnet.query(network, question)
            else:
                alone = bnet.query(network, question)
                assert_holds(*([*map(asdict, each.entries())] for each in (together, alone)))
