"""Compare two networks by meaning, and show the effect."""

import os
import re
import sys
from functools import partial

import click

from bnet import BnetError, Network
from bnet.analysis.effects import diff
from bnet.analysis.equivalence import equivalence
from bnet.analysis.renaming import renamed
from bnet.cli import NO, complain, note, options
from bnet.cli.invocation import Invocation, tell
from bnet.cli.reports.diff import DiffReport
from bnet.cli.reports.equivalence import report as equivalence_report
from bnet.model.dynamic import unrolled_alike
from bnet.saving import descriptor
from bnet.text import listing

_ABSENT = {"/dev/null", os.devnull}  # how git names the other side of an added or deleted file
_GIT_MODE = re.compile(r"[0-7]{6}|\.")


def _tolerance(ctx: click.Context, _: click.Parameter, value: float) -> float:
    if not 0 <= value < 1:  # a FloatRange lets nan through
        raise click.BadParameter("give a difference in probability, such as 1e-6")
    return value


@click.command("diff")
@click.argument("nets", metavar="OLD NEW", nargs=-1)
@options.repeatable(
    "--question questions",
    "QUESTION",
    "Show the effect on this answer. [default: on all marginals]",
)
@click.option("--no-effect", is_flag=True, help="List the changes only, with no inference.")
@click.option("--equivalent", is_flag=True, help="Compare only the graphs' independences.")
@options.option(
    "--tolerance",
    "GAP",
    "Probabilities this close are the same. [default: 0]",
    type=float,
    default=0.0,
    callback=_tolerance,
)
@options.answer
def command(
    run: Invocation,
    nets: tuple[str, ...],
    questions: tuple[str, ...],
    no_effect: bool,
    equivalent: bool,
    tolerance: float,
) -> None:
    """Compare the networks OLD and NEW: exit 0 if they mean the same, 1 if they differ.

    Lists the variables renamed, the variables, states and arcs added or removed, the rows that
    changed, and the effect on the marginals, largest first. The file format and the order of things
    do not count. Changed comments and properties are listed too, but leave the exit code alone.

    Given the arguments that git passes to an external diff driver, it exits 0, as git requires.

    \b
    Examples:
      bnet diff rain conscience
      bnet diff rain conscience --question "G | s" --tolerance 1e-6
      bnet diff "A -> B -> C" "A <- B -> C" --equivalent
      bnet diff <(git show HEAD:model.bif) model.bif
    """

    def show(paths: tuple[str, str], names: tuple[str, str], folder: str | None = None) -> bool:
        load = partial(run.load_as_written, folder=folder, graph=equivalent)
        before, after = (Network([]) if path in _ABSENT else load(path) for path in paths)
        old, new = unrolled_alike(before, after, questions)
        if folder is not None and (shared := before.sources.keys() & after.sources.keys()):
            modules = listing(sorted(map(os.path.basename, shared)))
            tell([f"both versions are read with today's {modules}, so no change there shows"])
        if equivalent:
            run.emit(equivalence_report(names, verdict := equivalence(old, new)))
            return bool(verdict)
        asked = None if not (questions or no_effect) else questions
        found = diff(before, after, asked, tolerance, engine=run.engine)
        for remark in found.notes:
            note(remark, "Note:")
        old = renamed(old, found.difference.renamed)
        report = DiffReport(
            names, old, new, found.difference, found.effects, found.same, tolerance, found.meu
        )
        run.emit(report.report())
        return found.same

    if questions and no_effect:
        raise click.UsageError("--question asks for an effect; drop it or --no-effect")
    if equivalent and (questions or tolerance):
        raise click.UsageError("--equivalent looks at no numbers; drop --question and --tolerance")
    match nets:
        case old, new:
            sys.exit(0 if show((old, new), (old, new), _shared_folder(nets)) else NO)
        case path, old, _, old_mode, new, _, new_mode, *moved if all(
            map(_GIT_MODE.fullmatch, (old_mode, new_mode))
        ):
            names = f"a/{path}", f"b/{moved[0] if moved else path}"
            try:
                show((old, new), names, os.path.dirname(path))
            except BnetError as error:  # on any other exit, git would skip the remaining files
                complain(BnetError(f"{path}: {error}"))
        case [path] if "GIT_DIFF_PATH_TOTAL" in os.environ:
            note(f"{path} is unmerged; resolve the conflict first.")
        case _:
            raise click.UsageError("name two networks, the old and the new")


def _shared_folder(paths: tuple[str, ...]) -> str | None:
    """Where the modules of both are, if one is a pipe: beside the other, if that is a file."""
    named = [path for path in paths if descriptor(path) is None]
    if len(named) == len(paths):
        return None
    return next((os.path.dirname(path) for path in named if os.path.isfile(path)), "")
