"""Show an entry of the joint table, with its chain-rule product."""

import click

from bnet import LimitError, Question
from bnet.cli import options
from bnet.cli.invocation import Invocation
from bnet.cli.reports import joint as reports, query as query_reports
from bnet.inference.answering import MAX_ROWS
from bnet.inference.query import query
from bnet.questions.reading import parse_assignment
from bnet.text import amount


@click.command("joint", cls=options.QuestionCommand)
@click.argument("net")
@click.argument("assignment", required=False)
@options.answer
def command(run: Invocation, net: str, assignment: str | None) -> None:
    """Show the probability of an ASSIGNMENT as the chain rule's product, or the whole joint table.

    A bare name is its true state. Variables that the assignment leaves out are summed out.

    \b
    Examples:
      bnet joint rain "G, S, -L, K, -R"
      bnet joint rain "g, -r"
      bnet joint afternoon
    """
    network = run.load(net)
    network.check_no_decisions()
    network.check_discrete("joint")
    if assignment is None:
        if (rows := network.entries(network.variables)) > MAX_ROWS:
            raise LimitError(
                f"the joint table has {amount(rows)} rows, and the limit is {MAX_ROWS:,}; "
                "give an assignment, or ask bnet query for the table of a few variables"
            )
        answer = query(network, Question(tuple(network.variables)), engine=run.engine)
        run.emit(query_reports.report(network, answer))
    else:
        question = Question(events=parse_assignment(network, assignment))
        run.emit(reports.report(network, query(network, question, engine=run.engine)))
