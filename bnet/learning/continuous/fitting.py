"""Fitting a network with continuous variables: by regression, within EM if values are missing."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, reduce
from typing import Any

import numpy as np

from bnet.budget import Budget
from bnet.factors.indexing import Array, flat_index, groups
from bnet.inference.cases import case_solver
from bnet.learning.continuous.completion import Completion, Expected
from bnet.learning.continuous.regression import FEW, Regressions, regressions
from bnet.learning.em import Em
from bnet.learning.fitting import Fit, fit_parameters
from bnet.learning.parameters import Prior
from bnet.model.dataset import Dataset
from bnet.model.gaussian import LinearGaussian
from bnet.model.network import Network
from bnet.text import count, listing

_MOST_ROUNDS = 1000
_ROUGH, _ENOUGH = 1e-4, 1e-10  # the least gain in the log-likelihood of a case


def fit_mixed(data: Dataset, structure: Network, prior: Prior, em: Em) -> Fit:
    return MixedEm(data, structure, prior, em).best()[0]


def log_likelihood(network: Network, data: Dataset, budget: Budget) -> float:
    """Of all that was observed, in which a density counts as a probability does."""
    rows: Any = np.array([*data.codes.values()], float)
    [logs] = case_solver(network, [], [*data.codes], budget).solve(rows, lambda _: None)
    return float(logs.sum() if data.weights is None else logs @ data.weights)


class MixedEm:
    """Where a discrete variable is hidden, the best of several starts goes on to the end."""

    def __init__(self, data: Dataset, structure: Network, prior: Prior, em: Em) -> None:
        self.data, self.structure, self.prior, self.em = data, structure, prior, em
        self.completion = Completion(data, structure)
        self._tables: Fit | None = None

    def best(self, rough: bool = False) -> tuple[Fit, Expected]:
        starts = map(self.completion.start, self._starts())
        if self.completion.has_gaps:
            runs = (self._iterate(start, _ROUGH) for start in starts)
            fit, expected = max(runs, key=lambda run: run[0].log_likelihood)
            fit, expected = (fit, expected) if rough else self._iterate(expected, _ENOUGH)
        else:
            fit = self._maximised(expected := next(starts))
        if not self.completion.has_gaps or (self._exact and not rough):
            fit = replace(
                fit, log_likelihood=log_likelihood(fit.network, self.data, self.em.budget)
            )
        penalty = fit.network.free_parameters * math.log(max(self.data.cases, 1)) / 2
        return replace(fit, score=fit.log_likelihood - penalty), expected

    def _starts(self) -> Iterator[Array]:
        """Each state of a hidden variable starts with the cases near a random one."""
        data, rng = self.completion.data, np.random.default_rng(self.em.seed)
        hidden = [name for name in self.completion.switches if name in self.data.hidden]
        for _ in range(1 + bool(hidden) * (10 if self.em.restarts is None else self.em.restarts)):
            logs = np.zeros(len(data))
            for name in hidden:
                centres = rng.integers(len(data), size=data.sizes[name])[data.codes[name]]
                for child in self.structure.continuous.keys() & self.structure.dag.children[name]:
                    values = data.codes[child]
                    logs -= (
                        np.nan_to_num((values - values[centres]) / (np.nanstd(values) or 1)) ** 2
                    )
            yield logs

    def _iterate(self, expected: Expected, enough: float) -> tuple[Fit, Expected]:
        history = [expected.log_likelihood]
        for rounds in range(1, _MOST_ROUNDS + 1):
            fit = self._maximised(expected)
            expected = self.completion.expect(fit.network, self.em.budget)
            history.append(expected.log_likelihood)
            if self.em.progress:
                self.em.progress(rounds, None)
            if settled := abs(history[-1] - history[-2]) < enough * self.data.cases:
                break
        return replace(
            fit, log_likelihood=history[-1], history=history[1:], converged=settled
        ), expected

    def _maximised(self, expected: Expected) -> Fit:
        """The M-step."""
        structure, data, names = self.structure, self.completion.data, self.completion.names
        rows = np.concatenate([np.arange(len(data)), expected.owners])
        constant, weights = 1.0 * (np.arange(len(rows)) < len(data)), expected.weights[rows]
        columns = dict(zip(names, np.hstack([expected.values, expected.spread]), strict=True))
        found = {}
        for name in names:
            discrete, continuous = structure.parents_by_kind(name)
            settings = flat_index(data.codes, discrete, data.sizes, len(data))[rows]
            family = np.array([constant, *(columns[each] for each in (*continuous, name))])
            own = family.any(axis=0) if len(expected.owners) else slice(None)
            found[name] = regressions(
                family[:, own], weights[own], settings[own], structure.entries(discrete)
            )
        for name, exact in self._exact.items() if self.completion.has_gaps else ():
            found[name].rows[[*exact]] = [*exact.values()]
        tables = self._fit_tables(expected)
        fitted = (replace(structure[name], cpd=LinearGaussian(found[name].rows)) for name in names)
        network = structure.replacing(*tables.network, *fitted)
        return replace(tables, network=network, remarks=[*_remarks(found)])

    @cached_property
    def _exact(self) -> dict[str, dict[int, Array]]:
        """The rows that fit their complete cases exactly. EM would only creep towards those."""
        data, exact = self.data, dict[str, dict[int, Array]]()
        for name in data.continuous:
            discrete, continuous = self.structure.parents_by_kind(name)
            gaps = (data.missing[x] for x in self.structure.dag.family(name) if x in data.missing)
            whole = data.weighted(~reduce(np.logical_or, gaps, np.zeros(len(data), bool)), None)
            family = np.array([np.ones(len(whole)), *(whole.codes[x] for x in (*continuous, name))])
            for setting, rows in (
                groups(flat_index(whole.codes, discrete, data.sizes, len(whole)))
                if len(whole)
                else ()
            ):
                [row] = regressions(family[:, rows], family[0, rows], rows * 0, 1).rows
                if row[-1] == 0 and len(rows) >= FEW:
                    exact.setdefault(name, {})[setting] = row
        return exact

    def _fit_tables(self, expected: Expected) -> Fit:
        """The discrete variables' own fit. It changes only with the weights of their states."""
        if not len(discrete := self.structure.discrete):
            return Fit(discrete, 0.0, 0.0, {}, [], True)
        if self._tables is None or self.completion.switches:
            data = self.completion.data.only(discrete.variables)
            data = data.weighted(expected.weights > 0, expected.weights).merged()
            em = replace(
                self.em, progress=None, restarts=0 if self.completion.switches else self.em.restarts
            )
            self._tables = fit_parameters(data, discrete, self.prior, em)
        return self._tables


def _remarks(found: dict[str, Regressions]) -> Iterator[str]:
    if pooled := {name: len(each.pooled) for name, each in found.items() if each.pooled}:
        rows = count(sum(pooled.values()), "row")
        yield f"With too few cases, {rows} of {listing(pooled, 5)} took the fit to all cases."
    if collinear := [name for name, each in found.items() if each.collinear]:
        yield f"Some parents of {listing(collinear, 5)} are collinear, or the cases too few."
    if exact := [name for name, each in found.items() if not each.rows[:, -1].all()]:
        yield f"The fit of {listing(exact, 5)} is exact: an sd of 0 rules out other values."
