"""Which columns of a table become variables, and which of them are measurements to be cut."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from bnet import names
from bnet.data.cells import MISSING, CaseColumn, numbers_in
from bnet.data.header import columns_named
from bnet.data.numbers import number
from bnet.data.table import CaseTable, wanted
from bnet.errors import InputError, LimitError, check_number, check_type
from bnet.factors.indexing import Indices
from bnet.learning.columns import MAX_STATES, ColumnStates, refuse_ambiguous, refuse_unfit
from bnet.learning.cuts import Measurement
from bnet.model.dataset import Dataset
from bnet.model.gaussian import LARGEST
from bnet.model.network import Network


@dataclass(frozen=True)
class Columns:
    """What to make of the columns. With a network, only `ignore` and `weights` apply."""

    ignore: Sequence[str] = ()
    bins: Mapping[str, int] = field(default_factory=dict)
    default_bins: int | None = None  # for any other column that looks like a measurement
    hidden: Mapping[str, int] = field(default_factory=dict)  # variables to add, and their sizes
    weights: str | None = None  # the column that says how many cases each row stands for
    exact: Sequence[str] = ()  # columns in which AA and Aa, or 1.1 and 1.10, are different states
    merge: Sequence[str] = ()  # columns in which they are one
    cuts: Mapping[str, Sequence[float | str]] = field(default_factory=dict)  # where bins begin
    continuous: Sequence[str] = ()  # columns that stay numbers, or "all" for every measurement

    def __post_init__(self) -> None:
        if isinstance(self.continuous, str):
            vars(self)["continuous"] = [self.continuous]
        for titles in (self.ignore, self.exact, self.merge, self.continuous):
            check_type("a list of columns", titles, list, tuple)
        for sizes in self.bins, self.hidden, self.cuts:
            check_type("bins, hidden and cuts", sizes, Mapping)
        for size in (*self.bins.values(), *self.hidden.values(), self.default_bins or 2):
            check_number("a number of bins or states", size, 2, whole=True)


class Variables(NamedTuple):
    raw: Dataset  # in which a measurement has a state for each of its values
    measurements: Mapping[str, Measurement] = {}
    named: Sequence[str] = ()  # the columns that the user said how to take
    ids: Sequence[str] = ()  # those left out for looking like ids


def of_network(table: CaseTable, network: Network, columns: Columns) -> Variables:
    shaping = columns.bins, columns.default_bins, columns.cuts, columns.hidden
    if any((*shaping, columns.exact, columns.merge)):
        raise InputError(
            "--structure gives the variables and states; drop --bins, --cuts, --hidden, --exact "
            "and --merge"
        )
    states = {each.name: each.states for each in network}
    for name in columns_named(wanted(columns.continuous, table.columns)[1], table.columns):
        if states[name]:
            raise InputError(f"--structure has {name} as discrete; declare it 'type continuous;'")
    for name in network.continuous.keys() - table.columns.keys():
        raise InputError(f"{name} is continuous and has no column, so its scale cannot be learned")
    codes = {
        name: each.codes(states[name], network[name].state_values)
        if states[name]
        else _numbers(each)
        for name, each in table.columns.items()
    }
    return Variables(Dataset(states, dict.fromkeys(states, _unobserved(table)) | codes))


def of_columns(
    table: CaseTable,
    columns: Columns,
    keep: Sequence[str],
    target: str | None,
    *,
    classifier: bool = False,
    joined: Collection[str] | None = None,
) -> Variables:
    """A `target` chooses the cuts of any measurement that has no rule of its own.

    It leaves ids out too. With `joined`, the ends of given arcs, so is any column that is
    unfit and in no arc.
    """
    exact, merged, kept = (
        {*columns_named(x, table.columns)} for x in (columns.exact, columns.merge, keep)
    )
    numbers = {n: _numbers(x) for n, x in table.columns.items() if x.numbers is not None}
    found = {n: ColumnStates(x, n in exact) for n, x in table.columns.items() if n not in numbers}
    rules = _rules(columns, table.columns)
    for name in numbers.keys() & rules.keys():
        raise InputError(f"{name} is both continuous and cut; name the continuous columns alone")
    for name in [*found] if wanted(columns.continuous, table.columns)[0] else ():
        if found[name].is_measurement and not (
            found[name].is_code or name in kept or name in rules
        ):
            found.pop(name).check_thousands()
            numbers[name] = _numbers(table.columns[name])
    named, measurements, ids = [n for n in found if n in kept or n in rules], {}, []
    for name, each in list(found.items()):
        if not each.states and name == target:
            raise InputError(f"{name} is empty in every row, so there is nothing to predict")
        if not each.states and name in (joined or ()):
            raise InputError(f"{name} is empty in every row; use --ignore, and --hidden to keep it")
        spare = joined is not None and name not in joined and name != target
        if name not in named and each.is_measurement and columns.default_bins:
            rules[name] = columns.default_bins
        if name in rules:
            kept.add(name)
            few = isinstance(rule := rules[name], int) and rule >= len(each.states)
            if each.words or not few:
                measurements[name] = each.measurement(rule)
        elif name == target or (name in kept and not (target and each.has_fractions)):
            pass
        elif each.is_id and (spare or (target and joined is None)):
            each.check_thousands()
            ids += [found.pop(name).name] * (not spare)
        elif each.is_measurement and spare:
            del found[name]
        elif (
            target
            and not each.is_code
            and (each.is_measurement or (classifier and each.has_rare_numbers))
        ):
            measurements[name] = each.measurement(None)
    found = {name: each for name, each in found.items() if each.states}
    kept |= {name for name, each in found.items() if target and each.is_code}
    refuse_unfit({name: each for name, each in found.items() if name not in measurements}, kept)
    refuse_ambiguous(found, merged)
    if not found and not numbers:
        raise InputError(f"{table.source} has no column to learn from")
    used = (name for name in table.columns if name in found or name in numbers)
    states = {n: found[n].states if n in found else () for n in used} | _hidden(table, columns)
    codes = {
        n: found[n].codes if n in found else numbers.get(n, _unobserved(table)) for n in states
    }
    return Variables(Dataset(states, codes), measurements, named, ids)


def _numbers(column: CaseColumn) -> Any:
    """The values of a continuous variable."""
    values = column.numbers
    if values is None:
        values = numbers_in(column.texts, column.reading, column.decimal.mark)[column.cells]
    for row in np.flatnonzero(abs(values) > LARGEST)[:1].tolist():
        problem = f"{column.name} needs a number, not '{column.texts[column.cells[row]][:80]}'"
        raise column.error(row, f"{problem}. If that marks a gap, name it with --missing")
    if np.isnan(values).all():
        raise InputError(f"{column.name} is empty in every row; leave it out with --ignore")
    return values


def _rules(columns: Columns, titles: Collection[str]) -> dict[str, int | list[Decimal]]:
    """For each column that the user says how to cut, its number of bins or its cuts."""
    rules: dict[str, int | list[Decimal]] = {}
    given: list[tuple[str, int | list[Decimal]]] = [*columns.bins.items()]
    given += ((typed, _cuts(typed, cuts)) for typed, cuts in columns.cuts.items())
    for typed, rule in given:
        for name in columns_named([typed], titles):
            if rules.setdefault(name, rule) != rule:
                raise InputError(f"{name} is cut in two ways; keep one")
    if any((x if isinstance(x, int) else len(x) + 1) > MAX_STATES for x in rules.values()):
        raise LimitError(f"a column cannot have more than {MAX_STATES:,} bins, the limit")
    return rules


def _cuts(name: str, typed: Any) -> list[Decimal]:
    check_type(f"the cuts of {name}", typed, list, tuple)
    cuts = [number(str(each).strip()) for each in typed]
    if not cuts or None in cuts:
        raise InputError(f"the cuts of {name} must be numbers, as in --cuts Age=18,65")
    return sorted({each for each in cuts if each is not None})


def _hidden(table: CaseTable, columns: Columns) -> dict[str, tuple[str, ...]]:
    for name, size in columns.hidden.items():
        if names.match(name, table.columns):
            raise InputError(f"{name} is a column; to hide it, --ignore it too")
        if size > MAX_STATES:
            raise LimitError(f"{name} cannot have more than {MAX_STATES:,} states, the limit")
    return {n: tuple(f"s{i + 1}" for i in range(size)) for n, size in columns.hidden.items()}


def _unobserved(table: CaseTable) -> Indices:
    return np.full(table.rows, MISSING, np.int8)
