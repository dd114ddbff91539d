"""Draw random cases from a network, as CSV or Parquet."""

import sys
from collections.abc import Iterable, Iterator

import click

from bnet.cli import note, options
from bnet.cli.files import Files, reading_options
from bnet.cli.render.progress import progress_bar
from bnet.data.sample import sample
from bnet.data.writing import save_cases
from bnet.factors.indexing import Cases
from bnet.inference.exact import Engine
from bnet.questions.reading import parse_names


@click.command("sample")
@options.network_argument
@click.option(
    "-n",
    "--samples",
    "count",
    type=click.IntRange(0),
    default=10,
    metavar="N",
    help="How many cases. [default: 10]",
)
@options.findings_options
@click.option(
    "--missing",
    type=click.FloatRange(0, 1),
    default=0.0,
    metavar="SHARE",
    help="Blank each cell with this chance, as in 0.1.",
)
@click.option("--hide", metavar="X,Y", multiple=True, help="Leave these variables out.")
@options.seed_option
@options.output_option("A .csv, .tsv, .csv.gz or .parquet file. [default: CSV on standard output]")
@options.memory_option
@reading_options
def command(
    net: str,
    count: int,
    given: tuple[str, ...],
    evidence: tuple[str, ...],
    missing: float,
    hide: tuple[str, ...],
    seed: int | None,
    output: str,
    engine: Engine,
    files: Files,
) -> None:
    """Draw independent cases from the network NET, one a row.

    With findings they are exact draws from the posterior, however rare the findings are.

    \b
    Examples:
      bnet sample asia -n 5
      bnet sample asia -n 5 --given "v,d" --seed 1
      bnet sample asia -n 1000 --missing 0.1 --hide A -o cases.csv
    """
    files.output(output)
    network = files.load(net)
    findings = options.findings(network, files, given, evidence)
    hidden = {name for text in hide for name in parse_names(network, text)}
    drawn = sample(network, count, findings, missing=missing, hide=hidden, seed=seed, engine=engine)
    if seed is None:
        note(f"Drawn with --seed {drawn.seed}.")
    on_screen = output == "-" and sys.stdout.isatty()
    save_cases(drawn.states, drawn if on_screen else _watched(drawn, count), output)


def _watched(blocks: Iterable[Cases], count: int) -> Iterator[Cases]:
    done = 0
    with progress_bar("Sampling") as progress:
        for cases in blocks:
            yield cases
            done += len(next(iter(cases.values())))
            progress(done, count)
