"""Rank the variables to observe next."""

import click

from bnet.analysis.costs import read_costs
from bnet.analysis.information import observe_next
from bnet.cli import options
from bnet.cli.invocation import Invocation, tell
from bnet.cli.reports import next as reports
from bnet.model.weighted import caveats
from bnet.questions.arguments import listed_names


@click.command("next", cls=options.QuestionCommand)
@click.argument("net")
@click.argument("text", metavar="QUESTION")
@options.repeatable("--among", "VARIABLES", "Consider only these.")
@options.option("--cost", "FILE", "Lines such as 'R, 40', or JSON: rank by bits per cost.")
@options.whole("--top", 1, "How many. [default: 10 in a table, else all]")
@options.findings
@options.answer
def command(
    run: Invocation, net: str, text: str, among: tuple[str, ...], cost: str | None, top: int | None
) -> None:
    """Rank the unobserved variables by what they are expected to tell about the target of
    QUESTION, in bits, and show what each outcome would do to the answer.

    \b
    Examples:
      bnet next asia "C | v,f"
      bnet next asia "C | v,f" --among R,D --format value   # the best one
      bnet next asia "C | v,f" --cost costs.csv
    """
    network, question = run.question(net, text)
    tell(caveats(network, network.variables))
    names = listed_names(network, among) if among else None
    costs = None if cost is None else read_costs(network, run.input(cost), run.encoding)
    found = observe_next(network, question, among=names, costs=costs, engine=run.engine)
    run.emit(reports.report(network, found, top))
