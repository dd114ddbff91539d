"""Answer questions such as P(C | v,f,d)."""

import sys
from collections.abc import Iterator
from typing import Any

import click

from bnet import BnetError, Engine, ImpossibleError, InputError, LimitError, Network, Question
from bnet.cli import complain, options
from bnet.cli.invocation import Invocation, tell, tell_order
from bnet.cli.render import Report, Text
from bnet.cli.render.output import emit
from bnet.cli.render.progress import progress_bar
from bnet.cli.reports import query as reports
from bnet.inference.answers import AnyAnswer, Sampled, Value
from bnet.inference.methods import METHODS, choose_method, methods_of
from bnet.inference.query import query, query_all, without_decisions
from bnet.model.weighted import caveats
from bnet.questions.arguments import parse_query
from bnet.questions.files import read_questions

_TEXTBOOK = methods_of("textbook")
_SAMPLERS = methods_of("sampler")


@click.command("query", cls=options.QuestionCommand)
@click.argument("net")
@click.argument("texts", metavar="QUESTION...", nargs=-1)
@options.repeatable("--questions question_files", "FILE", "More, one a line.")
@options.findings
@options.choice(
    "--method",
    list(METHODS),
    f"Exact: auto (the default), {', '.join(_TEXTBOOK)}. "
    f"Approximate: loopy, {', '.join(_SAMPLERS)}.",
    default="auto",
    metavar="NAME",
)
@click.option("--steps", is_flag=True, help="Show the working. On its own it implies ve.")
@options.order("Variables to eliminate first (A,B,... or @FILE), or a heuristic. Implies ve.")
@options.whole("--samples", 1, "How many samples to draw.")
@options.option(
    "--precision",
    "ERROR",
    "Sample until every standard error is this small.",
    type=click.FloatRange(0, 1, min_open=True),
)
@options.seed
@options.answer
def command(
    run: Invocation,
    net: str,
    texts: tuple[str, ...],
    question_files: tuple[str, ...],
    method: str,
    steps: bool,
    samples: int | None,
    precision: float | None,
    seed: int | None,
) -> None:
    """Answer each QUESTION about the network NET.

    NET is a file, - for standard input, or a bundled network such as asia. A variable's name
    asks for its distribution; in lowercase it means that the variable is true.

    \b
    Examples:
      bnet query asia "C | v,f,d"              # C, given that V, F and D are true
      bnet query asia "* | D=yes"              # every marginal
      bnet query asia "C,T | d" "D | F, -v"    # a joint and a conditional table
      bnet query asia "c | r" --format value   # one number
      bnet query simpson "Y | do(X=yes)"       # an intervention
      bnet query asia "P(c | d) / P(c)"        # arithmetic; E[X | d] is a mean
      bnet query waste "D > 3.5 | C=-0.9"      # continuous variables
    """
    if not texts and not question_files:
        raise click.UsageError('name a network, then ask a question: bnet query asia "C | v,f,d"')
    try:
        sampling = (samples, precision, seed) != (None, None, None)
        method = choose_method(method, steps=steps, ordered=bool(run.order), sampling=sampling)
    except InputError as error:
        raise click.UsageError(str(error)) from None
    sources = [*map(run.text, question_files)]
    network = run.load(net)
    questions = [parse_query(network, text) for text in texts]
    for source in sources:
        questions += read_questions(network, source)
    questions = run.completed(network, questions)
    parts = [part for question in questions for part in question.parts]
    tell(caveats(network, (name for part in parts for name in part.asked)))
    tell_order(network)
    first, heuristic = run.elimination_order(network)
    if method in _SAMPLERS and seed is None:
        from bnet.inference.approximate.forward import fresh_seed

        seed = fresh_seed()  # one for all questions, to repeat the command

    def by_method(question: Question) -> AnyAnswer | BnetError:
        steering: dict[str, Any] = {"order": first, "heuristic": heuristic, "engine": run.engine}
        steering |= {"samples": samples, "precision": precision, "seed": seed, "steps": steps}
        try:
            with progress_bar("Sampling") as progress:
                return query(network, question, method=method, progress=progress, **steering)
        except (ImpossibleError, LimitError) as error:
            return error

    results: Iterator[AnyAnswer | BnetError] = map(by_method, questions)
    if method == "auto":
        results = query_all(network, questions, engine=run.engine)
    status = 0

    def each_report() -> Iterator[Report]:
        nonlocal status
        for question, result in zip(questions, results, strict=True):
            if not isinstance(result, BnetError):
                yield reports.with_provisos(_report(network, result, run.engine), result)
            elif len(questions) == 1:
                raise result
            else:
                status = max(status, complain(type(result)(f"{question}: {result}")))
                yield _unanswered(question, str(result))

    emit(each_report(), run.format)
    sys.exit(status)


def _report(network: Network, answer: AnyAnswer, engine: Engine) -> Report:
    """The reports on diagnostics and steps are imported only if they are needed."""
    if isinstance(answer, Value):
        from bnet.cli.reports import quantity

        worked = (each for each in answer.terms if each.steps or each.diagnostics)
        return quantity.report(answer, [_report(network, each, engine) for each in worked])
    if answer.steps or answer.diagnostics:  # the working is that of the network with policies
        network, _ = without_decisions(network, answer.question, engine)
    if isinstance(answer.diagnostics, Sampled):
        from bnet.cli.reports import sampling

        return sampling.report(network, answer, answer.diagnostics)
    if answer.steps or answer.diagnostics:
        from bnet.cli.reports import steps

        return steps.report(network, answer)
    return reports.report(network, answer)


def _unanswered(question: Question, why: str) -> Report:
    """Among several questions, one without an answer still has its line."""
    record = {"question": str(question), "error": why}
    return Report([Text((str(question), "bold"), " has no answer.")], record, [record], "undefined")
