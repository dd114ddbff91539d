"""Draw the graph, in the terminal or to a file."""

import sys

import click

from bnet.cli import options
from bnet.cli.files import Files, reading_options
from bnet.cli.render.output import FORMATS, emit
from bnet.cli.reports import draw as reports
from bnet.drawing.export import FORMS, form_of
from bnet.drawing.views import View, draw
from bnet.inference.exact import Engine
from bnet.questions.reading import parse_names


@click.command("draw")
@options.network_argument
@options.output_option("Write .dot, .mmd, .svg, .png or .pdf.", None)
@options.findings_options
@click.option("--moral", is_flag=True, help="Draw the moral graph.")
@click.option("--triangulated", is_flag=True, help="Draw the moral graph with its fill-ins.")
@click.option("--jtree", is_flag=True, help="Draw the junction tree.")
@options.order_option(
    "Variables to eliminate first (A,B,... or @FILE), or a heuristic. "
    "On its own it implies --triangulated.",
)
@click.option("--dsep", metavar="QUESTION", help="Mark an open path, as for 'A ; B | F'.")
@click.option("--around", metavar="VARIABLES", multiple=True, help="Only their Markov blankets.")
@click.option(
    "--radius", type=click.IntRange(0), metavar="N", help="Blankets to go out by. [default: 1]"
)
@click.option(
    "--format",
    "form",
    type=click.Choice([*FORMATS, *FORMS], case_sensitive=False),
    metavar="NAME",
    help=f"table (the terminal), json, csv, markdown, latex, {', '.join(FORMS)}. "
    "[default: by -o, or table]",
)
@options.memory_option
@reading_options
def command(
    net: str,
    output: str | None,
    given: tuple[str, ...],
    evidence: tuple[str, ...],
    moral: bool,
    triangulated: bool,
    jtree: bool,
    order: str | None,
    dsep: str | None,
    around: tuple[str, ...],
    radius: int | None,
    form: str | None,
    engine: Engine,
    files: Files,
) -> None:
    """Draw the network NET. With findings, each variable shows its posterior; --given "" shows
    the priors. SVG, PNG and PDF need the draw extra.

    \b
    Examples:
      bnet draw asia
      bnet draw asia --given "v,f,d" -o asia.dot
      bnet draw asia --triangulated --order V,F,R,T,C,A,B,D
      bnet draw burglary --dsep "T ; R | L"
      bnet draw asia --around C --format mermaid
    """
    view = _view(moral, triangulated, jtree, order)
    form = form or ("table" if output is None else form_of(output))
    if output is not None and form in FORMATS:
        raise click.UsageError(f"-o writes {', '.join(FORMS)}; for {form}, redirect with >")
    if form in ("png", "pdf") and output in (None, "-") and sys.stdout.isatty():
        raise click.UsageError(f"a terminal cannot show {form}; add -o picture.{form}")
    if radius is not None and not around:
        raise click.UsageError("--radius goes with --around")
    files.output(output or "-")
    network = files.load(net)
    first, heuristic = options.elimination_order(network, files, order)
    picture = draw(
        network,
        view,
        given=options.findings(network, files, given, evidence) if given or evidence else None,
        dsep=dsep,
        around=[name for text in around for name in parse_names(network, text)],
        radius=1 if radius is None else radius,
        order=first,
        heuristic=heuristic,
        engine=engine,
    )
    if form in FORMS:
        reports.save(picture, output or "-", form)
    elif form == "table":
        reports.show(picture)
    else:
        emit([reports.report(picture)], form)


def _view(moral: bool, triangulated: bool, jtree: bool, order: str | None) -> View:
    if moral + triangulated + jtree > 1:
        raise click.UsageError("choose one of --moral, --triangulated and --jtree")
    if moral and order:
        raise click.UsageError("--order goes with --triangulated or --jtree")
    if jtree:
        return "jtree"
    return "triangulated" if triangulated or order else "moral" if moral else "network"
