"""What a question asks, with every name resolved against a network."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple

from bnet.errors import check_number
from bnet.model.variable import Variable
from bnet.text import quoted

if TYPE_CHECKING:
    from bnet.model.expression import Expression
    from bnet.model.scale import Interval

_BARE_VARIABLE = re.compile(r"\w[\w.-]*(\[[0-9]+\])?")
_BARE_STATE = re.compile(r'[^\s,|∣;()\[\]{}"]+')


def variable_text(name: str) -> str:
    """A variable's name as it would be typed."""
    return name if name.isidentifier() or _BARE_VARIABLE.fullmatch(name) else quoted(name)


def names_text(names: Iterable[str]) -> str:
    """A list of variables as `--order` and `--given` take it back."""
    return ",".join(map(variable_text, names))


def setting_text(name: str, state: str) -> str:
    return f"{variable_text(name)}={state_text(state)}"


def settings_text(setting: Mapping[str, str]) -> str:
    return ", ".join(setting_text(name, state) for name, state in setting.items())


def state_text(state: str) -> str:
    return state if _BARE_STATE.fullmatch(state) else quoted(state)


@dataclass(frozen=True)
class Finding:
    """A statement about one variable, as a weight for each of its states.

    `is` has 1 for the states that remain and 0 for the others, `do` has 1 for the state that is
    set, and `likelihood` and `belief` have the numbers given. A continuous variable has one weight
    of 1, for an `interval` that may be a single number.
    """

    variable: str
    kind: Literal["is", "likelihood", "belief", "do"]
    weights: tuple[float, ...]
    text: str
    states: tuple[str, ...] = field(default=(), compare=False)  # that the weights are for
    interval: "Interval | None" = None

    @staticmethod
    def of(variable: Variable, state: int) -> "Finding":
        """The plain finding that a variable is in a state."""
        return _plain_finding(variable.name, variable.states, state)

    @staticmethod
    def at(variable: Variable, typed: object) -> "Finding":
        """The finding that a variable has a value: a state, or if it is continuous a number."""
        if variable.states:
            return Finding.of(variable, variable.state(typed))
        from bnet.model.gaussian import value_of

        text = setting_text(variable.name, str(typed))
        return Finding(variable.name, "is", (1.0,), text, (), value_of(variable.name, typed))

    @property
    def state(self) -> int | None:
        """The index of the one state that an `is` or a `do` leaves, if it leaves just one."""
        if self.interval and self.interval.low < self.interval.high:
            return None
        if self.kind in ("is", "do") and sum(self.weights) == 1:
            return self.weights.index(1)
        return None

    def __str__(self) -> str:
        return self.text


@lru_cache(2**13)  # the same findings come up again and again
def _plain_finding(name: str, states: tuple[str, ...], state: int) -> Finding:
    check_number(f"a state of {name}", state, 0, len(states) - 1, whole=True)
    weights = (0.0,) * state + (1.0,) + (0.0,) * (len(states) - state - 1)
    return Finding(name, "is", weights, setting_text(name, states[state]), states)


@dataclass(frozen=True)
class Question:
    """P(targets, events | conditions, findings)."""

    targets: tuple[str, ...] = ()
    events: tuple[Finding, ...] = ()
    conditions: tuple[str, ...] = ()  # variables after the bar: an answer for each of their states
    findings: tuple[Finding, ...] = ()
    everything: bool = False  # `*`: every unobserved variable, each on its own
    controlled: tuple[str, ...] = ()  # the conditions that were typed as do(X)

    def given(self, findings: Iterable[Finding]) -> "Question":
        """The same question with more findings."""
        return replace(self, findings=(*self.findings, *findings))

    @property
    def parts(self) -> list["Question"]:
        """The plain questions that it takes to answer this one."""
        return [self]

    @property
    def asked(self) -> list[str]:
        """The variables that it names before the bar."""
        return [*self.targets, *(each.variable for each in self.events)]

    @property
    def named(self) -> set[str]:
        """Every variable that the question names."""
        stated = (each.variable for part in self.parts for each in part.events + part.findings)
        return {*stated, *(name for part in self.parts for name in part.targets + part.conditions)}

    @property
    def observed(self) -> set[str]:
        """The variables whose state the question fixes."""
        fixed = {each.variable for each in self.findings if each.state is not None}
        return fixed.union(self.conditions)

    @property
    def asks_marginals(self) -> bool:
        """Whether the answer is marginals, and neither a table of rows nor one number."""
        single = len(self.targets) == 1 and not self.events
        return (self.everything or single) and not self.conditions

    def __str__(self) -> str:
        asked = ["*"] if self.everything else [*map(variable_text, self.targets)]
        asked += map(str, self.events)
        given = [
            f"do({variable_text(name)})" if name in self.controlled else variable_text(name)
            for name in self.conditions
        ]
        given += map(str, self.findings)
        return f"P({', '.join(asked)}{_after_bar(given)})"


class Term(NamedTuple):
    """One number of a quantity: an event's probability, or the mean of the one target."""

    question: Question

    @property
    def is_mean(self) -> bool:
        return bool(self.question.targets)

    def __str__(self) -> str:
        return f"E[{str(self.question)[2:-1]}]" if self.is_mean else str(self.question)


@dataclass(frozen=True)
class Quantity(Question):
    """A mean, or arithmetic on means and probabilities. Findings are in each of its `terms`."""

    terms: tuple[Term, ...] = ()
    expression: "Expression" = 0.0  # whose inputs are the terms
    pieces: tuple[str | int, ...] = ()  # its text, with the number of each term in its place

    def given(self, findings: Iterable[Finding]) -> "Quantity":
        more = tuple(findings)
        return replace(self, terms=tuple(Term(each.question.given(more)) for each in self.terms))

    @property
    def parts(self) -> list[Question]:
        return [term.question for term in self.terms]

    def __str__(self) -> str:
        return "".join(str(self.terms[x]) if isinstance(x, int) else x for x in self.pieces)


@dataclass(frozen=True)
class Independence:
    """Is `left` d-separated from `right`, given `given`? An empty `right` asks: from which?"""

    left: tuple[str, ...]
    right: tuple[str, ...] = ()
    given: tuple[str, ...] = ()

    def __str__(self) -> str:
        sides = (", ".join(map(variable_text, side)) for side in (self.left, self.right) if side)
        return " ; ".join(sides) + _after_bar([*map(variable_text, self.given)])


def _after_bar(given: Sequence[str]) -> str:
    return f" | {', '.join(given)}" if given else ""
