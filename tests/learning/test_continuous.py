"""Learning with measurements that stay numbers."""

import math

import numpy as np
import pandas as pd
import pytest

import bnet
from bnet import Columns, InputError, Search, Validation
from bnet.learning.continuous.scores import MixedScores

ALL, WASTE = Columns(continuous="all"), bnet.load("waste")


def line(rows=200, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(5, 2, rows)
    return pd.DataFrame({"X": x, "Y": 1 + 2 * x + rng.normal(size=rows)})


def test_parameters_are_those_of_least_squares():
    cases = line()
    learned = bnet.learn(cases, "X->Y", columns=ALL)
    (slope, intercept), [squares], *_ = np.polyfit(cases.X, cases.Y, 1, full=True)
    assert learned.network["Y"].cpd.rows[0] == pytest.approx(
        [intercept, slope, (squares / 198) ** 0.5]
    )
    assert learned.network["X"].cpd.rows[0] == pytest.approx([cases.X.mean(), cases.X.std()])
    variances = cases.X.var(), squares / 198
    expected = -(199 + 198) / 2 - 100 * sum(math.log(2 * math.pi * each) for each in variances)
    assert (learned.log_likelihood, learned.score) == pytest.approx(
        (expected, expected - 2.5 * math.log(200))
    )


def test_large_offsets_cost_no_digits():
    rows = [bnet.learn(line() + x, "X->Y", columns=ALL).network["Y"].cpd.rows[0] for x in (0, 1e9)]
    assert rows[1][1:] == pytest.approx(rows[0][1:], rel=1e-6)


def test_weights_count_as_rows():
    cases = line(30).assign(n=np.arange(30) % 3 + 1)
    weighted = bnet.learn(cases, "X->Y", columns=Columns(continuous="all", weights="n"))
    repeated = bnet.learn(cases.loc[cases.index.repeat(cases.n), ["X", "Y"]], "X->Y", columns=ALL)
    assert not bnet.compare(weighted.network, repeated.network, 1e-9)


@pytest.mark.parametrize("missing", [0, 0.1])
def test_the_search_finds_the_graph(missing):
    learned = bnet.learn(bnet.sample(WASTE, 3000, missing=missing, seed=1), columns=ALL)
    assert (
        learned.score
        >= bnet.learn(bnet.sample(WASTE, 3000, missing=missing, seed=1), WASTE).score - 30
    )
    assert {("D", "Mout"), ("Min", "Mout"), ("B", "C"), ("F", "E")} <= {*learned.network.dag.arcs}
    assert len(learned.network.dag.arcs) <= 11


def test_gains_are_differences_of_scores():
    data = bnet.learn(bnet.sample(WASTE, 300, seed=1), WASTE).data
    scores, parents = MixedScores(data), {0, 3, 6}
    gains = scores.gains(5, parents)
    for other in {*range(9)} - {5}:
        fresh = MixedScores(data)
        assert gains[other] == pytest.approx(
            fresh.family(5, parents ^ {other}) - fresh.family(5, parents)
        )
    assert np.isneginf(scores.gains(0, ())[3:]).all()


def test_gaps_that_depend_on_other_columns_leave_no_bias():
    """With X missing where Y is high, the answer has a closed form (Anderson, 1957)."""
    cases = line(4000)
    cases.loc[cases.Y > 12, "X"] = np.nan
    learned, whole = bnet.learn(cases, "X->Y", columns=ALL), cases.dropna()
    assert learned.converged
    mean = np.polyval(np.polyfit(whole.Y, whole.X, 1), cases.Y.mean())
    assert learned.network["X"].cpd.rows[0, 0] == pytest.approx(mean, abs=1e-3)
    assert abs(whole.X.mean() - mean) > 1
    scored = bnet.Scorer(learned.network.replacing(bnet.Variable("T", ["t"], (), [1])), "T")(cases)
    assert learned.log_likelihood == pytest.approx(scored.log10_evidence.sum() * math.log(10))


def test_a_hidden_variable_gives_a_mixture():
    cases = bnet.sample(WASTE, 1000, seed=1).to_pandas()[["Min"]]
    learned = bnet.learn(
        cases, "Kind->Min", columns=Columns(continuous=["Min"], hidden={"Kind": 2})
    )
    rows = np.array(sorted(learned.network["Min"].cpd.rows.tolist()))
    assert rows == pytest.approx(np.array([[-0.5, 0.0707], [0.5, 0.1]]), abs=0.02)


@pytest.mark.parametrize("gaps", [False, True])
def test_constant_and_collinear_columns(gaps):
    cases = line().assign(K=0.1, Twice=lambda x: 2 * x.X + 1)
    columns = Columns(continuous=["X", "Y", "K", "Twice"])
    cases.loc[: 9 if gaps else -1, "Y"] = np.nan
    learned = bnet.learn(cases, "X->Y, Twice->Y, K->Y, X->Twice", columns=columns)
    network = learned.network
    assert network["K"].cpd.rows.tolist() == [[0.1, 0]]
    assert network["Twice"].cpd.rows[0] == pytest.approx([1, 2, 0], abs=1e-12)
    assert bnet.query(network, "E[Y | X=5]").mean == pytest.approx(11, abs=0.3)
    assert math.isfinite(learned.score)
    assert "Y are collinear" in learned.remarks[0]
    assert "K, Twice is exact" in learned.remarks[1]
    searched = bnet.learn(cases, columns=columns).network
    assert len(searched.dag.arcs) == 2
    assert not searched.dag.neighbours("K")


def test_a_group_with_too_few_cases_takes_the_fit_to_all():
    cases = line().assign(G=["rare"] * 2 + ["usual"] * 198)
    learned = bnet.learn(cases, "X->Y, G->Y", columns=ALL)
    overall = bnet.learn(cases, "X->Y", columns=ALL).network["Y"].cpd.rows[0]
    assert learned.network["Y"].cpd.rows[0] == pytest.approx(overall)
    assert "too few cases, 1 row of Y" in learned.remarks[0]
    assert not bnet.learn(cases, columns=ALL).network.dag.neighbours("G")


def test_which_columns_all_means(cli):
    cases = line(60).assign(
        age=np.arange(60) * 7 % 41 + 20, kids=np.arange(60) % 3, sex=["f", "m"] * 30
    )
    clean = cli("learn", "-", "--continuous", "all", stdin=cases.to_csv(index=False))
    assert [*bnet.loads(clean.out).continuous] == ["X", "Y", "age"]
    european = cases.to_csv(index=False, sep=";", decimal=",")
    assert cli("learn", "-", "--continuous", "all", stdin=european).out == clean.out


def test_validation():
    cases, rounds = bnet.sample(WASTE, 400, seed=1), Validation(folds=3, jobs=1)
    held = bnet.learn(cases, target="L", columns=ALL, validation=rounds).held_out
    assert held.accuracy.figures["rmse"] == pytest.approx(0.5, abs=0.06)
    held = bnet.learn(cases, Search("naive-bayes", "W"), columns=ALL, validation=rounds).held_out
    assert held.accuracy.accuracy > 0.95
    learned = bnet.learn(line(), columns=ALL, validation=Validation(3, 5, 1))
    assert learned.held_out.log_likelihood > learned.held_out.without_arcs + 1
    assert learned.strengths["X", "Y"].edge == 1


@pytest.mark.parametrize(
    ("structure", "columns", "message"),
    [
        ("X->G", ALL, "G is discrete and has the continuous parent X"),
        (Search(require=[("X", "G")]), ALL, "G is discrete and has the continuous parent X"),
        (Search("tan", "G"), ALL, "tabu with BIC"),
        (None, Columns(continuous=["X", "G"]), "row 1: G needs a number, not 'a'"),
        (None, Columns(continuous=["Z"]), "no column 'Z'"),
        (None, Columns(continuous=["X", "Y"], bins={"X": 3}), "both continuous and cut"),
    ],
)
def test_refusals(structure, columns, message):
    with pytest.raises(InputError, match=message):
        bnet.learn(line().assign(G=["a", "b"] * 100), structure, columns=columns)


def test_gaps_leave_exact_fits_exact():
    cases = line().assign(G=["a", "b"] * 100, K=7.5, Z=lambda x: x.Y * (x.G == "b"))[
        ["G", "K", "Z"]
    ]
    cases = cases.mask(np.random.default_rng(0).random(cases.shape) < 0.1)
    learned = bnet.learn(cases, columns=Columns(continuous=["K", "Z"]))
    assert learned.network.dag.arcs == [("G", "Z")]
    assert learned.network["K"].cpd.rows.tolist() == [[7.5, 0]]
    assert learned.network["Z"].cpd.rows[0].tolist() == [0, 0]
    assert -1000 < learned.log_likelihood < 0


def test_an_exact_fit_admits_its_own_cases():
    cases = pd.DataFrame({"Q": range(12), "Cost": [round(2.35 * q, 2) for q in range(12)]})
    learned = bnet.learn(cases, "Q->Cost", columns=Columns(continuous=["Q", "Cost"]))
    assert learned.network["Cost"].cpd.rows.tolist() == [[0, 2.35, 0]]
    assert math.isfinite(learned.log_likelihood)


def test_a_gap_beside_a_large_offset_leaves_the_sd_alone():
    cases = {"T": [None, *(1.7e12 + n for n in range(20))], "G": ["a"] * 21}
    [row] = bnet.learn(cases, columns=Columns(continuous=["T"])).network["T"].cpd.rows
    assert row[-1] == pytest.approx(35**0.5, rel=0.01)


def test_weights_that_are_shares():
    shares = bnet.learn(
        line().assign(w=0.005), "X->Y", columns=Columns(continuous="all", weights="w")
    )
    assert not bnet.compare(shares.network, bnet.learn(line(), "X->Y", columns=ALL).network, 1e-9)
