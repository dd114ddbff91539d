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


HARD = {entry["file"].split("/")[-1].partition(".")[0]: entry for entry in shared.index("hard")}


def hard(name):
    return bnet.load(shared.DATA / "hard" / HARD[name]["file"]), HARD[name]["evidence"]


def log10_of(network, evidence):
    return bnet.query(network, ", ".join(map("=".join, evidence.items()))).log10


@pytest.mark.parametrize("name", ["BN_63", "BN_69", "BN_70", "BN_74"])
def test_evidence_of_hard_instances(name):
    assert log10_of(*hard(name)) == pytest.approx(HARD[name]["log10_evidence"], abs=1e-7)


def test_marginals_of_a_pedigree_are_ratios_of_evidence():
    network, evidence = hard("BN_69")
    marginals = bnet.query(network, "*", evidence).marginals
    open_ones = [name for name, found in marginals.items() if max(found.values()) < 0.9]
    for name in open_ones[:: len(open_ones) // 3]:
        state = max(marginals[name], key=marginals[name].get)
        ratio = 10 ** (
            log10_of(network, evidence | {name: state}) - HARD["BN_69"]["log10_evidence"]
        )
        assert marginals[name][state] == pytest.approx(ratio, rel=1e-7)


@pytest.mark.parametrize("case", shared.cases("query", "dsep"))
def test_case(case, cli, monkeypatch):
    monkeypatch.chdir(shared.DATA / "cases")
    outcome = cli(*case["args"], "--format", "json")
    assert outcome.code == case["exit"]
    shared.assert_holds(outcome.lines, case.get("output", []))
    assert all(word in outcome.err for word in case.get("must_name", []))
