"""Rebuild a network in another order of its variables."""

import click

from bnet import formats
from bnet.analysis.reorder import reorder
from bnet.cli import options
from bnet.cli.files import Files, tell
from bnet.cli.render.output import emit
from bnet.cli.reports import reorder as reports
from bnet.formats.registry import target
from bnet.inference.exact import Engine
from bnet.questions.reading import parse_names


@click.command("reorder")
@options.network_argument
@options.order_option(
    "The variables, as A,B,... or @FILE. Any left out follow, parents first.", required=True
)
@options.output_option("Save the new network; - prints it instead.", None)
@options.answer_options
def command(
    net: str, order: str, output: str | None, output_format: str, engine: Engine, files: Files
) -> None:
    """Rebuild the network NET in another order, keeping its joint distribution.

    Each variable gets the fewest earlier variables as parents that d-separate it from the other
    earlier ones, and its table by exact inference.

    \b
    Examples:
      bnet reorder burglary --order T,R,A,L,N   # causes first
      bnet reorder burglary --order L,N,A,T,R   # effects first
      bnet reorder icy --order H -o -           # as BIF
    """
    if output and output_format == "value":
        raise click.UsageError("the answer is a table, not one value; use --format json or csv")
    if output:
        files.output(output, target(output, None))
    before = files.load(net)
    result = reorder(before, parse_names(before, files.inline(order)), engine=engine)
    tell(formats.save(result.network, output) if output else ())
    if output != "-":
        emit([reports.report(before, result)], output_format)
