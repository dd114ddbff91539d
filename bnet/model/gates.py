"""Gates: CPDs that a rule defines, in far fewer numbers than their tables have.

A gate is either a function of the parents, or the most severe of some independent draws (causal
independence: Heckerman and Breese, 1996). `circuit.py` turns both kinds into small factors.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, reduce
from math import prod
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from bnet.errors import InputError, LimitError, check_number
from bnet.factors.indexing import Array, Indices, one_hot, row_number
from bnet.graph.dag import DisjointSets
from bnet.model import expression as ex
from bnet.model.cpd import (
    CPD,
    Renumbering,
    are_distributions,
    frozen,
    new_sizes,
    old_rows,
)
from bnet.model.expression import Expression

Pattern: TypeAlias = tuple[tuple[int, int], ...]  # some of the parents, by place, each with a state

_MOST_WORK = 20_000_000  # states of patterns looked at: a few seconds


class Draw(NamedTuple):
    """A state of the child, drawn from the row that the `selector` numbers."""

    selector: Expression
    rows: Array
    patterns: Sequence[Pattern | None]  # when each row applies; None for one that is no parameter


class Gate(CPD):
    """A CPD that stays compact. It has `draws`, or else it is a `function`."""

    rising = False  # whether the most severe state is the last, and not the first

    def function(self, sizes: Sequence[int]) -> Expression | None:
        """The index of the child's state, if an expression says it better than a table does."""
        return None

    @property
    def draws(self) -> Sequence[Draw]:
        return ()

    def parameters(self) -> Iterator[tuple[Pattern, Array]]:
        """The rows that define the gate, each with when it applies. Logic has none."""
        for _, rows, patterns in self.draws:
            pairs = zip(patterns, rows, strict=True)
            yield from ((pattern, row) for pattern, row in pairs if pattern is not None)

    def used(self, sizes: Sequence[int]) -> set[int]:
        """The places of the parents that the rule depends on, as far as its form tells."""
        if self.draws:
            return {parent for pattern, _ in self.parameters() for parent, _ in pattern}
        function = self.function(sizes)
        return {*range(len(sizes))} if function is None else {x.parent for x in ex.inputs(function)}

    @property
    def free_parameters(self) -> int:
        return sum(1 for _ in self.parameters()) * (self.shape[1] - 1)

    @property
    def no_effect(self) -> Array:
        """The row that is sure to draw the mildest state."""
        return one_hot(np.array(0 if self.rising else self.shape[1] - 1), self.shape[1])

    def row(self, states: Sequence[int], sizes: Sequence[int]) -> Array:
        drawn = (rows[int(ex.evaluate(selector, states))] for selector, rows, _ in self.draws)
        return reduce(lambda a, b: maximum(a, b, self.rising), drawn)


class Deterministic(Gate):
    """A function: the index of the child's state, for each setting of the parents."""

    kind = "function"

    def __init__(self, outcomes: Sequence[int] | Indices, states: int) -> None:
        check_number("the number of states", states, 1, whole=True)
        self.outcomes = np.array(outcomes)
        if self.outcomes.ndim != 1 or not np.isin(self.outcomes, np.arange(states)).all():
            raise InputError(
                f"the outcomes of a function are a list of states from 0 to {states - 1}"
            )
        self.outcomes = self.outcomes.astype(np.min_scalar_type(states))
        self.outcomes.flags.writeable = False
        self.shape = len(self.outcomes), states

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Deterministic) and np.array_equal(self.outcomes, other.outcomes)

    def dense(self) -> Array:
        return one_hot(self.outcomes, self.shape[1])

    def row(self, states: Sequence[int], sizes: Sequence[int]) -> Array:
        return one_hot(self.outcomes[row_number(states, sizes)], self.shape[1])

    def renumbered(self, parents: Sequence[Renumbering]) -> "Deterministic":
        return Deterministic(self.outcomes[old_rows(parents)], self.shape[1])

    def function(self, sizes: Sequence[int]) -> Expression | None:
        """A decision diagram: settings of the first parents that leave the same function merge."""
        levels, classes, count, entries = [], self.outcomes.astype(np.intp), self.shape[1], 0
        for parent, size in reversed([each for each in enumerate(sizes) if each[1] > 1]):
            successors, classes = np.unique(classes.reshape(-1, size), axis=0, return_inverse=True)
            if 4 * (entries := entries + successors.size * count) > prod(self.shape):
                return None
            levels.append((ex.TableEntry(successors), ex.state_index(parent, size)))
            count = len(successors)
        diagram: Expression = float(classes.item())
        for lookup, state in reversed(levels):
            diagram = ex.Call(lookup, (diagram, state))
        return diagram


class NoisyMax(Gate):
    """A noisy-MAX gate (Díez, 1993), whose states run from most severe to absent, unless `rising`.

    The leak and each parent draw a state, the parent from the row of its `effects` that its own
    state picks. The most severe draw wins. With two states this is noisy-OR:

    >>> NoisyMax([[[0.8, 0.2], [0, 1]], [[0.5, 0.5], [0, 1]]], [0, 1]).dense()[:, 0].tolist()
    [0.9, 0.8, 0.5, 0.0]
    """

    def __init__(self, effects: Iterable[Any], leak: Any, *, rising: bool = False) -> None:
        *self.effects, self.leak = draws = [*map(frozen, effects), frozen(leak)]
        alike = len(self.leak) == 1 and len({each.shape[1] for each in draws}) == 1
        if not (alike and are_distributions(np.concatenate(draws))):
            raise InputError("the leak and each row of an effect are distributions of the child")
        self.rising, self.parent_sizes = rising, [len(each) for each in self.effects]
        self.shape = prod(self.parent_sizes), self.leak.shape[1]
        self.kind = "noisy-OR" if self.shape[1] == 2 else "noisy-MAX"

    def dense(self) -> Array:
        table = self.leak
        for effect in self.effects:
            table = maximum(table[:, np.newaxis], effect, self.rising).reshape(-1, self.shape[1])
        return table

    @cached_property
    def draws(self) -> Sequence[Draw]:
        """A row that has no effect is no parameter."""
        severe = slice(1, None) if self.rising else slice(-1)
        acts = iter(np.concatenate([*self.effects, self.leak])[:, severe].sum(axis=1).tolist())
        draws = []
        for parent, rows in enumerate(self.effects):
            patterns = [((parent, state),) if next(acts) else None for state in range(len(rows))]
            draws.append(Draw(ex.state_index(parent, len(rows)), rows, patterns))
        return [*draws, Draw(0.0, self.leak, [() if next(acts) else None])]

    def condition(self, given: str) -> str:
        return f"{given or 'leak'} alone"

    def renumbered(self, parents: Sequence[Renumbering]) -> "NoisyMax":
        effects = [self.no_effect for _ in new_sizes(parents)]
        for effect, (place, states) in zip(self.effects, parents, strict=True):
            effects[place] = maximum(effects[place], effect[list(states)], self.rising)
        return NoisyMax(effects, self.leak, rising=self.rising)


class Rules(Gate):
    """Rows that each cover all settings that match a pattern (context-specific independence).

    Patterns that overlap have equal rows. `default` covers the rest, if there is any.
    """

    kind = "rows with *"

    def __init__(
        self, sizes: Sequence[int], patterns: Sequence[Pattern], rows: Array, default: bool
    ) -> None:
        self.parent_sizes, self.patterns, self.rows = list(sizes), patterns, frozen(rows)
        self.default = self.rows[-1] if default else None
        self.shape = prod(sizes), self.rows.shape[1]

    def dense(self) -> Array:
        varying = [parent for parent, size in enumerate(self.parent_sizes) if size > 1]
        numbers = np.full([self.parent_sizes[parent] for parent in varying], len(self.rows) - 1)
        for number, pattern in enumerate(map(dict, self.patterns)):
            numbers[tuple(pattern.get(parent, slice(None)) for parent in varying)] = number
        return self.rows.take(numbers.ravel(), axis=0)

    @cached_property
    def draws(self) -> Sequence[Draw]:
        """Just one draw has an effect in each setting. Rules that overlap are one parameter."""
        joined = DisjointSets(range(len(self.patterns)))
        for pair in overlaps(self.patterns):
            joined.merge(pair)
        groups = {min(group): sorted(group) for n, group in joined.sets.items() if n == group[0]}
        matches = [matching(self.parent_sizes, each) for each in self.patterns]
        applies = {n: ex.call(ex.either, 0.0, *(matches[m] for m in g)) for n, g in groups.items()}
        if self.default is not None:
            applies[len(matches)] = ex.call(ex.opposite, ex.call(ex.either, 0.0, *applies.values()))
        patterns = [*self.patterns, ()]
        return [
            Draw(selector, np.array([self.no_effect, self.rows[number]]), [None, patterns[number]])
            for number, selector in applies.items()
        ]

    def condition(self, given: str) -> str:
        return given or "default"

    def used(self, sizes: Sequence[int]) -> set[int]:
        return {parent for pattern in self.patterns for parent, _ in pattern}

    def renumbered(self, parents: Sequence[Renumbering]) -> "Rules":
        patterns = {}
        for number, pattern in enumerate(self.patterns):
            pairs = {(parents[p].place, parents[p].states.index(state)) for p, state in pattern}
            if len(dict(pairs)) == len(pairs):  # or else it asks two states of one parent
                patterns[number] = tuple(sorted(pairs))
        default = self.default is not None
        rows = self.rows[[*patterns, *[-1] * default]]
        return Rules(new_sizes(parents), [*patterns.values()], rows, default)


def uncovered(sizes: Sequence[int], patterns: Sequence[Pattern]) -> Pattern | None:
    """Settings that match no pattern, by backtracking. Raises LimitError if that takes long."""
    waiting: list[tuple[Pattern, list[Pattern]]] = [((), list(patterns))]
    work = 0
    while waiting:
        fixed, left = waiting.pop()
        if not left:
            return tuple(sorted(fixed))
        if not all(left):  # one of them asks for nothing more
            continue
        named = Counter(parent for pattern in left for parent, _ in pattern)
        if (work := work + 20 + named.total()) > _MOST_WORK:
            raise LimitError("cannot tell whether these rows cover every setting; add a default")
        [(parent, _)] = named.most_common(1)
        for state in reversed(range(sizes[parent])):
            agreeing = (each for each in left if dict(each).get(parent, state) == state)
            rest = [tuple([pair for pair in each if pair[0] != parent]) for each in agreeing]
            waiting.append(((*fixed, (parent, state)), rest))
    return None


def matching(sizes: Sequence[int], pattern: Pattern) -> Expression:
    """True in the settings that match a pattern."""
    tests = (ex.indicator(p, [s == state for s in range(sizes[p])]) for p, state in pattern)
    return ex.call(ex.both, 1.0, 1.0, *tests)


def overlaps(patterns: Sequence[Pattern]) -> Iterator[tuple[int, int]]:
    """Pairs of patterns that some setting matches both, enough to connect all that do.

    Sets of patterns are the bits of an integer, so that thousands are compared at once.
    """
    naming: dict[int, int] = defaultdict(int)
    agreeing: dict[tuple[int, int], int] = defaultdict(int)
    groups: list[int] = []  # for each pattern, those before it that it is known to be joined to
    for number, pattern in enumerate(patterns):
        bit = 1 << number
        earlier, joined = bit - 1, bit
        for pair in pattern:
            earlier &= ~naming[pair[0]] | agreeing[pair]
            naming[pair[0]] |= bit
            agreeing[pair] |= bit
        while earlier:
            other = earlier.bit_length() - 1
            yield other, number
            joined |= groups[other] or 1 << other
            earlier &= ~joined
        groups.append(joined if joined != bit else 0)


def maximum(first: Array, second: Array, rising: bool = False) -> Array:
    """The distribution of the more severe of two draws. The last axis is the state.

    A state wins if the first draws it and the second is no worse, or the second draws it and the
    first is milder. Nothing is subtracted, so the smallest probabilities keep their digits.
    """
    if rising:
        return maximum(first[..., ::-1], second[..., ::-1])[..., ::-1]
    return np.asarray(first * (second + _milder(second)) + _milder(first) * second)


def _milder(rows: Array) -> Array:
    """For each state, the probability of any later one."""
    milder = np.zeros(rows.shape)
    milder[..., :-1] = rows[..., :0:-1].cumsum(axis=-1)[..., ::-1]
    return milder
