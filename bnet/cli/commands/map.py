"""Find the most probable assignment, or the best few."""

import click

from bnet.cli import options
from bnet.cli.files import Files
from bnet.cli.render.output import emit
from bnet.cli.reports import map as reports
from bnet.inference.exact import Engine
from bnet.inference.map import most_probable
from bnet.model.network import Network
from bnet.model.question import Question


@click.command("map", cls=options.QuestionCommand)
@options.network_argument
@click.argument("text", metavar="[QUESTION]", default="*")
@options.top_option(1, "List the K most probable.", "K")
@options.question_options
def command(
    network: Network, question: Question, top: int, output_format: str, engine: Engine, files: Files
) -> None:
    """Find the most probable assignment of the variables that QUESTION asks for.

    With *, the default, that is every unobserved variable: the most probable explanation. With
    fewer, the rest are summed out. Probabilities are conditional on the findings.

    \b
    Examples:
      bnet map asia "* | v,f,d"           # the best explanation
      bnet map asia "* | v,f,d" --top 3   # and the next two
      bnet map asia "T,C,B | r,d"         # the best diagnosis, whatever the rest
    """
    found = most_probable(network, question, top=top, engine=engine)
    emit([reports.report(network, found, top)], output_format)
