"""Weigh each finding's part in an answer."""

import click

from bnet.analysis.explanation import explain
from bnet.cli import options
from bnet.cli.invocation import Invocation, tell
from bnet.cli.reports import explain as reports
from bnet.model.weighted import caveats


@click.command("explain", cls=options.QuestionCommand)
@click.argument("net")
@click.argument("text", metavar="QUESTION")
@options.findings
@options.answer
def command(run: Invocation, net: str, text: str) -> None:
    """Show the way from prior to posterior: the answer without each finding and with it alone,
    its weight of evidence in bits, and whether the findings conflict.

    QUESTION asks about one event. A variable stands for its true state, or else its likeliest.

    \b
    Examples:
      bnet explain asia "C | v,f,d"
      bnet explain asia "t | r,-d,-f" --format json
      bnet explain asia "C | v,f,d" --format value   # the weightiest finding
    """
    network, question = run.question(net, text)
    tell(caveats(network, network.variables))
    found = explain(network, question, engine=run.engine)
    run.emit(reports.report(network, question, found))
