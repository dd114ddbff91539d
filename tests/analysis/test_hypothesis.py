"""explain, next and sensitivity, against brute force over the joint table."""

import math
from dataclasses import replace

import numpy as np
import pytest

import bnet
from bnet import Budget, Engine, Finding, ImpossibleError, Network, Question, Variable
from bnet.analysis.explanation import explain
from bnet.analysis.information import observe_next
from bnet.analysis.sensitivity import sensitivity
from bnet.graph.dag import Dag
from bnet.graph.dseparation import open_path
from tests.oracle import binary, joint_table, marginal, random_evidence, random_network, star

ASIA = bnet.load("asia")


def close(expected):
    return pytest.approx(expected, rel=1e-8, abs=1e-10)


def weighed(network, table, findings):
    for each in findings:
        shape = [-1 if name == each.variable else 1 for name in network.variables]
        table = table * np.reshape(each.weights, shape)
    return table


def answer(network, question):
    """None where the findings are impossible."""
    below = weighed(network, joint_table(network), question.findings)
    return weighed(network, below, question.events).sum() / below.sum() if below.any() else None


def random_findings(rng, network, share):
    for name, weights in random_evidence(rng, network, share).items():
        kind = "is" if set(weights) <= {0, 1} else "likelihood"
        yield Finding(name, kind, tuple(weights.tolist()), f"{name}{weights}")


def random_cases(seeds, variables=6):
    """Findings of all kinds, at times two on a variable, and events over one or two variables."""
    for seed in range(seeds):
        rng = np.random.default_rng(seed)
        network = random_network(rng, variables)
        findings = {*random_findings(rng, network, 0.4), *random_findings(rng, network, 0.1)}
        names = rng.permutation(list(network.variables))[: rng.integers(1, 3)].tolist()
        events = tuple(Finding.of(network[n], int(rng.integers(network.sizes[n]))) for n in names)
        question = Question(events=events, findings=tuple(sorted(findings, key=str)))
        yield rng, network, question


def bits(p, q):
    """The step in log odds from q to p."""
    if math.isclose(p, q, abs_tol=1e-13):
        return 0
    if min(p, 1 - q) < 1e-13 or min(q, 1 - p) < 1e-13:
        return math.copysign(math.inf, p - q)
    return math.log2(p / (1 - p) * (1 - q) / q)


def separated(network, question, finding):
    """d-separation in the graph where each finding is a child of its variable."""
    dag = Dag({**network.dag.parents, **{str(f): [f.variable] for f in question.findings}})
    others = [each for each in question.findings if each != finding]
    given = [*map(str, others), *(each.variable for each in others if each.state is not None)]
    targets = {each.variable for each in question.events}.difference(given)
    return open_path(dag, [str(finding)], targets, given) is None


def test_explain_is_retracting_each_finding():
    checked = 0
    for _, network, question in random_cases(120):
        if (posterior := answer(network, question)) is None:
            with pytest.raises(ImpossibleError):
                explain(network, question)
            continue
        found, table = explain(network, question), joint_table(network)
        assert found.posterior == close(posterior)
        assert found.prior == close(answer(network, replace(question, findings=())))
        assert len(found.influences) == len(question.findings)
        together = weighed(network, table, question.findings).sum()
        singly = {each: weighed(network, table, [each]).sum() for each in question.findings}
        assert found.conflict == close(math.log2(math.prod(singly.values()) / together))
        for each in found.influences:
            others = tuple(other for other in question.findings if other != each.finding)
            without = answer(network, replace(question, findings=others))
            assert each.without == close(without)
            assert each.alone == close(answer(network, replace(question, findings=(each.finding,))))
            assert each.weight == close(bits(posterior, without))
            assert each.irrelevant == separated(network, question, each.finding)
            apart = singly[each.finding] * weighed(network, table, others).sum()
            assert each.conflict == close(math.log2(apart / together))
            checked += 1
        sizes = [round(abs(each.weight), 9) for each in found.influences]
        assert sizes == sorted(sizes, reverse=True)
    assert checked > 150


@pytest.mark.parametrize("of_event", [True, False])
def test_next_is_mutual_information(of_event):
    for _, network, question in random_cases(60):
        if answer(network, question) is None:
            continue
        table = weighed(network, joint_table(network), question.findings)
        table /= table.sum()
        target = network[question.events[0].variable]
        if of_event:
            true = weighed(network, table, question.events)
            parts = [true, table - true]
        else:
            question = replace(question, targets=(target.name,), events=())
            states = range(len(target.states))
            parts = [weighed(network, table, [Finding.of(target, state)]) for state in states]
        advice = observe_next(network, question)
        assert list(advice.posterior.values()) == close([part.sum() for part in parts])
        for each in advice.candidates:
            joint = np.array([marginal(network, part, [each.variable]) for part in parts])
            apart = np.outer(joint.sum(axis=1), joint.sum(axis=0))[joint > 0]
            assert each.bits == close(joint[joint > 0] @ np.log2(joint[joint > 0] / apart))
            for (_, p, after), column in zip(each.outcomes, joint.T, strict=True):
                assert p == close(column.sum())
                assert list(after.values()) == close(column / p) if p else after is None
        assert [c.bits for c in advice.candidates] == sorted(c.bits for c in advice.candidates)[
            ::-1
        ]


def changed(network, name, row, state, x):
    """One entry set to x, and the rest of its row in proportion, or evenly."""
    table = network[name].table.copy()
    rest = np.arange(table.shape[1]) != state
    shares = table[row] * rest if table[row, rest].any() else rest
    table[row] = (1 - x) * shares / shares.sum() + x * ~rest
    return network.replacing(replace(network[name], table=table))


def place(network, entry):
    variable = network[entry.variable]
    row = list(network.settings(variable.parents)).index(tuple(entry.given.values()))
    return entry.variable, row, variable.states.index(entry.state)


def every_entry(network):
    for each in network:
        rows, width = each.table.shape
        yield from ((each.name, *at) for at in np.ndindex(rows, width if width > 2 else width - 1))


def test_sensitivity_is_changing_each_entry():
    zeros = 0
    for _, network, question in random_cases(60, variables=4):
        if (now := answer(network, question)) is None:
            continue
        found = sensitivity(network, question, spread=0.3, top=None)
        assert found.probability == close(now)
        listed = {place(network, entry): entry for entry in found.entries}
        for at in every_entry(network):

            def moved(x, at=at, network=network, question=question):
                return answer(changed(network, *at, x), question)

            if (entry := listed.get(at)) is None:
                assert moved(0.37) == close(now)
                continue
            assert entry.span == close((max(entry.value - 0.3, 0), min(entry.value + 0.3, 1)))
            assert entry.answers == close(tuple(map(moved, entry.span)))
            low, high = max(entry.value - 1e-7, 0), min(entry.value + 1e-7, 1)
            slope = (moved(high) - moved(low)) / (high - low)
            assert entry.derivative == pytest.approx(slope, rel=1e-4, abs=1e-7)
            zeros += entry.value == 0
        swings = [abs(entry.answers[1] - entry.answers[0]) for entry in found.entries]
        assert swings == close(sorted(swings, reverse=True))
    assert zeros > 10


def test_a_suggestion_gets_there_and_none_is_missed():
    applied = 0
    for rng, network, question in random_cases(60, variables=4):
        if (now := answer(network, question)) is None:
            continue
        goal = round(rng.uniform(0.05, 0.95), 3)
        sign = 1 if goal > now else -1
        found = sensitivity(network, question, want=f"{'<>'[sign > 0]}= {goal}", top=None)
        listed = {place(network, entry): entry for entry in found.entries}
        for at in every_entry(network):
            if entry := listed.get(at):
                reached = answer(changed(network, *at, entry.needed), question)
                assert 0 <= sign * (reached - goal) < 1e-8
                applied += 1
            else:
                ends = [answer(changed(network, *at, x), question) for x in (0, 1)]
                assert all(p is None or sign * (p - goal) < 0 for p in ends)
        steps = [abs(entry.needed - entry.value) for entry in found.entries]
        assert steps == close(sorted(steps))
    assert applied > 30


def test_findings_too_rare_for_a_float():
    """200 findings say yes by 1e400, and 201 say no."""
    network = star(402, 0.99, 0.01)
    seen = {f"X{i}": "yes" if i < 200 else "no" for i in range(401)}
    found = explain(network, "Hub", seen)
    assert found.posterior == close(0.01)
    assert [abs(each.weight) for each in found.influences] == close([math.log2(99)] * 401)
    assert found.conflict == close(-401 - 200 * math.log2(0.0099) + 1)
    [candidate] = observe_next(network, "Hub", seen).candidates
    assert candidate.outcomes[0].posterior["yes"] == close(0.5)
    entries = sensitivity(network, "hub", seen, top=None).entries
    assert next(e for e in entries if e.variable == "Hub").derivative == close(0.0099 / 0.25)


def test_an_answer_too_near_one_for_a_float():
    network, seen = star(200, 0.99, 0.01), {f"X{i}": "yes" for i in range(200)}
    found = explain(network, "hub", seen)
    assert 0.999 < found.posterior < 1
    assert found.influences[0].weight == close(math.log2(99))
    assert sensitivity(network, "hub", seen).entries[0].given == {"Hub": "no"}


def test_the_information_about_a_near_certainty():
    network = Network([binary("T", (), 1e-20), binary("X", ["T"], 0.9, 0.2)])
    divergence = 0.9 * math.log2(0.9 / 0.2) + 0.1 * math.log2(0.1 / 0.8)
    assert observe_next(network, "T").candidates[0].bits * 1e20 == close(divergence)


def test_an_outcome_too_rare_for_a_float():
    network = star(200, 0.99, 0.01)
    network = network.replacing(binary("T", (), 0.5), binary("Y", ["Hub", "T"], 0.6, 0.2, 0, 0))
    advice = observe_next(network, "T", {f"X{i}": "no" for i in range(200)}, among=["Y"])
    assert advice.candidates[0].outcomes[0].posterior["yes"] == close(0.75)


def test_an_intervention_holds_throughout():
    network = bnet.load("simpson")
    found = explain(ASIA, "c | do(A=yes), r, f")
    assert found.prior == close(0.055)
    assert [(str(e.finding), e.irrelevant) for e in found.influences] == [
        ("F=yes", False),
        ("R=yes", True),
    ]
    assert "X" not in {e.variable for e in sensitivity(network, "y | do(X=yes)").entries}
    assert not any(each.bits for each in observe_next(ASIA, "R | do(A=yes)").candidates)


def test_a_memory_cap_changes_nothing():
    engine = Engine(Budget(max_memory=1500))
    capped = sensitivity(ASIA, "c | r,d", engine=engine).entries
    free = sensitivity(ASIA, "c | r,d").entries
    assert [each.derivative for each in capped] == close([each.derivative for each in free])
    weights = [each.weight for each in explain(ASIA, "c | r,d", engine=engine).influences]
    assert weights == close([each.weight for each in explain(ASIA, "c | r,d").influences])


def test_a_variable_of_many_states_stands_for_its_likeliest():
    network = Network([Variable("X", ("a", "b", "c"), (), np.array([[0.2, 0.5, 0.3]]))])
    assert str(explain(network, "X").question) == "P(X=b)"


def test_a_decisive_finding_in_json(cli):
    first = cli("explain", "asia", "C | -a,f", "--format", "json").json["findings"][0]
    assert (first["finding"], first["weight"], first["sign"]) == ("A=no", None, -1)


@pytest.mark.parametrize("command", ["explain", "next", "sensitivity"])
@pytest.mark.parametrize(
    ("question", "code", "words"),
    [
        ("C | t,-a", 3, "T=yes, A=no"),
        ("* | d", 2, "one variable or one event"),
        ("C,T | d", 2, "one variable or one event"),
        ("C | F", 2, "F=yes"),
        ("C | belief(R, yes=0.8, no=0.2)", 2, "belief(R, yes=0.8, no=0.2)"),
    ],
)
def test_refusals(cli, command, question, code, words):
    outcome = cli(command, "asia", question)
    assert (outcome.code, outcome.out) == (code, "")
    assert words in outcome.err


@pytest.mark.parametrize("command", ["explain", "next", "sensitivity"])
@pytest.mark.parametrize("question", ["C", "C | c", "-c | v,v,-a", "c | v,f,t,b,a,r,d"])
@pytest.mark.parametrize("output_format", ["table", "json", "csv", "value"])
def test_every_format(cli, command, question, output_format):
    outcome = cli(command, "asia", question, "--format", output_format)
    assert outcome.code == 0
    assert "nan" not in outcome.out.lower().split()


def test_a_wanted_answer(cli):
    def wanting(bound):
        outcome = cli("sensitivity", "asia", "c | v,f,d", "--want", bound, "--format", "value")
        return outcome.code, outcome.out.partition(" = ")[0].strip()

    assert wanting(">= 0.2") == (0, "P(C=yes | F=yes)")
    assert wanting("< 0.2") == (0, "holds")
    assert wanting("> 1") == (1, "none")
    assert wanting("lots") == (2, "")


@pytest.mark.parametrize(
    "text",
    [
        "R, 40\nD, 1\n",
        '\ufeffPrices;\r\nvariable;cost\r\n;\r\n"R";"40"\r\nd;1.0\r\n',
        "# in euros\nR = 40\nD\t1",
        '{"R": 40, "D": 1.0}',
    ],
)
def test_costs(cli, write, text):
    found = cli("next", "asia", "C | v,f", "--cost", write(text), "--format", "json").json
    assert [(c["variable"], c["cost"]) for c in found["candidates"]] == [("D", 1), ("R", 40)]
    assert found["candidates"][1]["bits_per_cost"] == close(found["candidates"][1]["bits"] / 40)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("R, -1", ":1: R costs '-1'"),
        ("R;1,5", ":1: R costs '1,5'"),
        ("R\nD, 1", ":1: write a name and a cost"),
        ("R, 1\nQ, 2", ":2: there is no variable 'Q'"),
        ("R, 1\nr, 2", "two costs"),
        ("D, 1", "no cost for R"),
        ("", "holds no cost"),
    ],
)
def test_bad_costs(cli, write, text, words):
    outcome = cli("next", "asia", "C", "--cost", write(text), "--among", "R")
    assert outcome.code == 2
    assert words in outcome.err


def test_a_small_effect_still_has_a_bar(cli):
    lines = cli("sensitivity", "asia", "c | v,f,d", "--top", 11).out.splitlines()
    bars = [line[-20:-2] for line in lines if line.startswith("│ P(")]
    assert len(bars) == 11
    assert all(bar.strip(" │") for bar in bars)


def test_the_top_entries_are_the_first_of_all():
    for want in (None, ">= 0.2"):
        whole = sensitivity(ASIA, "c | v,f,d", want=want, top=None)
        for top in range(1, 13):
            cut = sensitivity(ASIA, "c | v,f,d", want=want, top=top)
            assert (cut.entries, cut.total) == (whole.entries[:top], len(whole.entries))


def test_next_says_when_there_is_no_candidate(cli):
    assert "There is no candidate" in cli("next", "asia", "C | v", "--among", "C,V").out
