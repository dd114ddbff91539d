"""Building the answer to any question from a method's joint distributions and marginals."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bnet.errors import ImpossibleError, LimitError
from bnet.factors.factor import Factor
from bnet.factors.indexing import Array
from bnet.inference.answers import AnyAnswer, Marginals, Row, from_log, from_rows
from bnet.inference.exact import Engine, Method, log_marginal
from bnet.inference.findings import enter_evidence
from bnet.model.evidence import Evidence, with_findings
from bnet.model.network import Network
from bnet.model.question import Finding, Question
from bnet.questions.arguments import as_findings
from bnet.text import amount

MAX_ROWS = 600_000


def answer(network: Network, question: Question, method: Method, engine: Engine) -> AnyAnswer:
    """Answer a question by a method. The `engine` fits beliefs and names conflicts."""
    with enter_evidence(network, question.findings, engine, question.controlled) as entered:
        return Answering(*entered, question, method, engine).answer(targets_of(network, question))


def configurations(network: Network, question: Question) -> list[dict[str, str]]:
    """Every setting of the variables after the bar."""
    names = question.conditions
    return [dict(zip(names, states, strict=True)) for states in network.settings(names)]


def targets_of(network: Network, question: Question) -> list[str]:
    """The variables asked for; for `*`, all that are neither observed nor utilities."""
    if not question.everything:
        return list(question.targets)
    others = question.observed.union(network.utilities)
    return [name for name in network.variables if name not in others]


def by_state(network: Network, marginals: Mapping[str, Array]) -> dict[str, dict[str, float]]:
    return {
        name: dict(zip(network[name].states, marginal.tolist(), strict=True))
        for name, marginal in marginals.items()
    }


@dataclass
class Answering:
    network: Network
    evidence: Evidence
    question: Question
    method: Method
    engine: Engine

    def answer(self, targets: Sequence[str]) -> AnyAnswer:
        network, question, name = self.network, self.question, self.method.name
        if question.asks_marginals:
            marginals = self.method.marginals(network, targets, self.evidence)
            return Marginals(question, name, by_state(network, marginals))
        rows = self._marginal_rows(targets) if question.everything else list(self._table_rows())
        return from_rows(network, question, name, rows)

    def _table_rows(self) -> Iterator[Row]:
        """P(targets, events | conditions, findings), as the ratio of two joint tables."""
        network, question = self.network, self.question
        # A variable with one state needs no axis, and NumPy has only 64 to give.
        conditions, targets = (
            tuple(name for name in names if network.sizes[name] > 1)
            for names in (question.conditions, question.targets)
        )
        scope = conditions + targets
        check_rows(network.entries(scope))
        above = self.method.joint(network, scope, with_findings(self.evidence, question.events))
        if not question.events:
            below = above.marginal(conditions)
        elif conditions or self.evidence:
            below = self.method.joint(network, conditions, self.evidence)
        else:
            below = Factor((), np.ones(()))
        if below.log_total == -np.inf:
            raise ImpossibleError
        ratios = np.minimum((above / below).logs, 0.0).reshape(below.logs.size, -1).tolist()
        stated = stated_by(network, question.events, question.targets)
        for given, logs, total in zip(
            configurations(network, question), ratios, below.logs.flat, strict=True
        ):
            for states, ln in zip(network.settings(question.targets), logs, strict=True):
                assignment = dict(zip(question.targets, states, strict=True))
                if question.events and ln > -1e-9:
                    ln = 0.0 if self._certain(given, assignment) else min(ln, -1e-16)
                value = from_log(ln) if total > -np.inf else (None, None)
                yield Row(assignment | stated, given, *value)

    def _certain(self, given: Mapping[str, str], assignment: Mapping[str, str]) -> bool:
        """Whether a probability near 1 is exactly 1. A ratio of two rounded sums cannot tell."""
        claims = with_findings({}, [*self.question.events, *as_findings(self.network, assignment)])
        evidence = with_findings(self.evidence, as_findings(self.network, given))
        try:
            marginals = self.engine.marginals(self.network, list(claims), evidence)
        except LimitError:  # an approximate method got this far, and cannot claim certainty
            return False
        return not any(marginals[name][claim == 0].any() for name, claim in claims.items())

    def _marginal_rows(self, targets: Sequence[str]) -> list[Row]:
        """Every marginal, once for each setting of the conditions."""
        network = self.network
        states = sum(network.sizes[name] for name in targets)
        check_rows(network.entries(self.question.conditions) * max(states, 1))
        rows: list[Row] = []
        possible = False
        for given in configurations(network, self.question):
            evidence = with_findings(self.evidence, as_findings(self.network, given))
            try:
                marginals = self.method.marginals(network, targets, evidence)
            except ImpossibleError:
                rows += [Row({n: s}, given, None, None) for n in targets for s in network[n].states]
                continue
            possible = True
            for name, marginal in marginals.items():
                logs = log_marginal(self.method, network, name, marginal, evidence)
                figures = zip(network[name].states, marginal.tolist(), logs.tolist(), strict=True)
                rows += [Row({name: s}, given, p, from_log(ln)[1]) for s, p, ln in figures]
        if not possible:
            raise ImpossibleError
        return rows


def check_rows(rows: int) -> None:
    if rows > MAX_ROWS:
        raise LimitError(
            f"that table has {amount(rows)} rows, and the limit is {MAX_ROWS:,}; "
            "ask for fewer variables, or for '*' to get each one's marginal"
        )


def stated_by(
    network: Network, events: Iterable[Finding], targets: Iterable[str]
) -> dict[str, str]:
    """The state, or the set of states, in which the events put each variable."""
    stated = {}
    for name, weights in with_findings({}, events).items():
        if name not in targets:
            states = [network[name].states[index] for index in weights.nonzero()[0]]
            stated[name] = states[0] if len(states) == 1 else f"{{{', '.join(states)}}}"
    return stated
