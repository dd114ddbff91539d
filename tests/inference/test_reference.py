"""Real networks and reported troubles, against answers from an independent solver."""

import pytest

import bnet
from tests import shared

pytestmark = shared.needs_data


@pytest.mark.parametrize(
    "path", shared.answered("repository") + shared.answered("competition"), ids=lambda p: p.name
)
def test_marginals_and_evidence_to_1e_9(path):
    network = bnet.load(path)
    for case in shared.answers(path):
        evidence, target = case["evidence"], case.get("target", next(iter(case["marginals"])))
        found = bnet.query(network, "*", evidence).marginals
        assert found.keys() == case["marginals"].keys()
        assert (
            max(abs(found[n][s] - p) for n, m in case["marginals"].items() for s, p in m.items())
            < 1e-9
        )
        single = bnet.query(network, bnet.Question((target,)), evidence).marginals[target]
        assert single == pytest.approx(case["marginals"][target], abs=1e-9)
        if evidence:
            event = ", ".join(f'"{name}"="{state}"' for name, state in evidence.items())
            assert bnet.query(network, event).log10 == pytest.approx(
                case["log10_evidence"], rel=1e-9
            )


@pytest.mark.parametrize("case", shared.cases("query", "dsep"))
def test_case(case, cli, monkeypatch):
    monkeypatch.chdir(shared.DATA / "cases")
    outcome = cli(*case["args"], "--format", "json")
    assert outcome.code == case["exit"]
    shared.assert_holds(outcome.lines, case.get("output", []))
    assert all(word in outcome.err for word in case.get("must_name", []))
