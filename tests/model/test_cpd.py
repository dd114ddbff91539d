"""Gates stay compact from the file to the engine, and mean what their tables mean."""

from dataclasses import replace

import numpy as np
import pytest

import bnet
from bnet import Deterministic, Network, NoisyMax, Variable
from tests import oracle


def wide_gate(parents):
    """XDSL for a noisy-OR whose causes each have the prior 0.01 and the strength 0.3."""
    states = '<state id="yes"/><state id="no"/>'
    names = [f"C{i}" for i in range(parents)]
    causes = (
        f'<cpt id="{n}">{states}<probabilities>0.01 0.99</probabilities></cpt>' for n in names
    )
    rule = f"<parents>{' '.join(names)}</parents><parameters>{'0.3 0.7 0 1 ' * parents}0.02 0.98"
    gate = f'<noisymax id="E">{states}{rule}</parameters></noisymax>'
    return f"<smile><nodes>{''.join(causes)}{gate}</nodes></smile>"


ABSENT = 0.98 * 0.997**200
CAUSE = 0.01 * (1 - ABSENT / 0.997 * 0.7) / (1 - ABSENT)


def test_a_gate_of_200_parents_loads_and_answers():
    network = bnet.loads(wide_gate(200))
    assert bnet.query(network, "-e").probability == pytest.approx(ABSENT)
    answer = bnet.query(network, "* | e")
    assert list(answer.marginals) == [f"C{i}" for i in range(200)]
    assert answer.array()[::2] == pytest.approx([CAUSE] * 200)
    assert bnet.Scorer(network, "C7")({"E": ["yes"]})["P(C7=yes)"][0].as_py() == pytest.approx(
        CAUSE
    )
    assert list(bnet.sample(network, 5, "e").to_pandas()) == list(network.variables)


@pytest.mark.parametrize("method", ["lw", "rejection", "gibbs", "loopy"])
def test_approximate_methods_take_a_wide_gate(method):
    effort = {} if method == "loopy" else {"samples": 20_000, "seed": 1}
    answer = bnet.query(bnet.loads(wide_gate(200)), "c3 | e", method=method, **effort)
    assert answer.probability == pytest.approx(CAUSE, abs=4 * (answer.standard_error or 1e-9))


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("info NET", 0),
        ("check NET", 0),
        ("diff NET NET", 0),
        ("explain NET c1|e,c2", 0),
        ("next NET C1|e", 0),
        ("map NET C1,C2|e", 0),
        ("query NET c1|e --method lw --steps", 0),
        ("draw NET --given e --format dot", 0),
        ("convert NET -", 4),
        ("info NET E", 4),
        ("query NET e --steps", 4),
        ("sensitivity NET e", 4),
    ],
)
def test_a_command_works_on_a_wide_gate_or_names_it(line, code, cli, write):
    outcome = cli(*line.replace("NET", str(write(wide_gate(60)))).split())
    assert (outcome.code, "gate E" in outcome.err, "link" in outcome.out) == (
        code,
        bool(code),
        False,
    )


@pytest.mark.parametrize("seed", range(12))
def test_a_chain_of_links_means_the_same_as_the_table(seed):
    rng = np.random.default_rng(seed)
    sizes, width = rng.integers(1 + seed % 2, 4, 11).tolist(), int(rng.integers(2, 4))
    causes = [
        Variable(f"C{i}", [*"abc"[:n]], (), rng.dirichlet(np.ones(n))) for i, n in enumerate(sizes)
    ]
    if seed % 3:
        effects = [rng.dirichlet(np.ones(width), size) for size in sizes]
        cpd = NoisyMax(effects, rng.dirichlet(np.ones(width)))
    else:
        cpd = Deterministic(np.indices(sizes).sum(axis=0).ravel() % width, width)
    gate = Variable("E", [*"xyz"[:width]], [each.name for each in causes], cpd)
    compact = Network([*causes, gate])
    dense = compact.replacing(replace(gate, table=gate.table))
    assert len(compact.decomposed) > len(dense.decomposed) or gate.table.size < 1000
    for question in ("* | E=y", "E, C0 | C3=a"):
        found, expected = (bnet.query(each, question).array() for each in (compact, dense))
        np.testing.assert_allclose(found, expected, 1e-10)
    found, expected = (bnet.most_probable(each, "* | E=y").results[0] for each in (compact, dense))
    assert found.probability == pytest.approx(expected.probability)


def test_rare_causes_keep_their_digits():
    causes = [oracle.binary(f"C{i}", (), 1e-17) for i in range(30)]
    cpd = NoisyMax([np.eye(2)] * 30, [0, 1])
    network = Network([*causes, Variable("E", ["yes", "no"], [each.name for each in causes], cpd)])
    assert bnet.query(network, "e").probability == pytest.approx(3e-16, rel=1e-12, abs=0)
