"""Continuous variables: against published numbers, reference answers and a brute-force mixture."""

import math
import tracemalloc

import numpy as np
import pytest

import bnet
from bnet import LinearGaussian, Network, Variable
from bnet.engine import frontier
from tests import shared
from tests.gaussians import Posterior, joint_gaussian, random_hybrid, sparse_gaussian

SDS = {"plain": (0.3, 1, 2), "exact": (0, 0, 1), "extreme": (0, 1e-4, 1, 1e5)}
WASTE = bnet.load("waste")


def normal(name, parents, *rows):
    return Variable(name, (), parents, LinearGaussian(rows))


def coin(name, chance=0.5):
    return Variable(name, ["a", "b"], (), [chance, 1 - chance])


def some_findings(network, rng, share=0.4):
    """Of one drawn case, now and then with a value moved."""
    [case] = bnet.sample(network, 1, seed=int(rng.integers(1000)))
    values = {
        x.name: x.states[case[x.name][0]] if x.states else case[x.name].item() for x in network
    }
    if rng.random() < 0.3:
        values[rng.choice([*network.continuous])] = rng.integers(-2, 3) / 2
    return {name: value for name, value in values.items() if rng.random() < share}


def assert_moments(found, mean, sd, tolerance=1e-8):
    margin = tolerance * sd + 1e-13 * abs(mean) + 1e-12
    assert found == pytest.approx((mean, sd), rel=0, abs=margin)


@pytest.fixture(params=["whole", "blocks", "passes"])
def plans(request, monkeypatch):
    """Small networks take the ways that large ones do."""
    if request.param == "blocks":
        plan = frontier.plan_frontier
        monkeypatch.setattr(frontier, "_FINE_BLOCK", 2)
        monkeypatch.setattr(
            "bnet.inference.continuous.parts.plan_frontier", lambda *x, **_: plan(*x, fine=True)
        )
    if request.param == "passes":
        monkeypatch.setattr(frontier, "_MOST_ENTRIES", 1)
        monkeypatch.setattr("bnet.engine.gaussian._PANEL", 1)


@pytest.mark.parametrize("kind", SDS)
@pytest.mark.parametrize("seed", range(12))
def test_against_a_brute_force_mixture(seed, kind, plans):
    rng = np.random.default_rng(seed)
    network = random_hybrid(rng, sds=SDS[kind])
    for _ in range(3):
        truth = Posterior(network, evidence := some_findings(network, rng))
        if not truth.possible:
            with pytest.raises(bnet.ImpossibleError, match="impossible"):
                bnet.query(network, "*", evidence)
            continue
        answer, tolerance = bnet.query(network, "*", evidence), 1e-6 if kind == "extreme" else 1e-9
        assert {*answer.marginals, *answer.moments} == network.variables.keys() - evidence.keys()
        for name in answer.marginals:
            assert answer[name] == pytest.approx(truth.marginal(name), abs=tolerance)
        for name, mixture in answer.moments.items():
            assert_moments(mixture[:2], *truth.moments(name), tolerance)
            assert_moments(
                bnet.query(network, name, evidence).moments[name][:2],
                *truth.moments(name),
                tolerance,
            )
            bound = mixture.mean + mixture.sd * rng.normal() + 1e-3
            found = bnet.query(network, f"{name} <= {bound!r}", evidence).probability
            assert found == pytest.approx(truth.up_to(name, bound), abs=tolerance)
            for end, share in zip(mixture.interval(), (0.025, 0.975), strict=True):
                step = 1e-6 * mixture.sd + 1e-9
                assert (
                    truth.up_to(name, end - step) - 1e-6
                    < share
                    < truth.up_to(name, end + step) + 1e-6
                )


# Those under which the rows go together, by their patterns of gaps, and by their clusters.
PRICES = [{"A_PATTERN": 1}, {"A_PATTERN": 0}, {"A_GAP": -1}]


@pytest.mark.parametrize("kind", ["plain", "exact"])
@pytest.mark.parametrize("seed", range(12))
def test_predict_against_a_brute_force_mixture(seed, kind, plans, monkeypatch):
    for name, price in PRICES[seed % 3].items():
        monkeypatch.setattr(f"bnet.inference.continuous.cases._SECONDS_{name}", price)
    rng = np.random.default_rng(seed)
    network = random_hybrid(rng, sds=SDS[kind])
    targets = ["D1", "X2", "X5"]
    cases = [some_findings(network, rng, 0.9) for _ in range(8)]
    table = {name: [case.get(name) for case in cases] for name in network.variables}
    for case, row in zip(cases, bnet.Scorer(network, targets)(table).to_pylist(), strict=True):
        truth = Posterior(network, {name: x for name, x in case.items() if name not in targets})
        assert row["status"] == ("ok" if truth.possible else "impossible")
        if truth.possible:
            assert row["log10_evidence"] == pytest.approx(
                truth.log_evidence / math.log(10), abs=1e-9
            )
            assert row["P(D1=a)"] == pytest.approx(truth.marginal("D1")[0], abs=1e-9)
            for name in targets[1:]:
                assert_moments((row[f"{name}_predicted"], row[f"sd({name})"]), *truth.moments(name))


@pytest.mark.parametrize("seed", range(5))
def test_samples_follow_the_posterior(seed, plans):
    rng = np.random.default_rng(seed)
    network, evidence = random_hybrid(rng), {"X3": 0.5, "X5": -1.0}
    truth, cases = (
        Posterior(network, evidence),
        bnet.sample(network, 20_000, evidence, seed=1).to_pandas(),
    )
    for name in network.continuous:
        mean, sd = truth.moments(name)
        assert (cases[name].mean(), cases[name].std()) == pytest.approx(
            (mean, sd), abs=0.04 * sd + 1e-12
        )
    total = bnet.gate("T", (), [network["X0"], network["X1"]], "normal(X0 + X1, sd = 0)")
    sd = Posterior(network.replacing(total), evidence).moments("T")[1]
    assert (cases["X0"] + cases["X1"]).std() == pytest.approx(sd, rel=0.04)


@shared.needs_data
@pytest.mark.parametrize("entry", shared.index("continuous"), ids=lambda entry: entry["file"])
def test_reference_answers(entry):
    path = shared.DATA / "continuous" / entry["file"]
    if "refuse" in entry:
        with pytest.raises(bnet.InputError, match=r"not linear Gaussian|is negative"):
            bnet.load(path)
        return
    network = bnet.load(path)
    for case in entry["cases"]:
        answer = bnet.query(network, "*", evidence := case["evidence"])
        shared.assert_holds(answer.marginals, case["marginals"])
        assert answer.moments.keys() == case["moments"].keys()
        for name, moments in case["moments"].items():
            assert_moments(answer.moments[name][:2], moments["mean"], moments["sd"])
        for target in [*answer.marginals, *answer.moments][:1] if evidence else ():
            [row] = bnet.Scorer(network, [target])(
                {n: [x] for n, x in evidence.items()}
            ).to_pylist()
            assert row["log10_evidence"] == pytest.approx(case["log10_evidence"], abs=1e-9)


@pytest.mark.parametrize(
    ("findings", "published"),
    [
        (
            "",
            "E -3.25 0.709, D 3.04 0.770, C -1.85 0.507, L 1.48 0.631, "
            "Min -0.214 0.459, Mout 2.83 0.860",
        ),
        ("W=industrial, C=-0.9, L=1.1", "E -3.90 0.076, D 3.61 0.326, Mout 4.11 0.344"),
    ],
)
def test_lauritzens_table(findings, published):
    answer = bnet.query(WASTE, "*", findings)
    for name, mean, sd in map(str.split, published.split(",")):
        assert answer.moments[name].mean == pytest.approx(float(mean), abs=0.006)
        assert answer.moments[name].sd == pytest.approx(float(sd), abs=0.0006)
    assert answer["B"][0] == pytest.approx(0.0122 if findings else 0.85, abs=1e-4)


def test_a_vague_prior_meets_a_precise_measurement():
    network = Network(
        [
            normal("X", [], [0, 1e5]),
            normal("Y", ["X"], [0, 1, 1e-4]),
            normal("Z", ["X"], [0, 1, 1e-4]),
        ]
    )
    assert_moments(bnet.query(network, "X | Y=3").moments["X"][:2], 3, 1e-4)
    assert_moments(bnet.query(network, "X | Y=3, Z=3.0002").moments["X"][:2], 3.0001, 1e-4 / 2**0.5)


def test_densities_beyond_the_range_of_a_float_still_compare():
    """Each finding all but rules out a state, by exp(-500,000) and exp(-499,000)."""
    rows = [0, 1e-3], [1, 1e-3]
    network = Network([coin("B"), normal("X", ["B"], *rows), normal("Y", ["B"], *rows)])
    answer = bnet.query(network, "B=a | X=0, Y=1.001")
    assert answer.log10 == pytest.approx(-1000 / math.log(10))
    [row] = bnet.Scorer(network, "B")({"X": [0.0], "Y": [1.000001]}).to_pylist()
    assert row["P(B=a)"] == pytest.approx(1 / (1 + math.e))


def test_far_tails():
    network = Network([normal("X", [], [0, 1])])
    assert bnet.query(network, "X > 10").probability == pytest.approx(7.61985302416e-24)
    assert bnet.query(network, "X in 10..11").probability == pytest.approx(7.6196619582e-24)
    assert bnet.query(network, "X < -100").log10 == pytest.approx(-2173.87154287)
    assert bnet.query(network, "X > -100").probability < 1
    assert bnet.query(network, "X=0").log10 is None
    assert bnet.query(network, "X > 1, X < 0").log10 is None


def test_point_masses_that_exclude_each_other_are_weighed_together():
    network = Network(
        [coin("B", 0.2), normal("X", ["B"], [0, 0], [0, 1]), normal("Y", ["B"], [0, 2], [0, 0])]
    )
    answer = bnet.query(network, "B=a | X=0, Y=0")
    assert (answer.probability, answer.on_atoms) == (pytest.approx(0.1 / 0.9), ["X", "Y"])
    assert bnet.Scorer(network, "B")({"X": [0], "Y": [0]})["P(B=a)"][0].as_py() == pytest.approx(
        1 / 9
    )
    assert bnet.query(network, "X=0").probability == pytest.approx(0.2)
    assert bnet.query(network, "X < 0").probability == pytest.approx(0.4)
    assert bnet.query(network, "X <= 0").probability == pytest.approx(0.6)


def test_a_contradiction_is_named():
    network = Network(
        [normal("X", [], [0, 1]), normal("Y", ["X"], [0.1, 0.1, 0]), normal("Z", [], [0, 1])]
    )
    assert bnet.query(network, "X | Y=0.3").moments["X"][:2] == (pytest.approx(2), 0)
    assert bnet.query(network, "Z | X=2, Y=0.3").on_atoms == ["Y"]
    with pytest.raises(bnet.ImpossibleError, match=r"X=2, Y=0\.31 cannot hold together"):
        bnet.query(network, "* | Z=1, X=2, Y=0.31")


def test_interventions_soft_findings_and_tables():
    assert bnet.query(WASTE, "E[L | do(D=2)]").mean == pytest.approx(2)
    assert bnet.query(WASTE, "B=stable | do(C=0)").probability == pytest.approx(0.85)
    assert bnet.query(
        WASTE, "E[C | belief(B, stable=0.5, unstable=0.5), L=1]"
    ).mean == pytest.approx(-1.5)
    for name, given, mixture in bnet.query(WASTE, "D, E | B, F, L=1").densities:
        assert_moments(mixture[:2], *Posterior(WASTE, {**given, "L": 1}).moments(name))
    ratio = bnet.query(WASTE, "P(F=defective, D > 5) / P(D > 5)").value
    assert ratio == pytest.approx(
        0.05 * bnet.query(WASTE, "P(D > 5 | F=defective) / P(D > 5)").value
    )


@pytest.mark.parametrize("window", [None, 8])
def test_hundreds_of_variables_against_the_covariance_matrix(window):
    rng = np.random.default_rng(1)
    network = sparse_gaussian(rng, 700, window)
    (mean, covariance), seen = joint_gaussian(network, {}, float), rng.permutation(700)[:200]
    values = mean[seen] + rng.normal(size=200)
    gain = np.linalg.solve(covariance[np.ix_(seen, seen)], covariance[seen]).T
    means = mean + gain @ (values - mean[seen])
    variances = covariance.diagonal() - (gain * covariance[seen].T).sum(axis=1)
    for name, mixture in bnet.query(
        network, "*", {f"X{i}": x for i, x in zip(seen, values, strict=True)}
    ).moments.items():
        assert_moments(mixture[:2], means[int(name[1:])], variances[int(name[1:])] ** 0.5)


@pytest.mark.parametrize("seed", range(20))
def test_a_small_gaussian_network_against_brute_force(seed):
    rng = np.random.default_rng(seed)
    network = random_hybrid(rng, 0, 8, (1e-4, 1, 1e5) if seed % 2 else (0.3, 1))
    truth = Posterior(network, evidence := some_findings(network, rng))
    for name, mixture in bnet.query(network, "*", evidence).moments.items():
        assert_moments(mixture[:2], *truth.moments(name), 1e-6 if seed % 2 else 1e-10)


KALMAN = """
variable X[t] { type continuous; }
variable Y[t] { type continuous; }
probability ( X[0] ) { normal(0, sd = 1); }
probability ( X[t] | X[t-1] ) { normal(%s * X[t-1], sd = 1); }
probability ( Y[t] | X[t] ) { normal(X[t], sd = 1); }
"""


@pytest.mark.parametrize("slope", [1, 3])
def test_a_long_series_needs_no_dense_matrix(slope):
    """With a slope of 3 the prior overflows, while the filter settles."""
    network = bnet.unroll(bnet.loads(KALMAN % slope), 1500)
    tracemalloc.start()
    answer = bnet.query(network, "*", "Y[0..1499]=0")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    settled = max(np.roots([slope**2, 2 - slope**2, -1]))
    assert_moments(answer.moments["X[1499]"][:2], 0, settled**0.5)
    assert peak < 8 * 3000**2 / 4


def test_what_floats_cannot_hold_is_refused():
    network = bnet.unroll(bnet.loads(KALMAN % 3), 800)
    with pytest.raises(bnet.LimitError, match="beyond the range of a float"):
        bnet.query(network, "X[799]")
    with pytest.raises(bnet.LimitError, match="beyond the range of a float"):
        [*bnet.sample(network, 1)]
    with pytest.raises(bnet.LimitError, match="narrow"):
        bnet.query(network, "X[99] | Y[99]=0")


def test_a_mixture_is_priced_first():
    variables = [normal("X0", [], [0, 1])]
    for n in range(1, 100):
        variables += [coin(f"S{n}"), normal(f"X{n}", [f"S{n}", f"X{n - 1}"], [0, 1, 1], [1, 1, 1])]
    network = Network(variables)
    assert len(bnet.query(network, "X10").moments["X10"].weights) == 1024
    assert bnet.query(
        network, "E[X99 | X97=5]", {f"X{n}": 0 for n in range(0, 95, 5)}
    ).mean == pytest.approx(6)
    for question in "X40", "*", "S1 | X99=0":
        with pytest.raises(bnet.LimitError, match="components, one for each setting of S1"):
            bnet.query(network, question)
    with pytest.raises(bnet.LimitError, match="over the cap of 1 MB"):
        bnet.query(network, "X20", engine=bnet.Engine(bnet.Budget(2**20)))


def test_barren_variables_each_have_a_mixture_of_their_own():
    leaves = (
        [coin(f"S{n}"), normal(f"Y{n}", [f"S{n}", "X"], [0, 1, 1], [2, 1, 1])] for n in range(80)
    )
    network = Network([normal("X", [], [0, 1]), *(each for pair in leaves for each in pair)])
    assert_moments(bnet.query(network, "*").moments["Y79"][:2], 1, 3**0.5)
