"""Rank the variables to observe next."""

import click

from bnet.analysis.costs import read_costs
from bnet.analysis.information import observe_next
from bnet.cli import options
from bnet.cli.files import Files, reading_options
from bnet.cli.render.output import emit
from bnet.cli.reports import advice
from bnet.inference.engine.exact import Engine
from bnet.questions.reading import parse_names


@click.command("next", cls=options.QuestionCommand)
@options.network_argument
@click.argument("text", metavar="QUESTION")
@click.option("--among", metavar="VARIABLES", multiple=True, help="Consider only these.")
@click.option(
    "--cost", metavar="FILE", help="Lines such as 'R, 40', or JSON: rank by bits per cost."
)
@click.option(
    "--top",
    type=click.IntRange(1),
    metavar="N",
    help="How many. [default: 10 in a table, else all]",
)
@options.findings_options
@options.format_option
@options.memory_option
@reading_options
def command(
    net: str,
    text: str,
    among: tuple[str, ...],
    cost: str | None,
    top: int | None,
    given: tuple[str, ...],
    evidence: tuple[str, ...],
    output_format: str,
    engine: Engine,
    files: Files,
) -> None:
    """Rank the unobserved variables by what they are expected to tell about the target of
    QUESTION, in bits, and show what each outcome would do to the answer.

    \b
    Examples:
      bnet next asia "C | v,f"
      bnet next asia "C | v,f" --among R,D --format value   # the best one
      bnet next asia "C | v,f" --cost costs.csv
    """
    network = files.load(net)
    question = options.question(network, files, text, given, evidence)
    names = [name for each in among for name in parse_names(network, each)] if among else None
    costs = None if cost is None else read_costs(network, files.input(cost), files.encoding)
    found = observe_next(network, question, among=names, costs=costs, engine=engine)
    emit([advice.report(network, found, top)], output_format)
