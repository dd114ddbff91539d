"""The working of `map` ends where the engine does, ties included."""

from dataclasses import replace

import numpy as np
import pytest

import bnet
from bnet import ImpossibleError, InputError, Network, Question
from bnet.inference.textbook.elimination import Eliminated, Maximised, Multiplied, Traced
from bnet.inference.textbook.steps import Normalised
from bnet.model.cpd import Tabular
from bnet.model.question import Finding
from tests import oracle


def of_kind(found, kind):
    return [step for step in found.steps if isinstance(step, kind)]


def with_ties(network):
    """Each row uniform over its likelier states."""
    tops = {each.name: each.table >= each.table.max(axis=1)[:, None] / 3 for each in network}
    return Network(
        replace(each, cpd=Tabular(tops[each.name] / tops[each.name].sum(axis=1)[:, None]))
        for each in network
    )


@pytest.mark.parametrize("seed", range(120))
def test_the_working_ends_in_the_answer(seed):
    rng = np.random.default_rng(seed)
    network = oracle.random_network(rng, 6)
    network = with_ties(network) if seed % 2 else network
    targets = [*network.variables][: rng.integers(1, 7)]
    evidence = oracle.random_evidence(rng, network, 0.2)
    findings = [Finding(n, "likelihood", tuple(w), n) for n, w in evidence.items()]
    question = Question(tuple(targets), findings=tuple(findings))
    order = rng.permutation([*network.variables]).tolist()[: seed % 7]
    if not oracle.joint_table(network, evidence).any():
        with pytest.raises(ImpossibleError):
            bnet.most_probable(network, question, steps=True, order=order)
        return
    found = bnet.most_probable(network, question, steps=True, order=order)
    [best], [left] = found.results, of_kind(found, Multiplied)
    end = [left.result, *(step.posterior for step in of_kind(found, Normalised))][-1]
    assert float(end.values) == pytest.approx(best.probability, rel=1e-9)
    traced = {x.variable: network[x.variable].states[x.state] for x in of_kind(found, Traced)}
    assert traced == {n: s for n, s in best.assignment.items() if network.sizes[n] > 1}
    assert any(x.tied for x in of_kind(found, Traced)) == bool(found.unlisted_ties)
    maxima = [isinstance(x, Maximised) for x in of_kind(found, Eliminated | Maximised)]
    assert maxima == sorted(maxima)


def test_an_order_is_followed_within_the_sums_and_within_the_maxima():
    found = bnet.most_probable(bnet.load("asia"), "T,C | v,f,d", steps=True, order="C,A,T,B")
    assert [x.variable for x in of_kind(found, Eliminated | Maximised)] == [*"ABCT"]


def test_an_order_needs_steps():
    with pytest.raises(InputError, match="goes with --steps"):
        bnet.most_probable(bnet.load("icy"), "*", order="E")
