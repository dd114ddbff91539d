"""Answer questions such as P(C | v,f,d)."""

from collections.abc import Callable, Iterator

import click

from bnet.cli import complain, options
from bnet.cli.files import Files, reading_options
from bnet.cli.render.blocks import Text
from bnet.cli.render.output import Report, emit
from bnet.cli.reports import answers
from bnet.errors import BnetError, ImpossibleError, LimitError
from bnet.inference.engine.exact import Engine
from bnet.inference.many import query_all
from bnet.network import Network
from bnet.questions.files import read_questions
from bnet.questions.model import Question
from bnet.questions.reading import parse_question

_TEXTBOOK = ["joint", "enumerate", "ve", "jtree", "polytree", "cutset"]
_SAMPLERS = ["forward", "rejection", "lw", "gibbs"]


@click.command("query", cls=options.QuestionCommand)
@options.network_argument
@click.argument("texts", metavar="QUESTION...", nargs=-1)
@click.option(
    "--questions", "question_files", metavar="FILE", multiple=True, help="More, one a line."
)
@options.findings_options
@click.option(
    "--method",
    type=click.Choice(["auto", *_TEXTBOOK, "loopy", *_SAMPLERS], case_sensitive=False),
    default="auto",
    metavar="NAME",
    help=f"Exact: auto (the default), {', '.join(_TEXTBOOK)}. "
    f"Approximate: loopy, {', '.join(_SAMPLERS)}.",
)
@click.option("--steps", is_flag=True, help="Show the working. On its own it implies ve.")
@click.option(
    "--order",
    metavar="ORDER",
    help="Variables to eliminate first (A,B,... or @FILE), or a heuristic. Implies ve.",
)
@click.option("--samples", type=click.IntRange(1), metavar="N", help="How many samples to draw.")
@click.option(
    "--precision",
    type=click.FloatRange(0, 1, min_open=True),
    metavar="ERROR",
    help="Sample until every standard error is this small.",
)
@options.seed_option
@options.format_option
@options.memory_option
@reading_options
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
    if method == "auto" and (steps or order):
        method = "ve"
    if method not in _SAMPLERS and (samples, precision, seed) != (None, None, None):
        raise click.UsageError(
            "--samples, --precision and --seed need a sampler, as in --method lw"
        )
    if order and method not in ("enumerate", "ve", "jtree"):
        raise click.UsageError("--order goes with --method ve, enumerate or jtree")
    network = files.load(net)
    questions = [parse_question(network, text) for text in texts]
    for path in question_files:
        questions += read_questions(network, files.input(path), files.encoding)
    if findings := options.findings(network, files, given, evidence):
        questions = [question.given(findings) for question in questions]
    if method == "auto":
        reporter = _exact_reporter(network, questions, engine)
    elif method in _SAMPLERS:
        from bnet.cli.reports import estimates

        reporter = estimates.reporter(
            network,
            method,
            samples=samples,
            precision=precision,
            seed=seed,
            steps=steps,
            engine=engine,
        )
    else:
        from bnet.cli.reports import working

        first, heuristic = options.elimination_order(network, files, order)
        reporter = working.reporter(
            network, method, order=first, heuristic=heuristic, steps=steps, engine=engine
        )
    _answer_all(questions, reporter, output_format)


def _exact_reporter(
    network: Network, questions: list[Question], engine: Engine
) -> Callable[[Question], Report]:
    """Reports for exactly these questions, in their order: they may be answered together."""
    results = query_all(network, questions, engine)

    def report(_: Question) -> Report:
        if isinstance(result := next(results), BnetError):
            raise result
        return answers.report(network, result)

    return report


def _answer_all(
    questions: list[Question], reporter: Callable[[Question], Report], output_format: str
) -> None:
    status = 0

    def reports() -> Iterator[Report]:
        nonlocal status
        for question in questions:
            try:
                yield reporter(question)
            except (ImpossibleError, LimitError) as error:
                if len(questions) == 1:
                    raise
                status = max(status, complain(type(error)(f"{question}: {error}")))
                yield _unanswered(question, str(error))

    emit(reports(), output_format)
    click.get_current_context().exit(status)


def _unanswered(question: Question, why: str) -> Report:
    """Among several questions, one without an answer still has its line."""
    record = {"question": str(question), "error": why}
    return Report([Text((str(question), "bold"), " has no answer.")], record, [record], "undefined")
