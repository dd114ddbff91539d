"""What a result looks like, as plain data, for the modules here to print in each format.

No text is ever read as markup.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

Span: TypeAlias = tuple[str, str]  # text, and a rich style such as "bold" or ""
_BAR_GLYPHS = " │█▏▎▍▌▋▊▉▐▕▁▂▃▄▅▆▇"


class Unbroken(str):
    """Text to be copied, which a terminal keeps on one line even where it has spaces."""


class Sub(str):
    """A subscript, as a part of `Math`."""


class Math(str):
    """A formula: a string like any other, which Markdown and LaTeX set as mathematics."""

    parts: tuple[str, ...]

    def __new__(cls, *parts: str) -> "Math":
        parts = tuple(each for p in parts for each in (p.parts if isinstance(p, Math) else [p]))
        plain = (f"_{p}" if isinstance(p, Sub) and not p.isdigit() else p for p in parts)
        formula = super().__new__(cls, "".join(plain))
        formula.parts = parts
        return formula


class Text:
    """A paragraph of plain strings and styled spans. It wraps at spaces, under its `margin`."""

    # A format without margins sets these in its own way.
    name = ""  # of a `field`
    depth = 0  # of a `TreeLine`

    def __init__(self, *spans: str | Span, margin: tuple[str, str] = ("", "")) -> None:
        self.spans = [(span, "") if isinstance(span, str) else span for span in spans]
        self.margin = margin  # what stands before its first line, and before the others

    def runs(self) -> list[Span]:
        """Its name and spans, for a format without margins. Formulas that touch become one."""
        runs = [(self.name, "bold"), (" ", "")] if self.name else []
        for words, style in self.spans:
            if runs and isinstance(words, Math) and isinstance(runs[-1][0], Math):
                runs[-1] = Math(runs[-1][0], words), runs[-1][1]
            elif words:
                runs.append((words, style))
        return runs


class TreeLine(Text):
    """A line of a tree. `more` tells, for each level down to its own, whether siblings follow."""

    def __init__(self, *spans: str | Span, more: Sequence[bool], forks: bool = False) -> None:
        trunk = "".join("│  " if each else "   " for each in more)
        twig = trunk[:-3] + ("├─ " if more[-1] else "└─ ") if more else ""
        super().__init__(*spans, margin=(twig, trunk + ("│   " if forks else "    ")))
        self.depth = len(more)


class Heading(Text):
    def __init__(self, *texts: str) -> None:
        super().__init__(*((text, "bold") for text in texts))


class Column(NamedTuple):
    """A `name` or a `number` stays on one line, `text` wraps, and a `bar` gives way."""

    title: str
    kind: Literal["name", "number", "text", "bar"] = "name"
    style: str = ""
    spare: bool = False  # a narrow terminal does without it


@dataclass(frozen=True)
class Table:
    """Cells are strings, but a bar's is a float from 0 to 1. A column of blanks is left out."""

    columns: Sequence[Column]
    rows: Sequence[Sequence[str | float]]

    def shown(self, *, bars: bool = True) -> list[tuple[Column, list[str]]]:
        """The columns that are not blank, each with its cells as text.

        Without `bars` there is no bar column, nor one whose cells are drawn as bars.
        """
        blank = "" if bars else _BAR_GLYPHS
        return [
            (column, [cell if isinstance(cell, str) else str(cell) for cell in cells])
            for column, cells in zip(self.columns, zip(*self.rows, strict=True), strict=False)
            if any(str(cell).strip(blank) for cell in cells) and (bars or column.kind != "bar")
        ]


def span(widths: Iterable[int]) -> int:
    """The width of a table, with its rules and padding."""
    return 1 + sum(width + 3 for width in widths)


Block: TypeAlias = Text | Table
BLANK = Text()


@dataclass(frozen=True)
class Report:
    """Give `blocks` and `rows` as generators: then only the format asked for is worked out."""

    blocks: Iterable[Block]
    record: Mapping[str, Any]  # one line of JSON; an iterator in it becomes a list
    rows: Iterable[Mapping[str, Any]]  # of CSV
    value: str | float | None = None
    instead: str = "use --format json or csv"  # what to try when there is no one value
    caveat: str = ""  # what must be said beside that value, on standard error
