"""Learn a network from a table of cases."""

import json
import re
from contextlib import nullcontext
from typing import Any, get_args

import click
from click.core import ParameterSource

from bnet import (
    Budget,
    Columns,
    Em,
    Network,
    Prior,
    Reading,
    Score,
    Search,
    Validation,
    formats,
    names,
)
from bnet.cli import note, options
from bnet.cli.invocation import Invocation, tell
from bnet.cli.render.progress import progress_bar
from bnet.cli.reports import learn as reports
from bnet.formats import registry
from bnet.formats.arcs import Arc, parse_arcs
from bnet.learning.learn import learn
from bnet.learning.structure import Method
from bnet.saving import saving
from bnet.threads import cores

_SEARCH = ("method", "score", "require", "forbid", "tiers", "max_parents", "frequencies")


def _arcs(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> list[Arc] | None:
    return [arc for text in texts for arc in parse_arcs(text)] if texts else None


def _items(text: str, each_name: bool) -> list[str]:
    """A list's items. Names before one `=N` share it, unless `each_name` stands alone."""
    return (
        names.split(text) if each_name else re.findall(r"[^=]*(?:=[^,]*,?|$)", text)[:-1] or [text]
    )


def _cuts(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> dict[str, list[str]]:
    """Each NAME=X,Y,..., and perhaps several of them."""
    cuts: dict[str, list[str]] = {}
    for text in texts:
        for item in re.split(r"(?<=[0-9])\s*,(?=[^,=]*=)", text):
            name, _sign, numbers = item.rpartition("=")
            if not name.strip():
                raise click.BadParameter("name the column, as in Age=18,65")
            cuts.setdefault(name.strip(), []).extend(numbers.split(","))
    return cuts


def _sizes(_: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> dict[str, int]:
    """Each NAME=N. Bins may have no name, and a hidden variable no number."""
    sizes = {}
    for text in (item for typed in texts for item in _items(typed, option.name == "hidden")):
        bare = option.name == "hidden" and "=" not in text
        name, __, size = (f"{text}=2" if bare else text).rpartition("=")
        if option.name == "hidden" and not name.strip():
            raise click.BadParameter("name the variable, as in Kind=3")
        sizes[name.strip()] = click.IntRange(2)(size.rstrip(","), option)
    return sizes


def _positive(_: click.Context, __: click.Parameter, size: float | None) -> float | None:
    if size is not None and not 1e-6 <= size <= 1e9:
        raise click.BadParameter("give a number from 1e-6 to 1e9; for no prior, use --prior none")
    return size


@click.command("learn")
@click.argument("cases")
@options.output("In the format of its suffix. [default: BIF on standard output]")
@options.option("--structure", "NET", "Take variables, states and arcs from a network.")
@options.repeatable(
    "--arcs", "ARCS", "The arcs between the columns, as in 'A->B, B->C'.", callback=_arcs
)
@options.option("--target", "COLUMN", "The class to predict. On its own it gives a classifier.")
@click.option("--frequencies", is_flag=True, help="Never weight a classifier's tables.")
@options.choice(
    "--prior",
    ["backoff", "bdeu", "laplace", "none"],
    "What to add to the counts. [default: backoff]",
)
@options.option(
    "--sample-size",
    "N",
    "BDeu's equivalent sample size, as a prior and as a score. Implies --prior bdeu. [default: 1]",
    type=float,
    callback=_positive,
)
@options.option(
    "--experience",
    "N",
    "The tables of --structure are the prior, and worth N cases.",
    type=float,
    callback=_positive,
)
@options.choice(
    "--method",
    get_args(Method),
    f"How to choose arcs: {', '.join(get_args(Method))}. [default: tabu]",
    metavar="NAME",
)
@options.choice("--score", ["bic", "bdeu"], "What the tabu search maximises. [default: bic]")
@options.repeatable("--require", "ARCS", "Arcs that the search must keep.", callback=_arcs)
@options.repeatable("--forbid", "ARCS", "Arcs that the search may not add.", callback=_arcs)
@options.repeatable("--tiers", "TIERS", "No arc points back, as in 'Age,Sex < * < Ill'.")
@options.whole("--max-parents", 0, "For each variable.")
@options.repeatable("--ignore", "COLUMNS", "Leave these out.")
@options.repeatable("--continuous", "COLUMNS", "These stay numbers; or all, for every measurement.")
@options.repeatable(
    "--bins",
    "[COLUMN=]N",
    "Cut a column, or every measurement, into N ranges of about equally many rows.",
    callback=_sizes,
)
@options.repeatable("--cuts", "COLUMN=X,Y", "Cut a column at these numbers.", callback=_cuts)
@options.repeatable(
    "--hidden",
    "NAME[=N]",
    "A variable of --arcs that has no column, with 2 or N states.",
    callback=_sizes,
)
@options.option("--weights", "COLUMN", "Each row counts as that many cases.")
@options.by
@options.repeatable("--exact", "COLUMNS", "AA and Aa, or 1.1 and 1.10, differ in these.")
@options.repeatable("--merge", "COLUMNS", "They are one state in these.")
@options.whole(
    "--restarts",
    0,
    "Further runs of EM, from random tables. [default: 2, or 10 with hidden variables]",
)
@options.whole("--folds", 2, "Cross-validate the whole recipe.", metavar="K")
@options.whole("--bootstrap", 1, "Tell how often each arc comes back in N resamples.")
@options.whole("--jobs", 1, "Processes for those two. [default: one for each core]")
@options.option("--summary", "FILE", "Also save the figures, as JSON.")
@options.whole("--seed", 0, "For EM, the folds and the resamples. [default: 0]", default=0)
@options.memory
@options.cases
@options.files
def command(run: Invocation, cases: str, output: str, **given: Any) -> None:
    """Learn a network from CASES, a CSV, TSV or Parquet file, or - for a pipe.

    With --structure or --arcs, learn only the tables; without, the arcs too. Empty cells and
    hidden variables are summed over by EM, so no case is dropped.

    \b
    Examples:
      bnet learn cases.csv --target Cancer --folds 10 -o model.bif
      bnet learn cases.csv --structure asia --experience 100 -o learned.bif
      bnet learn cases.csv --arcs "Smokes->Cancer->Xray" --prior none
      bnet learn cases.csv --ignore id --cuts Age=18,65 --bootstrap 100
      bnet learn cases.csv --tiers "Age,Sex < * < Cancer" --max-parents 3
      bnet learn cases.csv --continuous all
      bnet learn rolls.csv --structure casino --by game
    """
    written_as = registry.target(output, None)
    run.output(output, written_as)
    if summary := given["summary"]:
        run.output(summary)
    run.input(cases)
    prior, structure, bins = _prior(given), _structure(given, run), given["bins"]
    named = {
        name: given[name]
        for name in ("ignore", "hidden", "weights", "exact", "merge", "cuts", "continuous")
    }
    columns = Columns(default_bins=bins.pop("", None), bins=bins, **named)
    advice, reading = "fewer arcs or fewer hidden variables", Reading(run.encoding, **run.cases)
    budget = Budget(run.engine.budget.max_memory, None, advice)
    validation = Validation(given["folds"], given["bootstrap"], given["jobs"] or cores())
    with progress_bar("Learning") as progress:
        learned = learn(
            cases,
            structure,
            target=given["target"],
            prior=prior,
            em=Em(given["restarts"], given["seed"], budget, progress),
            columns=columns,
            reading=reading,
            validation=validation,
            by=given["by"],
        )
    with saving(summary) if summary else nullcontext() as file:
        losses = formats.save(learned.network, output, to=written_as)
        if file:
            file.write(f"{json.dumps(reports.record(learned), allow_nan=False)}\n".encode())
    reports.tell(learned)
    for loss in losses:
        note(loss)


def _prior(given: dict[str, Any]) -> Prior:
    if given["experience"] is None:
        return Prior(given["prior"], given["sample_size"])
    if given["prior"] or given["sample_size"]:
        raise click.UsageError("--experience is the prior, so drop --prior and --sample-size")
    return Prior("experience", given["experience"])


def _structure(given: dict[str, Any], run: Invocation) -> Network | list[Arc] | Search:
    source = click.get_current_context().get_parameter_source
    typed = [n for n in ("structure", "arcs", *_SEARCH) if source(n) != ParameterSource.DEFAULT]
    if len(typed) > 1 and typed[0] in ("structure", "arcs"):
        first, other = typed[0], typed[1].replace("_", "-")
        raise click.UsageError(f"--{first} gives all the arcs, so --{other} has no use; drop one")
    if given["structure"] is not None:
        load = run.load_structure if given["experience"] is None else run.load_as_written
        if run.slices:
            tell(["with --slices each slice learns tables of its own; without, all share them"])
        return load(given["structure"])
    if given["arcs"] is not None:
        return list(given["arcs"])
    score = Score(given["score"] or "bic", given["sample_size"] or 1.0)
    if len(tiers := given["tiers"]) > 1:
        raise click.UsageError("give all the tiers in one --tiers, as in 'A < B,C < D'")
    arcs = given["require"] or (), given["forbid"] or ()
    limits = *arcs, given["max_parents"], tiers[0] if tiers else ()
    return Search(given["method"], given["target"], score, *limits, given["frequencies"])
