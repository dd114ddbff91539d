"""Rebuild a network in another order of its variables."""

import click

from bnet import formats
from bnet.analysis.reorder import reorder
from bnet.cli import options
from bnet.cli.invocation import Invocation, tell
from bnet.cli.reports import reorder as reports
from bnet.formats.registry import target
from bnet.questions.reading import parse_names


@click.command("reorder")
@click.argument("net")
@options.order(
    "The variables, as A,B,... or @FILE. Any left out follow, parents first.", required=True
)
@options.output("Save the new network; - prints it instead.", None)
@options.answer
def command(run: Invocation, net: str, output: str | None) -> None:
    """Rebuild the network NET in another order, keeping its joint distribution.

    Each variable gets the fewest earlier variables as parents that d-separate it from the other
    earlier ones, and its table by exact inference.

    \b
    Examples:
      bnet reorder burglary --order T,R,A,L,N   # causes first
      bnet reorder burglary --order L,N,A,T,R   # effects first
      bnet reorder icy --order H -o -           # as BIF
    """
    if output and run.format == "value":
        raise click.UsageError("the answer is a table, not one value; use --format json or csv")
    if output:
        run.output(output, target(output, None))
    before = run.load(net)
    result = reorder(before, parse_names(before, run.inline(run.order or "")), engine=run.engine)
    tell(formats.save(result.network, output) if output else ())
    if output != "-":
        run.emit(reports.report(before, result))
