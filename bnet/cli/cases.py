"""What the commands that read a table of cases have in common."""

import csv
from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from typing import Any

import click

from bnet.cli.files import Files, reading_options
from bnet.data.cells import Reading


def _titles(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> list[str]:
    return [title.strip() for row in csv.reader(texts, skipinitialspace=True) for title in row]


def cases_options(command: Callable[..., None]) -> Callable[..., None]:
    """Pass the command the run's `files`, and a `reading` for its cases."""

    @click.option(
        "--missing",
        metavar="TEXT",
        multiple=True,
        help="A cell that means not observed, as an empty one does. Repeat for more.",
    )
    @click.option(
        "--literal",
        metavar="TEXT",
        multiple=True,
        help="A cell to take as it is, though it looks like a gap or a total. Repeat for more.",
    )
    @click.option(
        "--keep",
        metavar="COLUMN",
        multiple=True,
        help="Take a column as it is, though it looks like a misspelt variable or, to learn, "
        "like an id, a measurement or a count. Repeat for more.",
    )
    @click.option(
        "--columns",
        metavar="A,B,...",
        multiple=True,
        callback=_titles,
        help="The titles, for a file that has no header.",
    )
    @click.option(
        "--header",
        type=click.IntRange(1),
        metavar="LINE",
        help="The line of the titles. [default: the first below any heading]",
    )
    @click.option(
        "--decimal",
        type=click.Choice([".", ","]),
        metavar="MARK",
        help="'.' or ',', if a number such as 1,250 leaves it in doubt.",
    )
    @reading_options
    @wraps(command)
    def with_reading(files: Files, **arguments: Any) -> None:
        given = {each.name: arguments.pop(each.name, None) for each in fields(Reading)}
        given = {name: value for name, value in given.items() if value}
        command(files=files, reading=Reading(files.encoding, **given), **arguments)

    return with_reading
