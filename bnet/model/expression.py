"""Expressions over a variable's parents, and their values for many settings at once.

True is 1 and false is 0. What has no value, such as 1/0, is UNDEFINED, and so is whatever uses it,
unless `if`, `and` or `or` can do without.

>>> half = call(divide, Input(0, (0.0, 1.0, 2.0)), 2.0)
>>> evaluate(half, [np.arange(3)]).tolist()
[0.0, 0.5, 1.0]
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import NamedTuple, TypeAlias

import numpy as np

from bnet.factors.indexing import Array, Indices
from bnet.model.scale import Scale

UNDEFINED = math.inf  # unlike NaN, it equals itself
Function: TypeAlias = Callable[..., Array]


class Input(NamedTuple):
    """A parent, by its place, and the value that each of its states stands for."""

    parent: int
    values: tuple[float, ...]


class Call(NamedTuple):
    """A function of some operands. One that takes two may have more, and goes left to right."""

    function: Function
    operands: tuple["Expression", ...]


Expression: TypeAlias = float | Input | Call


def call(function: Function, *operands: Expression) -> Expression:
    """A call, or its value if all the operands are constants."""
    found = Call(function, operands)
    return float(evaluate(found, ())) if all(type(each) is float for each in operands) else found


def indicator(parent: int, states: Sequence[bool]) -> Input:
    """True where a parent is in one of the states marked."""
    return Input(parent, tuple(map(float, states)))


def state_index(parent: int, size: int) -> Input:
    """The index of a parent's state."""
    return Input(parent, tuple(map(float, range(size))))


def inputs(expression: Expression) -> Iterator[Input]:
    if isinstance(expression, Input):
        yield expression
    elif isinstance(expression, Call):
        for operand in expression.operands:
            yield from inputs(operand)


def substituted(expression: Expression, replace: Callable[[Input], Expression]) -> Expression:
    """The expression with something else in the place of each input."""
    if isinstance(expression, Call):
        operands = [substituted(operand, replace) for operand in expression.operands]
        return Call(expression.function, tuple(operands))
    return replace(expression) if isinstance(expression, Input) else expression


def evaluate(expression: Expression, states: Sequence[Indices | int]) -> Array:
    """The value for each setting, where the parents' `states` broadcast together."""
    if isinstance(expression, Input):
        return np.asarray(np.array(expression.values)[states[expression.parent]])
    if not isinstance(expression, Call):
        return np.array(expression)
    function, values = expression.function, (evaluate(x, states) for x in expression.operands)
    if is_repeated(expression):
        return reduce(partial(apply, function), values)
    return apply(function, *values)


def is_repeated(expression: Call) -> bool:
    """Whether a call stands for several, each of two operands."""
    return len(expression.operands) > 2 and expression.function is not choose


@np.errstate(all="ignore")
def apply(function: Function, *operands: Array) -> Array:
    """A function's values, with UNDEFINED wherever it has none."""
    result = np.asarray(function(*operands), float)
    defined = np.isfinite(result)
    for operand in () if function in (both, either, choose) else operands:
        defined = defined & (operand != UNDEFINED)
    return np.where(defined, result + 0.0, UNDEFINED)


@np.errstate(all="ignore")
def snapped(result: Array, size: Array | None = None) -> Array:
    """A result as the short decimal that it misses only by rounding: 0.1 + 0.2 is 0.3.

    `size` is that of the terms, if they may have cancelled.
    """
    if np.array_equal(result, np.rint(result)):
        return result
    result, size = np.asarray(result), abs(result) if size is None else size
    decimals = np.clip(11 - np.floor(np.log10(size)), 0, 340)
    short = np.asarray(np.rint(result * 10.0**decimals) / 10.0**decimals)
    if (tiny := (decimals > 22) & (result != 0)).any():  # such a power of ten is no exact float
        pairs = zip(result[tiny].tolist(), decimals[tiny].tolist(), strict=True)
        short[tiny] = [round(value, int(places)) for value, places in pairs]
    return np.where(abs(short - result) <= 2e-15 * size, short, result)


def both(a: Array, b: Array) -> Array:
    return np.where((a == 0) | (b == 0), 0.0, np.maximum(a, b))


def either(a: Array, b: Array) -> Array:
    return np.where((a == 1) | (b == 1), 1.0, np.maximum(a, b))


def opposite(a: Array) -> Array:
    return 1 - a


def choose(condition: Array, then: Array, otherwise: Array) -> Array:
    return np.where(condition == 1, then, np.where(condition == 0, otherwise, UNDEFINED))


def add(a: Array, b: Array) -> Array:
    return snapped(a + b, np.maximum(abs(a), abs(b)))


def multiply(a: Array, b: Array) -> Array:
    return snapped(a * b)


def divide(a: Array, b: Array) -> Array:
    return snapped(a / b)


def power(a: Array, b: Array) -> Array:
    return snapped(a**b)


def exp(a: Array) -> Array:
    return snapped(np.exp(a))


def log(a: Array) -> Array:
    return snapped(np.log(a))


def sqrt(a: Array) -> Array:
    return snapped(np.sqrt(a))


def below(a: Array, b: Array) -> Array:
    return np.asarray(add(a, -b) < 0, float)


def equal(a: Array, b: Array) -> Array:
    return np.asarray(add(a, -b) == 0, float)


def at_least(least: Expression, *truths: Expression) -> Expression:
    """True if so many of the truths are. The count stops there, which keeps its values few."""
    counter: Function = _CountTo(max(least, 0)) if isinstance(least, float) else add
    count = call(counter, *truths) if len(truths) > 1 else truths[0]
    return call(opposite, call(below, count, least))


@dataclass(frozen=True)
class _CountTo:
    most: float

    def __call__(self, a: Array, b: Array) -> Array:
        return np.minimum(a + b, self.most)


@dataclass(frozen=True)
class StateOf:
    """The index of the state that holds a number."""

    scale: Scale

    def __call__(self, numbers: Array) -> Array:
        distinct, places = np.unique(numbers, return_inverse=True)
        states = np.array([*map(self.scale.holding, distinct.tolist())], float)
        return states[places].reshape(numbers.shape)


@dataclass(frozen=True, eq=False)
class TableEntry:
    """The entry of a table, by row and column."""

    table: Indices

    def __call__(self, row: Array, column: Array) -> Array:
        return self.table[row.astype(np.intp), column.astype(np.intp)].astype(float)


def is_logic(expression: Expression) -> bool:
    """Whether it only joins truths, by and, or, not, xor and atleast."""
    if not isinstance(expression, Call):
        return {*(expression.values if isinstance(expression, Input) else [expression])} <= {0, 1}
    function, operands = expression
    if function is below and isinstance(count := operands[0], Call):
        function, operands = count
    known = function in (both, either, opposite, np.not_equal) or isinstance(function, _CountTo)
    return known and all(map(is_logic, operands))
