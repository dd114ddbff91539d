"""From an expression such as `normal(6.5 + E, sd = 0.3)` to the rows of a `LinearGaussian`."""

import math
import re
from collections.abc import Mapping, Sequence
from functools import cached_property, reduce
from typing import Any, Literal, TypeAlias

import numpy as np
from lark import Token

from bnet.factors.indexing import Array, Indices
from bnet.model import expression as ex
from bnet.model.formula import FormulaReader
from bnet.model.notation import Kind, Node, function_of, parse, ungrouped
from bnet.model.variable import Variable
from bnet.source import Phrase

Spread: TypeAlias = Literal["", "sd", "variance"]  # what the second operand is, if not named

_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?"
_PLAIN = re.compile(
    rf"(?i)\s*normal\s*\(([^(),]++),\s*(?:(sd|variance)\s*=\s*)?({_NUMBER})\s*\)\s*"
)
_TERM = re.compile(rf"\s*+([-+]?)\s*+(?:({_NUMBER})(?:\s*\*\s*([^\s*+-]++))?|([^\s*+-]++))\s*+")
_FUNCTIONS = "if", "min", "max", "abs", "exp", "log", "sqrt", "atleast"


def plain_row(text: str, columns: Mapping[str, int], spread: Spread) -> list[float] | None:
    """The quick way, for a sum as programs write it. `columns` number the regressors from 1."""
    if not (found := _PLAIN.fullmatch(text)) or not (named := found[2] or spread):
        return None
    row, at, mean = [0.0] * (len(columns) + 1), 0, found[1]
    while at < len(mean):
        if not (term := _TERM.match(mean, at)) or (at and not term[1]):
            return None
        if (name := term[3] or term[4]) and name not in columns:
            return None
        row[columns[name] if name else 0] += float(term[1] + (term[2] or "1"))
        at = term.end()
    return [*row, float(found[3]) if named.lower() == "sd" else math.sqrt(float(found[3]))]


class RegressionReader(FormulaReader):
    """Each part of the expression becomes rows of an intercept, coefficients and an sd.

    Every `normal` is a noise of its own. A discrete parent may choose between branches.
    """

    def __init__(
        self, text: str, child: Variable, parents: Sequence[Variable], spread: Spread
    ) -> None:
        super().__init__(text, child, parents)
        self.spread = spread
        self.regressors = [place for place, each in enumerate(parents) if not each.states]

    @cached_property
    def tree(self) -> Node:
        return parse(self.masked())

    @np.errstate(all="ignore")
    def rows(self, node: Node, states: Indices) -> Array:
        """A row for each setting of `states`, which is [parent, setting]."""
        node, rows = ungrouped(node), np.zeros((states.shape[1], len(self.regressors) + 2))
        kind, parts = (node.data, node.children) if isinstance(node, Phrase) else ("", [])
        name, operands = (parts[0].lower(), parts[2:-1:2]) if kind == "call" else ("", [])
        if (place := self.parent(node)) in self.regressors:
            rows[:, 1 + self.regressors.index(place)] = 1
        elif kind in ("sum", "signed"):
            terms: list[Any] = parts if kind == "signed" else ["+", *parts]
            for sign, term in zip(terms[::2], terms[1::2], strict=True):
                rows = _sum(rows, _scaled(self.rows(term, states), 1 if sign == "+" else -1))
        elif kind == "product":
            rows = self._product(node, parts, states)
        elif name == "normal":
            rows[:, -1] = self._sd(node, operands, states)
            rows = _sum(rows, self.rows(self._named(operands[0], "mean")[1], states))
        elif name == "sum":
            rows = reduce(_sum, (self.rows(each, states) for each in operands))
        elif kind == "choice" or name in ("if", "choose", "switch"):
            branches, taken = self._branches(node, name, operands, states)
            for number, branch in enumerate(branches):
                rows[taken == number] = self.rows(branch, states[:, taken == number])
        elif name and (name not in _FUNCTIONS or (name == "log" and self.spread)):
            raise self.error(node, f"{parts[0][:40]}(...) is not linear Gaussian; use normal(...)")
        else:
            rows[:, 0] = self._number_at(node, states)
        return rows

    def named(self, token: Token, kind: Kind) -> ex.Expression:
        if (place := self.parent(token)) in self.regressors:
            name = self.parents[place].name
            raise self.error(
                token, f"this is not linear in {name}; it may only be a term of the mean"
            )
        return super().named(token, kind)

    def related(self, left: Node, relation: str, right: Node) -> ex.Expression:
        for side in map(ungrouped, (left, right)):
            if self.parent(side) in self.regressors:
                self.read(side, "number")
        return super().related(left, relation, right)

    def _number_at(self, node: Node, states: Indices) -> Array:
        values = ex.evaluate(self.read(node, "number"), [*states])
        return np.broadcast_to(values, states.shape[1])

    def _product(self, node: Node, parts: Sequence[Node], states: Indices) -> Array:
        rows = self.rows(parts[0], states)
        for sign, factor in zip(parts[1::2], parts[2::2], strict=True):
            other = self.rows(factor, states)
            varies = other[:, 1:].any(axis=1, keepdims=True)
            if (varies & (sign == "/" or rows[:, 1:].any(axis=1, keepdims=True))).any():
                raise self.error(
                    node, f"{self.typed(node)[:60]} is not linear; one factor must be a number"
                )
            if sign == "/" and not other[:, 0].all():
                raise self.error(factor, "this divides by 0")
            by = 1 / other[:, :1] if sign == "/" else other[:, :1]
            rows = np.where(varies, _scaled(other, rows[:, :1]), _scaled(rows, by))
        return rows

    def _sd(self, node: Node, operands: Sequence[Node], states: Indices) -> Array:
        example = "as in normal(1 + 2 * X, sd = 0.5), or with 'variance ='"
        if len(operands) != 2:
            raise self.error(node, f"normal takes a mean and a spread, {example}")
        spread, value = self._named(operands[1], "sd", "variance")
        if not (spread := spread or self.spread):
            raise self.error(operands[1], f"say whether this is the sd or the variance, {example}")
        if ((numbers := self._number_at(value, states)) < 0).any():
            kind = spread.replace("sd", "standard deviation")
            raise self.error(value, f"the {kind} is negative; give one from 0 up")
        return numbers if spread == "sd" else np.sqrt(numbers)

    def _named(self, operand: Node, *names: str) -> tuple[str, Node]:
        """The name and the value of an operand such as `sd = 2`, which may have no name."""
        if isinstance(operand, Phrase) and operand.data == "comparison":
            name, sign, *values = operand.children
            if sign == "=" and len(values) == 1 and self.typed(name).lower() in names:
                return self.typed(name).lower(), values[0]
        return "", operand

    def _branches(
        self, node: Node, name: str, operands: Sequence[Node], states: Indices
    ) -> tuple[Sequence[Node], Array]:
        """Of if, and of GeNIe's Choose and Switch; and the one that each setting takes."""
        first, *branches = operands if name in ("choose", "switch") else function_of(node)[1]
        if name == "switch":  # pairs of a value and its branch, and perhaps a default
            pairs = len(branches) // 2
            taken = np.full(states.shape[1], float(pairs))
            for number in reversed(range(pairs)):
                equal = ex.evaluate(self.related(first, "=", branches[2 * number]), [*states])
                taken = np.where(equal == 1, number, taken)
            branches = branches[1::2] + branches[2 * pairs :]
        else:
            taken = self._number_at(first, states)
            taken = taken if name == "choose" else np.where(taken == ex.UNDEFINED, -1, taken == 0)
        if not np.isin(taken, range(len(branches))).all():
            raise self.error(node, "this has no branch for some states; add one")
        return branches, taken


def _scaled(rows: Array, factor: Array | float) -> Array:
    scaled = rows * factor + 0.0
    scaled[:, -1] = abs(scaled[:, -1])
    return scaled


def _sum(a: Array, b: Array) -> Array:
    total = a + b
    total[:, -1] = np.hypot(a[:, -1], b[:, -1])
    return total
