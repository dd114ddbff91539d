"""Fitting text and tables to a terminal's width. Nothing is ever cut off."""

import re
from collections.abc import Iterable, Iterator
from typing import TypeAlias

from rich.cells import cell_len

from bnet.cli.render import Column, Math, Span, Unbroken, span

Columns: TypeAlias = list[tuple[Column, list[str]]]  # each with its cells
_BAR_WIDTH, _NARROWEST_BAR, _NARROWEST_TEXT = 20, 8, 24


def fit(columns: Columns, room: int) -> list[int]:
    """The columns' widths. Bars shrink first, then text wraps; tightly only if there is no bar."""
    bars = [column.kind == "bar" for column, _ in columns]
    extents = [_extent(*each) for each in columns]
    widths, least = [most for most, _ in extents], [low for _, low in extents]
    for comfort in (room, _NARROWEST_TEXT) if any(bars) else (_NARROWEST_TEXT, 0):
        floors = [low if bar else max(low, comfort) for bar, low in zip(bars, least, strict=True)]
        while (excess := span(widths) - room) > 0 and (
            loose := [i for i, floor in enumerate(floors) if widths[i] > floor]
        ):
            widest = max(loose, key=lambda i: (bars[i], widths[i]))
            widths[widest] = max(floors[widest], widths[widest] - max(1, excess // len(loose)))
    return widths


def panels(columns: Columns, room: int) -> list[Columns]:
    """A table that is too wide as several, which each repeat the columns that name the rows.

    There are none if those leave no room.
    """
    last = max((i for i, (column, _) in enumerate(columns) if column.kind == "number"), default=0)
    keys = [0, *(i for i in range(1, last) if columns[i][0].kind == "name")]
    parts = [keys]
    for place in (place for place in range(len(columns)) if place not in keys):
        if parts[-1] != keys and span(fit([columns[i] for i in (*parts[-1], place)], room)) > room:
            parts.append(keys)
        parts[-1] = sorted([*parts[-1], place])
    tables = [[columns[place] for place in part] for part in parts]
    return tables if all(span(fit(each, room)) <= room for each in tables) else []


def _extent(column: Column, cells: list[str]) -> tuple[int, int]:
    """The width that a column would like, and the least that it can do with."""
    if column.kind == "bar":
        return _BAR_WIDTH, _NARROWEST_BAR
    texts = {*cells}
    words = {word for text in texts for word in text.split(" ")} if column.kind == "text" else texts
    whole, broken = [column.title, *texts], [*column.title.split(" "), *words]
    return max(map(cell_len, whole)), max(map(cell_len, broken))


def _pieces(text: str, width: int) -> list[str]:
    """Words and runs of spaces. In a formula, a short bracket such as P(A | B) is one word."""
    if isinstance(text, Unbroken):
        return [text]
    bracket = rf"\([^()]{{1,{max(1, width * 3 // 5)}}}\)|" if isinstance(text, Math) else ""
    return re.findall(f" +|(?:{bracket}[^ ])+", text)


def wrap(spans: Iterable[Span], width: int, later_width: int) -> Iterator[list[Span]]:
    """Break lines at spaces only. A word that is too long overflows, and stays whole."""
    line: list[Span] = []
    used = 0
    word: list[Span] = []  # with the spaces before it; a word may cross spans
    pieces = [(piece, style) for text, style in spans for piece in _pieces(text, later_width)]
    for piece, style in [*pieces, (" ", "")]:
        if piece[0] == " " and word and word[-1][0][0] != " ":
            if line and used + sum(cell_len(text) for text, _ in word) > width:
                yield line
                width = later_width
                line, used, word = [], 0, [each for each in word if each[0][0] != " "]
            line += word
            used += sum(cell_len(text) for text, _ in word)
            word = []
        word.append((piece, style))
    yield line
