"""Putting a CPT's rows in the standard order: the first parent slowest, the last fastest."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice, product
from typing import NamedTuple

import numpy as np

from bnet.formats import numbers
from bnet.formats.draft import Draft, Family
from bnet.text import count, listing


class KeyedRow(NamedTuple):
    key: Sequence[str]  # a state of each parent
    text: str
    at: int

    @property
    def title(self) -> str:
        return f"({listing(self.key, 40)})" if self.key else "'default'"


def with_stars(family: Family) -> list[dict[str, int]]:
    """For each parent the index of each state, and -1 for `*` unless that is one."""
    return [{"*": -1} | {s: i for i, s in enumerate(each.states)} for each in family.parents]


def fill_flat(
    draft: Draft, family: Family, text: str, at: int, *, child_slowest: bool = False
) -> None:
    """Give a family its rows from one run of numbers, whose text starts at the offset `at`."""
    typed, height, width = numbers.words(text), family.height, len(family.child.states)
    family.locate = lambda _: at
    if height == 1 and (len(typed) != width or "," in text):
        family.rows = [text]  # as it stands, which may show decimal commas
    elif len(typed) != height * width:
        problem = numbers.stray_word(typed) or (
            f"has {count(len(typed), 'number')} but needs {height * width:,}: "
            f"{count(width, 'state')} for each of {height:,} settings of its parents"
        )
        name = family.child.name
        draft.table_fault(name, at, f"the table of {name} {problem}{numbers.comma_hint(text)}")
    elif child_slowest:
        family.rows = [" ".join(typed[row::height]) for row in range(height)]
    else:
        cut(family, text, at, typed, width)


def cut(family: Family, text: str, at: int, typed: Sequence[str], width: int) -> None:
    """Give a family a row for each `width` of the words `typed` in a text."""
    family.rows = list(map(" ".join, zip(*[iter(typed)] * width, strict=True)))
    starts: list[int] = []

    def locate(row: int) -> int:
        if not starts:
            firsts = islice(re.finditer(r"[^\s,]+", text), 0, None, width)
            starts.extend(at + word.start() for word in firsts)
        return starts[row]

    family.locate = locate


def fill_keyed(
    draft: Draft,
    family: Family,
    rows: Sequence[KeyedRow],
    default: KeyedRow | None = None,
    states: Sequence[Sequence[str]] | None = None,
) -> None:
    """Give a family rows listed in any order. Keys name the parents' own states, or `states`."""
    name, states = family.child.name, states or [parent.states for parent in family.parents]
    indices = [{state: i for i, state in enumerate(each)} for each in states]
    if any(len(index) < len(each) for index, each in zip(indices, states, strict=True)):
        draft.invalid.add(name)  # a parent lists a state twice, and has the fault
        return
    placed: dict[int, KeyedRow] = {}
    astray, missing_at = 0, family.at
    for row in rows:
        if problem := key_problem(family, row.key, indices):
            draft.table_fault(name, row.at, f"the row ({', '.join(row.key)}) of {name} {problem}")
            astray += 1
            continue
        number = 0
        for state, index in zip(row.key, indices, strict=True):
            number = number * len(index) + index[state]
        if placed.setdefault(number, row) is not row:
            problem = f"the row for {family.row_name(number)} is given twice; keep one"
            draft.table_fault(name, row.at, problem)
            missing_at = row.at  # very likely it was meant to be the missing one
    if default or len(placed) == family.height:
        family.rows = [default.text if default else ""] * family.height
        for number, row in placed.items():
            family.rows[number] = row.text
        family.locate = lambda number: (placed.get(number) or default or family).at
    else:
        _report_incomplete(draft, family, placed, astray, missing_at)


def key_problem(family: Family, key: Sequence[str], indices: list[dict[str, int]]) -> str | None:
    if len(key) != len(indices):
        parents = listing(parent.name for parent in family.parents)
        need = f"one for each of {parents}" if parents else "none, as it has no parents"
        return f"names {count(len(key), 'state')} but needs {need}"
    for state, parent, index in zip(key, family.parents, indices, strict=True):
        if state not in index:
            states = (each for each in index if index[each] >= 0)
            return f"names '{state}', but the states of {parent.name} are {listing(states)}"
    return None


def _report_incomplete(
    draft: Draft, family: Family, placed: dict[int, KeyedRow], astray: int, at: int
) -> None:
    """Check the rows that are there, and name one that is not, unless other faults explain it."""
    name = family.child.name
    for number, row in placed.items() if family.child.states else ():
        if problem := numbers.row_problem(row.text, len(family.child.states)):
            draft.table_fault(name, row.at, f"the row for {family.row_name(number)} {problem}")
            astray += row.text.count("(")  # a missing semicolon hides the next row in this one
    if len(placed) + astray < family.height:
        first = next(number for number in range(family.height) if number not in placed)
        others = family.height - len(placed) - 1
        rest = f", nor for {count(others, 'other setting')}" if others else ""
        problem = f"there is no row for {family.row_name(first)}{rest}"
        draft.table_fault(name, at, f"{problem}; add it, or a 'default' row")


def fill_tidy(
    family: Family, run: str, at: int, states: Sequence[tuple[str, ...]], tail: str
) -> bool:
    """The quick way for rows as programs write them, `(a, b)` and `tail` before the numbers.

    Each key is looked up whole. False if the run of rows is not just so.
    """
    *keys_and_rows, _ = run.replace(tail, ";").split(";")
    if len(keys_and_rows) != 2 * family.height:
        return False
    found = dict(zip(map(str.lstrip, keys_and_rows[::2]), keys_and_rows[1::2], strict=True))
    keys = _keys(*states) if family.height < 1000 else _keys.__wrapped__(*states)
    try:
        family.rows = list(map(found.pop, keys))
    except KeyError:
        return False
    offsets: dict[str, int] = {}

    def locate(row: int) -> int:
        if not offsets:
            offsets.update((key[0], at + key.start()) for key in re.finditer(r"\([^)]*", run))
        return offsets[keys[row]]

    family.locate = locate
    return True


@lru_cache(256)  # many families have parents with the same states
def _keys(first: tuple[str, ...], *others: tuple[str, ...]) -> list[str]:
    return list(map(", ".join, product([f"({state}" for state in first], *others)))


def settle_order(draft: Draft, evidence: str) -> None:
    """Deal with rows that aGrUM may have written, with the first parent fastest.

    Every row sums to 1 either way, so only the user can tell.
    """
    asked = False
    for name, family in draft.families.items():
        sizes = [size for parent in family.parents if (size := len(parent.states)) > 1]
        if draft.first_parent == "slowest" or len(sizes) < 2 or not family.rows:
            continue
        order = np.arange(family.height).reshape(sizes[::-1]).T.ravel().tolist()
        if draft.first_parent:
            _reorder(family, family.rows, order)
        elif [family.rows[row] for row in order] != family.rows:
            problem = (
                f"the order of the rows of {name} is ambiguous: {evidence}, which runs the first "
                "parent fastest, against the format. Say --first-parent fastest to read them as "
                "aGrUM does, or --first-parent slowest to follow the format"
            )
            if not asked:
                draft.table_fault(name, family.at, problem)
            asked = True
            draft.invalid.add(name)


def _reorder(family: Family, rows: list[str], order: list[int]) -> None:
    locate = family.locate
    family.rows = [rows[row] for row in order]
    family.locate = locate and (lambda row: locate(order[row]))


def fill_function(draft: Draft, family: Family, results: Sequence[str], at: int) -> None:
    """Give a family its CPT from the child's one state for each setting of the parents."""
    from bnet.model.gates import Deterministic

    name, states = family.child.name, family.child.states
    index = {state: i for i, state in enumerate(states)}
    if unknown := [result for result in results if result not in index]:
        problem = f"names '{unknown[0]}', but its states are {listing(states)}"
        draft.table_fault(name, at, f"the function of {name} {problem}")
    elif len(results) != family.height:
        problem = f"has {count(len(results), 'result')} for {count(family.height, 'setting')}"
        draft.table_fault(name, at, f"the function of {name} {problem} of its parents")
    else:
        family.gate = Deterministic([index[result] for result in results], len(states))
