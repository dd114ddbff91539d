"""The sweep that `--steps` works is one that the first chain made, with the true conditionals."""

import math

import numpy as np
import pytest

import bnet
from bnet import Question
from bnet.inference.approximate import blocking, conditional
from bnet.model.question import Finding
from tests import gates, oracle


def sampled(network, question, seed=0):
    found = bnet.estimate(network, question, method="gibbs", samples=8, seed=seed, steps=True)
    return found.diagnostics.first


@pytest.mark.parametrize("seed", range(24))
def test_each_conditional_is_that_of_the_joint_table(seed, monkeypatch):
    if seed % 4 == 3:
        monkeypatch.setattr(conditional, "_MOST_SETTINGS", 1)
    rng = np.random.default_rng(seed)
    network = oracle.random_network(rng, 6, zeros=seed % 3 / 10)
    evidence = oracle.random_evidence(rng, network, 0.3)
    evidence |= {network.dag.order[-1]: rng.random(network.sizes[network.dag.order[-1]])}
    if not oracle.joint_table(network, evidence).any():
        return
    findings = [Finding(n, "likelihood", tuple(w), n) for n, w in evidence.items()]
    first = sampled(network, Question(everything=True, findings=tuple(findings)), seed)
    chained = [*network.dag.ancestors(evidence)]
    table = oracle.marginal(network, oracle.joint_table(network, evidence), chained)
    state = dict(first.samples[0].assignment)
    for step in first.sweep:
        assert step.blanket.items() <= state.items()
        place = [network[n].states.index(state[n]) for n in chained]
        free = [slice(None) if n in step.drawn else i for n, i in zip(chained, place, strict=True)]
        row = table[tuple(free)]
        assert len(step.candidates) == (np.count_nonzero(row) if step.complete else 1)
        assert step.drawn in [each.states for each in step.candidates]
        for each in step.candidates:
            at = tuple(network[n].states.index(each.states[n]) for n in chained if n in step.drawn)
            assert math.exp(each.log_probability) == pytest.approx(row[at] / row.sum())
        if step.complete:
            products = np.exp([sum(each.log_entries) for each in step.candidates])
            shares = np.exp([each.log_probability for each in step.candidates])
            assert products / products.sum() == pytest.approx(shares)
        state |= step.drawn
    assert all(state[n] == first.samples[1].assignment[n] for n in chained)


def test_the_blankets_are_those_that_the_chain_saw(monkeypatch):
    seen, update = [], blocking.SingleUpdate.__call__

    def watched(self, cases, rng):
        update(self, cases, rng)
        seen.append((self.name, {name: states[0] for name, states in cases.items()}))

    monkeypatch.setattr(blocking.SingleUpdate, "__call__", watched)
    network = oracle.grid(3)
    last = network[network.dag.order[-1]]
    first = sampled(network, f"* | {last.name}={last.states[0]}")
    second = seen[(first.burn_in + 2) * 8 :][:8]  # one sweep starts the chains
    assert [[*step.drawn] for step in first.sweep] == [[name] for name, _ in second]
    for step, (_, state) in zip(first.sweep, second, strict=True):
        named = {name: network[name].states[index] for name, index in state.items()}
        assert (step.blanket | step.drawn).items() <= (named | {last.name: last.states[0]}).items()


def test_a_wide_gate_shows_no_auxiliary_variable(cli, write):
    path = write(gates.wide(40, lambda names: f"formula {' or '.join(names)}"))
    command = "query", path, "C0 | e", "--method", "gibbs", "--steps", "--samples", 8
    assert "Not worked: 1 draw within gates" in cli(*command).out
    assert "ud800" not in cli(*command, "--format", "json").out
