"""Find the most probable assignment, or the best few."""

import click

from bnet.cli import options
from bnet.cli.files import Files, reading_options
from bnet.cli.render.output import emit
from bnet.cli.reports import assignments
from bnet.inference.engine.exact import Engine
from bnet.inference.most_probable import most_probable


@click.command("map", cls=options.QuestionCommand)
@options.network_argument
@click.argument("question", default="*")
@click.option(
    "--top", type=click.IntRange(1), default=1, metavar="K", help="List the K most probable."
)
@options.findings_options
@options.format_option
@options.memory_option
@reading_options
def command(
    net: str,
    question: str,
    top: int,
    given: tuple[str, ...],
    evidence: tuple[str, ...],
    output_format: str,
    engine: Engine,
    files: Files,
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
    network = files.load(net)
    asked = options.question(network, files, question, given, evidence)
    found = most_probable(network, asked, top=top, engine=engine)
    emit([assignments.report(network, found, top)], output_format)
