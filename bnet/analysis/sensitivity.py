"""Sensitivity analysis: which entries of the CPTs an answer depends on, and how much."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from bnet.analysis.curves import Curves, curves, log_add, log_gap
from bnet.analysis.hypothesis import chance, enter_hypothesis, hypothesis, sides
from bnet.display import Display, Displayed, cell_text
from bnet.errors import ImpossibleError, InputError, check_number, check_type
from bnet.factors.factor import log
from bnet.factors.indexing import Array, Indices, setting_at
from bnet.inference.exact import Engine, as_engine
from bnet.inference.gradients import ByParameters, Parameters
from bnet.model.network import Network
from bnet.model.question import Finding, Question, settings_text
from bnet.questions.arguments import EvidenceLike, as_question

STEP, TINY, FACTOR = 0.1, 0.01, 10
_WANT = re.compile(r"\s*(>=|<=|≥|≤|>|<|=|)\s*((?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)\s*")


@dataclass(frozen=True)
class Entry:
    """P(variable = state | given), and what it does to the answer."""

    variable: str
    state: str
    given: Mapping[str, str]
    text: str
    value: float
    derivative: float  # of the answer; infinite if it is too large for a float
    span: tuple[float, float]  # the entry's lowest and highest value within the range
    answers: tuple[float, float]  # at those two values
    needed: float | None  # the nearest value at which the answer is as wanted


@dataclass(frozen=True)
class Sensitivity(Displayed):
    question: Question  # as the event that is studied
    probability: float
    entries: list[Entry]  # the widest swing first, or the smallest change if an answer is wanted
    total: int  # how many entries there were before the cut to `top`
    holds: bool | None  # whether the answer is already as wanted

    def _display(self) -> Display:
        rows = ((each.text, each.value, each.derivative, *each.answers) for each in self.entries)
        header = ["entry", "value", "derivative", "answer if low", "answer if high"]
        return Display(f"{self.question} = {cell_text(self.probability)}", header, rows)


def sensitivity(
    network: Network,
    question: str | Question,
    evidence: EvidenceLike = None,
    *,
    spread: float | None = None,
    relative: bool = False,
    want: str | None = None,
    top: int | None = 10,
    engine: Engine | None = None,
) -> Sensitivity:
    """The entries that move the answer most within ± `spread`, or that get what you `want`.

    By default that is ± 0.1, but an entry within 0.01 of 0 or 1 moves tenfold to and from that end.
    A `relative` spread is a share of the entry's distance from 0 or 1, whichever is nearer.
    `want` is a bound such as ">= 0.2".
    """
    question, engine = as_question(network, question, evidence, "sensitivity"), as_engine(engine)
    bound = None if want is None else _bound(want)
    check_type("spread", spread, int, float, type(None))
    check_number("top", 1 if top is None else top, 1, whole=True)
    if spread is not None and not 0 < spread < math.inf:
        raise InputError(f"the range must be above 0, not {spread:g}; try 0.1")
    with enter_hypothesis(network, question, engine) as (network, weights):
        question = hypothesis(network, question, weights, engine)
        ways = sides(question.events)
        differentiate = ByParameters(network, ways[0], weights, engine.budget)
        totals, gradients = zip(*map(differentiate, ways), strict=True)
        if (total := np.logaddexp.reduce(totals)) == -np.inf:
            raise ImpossibleError
    odds, parameters = totals[0] - np.logaddexp.reduce(totals[1:]), differentiate.parameters
    if not parameters:  # nothing but logic
        holds = bound.holds(odds) if bound else None
        return Sensitivity(question, float(chance(odds)), [], 0, holds)
    flat = [np.concatenate([gradient.ravel() for gradient in each]) - total for each in gradients]
    found = curves(network, parameters, np.array([flat[0], reduce(log_add, flat[1:])]))
    spans = _spans(found, spread, relative)
    holds, needed = None, np.full(len(found.value), np.nan)
    if bound is None:
        ranks = -_swings(found, spans)
    else:
        if not (holds := bound.holds(odds)):
            needed = bound.needed(found, odds)
        ranks = log(abs(needed - found.value))
    best = _lowest(ranks.round(9), top)  # noise breaks no tie
    entries = _entries(network, parameters, found[best], spans[..., best], needed[best])
    ranked = int(np.count_nonzero(~np.isnan(ranks)))
    return Sensitivity(question, float(chance(odds)), list(entries), ranked, holds)


@dataclass(frozen=True)
class _Bound:
    relation: str
    odds: float

    def holds(self, odds: float) -> bool:
        if math.isclose(odds, self.odds, rel_tol=0, abs_tol=1e-12):
            return "=" in self.relation
        return (">" if odds > self.odds else "<") in self.relation

    def needed(self, found: Curves, odds: float) -> Array:
        upwards = ">" in self.relation or (self.relation == "=" and odds < self.odds)
        return found.reach(self.odds, upwards, strictly="=" not in self.relation)


def _bound(want: str) -> _Bound:
    match = _WANT.fullmatch(str(want))
    if not match or (p := float(match[2])) > 1:
        raise InputError(f"cannot want '{want}'; give a bound from 0 to 1, as in '>= 0.2'")
    relation = {"≥": ">=", "≤": "<=", "": "="}.get(match[1], match[1])
    if (relation, p) in ((">", 0), ("<", 1)):
        raise InputError(f"no change is the smallest to get '{want}'; give a bound between 0 and 1")
    return _Bound(relation, float(log(p) - log(1 - p)))


def _spans(found: Curves, spread: float | None, relative: bool) -> Array:
    """Each entry's lowest and highest value, as [end, the entry or the rest of its row, entry]."""
    both, nearer = np.array([found.value, found.rest]), np.minimum(found.value, found.rest)
    room = (spread or STEP) * (nearer if relative else 1)
    values = np.clip([found.value - room, found.value + room], 0, 1)
    spans = np.stack([values, 1 - values], axis=1)
    if spread is None and not relative:
        for side in (0, 1):
            tiny = (both[side] > 0) & (both[side] < TINY * (1 - 1e-9))
            ends = np.multiply.outer([1 / FACTOR, FACTOR][:: 1 - 2 * side], both[side, tiny])
            spans[:, side, tiny], spans[:, 1 - side, tiny] = ends, 1 - ends
    return spans


def _swings(found: Curves, spans: Array) -> Array:
    """As logarithms, told apart even where the answer is too near 0 or 1 for a float."""
    ends = np.array([found.odds(*end) for end in spans])
    ends *= np.where(ends.min(axis=0) > 0, -1, 1)  # near 1, measure the opposite event
    return log_gap(*-np.logaddexp(0, -ends))


def _lowest(ranks: Array, top: int | None) -> Indices:
    """The places of the lowest ranks, in order, without sorting them all. NaN has no rank."""
    places = np.flatnonzero(~np.isnan(ranks))
    if top is not None and top < len(places):
        places = np.flatnonzero(ranks <= np.partition(ranks, top)[top])
    return places[np.argsort(ranks[places], kind="stable")][:top]


def _entries(
    network: Network, parameters: Sequence[Parameters], found: Curves, spans: Array, needed: Array
) -> Iterator[Entry]:
    answers = chance(np.array([found.odds(*end) for end in spans]))
    columns = found.table, found.place, found.value, found.derivative(), spans[:, 0].T, answers.T
    rows = zip(*(column.tolist() for column in (*columns, needed)), strict=True)
    for table, place, value, gradient, span, ends, new in rows:
        name, _, draw = parameters[table]
        variable, (row, state) = network[name], divmod(place, network.sizes[name])
        if draw:
            given = network.named(name, draw.patterns[row] or ())
        else:
            given = setting_at(row, {each: network[each].states for each in variable.parents})
        condition = variable.cpd.condition(settings_text(given))
        text = f"P({Finding.of(variable, state)}{f' | {condition}' * bool(condition)})"
        figures = value, gradient, tuple(span), tuple(ends), None if math.isnan(new) else new
        yield Entry(name, variable.states[state], given, text, *figures)
