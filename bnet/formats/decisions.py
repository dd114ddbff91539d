"""Utilities, as every format gives them: a number for each setting of the parents, or a formula."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import prod

import numpy as np
from lark import Token

from bnet import names
from bnet.errors import InputError
from bnet.factors.factor import Factor
from bnet.factors.indexing import Array
from bnet.formats import numbers, rows
from bnet.formats.draft import Declaration, Draft, Family
from bnet.formats.rows import KeyedRow
from bnet.model import expression as ex
from bnet.model.cpd import all_settings
from bnet.model.decision import FORBIDDEN, MAX_UTILITY, Utility
from bnet.model.formula import read_number
from bnet.model.notation import ExpressionError, Kind, Reader, parse
from bnet.text import count, listing

_FORBIDDEN = FORBIDDEN, "@imposs"  # the second is Netica's
_THOUSANDS = re.compile(r"0[0-9]{2}(\.[0-9]*)?")


def fill_flat(draft: Draft, family: Family, text: str, at: int) -> None:
    """Give a utility its numbers from one run, the last parent changing fastest."""
    if len(typed := numbers.words(text)) != family.height:
        need = f"needs {family.height:,}: one for each setting of its parents"
        _fault(draft, family, at, f"has {count(len(typed), 'number')} but {need}")
    elif (values := _numbers(draft, family, typed, at)) is not None:
        _give(draft, family, values, at)


def fill_keyed(
    draft: Draft, family: Family, keyed: Sequence[KeyedRow], default: KeyedRow | None
) -> None:
    """Give a utility its numbers from rows, whose keys may hold `*` for any state."""
    indices = rows.with_stars(family)
    wide = [len(each.states) > 1 for each in family.parents]
    table = np.full([len(each.states) for each in family.parents if each.states[1:]], np.nan)
    for row in [*keyed, *filter(None, [default])]:
        key, typed = row.title, numbers.words(row.text)
        problem = None if row is default else rows.key_problem(family, row.key, indices)
        if len(typed) != 1 and not problem:
            problem = numbers.stray_word(typed) or f"has {count(len(typed), 'number')}, not one"
        if problem:
            return _fault(draft, family, row.at, f"has the row {key}, which {problem}")
        if (values := _numbers(draft, family, typed, row.at)) is None:
            return None
        states = (
            index[state] for index, state, kept in zip(indices, row.key, wide, strict=False) if kept
        )
        part = table[(*(slice(None) if state < 0 else state for state in states), ...)]
        if row is not default and (~np.isnan(part) & (part != values[0])).any():
            return _fault(draft, family, row.at, f"has the row {key}, against an earlier one")
        np.copyto(part, values[0], where=np.isnan(part))
    if (gaps := np.isnan(table)).any():
        problem = f"there is no row for {family.row_name(int(gaps.argmax()))}"
        return draft.table_fault(family.child.name, family.at, f"{problem}; add it, or a 'default'")
    return _give(draft, family, table, family.at)


def fill_formula(draft: Draft, family: Family, text: str, at: int) -> None:
    parents = [each.variable() for each in family.parents]
    try:
        expression, pieces, midpoints = read_number(text, family.child.name, parents)
    except ExpressionError as error:
        problem = f"in the formula of {family.child.name}, {error}"
        return draft.table_fault(family.child.name, at + error.at, problem)
    draft.note_midpoints(family.child.name, midpoints)
    sizes = [len(each.states) for each in parents]
    values = ex.evaluate(expression, all_settings(sizes))
    return _give(draft, family, np.broadcast_to(values, [n for n in sizes if n > 1]), at, pieces)


def fill_zeros(draft: Draft, family: Family) -> None:
    draft.notes.append(f"the utility {family.child.name} has no table, and is read as 0")
    _give(draft, family, np.zeros(family.height), family.at)


def _numbers(draft: Draft, family: Family, typed: Sequence[str], at: int) -> Array | None:
    stray = numbers.stray_word([word for word in typed if word.lower() not in _FORBIDDEN])
    if thousands := next(filter(_THOUSANDS.fullmatch, typed), None):
        stray = f"holds '{thousands}'; a comma parts two numbers, so write 1000 for 1,000"
    if stray:
        _fault(draft, family, at, stray + f"; write {FORBIDDEN} for that" * ("'-inf" in stray))
        return None
    # A number too large for a float must not pass for a forbidden one.
    values = (-np.inf if x.lower() in _FORBIDDEN else max(float(x), -1e308) for x in typed)
    return np.fromiter(values, float, len(typed))


def _give(
    draft: Draft, family: Family, values: Array, at: int, formula: Sequence[str | int] = ()
) -> None:
    try:
        family.gate = utility = Utility(values, formula)
        family.child.states = utility.states
    except InputError:
        row = int((~(abs(values) <= MAX_UTILITY) & (values != -np.inf)).argmax())
        problem = f"has no value within ±{MAX_UTILITY:g}, as with 1/0 or log(0)"
        draft.table_fault(family.child.name, at, f"the utility {family.row_name(row)} {problem}")


def _fault(draft: Draft, family: Family, at: int, problem: str) -> None:
    draft.table_fault(family.child.name, at, f"the utility {family.child.name} {problem}")


@dataclass
class Combination:
    """GeNIe's multi-attribute utility: a weighted sum of other utilities, or a formula of them."""

    node: Declaration
    parents: list[str]
    text: str  # the weights, or the formula
    at: int
    is_formula: bool


def combine(draft: Draft, combinations: Sequence[Combination]) -> None:
    """Leave only utilities that add up. A weight goes into its table, and a formula becomes one."""
    if draft.faults or draft.invalid:
        return None
    sums = {name: {name: 1.0} for name, node in draft.nodes.items() if node.kind == "utility"}
    for each in combinations:
        try:
            if others := [name for name in each.parents if name not in sums]:
                raise InputError(f"has the parent {others[0]}, which is no utility above it")
            parts = {name: sums[name] for name in each.parents}
            sums[each.node.name] = (_formula if each.is_formula else _weighted)(draft, each, parts)
        except InputError as error:
            name, joint = each.node.name, ": " if isinstance(error, ExpressionError) else " "
            return draft.fault(each.at, f"the multi-attribute utility {name}{joint}{error}", name)
    inner = {name for each in combinations for name in each.parents}
    weights = _summed((sums[name], 1.0) for name in sums if name not in inner)
    for name in (name for name in sums if name in draft.nodes):
        if name not in weights:
            del draft.nodes[name], draft.families[name]
        elif weights[name] != 1:
            family = draft.families[name]
            _give(
                draft, family, ex.multiply(_table(family).data, np.array(weights[name])), family.at
            )
    merged = listing(each.node.name for each in combinations)
    return draft.notes.append(f"the weights and formulas of {merged} are worked into the utilities")


def _summed(parts: Iterator[tuple[Mapping[str, float], float]]) -> dict[str, float]:
    total: dict[str, float] = {}
    for part, weight in parts:
        total |= {name: total.get(name, 0) + weight * own for name, own in part.items()}
    return total


def _weighted(
    draft: Draft, each: Combination, parts: Mapping[str, Mapping[str, float]]
) -> dict[str, float]:
    typed = numbers.words(each.text)
    if len(typed) != len(each.parents) or numbers.stray_word(typed):
        raise InputError("needs a number as the weight of each parent")
    return _summed((parts[name], float(x)) for name, x in zip(each.parents, typed, strict=True))


def _formula(
    draft: Draft, each: Combination, parts: Mapping[str, Mapping[str, float]]
) -> dict[str, float]:
    if re.search(r"(?i)\blog\s*\(", each.text):
        raise InputError("uses Log, whose base is in doubt; write Ln for the natural one")
    tables = {name: _table(draft.families[name]) for part in parts.values() for name in part}
    scope = [*dict.fromkeys(p.name for name in tables for p in draft.families[name].parents)]
    draft.declare(each.node)
    if family := draft.family(each.node.name, scope, each.at):
        wide = {parent.name: len(parent.states) for parent in family.parents if parent.states[1:]}
        shape, text = [*wide.values()], re.sub(r"(?i)\bln(?=\s*\()", "log", each.text)
        sums = (sum(w * tables[n].spread([*wide]) for n, w in p.items()) for p in parts.values())
        columns = {
            name: np.broadcast_to(x, shape).ravel() for name, x in zip(parts, sums, strict=True)
        }
        expression = _OfUtilities(text, columns).read(parse(text), "number")
        values = ex.evaluate(expression, [np.arange(prod(shape))])
        _give(draft, family, np.broadcast_to(values, family.height), each.at)
    return {each.node.name: 1.0}


def _table(family: Family) -> Factor:
    sizes = {each.name: len(each.states) for each in family.parents if each.states[1:]}
    values = family.gate.values if isinstance(family.gate, Utility) else np.zeros(family.height)
    return Factor((*sizes,), values.reshape([*sizes.values()]))


class _OfUtilities(Reader):
    """Each name stands for a column of numbers, by row."""

    def __init__(self, text: str, columns: Mapping[str, Array]) -> None:
        super().__init__(text)
        self.columns = columns

    def named(self, token: Token, kind: Kind) -> ex.Expression:
        if (name := names.match(token, self.columns)) is None or kind == "truth":
            raise self.error(
                token, f"cannot use '{token[:40]}' there; it takes its parents' numbers"
            )
        return ex.Input(0, tuple(self.columns[name].tolist()))
