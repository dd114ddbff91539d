"""Fitting the CPTs of a structure: by counting, or by expectation maximisation (EM).

In EM (Dempster, Laird and Rubin, 1977) the parameters give expected counts, and the counts give
better parameters. The objective, the log-likelihood with the prior's pseudocounts, never falls.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from bnet.budget import MAX_SECONDS, Budget, Progress
from bnet.display import Display, Displayed
from bnet.errors import LimitError, check_number, check_type
from bnet.factors.factor import log
from bnet.factors.indexing import Array, Mask
from bnet.learning.expectation import Expectation
from bnet.learning.parameters import ParameterIndex, Prior
from bnet.model.dataset import Dataset, distinct
from bnet.model.network import Network
from bnet.text import duration

MAX_ROUNDS = 500
TOLERANCE = 1e-6  # the estimated distance of any probability from its limit
_FEWEST_SWEEPS = 20
_NEGLIGIBLE = 1e-3  # expected cases: the trace that EM leaves on its way to none


@dataclass(frozen=True)
class Em:
    """Settings for EM. `restarts` are further runs: by default 2, or 10 with hidden variables."""

    restarts: int | None = None
    seed: int = 0
    budget: Budget = field(default_factory=Budget)
    progress: Progress | None = None

    def __post_init__(self) -> None:
        check_number("restarts", self.restarts or 0, 0, whole=True)
        check_number("a seed", self.seed, 0, whole=True)
        check_type("a budget", self.budget, Budget)


class Iterate(NamedTuple):
    parameters: Array
    counts: Array
    log_likelihood: float
    objective: float
    following: Array  # the parameters after one plain step


class EmRun:
    """One run of EM, accelerated by SQUAREM (Varadhan and Roland, 2008).

    Two plain steps show how fast the steps shrink, and so how far there is to go. The extrapolation
    is kept only if it does better than a plain step.
    """

    def __init__(
        self, evaluate: Callable[[Array], Iterate], layout: ParameterIndex, start: Array
    ) -> None:
        self.evaluate, self.layout = evaluate, layout
        self.point = evaluate(start)
        self.history = [self.point.objective]
        self.converged = False
        self._longest = 4.0  # extrapolation allowed, in plain steps

    def iterate(self, enough: float = 0.0) -> "EmRun":
        """Iterate to convergence, or until a round gains less than that share of the objective."""
        while not self.converged and len(self.history) <= MAX_ROUNDS:
            self._round()
            self.history.append(self.point.objective)
            if len(self.history) > 10:  # on a flat ridge the CPTs drift, but to no purpose
                self.converged |= self._gain(10) < 1e-7 + 1e-12 * abs(self.point.objective)
            if enough and self._gain(1) < enough * abs(self.point.objective):
                break
        return self

    def _gain(self, rounds: int) -> float:
        return self.history[-1] - self.history[-1 - rounds]

    def _round(self) -> None:
        start = self.point.parameters
        plain = self.point = self.evaluate(self.point.following)
        step = plain.parameters - start
        curvature = plain.following - plain.parameters - step
        steps = math.sqrt(float(step @ step) / max(float(curvature @ curvature), 1e-30))
        if np.abs(step).max() * max(steps, self._longest) < TOLERANCE:
            self.converged = True
            return
        length = min(max(steps, 1.0), self._longest)
        aim = start + 2 * length * step + length**2 * curvature
        extrapolated = self.evaluate(self.layout.normalised(np.maximum(aim, plain.following / 10)))
        extrapolated = self.evaluate(extrapolated.following)  # a plain step to stabilise it
        if extrapolated.objective >= plain.objective:
            self.point, self._longest = extrapolated, max(self._longest, 2 * length)
        else:
            self._longest = max(length / 4, 2.0)


class Optimiser:
    """EM for one structure and one set of cases."""

    def __init__(self, layout: ParameterIndex, data: Dataset, prior: Prior, em: Em) -> None:
        self.layout, self.data, self.em = layout, data, em
        self.pseudocounts = layout.pseudocounts(prior)
        self.expectation = Expectation(layout, data, em.budget)
        self.sweeps = 0
        if (seconds := self.expectation.seconds * _FEWEST_SWEEPS) > MAX_SECONDS:
            raise LimitError(
                f"summing over the gaps exactly would take EM over {duration(seconds)}; try fewer "
                "rows, fewer arcs, or leaving out the columns that are mostly empty"
            )

    def evaluate(self, parameters: Array) -> Iterate:
        counts, log_likelihood = self.expectation(parameters)
        bonus = float(self.pseudocounts @ log(parameters)) if self.pseudocounts.any() else 0.0
        self.sweeps += 1
        if self.em.progress:
            self.em.progress(self.sweeps, None)
        following = self.layout.normalised(counts + self.pseudocounts)
        return Iterate(parameters, counts, log_likelihood, log_likelihood + bonus, following)

    def best_run(self) -> EmRun:
        """Run each restart to a loose tolerance, then run the best to convergence."""
        runs = (self.run(start).iterate(enough=1e-6) for start in self._starts())
        return max(runs, key=lambda run: run.point.objective).iterate()

    def run(self, counts: Array) -> EmRun:
        return EmRun(self.evaluate, self.layout, self.layout.normalised(counts))

    def _starts(self) -> Iterator[Array]:
        """Yield starting counts: the observed ones, perturbed if any are hidden, then random."""
        rng, restarts = np.random.default_rng(self.em.seed), self.em.restarts
        first = self.layout.count(self.data) + 1
        yield first + rng.exponential(size=len(first)) if self.data.hidden else first
        for _ in range((10 if self.data.hidden else 2) if restarts is None else restarts):
            yield rng.exponential(size=len(first))


@dataclass(frozen=True)
class Fit(Displayed):
    network: Network
    log_likelihood: float  # of all that was observed, in natural logarithms
    unseen: Mapping[str, Sequence[int]]  # the rows of CPTs that no case bears on: uniform
    history: Sequence[float]  # EM's objective at its start and after each round; empty without EM
    converged: bool

    def _display(self) -> Display:
        title, header, rows = self.network._display()
        return Display(f"{title}, with log-likelihood {self.log_likelihood:,.1f}", header, rows)


def fit_parameters(data: Dataset, structure: Network, prior: Prior, em: Em) -> Fit:
    """Estimate every CPT, with EM only if some missing value bears on the counts."""
    layout = ParameterIndex(structure)
    optimiser = Optimiser(layout, data, prior, em)
    expectation = optimiser.expectation
    run = optimiser.best_run() if expectation.parts else None
    counts = run.point.counts if run else expectation.certain
    unseen = {}
    for name in structure.variables:
        table = layout.table(counts, name)
        empty = table.sum(axis=1) <= (_NEGLIGIBLE if prior.kind == "none" else 0)
        if run and name in expectation.barren:
            empty |= ~_reached(data, structure[name].parents, ~expectation.barren[name])
        if empty.any():
            table[empty] = 0
            unseen[name] = np.flatnonzero(empty).tolist()
    parameters = layout.normalised(counts + optimiser.pseudocounts)
    history, converged = (run.history, run.converged) if run else ([], True)
    return Fit(layout.filled(parameters), expectation(parameters)[1], unseen, history, converged)


def _reached(data: Dataset, parents: Sequence[str], rows: Mask) -> Mask:
    """The settings of the parents that agree with any of these rows.

    EM hands a barren variable its own CPT back as counts, so those prove nothing.
    """
    parents = [name for name in parents if data.sizes[name] > 1]
    reached = np.zeros([data.sizes[name] for name in parents], bool)
    if rows.any():
        columns = [data.codes[name][rows] for name in parents]
        for row in distinct(columns, int(rows.sum()))[0]:
            reached[tuple(slice(None) if each[row] < 0 else each[row] for each in columns)] = True
    return reached.ravel()
