"""A command's result in every format, and printing it in the one asked for."""

import csv
import json
import sys
from collections.abc import Iterable, Mapping
from io import TextIOWrapper
from typing import Any

from bnet import InputError
from bnet.cli import note
from bnet.cli.render import BLANK, Report
from bnet.text import printable, spreadsheet_safe

OUTPUT_FORMATS = ["table", "json", "csv", "value", "markdown", "latex"]


def emit(reports: Iterable[Report], output_format: str, live: bool = False) -> None:
    """Print reports. Unless they are `live`, no value is printed if some report has none."""
    stream = sys.stdout
    if output_format != "table" and isinstance(stream, TextIOWrapper) and not stream.isatty():
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # whatever the code page
    if output_format == "json":
        for report in reports:
            print(json.dumps(report.record, allow_nan=False, default=list))
    elif output_format == "csv":
        _write_csv([row for report in reports for row in report.rows])
    elif output_format == "value":
        values = ((_value(report), report.caveat) for report in reports)
        for value, caveat in values if live else [*values]:
            print(value)
            if caveat:
                note(caveat)
    elif output_format == "markdown":
        from bnet.cli.render.markdown import markdown

        sys.stdout.write(markdown(block for report in reports for block in report.blocks))
    elif output_format == "latex":
        from bnet.cli.render.latex import latex

        sys.stdout.write(latex(block for report in reports for block in report.blocks))
    else:
        from bnet.cli.render.terminal import Terminal  # only a table pays for importing rich

        terminal = Terminal()
        for number, report in enumerate(reports):
            terminal.show([BLANK] if number else [])
            terminal.show(report.blocks)


def not_one_value(report: Report) -> InputError:
    return InputError(f"the answer is a table, not one value; {report.instead}")


def _value(report: Report) -> str:
    if report.value is None:
        raise not_one_value(report)
    return printable(str(report.value))


def _write_csv(rows: list[Mapping[str, Any]]) -> None:
    columns = list({column: None for row in rows for column in row})
    writer = csv.writer(sys.stdout, lineterminator="\n")
    if rows:
        writer.writerow(map(_cell, columns))
    writer.writerows([_cell(row.get(column)) for column in columns] for row in rows)


def _cell(value: Any) -> Any:
    if isinstance(value, list | tuple):
        value = ", ".join(map(str, value))
    if isinstance(value, bool):
        return str(value).lower()
    return spreadsheet_safe(printable(value)) if isinstance(value, str) else value
