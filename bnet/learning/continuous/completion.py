"""The E-step for continuous variables: what each case's missing values may be."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from bnet.budget import Budget
from bnet.errors import LimitError
from bnet.factors.indexing import Array, Indices, groups
from bnet.inference.batch import Batch
from bnet.inference.continuous.parts import regression
from bnet.model.dataset import Dataset
from bnet.model.network import Network
from bnet.text import amount, listing

_MOST_ENTRIES = 2**28
_ENTRIES_AT_ONCE = 2**21
_FLOOR = 1e-7  # of a column's spread: stands in for an sd of 0, since residuals are divided by it


class Expected(NamedTuple):
    """For each row of a completion, the Gaussian of its missing numbers, and its weight."""

    values: Array  # [variable, row], with posterior means in the gaps
    spread: Array  # [variable, direction]: the square roots of all rows' covariances
    owners: Indices  # the row of each direction
    weights: Array
    log_likelihood: float = -math.inf


class Completion:
    """The cases, each repeated for every state of the discrete parents that it lacks."""

    def __init__(self, data: Dataset, structure: Network) -> None:
        self.names, self.cases = data.continuous, np.arange(len(data))
        parents = (p for name in self.names for p in structure.parents_by_kind(name)[0])
        self.switches = [name for name in dict.fromkeys(parents) if name in data.missing]
        self._check_size(data)
        states: dict[str, Indices] = {}
        for name in self.switches:
            codes = data.codes[name][self.cases]
            copies = np.where(codes < 0, data.sizes[name], 1)
            rows = np.arange(len(codes)).repeat(copies)
            drawn = np.arange(len(rows)) - (copies.cumsum() - copies)[rows]
            self.cases, states = self.cases[rows], {n: own[rows] for n, own in states.items()}
            states[name] = np.where(codes[rows] < 0, drawn, codes[rows])
        self.weights = np.ones(len(data)) if data.weights is None else data.weights
        codes_by_name = {name: own[self.cases] for name, own in data.codes.items()} | states
        self.data = replace(data, codes=codes_by_name, weights=self.weights[self.cases])
        self.values: Array = np.array([self.data.codes[name] for name in self.names], float)
        for line in (line for line in self.values if np.nanmin(line) == np.nanmax(line)):
            line[:] = np.nanmin(line)  # a constant's gaps are no mystery
        self.has_gaps = bool(self.switches or data.missing.keys() & self.names)
        self._starts = np.searchsorted(self.cases, np.arange(len(data)))

    def _check_size(self, data: Dataset) -> None:
        copies, gaps = np.ones(len(data)), np.ones(len(data))
        for name in self.switches:
            copies = np.minimum(copies * np.where(data.missing[name], data.sizes[name], 1), 1e100)
        for name in data.missing.keys() & self.names:
            gaps += data.missing[name]
        if (entries := float(copies @ gaps) * len(self.names)) > max(
            _MOST_ENTRIES, len(data) * len(self.names)
        ):
            raise LimitError(
                f"summing over the empty cells of {listing(data.missing, 5)} takes "
                f"{amount(entries)} numbers, and the limit is {_MOST_ENTRIES:,}; use fewer rows, "
                "or --ignore the emptiest columns"
            )

    def start(self, logs: Array) -> Expected:
        """With the gaps still open, and each case's weight shared out by these logarithms."""
        nothing = np.zeros((len(self.names), 0)), np.zeros(0, np.intp)
        return Expected(self.values, *nothing, self._shared(logs)[0])

    def expect(self, network: Network, budget: Budget) -> Expected:
        values, logs = self.values.copy(), np.zeros(len(self.cases))
        spread, owners = [], []
        for rows, missing in self._alike():
            shifts, roots, logs[rows] = self._solve(network, rows, missing)
            values[missing, rows[:, None]] = shifts
            directions = np.zeros((len(self.names), *missing.shape))
            directions[missing, np.arange(len(rows))[:, None]] = roots
            spread.append(directions.reshape(len(self.names), -1))
            owners.append(rows.repeat(missing.shape[1]))
        if len(discrete := network.discrete):
            findings = {name: self.data.codes[name] for name in discrete.variables}
            complete = findings.keys() - self.data.missing.keys()
            batch = Batch(discrete, [], [*findings], budget, len(logs), complete)
            logs += batch.observe(findings, len(logs)).log_evidence
        return Expected(values, np.hstack(spread), np.concatenate(owners), *self._shared(logs))

    def _shared(self, logs: Array) -> tuple[Array, float]:
        """The weight of each row, and the log-likelihood of the cases."""
        totals = np.logaddexp.reduceat(logs, self._starts)
        weights = np.exp(logs - totals[self.cases]) * self.weights[self.cases]
        return weights, float(totals @ self.weights)

    def _alike(self) -> Iterator[tuple[Indices, Indices]]:
        """Rows with equally many gaps, and [row, gap] the variables that they lack."""
        gaps = np.isnan(self.values).T
        for count, rows in groups(gaps.sum(axis=1)):
            parts = 1 + len(rows) * (count + 1) * len(self.names) // _ENTRIES_AT_ONCE
            for some in np.array_split(rows, min(parts, len(rows))):
                yield some, gaps[some].nonzero()[1].reshape(len(some), count)

    def _solve(
        self, network: Network, rows: Indices, missing: Indices
    ) -> tuple[Array, Array, Array]:
        """The missing values' means and root, and the log density of the others.

        The standardised residuals are linear in the missing values, so this is least squares.
        """
        count, places = missing.shape[1], {name: at for at, name in enumerate(self.names)}
        terms = np.zeros(
            (len(places), count + 1, len(rows))
        )  # by each missing value; then the rest
        terms[:, -1] = np.nan_to_num(self.values[:, rows])
        terms[missing.T, np.arange(count)[:, None], np.arange(len(rows))] = 1
        residuals, logs = np.zeros((len(places) + 1, *terms.shape[1:])), np.zeros(len(rows))
        for place, name in enumerate(self.names):
            discrete, continuous = network.parents_by_kind(name)
            states: dict[str, Any] = {p: self.data.codes[p][rows].astype(np.intp) for p in discrete}
            intercept, *slopes, sd = regression(network, name, states)
            pairs = zip(slopes, continuous, strict=True)
            residuals[place] = terms[place] - sum(b * terms[places[p]] for b, p in pairs)
            residuals[place, -1] -= intercept
            residuals[place] /= (sd := np.where(sd, sd, self._floors[place]))
            logs -= np.log(sd)
        triangle = np.asarray(np.linalg.qr(residuals.transpose(2, 0, 1), "r"))
        roots = np.linalg.inv(triangle[:, :-1, :-1])
        logs += np.log(abs(roots.diagonal(0, 1, 2))).sum(axis=1) - triangle[:, -1, -1] ** 2 / 2
        logs -= (len(places) - count) * math.log(2 * math.pi) / 2
        return -(roots @ triangle[:, :-1, -1:])[..., 0], roots, logs

    @cached_property
    def _floors(self) -> Array:
        spreads, sizes = np.nanstd(self.values, axis=1), np.nanmax(abs(self.values), axis=1)
        return np.asarray(_FLOOR * np.maximum(spreads, 1e-6 * sizes) + (spreads == 0))

    def drawn(self, expected: Expected, rng: np.random.Generator) -> Dataset:
        """The cases, with a draw for each missing number and each missing discrete parent."""
        noise = expected.spread * rng.standard_normal(len(expected.owners))
        values = expected.values + [np.bincount(expected.owners, x, len(self.cases)) for x in noise]
        race = expected.weights / rng.exponential(size=len(self.cases))
        rows = np.lexsort((-race, self.cases))[self._starts]
        codes = {**self.data.codes, **dict(zip(self.names, values, strict=True))}
        return Dataset(self.data.states, {n: x[rows] for n, x in codes.items()}, self.weights)
