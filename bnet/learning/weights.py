"""Rows that stand for several cases, as in a table of frequencies."""

import math
import shlex
from decimal import Decimal

import numpy as np

from bnet.data.cells import CaseColumn, meaning
from bnet.data.strays import is_total
from bnet.data.table import COUNT_TITLE, CaseTable
from bnet.errors import InputError
from bnet.factors.indexing import Array, Mask
from bnet.model.dataset import distinct

_HEAVIEST = 10**15
_FEW_VALUES = 20


def filled_rows(table: CaseTable) -> Mask:
    """The rows with anything in a variable's column."""
    filled = np.zeros(table.rows, bool)
    for column in table.columns.values():
        if column.numbers is not None:
            filled |= ~np.isnan(column.numbers)
            continue
        texts = np.array([bool(text.strip()) for text in column.texts])
        if texts[column.counts > 0].all():
            return np.ones(table.rows, bool)
        filled |= texts[column.cells]
    return filled


def weights_of(column: CaseColumn, rows: Mask) -> Array:
    """The number in each of these rows, and 0 in the others."""
    numbers = (x if isinstance(x, Decimal) else -1 for x in column.meanings)
    values = np.array([float(x) if 0 <= x <= _HEAVIEST else -1.0 for x in numbers])
    weights = np.where(rows, values[column.cells], 0.0)
    if weights[row := int(weights.argmin())] < 0:
        text = column.texts[column.cells[row]][:80]
        advice = "give a number from 0 to 1e15" + ", or name its --decimal mark" * ("," in text)
        raise column.error(row, f"the weight {column.name} is '{text}'; {advice}")
    return weights


def refuse_margins(table: CaseTable, weights: Array) -> None:
    """Stop at a state such as Sum whose weight is that of all the others, once or more over."""
    for column in table.columns.values():
        literal = {*map(meaning, column.reading.literal)}
        words = [(is_total(key) or key == "all") and key not in literal for key in column.meanings]
        if any(words) and (rest := weights[~(rows := np.array(words)[column.cells])].sum()):
            times, row = weights[rows].sum() / rest, int(rows.argmax())
            if times > 0.5 and abs(times - round(times)) < 0.005:
                word = shlex.quote(column.texts[column.cells[row]])
                problem = f"the rows with {word} in {column.name} add up the others. Remove them"
                raise column.error(row, f"{problem}, or if they are cases, say --literal {word}")


def refuse_counts(table: CaseTable, rows: Mask, explained: set[str]) -> None:
    """Stop at a table of frequencies: no two rows alike, and a column of numbers for their counts.

    That column is named as a count, or else it ends a table that lists every combination.
    """
    columns, height = table.columns | table.others, int(rows.sum())
    if any(each.numbers is not None for each in columns.values()):
        return
    for name, column in columns.items():
        others = [each for each in columns.values() if each is not column]
        titled = COUNT_TITLE.fullmatch(name)
        if name in explained or not others or not (titled or name == [*columns][-1]):
            continue
        kinds = [int(np.count_nonzero(each.counts)) for each in others]
        values = {key for key, n in zip(column.meanings, column.counts, strict=True) if n} - {""}
        if (values <= {0, 1} and len(name) == 1) or any(isinstance(x, str) for x in values):
            continue
        # Among ids and measurements no rows are alike anyway, and a weight is more often in kilos.
        if titled and name[0] in "wW" and max(kinds) > _FEW_VALUES:
            continue
        crossed = len(others) > 1 and math.prod(kinds) == height > max(kinds) and len(values) > 2
        cells = (each.cells[rows] for each in others)
        if (titled or crossed) and distinct(cells, height)[1].max() == 1:
            word = shlex.quote(name)
            otherwise = f"--keep {word} or " * (name in table.columns) + f"--ignore {word}"
            raise InputError(
                f"{table.source}: no two rows are alike, and {name} looks like their count. If so, "
                f"say --weights {word}; if each row is one case, {otherwise}"
            )
