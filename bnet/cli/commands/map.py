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
@click.option("--steps", is_flag=True, help="Show the working of max-product elimination.")
@options.order("With --steps: variables to eliminate first (A,B,... or @FILE), or a heuristic.")
@options.answer
def command(run: Invocation, net: str, text: str, top: int, steps: bool) -> None:
    """Find the most probable assignment of the variables that QUESTION asks for.

    With *, the default, that is every unobserved variable: the most probable explanation. With
    fewer, the rest are summed out. Probabilities are conditional on the findings.

    \b
    Examples:
      bnet map asia "* | v,f,d"           # the best explanation
      bnet map asia "* | v,f,d" --top 3   # and the next two
      bnet map asia "T,C,B | r,d"         # the best diagnosis, whatever the rest
      bnet map icy "* | h" --steps        # the working
    """
    network, question = run.question(net, text)
    order, heuristic = run.elimination_order(network)
    found = most_probable(
        network, question, top=top, steps=steps, order=order, heuristic=heuristic, engine=run.engine
    )
    report = reports.report(network, found, top)
    if steps:
        from bnet.cli.reports.steps import Page, with_steps

        report = with_steps(report, found.steps, Page(network, question, maximising=True))
    run.emit(report)
