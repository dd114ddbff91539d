"""Continuous variables in BIF, Hugin NET and XDSL."""

import numpy as np
import pytest

import bnet
from bnet import InputError, LinearGaussian, Network, Variable
from bnet.formats import bundled
from tests.gaussians import random_hybrid

HEAD = """
variable B { type discrete { on, off }; }
variable X { type continuous; }
variable "a b" { type continuous; }
variable Y { TYPE Continuous; }
probability ( B ) { table 0.5, 0.5; }
probability ( X ) { table normal(0, sd = 1); }
probability ( "a b" ) { default normal(0, variance=4); }
probability ( Y | X, B, "a b" ) { %s }
"""
XDSL = """<smile><nodes>
<cpt id="B"><state id="yes"/><state id="no"/><probabilities>0.5 0.5</probabilities></cpt>
<equation id="X"><definition>X=Normal(0,1)</definition></equation>
<equation id="Y"><parents>B X</parents><definition>Y=%s</definition></equation>
</nodes></smile>"""


@pytest.mark.parametrize(
    ("rule", "rows"),
    [
        ("default normal(mean = 1 - 2*X, sd = 3);", [[1, -2, 0, 3]] * 2),
        ('(*) Normal(X * 2 + "a b" / 4 - 1e1, VARIANCE = 0.25);', [[-10, 2, 0.25, 0.5]] * 2),
        (
            "(off) normal(-(x - 1) * 2^2, sd=0); (on) normal(X + X, sd = 1/2);",
            [[0, 2, 0, 0.5], [4, -4, 0, 0]],
        ),
        (
            "(on) normal(1 + -2 * X, sd = sqrt(4)); // why\n default normal(.5, sd=1);",
            [[1, -2, 0, 2], [0.5, 0, 0, 1]],
        ),
    ],
)
def test_bif(rule, rows):
    assert bnet.loads(HEAD % rule)["Y"].cpd.rows.tolist() == rows


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("default normal(X, 1);", "9:53: .* say whether this is the sd or the variance"),
        ("default normal(X * X, sd = 1);", r"X \* X is not linear"),
        ("default normal(1 / X, sd = 1);", "not linear"),
        ("default normal(exp(X), sd = 1);", "not linear in X"),
        ("default normal(if(X > 0, 1, 2), sd = 1);", "not linear in X"),
        ("default normal(0, sd = X);", "not linear in X"),
        ("default normal(Z, sd = 1);", "Z is not a parent of Y"),
        ("default normal(B, sd = 1);", "B is discrete"),
        ("default normal(0, variance = -1);", "the variance is negative"),
        ("default normal(X/0, sd = 1);", "divides by 0"),
        ("default normal(0, sd = 1e-200);", "a standard deviation is 0, or from"),
        ("default normal(0);", "a mean and a spread"),
        ("default 0.5, 0.5;", "takes a distribution such as normal"),
        ("formula X + 1;", "needs a row for each setting"),
        ("normal(0, sd = 1);", "needs a row for each setting"),
        ("(on) normal(0, sd = 1);", "no row for Y given B=off"),
        ("(*) normal(0, sd = 1); (on) normal(1, sd = 1);", "given twice"),
        ("(on, on) normal(0, sd = 1); default normal(0, sd = 1);", "needs one for each of B"),
        ("default normal(0, sd = 1); default normal(0, sd = 1);", "second default"),
        ("", "Y has no table"),
    ],
)
def test_faults(rule, message):
    with pytest.raises(InputError, match=message):
        bnet.loads(HEAD % rule)


@pytest.mark.parametrize(
    ("block", "message"),
    [
        (
            "probability ( D | X ) { default 0.5, 0.5; }",
            "D is discrete and has the continuous parent X",
        ),
        ("decision ( D | X ) { }", "D is discrete and has the continuous parent X"),
        ("probability ( D ) { normal(0, sd = 1); }", "declare 'type continuous;'"),
    ],
)
def test_a_discrete_variable_has_no_continuous_parent(block, message):
    with pytest.raises(InputError, match=message):
        bnet.loads(
            HEAD % "default normal(0, sd=1);" + "variable D { type discrete { a, b }; }" + block
        )


def test_networks_made_in_python_are_checked():
    x = Variable("X", (), (), LinearGaussian([0, 1]))
    with pytest.raises(InputError, match="continuous parent X"):
        Network([x, Variable("D", ["a"], ["X"], [1])])
    with pytest.raises(InputError, match="1 coefficient"):
        Network([x, Variable("Y", (), ["X"], LinearGaussian([0, 1]))])
    with pytest.raises(InputError, match="standard deviation"):
        LinearGaussian([0, -1])


@pytest.mark.parametrize(
    ("equation", "rows"),
    [
        ("X*2+Normal(1,3)-Normal(0,4)", [[1, 2, 5]] * 2),
        ("Sum(X,1,X)", [[1, 2, 0]] * 2),
        ("-2*Normal(X,1)", [[0, -2, 2]] * 2),
        ('If(B="no",X,Normal(5,1))', [[5, 0, 1], [0, 1, 0]]),
        ("Normal(B=1 ? 7 : 8,B+1)", [[8, 0, 1], [7, 0, 2]]),
        ("Choose(B,1,2)*X", [[0, 1, 0], [0, 2, 0]]),
        ("If(B,1,2)", [[2, 0, 0], [1, 0, 0]]),
        ('Switch(B,"no",1,2)+B*X', [[2, 0, 0], [1, 1, 0]]),
    ],
)
def test_genies_equations(equation, rows):
    """A discrete parent is the index of its state, whatever that is called."""
    assert bnet.loads(XDSL % equation)["Y"].cpd.rows.tolist() == rows


@pytest.mark.parametrize("equation", ["X*Normal(0,1)", "Uniform(0,1)", "Choose(B,1)", "Log(2)*X"])
def test_other_equations_are_refused_by_name(equation):
    with pytest.raises(InputError, match="in the equation of Y"):
        bnet.loads(XDSL % equation)


def test_hugin_gives_variances():
    text = "net {} continuous node X {} potential (X) { data = %s; }"
    assert bnet.loads(text % "normal ( 1, 4 )")["X"].cpd.rows.tolist() == [[1, 2]]
    with pytest.raises(InputError, match="needs 1 entry such as normal"):
        bnet.loads(text % "(0.5 0.5)")


@pytest.mark.parametrize("suffix", ["bif", "net", "xdsl"])
@pytest.mark.parametrize("seed", range(3))
def test_round_trips(seed, suffix, tmp_path):
    network = random_hybrid(np.random.default_rng(seed), sds=(0, 0.1, 1e-7, 3**0.5))
    bnet.save(network, path := tmp_path / f"net.{suffix}")
    assert not bnet.compare(network, bnet.load(path))


@pytest.mark.parametrize("suffix", ["bif", "net", "xdsl"])
def test_odd_names_survive(suffix, tmp_path):
    network = bnet.loads(HEAD % 'default normal(2 * "a b", sd = 1);')
    bnet.save(network, path := tmp_path / f"net.{suffix}")
    assert bnet.query(bnet.load(path), "E[Y]").sd == pytest.approx(17**0.5)


def test_bif_stays_as_typed(cli):
    assert cli("convert", "waste", "-").out == bundled()["waste"].read_text()
    assert "has no continuous variables" in cli("convert", "waste", "-", "--to", "xmlbif").err


def test_modules_bind_continuous_inputs(write):
    write(HEAD % 'default normal(X + 2 * "a b", sd = 0);', "part.bif")
    text = """variable Z { type continuous; } probability ( Z ) { normal(1, sd = 1); }
    instance p : "part.bif" ( X = Z, "a b" = Z );"""
    answer = bnet.query(bnet.load(write(text)), "E[p.Y]")
    assert (answer.mean, answer.sd) == pytest.approx((3, 3))
