"""What to observe next: the variable that is expected to tell most about the target.

That is their mutual information given the findings. It needs P(candidate, target | findings) for
every candidate. That takes a sweep for each state of the target, or one for each candidate.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from numbers import Real
from typing import NamedTuple

import numpy as np

from bnet.analysis.hypothesis import enter_hypothesis, relevant, sides
from bnet.display import Display, Displayed
from bnet.errors import ImpossibleError, InputError, LimitError, check_type
from bnet.factors.factor import exp, log, log_sum
from bnet.factors.indexing import Array
from bnet.inference.exact import Engine, as_engine, log_marginal
from bnet.model.evidence import Evidence
from bnet.model.network import Network
from bnet.model.question import Question
from bnet.questions.arguments import EvidenceLike, as_names, as_question
from bnet.text import amount, bytesize, listing

_BYTES_PER_ENTRY = 120  # of the result, which is in dictionaries
_NOISE = 1e-12  # what rounding alone may leave in a difference of logarithms


class Observation(NamedTuple):
    state: str
    probability: float
    posterior: Mapping[str, float] | None  # of the target; None if the outcome is impossible


@dataclass(frozen=True)
class Candidate:
    variable: str
    bits: float
    outcomes: list[Observation]
    cost: float | None = None

    @property
    def bits_per_cost(self) -> float:
        """Infinite for what is free and tells anything. Without a cost, the bits."""
        if self.cost is None or not self.bits:
            return self.bits
        return self.bits / self.cost if self.cost else math.inf


@dataclass(frozen=True)
class Advice(Displayed):
    question: Question
    posterior: Mapping[str, float]  # of the target now; an event is "true" or "false"
    entropy: float  # in bits: the most that any observation can tell
    candidates: list[Candidate]  # the best first

    def _display(self) -> Display:
        rows = ((each.variable, each.bits) for each in self.candidates)
        return Display(f"What would tell most about {self.question}", ["observe", "bits"], rows)


def observe_next(
    network: Network,
    question: str | Question,
    evidence: EvidenceLike = None,
    *,
    among: Iterable[str] | None = None,
    costs: Mapping[str, float] | None = None,
    engine: Engine | None = None,
) -> Advice:
    """Rank by mutual information: the variables `among`, those with `costs`, or all unobserved."""
    question, engine = as_question(network, question, evidence, "next"), as_engine(engine)
    targets = [*question.targets, *(each.variable for each in question.events)]
    with enter_hypothesis(network, question, engine) as (network, weights):
        prices = _prices(network, question, targets, among, costs)
        states, now, joint = _joints(network, question, list(prices), weights, engine)
    bounds = np.cumsum([0, *(network.sizes[name] for name in prices)])
    chances = log_sum(joint, (0,))
    columns = exp(joint - np.where(chances > -np.inf, chances, 0.0)).T.tolist()
    terms = np.add.reduceat(_information(joint, now[:, None] + chances), bounds[:-1]).tolist()
    posteriors = (dict(zip(states, p, strict=True)) if any(p) else None for p in columns)
    names = (state for name in prices for state in network[name].states)
    outcomes = list(map(Observation, names, np.minimum(exp(chances), 1).tolist(), posteriors))
    reached = relevant(network, targets, question)
    candidates = [
        Candidate(name, bits if name in reached else 0.0, outcomes[start:end], prices[name])
        for name, bits, (start, end) in zip(prices, terms, pairwise(bounds.tolist()), strict=True)
    ]
    candidates.sort(key=lambda each: (-each.bits_per_cost, -each.bits))
    entropy = -float(np.exp(now) @ np.maximum(now, -1e300)) / math.log(2) + 0.0
    return Advice(question, dict(zip(states, exp(now).tolist(), strict=True)), entropy, candidates)


def _prices(
    network: Network,
    question: Question,
    targets: Sequence[str],
    among: Iterable[str] | None,
    costs: Mapping[str, float] | None,
) -> dict[str, float | None]:
    """The candidates, with their costs."""
    check_type("costs", costs or {}, Mapping)
    priced = {network.find(name).name: cost for name, cost in (costs or {}).items()}
    for name, cost in priced.items():
        if not (isinstance(cost, Real) and 0 <= float(cost) < math.inf):
            raise InputError(f"the cost of {name} must be a number from 0 up")
    taken = question.observed.union(targets)
    if among is None:
        pool = network.variables if costs is None else priced
        return {name: priced.get(name) for name in pool if name not in taken}
    names = as_names(network, among)
    if costs is not None and (unpriced := [n for n in names if n not in priced and n not in taken]):
        raise InputError(f"there is no cost for {listing(unpriced)}; give one to every candidate")
    return {name: priced.get(name) for name in names if name not in taken}


def _joints(
    network: Network, question: Question, names: list[str], evidence: Evidence, engine: Engine
) -> tuple[Sequence[str], Array, Array]:
    """The target's states, log P(state | evidence), and log P(state, outcome | evidence).

    The outcomes of all candidates stand end to end.
    """
    outcomes = sum(network.sizes[name] for name in names)
    ways: Iterable[Evidence]
    if question.events:
        ways = [_both(evidence, way) for way in sides(question.events)]
        now = np.array([engine.joint(network, (), way).log_total for way in ways])
    else:
        [target] = question.targets
        states = np.arange(network.sizes[target])
        _check_room(len(states) * outcomes, engine.budget.max_memory)
        ways = (_both(evidence, {target: 1.0 * (states == state)}) for state in states)
        now = engine.joint(network, [target], evidence).logs
    if now.max() == -np.inf:
        raise ImpossibleError
    now = now - log_sum(now)
    joint = np.full((len(now), outcomes), -np.inf)
    if question.targets and 0 < len(names) < len(now) / 2:  # less work, a sweep for each
        tables = (engine.joint(network, [target, name], evidence) for name in names)
        joint = np.hstack([table.normalised().logs for table in tables])
    elif names:
        for row, way in enumerate(ways):
            if now[row] > -np.inf:
                joint[row] = now[row] + _log_marginals(network, names, way, engine)
    if question.targets:
        return network[target].states, now, joint
    now, joint = (np.array([each[0], log_sum(each[1:], (0,))]) for each in (now, joint))
    return ("true", "false"), now, joint


def _check_room(entries: int, max_memory: int) -> None:
    if (needed := entries * _BYTES_PER_ENTRY) > max(max_memory, 2**20):
        raise LimitError(
            f"the target's posterior after each outcome makes {amount(entries)} probabilities, or "
            f"{bytesize(needed)}, and the cap is {bytesize(max_memory)}. Try fewer candidates with "
            "--among, an event as the target, or a larger --max-memory"
        )


def _both(evidence: Evidence, more: Evidence) -> Evidence:
    return {**evidence, **{name: w * evidence.get(name, 1.0) for name, w in more.items()}}


def _log_marginals(network: Network, names: list[str], evidence: Evidence, engine: Engine) -> Array:
    """The logarithms of the marginals, end to end."""
    marginals = engine.marginals(network, names, evidence)
    flat = np.concatenate([marginals[name] for name in names])
    if flat.min(initial=1, where=flat > 0) > 1e-300:
        return log(flat)
    return np.concatenate([log_marginal(engine, network, n, marginals[n], evidence) for n in names])


def _information(joint: Array, apart: Array) -> Array:
    """Each outcome's share of the mutual information, in bits, from log p and log q.

    The terms p log(p/q) have both signs, and cancel when the target is nearly certain. With
    q − p added to each they have the same sum, and none is negative.
    """
    gain = np.subtract(joint, apart, out=np.zeros(joint.shape), where=apart > -np.inf)
    up, down = np.maximum(gain, 0), np.clip(gain, -1000, 0)
    terms = np.exp(joint) * (up + np.expm1(-up))
    terms += np.exp(apart) * (down * np.exp(down) - np.expm1(down))
    return np.asarray(np.where(abs(gain) > _NOISE, terms, 0).sum(axis=0) / math.log(2))
