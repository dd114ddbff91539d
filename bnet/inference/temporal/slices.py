"""One slice as factors, and the plans that take a message across it.

Arrays end in an axis of cases, which are rows of the data. A message is [interface, case].
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache, reduce
from itertools import chain, combinations
from math import prod
from typing import NamedTuple

import numpy as np

from bnet.engine import cost, sweep
from bnet.engine.plan import Plan, make_plan
from bnet.factors.factor import CASES, ByCase, Factor, Scope, log
from bnet.factors.indexing import Array, Indices, flat_index
from bnet.factors.semiring import LOG_MAX, LOG_SUM, Semiring
from bnet.graph.dag import linked
from bnet.graph.triangulation import find_order
from bnet.model.cpd import AUXILIARY

_GROUP_SIZES = 0, 256, 4096  # entries, up to which small CPTs may be multiplied beforehand
_MOST_GROUPED = 48


class SumProduct:
    """A sum of products with one order of elimination, for any number of cases."""

    def __init__(self, scopes: Sequence[Scope], sizes: Mapping[str, int], keep: Scope) -> None:
        plain = [tuple(filter(None, scope)) for scope in (*scopes, keep)]
        sizes = {name: sizes[name] for name in chain(*plain)}
        order = find_order(plain, sizes, last=plain[-1], effort=10)
        self.keep = keep
        self.plan: Callable[[int], Plan] = lru_cache(1024)(
            lambda cases: make_plan(scopes, sizes | {CASES: cases}, order, keep)
        )

    @cached_property
    def case_bytes(self) -> int:
        """The memory that each case adds."""
        return max(0, self.plan(2).memory(backward=True) - self.plan(1).memory(backward=True))

    @cached_property
    def case_seconds(self) -> float:
        return max(0.0, cost.seconds(self.plan(2), False) - cost.seconds(self.plan(1), False))

    def __call__(self, arrays: Sequence[Array], semiring: Semiring, cases: int = 1) -> Array:
        plan = self.plan(cases)
        value = sweep.forward(plan, arrays, semiring)
        return value.transpose([*map(plan.scopes[-1].index, self.keep)])

    def posteriors(
        self, arrays: Sequence[Array], semiring: Semiring, cases: int, wrt: Collection[int]
    ) -> dict[int, Array]:
        """Over some factors' scopes: for each case, or summed over them if it has no such axis."""
        tape: sweep.Tape = []
        totals = sweep.forward(plan := self.plan(cases), arrays, semiring, tape)
        totals = np.where(totals > semiring.zero, totals, semiring.one)
        seed = -totals if semiring.in_logs else 1 / totals
        found = sweep.backward(plan, sweep.consumed(tape), semiring, wrt, seed)
        parts = {number: semiring.multiply(arrays[number], found[number]) for number in wrt}
        return {number: np.exp(x) for number, x in parts.items()} if semiring.in_logs else parts


class Cell(NamedTuple):
    """Where a variable's finding is: in a column, so many rows back."""

    column: str
    lag: int


class Observations(NamedTuple):
    """The data, with -1 for no finding. Rows count from `start`."""

    codes: Mapping[str, Indices]
    start: int

    def at(self, cell: Cell, rows: Indices | slice) -> Indices:
        codes, shift = self.codes[cell.column], self.start - cell.lag
        if isinstance(rows, slice):
            return codes[rows.start + shift : rows.stop + shift : rows.step]
        return codes.take(rows + shift)


class Lookup:
    """A CPT, or a finding's indicator, to be looked up by the findings on its `known` variables.

    One that is `padded` may have no finding. It has a first state more, which stands for any.
    """

    def __init__(
        self, owner: str, cpt: Factor, known: Mapping[str, Cell], padded: str = ""
    ) -> None:
        self.owner, self.cpt, self.padded = owner, cpt, padded
        self.known = {name: known[name] for name in cpt.scope if name in known}
        self.free = tuple(name for name in cpt.scope if name not in known)
        self.scope = (*self.free, CASES) if self.known else self.free
        self.sizes = {n: k + (n == padded) for n, k in zip(cpt.scope, cpt.data.shape, strict=True)}

    def load(self, semiring: Semiring) -> None:
        data = self.cpt.data
        if self.padded:  # its own variable, and so the last, in rows that sum to 1
            data = np.concatenate([np.ones((*data.shape[:-1], 1)), data], axis=-1)
        factor = Factor(self.cpt.scope, log(data) if semiring.in_logs else data)
        self.data = ByCase(factor, self.known).data if self.known else factor.data

    def settings(self, cells: Observations, rows: Indices | slice, cases: int) -> Indices:
        states = {name: cells.at(cell, rows) for name, cell in self.known.items()}
        if self.padded:
            states[self.padded] = states[self.padded] + 1
        return flat_index(states, [*self.known], self.sizes, cases)

    def counts(self, by_setting: Array) -> Array:
        """In the shape of the CPT, from [*free, setting]."""
        scope = (*self.free, *self.known)
        counts = Factor(scope, by_setting.reshape([*map(self.sizes.get, scope)]))
        return counts.spread(self.cpt.scope)[..., bool(self.padded) :]


class TableGroup:
    """The product of some tables, with the `summed` variables summed out."""

    def __init__(
        self, tables: Sequence[Lookup], sizes: Mapping[str, int], summed: Collection[str] = ()
    ) -> None:
        self.tables, self.by_case = tables, any(each.known for each in tables)
        self.free = tuple(n for n in _union(each.free for each in tables) if n not in summed)
        self.scope = (*self.free, CASES) if self.by_case else self.free
        plain = self.scope == tables[0].scope and len(tables) == 1
        self.product = None if plain else SumProduct([x.scope for x in tables], sizes, self.scope)

    def value(
        self, semiring: Semiring, settings: Mapping[Lookup, Indices], cases: int = 1
    ) -> Array:
        arrays = [x.data.take(settings[x], axis=-1) if x.known else x.data for x in self.tables]
        if self.product is None:
            return arrays[0]
        return self.product(arrays, LOG_SUM if semiring is LOG_MAX else semiring, cases).copy()


class Likelihoods(NamedTuple):
    """What some rows say. The `likelihood` is over the interface alone, and the `inner` are not."""

    inner: list[Array]
    likelihood: Array

    def part(self, cases: slice) -> "Likelihoods":
        return Likelihoods([each[..., cases] for each in self.inner], self.likelihood[..., cases])


class Slice:
    """From the `inward` interface, of the slice before, to the `outward` one.

    `observed` has the variables that may have a finding, and `complete` those that always have one.
    For the best `path`, all outside the interfaces is summed out first, so that the rest can be
    maximised.
    """

    chunk = 2**15  # entries, of the steps that are worked on together

    def __init__(
        self,
        cpts: Mapping[str, Factor],
        sizes: Mapping[str, int],
        interfaces: tuple[Scope, Scope],
        cells: tuple[Mapping[str, Cell], Mapping[str, Cell]],
        targets: Collection[str],
        path: bool,
    ) -> None:
        (self.inward, self.outward), self.sizes = interfaces, sizes
        self.tables = [*_tables(cpts, sizes, {*chain(*interfaces, targets)}, *cells)]
        self.between = lru_cache(self._between)
        self.looked_up = [each for each in self.tables if each.known]
        parts = self._summed() if path else [TableGroup([each], sizes) for each in self.tables]
        by_case = [each for each in parts if each.by_case]
        self.inner = [each for each in by_case if not {*each.free} <= {*self.outward}]
        outer = (each for each in by_case if each not in self.inner)
        # The last axes first, so that each product runs over long stretches of memory.
        self.outer = sorted(outer, key=lambda x: -min(map(self.outward.index, x.free), default=99))
        shared = [each for each in parts if not each.by_case]
        groupings = (
            self._grouped(shared, most) for most in (_GROUP_SIZES[:1] if path else _GROUP_SIZES)
        )
        self.shared, self.ahead = min(
            ((each, self._product(each, self.inward, self.outward)) for each in groupings),
            key=lambda pair: cost.seconds(pair[1].plan(max(1, 4096 // self.states)), False),
        )

    @cached_property
    def shapes(self) -> tuple[list[int], list[int]]:
        return [self.sizes[n] for n in self.inward], [self.sizes[n] for n in self.outward]

    @cached_property
    def states(self) -> int:
        """Of the outward interface."""
        return prod(self.shapes[1])

    @cached_property
    def products(self) -> list[SumProduct]:
        """Those that a step forwards takes."""
        return [self.ahead, *(x.product for x in (*self.inner, *self.outer) if x.product)]

    @cached_property
    def case_entries(self) -> int:
        """Roughly, of the largest array that a step makes for one case."""
        return max(self.states, *(each.case_bytes // 48 for each in self.products))

    def _summed(self) -> list[TableGroup]:
        kept = {*self.inward, *self.outward}
        within = [[name for name in each.free if name not in kept] for each in self.tables]
        groups: dict[str | int, list[Lookup]] = {}
        for table, label in zip(self.tables, linked(within), strict=True):
            groups.setdefault(label, []).append(table)
        summed = {*chain(*within)}
        return [TableGroup(each, self.sizes, summed) for each in groups.values()]

    def _grouped(self, parts: list[TableGroup], most: int) -> list[TableGroup]:
        """Join the two with the smallest product, again and again, to save passes over messages."""

        def entries(pair: tuple[list[Lookup], list[Lookup]]) -> int:
            return prod(map(self.sizes.__getitem__, _union(x.free for x in chain(*pair))))

        if not most or not 1 < len(parts) <= _MOST_GROUPED:
            return parts
        groups = [[*each.tables] for each in parts]
        while (
            len(groups) > 1 and entries(pair := min(combinations(groups, 2), key=entries)) <= most
        ):
            groups = [*(each for each in groups if each not in pair), [*chain(*pair)]]
        return [TableGroup(each, self.sizes) for each in groups]

    def _product(self, shared: Sequence[TableGroup], given: Scope, wanted: Scope) -> SumProduct:
        scopes = [*(each.scope for each in (*shared, *self.inner)), (*given, CASES)]
        return SumProduct(scopes, self.sizes, (*wanted, CASES))

    @cached_property
    def back(self) -> SumProduct:
        return self._product(self.shared, self.outward, self.inward)

    def _between(self, names: Scope) -> SumProduct:
        """For posteriors: of the factors, both messages, and ones over each of these variables."""
        scopes = [each.scope for each in (*self.shared, *self.inner)]
        scopes += ((*each, CASES) for each in (self.inward, self.outward, *zip(names)))
        return SumProduct(scopes, self.sizes, (CASES,))

    def load(self, semiring: Semiring) -> None:
        """Take the numbers of the CPTs, as they are now, into a semiring."""
        self.semiring = semiring
        for table in self.tables:
            table.load(semiring)
        self.arrays = [each.value(semiring, {}) for each in self.shared]

    @cached_property
    def _spreads(self) -> list[tuple[list[int], list[int]]]:
        return [spreading(each.free, self.outward, self.sizes) for each in self.outer]

    def findings(self, settings: Mapping[Lookup, Indices], cases: int) -> Likelihoods:
        semiring = self.semiring
        values = (each.value(semiring, settings, cases) for each in self.outer)
        pairs = zip(values, self._spreads, strict=True)
        outer = [value.transpose(axes).reshape(shape) for value, (axes, shape) in pairs]
        likelihood = reduce(semiring.multiply, outer or [np.full(cases, semiring.one)])
        return Likelihoods(self.inner_values(settings, cases), likelihood)

    def inner_values(self, settings: Mapping[Lookup, Indices], cases: int) -> list[Array]:
        return [each.value(self.semiring, settings, cases) for each in self.inner]

    def forward(self, message: Array, found: Likelihoods, out: Array) -> None:
        """α'(outward) = Σ α(inward) P(outward, findings | inward), or the same with a maximum."""
        cases = message.shape[-1]
        arrays = [*self.arrays, *found.inner, message.reshape(*self.shapes[0], cases)]
        ahead = self.ahead(arrays, self.semiring, cases)
        self.semiring.multiply(ahead, found.likelihood, out=out.reshape(*self.shapes[1], cases))

    def backward(self, message: Array, found: Likelihoods) -> Array:
        """β(inward) = Σ P(outward, findings | inward) β'(outward)."""
        cases = message.shape[-1]
        arrays = [*self.arrays, *found.inner, self.weighted(message, found)]
        return self.back(arrays, self.semiring, cases).reshape(-1, cases)

    def weighted(self, message: Array, found: Likelihoods) -> Array:
        shaped = message.reshape(*self.shapes[1], -1)
        return np.asarray(self.semiring.multiply(shaped, found.likelihood))


def spreading(own: Scope, scope: Scope, sizes: Mapping[str, int]) -> tuple[list[int], list[int]]:
    """The order of axes, and the shape, with which [*own, case] broadcasts over a scope."""
    axes = [own.index(name) for name in scope if name in own]
    return [*axes, len(own)], [*(sizes[name] if name in own else 1 for name in scope), -1]


def _union(scopes: Iterator[Scope]) -> Scope:
    return tuple(dict.fromkeys(chain.from_iterable(scopes)))


def _tables(
    cpts: Mapping[str, Factor],
    sizes: Mapping[str, int],
    kept: Collection[str],
    observed: Mapping[str, Cell],
    complete: Mapping[str, Cell],
) -> Iterator[Lookup]:
    """A finding on a variable that nothing else holds goes into its CPT; others are indicators."""
    holders = Counter(chain(kept, *(each.scope for each in cpts.values())))
    alone = {name for name in observed if holders[name] == 1 and name in cpts} - complete.keys()
    for name, cpt in cpts.items():
        if name in alone:
            yield Lookup(name, cpt, {**complete, name: observed[name]}, name)
        else:
            yield Lookup(name, cpt, complete)
    for name in (name for name in observed if name not in alone and name not in complete):
        cell = f"{name}{AUXILIARY}finding"
        yield Lookup("", Factor((name, cell), np.eye(sizes[name])), {cell: observed[name]}, cell)
