"""Exact draws of the continuous variables, once the discrete ones are drawn."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bnet.inference.continuous.integration import Integrated
from bnet.inference.continuous.parts import Part, Parts, check_finite, check_price, regression
from bnet.inference.continuous.rows import solve_rows


def drawer(network: Integrated) -> Callable[[dict[str, Any], int, np.random.Generator], None]:
    """A function that adds every continuous variable to so many cases of the discrete ones.

    The ancestors of the findings are drawn from their posterior, and the others forwards.
    """
    whole, values = network.whole, network.values
    parts = Parts(whole, values, network)
    hidden = ((x.names, [name for name in x.names if name not in values]) for x in parts.observed)
    above = [Part(parts, names, targets) for names, targets in hidden if targets]
    check_price(above, network.engine.budget)

    def draw(cases: dict[str, Any], count: int, rng: np.random.Generator) -> None:
        cases.update((name, np.full(count, value)) for name, value in values.items())
        for part in above:
            means = solve_rows(part, cases, count, rng).means
            cases.update(zip(part.targets, means[:, 0].T, strict=True))
        for name in (each for each in whole.dag.order if each not in cases):
            discrete, continuous = whole.parents_by_kind(name)
            states = {each: cases[each].astype(np.intp) for each in discrete}
            intercept, *slopes, sd = regression(whole, name, states)
            drawn = rng.standard_normal(count) * sd + intercept
            with np.errstate(all="ignore"):
                cases[name] = sum(
                    (b * cases[p] for b, p in zip(slopes, continuous, strict=True)), drawn
                )
            check_finite([name], cases[name])

    return draw
