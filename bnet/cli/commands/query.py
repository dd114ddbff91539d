"""Answer questions such as P(C | v,f,d)."""

import sys
from collections.abc import Iterator
from typing import Any

import click

from bnet import BnetError, Engine, ImpossibleError, InputError, LimitError, Network, Question
from bnet.cli import complain, options
from bnet.cli.invocation import Invocation, tell, tell_order
from bnet.cli.render import Report, Text
from bnet.cli.render.output import emit, not_one_value
from bnet.cli.render.progress import progress_bar
from bnet.cli.reports import query as reports
from bnet.inference.answers import AnyAnswer, Sampled, Value
from bnet.inference.methods import METHODS, choose_method, methods_of
from bnet.inference.query import query, query_all, without_decisions
from bnet.model.dynamic import DynamicNetwork
from bnet.model.weighted import caveats
from bnet.questions.arguments import parse_query
from bnet.questions.files import arriving, read_questions

_TEXTBOOK = methods_of("textbook")
_SAMPLERS = methods_of("sampler")
_LIVE_FORMATS = "table", "json", "value"  # the others make one document of all answers


@click.command("query", cls=options.QuestionCommand)
@click.argument("net")
@click.argument("texts", metavar="QUESTION...", nargs=-1)
@options.repeatable(
    "--questions question_files",
    "FILE",
    "More, one a line. With -, each is answered as it arrives.",
)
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
    if method in _SAMPLERS and seed is None:
        from bnet.inference.approximate.forward import fresh_seed

        seed = fresh_seed()  # one for all questions, to repeat the command
    settings = {"method": method, "samples": samples, "precision": precision, "seed": seed}
    asker = _Asker(run, settings | {"steps": steps})
    if is_live := "-" in question_files and run.format in _LIVE_FORMATS:
        run.input("-")
    sources = [run.text(path) for path in question_files if not (is_live and path == "-")]
    written = run.load_as_written(net)
    tell_order(written)
    if texts or sources:
        network = run.unrolled(written)
        questions = [parse_query(network, text) for text in texts]
        questions += (each for source in sources for each in read_questions(network, source))
        emit(asker.reports(network, questions, len(questions) == 1 and not is_live), run.format)
    if is_live:
        _answer_lines(asker, written)
    sys.exit(asker.status)


class _Asker:
    """Answers questions by the method chosen, and keeps the highest exit code so far."""

    def __init__(self, run: Invocation, settings: dict[str, Any]) -> None:
        self.run, self.settings, self.status = run, settings, 0

    def reports(self, network: Network, asked: list[Question], alone: bool) -> Iterator[Report]:
        questions, engine = self.run.completed(network, asked), self.run.engine
        names = (name for each in questions for part in each.parts for name in part.asked)
        tell(caveats(network, names))
        results = query_all(network, questions, engine=engine)
        if self.settings["method"] != "auto":
            results = (self._by_method(network, question) for question in questions)
        for question, result in zip(questions, results, strict=True):
            if not isinstance(result, BnetError):
                yield reports.with_provisos(_report(network, result, engine), result)
            elif alone:
                raise result
            else:
                yield self.unanswered(str(question), result, str(question))

    def _by_method(self, network: Network, question: Question) -> AnyAnswer | BnetError:
        order, heuristic = self.run.elimination_order(network)
        steering: dict[str, Any] = {"order": order, "heuristic": heuristic, **self.settings}
        try:
            with progress_bar("Sampling") as progress:
                return query(
                    network, question, engine=self.run.engine, progress=progress, **steering
                )
        except (ImpossibleError, LimitError) as error:
            return error

    def unanswered(self, question: str, error: BnetError, place: str) -> Report:
        """Among several questions, one without an answer still has its line."""
        self.status = max(self.status, complain(type(error)(f"{place}: {error}")))
        record = {"question": question, "error": str(error)}
        return Report([Text((question, "bold"), " has no answer.")], record, [record], "undefined")


def _answer_lines(asker: _Asker, written: Network) -> None:
    """Answer the lines of standard input as they arrive; those that come together, as a batch."""
    run, is_dynamic, answered = asker.run, isinstance(written, DynamicNetwork), 0

    def parsed(network: Network, line: str) -> Question | InputError:
        try:
            return parse_query(network, line)
        except InputError as error:
            return error

    def each_report(lines: list[tuple[int, str]]) -> Iterator[Report]:
        network = run.unrolled(written, [line for _, line in lines])
        questions = [parsed(network, line) for _, line in lines]
        sound = [each for each in questions if isinstance(each, Question)]
        found = asker.reports(network, sound, False)
        for (number, line), question in zip(lines, questions, strict=True):
            report = question if isinstance(question, InputError) else next(found)
            if isinstance(report, Report) and run.format == "value" and report.value is None:
                report = not_one_value(report)
            yield (
                report
                if isinstance(report, Report)
                else asker.unanswered(line.strip(), report, f"<stdin>:{number}")
            )

    def as_they_come() -> Iterator[Report]:
        nonlocal answered
        for lines in filter(None, arriving(sys.stdin.buffer, run.encoding)):
            for some in ([line] for line in lines) if is_dynamic else [lines]:
                yield from each_report(some)
            answered += len(lines)
            sys.stdout.flush()

    emit(as_they_come(), run.format, live=True)
    if not answered:
        raise InputError("<stdin> holds no question; write one a line")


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
