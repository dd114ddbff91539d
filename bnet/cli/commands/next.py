"""Rank the variables to observe next."""

import click

from bnet.analysis.costs import read_costs
from bnet.analysis.information import observe_next
from bnet.cli import options
from bnet.cli.files import Files
from bnet.cli.render.output import emit
from bnet.cli.reports import next as reports
from bnet.inference.exact import Engine
from bnet.model.network import Network
from bnet.model.question import Question
from bnet.questions.reading import parse_names


@click.command("next", cls=options.QuestionCommand)
@options.network_argument
@click.argument("text", metavar="QUESTION")
@click.option("--among", metavar="VARIABLES", multiple=True, help="Consider only these.")
@click.option(
    "--cost", metavar="FILE", help="Lines such as 'R, 40', or JSON: rank by bits per cost."
)
@options.top_option(None, "How many. [default: 10 in a table, else all]")
@options.question_options
def command(
    network: Network,
    question: Question,
    among: tuple[str, ...],
    cost: str | None,
    top: int | None,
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
    names = [name for each in among for name in parse_names(network, each)] if among else None
    costs = None if cost is None else read_costs(network, files.input(cost), files.encoding)
    found = observe_next(network, question, among=names, costs=costs, engine=engine)
    emit([reports.report(network, found, top)], output_format)
