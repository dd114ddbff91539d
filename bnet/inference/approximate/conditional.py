"""The working of one Gibbs draw: P(X | its Markov blanket), from the CPTs that mention X."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from bnet.budget import Budget
from bnet.engine.plan import plan_for
from bnet.engine.reduce import Problem
from bnet.engine.run import run
from bnet.inference.answers import Step
from bnet.inference.approximate.blocking import GibbsBlock
from bnet.inference.textbook.steps import NamedFactor
from bnet.inference.textbook.task import Task

_MOST_SETTINGS = 256  # of a block, for all of them to be listed


@dataclass(frozen=True)
class Candidate:
    """A setting that the draw could give."""

    states: Mapping[str, str]
    log_entries: list[float]  # one of each term
    log_probability: float


@dataclass(frozen=True)
class Redrawn(Step):
    drawn: Mapping[str, str]
    blanket: Mapping[str, str]
    terms: list[NamedFactor]
    candidates: list[Candidate]  # those above 0; unless `complete`, only the one drawn
    complete: bool


def redrawn(
    task: Task,
    block: GibbsBlock,
    owners: Iterable[str],
    possible: Mapping[str, Sequence[int]],
    state: Mapping[str, int],
    budget: Budget,
) -> Redrawn:
    """The draw that left a chain in `state`. `owners` have the CPTs that mention the block.

    The probabilities come from the chain's own factors, which run over the `possible` states.
    """
    network, dag = task.network, task.network.dag

    def named(setting: Mapping[str, int]) -> dict[str, str]:
        return {name: network[name].states[index] for name, index in setting.items()}

    def reduced(setting: Mapping[str, int]) -> dict[str, int]:
        return {name: possible[name].index(index) for name, index in setting.items()}

    names = sorted(block.sizes, key=dag.rank.__getitem__)
    owners = sorted(owners, key=dag.rank.__getitem__)
    blanket = {x: state[x] for owner in owners for x in dag.family(owner) if x not in block.sizes}
    terms = [x for x in task.terms(blanket, owners) if block.sizes.keys() & x.factor.scope]
    outside = reduced(blanket)
    problem = Problem(factor.restrict(outside) for factor in block.problem.factors)
    log_total = run(plan_for(problem), problem.factors, budget).value.log_total

    complete = len(names) == 1 or math.prod(block.sizes.values()) <= _MOST_SETTINGS
    candidates = []
    for states in product(*(possible[name] if complete else [state[name]] for name in names)):
        setting = dict(zip(names, states, strict=True))
        place, whole = reduced(setting), blanket | setting
        if (log := sum(factor.log_at(place) for factor in problem.factors)) > -math.inf:
            entries = [term.factor.log_at(whole) for term in terms]
            candidates.append(Candidate(named(setting), entries, min(log - log_total, 0)))
    drawn = {name: state[name] for name in names}
    return Redrawn(named(drawn), named(blanket), terms, candidates, complete)
