"""List every fault in network files, with line and column."""

import os
import sys
from collections.abc import Iterator

import click

from bnet import BnetError, Remark
from bnet.analysis.checking import check
from bnet.cli import NO, complain, note, options
from bnet.cli.invocation import Invocation, expanded
from bnet.cli.render import Block, Column, Heading, Report, Table
from bnet.cli.render.output import emit
from bnet.cli.reports import picked
from bnet.text import count, printable


@click.command("check")
@click.argument("nets", metavar="NET...", nargs=-1, required=True)
@click.option("--strict", is_flag=True, help="Count warnings as faults.")
@options.formats
@options.files
def command(run: Invocation, nets: tuple[str, ...], strict: bool) -> None:
    """List every fault in the files as file:line:column: message, and exit 1 if there is any.

    Warnings name rescaled rows, states that can never occur, parents with no effect and isolated
    variables.

    \b
    Examples:
      bnet check nets/asia.bif nets/rain.bif
      bnet check --strict asia
      bnet check asia --format json
    """
    code, reports = 0, []
    for net in expanded(nets):
        try:
            path = run.input(net)
            remarks = check(path, encoding=run.encoding, first_parent=run.first_parent)
        except BnetError as error:
            code = max(code, complain(error))
            continue
        if strict:
            remarks = [remark._replace(warning=False) for remark in remarks]
        if not all(remark.warning for remark in remarks):
            code = max(code, NO)
        if run.format == "table":
            _show("<stdin>" if net == "-" else net, remarks)
        else:
            reports.append(_report(net, remarks))
    if reports:
        emit(reports, run.format)
    sys.exit(code)


def _show(net: str, remarks: list[Remark]) -> None:
    """One line each, never wrapped, so that an editor can jump to it."""
    for remark in remarks:
        place = printable(f"{remark.file}:{remark.line}:{remark.column}:")
        label = click.style("warning: ", fg="yellow") * remark.warning
        line = f"{click.style(place, bold=True)} {label}{printable(remark.message)}"
        click.echo(line, color=False if os.environ.get("NO_COLOR") else None)
    note(_summary(net, remarks))


def _summary(net: str, remarks: list[Remark]) -> str:
    warnings = sum(remark.warning for remark in remarks)
    faults = count(len(remarks) - warnings, "fault") if len(remarks) > warnings else "no fault"
    return f"{net}: {faults}" + f", {count(warnings, 'warning')}" * bool(warnings)


def _blocks(net: str, remarks: list[Remark]) -> Iterator[Block]:
    yield Heading(_summary(net, remarks))
    if remarks:
        columns = [Column("line", "number"), Column("column", "number"), Column("kind")]
        rows = [
            (str(each.line), str(each.column), "warning" if each.warning else "fault", each.message)
            for each in remarks
        ]
        yield Table([*columns, Column("message", "text")], rows)


def _report(net: str, remarks: list[Remark]) -> Report:
    faults, warnings = (
        [picked(each, "line column message") for each in remarks if each.warning == wanted]
        for wanted in (False, True)
    )
    record = {"file": net, "ok": not faults, "faults": faults, "warnings": warnings}
    return Report(_blocks(net, remarks), record, map(Remark._asdict, remarks), len(faults))
