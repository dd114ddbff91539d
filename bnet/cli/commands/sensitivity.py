"""Find the table entries that an answer depends on most."""

import click

from bnet.analysis.sensitivity import sensitivity
from bnet.cli import NO, options
from bnet.cli.files import Files
from bnet.cli.render.output import emit
from bnet.cli.reports import sensitivity as reports
from bnet.inference.exact import Engine
from bnet.model.network import Network
from bnet.model.question import Question


@click.command("sensitivity", cls=options.QuestionCommand)
@options.network_argument
@click.argument("text", metavar="QUESTION")
@click.option(
    "--range",
    "spread",
    metavar="STEP",
    default="0.1",
    help="How far each entry may move: 0.05, or 20% of its way to the nearer of 0 and 1. "
    "[default: 0.1]",
)
@click.option("--want", metavar="BOUND", help="List changes that get there; exit 1 if none does.")
@options.top_option(10, "How many. [default: 10]")
@options.question_options
def command(
    network: Network,
    question: Question,
    spread: str,
    want: str | None,
    top: int,
    output_format: str,
    engine: Engine,
    files: Files,
) -> None:
    """Vary one table entry at a time, with the rest of its row in proportion, and show the exact
    range of the answer.

    QUESTION asks about one event. A variable stands for its true state, or else its likeliest.

    \b
    Examples:
      bnet sensitivity asia "c | v,f,d"
      bnet sensitivity asia "c | v,f,d" --range 20% --top 3
      bnet sensitivity asia "c | v,f,d" --want ">= 0.2"
    """
    relative = spread.endswith("%")
    try:
        step = float(spread.removesuffix("%")) / (100 if relative else 1)
    except ValueError:
        raise click.BadParameter("give a step such as 0.05 or 20%", param_hint="--range") from None
    found = sensitivity(
        network, question, spread=step, relative=relative, want=want, top=top, engine=engine
    )
    emit([reports.report(network, question, found, spread, want)], output_format)
    click.get_current_context().exit(NO if found.holds is False and not found.entries else 0)
