"""The kinds of expectation, and when each one holds.

A claim about numbers lists the probabilities that it needs as `questions`, so that those of a whole
file can be answered together, and is then judged on their values. The others ask the network.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple, TypeAlias

from bnet.errors import ImpossibleError
from bnet.expectations import numbers
from bnet.graph.dseparation import open_path
from bnet.inference.answers import from_log
from bnet.inference.exact import Engine
from bnet.inference.findings import to_evidence
from bnet.inference.map import most_probable
from bnet.inference.query import query
from bnet.model.evidence import intervene
from bnet.model.network import Network
from bnet.model.question import Finding, Independence, Question
from bnet.questions.arguments import finding_of

Value: TypeAlias = Question | Decimal

_TIE = Decimal("1e-9")  # relative; a maximum and a sum reach the same number by different roads


class Meu(Question):
    """The maximum expected utility, given the findings."""

    def __str__(self) -> str:
        return "MEU" + f"({', '.join(map(str, self.findings))})" * bool(self.findings)

    def value(self, network: Network, engine: Engine) -> Decimal:
        from bnet.inference.decisions.solve import decide

        strategy = decide(network, self.findings, engine=engine)
        return numbers.whole(strategy.meu, strategy.size)


class Verdict(NamedTuple):
    holds: bool
    found: str
    correction: str | None = None  # the number with which a missed equality would hold


@dataclass(frozen=True)
class Equality:
    """P(...) = 0.44, to the digits written or within a margin."""

    question: Question
    written: str
    margin: Decimal | None

    @property
    def questions(self) -> Sequence[Question]:
        return [self.question]

    def judge(self, value: Decimal) -> Verdict:
        digits = len(Decimal(self.written).as_tuple().digits) + 2
        found = f"{self.question} = {numbers.shown(value, digits=digits)}"
        if self._holds(value, self.written):
            return Verdict(True, found)
        spellings = numbers.spellings(value, self.written)
        return Verdict(False, found, next(each for each in spellings if self._holds(value, each)))

    def _holds(self, value: Decimal, written: str) -> bool:
        centre = Decimal(written)
        margin = numbers.rounding(centre) if self.margin is None else self.margin
        return numbers.within(value, centre - margin, centre + margin)


@dataclass(frozen=True)
class Range:
    """P(...) in 0.04..0.06, ends included."""

    question: Question
    low: Decimal
    high: Decimal

    @property
    def questions(self) -> Sequence[Question]:
        return [self.question]

    def judge(self, value: Decimal) -> Verdict:
        holds = numbers.within(value, self.low, self.high)
        return Verdict(holds, _found(self.question, value, self.low, self.high))


@dataclass(frozen=True)
class Inequality:
    """P(...) against a number or another probability."""

    left: Value
    right: Value
    orders: tuple[int, ...]  # those that satisfy it: -1 is below, 0 level and 1 above
    margin: Decimal = Decimal(0)  # how far apart the two may be and count as level

    @property
    def questions(self) -> Sequence[Question]:
        return [side for side in (self.left, self.right) if isinstance(side, Question)]

    def judge(self, *values: Decimal) -> Verdict:
        left = self.left if isinstance(self.left, Decimal) else values[0]
        right = self.right if isinstance(self.right, Decimal) else values[-1]
        level = numbers.within(left, right - self.margin, right + self.margin)
        found = (
            _found(side, value, rival)
            for side, value, rival in [(self.left, left, right), (self.right, right, left)]
            if isinstance(side, Question)
        )
        order = 0 if level else numbers.order(left, right)
        return Verdict(order in self.orders, " and ".join(found))


@dataclass(frozen=True)
class Separated:
    independence: Independence
    separated: bool

    def judge(self, network: Network, engine: Engine) -> Verdict:
        asked = self.independence
        path = open_path(network.dag, asked.left, asked.right, asked.given)
        how = f"connected, by the open path {' – '.join(path)}" if path else "separated"
        return Verdict((path is None) == self.separated, f"{asked} {how}")


@dataclass(frozen=True)
class Impossible:
    findings: tuple[Finding, ...]

    def judge(self, network: Network, engine: Engine) -> Verdict:
        stated = ", ".join(map(str, self.findings))
        try:  # under any policy
            changed, evidence = to_evidence(
                intervene(network, (), network.decisions), self.findings, engine
            )
            value = numbers.decimal(*from_log(engine.joint(changed, (), evidence).log_total))
        except ImpossibleError:
            value = Decimal(0)
        if not network.decisions and all(x.kind == "is" and not x.interval for x in self.findings):
            return Verdict(not value, f"P({stated}) = {numbers.shown(value)}")
        return Verdict(not value, f"{stated} {'can' if value else 'cannot'} hold")


@dataclass(frozen=True)
class Best:
    """No assignment is more probable than this one. Either side of a tie is the best."""

    question: Question
    assignment: tuple[Finding, ...]

    def judge(self, network: Network, engine: Engine) -> Verdict:
        [best] = most_probable(network, self.question, top=1, engine=engine).results
        winner = tuple(finding_of(network, *pair) for pair in best.assignment.items())
        most = numbers.decimal(best.probability, best.log10)
        if set(winner) == set(self.assignment):
            return Verdict(True, _found(self._event(winner), most))
        [stated] = query(network, self._event(self.assignment), engine=engine).entries()
        value = numbers.decimal(stated.probability or 0.0, stated.log10)
        found = f"{_found(self._event(winner), most, value)}, against {numbers.shown(value, most)}"
        return Verdict(value >= most * (1 - _TIE), found)

    def _event(self, assignment: tuple[Finding, ...]) -> Question:
        return Question(events=assignment, findings=self.question.findings)


@dataclass(frozen=True)
class BestOptions:
    """To fix some decisions at these options loses nothing. Either side of a tie is the best."""

    findings: tuple[Finding, ...]
    options: tuple[Finding, ...]

    def judge(self, network: Network, engine: Engine) -> Verdict:
        free, fixed = Meu(findings=self.findings), Meu(findings=self.findings + self.options)
        most = free.value(network, engine)
        try:
            value = fixed.value(network, engine)
        except ImpossibleError:
            return Verdict(False, f"{_found(free, most)}, and {fixed} is forbidden")
        found = f"{_found(fixed, value, most)} and {_found(free, most, value)}"
        return Verdict(numbers.order(value, most) >= 0, found)


Numeric: TypeAlias = Equality | Range | Inequality
Claim: TypeAlias = Numeric | Separated | Impossible | Best | BestOptions


def _found(question: Question, value: Decimal, *rivals: Decimal) -> str:
    return f"{question} = {numbers.shown(value, *rivals)}"
