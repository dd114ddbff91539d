"""Describe a network, or one of its variables."""

import click

from bnet.cli import options
from bnet.cli.files import Files, reading_options
from bnet.cli.render.output import emit
from bnet.cli.reports import info as reports
from bnet.inference.summary import summarise
from bnet.names import decoded
from bnet.text import unquoted


@click.command("info")
@options.network_argument
@click.argument("variable", required=False)
@options.format_option
@reading_options
def command(net: str, variable: str | None, output_format: str, files: Files) -> None:
    """Describe the network NET: its size, its shape and what exact inference costs.

    For one VARIABLE, show its table, parents, children and Markov blanket.

    \b
    Examples:
      bnet info rain
      bnet info paths C
    """
    network = files.load(net)
    if variable is None:
        report = reports.of_network(network, summarise(network))
    else:
        found = network.find(variable if variable in network else unquoted(decoded(variable)))
        report = reports.of_variable(network, found)
    emit([report], output_format)
