"""From columns to variables, where no network says what their states are."""

import re
import shlex
from collections.abc import Collection, Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import chain

import numpy as np

from bnet.data.cells import MISSING, MISSING_MARKS, CaseColumn, meaning
from bnet.data.numbers import number
from bnet.errors import InputError, LimitError
from bnet.learning.cuts import INFINITY, Measurement
from bnet.model.scale import parse_interval
from bnet.names import TRUTH_WORDS
from bnet.text import count, listing

MAX_STATES = 1000
_MANY = 20  # distinct values
_RARE = 5  # rows
_ID = re.compile(r"(?i:(\b|_)id)$|[a-z]I[dD]$")
_RAY = re.compile(r"([<>]) ?(-?[0-9]*\.?[0-9]+)")
_WHOLE = re.compile(r"-?(0|[1-9][0-9]*)([.,]0+)?")


class ColumnStates:
    """A column, and the states that its cells show."""

    def __init__(self, column: CaseColumn, exact: bool = False) -> None:
        groups = spellings(column)
        self.name, self.states = column.name, discover(column, groups, exact)
        self.declared = column.declared
        self.doubts = [] if exact or self.declared else list(ambiguous(groups))
        self.codes = column.codes(self.states)
        self.filled = int((self.codes != MISSING).sum())
        self._values = [number(state, column.decimal.mark) for state in self.states]
        self.words = [s for s, x in zip(self.states, self._values, strict=True) if x is None]
        self.numeric = 5 * len(self.words) <= len(self.states)  # but for a few, such as n/a

    @property
    def is_id(self) -> bool:
        """Text that seldom repeats, or whole numbers that count the rows."""
        kinds = len(self.states)
        if self.declared:
            return kinds > MAX_STATES
        if not self.numeric:
            return self._seldom_repeats or kinds > min(MAX_STATES, max(_MANY, self.filled / 2))
        if not (self._seldom_repeats and all(state.isdigit() for state in self.states)):
            return False
        dense = Decimal(self.states[-1]) - Decimal(self.states[0]) < 2 * kinds
        return dense or bool(_ID.search(self.name))

    @property
    def is_measurement(self) -> bool:
        many = len(self.states) > _MANY or self._seldom_repeats
        return self.numeric and many and not (self.declared or self.is_id)

    @property
    def has_fractions(self) -> bool:
        return self.is_measurement and any(x != int(x) for x in self._values if x)

    @property
    def is_code(self) -> bool:
        """Numbers that are names, as their leading zeros show."""
        padded = any(len(state) > 1 and state[0] == "0" for state in self.states)
        digits = all(map(str.isdigit, self.states))
        return padded and digits and len(self.states) <= min(MAX_STATES, self.filled / 2)

    def check_thousands(self) -> None:
        """Refuse to take 51,257 for a word."""
        commas = [word for word in self.words if number(word, ".") is not None]
        if 2 * len(commas) > len(self.words):
            raise InputError(
                f"{self.name} has numbers such as {commas[0]}. Say --decimal . if the commas part "
                "the thousands, or --decimal , if they are decimal marks"
            )

    @property
    def _seldom_repeats(self) -> bool:
        return len(self.states) > max(7, 0.9 * self.filled)

    @property
    def has_rare_numbers(self) -> bool:
        """Whether new cases are likely to hold numbers that these do not."""
        counts = np.bincount(self.codes.astype(np.intp) + 1, minlength=len(self.states) + 1)[1:]
        return self.numeric and not self.declared and len(counts) > 2 and counts.min() < _RARE

    def measurement(self, rule: int | Sequence[Decimal] | None) -> Measurement:
        """The column as numbers to cut. If the target chooses the cuts, a word stays a state.

        A reading such as <5 joins the first or the last bin.
        """
        self.check_thousands()
        rays = {word: ray for word in self.words if (ray := _RAY.fullmatch(word))}
        words = [word for word in self.words if word not in rays]
        odd = words if rule is not None else [word for word in words if parse_interval(word)]
        if odd or len(self.words) == len(self.states):
            raise InputError(
                f"{self.name} cannot be cut into bins, since '{(odd or self.words)[0][:80]}' is "
                "not a number. If that marks a gap, name it with --missing"
            )
        low = max((Decimal(x[2]) for x in rays.values() if x[1] == "<"), default=-INFINITY)
        high = min((Decimal(x[2]) for x in rays.values() if x[1] == ">"), default=INFINITY)
        if low > high or (isinstance(rule, Sequence) and not low <= rule[0] <= rule[-1] <= high):
            raise InputError(f"{self.name} has {listing(rays)}, which a cut would go through")
        ends = {w: low.next_minus() if x[1] == "<" else high for w, x in rays.items()}
        values = [ends.get(state, x) for state, x in zip(self.states, self._values, strict=True)]
        self.doubts = []
        return Measurement(values, words, rule, (low, high))


def refuse_unfit(candidates: Mapping[str, ColumnStates], kept: Collection[str]) -> None:
    """Name every column that looks like an id or a measurement, and say what to do with it."""
    faults = []
    for name, each in candidates.items():
        word = shlex.quote(name)
        values = f"{count(len(each.states), 'value')} in {count(each.filled, 'row')}"
        if name in kept:
            if len(each.states) > MAX_STATES:
                raise LimitError(
                    f"{name} has {values}, over the limit of {MAX_STATES:,} states; "
                    "use --bins or --ignore"
                )
        elif each.is_id:
            faults.append(f"{name} looks like an id ({values}): try --ignore {word}")
        elif each.is_measurement:
            gaps = "".join(f" --missing {shlex.quote(text[:80])}" for text in each.words[:3])
            faults.append(f"{name} looks like a measurement ({values}): try --bins {word}=4{gaps}")
    if faults:
        rest = [f"And {count(len(faults) - 12, 'more column')}."] if len(faults) > 12 else []
        hint = "To make every value of a column a state all the same, name it with --keep."
        if any(each.is_measurement for name, each in candidates.items() if name not in kept):
            hint = f"With --continuous all, measurements stay numbers.\n{hint}"
        raise InputError("\n".join([*faults[:12], *rest, hint]))


def refuse_ambiguous(candidates: Mapping[str, ColumnStates], merged: Collection[str]) -> None:
    """Name the columns with codes that differ only in letter case, or only as text."""
    if doubtful := {n: c.doubts[0] for n, c in candidates.items() if c.doubts and n not in merged}:
        lines = [f"{name} has the cells {listing(texts)}." for name, texts in doubtful.items()]
        exact, merge = (
            " ".join(f"{option} {shlex.quote(name)}" for name in [*doubtful][:12])
            for option in ("--exact", "--merge")
        )
        advice = f"If these are different states, say {exact}; if they are one, {merge}."
        raise InputError("\n".join([*lines[:12], advice]))


def spellings(column: CaseColumn) -> dict[str | Decimal, list[str]]:
    """The cells that are no gap, grouped by meaning, with the commonest spelling first.

    NA, null and - are states where there would otherwise be nothing to tell apart; * is one
    beside **, and - beside +.
    """
    groups: dict[str | Decimal, dict[str, None]] = {}
    met = zip((-column.counts).tolist(), column.texts, column.tidied, column.meanings, strict=True)
    for _, _, text, key in sorted(each for each in met if each[0]):
        groups.setdefault(key, {})[text] = None
    complete = "" not in groups
    for text in ("", *column.reading.missing):
        groups.pop(meaning(text), None)
    gaps = set(MISSING_MARKS).difference(map(meaning, column.reading.literal))
    if len(groups.keys() - gaps) == 1 and complete:
        gaps -= {"na", "null", "-"}
    if "**" in groups:
        gaps.discard("*")
    if {"+", "++", "+/-"} & groups.keys():
        gaps -= {"-", "--"}
    keys = sorted(groups.keys() - gaps, key=lambda key: (isinstance(key, str), key))
    return {key: list(groups[key]) for key in keys}


def discover(
    column: CaseColumn, groups: dict[str | Decimal, list[str]], exact: bool
) -> tuple[str, ...]:
    """A state for each meaning, or if `exact` for each spelling. A categorical has its own.

    They are sorted, numbers by value, so that the order of the rows does not matter.
    """
    if column.declared:
        return tuple(text for text in column.texts if text and text not in column.reading.missing)
    return tuple(chain(*(sorted(texts) if exact else texts[:1] for texts in groups.values())))


def ambiguous(groups: dict[str | Decimal, list[str]]) -> Iterator[Sequence[str]]:
    """Spellings that may be one value or several: AA and Aa, or 1.1 and 1.10; not Yes and yes."""
    for key, texts in (each for each in groups.items() if len(each[1]) > 1):
        words = isinstance(key, str)
        styles = all(map(_is_word if words else _WHOLE.fullmatch, texts))
        spellings = {" ".join(text.split()) for text in texts}
        lone = words and len(groups) == 1 and key not in TRUTH_WORDS  # CDE, Cde and cde, alone
        if len(spellings) > 1 and (lone or not styles):
            yield sorted(texts)


def _is_word(text: str) -> bool:
    """Whether letter case is a mere matter of style in a text, as it is not in a short code."""
    runs = re.findall(r"[^\W\d_]+", text)
    letters = "".join(runs).casefold()
    plain = all(run.islower() or run.isupper() or run.istitle() for run in runs)
    return plain and (len(set(letters)) > 2 or (len(letters) > 1 and letters in TRUTH_WORDS))
