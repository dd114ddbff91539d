"""How a result of the library prints, and shows in a notebook."""

import math
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from bnet.text import printable

_MOST_ROWS = 60


class Display(NamedTuple):
    title: str
    header: Sequence[str] = ()
    rows: Iterable[Sequence[object]] = ()


class Displayed:
    """A result that can be shown as a title above a table."""

    def _display(self) -> Display:
        facts = ((name, f"{value!s:.200}") for name, value in vars(self).items())
        return Display(type(self).__name__, ["field", "value"], facts)

    def _texts(self) -> tuple[str, list[list[str]]]:
        title, header, rows = self._display()
        cells = [[*map(cell_text, row)] for row in islice(rows, _MOST_ROWS + 1)]
        if len(cells) > _MOST_ROWS:
            cells[-1] = ["..."] * len(header)
        return printable(title), [[*map(cell_text, header)], *cells] if cells else []

    def __str__(self) -> str:
        title, rows = self._texts()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
        return "\n".join([title, *lines])

    def _repr_html_(self) -> str:
        from html import escape

        title, rows = self._texts()
        tags = ["th"] + ["td"] * len(rows)
        lines = (
            "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row)
            for tag, row in zip(tags, rows, strict=False)
        )
        table = "".join(f"<tr>{line}</tr>" for line in lines)
        return f'<div class="tex2jax_ignore"><b>{escape(title)}</b><table>{table}</table></div>'


def spread_text(value: float, sd: float, digits: int = 3) -> str:
    """A value to the decimal place at which its standard deviation has so many digits."""
    if not sd:
        return f"{value:.12g}"
    unit = math.floor(math.log10(sd))
    if -6 < unit < 10 and abs(value) < 1e13:
        return f"{value:z.{max(0, digits - 1 - unit)}f}"
    size = math.floor(math.log10(abs(value) or sd / 10**digits))
    return f"{value:.{min(size - unit + digits, 15)}g}" if size - unit + digits > 0 else "0"


def cell_text(cell: object) -> str:
    """Six digits, or more where those would show a number as 1 that is not."""
    if isinstance(cell, float):
        return repr(cell) if f"{cell:.6g}" == "1" and cell != 1 else f"{cell:.6g}"
    return "undefined" if cell is None else printable(str(cell))
