"""From cells to states. A column has few distinct texts, so each is looked at only once."""

import math
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property

import numpy as np

from bnet.data.numbers import DecimalMark, number
from bnet.errors import InputError
from bnet.factors.indexing import Array, Indices, code_type
from bnet.model.network import Network
from bnet.model.scale import Scale, scale_of
from bnet.text import listing, spreadsheet_safe

MISSING, UNKNOWN = -1, -2  # codes besides the indices of states

# What R, pandas, SQL, Excel, SAS, Weka and Netica write for a missing value, in lower case.
_MARKS = r"na n/a n.a. n.a <na> nan null \n . .. - -- ? * #n/a #null! #div/0! #value! #num! #ref!"
MISSING_MARKS = _MARKS.split()
_FULL_WIDTH = {0xFEE0 + code: code for code in range(ord("!"), ord("~") + 1)}  # to ASCII
_MOST_NOTES = 8


@dataclass(frozen=True)
class Reading:
    """How to read a table of cases."""

    encoding: str = "utf-8"
    missing: Sequence[str] = ()  # more texts that mean "not observed"
    keep: Sequence[str] = ()  # columns that are no misspelt variables, however alike their names
    literal: Sequence[str] = ()  # texts to take as they are, though they look like a gap or a total
    columns: Sequence[str] = ()  # the titles, for a file that has no header
    header: int | None = None  # the line of the header, from 1
    decimal: str = ""  # "." or ",", where the cells leave it in doubt
    allow_unseen: bool = False  # whether a cell that is no state is missing, and not a fault

    def __post_init__(self) -> None:
        lists = self.missing, self.keep, self.literal, self.columns
        if any(isinstance(each, str) for each in lists):
            raise InputError("missing, keep, literal and columns are lists of texts, not one text")
        if self.decimal not in ("", ".", ","):
            raise InputError(f"the decimal mark is '.' or ',', not '{self.decimal}'")


def tidy(text: str) -> str:
    """Text without stray spaces, or the quotes behind them, or the mark of `spreadsheet_safe`."""
    bare = unicodedata.normalize("NFC", text).strip().lstrip("\ufeff")
    if text[:1].isspace() and len(bare) > 1 and bare[0] == bare[-1] == '"':
        bare = bare[1:-1].strip()
    return bare[1:] if bare[:1] == "'" and spreadsheet_safe(bare[1:]) == bare else bare


def meaning(text: str, mark: str = "") -> str | Decimal:
    """What all spellings of a cell share: TRUE is true, `poor.` is poor, and 1.0 is 1."""
    text = tidy(text)
    text = text if text.isascii() else text.translate(_FULL_WIDTH)
    if (value := number(text, mark)) is not None:
        return value
    text = text if text in ("Na", "Nan") else " ".join(text.casefold().split())  # names, not gaps
    return text[:-1] if text[-1:] == "." and text[:-1].isalpha() else text


def bin_names(edges: Sequence[Decimal]) -> tuple[str, ...]:
    """The states that these edges cut the numbers into. Each includes its lower end."""
    ends = [f"{edge:f}" for edge in edges]
    return f"<{ends[0]}", *map("{}..{}".format, ends, ends[1:]), f">={ends[-1]}"


class Codebook:
    """The code of any text, for one variable. An exact spelling wins over a loose one.

    Any other number has the code of the state that holds it, by `values` or by the states' names.
    """

    def __init__(self, states: Sequence[str], reading: Reading, values: Sequence[str] = ()) -> None:
        self.states, self.dtype, missing = states, code_type(len(states)), reading.missing
        self._values, self._reading = tuple(values or states), reading
        self.read_as: dict[str, str] = {}  # the first few texts that were not taken as written
        self._exact = {"": MISSING} | {state: code for code, state in enumerate(states)}
        self._exact |= {spreadsheet_safe(state): code for code, state in enumerate(states)}
        self._exact |= dict.fromkeys(missing, MISSING)

    @cached_property
    def _loose(self) -> dict[str | Decimal, int]:
        states, missing = self.states, self._reading.missing
        loose: dict[str | Decimal, int] = {}
        for code, key in enumerate(map(meaning, states)):
            loose[key] = UNKNOWN if key in loose else code
        loose |= {meaning(state): MISSING for state in states if state in missing}
        return dict.fromkeys([*MISSING_MARKS, *map(meaning, missing)], MISSING) | loose

    @cached_property
    def _scale(self) -> Scale:
        return scale_of(self._values)

    def code(self, text: str, mark: str = "") -> int:
        if text in self._exact or (text := tidy(text)) in self._exact:
            return self._exact[text]
        key = meaning(text, mark)
        is_number = isinstance(key, Decimal) and key not in self._loose
        if is_number and (held := self._scale.holding(float(key))) is not None:
            return MISSING if self.states[held] in self._reading.missing else held
        code = self._loose.get(key, UNKNOWN)
        if code == UNKNOWN and (held := self._scale.covering(text)) is not None:
            return held
        code = MISSING if code == UNKNOWN and self._reading.allow_unseen else code
        if code != UNKNOWN and len(self.read_as) <= _MOST_NOTES:
            self.read_as[text] = "missing" if code == MISSING else self.states[code]
        return code

    def codes(self, texts: Iterable[str], mark: str = "") -> Indices:
        return np.array([self.code(text, mark) for text in texts], self.dtype)


def codebooks(network: Network, names: Iterable[str], reading: Reading) -> dict[str, Codebook]:
    variables = map(network.__getitem__, names)
    return {v.name: Codebook(v.states, reading, v.state_values) for v in variables}


def numbers_in(texts: Iterable[str], reading: Reading, mark: str) -> Array:
    """The number in each text, with NaN for a gap, and infinity for what is neither."""
    gaps = {"", *MISSING_MARKS, *(meaning(text, mark) for text in reading.missing)}
    other = math.nan if reading.allow_unseen else math.inf
    keys = (meaning(text.lower(), mark) for text in texts)
    return np.array(
        [math.nan if x in gaps else other if isinstance(x, str) else float(x) for x in keys]
    )


def respellings(books: Mapping[str, Codebook]) -> list[str]:
    """Notes on the cells of these columns that were read as something else than they spell."""
    columns: dict[tuple[str, str], list[str]] = {}
    for name, book in books.items():
        for pair in book.read_as.items():
            columns.setdefault(pair, []).append(name)
    notes = [f"{a} was read as {b} in {listing(names, 5)}." for (a, b), names in columns.items()]
    return notes if len(notes) <= _MOST_NOTES else [*notes[:_MOST_NOTES], "And more of the kind."]


@dataclass(eq=False)
class CaseColumn:
    name: str
    source: str
    reading: Reading
    decimal: DecimalMark  # of the whole table
    texts: list[str] = field(default_factory=list)  # each distinct cell, and perhaps some more
    cells: Indices = field(default_factory=lambda: np.zeros(0, np.int8))  # indices into `texts`
    declared: bool = False  # a categorical: its texts are its states, in order
    book: Codebook | None = None  # that of the latest `codes`
    numbers: Array | None = None  # in place of texts and cells, for a continuous variable

    @cached_property
    def counts(self) -> Indices:
        """How many rows hold each text."""
        return np.bincount(self.cells, minlength=len(self.texts))

    @cached_property
    def tidied(self) -> list[str]:
        return [*map(tidy, self.texts)]

    @cached_property
    def meanings(self) -> list[str | Decimal]:
        return [meaning(text, self.decimal.mark) for text in self.texts]

    def codes(self, states: Sequence[str], values: Sequence[str] = ()) -> Indices:
        """For each row the index of its state, or -1 for a gap. Any other cell is an error."""
        self.book = Codebook(states, self.reading, values)
        met = (text if n else "" for text, n in zip(self.texts, self.counts.tolist(), strict=True))
        codes = self.book.codes(met, self.decimal.mark).take(self.cells)
        if (unknown := codes == UNKNOWN).any():
            row = int(unknown.argmax())
            raise self.error(
                row,
                f"{self.name} has no state '{self.texts[self.cells[row]][:80]}'; its states are "
                f"{listing(states)}. If that marks a gap, name it with --missing; "
                "--allow-unseen reads every such cell as one",
            )
        return codes

    def error(self, row: int, problem: str) -> InputError:
        return InputError(f"{self.source}, row {row + 1}: {problem}")
