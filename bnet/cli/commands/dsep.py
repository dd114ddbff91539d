"""Tell whether variables are d-separated, and why."""

import click

from bnet.cli import NO, options
from bnet.cli.files import Files, reading_options
from bnet.cli.render.output import emit
from bnet.cli.reports import dsep as reports
from bnet.errors import InputError
from bnet.questions.reading import parse_independence, parse_names


@click.command("dsep", cls=options.QuestionCommand)
@options.network_argument
@click.argument("words", metavar="[QUESTION]", nargs=-1)
@click.option("--given", metavar="VARIABLES", multiple=True, help="As after the bar.")
@click.option("--separator", is_flag=True, help="Find a smallest separating set; exit 1 if none.")
@click.option(
    "--expect",
    type=click.Choice(["separated", "connected"], case_sensitive=False),
    help="Exit 0 if it is as expected, and 1 if not.",
)
@options.format_option
@reading_options
def command(
    net: str,
    words: tuple[str, ...],
    given: tuple[str, ...],
    separator: bool,
    expect: str | None,
    output_format: str,
    files: Files,
) -> None:
    """Tell whether two sets of variables are d-separated: exit 0 if so, 1 if they are connected.

    With one variable, list all that it is separated from. With no question, list the network's
    local independences.

    \b
    Examples:
      bnet dsep burglary "R ; L | A"
      bnet dsep burglary T R --given L --expect connected
      bnet dsep asia "V ; D" --separator
      bnet dsep asia "T | A"
      bnet dsep rain
    """
    if separator and expect:
        raise click.UsageError("--separator and --expect both set the exit code; use one")
    network = files.load(net)
    observed = [name for text in given for name in parse_names(network, text)]
    question = parse_independence(network, " ".join(words), observed) if words else None
    if (separator or expect) and not (question and question.right):
        raise InputError("--separator and --expect need two sides, as in 'A ; B | F'")
    if question is None:
        if given:
            raise InputError("--given needs a question, as in 'A ; B'")
        report, holds = reports.local(network), True
    elif not question.right:
        report, holds = reports.separated_from(network, question), True
    elif separator:
        report = reports.separator(network, question)
        holds = report.record["separator"] is not None
    else:
        report = reports.verdict(network, question)
        holds = report.value == (expect or "separated")
    emit([report], output_format)
    click.get_current_context().exit(0 if holds else NO)
