"""The way in: one question by any method, or many on one shared plan."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np

from bnet.budget import Progress
from bnet.engine import cost
from bnet.errors import BnetError, LimitError, check_type
from bnet.factors.indexing import Array
from bnet.inference.answering import answer, by_state, targets_of
from bnet.inference.answers import AnyAnswer, Marginals, Probability, from_log
from bnet.inference.exact import Engine, as_engine
from bnet.inference.methods import METHODS, choose_method
from bnet.model.dynamic import DynamicNetwork, reaching
from bnet.model.network import Network
from bnet.model.question import Finding, Quantity, Question
from bnet.questions.arguments import EvidenceLike, as_findings, as_names, as_query

_FEWEST, _MOST = 12, 2000  # questions in a batch


def query(
    network: Network,
    question: str | Question,
    evidence: EvidenceLike = None,
    *,
    method: str = "auto",
    steps: bool = False,
    order: str | Sequence[str] = (),
    heuristic: str | None = None,
    samples: int | None = None,
    precision: float | None = None,
    seed: int | None = None,
    engine: Engine | None = None,
    progress: Progress | None = None,
) -> AnyAnswer:
    """Answer a question, such as "C | v,f,d". It is exact unless `method` names an approximation.

    It may be a mean or arithmetic, as in "E[Loss | d]" or "P(c | d) / P(c)".
    `steps` keeps the working. `order` and `heuristic` steer ve, enumerate and jtree, as in `work`.
    `samples`, `precision`, `seed` and `progress` are for the samplers, as in `estimate`.
    Open decisions follow their best policies, and the answer's `following` names those that matter.
    """
    network, evidence = _reaching(network, [question], evidence)
    question, engine = as_query(network, question, evidence), as_engine(engine)
    ask = partial(query, method=method, steps=steps, engine=engine, progress=progress)
    ask = partial(ask, heuristic=heuristic, samples=samples, precision=precision, seed=seed)
    if isinstance(question, Quantity):
        return _whole(network, question, [ask(network, x, order=order) for x in question.parts])
    if network.decisions:
        plain, following = without_decisions(network, question, engine)
        order = [name for name in as_names(network, order) if name in plain]
        return replace(ask(plain, question, order=order), following=following)
    sampling = (samples, precision, seed) != (None, None, None)
    method = choose_method(method, steps=steps, ordered=bool(order or heuristic), sampling=sampling)
    if method != "auto":
        network.check_discrete(METHODS[method].title)
    match METHODS[method].family:  # each family is imported only if it is used
        case "engine":
            return _alone(network, question, engine)
        case "textbook":
            from bnet.inference.textbook.method import work

            return work(
                network,
                question,
                method,
                order=order,
                heuristic=heuristic,
                steps=steps,
                engine=engine,
            ).answer
        case "loopy":
            from bnet.inference.approximate.loopy import loopy

            return loopy(network, question, steps=steps, engine=engine)
    from bnet.inference.approximate.estimate import estimate

    return estimate(
        network,
        question,
        method=method,
        samples=samples,
        precision=precision,
        seed=seed,
        steps=steps,
        engine=engine,
        progress=progress,
    )


def without_decisions(
    network: Network, question: Question, engine: Engine
) -> tuple[Network, list[str]]:
    """The network that answers a question, and the decisions that follow a policy in it."""
    if not network.decisions:
        return network, []
    from bnet.inference.decisions.solve import settled

    return settled(network, question, engine)


def query_all(
    network: Network,
    questions: Iterable[str | Question],
    evidence: EvidenceLike = None,
    *,
    engine: Engine | None = None,
) -> Iterator[AnyAnswer | BnetError]:
    """Yield the exact answer to each question, or the error that says why it has none.

    Questions share one plan, as a batch, where that is cheaper.
    """
    check_type("a list of questions", questions, Iterable)
    questions = [questions] if isinstance(questions, str) else questions
    questions = [*questions] if isinstance(network, DynamicNetwork) else questions
    network, evidence = _reaching(network, questions, evidence)
    return _answers(network, iter(questions), as_findings(network, evidence), as_engine(engine))


def _reaching(
    network: Network, questions: Iterable[str | Question], evidence: EvidenceLike
) -> tuple[Network, EvidenceLike]:
    """A dynamic network unrolled as far as the questions and the evidence reach."""
    if not isinstance(network, DynamicNetwork):
        return network, evidence
    evidence = [*evidence] if isinstance(evidence, Iterator) else evidence
    names = evidence.keys() if evidence is not None and hasattr(evidence, "keys") else [evidence]
    return reaching(network, map(str, [*questions, *names])), evidence


def _answers(
    network: Network, waiting: Iterator[str | Question], findings: list[Finding], engine: Engine
) -> Iterator[AnyAnswer | BnetError]:
    while some := [as_query(network, each, findings) for each in islice(waiting, _MOST)]:
        plain = [part for question in some for part in question.parts if _is_plain(part)]
        together = dict(zip(map(id, plain), _together(network, plain, engine), strict=False))
        for question in some:
            try:
                found = (together.get(id(x)) or _alone(network, x, engine) for x in question.parts)
                yield _whole(network, question, [*found])
            except BnetError as error:
                yield error


def _alone(network: Network, question: Question, engine: Engine) -> AnyAnswer:
    if network.decisions:
        return query(network, question, engine=engine)
    if network.continuous:
        from bnet.inference.continuous import answering

        return answering.answer(network, question, engine)
    return answer(network, question, engine, engine)


def _whole(network: Network, question: Question, answers: list[AnyAnswer]) -> AnyAnswer:
    """A question's answer, from those to its parts."""
    if not isinstance(question, Quantity):
        return answers[0]
    from bnet.inference.quantities import combined

    return combined(network, question, answers)


def _is_plain(question: Question) -> bool:
    """Whether it asks for marginals or for one event, and only rules states out."""
    return (
        len(question.targets) + bool(question.events) + question.everything == 1
        and not question.conditions
        and all(finding.kind == "is" for finding in question.findings)
    )


def _together(
    network: Network, questions: list[Question], engine: Engine
) -> list[AnyAnswer | None]:
    """Answers from one batch, with None for a question that needs a closer look on its own."""
    if len(questions) < _FEWEST or network.decisions or network.continuous:
        return []
    targets = [targets_of(network, question) for question in questions]
    # An event takes two cases: its findings, and its findings together with the event.
    cases = [question.findings for question in questions]
    cases += [question.findings + question.events for question in questions if question.events]
    observed = list(dict.fromkeys(finding.variable for case in cases for finding in case))
    wanted = list(dict.fromkeys(name for names in targets for name in names))
    sample = [[*targets[i], *(each.variable for each in cases[i])] for i in range(_FEWEST)]
    ancestors = sum(len(network.dag.ancestors(names)) + 5 for names in sample) / _FEWEST
    from bnet.inference.batch import Batch

    batch = Batch(network, wanted, observed, engine.budget, expected_cases=1)
    if not cost.cheaper_together(batch.plan.seconds(len(cases)), len(cases) * ancestors):
        return []
    try:
        marginals, log_evidence = batch.solve(_likelihoods(network, cases), len(cases))
    except LimitError:
        return []
    logs = log_evidence.tolist()
    with_events = iter(logs[len(questions) :])
    answers: list[AnyAnswer | None] = []
    for case, (question, names) in enumerate(zip(questions, targets, strict=True)):
        log = next(with_events) - logs[case] if question.events else -1.0
        if logs[case] == -np.inf or log > -1e-9:  # impossible, or perhaps certain
            answers.append(None)
        elif question.events:
            answers.append(Probability(question, engine.name, *from_log(log)))
        else:
            found = by_state(network, {name: marginals[name][:, case] for name in names})
            answers.append(Marginals(question, engine.name, found))
    return answers


def _likelihoods(network: Network, cases: list[tuple[Finding, ...]]) -> dict[str, Array]:
    """[state, case] for each variable that has a finding in any case."""
    holding: dict[tuple[str, tuple[float, ...]], list[int]] = {}
    for number, case in enumerate(cases):
        for finding in case:
            holding.setdefault((finding.variable, finding.weights), []).append(number)
    likelihoods: dict[str, Array] = {}
    for (name, weights), numbers in holding.items():
        if name not in likelihoods:
            likelihoods[name] = np.ones((network.sizes[name], len(cases)))
        likelihoods[name][:, numbers] *= np.array(weights)[:, None]
    return likelihoods
