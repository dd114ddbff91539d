"""Predict some variables for each row of a table of cases."""

import json
import sys
from contextlib import nullcontext

import click

from bnet.cli import NO, options
from bnet.cli.cases import cases_options
from bnet.cli.files import Files
from bnet.cli.render.progress import progress_bar
from bnet.cli.reports import predict as reports
from bnet.data.cells import Reading
from bnet.data.scorer import Scorer
from bnet.inference.exact import Engine
from bnet.questions.arguments import as_names
from bnet.saving import saving


@click.command("predict")
@options.network_argument
@click.argument("cases")
@click.option(
    "--target",
    "targets",
    metavar="VARIABLES",
    multiple=True,
    required=True,
    help="What to predict. Repeat it, or use commas, for several.",
)
@options.output_option("A .csv, .tsv, .gz or .parquet file. [default: CSV on standard output]")
@click.option("--summary", "summary_file", metavar="FILE", help="Also save the summary, as JSON.")
@options.memory_option
@cases_options
def command(
    net: str,
    cases: str,
    targets: tuple[str, ...],
    output: str,
    summary_file: str | None,
    engine: Engine,
    files: Files,
    reading: Reading,
) -> None:
    """Predict the targets for each row of CASES: a CSV, TSV or Parquet file, or - for a pipe.

    Columns that name variables are findings, and others are copied. A column for a target is the
    truth, to judge the predictions by. The exit status is 1 if any row could not be read.

    \b
    Examples:
      bnet predict asia patients.csv --target C
      bnet predict asia patients.csv --target C,T --missing unknown -o scored.parquet
      bnet sample asia -n 1000 | bnet predict asia - --target C -o scored.csv
    """
    for path in filter(None, (output, summary_file)):
        files.output(path)
    files.input(cases)
    network = files.load(net)
    names = [name for text in targets for name in (as_names(network, text))]
    scorer = Scorer(network, names, reading, engine.budget)
    with saving(summary_file) if summary_file else nullcontext() as file:
        with progress_bar("Predicting") as progress:
            amid_rows = output == "-" and sys.stdout.isatty()
            shown = (lambda *_: None) if amid_rows else progress
            tally = scorer.save(cases, output, shown)
        if file:
            file.write(f"{json.dumps(reports.record(tally), allow_nan=False)}\n".encode())
    from bnet.cli.render.terminal import Terminal  # rich, which --help need not wait for

    sys.stdout.flush()
    Terminal(stderr=True).show(reports.blocks(tally))
    if tally.bad:
        click.get_current_context().exit(NO)
