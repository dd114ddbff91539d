"""Questions and evidence in every form that the library takes them."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np

from bnet import names
from bnet.errors import InputError, check_number, check_type
from bnet.model.network import Network
from bnet.model.question import Finding, Question
from bnet.model.variable import Variable
from bnet.questions import reading
from bnet.questions.reading import parse_findings, parse_names, parse_question
from bnet.text import listing

# Findings as typed, or a mapping of variables to values (see `finding_of`), or `Finding`s.
EvidenceLike: TypeAlias = str | Mapping[str, Any] | Iterable[Finding] | None


def as_question(
    network: Network, question: str | Question, evidence: EvidenceLike = None
) -> Question:
    """A question from its text, with more findings."""
    findings = as_findings(network, evidence)
    check_type("a question", question, str, Question)
    question = parse_question(network, question) if isinstance(question, str) else question
    return question.given(findings) if findings else question


def as_findings(network: Network, evidence: EvidenceLike) -> list[Finding]:
    """The findings of any form of evidence. A value of None or NaN is no finding."""
    check_type("a network", network, Network)
    if evidence is None or isinstance(evidence, str):
        return list(parse_findings(network, evidence or ""))
    if hasattr(evidence, "items"):  # a row of a pandas frame, too
        pairs = ((name, value) for name, value in evidence.items() if not _is_missing(value))
        return [finding_of(network, name, value) for name, value in pairs]
    findings = list(evidence) if isinstance(evidence, Iterable) else [evidence]
    for each in findings:
        check_type("evidence that is neither text nor a mapping", each, Finding)
    return [each for each in findings if isinstance(each, Finding)]


def as_names(network: Network, typed: str | Iterable[str]) -> list[str]:
    """Variables' own names, from a list of names in any letter case, or from one text."""
    check_type("a network", network, Network)
    check_type("a list of variables", typed, Iterable)
    if isinstance(typed, str):
        return [typed] if typed in network else list(parse_names(network, typed))
    return [network.find(name).name for name in typed]


def finding_of(network: Network, name: str, value: Any) -> Finding:
    """The finding that a value stands for.

    That is a state, as text, number or truth; a set or list of states' names; or a likelihood, as
    a mapping of states to weights or as a list of weights.
    """
    variable = network.find(name)
    if type(value) is str:
        return Finding.of(variable, variable.state(value))
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    if isinstance(value, list | tuple) and not any(isinstance(each, str) for each in value):
        if len(value) != len(variable.states):
            raise InputError(
                f"{variable.name} needs a weight for each of {listing(variable.states)}"
            )
        value = dict(zip(variable.states, value, strict=True))
    if isinstance(value, Mapping):
        for weight in value.values():
            check_number(f"a likelihood of {variable.name}", weight, 0)
        return reading.soft_finding(
            variable, "likelihood", [(str(s), str(w)) for s, w in value.items()]
        )
    if isinstance(value, list | tuple | set | frozenset):
        return reading.set_finding(
            variable, "member", sorted(_state(variable, each) for each in value)
        )
    return Finding.of(variable, _state(variable, value))


def _state(variable: Variable, value: object) -> int:
    if isinstance(value, bool) and variable.true_state is not None:
        return variable.true_state if value else 1 - variable.true_state
    if isinstance(value, float) and value.is_integer():
        value = names.match(str(value), variable.states) or int(value)
    return variable.state(str(value))


def _is_missing(value: object) -> bool:
    return value is None or (value != value if isinstance(value, float) else repr(value) == "<NA>")


def listed_names(network: Network, texts: Iterable[str]) -> list[str]:
    """The variables of several lists, as a repeated option gives them."""
    return [name for text in texts for name in as_names(network, text)]
