"""Show an entry of the joint table, with its chain-rule product."""

import click

from bnet.cli import options
from bnet.cli.files import Files
from bnet.cli.render.output import emit
from bnet.cli.reports import joint as reports
from bnet.cli.reports import query as query_reports
from bnet.errors import LimitError
from bnet.inference.answering import MAX_ROWS
from bnet.inference.exact import Engine
from bnet.inference.query import query
from bnet.model.question import Question
from bnet.questions.reading import parse_assignment
from bnet.text import amount


@click.command("joint", cls=options.QuestionCommand)
@options.network_argument
@click.argument("assignment", required=False)
@options.answer_options
def command(
    net: str, assignment: str | None, output_format: str, engine: Engine, files: Files
) -> None:
    """Show the probability of an ASSIGNMENT as the chain rule's product, or the whole joint table.

    A bare name is its true state. Variables that the assignment leaves out are summed out.

    \b
    Examples:
      bnet joint rain "G, S, -L, K, -R"
      bnet joint rain "g, -r"
      bnet joint afternoon
    """
    network = files.load(net)
    if assignment is None:
        if (rows := network.entries(network.variables)) > MAX_ROWS:
            raise LimitError(
                f"the joint table has {amount(rows)} rows, and the limit is {MAX_ROWS:,}; "
                "give an assignment, or ask bnet query for the table of a few variables"
            )
        answer = query(network, Question(tuple(network.variables)), engine=engine)
        emit([query_reports.report(network, answer)], output_format)
    else:
        question = Question(events=parse_assignment(network, assignment))
        emit([reports.report(network, query(network, question, engine=engine))], output_format)
