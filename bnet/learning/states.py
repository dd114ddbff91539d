"""The states that a column's cells show, where no network says what they are."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal

from bnet.cases.cells import MISSING_MARKS, meaning, tidy
from bnet.cases.whole import Column
from bnet.names import TRUTH_WORDS

_WHOLE = re.compile(r"-?(0|[1-9][0-9]*)([.,]0+)?")


def spellings(column: Column) -> dict[str | Decimal, list[str]]:
    """The cells that are no gap, grouped by meaning, with the commonest spelling first.

    NA is a state where there would otherwise be nothing to tell apart, and * where ** is one.
    """
    groups: dict[str | Decimal, dict[str, None]] = {}
    met = zip(column.counts.tolist(), column.texts, column.meanings, strict=True)
    for _, text, key in sorted((-n, text, key) for n, text, key in met if n):
        groups.setdefault(key, {})[tidy(text)] = None
    complete = "" not in groups
    for text in ("", *column.reading.missing):
        groups.pop(meaning(text), None)
    gaps = set(MISSING_MARKS).difference(map(meaning, column.reading.literal))
    if len(groups.keys() - gaps) == 1 and complete:
        gaps.discard("na")
    if "**" in groups:
        gaps.discard("*")
    keys = sorted(groups.keys() - gaps, key=lambda key: (isinstance(key, str), key))
    return {key: list(groups[key]) for key in keys}


def discover(
    column: Column, groups: dict[str | Decimal, list[str]], exact: bool
) -> tuple[str, ...]:
    """A state for each meaning, or if `exact` for each spelling. A categorical has its own.

    They are sorted, numbers by value, so that the order of the rows does not matter.
    """
    if column.declared:
        return tuple(text for text in column.texts if text and text not in column.reading.missing)
    return tuple(
        text for texts in groups.values() for text in (sorted(texts) if exact else texts[:1])
    )


def ambiguous(groups: dict[str | Decimal, list[str]]) -> Iterator[Sequence[str]]:
    """Spellings that may be one value or several: AA and Aa, or 1.1 and 1.10; not Yes and yes."""
    for key, texts in groups.items():
        if len(texts) > 1 and not all(
            map(_is_word if isinstance(key, str) else _WHOLE.fullmatch, texts)
        ):
            if isinstance(key, str) and len({" ".join(text.split()) for text in texts}) == 1:
                continue
            yield sorted(texts)


def _is_word(text: str) -> bool:
    """Whether letter case is a mere matter of style in a text, as it is not in a short code."""
    runs = re.findall(r"[^\W\d_]+", text)
    letters = "".join(runs).casefold()
    plain = all(run.islower() or run.isupper() or run.istitle() for run in runs)
    return plain and (len(set(letters)) > 2 or (len(letters) > 1 and letters in TRUTH_WORDS))
