"""Estimates lie as far from the exact answers as their standard errors say, and no farther."""

import csv
import io
import re

import numpy as np
import pytest

import bnet
from bnet import Budget, Engine, Network, Variable, estimate
from tests.oracle import binary, chain, grid, random_network, star
from tests.shared import DATA, answers, needs_data

ASIA = bnet.load("asia")
WITH_FINDINGS = ["rejection", "lw", "gibbs"]
samplers = pytest.mark.parametrize("method", WITH_FINDINGS)


def figures(answer):
    return [row.probability for row in answer.entries()]


def errors(answer):
    return [row.standard_error for row in answer.entries()]


def z_scores(found, exact):
    assert [(r.assignment, r.given) for r in found.entries()] == [
        (r.assignment, r.given) for r in exact.entries()
    ]
    triples = list(zip(figures(found), figures(exact), errors(found), strict=True))
    assert all((p is None) == (truth is None) for p, truth, _ in triples)
    return np.array([(p - truth) / error for p, truth, error in triples if p is not None])


@samplers
@pytest.mark.parametrize(
    "question",
    [
        "C | v,f,d",
        "* | d",
        "* | T, d",
        "C,T | d",
        "C,v,f | d",
        "c,b | r",
        "v,f,d",
        "D | T, A",
        "d | F",
        "B | do(A=yes), d",
        "D | do(F)",
        "C | likelihood(R, yes=4, no=1)",
        "* | belief(R, yes=0.8, no=0.2), d",
    ],
)
def test_every_kind_of_question(method, question):
    found = estimate(ASIA, question, method=method, samples=30_000, seed=1)
    assert abs(z_scores(found, bnet.query(ASIA, question))).max() < 4
    assert max(filter(None, errors(found))) < 0.06


@samplers
def test_random_networks_with_zeros_and_all_kinds_of_findings(method):
    rng, scores = np.random.default_rng(0), []
    for seed in range(60):
        network = random_network(rng, 8, most_states=5)
        a, b, c = rng.permutation([each for each in network if len(each.states) > 1])[:3]
        weights = ", ".join(f"{state}={rng.integers(1, 9)}" for state in c.states)
        question = f"* | {a.name}=s0, {b.name}!=s1, likelihood({c.name}, {weights})"
        try:
            exact = bnet.query(network, question)
        except bnet.ImpossibleError:
            with pytest.raises((bnet.ImpossibleError, bnet.LimitError)):
                estimate(network, question, method=method, samples=8000, seed=seed)
            continue
        if bnet.query(network, f"{a.name}=s0, {b.name}!=s1").probability > 0.03:
            found = estimate(network, question, method=method, samples=8000, seed=seed)
            scores += [*z_scores(found, exact)[np.array(figures(exact)) % 1 > 0.01]]
    assert len(scores) > 500
    assert np.mean(np.abs(scores) < 3) > 0.98
    assert 0.8 < np.sqrt(np.mean(np.square(scores))) < 1.25


@needs_data
@samplers
@pytest.mark.parametrize("name", ["asia", "alarm", "hepar2", "win95pts"])
def test_errors_are_honest_and_not_padded(name, method):
    path = DATA / "repository" / f"{name}.bif.gz"
    network, findings = bnet.load(path), answers(path)[1]["evidence"]
    if method == "rejection":
        findings = dict([*findings.items()][:6])
    exact = bnet.query(network, "*", findings)
    p = np.array(figures(exact))
    scores, well_sampled = [], []
    for seed in range(max(5, 300 // len(network))):
        found = estimate(network, "*", findings, method=method, samples=16_000, seed=seed)
        scores += [*(z := z_scores(found, exact))]
        well_sampled += [*z[np.minimum(p, 1 - p) * found.diagnostics.effective_samples > 20]]
    assert np.mean(np.abs(scores) < 3) > 0.95
    assert 0.8 < np.sqrt(np.mean(np.square(well_sampled))) < 1.25


@pytest.mark.parametrize("method", ["forward", *WITH_FINDINGS])
def test_a_state_never_drawn_has_the_error_of_the_rule_of_three(method):
    found = estimate(Network([binary("A", (), 1e-9)]), "A", method=method, samples=1000, seed=0)
    assert found.marginals["A"] == {"yes": 0, "no": 1}
    assert errors(found) == pytest.approx([0.001, 0.001])


def test_weights_far_below_the_smallest_float():
    findings = {f"X{i}": "yes" if i % 2 else "no" for i in range(2000)}
    network = star(2000, 0.1, 0.10001)
    found = estimate(network, "Hub", findings, samples=2000, seed=0)
    assert abs(z_scores(found, bnet.query(network, "Hub", findings))).max() < 3


def test_a_rare_cause_that_is_never_drawn_is_not_ruled_out():
    network = Network([binary("A", (), 1e-8), binary("B", ["A"], 0.9, 1e-10)])
    with pytest.raises(bnet.LimitError, match="likeliest causes did not come up"):
        estimate(network, "A | b", seed=0)
    found = estimate(network, "a | b", method="gibbs", seed=0)
    assert found.probability == pytest.approx(90 / 91, abs=0.002)


def conspiracy(causes, chance, parents=()):
    """E is as well explained by all its rare causes together as by a fluke."""
    made = [binary(f"C{i}", parents, *[chance] * 2 ** len(parents)) for i in range(causes)]
    flukes = [chance**causes] * (2**causes - 1)
    return [*made, binary("E", [each.name for each in made], 0.9, *flukes)]


@pytest.mark.parametrize("memory", [2**30, 100])  # with exact pilot, and without
@pytest.mark.parametrize(("causes", "chance"), [(2, 1e-4), (5, 0.03), (16, 0.1)])
def test_rare_causes_that_only_act_together_are_not_ruled_out(causes, chance, memory):
    network, engine = Network([*conspiracy(causes, chance), *chain(60)]), Engine(Budget(memory))
    with pytest.raises(bnet.LimitError, match="likeliest causes did not come up"):
        estimate(network, "c0 | e, x59", samples=10_000, seed=0, engine=engine)


def test_gibbs_chains_do_not_all_miss_a_narrow_peak(monkeypatch):
    monkeypatch.setattr("bnet.inference.approximate.gibbs._LAST_WINDOW", 64)
    network = Network([binary("R", (), 0.5), *conspiracy(10, 0.1, ["R"])])
    with pytest.raises(bnet.LimitError, match="chains still disagree about"):
        estimate(network, "c0 | e", method="gibbs", seed=0, engine=Engine(Budget(300)))


def test_gibbs_errors_allow_for_chains_that_move_slowly():
    links = [binary(f"X{i}", [f"X{i - 1}"], 0.95, 0.05) for i in range(1, 5)]
    network = Network([binary("X0", (), 0.3), *links, binary("E", ["X4"], 0.6, 0.4)])
    exact = bnet.query(network, "x2 | e")
    runs = [estimate(network, "x2 | e", method="gibbs", samples=30_000, seed=s) for s in range(20)]
    assert max(found.diagnostics.effective_samples for found in runs) < 6000
    assert 0.6 < np.sqrt(np.mean([z_scores(found, exact) ** 2 for found in runs])) < 1.4


@pytest.mark.parametrize(("leak", "copies"), [(0, 1), (1e-7, 1), (0.1, 60)])
def test_gibbs_is_not_trapped_by_rigid_tables_or_many_loose_ones(leak, copies):
    made = [binary("Hub", (), 0.01)]
    for i in range(copies):
        made += [binary(f"X{i}", ["Hub"], 1 - leak, leak), binary(f"Y{i}", [f"X{i}"], 0.54, 0.5)]
    network, findings = Network(made), {f"Y{i}": "yes" for i in range(copies)}
    found = estimate(network, "Hub", findings, method="gibbs", samples=20_000, seed=0)
    assert abs(z_scores(found, bnet.query(network, "Hub", findings))).max() < 3


def test_gibbs_refuses_blocks_that_do_not_fit_and_chains_that_disagree():
    def ask(leak):
        rigid = [
            binary(v.name, v.parents, 1 - leak, 0.5, 0.5, leak) if len(v.parents) == 2 else v
            for v in grid(3)
        ]
        copies = [binary("Copy", ["X2_2"], 1 - leak, leak), binary("E", ["Copy"], 0.6, 0.4)]
        estimate(Network(rigid + copies), "X2_2 | e", method="gibbs", seed=0, engine=tiny)

    tiny = Engine(Budget(300))
    with pytest.raises(bnet.LimitError, match=r"zeros in the tables tie \d+ variables"):
        ask(0)
    with pytest.raises(bnet.LimitError, match="chains still disagree about"):
        ask(1e-9)


@samplers
def test_precision_is_met_without_much_waste(method):
    found = estimate(ASIA, "* | d", method=method, precision=0.002, seed=0)
    assert 0.0012 < max(errors(found)) <= 0.002


def test_many_states_and_a_long_chain():
    table = np.random.default_rng(0).dirichlet(np.ones(300), 257)
    states = tuple(map(str, range(300)))
    root = Variable("A", states[:257], (), np.full((1, 257), 1 / 257))
    for network, question in [
        (Network([root, Variable("B", states, ("A",), table)]), "B | A!=3"),
        (chain(2000), "X1999 | x1998"),
    ]:
        found = estimate(network, question, samples=16_000, seed=0)
        assert abs(z_scores(found, bnet.query(network, question))).max() < 4.5


def test_an_unseeded_run_reports_the_seed_that_repeats_it(cli):
    command = "query", "asia", "C | d", "t | d", "--method", "lw", "--format", "json"
    first = cli(*command).lines
    assert cli(*command, "--seed", first[0]["seed"]).lines == first != cli(*command).lines
    assert (first[0]["exact"], first[0]["method"], first[0]["samples"]) == (False, "lw", 100_000)
    assert 0 < first[0]["standard_errors"]["C"]["yes"] < 0.002
    assert 0 < first[1]["standard_error"] < 0.002


def test_every_format_carries_the_error(cli):
    def ask(question, *more):
        return cli("query", "asia", question, "--method", "lw", "--seed", 7, *more)

    record = ask("c | r", "--format", "json").json
    value = ask("c | r", "--format", "value")
    assert float(value.out) == record["probability"]
    assert re.search(rf"± {record['standard_error']:.4f}.*Approximate.*seed 7", value.err)
    errors = [row["standard_error"] for row in ask("D | T, A", "--format", "json").json["rows"]]
    rows = csv.DictReader(io.StringIO(ask("D | T, A", "--format", "csv").out))
    assert [float(row["standard_error"] or 0) for row in rows] == [e or 0 for e in errors]
    assert errors[2:4] == [None, None]
    table = ask("D | T, A").out
    assert (table.count("± 0.00"), table.count("undefined")) == (6, 2)


def test_the_samples_shown_are_those_counted():
    found = estimate(ASIA, "b | f, d", samples=8, seed=3, steps=True)
    weights = [np.exp(sum(each.log_factors)) for each in found.diagnostics.first.samples]
    hits = [each.assignment["B"] == "yes" for each in found.diagnostics.first.samples]
    assert 0 < found.probability < 1
    assert found.probability == pytest.approx(np.average(hits, weights=weights))


@pytest.mark.parametrize(
    ("method", "words"),
    [("rejection", "rejected"), ("lw", "0.01 × 0.5 × 0.8 = 0.004"), ("gibbs", "{T, C, A}")],
)
def test_steps(cli, method, words):
    assert words in cli("query", "asia", "C|v,f,d", "--method", method, "--steps", "--seed", 1).out


@pytest.mark.parametrize(
    ("question", "options", "code", "words"),
    [
        ("C | d", "forward", 2, "cannot take findings into account (D=yes)"),
        ("C | D", "forward", 2, "cannot take findings into account (D)"),
        ("C | t,-a", "lw", 3, "T=yes, A=no cannot hold together"),
        ("C | t,-a", "gibbs", 3, "T=yes, A=no cannot hold together"),
        ("B | v,t,c", "rejection --samples 100", 4, "too rare for rejection sampling: none of 100"),
        ("B | V,t,c", "rejection", 4, "with V=yes, are too rare"),
        ("C | belief(D, yes=0.5, no=0.5)", "lw --max-memory 10", 4, "a likelihood in place of"),
        ("C | d,t,-a", "lw --max-memory 10", 3, "the findings are impossible"),
        ("C | d", "lw --precision 1e-9", 4, "the limit is an hour"),
        ("C | d", "lw --precision 1e-300", 4, "the limit is an hour"),
        ("C | d", f"lw --samples {10**400}", 4, "the limit is an hour"),
        ("C | d", "lw --precision 0.1 --samples 5", 2, "give one of them"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusals(cli, question, options, code, words):
    outcome = cli("query", "asia", question, "--seed", 1, "--method", *options.split())
    assert (outcome.code, outcome.out) == (code, "")
    assert words in outcome.err
    assert ("impossible" in outcome.err) == (code == 3)


def test_forward_sampling_takes_interventions():
    found = estimate(ASIA, "D | do(A=yes), do(F)", method="forward", seed=0)
    assert abs(z_scores(found, bnet.query(ASIA, "D | do(A=yes), do(F)"))).max() < 3
