"""A mean, or arithmetic on answers, from the answers to its terms."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bnet.errors import ImpossibleError, LimitError
from bnet.inference.answers import AnyAnswer, Mean, Probability, Value
from bnet.model import expression as ex
from bnet.model.decision import Utility
from bnet.model.network import Network
from bnet.model.question import Quantity, Term

_NOISE, _NUDGE = 2e-15, 1e-9  # relative: a term's rounding error, and a step to measure its effect


def combined(network: Network, quantity: Quantity, answers: Sequence[AnyAnswer]) -> Value:
    found = [_moments(network, *pair) for pair in zip(quantity.terms, answers, strict=True)]
    values = [mean for mean, _ in found]
    if (value := _value(quantity, values)) == ex.UNDEFINED:
        pairs = zip(quantity.terms, found, strict=True)
        terms = " and ".join(f"{term} = {mean:.6g}" for term, (mean, _) in pairs)
        raise ImpossibleError(f"{quantity} has no value, as with 1/0 or log(0): {terms}")
    means = dict.fromkeys(name for part in quantity.parts for name in part.targets)
    midpoints = [name for name in means if network[name].scale.has_intervals]
    # An approximation's diagnostics are those of a term, and of one that failed if there is any.
    worst = min(answers, key=lambda answer: answer.converged)
    answer = Value(quantity, worst.method, value, answers, midpoints)
    if isinstance(quantity.expression, ex.Input) and means:
        answer = Mean(quantity, worst.method, value, answers, midpoints, sd=found[0][1])
    elif 1e-7 * abs(value) < (rounding := _rounding(quantity, values, answers)) < math.inf:
        answer = replace(answer, rounding=rounding)
    following = [*dict.fromkeys(name for each in answers for name in each.following)]
    on_atoms = sorted({name for each in answers for name in each.on_atoms})
    return replace(answer, diagnostics=worst.diagnostics, following=following, on_atoms=on_atoms)


def _value(quantity: Quantity, terms: Sequence[float]) -> float:
    return float(ex.evaluate(ex.substituted(quantity.expression, lambda x: terms[x.parent]), ()))


def _rounding(quantity: Quantity, terms: Sequence[float], answers: Sequence[AnyAnswer]) -> float:
    """How far the last digits of the terms may move the result. A certainty has no error."""
    value, error = _value(quantity, terms), 0.0
    for number, answer in enumerate(answers):
        if not (isinstance(answer, Probability) and answer.log10 == 0):
            nudged = [each * (1 - _NUDGE * (i == number)) for i, each in enumerate(terms)]
            error += abs(_value(quantity, nudged) - value) * _NOISE / _NUDGE
    return error


def _moments(network: Network, term: Term, answer: AnyAnswer) -> tuple[float, float]:
    """A term's value, and for a mean its standard deviation."""
    if not term.is_mean:
        [row] = answer.entries()
        if row.log10 is not None and row.log10 < -300:
            raise LimitError(f"{term} is under 1e-300, the limit for arithmetic; ask for it alone")
        return row.probability or 0.0, 0.0
    for mixture in answer.moments.values():
        return mixture.mean, mixture.sd
    variable, chances = network[term.question.targets[0]], answer.array()
    levels = (
        variable.cpd.levels if isinstance(variable.cpd, Utility) else variable.scale.midpoints()
    )
    values, chances = np.array(levels)[chances > 0], chances[chances > 0]
    if np.isinf(values).any():
        raise ImpossibleError(f"{term} has no value, since something forbidden may happen")
    mean = float(ex.snapped(chances @ values, chances @ abs(values)))
    return mean, math.hypot(*np.sqrt(chances) * (values - mean))
