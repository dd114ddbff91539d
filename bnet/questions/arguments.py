"""Questions and evidence in every form that the library takes them."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from bnet.errors import InputError, check_number, check_type
from bnet.model.network import Network
from bnet.model.question import Finding, Quantity, Question, Term
from bnet.questions import reading
from bnet.questions.reading import in_range, parse_findings, parse_names, parse_question
from bnet.questions.syntax import QuantityError
from bnet.text import listing

# Findings as typed, or a mapping of variables to values (see `finding_of`), or `Finding`s.
EvidenceLike: TypeAlias = str | Mapping[str, Any] | Iterable[Finding] | None


def parse_query(network: Network, text: str) -> Question:
    """Read a question, or a `Quantity` such as `E[Loss | d]` or `P(y | x) / P(y)`."""
    try:
        return parse_question(network, text)
    except QuantityError:
        from bnet.questions.quantities import parse_quantity

        return parse_quantity(network, text)


def as_query(network: Network, question: str | Question, evidence: EvidenceLike = None) -> Question:
    """A question or a `Quantity` from its text, with more findings."""
    findings = as_findings(network, evidence)
    question = parse_query(network, question) if isinstance(question, str) else question
    if not isinstance(question, Quantity):
        return _with_findings(network, question, findings)
    terms = (Term(_with_findings(network, part, findings)) for part in question.parts)
    return replace(question, terms=tuple(terms))


def as_question(
    network: Network, question: str | Question, evidence: EvidenceLike, work: str
) -> Question:
    """A question from its text, with more findings, for some `work` on a discrete network."""
    findings = as_findings(network, evidence)
    network.check_discrete(work)
    return _with_findings(network, question, findings)


def _with_findings(network: Network, question: str | Question, findings: list[Finding]) -> Question:
    check_type("a question", question, str, Question)
    if isinstance(question, str | Quantity):  # which is refused just as its text is
        question = parse_question(network, str(question))
    elif unknown := [n for n in question.targets + question.conditions if n not in network]:
        raise InputError(f"{question} names {unknown[0]}, which is not in this network")
    elif not all(_fitted(network, each) is each for each in question.events + question.findings):
        events, given = (as_findings(network, x) for x in (question.events, question.findings))
        question = replace(question, events=tuple(events), findings=tuple(given))
    return question.given(findings) if findings else question


def as_findings(network: Network, evidence: EvidenceLike) -> list[Finding]:
    """The findings of any form of evidence. A value of None or NaN is no finding."""
    check_type("a network", network, Network)
    if evidence is None or isinstance(evidence, str):
        return list(parse_findings(network, evidence or ""))
    if hasattr(evidence, "items"):  # a row of a pandas frame, too
        pairs = ((name, value) for name, value in evidence.items() if not _is_missing(value))
        return [
            finding_of(network, x, value) for name, value in pairs for x in in_range(network, name)
        ]
    findings = evidence if isinstance(evidence, Iterable) else [evidence]
    return [_fitted(network, each) for each in findings]


def _fitted(network: Network, finding: Finding) -> Finding:
    """A finding with its weights in this network's order of states. It may come from another."""
    check_type("evidence that is neither text nor a mapping", finding, Finding)
    variable = network.find(finding.variable)
    if finding.states == (states := variable.states) and finding.variable == variable.name:
        return finding
    if finding.interval or not states:
        if finding.interval and not states:
            return replace(finding, variable=variable.name)
        raise InputError(f"{finding} is for a network in which {variable.name} is of another kind")
    by_state = dict(zip(finding.states or states, finding.weights, strict=False))
    weights = tuple(float(by_state.get(state, -1)) for state in states)
    if len(finding.weights) != len(states) or not all(0 <= w < math.inf for w in weights):
        raise InputError(f"{finding} needs a weight from 0 up for each of {listing(states)}")
    return replace(finding, variable=variable.name, weights=weights, states=states)


def as_names(network: Network, typed: str | Iterable[str]) -> list[str]:
    """Variables' own names, from a list of names in any letter case, or from one text."""
    check_type("a network", network, Network)
    check_type("a list of variables", typed, Iterable)
    if isinstance(typed, str):
        return [typed] if typed in network else list(parse_names(network, typed))
    return [network.find(each).name for name in typed for each in in_range(network, name)]


def finding_of(network: Network, name: str, value: Any) -> Finding:
    """The finding that a value stands for.

    That is a state, as text, number or truth; a set or list of states' names; or a likelihood, as
    a mapping of states to weights or as a list of weights.
    """
    variable = network.find(name)
    if type(value) is str or not variable.states:
        return Finding.at(variable, value)
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    if isinstance(value, list | tuple) and not any(isinstance(x, str | bool) for x in value):
        if all(type(each) is int and str(each) in variable.states for each in value):
            raise InputError(f"{value} may be states or weights of {name}; give a set or a mapping")
        if len(value) != len(variable.states):
            raise InputError(f"{name} needs a weight for each of {listing(variable.states)}")
        value = dict(zip(variable.states, value, strict=True))
    if hasattr(value, "items"):
        for _, weight in value.items():
            check_number(f"a likelihood of {variable.name}", weight, 0)
        pairs = ((variable.state(s), w if type(w) is int else float(w)) for s, w in value.items())
        typed = [(variable.states[state], str(weight)) for state, weight in pairs]
        return reading.soft_finding(variable, "likelihood", typed)
    if isinstance(value, list | tuple | set | frozenset):
        return reading.set_finding(variable, "member", sorted(map(variable.state, value)))
    return Finding.of(variable, variable.state(value))


def _is_missing(value: object) -> bool:
    """None, NaN, or pandas' NA or NaT."""
    return value is None or (not isinstance(value, str) and str(value) in ("nan", "<NA>", "NaT"))


def listed_names(network: Network, texts: Iterable[str]) -> list[str]:
    """The variables of several lists, as a repeated option gives them."""
    return [name for text in texts for name in as_names(network, text)]
