"""What explain, next and sensitivity share: a hypothesis, its complement, and the findings."""

from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager

import numpy as np

from bnet.errors import InputError
from bnet.factors.factor import exp
from bnet.factors.indexing import Array
from bnet.graph.dseparation import d_connected
from bnet.inference.exact import Engine
from bnet.inference.findings import enter_evidence
from bnet.model.evidence import Evidence, with_findings
from bnet.model.network import Network
from bnet.model.question import Finding, Question

_NEARLY_ONE = float(np.nextafter(1, 0))


def enter_hypothesis(
    network: Network, question: Question, engine: Engine
) -> AbstractContextManager[tuple[Network, Evidence]]:
    """Enter the findings of a question, which must be about one variable or one event."""
    if question.everything or len(question.targets) + bool(question.events) != 1:
        raise InputError(
            f"{question} asks for several answers; ask about one variable or one event, "
            "as in 'C | d' or 'C=yes | d'"
        )
    for name in question.conditions:
        example = Finding.of(network[name], 0)
        raise InputError(f"{name} has no state after the bar; give it one, as in {example}")
    for finding in question.findings:
        if finding.kind == "belief":
            raise InputError(
                f"{finding} would hold whatever else changed, so no change can be weighed "
                "against it; state it as a likelihood(...)"
            )
    return enter_evidence(network, question.findings, engine)


def hypothesis(
    network: Network, question: Question, evidence: Evidence, engine: Engine
) -> Question:
    """The question as an event. A variable stands for its true state, or else its likeliest."""
    if question.events:
        return question
    variable = network[question.targets[0]]
    if (state := variable.true_state) is None:
        state = int(engine.marginals(network, [variable.name], evidence)[variable.name].argmax())
    return Question(events=(Finding.of(variable, state),), findings=question.findings)


def sides(events: Sequence[Finding]) -> list[Evidence]:
    """An event, then the disjoint ways for it to fail: a and b; not a; a but not b.

    Summing those is exact, where 1 − P(event) would lose every digit of a near certainty.
    """
    event = with_findings({}, events)
    ways: list[Evidence] = [event]
    held = {name: np.ones_like(weights) for name, weights in event.items()}
    for name, weights in event.items():
        ways.append(held | {name: 1 - weights})
        held[name] = weights
    return ways


def chance(log_odds: Array) -> Array:
    """Probabilities from their log odds. Only infinite odds give exactly 0 or 1."""
    p = exp(-np.logaddexp(0, -log_odds))
    return np.where(log_odds < np.inf, np.minimum(p, _NEARLY_ONE), 1.0)


def relevant(network: Network, targets: Collection[str], question: Question) -> set[str]:
    """The variables that the findings do not d-separate from the targets."""
    found = [each.variable for each in question.findings]
    return d_connected(network.dag, targets, question.observed, soft=found)
