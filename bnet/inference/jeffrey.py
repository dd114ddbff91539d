"""Jeffrey's rule: the likelihoods under which some variables have the posteriors asked for.

For one belief the likelihood is the wanted posterior over the present one. Several disturb each
other. Their log-likelihoods maximise a concave function, whose gradient is the wanted posteriors
less the present ones, and which has a maximum only if all can hold together. L-BFGS (Liu and
Nocedal, 1989) finds it with one sweep for all marginals at each point.
"""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bnet.errors import ImpossibleError, LimitError
from bnet.factors.factor import log
from bnet.factors.indexing import Array, Segments
from bnet.inference.exact import Method
from bnet.model.evidence import Evidence
from bnet.model.network import Network
from bnet.model.question import Finding
from bnet.text import listing

_TOLERANCE = 1e-11
_MAX_ITERATIONS, _MAX_TRIALS = 2000, 60
_MEMORY = 40  # the latest steps, from which L-BFGS estimates the curvature
_MAX_LOG_RATIO = 690.0  # between two weights of one variable
_MAX_AT_BOUND = 8  # iterations that end at that ratio, before the maximum counts as infinite


def fit_beliefs(
    network: Network, evidence: Evidence, beliefs: Sequence[Finding], method: Method
) -> Evidence:
    """The evidence with one more likelihood for each belief."""
    wanted: dict[str, Array] = {}
    for belief in beliefs:
        weights = wanted.setdefault(belief.variable, np.array(belief.weights))
        if abs(weights - belief.weights).max() > _TOLERANCE:
            raise ImpossibleError
    # A belief overrides a likelihood of its variable, and their product might underflow.
    support = {name: np.sign(each * (evidence.get(name, 1) > 0)) for name, each in wanted.items()}
    objective = _Objective(network, {**evidence, **support}, wanted, method)
    if (logs := objective.single() if len(wanted) == 1 else _maximise(objective)) is None:
        raise LimitError(
            f"cannot fit {listing(map(str, beliefs))}: that is at the very edge of the possible; "
            "move a belief a little, or state it as a likelihood"
        )
    return objective.evidence(logs)


class _Point(NamedTuple):
    logs: Array
    posteriors: Array
    gradient: Array


class _Objective:
    """One vector holds the log-likelihoods of all states that are to have some probability."""

    def __init__(self, network: Network, given: Evidence, wanted: Evidence, method: Method) -> None:
        self.network, self.given, self.method = network, given, method
        self.states = {name: np.flatnonzero(each) for name, each in wanted.items()}
        self.wanted = self._gathered(wanted)
        self._segments = Segments([*map(len, self.states.values())])

    def _gathered(self, vectors: Evidence) -> Array:
        return np.concatenate([vectors[name][states] for name, states in self.states.items()])

    def scaled(self, logs: Array) -> Array:
        """With each variable's largest weight at 1, since only ratios count."""
        return logs - self._segments.reduced(np.maximum, logs)

    def evidence(self, logs: Array) -> Evidence:
        evidence = dict(self.given)
        parts = np.split(np.exp(self.scaled(logs)), self._segments.starts[1:])
        for (name, states), weights in zip(self.states.items(), parts, strict=True):
            evidence[name] = evidence[name].copy()
            evidence[name][states] *= weights
        return evidence

    def at(self, logs: Array) -> _Point:
        marginals = self.method.marginals(self.network, list(self.states), self.evidence(logs))
        if not (posteriors := self._gathered(marginals)).all():
            raise ImpossibleError
        return _Point(logs, posteriors, self.wanted - posteriors)

    def single(self) -> Array | None:
        """The solution for one belief, unless its weights are beyond a float."""
        [name] = self.states
        now = self._gathered({name: self.method.joint(self.network, [name], self.given).logs})
        if (now == -np.inf).any():
            raise ImpossibleError
        logs = log(self.wanted) - now
        return logs if np.ptp(logs) <= _MAX_LOG_RATIO else None


def _maximise(objective: _Objective) -> Array | None:
    point, at_bound = objective.at(np.zeros(len(objective.wanted))), 0
    if np.ptp(log(point.posteriors)) > _MAX_LOG_RATIO:
        return None
    steps: deque[tuple[Array, Array]] = deque(maxlen=_MEMORY)
    for _ in range(_MAX_ITERATIONS):
        if abs(point.gradient).max() < _TOLERANCE:
            return point.logs
        before, point = point, _line_search(objective, point, _direction(objective, point, steps))
        step, change = point.logs - before.logs, before.gradient - point.gradient
        if (logs := objective.scaled(point.logs)).min() < -_MAX_LOG_RATIO:
            if (at_bound := at_bound + 1) == _MAX_AT_BOUND:
                raise ImpossibleError
            point = objective.at(np.maximum(logs, 1 - _MAX_LOG_RATIO))
            steps.clear()
        elif step @ change > 0:
            steps.append((step, change))
        else:
            steps.clear()
    return None


def _direction(objective: _Objective, point: _Point, steps: Sequence[tuple[Array, Array]]) -> Array:
    """The two-loop recursion. With no earlier steps, it fits each belief as if it were alone."""
    ratios = log(objective.wanted) - log(point.posteriors)
    far = abs(ratios) > 1e-6
    scale = np.divide(ratios, point.gradient, out=1 / objective.wanted, where=far)
    direction, shares = point.gradient, []
    for step, change in reversed(steps):
        shares.append(step @ direction / (step @ change))
        direction = direction - shares[-1] * change
    direction = direction * scale
    for (step, change), share in zip(steps, reversed(shares), strict=True):
        direction = direction + (share - change @ direction / (step @ change)) * step
    return objective.scaled(direction)


def _line_search(objective: _Objective, start: _Point, direction: Array) -> _Point:
    """A point near the maximum along a line, by the slope alone, which keeps more digits."""
    first, longest = start.gradient @ direction, _MAX_LOG_RATIO / max(-direction.min(), 1e-300)
    low, high, length, uphill = 0.0, np.inf, min(1.0, longest), start
    for _ in range(_MAX_TRIALS):
        logs = objective.scaled(start.logs + length * direction)
        point = objective.at(np.maximum(logs, -_MAX_LOG_RATIO - 1))._replace(logs=logs)
        slope = point.gradient @ direction
        if -0.1 * first <= slope <= 0.5 * first:
            return point
        if slope < 0:
            high = length
        elif logs.min() < -_MAX_LOG_RATIO or length >= longest:
            return point
        else:
            low, uphill = length, point
        length = min(4 * length, longest) if high == np.inf else (low + high) / 2
    return uphill
