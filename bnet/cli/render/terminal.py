"""Drawing blocks on a terminal, with rich.

rich's own Table takes over a second for a thousand variables, and cuts off what does not fit.
So tables are laid out by `layout` and drawn here, with rich's boxes and styles.
"""

import sys
from collections.abc import Iterable, Iterator
from functools import cache

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.style import Style

from bnet.cli.render import Block, Column, Span, Table, Text, span
from bnet.cli.render.layout import Columns, fit, panels, wrap
from bnet.text import bar, printable

_ASCII = str.maketrans(
    {"→": "->", "←": "<-", "⊥": "_|_", "¬": "~", "±": "+-", "≥": ">=", "≤": "<=", "≈": "~="}
    | {"×": "x", "·": "*", "–": "-", "−": "-", "…": "...", "⋮": ":", "∅": "{}", "∞": "inf"}
    | {"Σ": "sum", "Π": "prod", "π": "pi", "λ": "lambda", "ψ": "psi", "φ": "phi", "α": "alpha"}
    | {"├": "|", "└": "`", "│": "|", "─": "-", "█": "#", "∝": "~"}
    | dict(zip("▁▂▃▄▅▆▇", "_..::||", strict=True))
    | dict.fromkeys("▌▋▊▉▐", "#")
    | dict.fromkeys("▏▎▍▕", ".")
)


class Terminal:
    def __init__(self, *, stderr: bool = False) -> None:
        self.console = Console(stderr=stderr)
        self.width = self.console.width
        self.ascii = self.console.options.ascii_only
        self.box = box.ROUNDED.substitute(self.console.options)
        self._file = sys.stderr if stderr else sys.stdout
        self._codes = cache(self._escape_codes)

    def show(self, blocks: Iterable[Block]) -> None:
        for block in blocks:
            lines = self._table(block) if isinstance(block, Table) else self._text(block)
            self._file.write("".join([line + "\n" for line in lines]))

    def paint(self, text: str, style: str) -> str:
        before, after = self._codes(style)
        return before + text + after

    def _escape_codes(self, style: str) -> tuple[str, str]:
        console = self.console  # a legacy one on Windows would print the codes
        if not (style and console.color_system) or console.no_color or console.legacy_windows:
            return "", ""
        before, _, after = Style.parse(style).render("|").partition("|")
        return before, after

    def clean(self, text: str) -> str:
        """Text as it will appear, so that it can be measured."""
        text = printable(text)
        if self.ascii and not text.isascii():
            encoding = self.console.encoding
            return text.translate(_ASCII).encode(encoding, "backslashreplace").decode(encoding)
        return text

    def _text(self, text: Text) -> Iterator[str]:
        margin, later = map(self.clean, text.margin)
        spans = [(self.clean(words), style) for words, style in text.spans]
        for line in wrap(spans, self.width - cell_len(margin), self.width - cell_len(later)):
            yield self.paint(margin, "dim" * bool(margin)) + "".join([self.paint(*s) for s in line])
            margin = later

    def _table(self, table: Table) -> Iterator[str]:
        # Spare columns give way first, then bars, and last the table's shape.
        for spare, bars in (True, True), (False, True), (False, False):
            kept = [
                (column._replace(title=self.clean(column.title)), [*map(self.clean, cells)])
                for column, cells in table.shown(bars=bars)
                if spare or not column.spare
            ]
            widths = fit(kept, self.width)
            if span(widths) <= self.width:
                break
        if span(widths) <= self.width or not self.console.is_terminal:
            yield from self._boxed(kept, widths) if kept else ()
        elif parts := panels(kept, self.width):
            for part in parts:
                yield from self._boxed(part, fit(part, self.width))
        else:
            yield from self._stacked(kept)

    def _boxed(self, kept: Columns, widths: list[int]) -> Iterator[str]:
        padded = [width + 2 for width in widths]
        titles = [
            (c._replace(style="bold", kind="name" if c.kind == "bar" else c.kind), [c.title])
            for c, _ in kept
        ]
        yield self.paint(self.box.get_top(padded), "dim")
        if any(column.title for column, _ in kept):
            yield from self._rows(titles, widths)
            yield self.paint(self.box.get_row(padded, "head"), "dim")
        yield from self._rows(kept, widths)
        yield self.paint(self.box.get_bottom(padded), "dim")

    def _rows(self, kept: Columns, widths: list[int]) -> Iterator[str]:
        rule = self.paint(self.box.mid_vertical, "dim")
        columns = []
        for (column, cells), width in zip(kept, widths, strict=True):
            drawn = {cell: self._cell(column, cell, width) for cell in set(cells)}
            columns.append([drawn[cell] for cell in cells])
        for row in zip(*columns, strict=True):
            for i in range(max(map(len, row))):
                parts = [c[i] if i < len(c) else " " * w for c, w in zip(row, widths, strict=True)]
                yield f"{rule} {f' {rule} '.join(parts)} {rule}"

    def _cell(self, column: Column, cell: str, width: int) -> list[str]:
        """The lines of one cell, each `width` wide."""
        lines = [bar(float(cell or 0), width, self.ascii) if column.kind == "bar" else cell]
        if cell_len(lines[0]) > width:
            wrapped = wrap([(str(cell), "")], width, width)
            lines = ["".join(words for words, _ in line) for line in wrapped]
        gaps = [" " * (width - cell_len(line)) for line in lines]
        return [
            self.paint(gap + line if column.kind == "number" else line + gap, column.style)
            for line, gap in zip(lines, gaps, strict=True)
        ]

    def _stacked(self, kept: Columns) -> Iterator[str]:
        """A table too wide even for panels, as a paragraph for each row."""
        for row in zip(*(cells for _, cells in kept), strict=True):
            spans: list[Span] = []
            for (column, _), cell in zip(kept, row, strict=True):
                title = f"{column.title}: " if column.title else ""
                spans += [(title, "dim"), (f"{cell}  ", "")] if cell else []
            yield from self._text(Text(*spans, margin=("", "    ")))
