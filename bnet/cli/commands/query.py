"""Answer questions such as P(C | v,f,d)."""

from collections.abc import Iterator
from typing import Any

import click

from bnet.cli import complain, options
from bnet.cli.files import Files
from bnet.cli.render.blocks import Text
from bnet.cli.render.output import Report, emit
from bnet.cli.render.progress import progress_bar
from bnet.cli.reports import query as reports
from bnet.errors import BnetError, ImpossibleError, InputError, LimitError
from bnet.inference.answers import AnyAnswer, Sampled
from bnet.inference.exact import Engine
from bnet.inference.methods import METHODS, choose_method, methods_of
from bnet.inference.query import query, query_all
from bnet.model.network import Network
from bnet.model.question import Question
from bnet.questions.files import read_questions
from bnet.questions.reading import parse_question

_TEXTBOOK = methods_of("textbook")
_SAMPLERS = methods_of("sampler")


@click.command("query", cls=options.QuestionCommand)
@options.network_argument
@click.argument("texts", metavar="QUESTION...", nargs=-1)
@click.option(
    "--questions", "question_files", metavar="FILE", multiple=True, help="More, one a line."
)
@options.findings_options
@click.option(
    "--method",
    type=click.Choice(list(METHODS), case_sensitive=False),
    default="auto",
    metavar="NAME",
    help=f"Exact: auto (the default), {', '.join(_TEXTBOOK)}. "
    f"Approximate: loopy, {', '.join(_SAMPLERS)}.",
)
@click.option("--steps", is_flag=True, help="Show the working. On its own it implies ve.")
@options.order_option(
    "Variables to eliminate first (A,B,... or @FILE), or a heuristic. Implies ve.",
)
@click.option("--samples", type=click.IntRange(1), metavar="N", help="How many samples to draw.")
@click.option(
    "--precision",
    type=click.FloatRange(0, 1, min_open=True),
    metavar="ERROR",
    help="Sample until every standard error is this small.",
)
@options.seed_option
@options.answer_options
def command(
    net: str,
    texts: tuple[str, ...],
    question_files: tuple[str, ...],
    given: tuple[str, ...],
    evidence: tuple[str, ...],
    method: str,
    steps: bool,
    order: str | None,
    samples: int | None,
    precision: float | None,
    seed: int | None,
    output_format: str,
    engine: Engine,
    files: Files,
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
    """
    if not texts and not question_files:
        raise click.UsageError('name a network, then ask a question: bnet query asia "C | v,f,d"')
    try:
        sampling = (samples, precision, seed) != (None, None, None)
        method = choose_method(method, steps=steps, ordered=bool(order), sampling=sampling)
    except InputError as error:
        raise click.UsageError(str(error)) from None
    network = files.load(net)
    questions = [parse_question(network, text) for text in texts]
    for path in question_files:
        questions += read_questions(network, files.input(path), files.encoding)
    findings = options.findings(network, files, given, evidence)
    questions = [question.given(findings) for question in questions] if findings else questions
    first, heuristic = options.elimination_order(network, files, order)
    if method in _SAMPLERS and seed is None:
        from bnet.inference.approximate.forward import fresh_seed

        seed = fresh_seed()  # one for all questions, to repeat the command

    def by_method(question: Question) -> AnyAnswer | BnetError:
        steering: dict[str, Any] = {"order": first, "heuristic": heuristic, "engine": engine}
        steering |= {"samples": samples, "precision": precision, "seed": seed, "steps": steps}
        try:
            with progress_bar("Sampling") as progress:
                return query(network, question, method=method, progress=progress, **steering)
        except (ImpossibleError, LimitError) as error:
            return error

    together = method == "auto"
    results = (
        query_all(network, questions, engine=engine) if together else map(by_method, questions)
    )
    status = 0

    def each_report() -> Iterator[Report]:
        nonlocal status
        for question, result in zip(questions, results, strict=True):
            if not isinstance(result, BnetError):
                yield _report(network, result)
            elif len(questions) == 1:
                raise result
            else:
                status = max(status, complain(type(result)(f"{question}: {result}")))
                yield _unanswered(question, str(result))

    emit(each_report(), output_format)
    click.get_current_context().exit(status)


def _report(network: Network, answer: AnyAnswer) -> Report:
    """The reports on diagnostics and steps are imported only if they are needed."""
    if isinstance(answer.diagnostics, Sampled):
        from bnet.cli.reports import estimates

        return estimates.report(network, answer, answer.diagnostics)
    if answer.steps or answer.diagnostics:
        from bnet.cli.reports import steps

        return steps.report(network, answer)
    return reports.report(network, answer)


def _unanswered(question: Question, why: str) -> Report:
    """Among several questions, one without an answer still has its line."""
    record = {"question": str(question), "error": why}
    return Report([Text((str(question), "bold"), " has no answer.")], record, [record], "undefined")
