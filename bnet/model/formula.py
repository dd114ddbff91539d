"""Formulas: a variable's state as a function of its parents, as a person writes it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from math import prod

import numpy as np
from lark import Token

from bnet import names
from bnet.errors import InputError
from bnet.factors.indexing import Array, one_hot
from bnet.model import expression as ex
from bnet.model.cpd import Absent, Renumbering, all_settings, new_sizes
from bnet.model.expression import Expression, call
from bnet.model.gates import Gate
from bnet.model.notation import (
    ExpressionError,
    Kind,
    Node,
    Reader,
    function_of,
    is_truth,
    parse,
    span,
    spliced,
    ungrouped,
)
from bnet.model.question import state_text
from bnet.model.scale import number_text, parse_interval, scale_of
from bnet.model.undefined import undefined_at
from bnet.model.variable import Variable
from bnet.text import QUOTED, listing, quoted, unquoted

_BARE = re.compile(r"(?i)(?!(?:and|or|xor|not|in|true|false)\Z)[^\W0-9][\w.]*")
_MIRRORED = str.maketrans("<>", "><")


def spelt(name: str) -> str:
    """A name as a formula has it."""
    return name if _BARE.fullmatch(name) else quoted(name)


@dataclass(eq=False)
class Formula(Gate):
    """`pieces` are its text, with the place of a parent for each name of one."""

    expression: Expression  # the index of the child's state
    pieces: Sequence[str | int]
    shape: tuple[int, int]
    parent_sizes: Sequence[int] = ()
    midpoints: Sequence[str] = ()  # the parents whose intervals count at their midpoints
    kind, names_states = "formula", True

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Formula) and self.expression == other.expression

    def function(self, sizes: Sequence[int]) -> Expression:
        return self.expression

    def dense(self) -> Array:
        states = ex.evaluate(self.expression, all_settings(self.parent_sizes))
        whole = np.broadcast_to(states, [size for size in self.parent_sizes if size > 1])
        return one_hot(whole.astype(np.intp).ravel(), self.shape[1])

    def row(self, states: Sequence[int], sizes: Sequence[int]) -> Array:
        return one_hot(ex.evaluate(self.expression, states).astype(np.intp), self.shape[1])

    def renumbered(self, parents: Sequence[Renumbering]) -> "Formula":
        def moved(old: ex.Input) -> ex.Input:
            place, states = parents[old.parent]
            return ex.Input(place, tuple([old.values[state] for state in states]))

        sizes = new_sizes(parents)
        return replace(
            self,
            expression=ex.substituted(self.expression, moved),
            pieces=[each if isinstance(each, str) else parents[each].place for each in self.pieces],
            parent_sizes=sizes,
            shape=(prod(sizes), self.shape[1]),
        )


def read_formula(text: str, child: Variable, parents: Sequence[Variable]) -> Formula:
    """Raises ExpressionError, also if the value is no state for some setting of the parents."""
    reader = FormulaReader(text, child, parents)
    tree = parse(reader.masked())
    expression, sizes = reader.state(tree), [len(each.states) for each in parents]
    if (setting := undefined_at(child.name, expression, sizes)) is not None:
        raise reader.error(tree, _out_of_range(expression, setting, child, parents))
    shape = prod(sizes), len(child.states)
    return Formula(expression, reader.pieces(), shape, sizes, [*reader.midpoints])


def read_number(
    text: str, name: str, parents: Sequence[Variable]
) -> tuple[Expression, list[str | int], list[str]]:
    """A formula that gives any number, with its `pieces` and `midpoints` as in a `Formula`."""
    reader = FormulaReader(text, Variable(name, (), (), Absent((0, 0))), parents)
    return reader.read(parse(reader.masked()), "number"), reader.pieces(), [*reader.midpoints]


def formula_text(pieces: Sequence[str | int], parents: Sequence[str]) -> str:
    """On one line, for parents of these names."""
    text = "".join(each if isinstance(each, str) else spelt(parents[each]) for each in pieces)
    return " ".join(filter(None, map(str.strip, text.split("\n"))))


def _out_of_range(
    expression: Expression, setting: Sequence[int], child: Variable, parents: Sequence[Variable]
) -> str:
    used = sorted({each.parent for each in ex.inputs(expression)})
    given = listing(f"{parents[p].name}={parents[p].states[setting[p]]}" for p in used)
    where = f" for {given}" if given else ""
    while isinstance(expression, ex.Call) and expression.function is ex.choose:
        condition = ex.evaluate(expression.operands[0], setting)
        expression = expression.operands[0 if condition > 1 else 1 if condition else 2]
    states = f"none of the states of {child.name}: {listing(child.states)}"
    match expression:
        case ex.Input():
            return f"its value{where} is {states}"
        case ex.Call(ex.StateOf(), [number]) if (value := ex.evaluate(number, setting)) < np.inf:
            return f"it gives {number_text(float(value))}{where}, which is {states}"
    return f"it has no value{where}, as with 1/0 or log(0); guard against that with if(...)"


class FormulaReader(Reader):
    def __init__(self, text: str, child: Variable, parents: Sequence[Variable]) -> None:
        super().__init__(text)
        self.child, self.parents = child, parents
        self.places = {each.name: place for place, each in enumerate(parents)}
        self.midpoints: dict[str, None] = {}
        self._mentions: dict[tuple[int, int], int] = {}  # the parent that each span names

    def masked(self) -> str:
        """The text, with an underscore for each letter of a parent's name that is not bare."""
        odd = [n for n in self.places if not _BARE.fullmatch(n) and not scale_of((n,))]
        if not (odd := sorted((name for name in odd if name in self.text), key=len, reverse=True)):
            return self.text
        pattern = rf"{QUOTED}|(?<![\w.])({'|'.join(map(re.escape, odd))})(?![\w.])"
        return re.sub(pattern, lambda each: "_" * len(each[0]) if each[1] else each[0], self.text)

    def pieces(self) -> list[str | int]:
        return [*spliced(self.text, self._mentions)]

    def state(self, node: Node) -> Expression:
        """The index of the child's state."""
        node, child = ungrouped(node), self.child
        name, operands = function_of(node)
        if name == "if":
            condition = self.read(operands[0], "truth")
            return call(ex.choose, condition, self.state(operands[1]), self.state(operands[2]))
        state = None if self._word(node) in self.places else self._state_named(node, child)
        if state is not None:
            return float(state)
        truth = is_truth(node) or self._word(node).lower() in ("true", "false")
        if (place := self.parent(node)) is not None:
            parent = self.parents[place]
            truth = parent.true_state is not None
            alike = (truth and child.true_state is not None) or bool(
                child.scale and (truth or parent.scale)
            )
            shared = {*parent.states} & {*child.states}
            if shared == {*parent.states} or not (
                alike or (not shared and (truth or parent.scale))
            ):
                return _renamed(place, parent, child, ex.UNDEFINED)
        if child.true_state is not None and truth:
            value = self.read(node, "truth")
            return value if child.true_state else call(ex.opposite, value)
        value = self.read(node, "number")
        if child.scale or child.true_state is not None:
            scale = child.scale or scale_of(("0", "1") if child.true_state else ("1", "0"))
            return ex.Call(ex.StateOf(scale), (value,))
        example = f"name them, as in if(A, {spelt(child.states[0])}, ...)"
        overlap = all(map(parse_interval, child.states))
        raise self.error(
            node,
            f"this is {'true or false' if truth else 'a number'}, but the states of {child.name} "
            f"are {listing(child.states)}; {'they must not overlap' if overlap else example}",
        )

    def named(self, token: Token, kind: Kind) -> Expression:
        if (place := self.parent(token)) is None:
            return self._constant(token)
        parent = self.parents[place]
        if parent.true_state is not None and (kind == "truth" or not parent.scale):
            return ex.indicator(place, [parent.true_state == 0, parent.true_state == 1])
        if kind == "truth":
            example = f"{spelt(parent.name)}={state_text(parent.states[0])}"
            raise self.error(token, f"{parent.name} has no true state; name one, as in {example}")
        with self._about(token, parent):
            values = tuple(parent.scale.midpoints())
        self.midpoints |= {parent.name: None} if parent.scale.has_intervals else {}
        return ex.Input(place, values)

    def _constant(self, token: Token) -> float:
        if (word := self._word(token)).lower() in ("true", "false"):
            return float(word.lower() == "true")
        if token.type != "NAME":
            raise self.error(token, f"'{token[:40]}' has no place in a formula here")
        known = [*self.places, *self.child.states]
        hint = names.suggestion(word, known, "parents and states")
        raise self.error(token, f"{word[:80]} is not a parent of {self.child.name}; {hint}")

    def related(self, left: Node, relation: str, right: Node) -> Expression:
        """A parent is compared with a state or a bound state by state, with no midpoints."""
        left, right = ungrouped(left), ungrouped(right)
        if self._word(left) == self.child.name and self.parent(left) is None:
            raise self.error(
                left, f"the formula gives its value, so leave out '{self.child.name} ='"
            )
        if (place := self.parent(left)) is None:
            if self.parent(right) is None:
                return super().related(left, relation, right)
            return self.related(right, relation.translate(_MIRRORED), left)
        parent, states = self.parents[place], range(len(self.parents[place].states))
        if relation == "=" and (test := self._is(place, right)) is not None:
            return test
        if not parent.scale or type(bound := self.read(right, "number")) is not float:
            return super().related(left, relation, right)
        with self._about(left, parent):
            if relation != "=":
                return ex.indicator(place, parent.scale.within(relation, bound))
            if (state := parent.scale.holding(bound)) is None:
                raise InputError(f"has no state that holds {number_text(bound)}")
        return ex.indicator(place, [each == state for each in states])

    def _is(self, place: int, node: Node) -> Expression | None:
        """Whether a parent has the state that a node names, or that another parent has."""
        parent = self.parents[place]
        state = self._state_named(node, parent)
        if state is not None and (self._word(node) in parent.states or self.parent(node) is None):
            return ex.indicator(place, [each == state for each in range(len(parent.states))])
        if (second := self.parent(node)) is not None:
            other = self.parents[second]
            truths = None not in (parent.true_state, other.true_state)
            if truths or (parent.scale and other.scale) or not {*parent.states} & {*other.states}:
                return None
            own = ex.state_index(place, len(parent.states))
            return call(ex.equal, own, _renamed(second, other, parent, -1.0))
        word = self._word(node)
        if (
            isinstance(node, Token)
            and node.type != "NUMBER"
            and word.lower() not in ("true", "false")
        ):
            problem = f"{parent.name} has no state '{word[:80]}'"
            raise self.error(node, f"{problem}; its states are {listing(parent.states)}")
        return None

    def in_range(self, node: Node, low: float, high: float) -> Expression:
        if (place := self.parent(ungrouped(node))) is None:
            return super().in_range(node, low, high)
        with self._about(node, self.parents[place]):
            return ex.indicator(place, self.parents[place].scale.between(low, high))

    def _word(self, node: Node) -> str:
        start, end = span(node)
        text = self.text[start : min(end, start + 1000)]
        return unquoted(text) if isinstance(node, Token) else text

    def parent(self, node: Node) -> int | None:
        """The place of the parent that a node names, if it does."""
        if not isinstance(node, Token) or node.type != "NAME":
            return None
        if (name := names.match(self._word(node), self.places)) is None:
            return None
        self._mentions[span(node)] = self.places[name]
        return self.places[name]

    def _state_named(self, node: Node, variable: Variable) -> int | None:
        word = self._word(node)
        if word in variable.states:
            return variable.states.index(word)
        if isinstance(node, Token) and node.type == "INTERVAL":
            return variable.scale.matching(word)
        state = None if names.match(word, self.places) else names.match(word, variable.states)
        return None if state is None else variable.states.index(state)

    @contextmanager
    def _about(self, node: Node, parent: Variable) -> Iterator[None]:
        try:
            with parent.about():
                yield
        except InputError as error:
            raise ExpressionError(span(node)[0], str(error)) from None


def _renamed(place: int, parent: Variable, other: Variable, missing: float) -> ex.Input:
    """A parent's state, as the index of another variable's state of the same name."""
    index = {state: float(number) for number, state in enumerate(other.states)}
    return ex.Input(place, tuple([index.get(state, missing) for state in parent.states]))
