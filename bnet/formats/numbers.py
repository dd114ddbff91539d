"""Turning the text of rows into checked probabilities."""

import math
import re
from collections.abc import Sequence
from decimal import Decimal

import numpy as np

from bnet.factors.indexing import Array
from bnet.text import count, underflows

_NUMBER = re.compile(r"[-+]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]{1,5})?")
_PORTABLE = re.compile(r"[0-9]+(\.[0-9]+)?([eE]-[0-9]+)?")
_DECIMAL_COMMA = re.compile(r"(?<![0-9.])[01],[0-9]+(?![0-9]*\.)")
ROUNDED = 0.005  # the most by which a row's sum may miss 1, however many digits it has
_ROUNDED = Decimal(str(ROUNDED))
_COARSELY_ROUNDED = Decimal("0.02")


def words(text: str) -> list[str]:
    """The words of a run of numbers. Commas only separate."""
    return text.replace(",", " ").split()


def parse(
    texts: Sequence[str], width: int, weights: set[str] | None = None
) -> tuple[Array, dict[str, str]]:
    """Rows as an array, each rescaled to sum to 1, and what is wrong with any of them.

    Given a set of `weights`, a row with another sum joins that set, and is not wrong.
    """
    values, doubtful = _parse_plain(texts, width)
    problems = {}
    for row in doubtful:
        text = texts[row]
        problem = row_problem(text, width)
        if problem and weights is not None and _are_weights(words(text), width):
            weights.add(text)
        elif problem:
            problems[text] = problem
        values[row] = 1.0 if text in problems else [float(word) for word in words(text)]
    values /= values.sum(axis=1, keepdims=True)
    values += 0.0  # turns -0 into 0
    return values, problems


def _parse_plain(texts: Sequence[str], width: int) -> tuple[Array, Sequence[int]]:
    """All rows in one call to NumPy, and the indices of those that need a closer look."""
    joined = ";".join(texts)
    lines = joined.replace(",", " ").replace("\n", " ").split(";")
    try:
        if len(lines) == len(texts) and lines[0].strip():
            values = np.loadtxt(lines, comments=None, ndmin=2)
            if values.shape == (len(texts), width):
                with np.errstate(invalid="ignore", over="ignore"):
                    plain = (abs(values.sum(axis=1) - 1) < 0.00499) & (values.min(axis=1) >= 0)
                if _may_underflow(joined):
                    plain &= [not _may_underflow(text) for text in texts]
                return values, np.flatnonzero(~plain).tolist()
    except ValueError:
        pass
    return np.empty((len(texts), width)), range(len(texts))


def _may_underflow(text: str) -> bool:
    return bool(re.search("-0*[1-9][0-9][0-9]", text)) or "0" * 200 in text


def row_problem(text: str, width: int) -> str | None:
    """What is wrong with a row, if anything."""
    typed = words(text)
    problem = _entry_problem(typed, width) or _sum_problem(typed)
    return problem and problem + comma_hint(text)


def _entry_problem(typed: Sequence[str], width: int) -> str | None:
    if stray := stray_word(typed):
        return stray
    if len(typed) != width:
        return f"has {count(len(typed), 'number')} for {count(width, 'state')}"
    if outside := [word for word in typed if not 0 <= float(word) < math.inf]:
        return f"holds {outside[0][:40]}, but a probability lies between 0 and 1"
    if lost := [word for word in typed if underflows(word)]:
        return f"holds {lost[0][:40]}, which is too small for a float; write 0, or 1e-300 or more"
    return None


def _sum_problem(typed: Sequence[str]) -> str | None:
    """A sum may miss 1 only as rounding would explain."""
    exact = [Decimal(word) for word in typed]
    total = sum(exact, Decimal(0))
    finest = min(0, *(int(each.as_tuple().exponent) for each in exact))
    rounding = len(exact) * Decimal(1).scaleb(max(finest, -400)) / 2
    miss = abs(total - 1)
    if miss <= _ROUNDED or (miss <= _COARSELY_ROUNDED and miss < rounding):
        return None
    percent = "; write fractions of 1, not percentages" if abs(total - 100) < 1 else ""
    return f"sums to {float(total):.10g}, not 1{percent}"


def _are_weights(typed: Sequence[str], width: int) -> bool:
    return not _entry_problem(typed, width) and 0 < sum(map(float, typed)) < 1e300


def completed(text: str) -> str:
    """A row that lacks its last number, with the number that brings it to 1."""
    typed = words(text)
    if _entry_problem(typed, len(typed)):
        return f"{text} 0"  # for `parse` to report
    return f"{text} {max(Decimal(0), 1 - sum(map(Decimal, typed), Decimal(0))):f}"


def portable(number: str) -> str:
    """A number in a spelling that every program reads, with the digits that it has.

    >>> [portable(each) for each in ("0.50", ".25", "1.", "+1.0e+00", "2e-05")]
    ['0.50', '0.25', '1', '1.0', '2e-05']
    """
    if _PORTABLE.fullmatch(number):
        return number
    value = Decimal(number).copy_abs()
    return f"{value:e}" if value.adjusted() < -6 else f"{value:f}"


def stray_word(typed: Sequence[str]) -> str | None:
    word = next((word for word in typed if not _NUMBER.fullmatch(word)), None)
    if word is None:
        return None
    if word[0] == "(" or word.lower().rstrip(":") in ("default", "property", "table"):
        return "does not end in ';'"
    hint = "; write decimals, such as 0.25" if word[0].isdigit() and {*word} & {*"/%"} else ""
    return f"holds '{word[:40]}', which is not a number{hint}"


def comma_hint(text: str) -> str:
    commas = "." not in text and _DECIMAL_COMMA.search(text)
    return "; if these are decimal commas, write points: 0.5, not 0,5" if commas else ""
