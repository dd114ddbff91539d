"""The numeric meaning of states: each is a number, an interval, or neither.

>>> age = scale_of(("<18", "18..65", ">=65"))
>>> age.holding(37), age.holding(65), age.within(">=", 18)
(1, 2, [False, True, True])
"""

import math
import re
from bisect import bisect
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

from bnet.errors import InputError
from bnet.text import listing

_NUMBER = r"[-+]?(?:[0-9]++(?:\.(?!\.)[0-9]*+)?|\.[0-9]++)(?:e[-+]?[0-9]{1,3})?"
_END = rf"\s*+({_NUMBER}|[-+]?(?:inf(?:inity)?|∞))\s*+"
_RAY = rf"(<=?|>=?|≤|≥){_END}"
_BETWEEN = rf"([][(]?){_END}(\.\.|-|–|to|,|;){_END}([][)]?)"
RELATIONS = {"<": "<", "<=": "<=", "≤": "<=", ">": ">", ">=": ">=", "≥": ">="}


class Interval(NamedTuple):
    """The numbers between two ends. A single number is both ends."""

    low: float
    high: float
    has_low: bool | None = True  # None where a name such as 0-18 leaves it to the neighbour
    has_high: bool | None = True

    def holds(self, number: float) -> bool:
        above = number > self.low or (number == self.low and self.has_low is not False)
        return above and (
            number < self.high or (number == self.high and self.has_high is not False)
        )


def number_text(number: float) -> str:
    return repr(float(number) + 0.0).removesuffix(".0")


def parse_interval(text: str) -> Interval | None:
    """The number or the interval that a text spells, if any."""
    text = text.strip().lower().replace("−", "-")
    if found := re.fullmatch(rf"({_NUMBER})(\+?)", text):
        value = float(found[1])
        return Interval(value, math.inf if found[2] else value) if math.isfinite(value) else None
    if found := re.fullmatch(_RAY, text):
        relation, end = RELATIONS[found[1]], _float(found[2])
        if "<" in relation:
            return Interval(-math.inf, end, False, "=" in relation)
        return Interval(end, math.inf, "=" in relation, False)
    if found := re.fullmatch(_BETWEEN, text):
        opening, low, mark, high, closing = found.groups()
        if _float(low) <= _float(high) and opening and closing:
            return Interval(_float(low), _float(high), opening == "[", closing == "]")
        if _float(low) <= _float(high) and not (opening or closing or mark in ",;"):
            return Interval(_float(low), _float(high), None, None)
    return None


def _float(text: str) -> float:
    return float(text.replace("∞", "inf"))


@dataclass(frozen=True)
class Scale:
    """An interval for each state, or None. Two states may be the same number, but no more."""

    intervals: tuple[Interval | None, ...]

    def __bool__(self) -> bool:
        return any(self.intervals)

    @cached_property
    def _sorted(self) -> tuple[list[float], list[tuple[Interval, int]]]:
        states = sorted((each, state) for state, each in enumerate(self.intervals) if each)
        return [each.low for each, _ in states], states

    @property
    def has_intervals(self) -> bool:
        """Whether some state is more than one number."""
        return any(each and each.low < each.high for each in self.intervals)

    def holding(self, number: float) -> int | None:
        """The state that holds a number, if just one does."""
        lows, states = self._sorted
        end = bisect(lows, number)
        found = [state for each, state in states[max(0, end - 3) : end] if each.holds(number)]
        return found[0] if len(found) == 1 else None

    def matching(self, text: str) -> int | None:
        """The state that holds a typed number, or that has the ends of a typed interval."""
        if (typed := parse_interval(text)) is None:
            return None
        if typed.low == typed.high:
            return self.holding(typed.low)
        return next((state for each, state in self._sorted[1] if each[:2] == typed[:2]), None)

    def covering(self, text: str) -> int | None:
        """The state at one end that holds all of a typed ray, such as <5."""
        if not (self and (ray := parse_interval(text))):
            return None
        for each, state in self._sorted[1][0], self._sorted[1][-1]:
            below = each.low == ray.low == -math.inf and each[1::2] >= ray[1::2]
            above = each.high == ray.high == math.inf and each.low <= ray.low
            if below or (above and (each.holds(ray.low) or not ray.has_low)):
                return state
        return None

    def within(self, relation: str, bound: float) -> list[bool]:
        """Whether each state is below, or above, a bound. InputError if one is on both sides."""
        below, closed = [], relation in ("<=", ">")  # whether the bound itself counts as below
        for each in self._complete():
            low = each.low < bound or (each.low == bound and closed and each.has_low)
            high = each.high > bound or (each.high == bound and not closed and each.has_high)
            if low and high and math.isfinite(bound):
                raise self._split(each, relation, bound)
            below.append(bool(low))
        return [each == ("<" in relation) for each in below]

    def between(self, low: float, high: float) -> list[bool]:
        """Whether each state is in a range. An end where two intervals meet is just that border."""
        if low > high:
            raise InputError(f"has no range from {number_text(low)} down; put the lower end first")
        wide = [each for each in self._complete() if each.low < each.high]
        borders = {each.low for each in wide} & {each.high for each in wide}
        held_below = low in borders and any(each.high == low and each.has_high for each in wide)
        held_above = high in borders and any(each.low == high and each.has_low for each in wide)
        sides = (
            self.within(">" if held_below else ">=", low),
            self.within("<" if held_above else "<=", high),
        )
        return [all(pair) for pair in zip(*sides, strict=True)]

    def midpoints(self) -> list[float]:
        """Each state's number, or the middle of its interval."""
        for each in self._complete():
            if math.isinf(each.low) or math.isinf(each.high):
                raise InputError(
                    "has an interval with no end, and so with no midpoint; give each state a "
                    "number or two ends, as in 'property state_values = (0..18, 18..65, 65..100);'"
                )
        return [each.low / 2 + each.high / 2 for each in self._complete()]

    def _complete(self) -> list[Interval]:
        if not all(self.intervals):
            raise InputError(
                f"has {'a state that is' if self else 'states that are'} no number or interval; "
                "name those you mean, or give each a value with 'property state_values = (...);'"
            )
        return [each for each in self.intervals if each]

    def _split(self, interval: Interval, relation: str, bound: float) -> InputError:
        ends = sorted({end for each in self._complete() for end in each[:2] if math.isfinite(end)})
        text = number_text(bound)
        if bound in interval[:2]:
            other = relation[0] + "=" * (len(relation) == 1)
            return InputError(f"has {text} in one state with other numbers; write {other}{text}")
        bounds = listing(map(number_text, ends), 30)
        return InputError(f"cannot be cut at {text}, inside an interval; its bounds are {bounds}")


def listed_values(text: str, states: int) -> tuple[str, ...]:
    """The values in a text such as `(0..18, 18..65)`; none, unless they suit so many states."""
    values = tuple(text.strip().removeprefix("(").removesuffix(")").replace(",", " ").split())
    return values if len(values) == states and all(scale_of(values).intervals) else ()


@lru_cache(4096)
def scale_of(texts: tuple[str, ...]) -> Scale:
    """The scale that some names spell. If two of them overlap, none has a numeric meaning.

    An end that two intervals share goes to the upper one, unless only the lower one claims it.
    """
    found = {state: each for state, each in enumerate(map(parse_interval, texts)) if each}
    for lower, upper in pairwise(sorted(found, key=lambda state: found[state][:2])):
        a, b = found[lower], found[upper]
        if a.high > b.low:
            return Scale((None,) * len(texts))
        if a.high == b.low and a.low < b.high:
            claimed = a.low == a.high or (a.has_high and b.has_low is None)
            above = b.low == b.high or not (claimed or b.has_low is False)
            found[lower] = a._replace(has_high=not above and a.has_high is not False)
            found[upper] = b._replace(has_low=above)
    whole = {
        state: Interval(low, high, has_low is not False, has_high is not False)
        for state, (low, high, has_low, has_high) in found.items()
    }
    return Scale(tuple(map(whole.get, range(len(texts)))))
