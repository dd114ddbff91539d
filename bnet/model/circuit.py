"""Gates as a circuit of small factors, over auxiliary variables that no answer shows.

A subexpression is kept as its values over a few variables, and gets a variable of its own when
those become many. `and`, `or` and noisy gates are all a maximum of inputs, which may be combined
in any order. They are collected whole, so that the factors can suit the whole network.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache, reduce
from itertools import count
from math import prod
from typing import NamedTuple, TypeAlias

import numpy as np

from bnet.errors import LimitError
from bnet.factors.factor import Factor, Scope
from bnet.factors.indexing import Array, one_hot
from bnet.graph.dag import Dag, search
from bnet.graph.gate_trees import Tree, chain, gate_trees
from bnet.model import expression as ex
from bnet.model.cpd import AUXILIARY, MAX_ENTRIES, gate_of
from bnet.model.expression import Expression
from bnet.model.gates import Draw, maximum
from bnet.model.logic import Literal, Logic, Or

MAX_SETTINGS = 2**22  # that one step of a formula is worked out for
_FEW = 64  # settings, over which a subexpression needs no variable of its own

Values: TypeAlias = tuple[float, ...]


class Tabulation(NamedTuple):
    """A function of some variables: its values, the last variable changing fastest."""

    scope: Scope
    values: Values | Array


class Cause(NamedTuple):
    """An input of a maximum: for each state of a variable, a distribution of what it draws."""

    variable: str
    rows: Array


class _Maximum(NamedTuple):
    causes: list[Cause]  # with their states in the order of severity
    rising: bool  # whether the output's run the other way


class Circuit:
    """Add the variables, parents first, and then take the `factors`.

    If `explicit`, each draw of a gate is a variable, with the draw's rows as its CPT.
    """

    def __init__(self, sizes: Mapping[str, int], explicit: bool = False) -> None:
        self.sizes, self._explicit = dict(sizes), explicit
        self.draws: dict[str, tuple[str, Draw]] = {}  # those variables, each with its gate
        self._tables: dict[str, Factor] = {}
        self._ors: dict[str, Or] = {}
        self._noisy: dict[str, _Maximum] = {}
        self._equal: dict[str, Tabulation] = {}  # variables that only relabel another
        self._known: dict[frozenset[Literal], Or] = {}
        self._unused: set[str] = set()  # auxiliary ORs that nothing refers to yet
        self._owner, self._entries, self._serial = "", 0, count(1)

    def add_table(self, name: str, factor: Factor) -> None:
        self._tables[name] = factor

    def add_function(self, name: str, parents: Scope, function: Expression) -> None:
        """Add a variable whose state's index is an expression."""
        term = self.term(name, parents, function)
        alone = len(term.scope) == 1 and term.scope[0] in self._unused
        if alone and sorted(term.values) == [*range(self.sizes[name])]:  # it is that OR itself
            gate = self._ors[name] = self._ors.pop(term.scope[0])
            gate.name, gate.true = name, int(term.values[0])
            return
        self._define(name, term)
        if len(term.scope) < 2 and len(term.values) <= self.sizes[name]:
            states = self._tables[name].data.reshape(len(term.values), -1).argmax(axis=1)
            self._equal[name] = Tabulation(term.scope, _flat(states))

    def add_maximum(self, name: str, parents: Scope, draws: Sequence[Draw], rising: bool) -> None:
        """Add a variable that is the most severe of some draws."""
        causes, step = [], -1 if rising else 1
        for draw in draws:
            term = self._named(self.term(name, parents, draw.selector))
            scope, numbers = term.scope, [*map(int, term.values)]
            if self._explicit and draw.patterns.count(None) < len(draw.rows):
                if numbers != [*range(len(draw.rows))]:
                    scope = (self._define(self._auxiliary(len(draw.rows)), term),)
                drawn = self._auxiliary(self.sizes[name])
                self.draws[drawn] = name, draw
                self._tables[drawn] = Factor((*scope, drawn), draw.rows if scope else draw.rows[0])
                causes.append(Cause(drawn, np.eye(self.sizes[name])[:, ::step]))
            else:
                causes.append(Cause("".join(scope), draw.rows.take(numbers, 0)[:, ::step]))
        self._noisy[name] = _Maximum(causes, rising)
        self._spend(len(causes) * self.sizes[name] ** 2)

    def term(self, owner: str, parents: Scope, expression: Expression) -> Tabulation:
        """An expression as a function of a few variables. Some of its values may never occur."""
        if owner != self._owner:
            self._owner, self._entries, self._unused = owner, 0, set()
        if isinstance(expression, ex.Input):
            name = parents[expression.parent]
            if (same := self._equal.get(name)) is not None:
                return Tabulation(
                    same.scope, tuple([expression.values[int(s)] for s in same.values])
                )
            return Tabulation((name,) if len(expression.values) > 1 else (), expression.values)
        if not isinstance(expression, ex.Call):
            return Tabulation((), (expression,))
        function, terms = expression.function, []
        for operand in expression.operands:
            terms.append(self.term(owner, parents, operand))
        if function in (ex.either, ex.both) and not any(ex.UNDEFINED in t.values for t in terms):
            if function is ex.either:
                return self._or(terms)
            return _opposite(self._or([*map(_opposite, terms)]))  # De Morgan: one kind to share
        if function is ex.opposite and ex.UNDEFINED not in terms[0].values:
            return _opposite(terms[0])
        if ex.is_repeated(expression):
            return reduce(lambda a, b: self._apply(function, [a, b]), terms)
        return self._apply(function, terms)

    def _apply(self, function: ex.Function, terms: list[Tabulation]) -> Tabulation:
        """Over the terms' variables together, unless naming the terms first makes that less."""
        if (settings := self._settings(terms)) > _FEW:
            distinct = prod(len(np.unique(term.values)) for term in terms)
            terms = [*map(self._named, terms)] if distinct < settings else terms
        if self._settings(terms) > MAX_SETTINGS:
            raise self._too_large()
        scope = tuple(dict.fromkeys(name for term in terms for name in term.scope))
        arrays = []
        for own, values in terms:
            axes = [own.index(name) for name in scope if name in own]
            array = np.reshape(values, [self.sizes[name] for name in own]).transpose(axes)
            arrays.append(array.reshape([self.sizes[name] if name in own else 1 for name in scope]))
        return Tabulation(scope, ex.apply(function, *arrays).ravel())

    def _settings(self, terms: list[Tabulation]) -> int:
        return prod([self.sizes[name] for name in {name for t in terms for name in t.scope}])

    def _named(self, term: Tabulation) -> Tabulation:
        """The same values from one variable at most, which has a state for each of them."""
        if len(term.scope) < 2:
            return Tabulation(term.scope, _flat(term.values))
        values, states = np.unique(term.values, return_inverse=True)
        if len(values) == 1:
            return Tabulation((), _flat(values))
        name = self._define(
            self._auxiliary(len(values)), Tabulation(term.scope, states.astype(float))
        )
        return Tabulation((name,), _flat(values))

    def _define(self, name: str, term: Tabulation) -> str:
        """Give a variable the state that a term numbers. Where it has none, the setting is void."""
        self._spend(len(term.values) * (size := self.sizes[name]))
        self._unused.difference_update(term.scope)
        states = np.nan_to_num(term.values, posinf=0).astype(np.intp)
        shape = [*(self.sizes[each] for each in term.scope), size]
        self._tables[name] = Factor((*term.scope, name), one_hot(states, size).reshape(shape))
        return name

    def _or(self, terms: list[Tabulation]) -> Tabulation:
        inputs: dict[Literal, None] = {}
        for scope, values in map(self._named, terms):
            if all(values):
                return Tabulation((), (1.0,))
            if any(values):
                inputs[scope[0], tuple(values)] = None
        if len(inputs) < 2:
            return next(
                (Tabulation((name,), values) for name, values in inputs), Tabulation((), (0.0,))
            )
        self._unused.difference_update([name for name, _ in inputs])
        if (gate := self._known.get(key := frozenset(inputs))) is None:
            gate = self._known[key] = Or(self._auxiliary(2), inputs)
            self._ors[gate.name] = gate
            self._unused.add(gate.name)
        name, values = gate.output
        return Tabulation((name,), values)

    def _auxiliary(self, size: int) -> str:
        name = f"{self._owner}{AUXILIARY}{next(self._serial)}"
        self.sizes[name] = size
        return name

    def _spend(self, entries: int) -> None:
        self._entries += entries
        if self._entries > MAX_ENTRIES:
            raise self._too_large()

    def _too_large(self) -> LimitError:
        return LimitError(
            f"the gate {self._owner} takes too many different values on the way: the limits are "
            f"{MAX_SETTINGS:,} settings in a step and {MAX_ENTRIES:,} entries in all; round its "
            "numbers, or gather its parents in groups, under intermediate variables"
        )

    def factors(
        self, kept: Collection[str], observed: Mapping[str, int] | None = None
    ) -> dict[str, Factor]:
        """A CPT for each `kept` variable and all that those need, parents first.

        Given what is `observed`, the gates are shaped for exact inference. Otherwise each is a
        chain, which suits sampling.
        """
        self._prune(kept)
        if observed is not None:
            self._logic(kept).simplify()
            self._prune(kept)
        maxima = self._noisy | {name: _as_maximum(gate) for name, gate in self._ors.items()}
        maxima = {
            name: _Maximum(_distinct(each.causes), each.rising) for name, each in maxima.items()
        }
        trees = {} if observed is None else self._trees(maxima, observed)
        factors = dict(self._tables)
        for name, gate in maxima.items():
            tree = trees.get(name) or chain(len(gate.causes))
            factors.update((each.scope[-1], each) for each in self._cut(name, gate, tree))
        order = Dag({name: factor.scope[:-1] for name, factor in factors.items()}).order
        return {name: factors[name] for name in order}

    def _inputs(self, name: str) -> Sequence[str]:
        if name in self._ors:
            return [variable for variable, _ in self._ors[name].inputs if variable]
        if name in self._noisy:
            return [variable for variable, _ in self._noisy[name].causes if variable]
        return self._tables[name].scope[:-1]

    def _prune(self, kept: Collection[str]) -> None:
        needed = search(kept, self._inputs)
        self._tables = {name: each for name, each in self._tables.items() if name in needed}
        self._noisy = {name: each for name, each in self._noisy.items() if name in needed}
        self._ors = {name: each for name, each in self._ors.items() if name in needed}

    def mergeable(self, kept: Collection[str]) -> set[str]:
        """The ORs that could be merged into others, if they were not `kept`."""
        self._prune(kept)
        return self._logic(()).mergeable()

    def _logic(self, kept: Collection[str]) -> Logic:
        used = (each for name in (*self._tables, *self._noisy) for each in self._inputs(name))
        return Logic(self._ors, {*kept, *used}, lambda: self._auxiliary(2))

    def _trees(
        self, maxima: Mapping[str, _Maximum], observed: Mapping[str, int]
    ) -> dict[str, Tree]:
        """A gate that is seen to be absent falls apart into its inputs, in any shape."""
        wide, scopes = {}, [factor.scope for factor in self._tables.values()]
        for name, (causes, rising) in maxima.items():
            if observed.get(name) != (0 if rising else self.sizes[name] - 1):
                inputs = [variable for variable, _ in causes if variable]
                if len(inputs) > 2:
                    wide[name] = inputs
                else:
                    scopes.append((*inputs, name))
        return gate_trees(wide, scopes, self.sizes, observed) if wide else {}

    def _cut(self, name: str, gate: _Maximum, tree: Tree) -> Iterator[Factor]:
        """The CPTs of a maximum, as binary ones."""
        self._owner, size, causes = gate_of(name) or name, self.sizes[name], [*gate.causes]
        step, itself = -1 if gate.rising else 1, np.eye(size)
        if not tree:
            [(variable, rows)] = causes
            yield (
                Factor((variable, name), rows[:, ::step])
                if variable
                else Factor((name,), rows[0, ::step])
            )
        for number, (a, b) in enumerate(tree, 1):
            table = _pair(causes[a].rows, causes[b].rows)
            output = name if number == len(tree) else self._auxiliary(size)
            table = np.ascontiguousarray(table[..., ::step]) if output == name else table
            yield Factor((causes[a].variable, causes[b].variable, output), table)
            causes.append(Cause(output, itself))


def _flat(values: Values | Array) -> Values:
    return values if isinstance(values, tuple) else tuple(values.tolist())


def _opposite(term: Tabulation) -> Tabulation:
    if isinstance(term.values, tuple):
        return Tabulation(term.scope, tuple([1 - each for each in term.values]))
    return Tabulation(term.scope, 1 - term.values)


def _as_maximum(gate: Or) -> _Maximum:
    return _Maximum([Cause(name, _rows(values)) for name, values in gate.inputs], bool(gate.true))


@lru_cache(256)
def _rows(truths: Values) -> Array:
    return np.array([[truth, 1 - truth] for truth in truths])


def _distinct(causes: list[Cause]) -> list[Cause]:
    """One cause for each variable. The leak joins the last, where it shows in a sample's weight."""
    found: dict[str, Array] = {}
    for variable, rows in causes:
        found[variable] = maximum(found[variable], rows) if variable in found else rows
    if len(found) > 1 and (leak := found.pop("", None)) is not None:
        last = next(reversed(found))
        found[last] = maximum(leak, found[last])
    return [*map(Cause._make, found.items())]


def _pair(first: Array, second: Array) -> Array:
    return maximum(first[:, np.newaxis], second)
