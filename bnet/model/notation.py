"""From the text of an expression, by `grammars/formula.lark`, to an `Expression`.

This has the operators and functions. What a name stands for is up to a subclass.
"""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from itertools import accumulate
from typing import Literal, TypeAlias, cast

import numpy as np
from lark import Token, UnexpectedInput

from bnet import names
from bnet.errors import InputError
from bnet.model import expression as ex
from bnet.model.expression import Expression, call
from bnet.model.scale import RELATIONS
from bnet.source import Phrase, grammar, stopped_at
from bnet.text import QUOTED, count, underflows

MAX_DEPTH = 100

Node: TypeAlias = Phrase | Token
Kind: TypeAlias = Literal["truth", "number"]

_LOGIC: dict[str, ex.Function] = {
    "formula": ex.either,
    "exclusion": np.not_equal,
    "conjunction": ex.both,
}
_UNARY: dict[str, ex.Function] = {"abs": np.abs, "exp": ex.exp, "log": ex.log, "sqrt": ex.sqrt}
_EXTREMES: dict[str, ex.Function] = {"min": np.minimum, "max": np.maximum}
_OPERANDS = dict.fromkeys(_UNARY, (1, 1)) | dict.fromkeys(_EXTREMES, (1, math.inf))
_OPERANDS |= {"if": (3, 3), "atleast": (2, math.inf)}
_EXAMPLES = {"if": "if(A, 1, 2)", "atleast": "atleast(2, A, B, C)"}
_MISTAKES = {  # \0 marks where reading stopped
    r"\*\0\*": "a power is written ^",
    r"<\0>": "write != for that",
    r"(?i)\0not\s+in\b": "write not (X in {a, b})",
}


class ExpressionError(InputError):
    """A fault at an offset in an expression's text."""

    def __init__(self, at: int, message: str) -> None:
        super().__init__(message)
        self.at = at


def parse(text: str) -> Node:
    """The tree of an expression, nested so little that it can be walked by recursion."""
    brackets = list(re.finditer(rf"{QUOTED}|([()])", text)) if "(" in text else []
    depths = accumulate({"(": 1, ")": -1}.get(each[1], 0) for each in brackets)
    for bracket, depth in zip(brackets, depths, strict=True):
        if depth > MAX_DEPTH:
            raise _too_deep(bracket.start())
    try:
        tree = cast(Node, grammar("formula").parse(text))
    except UnexpectedInput as error:
        at, ended = stopped_at(error, text)
        found = re.match(r"(?s)\w{1,40}|.", text[at:])
        problem = "it ends too soon" if ended or not found else f"'{found[0]}' is unexpected"
        marked = f"{text[max(0, at - 9) : at]}\0{text[at : at + 9]}"
        hints = [hint for pattern, hint in _MISTAKES.items() if re.search(pattern, marked)]
        hints += ["a ')' is missing"] * (ended and text.count("(") > text.count(")"))
        raise ExpressionError(at, "; ".join([problem, *hints[:1]])) from None
    waiting = [(tree, 0)]
    for node, depth in waiting:
        if depth > MAX_DEPTH:
            raise _too_deep(span(node)[0])
        if isinstance(node, Phrase):
            divides = node.data == "product" and "/" in node.children  # which nests to the left
            levels = len(node.children) // 2 if divides else node.data != "group"
            waiting += ((child, depth + levels) for child in node.children)
    return tree


def _too_deep(at: int) -> ExpressionError:
    return ExpressionError(at, f"it is nested over {MAX_DEPTH} deep, the limit; split it up")


def span(node: Node) -> tuple[int, int]:
    """The offsets at which a node's text starts and ends."""
    first = last = node
    while isinstance(first, Phrase):
        first = first.children[0]
    while isinstance(last, Phrase):
        last = last.children[-1]
    return first.start_pos or 0, last.end_pos or 0


def spliced(text: str, numbers: Mapping[tuple[int, int], int]) -> Iterator[str | int]:
    """The pieces of a text, with a number in the place of each of some spans."""
    passed = 0
    for (start, end), number in sorted(numbers.items()):
        yield from (text[passed:start], number)
        passed = end
    yield text[passed:]


def ungrouped(node: Node) -> Node:
    while isinstance(node, Phrase) and node.data == "group":
        node = node.children[1]
    return node


def function_of(node: Node) -> tuple[str, list[Node]]:
    """The name and the operands of a call, or else no name."""
    if isinstance(node, Phrase) and node.data == "choice":
        return "if", node.children[::2]
    if not (isinstance(node, Phrase) and node.data == "call"):
        return "", []
    name, operands = node.children[0].lower(), node.children[2:-1:2]
    if name not in _OPERANDS:
        hint = names.suggestion(name, _OPERANDS, "functions")
        raise ExpressionError(span(node)[0], f"there is no function '{name[:40]}'; {hint}")
    least, most = _OPERANDS[name]
    if not least <= len(operands) <= most:
        takes = count(least, "operand") + " or more" * (most > least)
        example = _EXAMPLES.get(name, f"{name}(X)")
        raise ExpressionError(span(node)[0], f"{name} takes {takes}, as in {example}")
    return name, operands


def is_truth(node: Node) -> bool:
    """Whether its own operator makes an expression true or false."""
    node = ungrouped(node)
    rules = (*_LOGIC, "negation", "comparison", "range", "member")
    return isinstance(node, Phrase) and (node.data in rules or function_of(node)[0] == "atleast")


class Reader(ABC):
    """Reads the nodes of one text. A truth counts as 1 or 0 where a number is needed."""

    def __init__(self, text: str) -> None:
        self.text = text

    @abstractmethod
    def named(self, token: Token, kind: Kind) -> Expression:
        """What a NAME or a TERM stands for."""

    def related(self, left: Node, relation: str, right: Node) -> Expression:
        """The truth of a comparison, by `=`, `<`, `<=`, `>` or `>=`."""
        sides = [self.read(left, "number"), self.read(right, "number")]
        if relation == "=":
            return call(ex.equal, *sides)
        below = call(ex.below, *sides[:: 1 if relation in ("<", ">=") else -1])
        return call(ex.opposite, below) if "=" in relation else below

    def in_range(self, node: Node, low: float, high: float) -> Expression:
        value = self.read(node, "number")
        outside = call(ex.below, value, low), call(ex.below, high, value)
        return call(ex.opposite, call(ex.either, *outside))

    def typed(self, node: Node) -> str:
        return self.text[slice(*span(node))]

    def read(self, node: Node, kind: Kind) -> Expression:
        node = ungrouped(node)
        if isinstance(node, Token):
            return self._number(node, kind) if node.type == "NUMBER" else self.named(node, kind)
        name, operands = function_of(node)
        if name == "if":
            condition, branches = self.read(operands[0], "truth"), operands[1:]
            return call(ex.choose, condition, *[self.read(each, kind) for each in branches])
        if is_truth(node):
            return self._logic(node, operands)
        if kind == "truth":
            advice = "write 'not' for the opposite" if node.data == "signed" else "compare it"
            raise self.error(node, f"this is a number, where true or false is needed; {advice}")
        return self._arithmetic(node, name, operands)

    def _logic(self, node: Phrase, operands: list[Node]) -> Expression:
        parts = node.children
        if node.data in _LOGIC:
            return call(_LOGIC[node.data], *[self.read(each, "truth") for each in parts[::2]])
        if node.data == "negation":
            return call(ex.opposite, self.read(parts[1], "truth"))
        if node.data == "call":
            if not isinstance(least := self.read(operands[0], "number"), float) or least % 1:
                raise self.error(
                    operands[0], f"start with a whole number, as in {_EXAMPLES['atleast']}"
                )
            return ex.at_least(least, *[self.read(each, "truth") for each in operands[1:]])
        if node.data == "member":
            return call(ex.either, 0.0, *[self.related(parts[0], "=", x) for x in parts[3::2]])
        if node.data == "range":
            if ".." not in parts[2]:
                raise self.error(parts[2], "a range has two ends, as in 18..65")
            return self.in_range(parts[0], *map(float, parts[2].split("..")))
        tests = []
        for left, sign, right in zip(parts[::2], parts[1::2], parts[2::2], strict=False):
            test = self.related(left, RELATIONS.get(sign, "="), right)
            tests.append(call(ex.opposite, test) if sign in ("!=", "≠") else test)
        return call(ex.both, *tests) if tests[1:] else tests[0]

    def _arithmetic(self, node: Phrase, name: str, operands: list[Node]) -> Expression:
        parts = node.children
        if node.data == "signed":
            value = self.read(parts[1], "number")
            return value if parts[0] == "+" else call(np.negative, value)
        first, *rest = [self.read(each, "number") for each in operands or parts[::2]]
        if name in _UNARY:
            return call(_UNARY[name], first)
        if name:
            return call(_EXTREMES[name], first, *rest) if rest else first
        if node.data == "power":
            if all(
                isinstance(each, ex.Input | ex.Call) and ex.is_logic(each)
                for each in (first, *rest)
            ):
                raise self.error(parts[1], "^ is a power; between two truths, write xor")
            return call(ex.power, first, *rest)
        pairs = list(zip(parts[1::2], rest, strict=True))
        if node.data == "sum":
            return call(ex.add, first, *[x if s == "+" else call(np.negative, x) for s, x in pairs])
        if "/" not in parts[1::2]:
            return call(ex.multiply, first, *rest)
        for sign, operand in pairs:
            first = call(ex.divide if sign == "/" else ex.multiply, first, operand)
        return first

    def _number(self, token: Token, kind: Kind) -> float:
        if underflows(token) or math.isinf(value := float(token)):
            raise self.error(token, f"{token[:40]} is beyond the range of a float")
        if kind == "truth" and value not in (0, 1):
            raise self.error(token, f"{token[:40]} is a number, where true or false is needed")
        return value

    def error(self, node: Node, message: str) -> ExpressionError:
        return ExpressionError(span(node)[0], message)
