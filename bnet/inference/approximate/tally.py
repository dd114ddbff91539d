"""Counting samples into the cells of an answer, and the standard errors of those counts.

No variance measured from a sample can speak for a cell that the sample has seldom or never
reached. So every variance gains that of one more sample, as heavy as any. A cell never reached
in n samples then has the error 1/n, and three such errors are the "rule of three".
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from bnet.factors.factor import Scope
from bnet.factors.indexing import Array, Cases, Indices, flat_index
from bnet.model.evidence import Evidence
from bnet.model.network import Network

_FEW = 25  # effective samples in a cell


class Figures(NamedTuple):
    """The cells of all tables, end to end."""

    probabilities: Array
    errors: Array
    effective_samples: float


class Cells:
    """Tables to fill, one for each scope. A case counts only if the `events` hold in it."""

    def __init__(self, network: Network, scopes: Sequence[Scope], events: Evidence) -> None:
        self.network, self.scopes, self.events = network, scopes, events
        self.names = [*(name for scope in scopes for name in scope), *events]
        ends = [0, *accumulate(map(network.entries, scopes))]
        self.spans = list(map(slice, ends, ends[1:]))
        self.size = ends[-1]

    def find(self, cases: Cases, count: int) -> Iterator[tuple[slice, Indices]]:
        """Each table's span, and each case's cell in it: past the last, if an event fails."""
        for scope, span in zip(self.scopes, self.spans, strict=True):
            cells = flat_index(cases, scope, self.network.sizes, count)
            for name, weights in self.events.items():
                cells[weights.take(cases[name]) == 0] = span.stop - span.start
            yield span, cells


class WeightedTally:
    """Independent samples, with weights. All sums are relative to the heaviest so far."""

    def __init__(self, cells: Cells) -> None:
        self.cells = cells
        self.log_heaviest = -np.inf
        self.total = self.total_squares = 0.0
        self.sums, self.squares = np.zeros((2, cells.size))

    def add(self, cases: Cases, log_weights: Array) -> None:
        if (top := log_weights.max()) == -np.inf:
            return
        if top > self.log_heaviest:
            scale, self.log_heaviest = np.exp(self.log_heaviest - top), top
            self.total, self.sums = self.total * scale, self.sums * scale
            self.total_squares *= scale**2
            self.squares *= scale**2
        weights = np.exp(log_weights - self.log_heaviest)
        squares = weights * weights
        alike = np.array_equal(weights, squares)
        total = weights.sum()
        self.total += total
        self.total_squares += squares.sum()
        for span, cells in self.cells.find(cases, len(weights)):
            size, cells = span.stop - span.start, cells.astype(np.intp)
            sums = np.bincount(cells, weights, size)
            if np.count_nonzero(sums) == 1:  # rounding must not take it from exactly 1
                sums[sums > 0] = total
            self.sums[span] += sums[:size]
            self.squares[span] += (sums if alike else np.bincount(cells, squares, size))[:size]

    @property
    def effective_samples(self) -> float:
        """How many samples of equal weight these are worth (Kong, 1992)."""
        return float(self.total and self.total**2 / self.total_squares)

    def figures(self) -> Figures:
        """The error of a ratio of sums, by the delta method (Owen, 2013, section 9.2)."""
        p, effective = np.minimum(self.sums / self.total, 1), self.effective_samples
        outside = np.maximum(self.total_squares - self.squares, 0)
        variance = (self.squares * (1 - p) ** 2 + outside * p**2) / self.total**2
        # A cell with few samples may have missed the heavy ones, and then so has its variance.
        doubt = np.exp(-p * (1 - p) * effective / _FEW)
        variance = np.maximum(variance, doubt * p * (1 - p) / effective)
        return Figures(p, np.sqrt(variance + doubt / self.total**2), effective)


class GroupedTally:
    """Samples that depend on each other within a group, and not between groups."""

    def __init__(self, cells: Cells, groups: int) -> None:
        self.cells = cells
        self.counts = np.zeros((cells.size, groups), np.int64)
        self.totals = np.zeros(groups, np.int64)

    def add(self, cases: Cases, count: int) -> None:
        """The cases belong to the groups in rotation."""
        groups = len(self.totals)
        group = np.arange(count) % groups
        self.totals += np.bincount(group, minlength=groups)
        for span, cells in self.cells.find(cases, count):
            size = (span.stop - span.start) * groups
            counts = np.bincount(np.multiply(cells, groups, dtype=np.intp) + group, None, size)
            self.counts[span] += counts[:size].reshape(-1, groups)

    def figures(self) -> Figures:
        """The error is the spread between groups, and never less than independent samples have."""
        samples, groups = self.totals.sum(), np.count_nonzero(self.totals)
        p = self.counts.sum(axis=1) / samples
        spread = ((self.counts - p[:, None] * self.totals) ** 2).sum(axis=1) / samples**2
        independent = p * (1 - p) / samples
        variance = np.maximum(spread * groups / max(groups - 1, 1), independent)
        starts = [span.start for span in self.cells.spans]
        least, found = np.add.reduceat([independent, variance], starts, axis=1) + 1e-300
        effective = float(samples * (least / found).min(initial=1))  # of the slowest table
        return Figures(p, np.sqrt(variance + effective**-2), effective)
