"""Blocks as a LaTeX document for pdflatex. Its body defines nothing, so parts can be pasted."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import pairwise

from bnet.cli.render import BLANK, Block, Column, Heading, Math, Table, Text
from bnet.cli.render.formulas import SYMBOLS, tex
from bnet.text import printable

_PREAMBLE = r"""\documentclass{article}
\usepackage[T1]{fontenc}
\usepackage{lmodern, amsmath, amssymb, array, booktabs, graphicx}
\usepackage[margin=2cm]{geometry}
\setlength{\parskip}{1ex}
\begin{document}
\raggedright
"""
_ESCAPES = (
    {each: f"\\{each}" for each in "#$%&_{}"}
    | {each: f"{{{each}}}" for each in "[]*"}  # which \\ and \toprule would take as arguments
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", '"': r"\textquotedbl{}"}
    | {"`": r"\textasciigrave{}", "'": r"\textquotesingle{}", "-": "-{}", ",": ",{}"}
    | {"–": "--{}", "—": "---{}", "─": "--{}"}
    | {letter: rf"\ensuremath{{{symbol}}}" for letter, symbol in SYMBOLS.items()}
)
_LATIN = re.compile(r"[ -~¡-¬®-ž€‘’“”](?<![ĦħĸĿŀŉŦŧ])")  # what the T1 encoding can set
_BREAKING = {",": r",\allowbreak", " ": r"\,\allowbreak"}  # so that a long product wraps
_WRAPPING = r">{\raggedright\arraybackslash}p{%.2f\linewidth}"
_LINE, _PAGE = 96, 42  # characters across a table, and rows down it


def latex(blocks: Iterable[Block]) -> str:
    pieces = []
    for before, block in pairwise([BLANK, *blocks]):
        if isinstance(block, Text):
            pieces.append(_text(block))
        elif parts := [rf"{part}\medskip" for part in _table(block)]:
            pieces += [r"\nopagebreak" * isinstance(before, Text), *parts]  # stay by its caption
    body = "\n\n".join(filter(None, pieces)) or r"\mbox{}"
    return f"{_PREAMBLE}\n{body}\n\n\\end{{document}}\n"


def _text(text: Text) -> str:
    if isinstance(text, Heading):
        return rf"\subsubsection*{{\boldmath {''.join(_inline(w) for w, _ in text.runs())}}}"
    line = "".join(_styled(*span) for span in text.runs()).strip()
    if text.depth:
        return rf"{{\leftskip={1.5 * text.depth}em $\hookrightarrow$ {line}\par}}"
    hangs = text.margin[1] and len(line) > _LINE
    return rf"\hangindent=2em {line}" if hangs else line


def _styled(words: str, style: str) -> str:
    return rf"\textbf{{\boldmath {_inline(words)}}}" if "bold" in style else _inline(words)


def _table(table: Table) -> Iterator[str]:
    """A long table comes in pieces that each fit a page, and a wide one is scaled down."""
    kept = table.shown(bars=False)
    layout, width = _layout(kept)
    titles = [column.title for column, _ in kept]
    head = [_row(titles), r"\midrule"] if any(titles) else []
    rows = [*map(_row, zip(*(cells for _, cells in kept), strict=True))]
    most = _PAGE // 3 if "p" in layout else _PAGE  # a cell that wraps takes several lines
    for start in range(0, len(rows), most):
        lines = [r"\toprule", *head, *rows[start : start + most], r"\bottomrule"]
        piece = "\n".join([rf"\begin{{tabular}}{{{layout}}}", *lines, r"\end{tabular}"])
        yield rf"\resizebox{{\linewidth}}{{!}}{{{piece}}}" if width > _LINE else piece


def _layout(kept: list[tuple[Column, list[str]]]) -> tuple[str, int]:
    """The column types, and about how many characters wide they come to."""
    widths = [max(map(len, [column.title, *cells])) + 2 for column, cells in kept]
    prose = [column.kind == "text" for column, _ in kept]
    fixed = sum(width for width, wraps in zip(widths, prose, strict=True) if not wraps)
    share = max(15, (_LINE - fixed) // max(1, sum(prose)))
    types = ["r" if column.kind == "number" else "l" for column, _ in kept]
    if sum(widths) > _LINE:
        for index, wraps in enumerate(prose):
            if wraps and widths[index] > share:
                types[index], widths[index] = _WRAPPING % ((share - 2) / _LINE), share
    return "".join(types), sum(widths)


def _row(cells: Iterable[str]) -> str:
    return " & ".join(map(_inline, cells)) + r" \\"


def _inline(text: str) -> str:
    if not isinstance(text, Math) or not text.strip():
        return _escaped(text)
    formula = tex(text, lambda name: rf"\text{{{_escaped(name)}}}", _BREAKING)
    return f"${formula}$"


def _escaped(text: str) -> str:
    """A character that pdflatex has no font for is spelt out, as [U+4E2D]."""
    text = unicodedata.normalize("NFC", printable(text))
    letters = (
        _ESCAPES.get(c) or (c if _LATIN.match(c) else f"{{[}}U+{ord(c):04X}{{]}}") for c in text
    )
    return re.sub(r"(?<=[-,])\{\}(?![-,])", "", "".join(letters))  # only -- and ,, are ligatures
