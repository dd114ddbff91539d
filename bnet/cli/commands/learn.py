"""Learn a network from a table of cases."""

from dataclasses import replace
from typing import Any

import click
from click.core import ParameterSource

from bnet import formats
from bnet.cli import note, options
from bnet.cli.cases import cases_options
from bnet.cli.files import Files
from bnet.cli.render.progress import progress_bar
from bnet.cli.reports import learn as reports
from bnet.data.cells import Reading
from bnet.formats import registry
from bnet.inference.exact import Engine
from bnet.learning.arcs import Arc, parse_arcs
from bnet.learning.em import Em
from bnet.learning.learn import Columns, learn
from bnet.learning.parameters import Prior
from bnet.learning.scores import Score
from bnet.learning.structure import Search
from bnet.model.network import Network

_SEARCH = ("method", "target", "score", "require", "forbid", "max_parents")


def _arcs(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> list[Arc] | None:
    return [arc for text in texts for arc in parse_arcs(text)] if texts else None


def _sizes(_: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> dict[str, int]:
    """Each NAME=N. Bins may have no name, and a hidden variable no number."""
    sizes = {}
    for text in texts:
        bare = option.name == "hidden" and "=" not in text
        name, __, size = (f"{text}=2" if bare else text).rpartition("=")
        if option.name == "hidden" and not name.strip():
            raise click.BadParameter("name the variable, as in Kind=3")
        sizes[name.strip()] = click.IntRange(2)(size, option)
    return sizes


def _positive(_: click.Context, __: click.Parameter, size: float) -> float:
    if not 1e-6 <= size <= 1e9:
        raise click.BadParameter("give a number from 1e-6 to 1e9; for no prior, use --prior none")
    return size


def _choice(*choices: str) -> dict[str, Any]:
    kind = click.Choice(choices, case_sensitive=False)
    return {"type": kind, "default": choices[0], "show_default": True}


_ARCS: dict[str, Any] = {"metavar": "ARCS", "multiple": True, "callback": _arcs}


@click.command("learn")
@click.argument("cases")
@options.output_option("In the format of its suffix. [default: BIF on standard output]")
@click.option("--structure", metavar="NET", help="Take variables, states and arcs from a network.")
@click.option("--arcs", **_ARCS, help="The arcs between the columns, as in 'A->B, B->C'.")
@click.option("--prior", **_choice("bdeu", "laplace", "none"), help="What to add to the counts.")
@click.option(
    "--sample-size",
    default=1.0,
    metavar="N",
    callback=_positive,
    help="The cases that BDeu imagines, as a prior and as a score. [default: 1]",
)
@click.option(
    "--method", **_choice("tabu", "chow-liu", "naive-bayes", "tan"), help="How to choose arcs."
)
@click.option("--target", metavar="COLUMN", help="The class to predict, or the root of a tree.")
@click.option("--score", **_choice("bic", "bdeu"), help="What the tabu search climbs.")
@click.option("--require", **_ARCS, help="Arcs that the search must keep.")
@click.option("--forbid", **_ARCS, help="Arcs that the search may not add.")
@click.option("--max-parents", type=click.IntRange(0), metavar="N", help="For each variable.")
@click.option("--ignore", metavar="COLUMN", multiple=True, help="Leave out. Repeat for more.")
@click.option(
    "--bins",
    metavar="[COLUMN=]N",
    multiple=True,
    callback=_sizes,
    help="Cut a column, or every measurement, into N ranges of about equally many rows.",
)
@click.option(
    "--hidden",
    metavar="NAME[=N]",
    multiple=True,
    callback=_sizes,
    help="A variable of --arcs that has no column, with 2 or N states.",
)
@click.option("--weights", metavar="COLUMN", help="Each row counts as that many cases.")
@click.option(
    "--exact", metavar="COLUMN", multiple=True, help="AA and Aa, or 1.1 and 1.10, differ in it."
)
@click.option("--merge", metavar="COLUMN", multiple=True, help="They are one state in it.")
@click.option(
    "--restarts",
    type=click.IntRange(0),
    metavar="N",
    help="Further runs of EM, from random tables. [default: 2, or 10 with hidden variables]",
)
@click.option("--seed", type=click.IntRange(0), default=0, metavar="N", help="For EM. [default: 0]")
@options.memory_option
@cases_options
def command(
    cases: str, output: str, engine: Engine, files: Files, reading: Reading, **given: Any
) -> None:
    """Learn a network from CASES, a CSV, TSV or Parquet file, or - for a pipe.

    With --structure or --arcs, learn only the tables; without, the arcs too. Empty cells and
    hidden variables are summed over by EM, so no case is dropped.

    \b
    Examples:
      bnet learn cases.csv --structure asia -o learned.bif
      bnet learn cases.csv --arcs "Smokes->Cancer->Xray" --prior none
      bnet learn cases.csv --ignore id --bins Age=4 --max-parents 3
      bnet learn cases.csv --method tan --target Cancer
    """
    written_as = registry.target(output, None)
    files.output(output, written_as)
    files.input(cases)
    structure, bins = _structure(given, files), given["bins"]
    prior = Prior(given["prior"], given["sample_size"])
    default_bins = bins.pop("", None)
    budget = replace(engine.budget, progress=None, advice="fewer arcs or fewer hidden variables")
    with progress_bar("Learning") as progress:
        learned = learn(
            cases,
            structure,
            prior=prior,
            em=Em(given["restarts"], given["seed"], budget, progress),
            columns=Columns(
                given["ignore"],
                bins,
                default_bins,
                given["hidden"],
                given["weights"],
                given["exact"],
                given["merge"],
            ),
            reading=reading,
        )
    losses = formats.save(learned.network, output, to=written_as)
    reports.tell(learned, prior, structure if isinstance(structure, Search) else None)
    for loss in losses:
        note(loss)


def _structure(given: dict[str, Any], files: Files) -> Network | list[Arc] | Search:
    source = click.get_current_context().get_parameter_source
    typed = [
        name for name in ("structure", "arcs", *_SEARCH) if source(name) != ParameterSource.DEFAULT
    ]
    if len(typed) > 1 and typed[0] not in _SEARCH:
        other = typed[1].replace("_", "-")
        raise click.UsageError(
            f"--{typed[0]} gives all the arcs, so --{other} has no use; drop one"
        )
    if given["structure"] is not None:
        return files.load_structure(given["structure"])
    if given["arcs"] is not None:
        return list(given["arcs"])
    score = Score(given["score"], given["sample_size"])
    require, forbid = given["require"] or (), given["forbid"] or ()
    return Search(given["method"], given["target"], score, require, forbid, given["max_parents"])
