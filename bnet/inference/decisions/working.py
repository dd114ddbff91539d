"""The expected utilities as they are worked by hand, from the last decision to the first."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, product
from math import prod
from typing import NamedTuple

import numpy as np

from bnet.factors.factor import Factor, Scope
from bnet.inference.decisions.expected import PART, ExpectedUtility, signed
from bnet.inference.decisions.stage import Stage
from bnet.inference.decisions.strategy import Strategy

MOST_LINES, _MOST_ADDENDS = 40, 12


class MeanTerm(NamedTuple):
    """One term of a stage: Σ over `unknown` of P(unknown | given) times the term."""

    name: str  # of a utility, or of a later decision whose best value it is
    scope: Scope
    unknown: Scope
    given: Scope


class Line(NamedTuple):
    """One option in one setting. Each product has a probability, if any, and a utility."""

    given: Mapping[str, str]
    option: str | None
    products: list[tuple[float | None, float]]
    total: float
    best: bool


class WorkedStage(NamedTuple):
    """A decision's stage, or with none, the last sum. Only the first lines are kept."""

    decision: str | None
    observes: Scope
    means: list[MeanTerm]
    lines: list[Line]
    omitted: int


def working(strategy: Strategy) -> Iterator[WorkedStage]:
    """Yield each decision's expected utilities as sums, and last the value of the whole."""
    for stage in (*strategy.solution.stages, strategy.solution.final):
        means = [
            MeanTerm(
                term.name, term.scope, tuple(n for n in term.scope if n not in x.scope), x.given
            )
            for x in stage.expectations
            for term in x.terms
        ]
        lines = [*islice(_lines(strategy, stage), MOST_LINES + 1)]
        rest = stage.entries - MOST_LINES if len(lines) > MOST_LINES else 0
        yield WorkedStage(stage.decision, stage.observes, means, lines[:MOST_LINES], rest)


def _lines(strategy: Strategy, stage: Stage) -> Iterator[Line]:
    network, name = strategy.diagram.network, stage.decision
    factors = [pair for each in stage.expectations for pair in _factors(strategy, each)]
    rule, options = (
        strategy.solution.rules.get(name or ""),
        network[name].states if name else [None],
    )
    for row, states in enumerate(product(*(range(network.sizes[n]) for n in stage.observes))):
        if name and not strategy[name].possible[row]:
            continue
        setting = dict(zip(stage.observes, states, strict=True))
        given = {each: network[each].states[state] for each, state in setting.items()}
        for number, option in enumerate(options):
            known = setting | {name or "": number}
            products = [pair for each in factors for pair in _products(*each, known)]
            total = float(rule.utilities[number, row]) if rule else strategy.meu
            yield Line(given, option, products, total, bool(rule and rule.best[number, row]))


def _factors(strategy: Strategy, mean: ExpectedUtility) -> Iterator[tuple[Factor | None, Factor]]:
    """Each term's probabilities and utilities. A sum of too many is shown as its result."""
    tables, budget = strategy.solution.chance.tables, strategy.budget
    term, *others = mean.terms
    if not others and 1 < prod(mean.sizes[name] for name in mean.unknown) <= _MOST_ADDENDS:
        yield mean.posterior(tables, budget), Factor(term.scope, signed(term.factor.data))
        return
    for result in mean.means(tables, budget):
        scope = tuple(name for name in result.scope if name != PART)
        yield (
            None,
            Factor(scope, signed(Factor(result.scope, result.values).spread((PART, *scope)))),
        )


def _products(
    chances: Factor | None, utilities: Factor, known: Mapping[str, int]
) -> Sequence[tuple[float | None, float]]:
    utilities = utilities.restrict(known)
    if chances is None:
        return [(None, float(utilities.data))]
    weights = np.exp(chances.restrict(known).aligned(utilities.scope)).ravel().tolist()
    return [(p, u) for p, u in zip(weights, utilities.data.ravel().tolist(), strict=True) if p]
