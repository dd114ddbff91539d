"""Find the most probable assignment, or the best few."""

import click

from bnet.cli import options
from bnet.cli.invocation import Invocation
from bnet.cli.reports import map as reports
from bnet.inference.map import most_probable


@click.command("map", cls=options.QuestionCommand)
@click.argument("net")
@click.argument("text", metavar="[QUESTION]", default="*")
@options.whole("--top", 1, "List the K most probable.", default=1, metavar="K")
@options.findings
@options.answer
def command(run: Invocation, net: str, text: str, top: int) -> None:
    """Find the most probable assignment of the variables that QUESTION asks for.

    With *, the default, that is every unobserved variable: the most probable explanation. With
    fewer, the rest are summed out. Probabilities are conditional on the findings.

    \b
    Examples:
      bnet map asia "* | v,f,d"           # the best explanation
      bnet map asia "* | v,f,d" --top 3   # and the next two
      bnet map asia "T,C,B | r,d"         # the best diagnosis, whatever the rest
    """
    network, question = run.question(net, text)
    found = most_probable(network, question, top=top, engine=run.engine)
    run.emit(reports.report(network, found, top))
