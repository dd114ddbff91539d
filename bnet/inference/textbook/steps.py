"""The working of a method, as data: the steps that several methods share.

A method is a generator. It yields each step as it takes it, and returns what it has computed.
Steps that only one method takes are in that method's module.
"""

from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias, TypeVar

from bnet.factors.factor import Factor, Scope
from bnet.factors.indexing import Array
from bnet.inference.answers import Step

T = TypeVar("T")

_SECONDS_PER_ENTRY, _SECONDS_PER_TABLE = 2e-8, 2e-5
_BYTES_PER_ENTRY = 40  # a factor, and the temporaries of summing it in logarithms


Working: TypeAlias = Generator[Step, None, T]


def finish(working: Working[T], on_step: Callable[[Step], None] = lambda _: None) -> T:
    """Run an algorithm to its end, and return its result."""
    while True:
        try:
            on_step(next(working))
        except StopIteration as end:
            result: T = end.value
            return result


@dataclass(frozen=True)
class NamedFactor:
    """A factor with its name in a formula: P(C | F=yes), a finding's λ(X), or a new f1(A, C)."""

    symbol: str
    head: Scope
    given: Scope
    factor: Factor


@dataclass(frozen=True)
class Cost(Step):
    """What a method is about to spend. It says so before any arithmetic, and may be refused."""

    work: str
    seconds: float
    memory: int = 0  # bytes
    traced: int = 0  # more bytes, if the steps are kept

    @staticmethod
    def of(work: str, tables: int, entries: int, held: int, traced: int = 0) -> "Cost":
        """For making that many factors with that many entries in all, `held` of them at once."""
        seconds = tables * _SECONDS_PER_TABLE + min(entries, 10**300) * _SECONDS_PER_ENTRY
        return Cost(work, seconds, held * _BYTES_PER_ENTRY, traced * 8)


@dataclass(frozen=True)
class Goal(Step):
    """A computation starts: P(scope, evidence), for each of the scopes."""

    scopes: Sequence[Scope]
    evidence: Mapping[str, Array]


@dataclass(frozen=True)
class Dropped(Step):
    """Barren variables: with no target or finding at or below them, their CPTs sum to 1."""

    variables: Sequence[str]


@dataclass(frozen=True)
class Factorised(Step):
    """The joint distribution as a product, and the same with the findings substituted."""

    terms: Sequence[NamedFactor]
    substituted: Sequence[NamedFactor]
    hidden: Sequence[str]  # to be summed or maxed out, from the outermost to the innermost
    kept: Sequence[str]  # named in the order, but asked for or observed


@dataclass(frozen=True)
class Totalled(Step):
    """The probability of the findings: one total from each unconnected part, multiplied."""

    parts: list[Factor]
    total: Factor


@dataclass(frozen=True)
class Normalised(Step):
    """An unnormalised factor, divided by the probability of what is given."""

    joint: Factor
    total: Factor
    posterior: Factor
