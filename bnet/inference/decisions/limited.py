"""Limited memory: each decision knows only its parents (Lauritzen and Nilsson, 2001).

A decision on which no other's policy bears is solved as in backward induction. If that leaves
none, the diagram is soluble. The rest are entangled: all their strategies are tried if they are
few, and otherwise single policy updating finds a good one.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from math import prod

import numpy as np

from bnet.budget import Budget
from bnet.engine import cost
from bnet.errors import LimitError
from bnet.factors.factor import Factor
from bnet.factors.indexing import Indices, one_hot
from bnet.inference.decisions.diagram import Chance, Diagram
from bnet.inference.decisions.expected import UtilityTerm, signed, terms_of
from bnet.inference.decisions.induction import Solution, Terms, plan_stages, summed
from bnet.inference.decisions.stage import Stage, check_memory, check_time
from bnet.model.cpd import AUXILIARY

_MOST_STRATEGIES, _MOST_SECONDS = 2**22, 5.0  # for trying them all
_STARTS, _MOST_UPDATES = 8, 400  # fewer starts, if each has many policies to update
_GAIN = 1e-11  # relative


def solve_limited(diagram: Diagram, budget: Budget, extra: dict[str, str]) -> Solution:
    """`extra` gives a decision one more observation."""
    chance, soluble, entangled, terms = _parted(diagram, budget, extra)
    solution = Solution(chance, soluble, summed(chance, terms)).solve(budget)
    if not entangled:
        return solution
    for stage in entangled:
        check_memory(stage, budget)
    check_time(entangled, budget)
    proved = _best_of_all(chance, entangled, terms, budget)
    starts = [proved] if proved else _starts(entangled)
    best = max((_updated(solution, entangled, start, budget) for start in starts), key=_value)
    if not proved:
        upper = sum(float(diagram.utility(name).data.max()) for name in diagram.network.utilities)
        with suppress(LimitError):  # to forget nothing can only help
            upper = _value(plan_stages(diagram, budget, extra).solve(budget))
        best.upper = upper if _gains(_value(best), upper) else None
    return best


def _parted(
    diagram: Diagram, budget: Budget, extra: dict[str, str]
) -> tuple[Chance, list[Stage], list[Stage], list[UtilityTerm]]:
    """Uniform policies, the soluble stages in order, the entangled ones, and the terms left."""
    knows = {
        name: (*diagram.parents(name), *filter(None, [extra.get(name)])) for name in diagram.open
    }
    terms, soluble, changed = Terms(terms_of(diagram)), list[Stage](), True
    while changed:
        changed, entangled = False, []
        chance = diagram.chance.having({n: diagram.chance.uniform(n, knows[n]) for n in knows})
        for name in reversed([*knows]):
            known = {each: place for place, each in enumerate((*knows[name], name))}
            above = chance.dag.ancestors([*chance.evidence, *knows[name]])
            stage = Stage(chance, name, terms.over(chance.dag.descendants([name])), known, above)
            if any(table in knows for each in stage.expectations for table in each.tables):
                entangled.append(stage)
                changed |= stage.observes != knows[name]  # what is not requisite can go
                knows[name] = stage.observes
            else:
                check_memory(stage, budget, sum(each.entries for each in soluble))
                soluble.append(stage)
                terms.replace(stage)
                del knows[name]
                changed = True
    return chance, soluble, entangled, [*terms.left]


def _best_of_all(
    chance: Chance, stages: Sequence[Stage], terms: Sequence[UtilityTerm], budget: Budget
) -> list[Indices] | None:
    """Each policy becomes a variable, so that one sum gives the value of every strategy."""
    shapes = [(stage.sizes[str(stage.decision)], stage) for stage in stages]
    if sum(stage.entries for stage in stages) > 1000:
        return None
    counts = [options ** (stage.entries // options) for options, stage in shapes]
    if prod(counts) > min(_MOST_STRATEGIES, budget.max_memory / 100) or any(
        number * stage.entries > _MOST_STRATEGIES
        for number, stage in zip(counts, stages, strict=True)
    ):
        return None
    tables, choices = {}, {}
    for number, (options, stage) in zip(counts, shapes, strict=True):
        name, policy = f"{stage.decision}{AUXILIARY}", chance.tables[str(stage.decision)]
        digits = options ** np.arange(stage.entries // options)[::-1]
        choices[name] = np.arange(number)[:, np.newaxis] // digits % options
        table = one_hot(choices[name], options).reshape(number, *policy.data.shape)
        tables[str(stage.decision)] = Factor((name, *policy.scope), table)
        tables[name] = Factor((name,), np.ones(number))
    sizes = {**chance.sizes, **dict(zip(choices, counts, strict=True))}
    whole = summed(chance := replace(chance.having(tables), sizes=sizes), terms, [*choices])
    plans = (plan for each in whole.expectations for plan in each.plans)
    if sum(cost.seconds(*plan) for plan in plans) > _MOST_SECONDS:
        return None
    values = signed(whole.total(chance.tables, budget))
    best = dict(zip(whole.scope, np.unravel_index(values.argmax(), values.shape), strict=True))
    return [own[best.get(name, 0)] for name, own in choices.items()]


def _starts(stages: Sequence[Stage]) -> Iterator[Sequence[Indices | None]]:
    """Uniform policies, and then some at random."""
    yield [None] * len(stages)
    rng, options = np.random.default_rng(0), [each.sizes[str(each.decision)] for each in stages]
    for _ in range(min(_STARTS, _MOST_UPDATES // len(stages) ** 2)):
        yield [rng.integers(n, size=s.entries // n) for n, s in zip(options, stages, strict=True)]


def _updated(
    solved: Solution, stages: Sequence[Stage], start: Sequence[Indices | None], budget: Budget
) -> Solution:
    """Replace each policy in turn by its best answer to the others, until none changes.

    A policy changes only where that gains, so ties cannot go round in circles.
    """
    choices, rules = dict(zip(stages, start, strict=True)), dict(solved.rules)
    tables = dict(solved.chance.tables)
    tables |= {str(s.decision): s.policy(own) for s, own in choices.items() if own is not None}
    changed = True
    while changed:
        changed = False
        for stage, old in choices.items():
            rule = rules[str(stage.decision)] = stage.solve(tables, budget, old)
            changed |= old is None or bool((rule.choice != old).any())
            choices[stage], tables[str(stage.decision)] = rule.choice, stage.policy(rule.choice)
    chance = solved.chance.having(tables)
    final = summed(chance, solved.final.terms)
    final.value.table = final.total(tables, budget)
    return Solution(
        chance, [*solved.stages, *stages], final, rules, [str(s.decision) for s in stages]
    )


def _value(solution: Solution) -> float:
    return float(signed(solution.final.value.factor.data))


def _gains(value: float, other: float) -> bool:
    return other > value and other - value > _GAIN * abs(other)
