"""The answer to a question that asks about continuous variables."""

from dataclasses import replace

from bnet.errors import ImpossibleError, InputError
from bnet.inference.answering import Answering, by_state, check_rows, configurations, targets_of
from bnet.inference.answers import AnyAnswer, Density, Marginals
from bnet.inference.continuous.integration import Integrated
from bnet.inference.exact import Engine
from bnet.inference.findings import enter_evidence
from bnet.model.evidence import Evidence, with_findings
from bnet.model.network import Network
from bnet.model.question import Question
from bnet.questions.arguments import as_findings


def answer(network: Network, question: Question, engine: Engine) -> AnyAnswer:
    with enter_evidence(network, question.findings, engine, question.controlled) as (
        left,
        evidence,
    ):
        assert isinstance(left, Integrated)
        return _answer(left, evidence, question, engine)


def _answer(
    network: Integrated, evidence: Evidence, question: Question, engine: Engine
) -> AnyAnswer:
    """Beside a continuous target, each target has its own distribution: there is no joint table."""
    targets = targets_of(network.whole, question)
    discrete = tuple(name for name in targets if name in network.variables)
    plain = replace(question, targets=discrete, everything=False)
    if len(discrete) == len(targets):
        events = [each for each in question.events if each.interval]
        changed: Network = network
        if events:
            changed, event = network.with_event(events)
            plain = replace(plain, events=(*(x for x in plain.events if not x.interval), event))
        plain = replace(plain, everything=question.everything)
        found = Answering(changed, evidence, plain, engine, engine).answer(discrete)
    elif question.events:
        raise InputError(f"{question} has a density and an event; ask for each on its own")
    elif question.conditions:
        rows = Answering(network, evidence, replace(plain, everything=True), engine, engine)
        found = replace(rows.answer(discrete), densities=_densities(network, evidence, question))
    else:
        marginals, mixtures = network.posteriors(targets, evidence)
        densities = [Density(name, {}, mixture) for name, mixture in mixtures.items()]
        found = Marginals(question, engine.name, by_state(network, marginals), densities=densities)
    return replace(found, question=question, on_atoms=network.on_atoms)


def _densities(network: Integrated, evidence: Evidence, question: Question) -> list[Density]:
    """For each setting of the variables after the bar."""
    names = [name for name in targets_of(network.whole, question) if name not in network]
    check_rows(network.entries(question.conditions) * len(names))
    found = []
    for given in configurations(network, question):
        try:
            own = with_findings(evidence, as_findings(network, given))
            found += [Density(n, given, x) for n, x in network.posteriors(names, own)[1].items()]
        except ImpossibleError:
            found += [Density(name, given, None) for name in names]
    return found
