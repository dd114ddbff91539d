"""How two versions of a network differ in meaning.

Everything is matched by name, so the order of variables, states, parents and rows does not count.
Nor does the file's format. Changes to comments, properties, labels and positions are listed apart.
A renamed variable is listed once, and goes by its new name in all other changes.
"""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from math import isclose, prod
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from bnet.analysis.renaming import find_renames, renamed
from bnet.display import Display, Displayed
from bnet.errors import check_number, check_type
from bnet.factors.indexing import Array, Indices, setting_at
from bnet.model.annotations import VALUES, Comment, Property, lines_of
from bnet.model.cpd import MAX_ENTRIES
from bnet.model.decision import Utility, decision_order
from bnet.model.dynamic import DynamicNetwork, unrolled_alike
from bnet.model.network import Network
from bnet.model.question import settings_text
from bnet.model.variable import Variable

T = TypeVar("T", bound=Hashable)

_MOST_LISTED = 2**16  # entries, up to which two rules are compared row by row
_NOISE = 1e-12  # relative; rescaling a row in another order changes its last digits


@dataclass(frozen=True)
class Changes(Generic[T]):
    added: list[T]
    removed: list[T]

    @staticmethod
    def between(old: Collection[T], new: Collection[T]) -> "Changes[T]":
        before, after = set(old), set(new)
        return Changes([x for x in new if x not in before], [x for x in old if x not in after])

    def __bool__(self) -> bool:
        return bool(self.added or self.removed)


class RowChange(NamedTuple):
    """A variable's distribution for one setting of its parents, before and after."""

    variable: str
    given: Mapping[str, str]
    old: Mapping[str, float]
    new: Mapping[str, float]
    change: float  # the largest in any one state


class LoneRow(NamedTuple):
    variable: str
    given: Mapping[str, str]
    distribution: Mapping[str, float]


@dataclass(frozen=True, eq=False)
class LoneRows:
    """The rows of one CPT that the other version has nothing to compare with."""

    network: Network
    name: str
    numbers: Indices

    def __iter__(self) -> Iterator[LoneRow]:
        variable = self.network[self.name]
        parents = {name: self.network[name].states for name in variable.parents}
        for row in self.numbers:
            yield LoneRow(self.name, setting_at(row, parents), _distribution(variable, row))


@dataclass(frozen=True)
class TableChange:
    """The changed rows of one CPT. They stay arrays until asked for: there may be millions."""

    old: Variable
    new: Variable
    parents: Mapping[str, list[str]]  # each with the states that both versions have
    settings: Indices  # for each changed row, its number among the settings of `parents`
    old_rows: Indices
    new_rows: Indices
    changes: Array

    def row(self, index: int) -> RowChange:
        return RowChange(
            self.new.name,
            setting_at(self.settings[index], self.parents),
            _distribution(self.old, self.old_rows[index]),
            _distribution(self.new, self.new_rows[index]),
            float(self.changes[index]),
        )


@dataclass(frozen=True)
class GateChange:
    """The changed parameters of one gate. Each is a row, given only the parents that it names."""

    new: Variable
    rows: list[RowChange]

    @property
    def changes(self) -> Array:
        return np.array([row.change for row in self.rows])

    def row(self, index: int) -> RowChange:
        return self.rows[index]


class RuleChange(NamedTuple):
    """A variable's rule, or its states' values, as BIF has them. None is a table, or nothing."""

    variable: str
    old: str | None
    new: str | None


class UtilityChange(NamedTuple):
    """A utility for one setting of its parents. None is for a version that lacks the row."""

    variable: str
    given: Mapping[str, str]
    old: float | None
    new: float | None


@dataclass(frozen=True)
class Difference(Displayed):
    """False if the two networks mean the same."""

    variables: Changes[str]
    states: Changes[tuple[str, str]]  # as variable and state, of the variables that both have
    arcs: Changes[tuple[str, str]]  # as parent and child
    tables: list[TableChange | GateChange]
    replaced: list[str]  # they lost one parent and gained another, so no two rows correspond
    unmatched: Changes[LoneRows]  # of replaced CPTs, new variables and parents' unshared states
    annotations: Changes[tuple[str, str]]  # as variable, or "" for the network, and a line of text
    rules: list[RuleChange]
    utilities: list[UtilityChange]
    renamed: Mapping[str, str]  # the new names, by the old

    def __bool__(self) -> bool:
        numbers = self.tables or self.rules or self.utilities
        return bool(self.renamed or self.variables or self.states or self.arcs or numbers)

    def _display(self) -> Display:
        kinds = {"variable": self.variables, "state": self.states, "arc": self.arcs}
        structure = (
            (f"{kind} {verb}", subject, "")
            for kind, changes in kinds.items()
            for verb, subjects in vars(changes).items()
            for subject in subjects
        )
        rows = (
            ("row changed", f"{row.variable} {settings_text(row.given)}", row.change)
            for row in self.rows()
        )
        rules = (("rule changed", name, f"{old} to {new}") for name, old, new in self.rules)
        utilities = (
            ("utility changed", f"{name} {settings_text(given)}", f"{old} to {new}")
            for name, given, old, new in self.utilities
        )
        renames = (("variable renamed", old, f"to {new}") for old, new in self.renamed.items())
        title = "The networks differ" if self else "The networks mean the same"
        lines = chain(renames, structure, rules, utilities, rows)
        return Display(title, ["what", "where", "by"], lines)

    @property
    def row_count(self) -> int:
        return sum(len(table.changes) for table in self.tables)

    def rows(self) -> Iterator[RowChange]:
        """The changed rows of all CPTs, the largest change first."""
        lengths = [len(table.changes) for table in self.tables]
        owners, starts = np.repeat(range(len(lengths)), lengths), np.cumsum([0, *lengths])
        changes = np.concatenate([[], *(table.changes for table in self.tables)])
        for index in np.argsort(-changes.astype(np.float32), kind="stable"):  # noise breaks no tie
            yield self.tables[owners[index]].row(index - starts[owners[index]])


def check_versions(old: Network, new: Network, tolerance: float) -> None:
    for network in old, new:
        check_type("a network", network, Network)
    check_number("the tolerance", tolerance, 0, 1)


def compare(old: Network, new: Network, tolerance: float = 0.0) -> Difference:
    """What differs. An entry of a CPT counts if it moved by more than `tolerance`."""
    check_versions(old, new, tolerance)
    horizons = [each.template.horizon for each in (old, new) if isinstance(each, DynamicNetwork)]
    renames = find_renames(old, new)
    old, new = unrolled_alike(renamed(old, renames), new)
    kept = [name for name in new.variables if name in old]
    restated = {name for name in kept if old[name].states != new[name].states}
    restated -= {*old.utilities, *new.utilities}
    values = [*_value_changes(old, new, kept)]
    found = Difference(
        Changes.between(old.variables, new.variables),
        Changes.between(
            *(_states(each, [n for n in kept if n in restated]) for each in (old, new))
        ),
        Changes.between(old.dag.arcs, new.dag.arcs),
        [],
        [],
        Changes([], []),
        _annotation_changes(old, new, {each.variable for each in values}),
        values,
        [],
        renames,
    )
    for name in kept:
        before, after = old[name], new[name]
        alike = before.parents == after.parents and restated.isdisjoint(new.dag.family(name))
        if alike and before.cpd == after.cpd:
            continue
        if not (before.states or after.states):
            found.rules.extend(_regression_changes(old, new, name, tolerance))
        elif before.kind != after.kind or not (before.states and after.states):
            found.rules.append(RuleChange(name, *(_rule(each, name) for each in (old, new))))
        elif after.kind != "chance":
            found.utilities.extend(_utility_changes(old, new, name, tolerance))
        elif before.cpd.kind or after.cpd.kind:
            _compare_gates(found, old, new, name, tolerance)
        else:
            _compare_tables(found, old, new, name, tolerance)
    found.rules.extend(_order_change(old, new))
    if len({*horizons}) > 1:
        texts = (f"slices = {each}" if each else "no horizon" for each in horizons)
        found.rules.append(RuleChange("", *texts))
    for name in found.variables.added:
        if new[name].kind == "utility":
            found.utilities.extend(_utility_changes(old, new, name, tolerance))
        elif new[name].cpd.kind and (rule := _rule(new, name)):
            found.rules.append(RuleChange(name, None, rule))
        else:
            found.unmatched.added.append(LoneRows(new, name, np.arange(len(new[name].table))))
    return found


def _rule(network: Network, name: str) -> str | None:
    from bnet.formats.gates import rule_of

    if network[name].kind != "chance":
        return f"a {network[name].kind}"
    return " ".join(rule_of(network, name)) or None


def _regression_changes(
    old: Network, new: Network, name: str, tolerance: float
) -> Iterator[RuleChange]:
    """The rows of a continuous variable that differ. Here too the tolerance is relative."""
    from bnet.formats.gaussians import bif_rows
    from bnet.model.gaussian import regressions_of

    def rows(network: Network) -> dict[frozenset[tuple[str, str]], tuple[dict[str, float], str]]:
        discrete, continuous = network.parents_by_kind(name)
        keys = (frozenset(zip(discrete, x, strict=True)) for x in network.settings(discrete))
        titles, numbers = ["", *continuous, name], regressions_of(network[name]).tolist()
        named = (dict(zip(titles, row, strict=True)) for row in numbers)
        return dict(zip(keys, zip(named, bif_rows(network, name), strict=True), strict=True))

    before, after = rows(old), rows(new)
    for key in before | after:
        (was, old_text), (now, new_text) = (
            x.get(key, ({}, "no such row")) for x in (before, after)
        )
        pairs = ((was.get(title, 0), now.get(title, 0)) for title in was | now)
        if not (was and now and all(isclose(*pair, rel_tol=tolerance + _NOISE) for pair in pairs)):
            yield RuleChange(name, old_text, new_text)


def _order_change(old: Network, new: Network) -> Iterator[RuleChange]:
    """Where no path orders some decisions, the order of their declarations has a meaning."""
    if len(shared := {*old.decisions} & {*new.decisions}) > 1:
        was, now = ([n for n in decision_order(x)[0] if n in shared] for x in (old, new))
        if was != now:
            yield RuleChange("", *(f"decisions in the order {', '.join(x)}" for x in (was, now)))


def _utility_changes(
    old: Network, new: Network, name: str, tolerance: float
) -> Iterator[UtilityChange]:
    """Utilities have no scale of their own, so here the tolerance is relative."""

    def rows(network: Network) -> dict[frozenset[tuple[str, str]], float]:
        if name not in network or not isinstance(cpd := network[name].cpd, Utility):
            return {}
        parents = network[name].parents
        keys = (frozenset(zip(parents, each, strict=True)) for each in network.settings(parents))
        return dict(zip(keys, cpd.values.tolist(), strict=True))

    before, after = rows(old), rows(new)
    order = [*new[name].parents, *(old[name].parents if name in old else ())]
    for key in after | before:
        was, now = before.get(key), after.get(key)
        if was is None or now is None or not isclose(was, now, rel_tol=tolerance + _NOISE):
            given = dict(sorted(key, key=lambda pair: order.index(pair[0])))
            yield UtilityChange(name, given, was, now)


def _compare_gates(
    found: Difference, old: Network, new: Network, name: str, tolerance: float
) -> None:
    """By their parameters where those pair up, or else by their tables, or else by their rules."""
    from bnet.analysis.gate_changes import paired_parameters, same_function

    if (pairs := paired_parameters(old, new, name)) is not None:
        rows = []
        for given, *sides in pairs:
            if gap := float(moved(sides[0], sides[1], tolerance).max()):
                was, now = (dict(zip(new[name].states, x.tolist(), strict=True)) for x in sides)
                rows.append(RowChange(name, given, was, now, gap))
        found.tables.extend([GateChange(new[name], rows)] if rows else [])
        return
    change = RuleChange(name, _rule(old, name), _rule(new, name))
    entries = max(prod(each[name].cpd.shape) for each in (old, new))
    if entries <= (MAX_ENTRIES if None in change else _MOST_LISTED):
        differs = _compare_tables(found, old, new, name, tolerance)
    else:
        differs = not same_function(old, new, name)
    found.rules.extend([change] if differs and (change.old or change.new) else [])


def _compare_tables(
    found: Difference, old: Network, new: Network, name: str, tolerance: float
) -> bool:
    """Add what differs in a variable's CPT, and tell whether any rows do."""
    before, after = old[name], new[name]
    parents = Changes.between(before.parents, after.parents)
    if differs := bool(parents.added and parents.removed):
        found.replaced.append(name)
        old_rows: Indices = np.zeros(0, np.intp)
        new_rows = old_rows
    else:
        shared = _shared_parents(old, new, name)
        old_rows, new_rows = (_row_numbers(net, name, shared) for net in (old, new))
        table = _table_change(before, after, shared, old_rows, new_rows, tolerance)
        found.tables.extend([table] if (differs := bool(len(table.changes))) else [])
    found.unmatched.removed.extend(_lone_rows(old, name, old_rows))
    found.unmatched.added.extend(_lone_rows(new, name, new_rows))
    return differs


def _value_changes(old: Network, new: Network, names: list[str]) -> Iterator[RuleChange]:
    """States that stand for other numbers, where both versions give them any."""
    for before, after in ((old[name], new[name]) for name in names):
        if before.state_values or after.state_values:
            was, now = (
                dict(zip(v.states, v.scale.intervals, strict=True)) for v in (before, after)
            )
            if any(was[s] and now.get(s) and was[s] != now[s] for s in was):
                texts = (
                    f"{VALUES} = ({', '.join(v.state_values or v.states)})" for v in (before, after)
                )
                yield RuleChange(after.name, *texts)


def _annotation_changes(old: Network, new: Network, revalued: set[str]) -> Changes[tuple[str, str]]:
    """A position counts only where both have one, since a conversion may have to add them."""
    placed = {each.name for each in old if each.position} & {e.name for e in new if e.position}

    def lines(network: Network) -> Counter[tuple[str, str]]:
        found = Counter(("", line) for line in lines_of(network.comments + network.properties))
        for each in network:
            own: list[Comment | Property] = [*each.comments]
            own += (
                p
                for p in each.properties
                if not p.is_display and not (p.gives_values and each.name in revalued)
            )
            own += [Property("label", each.label)] if each.label else []
            if each.position and each.name in placed:
                own.append(Property("position", str(tuple(map(round, each.position)))))
            found.update((each.name, line) for line in lines_of(own))
        return found

    before, after = lines(old), lines(new)
    return Changes(list(after - before), list(before - after))


def moved(old: Array | float, new: Array | float, tolerance: float) -> Array:
    """How far entries moved, with 0 for those within the tolerance."""
    gap = np.abs(np.subtract(new, old))
    return np.where(gap > tolerance + _NOISE * np.maximum(old, new), gap, 0.0)


def _shared_parents(old: Network, new: Network, name: str) -> dict[str, list[str]]:
    """Where one version has more parents, each of its rows meets the row that it refines."""
    parents = {}
    for parent in dict.fromkeys(new[name].parents + old[name].parents):
        versions = [net[parent].states for net in (old, new) if parent in net[name].parents]
        parents[parent] = _shared(versions[0], versions[-1])
    return parents


def _lone_rows(network: Network, name: str, matched: Indices) -> list[LoneRows]:
    [lone] = (np.bincount(matched, minlength=len(network[name].table)) == 0).nonzero()
    return [LoneRows(network, name, lone)] if len(lone) else []


def _table_change(
    before: Variable,
    after: Variable,
    parents: Mapping[str, list[str]],
    old_rows: Indices,
    new_rows: Indices,
    tolerance: float,
) -> TableChange:
    states = _shared(before.states, after.states)
    (was, lost), (now, gained) = (_columns(each, states) for each in (before, after))
    changes = np.maximum(
        moved(was[old_rows], now[new_rows], tolerance).max(axis=1, initial=0),
        moved(0.0, np.maximum(lost[old_rows], gained[new_rows]), tolerance),
    )
    rows = changes.nonzero()[0]
    return TableChange(before, after, parents, rows, old_rows[rows], new_rows[rows], changes[rows])


def _columns(variable: Variable, states: list[str]) -> tuple[Array, Array]:
    """The CPT's columns for these states, and each row's largest entry outside them."""
    indices = _state_numbers(variable, states)
    others = np.delete(variable.table, indices, axis=1)
    return variable.table[:, indices], others.max(axis=1, initial=0)


def _shared(old: Iterable[str], new: Iterable[str]) -> list[str]:
    known = set(old)
    return [state for state in new if state in known]


def _states(network: Network, names: Iterable[str]) -> list[tuple[str, str]]:
    return [(name, state) for name in names for state in network[name].states]


def _distribution(variable: Variable, row: int) -> dict[str, float]:
    return dict(zip(variable.states, variable.table[row].tolist(), strict=True))


def _row_numbers(network: Network, name: str, parents: Mapping[str, list[str]]) -> Indices:
    """The row of a variable's CPT for each setting of `parents`."""
    strides, stride = {}, 1
    for parent in reversed(network[name].parents):
        strides[parent], stride = stride, stride * network.sizes[parent]
    rows: Indices = np.zeros(1, np.intp)
    for parent, states in parents.items():
        steps = _state_numbers(network[parent], states) if parent in strides else [0] * len(states)
        rows = np.add.outer(rows, np.array(steps, np.intp) * strides.get(parent, 0)).ravel()
    return rows


def _state_numbers(variable: Variable, states: Iterable[str]) -> list[int]:
    index = {state: number for number, state in enumerate(variable.states)}
    return [index[state] for state in states]
