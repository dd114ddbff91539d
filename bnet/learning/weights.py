"""Rows that stand for several cases, as in a table of frequencies."""

from decimal import Decimal

import numpy as np

from bnet.data.cells import CaseColumn
from bnet.data.table import COUNT_TITLE, CaseTable
from bnet.errors import InputError
from bnet.factors.indexing import Array, Mask
from bnet.model.dataset import distinct
from bnet.text import shell_word

_HEAVIEST = 10**15
_FEW_VALUES = 20


def filled_rows(table: CaseTable) -> Mask:
    """The rows with anything in a variable's column."""
    filled = np.zeros(table.rows, bool)
    for column in table.columns.values():
        texts = np.array([bool(text.strip()) for text in column.texts])
        if texts[column.counts > 0].all():
            return np.ones(table.rows, bool)
        filled |= texts[column.cells]
    return filled


def weights_of(column: CaseColumn, rows: Mask) -> Array:
    """The number in each of these rows, and 0 in the others."""
    weights = np.where(rows, _numbers(column)[column.cells], 0.0)
    if (wrong := weights < 0).any():
        row = int(wrong.argmax())
        text = column.texts[column.cells[row]][:80]
        raise column.error(
            row, f"the weight {column.name} is '{text}'; give a number from 0 to 1e15"
        )
    return weights


def _numbers(column: CaseColumn) -> Array:
    """The value of each text, with -1 for one that is no weight."""
    numbers = (x if isinstance(x, Decimal) else -1 for x in column.meanings)
    return np.array([float(x) if 0 <= x <= _HEAVIEST else -1.0 for x in numbers])


def refuse_counts(table: CaseTable, rows: Mask, explained: set[str]) -> None:
    """Stop at a table of frequencies: no two rows alike, and a column that is named as a count."""
    columns = table.columns | table.others
    for name, column in columns.items():
        if name in explained or not COUNT_TITLE.fullmatch(name):
            continue
        others = [each for each in columns.values() if each is not column]
        if not others or (_numbers(column)[column.cells[rows]] < 0).any():
            continue
        # Among ids and measurements no rows are alike anyway, and a weight is more often in kilos.
        if name[0] in "wW" and max(len(each.texts) for each in others) > _FEW_VALUES:
            continue
        if distinct((each.cells[rows] for each in others), int(rows.sum()))[1].max() == 1:
            word = shell_word(name)
            otherwise = f"--keep {word} or " * (name in table.columns) + f"--ignore {word}"
            raise InputError(
                f"{table.source}: no two rows are alike, and {name} looks like their count. If so, "
                f"say --weights {word}; if each row is one case, {otherwise}"
            )
