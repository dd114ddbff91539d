"""Telling cases from the other rows that a table may hold: totals, units, footers and headers."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from bnet.data.cells import MISSING_MARKS, CaseColumn, Reading, meaning, tidy
from bnet.data.numbers import number
from bnet.errors import InputError
from bnet.factors.indexing import Mask
from bnet.text import listing, shell_word

TOTALS = ("total", "totals", "subtotal", "grand total", "sum", "mean", "average", "gesamt", "summe")
_UNIT_OR_REMARK = re.compile(r"[(\[][^,]*[)\]]|#.*|\w+: .*")


def refuse_strays(
    source: str, columns: Sequence[CaseColumn], reading: Reading, guessed: bool
) -> None:
    """Stop at a row that would add states of its own. `guessed`: bnet chose the header's line."""
    tables = [_Texts(column, reading) for column in columns]
    repeats = np.logical_and.reduce([each.holds(each.name) for each in tables])
    like_cells = 2 * sum(each.title_is_cell(repeats) for each in tables) >= len(tables)
    if like_cells and guessed:
        raise InputError(
            f"{source}: the titles look like cells ({listing((each.name for each in tables), 6)}). "
            "If there is no header, name the columns with --columns A,B,...; if these are their "
            "names, give the header's line, as in --header 1"
        )
    if repeats.any() and not (like_cells or all(meaning(t.name) in t.literal for t in tables)):
        raise InputError(
            f"{source}, row {repeats.argmax() + 1}: this repeats the header. If files were joined, "
            "remove it; if there is no header, name the columns with --columns A,B,...; if it is "
            "a case, name its cells with --literal"
        )
    [filled] = np.logical_or.reduce([each.filled[each.cells] for each in tables]).nonzero()
    rows = {*filled[:1].tolist(), *filled[-1:].tolist(), *tables[0].totals()}
    for row in sorted(rows):
        if strays := _strays(tables, row):
            options = " ".join(f"--literal {shell_word(text[:80])}" for text in strays[:4])
            raise InputError(
                f"{source}, row {row + 1}: this looks like a total, a row of units or a remark, "
                f"and not like a case ({listing((text[:40] for text in strays), 4)}). Remove it, "
                f"or if it is a case, say {options}"
                + ". If it is the header, give its line with --header"
                * bool(row == filled[0])
            )


def _strays(tables: list["_Texts"], row: int) -> list[str]:
    """The cells that give a row away: one of the wrong kind, or all if each one is new."""
    cells = [(each, code) for each in tables if each.filled[code := each.cells.item(row)]]
    if any(meaning(each.texts[code]) in each.literal for each, code in cells):
        return []
    all_new = len(tables) > 1 and all(each.counts[code] == 1 for each, code in cells)
    return [
        tidy(each.texts[code])
        for each, code in cells
        if each.counts[code] == 1 and (each.is_stray(code) or (all_new and each.repeats))
    ]


class _Texts:
    """A column's distinct texts, and how often each one occurs."""

    def __init__(self, column: CaseColumn, reading: Reading) -> None:
        self.name, self.texts, self.cells = column.name, column.texts, column.cells
        self.literal: Collection[object] = {*map(meaning, reading.literal)}
        self.meanings = column.meanings
        gaps = {"", *MISSING_MARKS, *map(meaning, reading.missing)}
        self.filled = np.array([each not in gaps for each in self.meanings], bool)
        self.counts = column.counts * self.filled
        self.numeric = np.array([not isinstance(each, str) for each in self.meanings], bool)

    @property
    def repeats(self) -> bool:
        """Whether all values but one recur, so that a new one stands out."""
        return bool((self.counts == 1).sum() == 1 and (self.counts > 1).sum() > 1)

    def holds(self, text: str) -> Mask:
        """The rows that have this text, in any spelling."""
        key = meaning(text)
        found = np.array([each == key for each in self.meanings], bool)
        return found[self.cells] if found.any() else np.zeros(len(self.cells), bool)

    def title_is_cell(self, repeats: Mask) -> bool:
        """Whether the title is a number above numbers, or recurs outside a repeated header."""
        if number(self.name) is not None:
            return bool(2 * self.counts[self.numeric].sum() > self.counts.sum())
        return bool((self.holds(self.name) & ~repeats).any())

    def totals(self) -> list[int]:
        """The rows whose cell is a word for a total."""
        codes = [code for code, each in enumerate(self.meanings) if _is_total(each)]
        return [int((self.cells == code).argmax()) for code in codes if self.counts[code] == 1]

    def is_stray(self, code: int) -> bool:
        """Whether a text is a word for a total, a unit, a word among numbers, or the reverse."""
        same_kind = self.counts[self.numeric == self.numeric[code]]
        if same_kind.max() == 1 and 3 * same_kind.sum() <= self.counts.sum():
            return same_kind.sum() <= 2 or _is_total(self.meanings[code])
        if _UNIT_OR_REMARK.fullmatch(tidy(self.texts[code])):
            return sum(bool(_UNIT_OR_REMARK.fullmatch(tidy(text))) for text in self.texts) == 1
        return _is_total(self.meanings[code])


def _is_total(key: object) -> bool:
    return isinstance(key, str) and key.rstrip(":") in TOTALS
