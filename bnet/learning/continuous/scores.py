"""BIC for mixed data, in which a continuous family's comes from covariance matrices alone.

One small solve scores the addition of every continuous parent, and the removal of each.
"""

import math
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from bnet.factors.indexing import Array, flat_index, groups
from bnet.learning.continuous.regression import FEW
from bnet.learning.scores import FamilyScores, Score
from bnet.model.dataset import Dataset

_NIL = 1e-11  # of a column's variance: the least that can be told from rounding
_NARROW = 100  # columns, for which one matrix of all serves every family
_CACHED_ENTRIES = 2**25


class MixedScores:
    """Variables go by their numbers in `names`, the discrete ones first.

    Each row counts for 1 / `copies` of a case.
    """

    def __init__(self, data: Dataset, copies: int = 1) -> None:
        discrete = [name for name, states in data.states.items() if states]
        self.data, self.names, self.first = data, discrete + data.continuous, len(discrete)
        self.tables = FamilyScores(data.only(discrete), Score(), copies) if discrete else None
        self.weights = (np.ones(len(data)) if data.weights is None else data.weights) / copies
        self.cases = data.cases / copies
        self.penalty = Score().per_parameter(self.cases)
        values = np.array([data.codes[name] for name in data.continuous], float)
        values -= values[:, :1].copy()
        spreads = values.std(axis=1, keepdims=True)
        self.values = (values / np.where(spreads > 0, spreads, 1)).T.copy()
        self._gains: dict[tuple[int, frozenset[int]], Array] = {}
        self._families: dict[tuple[int, frozenset[int]], float] = {}
        self._scatter = lru_cache(max(8, _CACHED_ENTRIES // (20 * len(values) ** 2)))(
            self._scattered
        )

    def family(self, child: int, parents: Iterable[int]) -> float:
        if self.tables and child < self.first:
            return self.tables.family(child, parents)
        if (key := (child, frozenset(parents))) not in self._families:
            self._families[key] = self._scores(*key, changes=False)[0]
        return self._families[key]

    def gains(self, child: int, parents: Iterable[int]) -> Array:
        if self.tables and child < self.first:
            barred = np.full(len(self.names) - self.first, -np.inf)
            return np.concatenate([self.tables.gains(child, parents), barred])
        if (key := (child, frozenset(parents))) not in self._gains:
            score, changed = self._scores(*key, changes=True)
            switched = [self.family(child, key[1] ^ {each}) for each in range(self.first)]
            self._families[key] = score
            self._gains[key] = np.concatenate([switched, changed]) - score
        return self._gains[key]

    def _scores(self, child: int, parents: frozenset[int], changes: bool) -> tuple[float, Array]:
        """The family's score, and with `changes` that with each continuous parent more or less."""
        discrete = tuple(sorted(each for each in parents if each < self.first))
        family = [
            *sorted(each - self.first for each in parents if each >= self.first),
            child - self.first,
        ]
        settings = math.prod(self.data.sizes[self.names[each]] for each in discrete)
        if discrete and not changes and settings * (len(family) + 1) > self.cases:
            return -np.inf, np.zeros(0)  # more parameters than cases
        cases, variances = self._variances(discrete, family, changes)
        if discrete and (few := cases < len(family) + FEW).any():
            variances[few] = self._variances((), family, changes)[1]
        scores = cases @ np.log(np.maximum(variances, _NIL)) / -2
        price = self.penalty * settings
        if changes:
            # A few cases would soon be fitted exactly.
            changed, kept = scores[1:], scores[1:][family[:-1]]
            changed -= price if 3 * len(family) <= self.cases else np.inf
            changed[family[:-1]], changed[family[-1]] = kept + price, -np.inf
        scores -= price * (len(family) + 1)
        return float(scores[0]), scores[1:]

    def _variances(
        self, discrete: tuple[int, ...], family: list[int], changes: bool
    ) -> tuple[Array, Array]:
        """For each setting that occurs: its cases, and the child's residual variance.

        With `changes`, that is followed by the same if each variable joins or leaves the parents.
        """
        whole = changes or not discrete or self.values.shape[1] <= _NARROW
        cases, matrix = self._scatter(discrete) if whole else self._scattered(discrete, family)
        *parents, child = family if whole else range(len(family))
        above = matrix[:, parents]
        inverse = np.linalg.inv(above[:, :, parents] + _NIL / 100 * np.eye(len(parents)))
        slopes = inverse @ above
        shared = matrix[:, child] - (slopes[:, None, :, child] @ above)[:, 0]
        residual = shared[:, child, None]
        if not changes:
            return cases, residual
        own = matrix.diagonal(0, 1, 2) - (slopes * above).sum(axis=1)
        changed = residual - shared**2 / np.where(own > 10 * _NIL, own, np.inf)
        changed[:, parents] = residual + slopes[..., child] ** 2 / inverse.diagonal(0, 1, 2)
        return cases, np.hstack([residual, changed])

    def _scattered(
        self, discrete: tuple[int, ...], columns: list[int] | None = None
    ) -> tuple[Array, Array]:
        """The cases and the covariance matrix in each setting that occurs."""
        data, values = self.data, self.values if columns is None else self.values[:, columns]
        scope, cases, matrices = [self.names[each] for each in discrete], [], []
        for _, rows in groups(flat_index(data.codes, scope, data.sizes, len(data))):
            weights, own = self.weights[rows], values[rows]
            cases.append(weights.sum())
            own -= weights @ own / cases[-1]
            matrices.append(own.T * (weights / cases[-1]) @ own)
        return np.array(cases), np.array(matrices)
