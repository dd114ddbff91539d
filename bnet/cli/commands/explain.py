"""Weigh each finding's part in an answer."""

import click

from bnet.analysis.explanation import explain
from bnet.cli import options
from bnet.cli.files import Files
from bnet.cli.render.output import emit
from bnet.cli.reports import explain as reports
from bnet.inference.exact import Engine
from bnet.model.network import Network
from bnet.model.question import Question


@click.command("explain", cls=options.QuestionCommand)
@options.network_argument
@click.argument("text", metavar="QUESTION")
@options.question_options
def command(
    network: Network, question: Question, output_format: str, engine: Engine, files: Files
) -> None:
    """Show the way from prior to posterior: the answer without each finding and with it alone,
    its weight of evidence in bits, and whether the findings conflict.

    QUESTION asks about one event. A variable stands for its true state, or else its likeliest.

    \b
    Examples:
      bnet explain asia "C | v,f,d"
      bnet explain asia "t | r,-d,-f" --format json
      bnet explain asia "C | v,f,d" --format value   # the weightiest finding
    """
    found = explain(network, question, engine=engine)
    emit([reports.report(network, question, found)], output_format)
