"""Answering any question with any exact method."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from bnet.errors import ImpossibleError, LimitError
from bnet.factor import Array, Factor, log
from bnet.inference.answer import Answer, Row, from_log
from bnet.inference.engine.exact import Engine
from bnet.inference.evidence import entered, weigh
from bnet.inference.method import Evidence, Method
from bnet.network import Network
from bnet.questions.files import finding_of
from bnet.questions.model import Finding, Question
from bnet.questions.reading import parse_question
from bnet.text import amount

MAX_ROWS = 600_000


def query(
    network: Network,
    question: str | Question,
    evidence: Mapping[str, object] | None = None,
    *,
    method: Method | str = "auto",
    engine: Engine | None = None,
) -> Answer:
    """Answer a question exactly. `evidence` adds findings, as a state for each variable.

    `method` may name a textbook method. The `engine`, with its budget, does all other work.
    """
    question, engine = asked(network, question, evidence), engine or Engine()
    if method == "auto":
        method = engine
    elif isinstance(method, str):
        from bnet.inference.textbook import work  # which is built on this function

        return work(network, question, method, steps=False, engine=engine).answer
    with entered(network, question.findings, engine, question.controlled) as (changed, weights):
        return _Asking(changed, question, weights, method, engine).answer()


def asked(
    network: Network, question: str | Question, evidence: Mapping[str, object] | None = None
) -> Question:
    """The question that a library function was given, in whichever form."""
    if isinstance(question, str):
        question = parse_question(network, question)
    if evidence:
        return question.given(findings_of(network, evidence))
    return question


def findings_of(network: Network, setting: Mapping[str, object]) -> list[Finding]:
    return [finding_of(network, name, state) for name, state in setting.items()]


def asks_marginals(question: Question) -> bool:
    """Whether the answer is `marginals`, and neither a table of rows nor one number."""
    single = len(question.targets) == 1 and not question.events
    return (question.everything or single) and not question.conditions


def givens(network: Network, question: Question) -> list[dict[str, str]]:
    """Every setting of the variables after the bar."""
    names = question.conditions
    return [dict(zip(names, states, strict=True)) for states in network.settings(names)]


def targets_of(network: Network, question: Question) -> list[str]:
    """The variables asked for; for `*`, all that are not observed."""
    if not question.everything:
        return list(question.targets)
    observed = question.observed
    return [name for name in network.variables if name not in observed]


def by_state(network: Network, marginals: Mapping[str, Array]) -> dict[str, dict[str, float]]:
    return {
        name: dict(zip(network[name].states, marginal.tolist(), strict=True))
        for name, marginal in marginals.items()
    }


@dataclass
class _Asking:
    network: Network
    question: Question
    evidence: Evidence
    method: Method
    engine: Engine

    def answer(self) -> Answer:
        network, question, name = self.network, self.question, self.method.name
        targets = targets_of(network, question)
        if asks_marginals(question):
            marginals = self.method.marginals(network, targets, self.evidence)
            return Answer(question, name, by_state(network, marginals))
        rows = self._marginal_rows(targets) if question.everything else list(self._table_rows())
        if targets or question.conditions:
            return Answer(question, name, rows=rows)
        return Answer(question, name, probability=rows[0].probability, log10=rows[0].log10)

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
        above = self.method.joint(network, scope, weigh(self.evidence, question.events))
        if not question.events:
            below = above.marginal(conditions)
        elif conditions or self.evidence:
            below = self.method.joint(network, conditions, self.evidence)
        else:
            below = Factor.of((), 1.0)
        if below.log_total == -np.inf:
            raise ImpossibleError
        ratios = np.minimum((above / below).logs, 0.0).reshape(below.logs.size, -1).tolist()
        stated = stated_by(network, question.events, question.targets)
        for given, logs, total in zip(
            givens(network, question), ratios, below.logs.flat, strict=True
        ):
            for states, ln in zip(network.settings(question.targets), logs, strict=True):
                assignment = dict(zip(question.targets, states, strict=True))
                if question.events and ln > -1e-9:
                    ln = 0.0 if self._certain(given, assignment) else min(ln, -1e-16)
                value = from_log(ln) if total > -np.inf else (None, None)
                yield Row(assignment | stated, given, *value)

    def _certain(self, given: Mapping[str, str], assignment: Mapping[str, str]) -> bool:
        """Whether a probability near 1 is exactly 1. A ratio of two rounded sums cannot tell."""
        claims = weigh({}, [*self.question.events, *findings_of(self.network, assignment)])
        evidence = weigh(self.evidence, findings_of(self.network, given))
        try:
            marginals = self.engine.marginals(self.network, list(claims), evidence)
        except LimitError:  # an approximate method got this far, and cannot claim certainty
            return False
        return not any(marginals[name][claim == 0].any() for name, claim in claims.items())

    def _marginal_rows(self, targets: list[str]) -> list[Row]:
        """Every marginal, once for each setting of the conditions."""
        network = self.network
        states = sum(network.sizes[name] for name in targets)
        check_rows(network.entries(self.question.conditions) * max(states, 1))
        rows: list[Row] = []
        possible = False
        for given in givens(network, self.question):
            evidence = weigh(self.evidence, findings_of(self.network, given))
            try:
                marginals = self.method.marginals(network, targets, evidence)
            except ImpossibleError:
                rows += [Row({n: s}, given, None, None) for n in targets for s in network[n].states]
                continue
            possible = True
            for name, marginal in marginals.items():
                logs = log(marginal)
                if ((marginal > 0) & (marginal < 1e-300)).any():  # a float has lost its digits
                    logs = self.method.joint(network, [name], evidence).normalised().logs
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
    for name, weights in weigh({}, events).items():
        if name not in targets:
            states = [network[name].states[index] for index in weights.nonzero()[0]]
            stated[name] = states[0] if len(states) == 1 else f"{{{', '.join(states)}}}"
    return stated
