"""Telling cases from the other rows that a table may hold: totals, units, footers and headers."""

import re
import shlex
from collections.abc import Sequence

import numpy as np

from bnet.data.cells import MISSING_MARKS, CaseColumn, meaning
from bnet.data.numbers import number
from bnet.errors import InputError
from bnet.factors.indexing import Mask
from bnet.names import TRUTH_WORDS
from bnet.text import listing

TOTALS = ("total", "totals", "subtotal", "grand total", "sum", "gesamt", "summe", "mean", "average")
_REMARK = re.compile(r"[(\[{].*[)\]}]|#.*|\S+\s.*", re.DOTALL)


def refuse_strays(columns: Sequence[CaseColumn], guessed: bool) -> None:
    """Stop at a row that would add states of its own. `guessed`: bnet chose the header's line."""
    titles, first = {each.name for each in columns}, columns[0]
    literal = {*map(meaning, first.reading.literal)}
    repeats = np.logical_and.reduce([_holds(each, titles) for each in columns])
    like_cells = [each.name for each in columns if _is_cell(each, repeats)]
    headless = 2 * len(like_cells) >= len(columns) or TRUTH_WORDS & {*map(meaning, like_cells)}
    if headless and guessed:
        raise InputError(
            f"{first.source}: the titles look like cells ({listing((c.name for c in columns), 6)})."
            " If there is no header, name the columns with --columns A,B,...; if these are their "
            "names, give the header's line, as in --header 1"
        )
    if repeats.any() and not (headless or literal >= {*map(meaning, titles)}):
        raise first.error(
            int(repeats.argmax()),
            "this repeats the header. If files were joined, remove it; if there is no header, name "
            "the columns with --columns A,B,...; if it is a case, name its cells with --literal",
        )
    tables = [_Texts(each) for each in columns]
    filled, odd, unlike, new, usual = counts = np.zeros((5, len(first.cells)), np.int32)
    for each in tables:  # count each row's cells of each kind
        kinds = each.filled, each.odd, each.unlike, each.new, each.usual
        for count, kind in zip(counts, kinds, strict=True):
            if kind.any():
                count += kind[each.cells]
    [rows] = filled.nonzero()
    for end in (*rows[:1], *rows[-1:]):
        odd[end] += unlike[end] or 1 < new[end] == filled[end]
    for row in np.flatnonzero(((odd > 0) | (unlike > 1)) & (usual == 0)).tolist():
        cells = ((each, each.cells.item(row)) for each in tables)
        texts = {each.texts[at]: None for each, at in cells if each.once[at]}
        if literal.isdisjoint(map(meaning, texts)):
            options = " ".join(f"--literal {shlex.quote(text[:80])}" for text in [*texts][:4])
            header = ". If it is the header, give its line with --header" * bool(row == rows[0])
            raise first.error(
                row,
                "this looks like a total, a row of units or a remark, and not like a case "
                f"({listing((text[:40] for text in texts), 4)}). Remove it, or if it is a case, "
                f"say {options}{header}",
            )


class _Texts:
    """Which of a column's distinct texts speak for a case, and which against one."""

    def __init__(self, column: CaseColumn) -> None:
        self.texts, self.cells = column.tidied, column.cells
        gaps = {"", *MISSING_MARKS, *map(meaning, column.reading.missing)}
        self.filled = np.array([each not in gaps for each in column.meanings], bool)
        words = np.array([isinstance(each, str) for each in column.meanings], bool)
        counts = column.counts * self.filled
        self.once, recurring = (once := counts == 1), counts > 1
        self.unlike = np.zeros_like(once)
        self.usual = recurring & words  # a number in a total may recur by chance
        self.new = once & (counts[recurring].sum() > max(4, 2 * once.sum()))
        self.odd = once & np.array([is_total(each) for each in column.meanings], bool)
        for kind in words, ~words:  # a word among numbers, or the reverse
            if counts[kind].sum() == once[kind].sum() <= min(2, counts.sum() / 3):
                self.unlike |= once & kind
        if self.new.any():
            remarks = np.array([bool(_REMARK.fullmatch(text)) for text in self.texts])
            self.odd |= self.new & remarks & ~(remarks & recurring).any()


def _holds(column: CaseColumn, texts: set[str]) -> Mask:
    """The rows that have one of these texts."""
    return np.array([each in texts for each in column.tidied], bool)[column.cells]


def _is_cell(column: CaseColumn, repeats: Mask) -> bool:
    """Whether the title is a number above numbers, or recurs outside a repeated header."""
    if number(column.name) is None:
        return bool((_holds(column, {column.name}) & ~repeats).any())
    numbers = np.array([not isinstance(key, str) for key in column.meanings])
    return bool(column.counts[numbers].sum() * 2 > len(column.cells))


def is_total(key: object) -> bool:
    return isinstance(key, str) and key.rstrip(":") in TOTALS
