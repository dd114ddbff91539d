"""How well predictions match the truth, beside always giving the base rate.

The figures are defined as scikit-learn defines them. They are added up a block of rows at a time.
"""

import math
from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from bnet.factors.indexing import Array, Indices
from bnet.names import true_state

_TIE = 1 - 1e-12  # states this close are equally likely, and rounding must not choose between them
_BINS = 10
MAX_KEPT = 2**25  # probabilities, which the AUC must rank all together


class Threshold(NamedTuple):
    """Of two states, this one is predicted from this probability up."""

    state: int
    probability: float


class Measures(NamedTuple):
    accuracy: float
    log_loss: float
    brier: float
    auc: float | None


class Bin(NamedTuple):
    """The rows whose predicted probability is above `low`, up to `high`."""

    low: float
    high: float
    rows: float
    predicted: float  # their mean probability
    observed: float  # the share of them in which it came true


def predicted(posteriors: Array, threshold: Threshold | None = None) -> Indices:
    """For each of [state, row], the likeliest state, or the one that a threshold gives."""
    if threshold is None:
        return np.asarray((posteriors >= posteriors.max(axis=0) * _TIE).argmax(axis=0))
    reached = posteriors[threshold.state] >= threshold.probability * _TIE
    return np.where(reached, threshold.state, 1 - threshold.state)


class Accuracy:
    """Over the rows that have both a prediction and a true state."""

    def __init__(self, states: tuple[str, ...], threshold: Threshold | None = None) -> None:
        self.states, self.threshold = states, threshold
        self.confusion: Counter[tuple[str, str]] = Counter()  # by truth and prediction
        self.ruled_out = 0  # rows whose true state was given probability 0
        self._truths, self._loss, self._squares = np.zeros(len(states)), 0.0, 0.0
        self._kept: list[tuple[Array, Array]] = []  # posteriors and truths, as [state, answer]
        self.room = MAX_KEPT

    def add(
        self, truth: Indices, posteriors: Array, which: Indices, weights: Array | None = None
    ) -> None:
        """Rows with their true states. Each has the column `which` of the posteriors."""
        size, answers = posteriors.shape
        flat = np.bincount(truth.astype(np.intp) * answers + which, weights, size * answers)
        counts = flat.reshape(size, answers).astype(float)
        states, columns = cells = counts.nonzero()
        rows, chances = counts[cells], posteriors[cells]
        said = predicted(posteriors, self.threshold)[columns]
        pairs, places = np.unique(states * size + said, return_inverse=True)
        for pair, total in zip(pairs.tolist(), np.bincount(places, rows).tolist(), strict=True):
            self.confusion[self.states[pair // size], self.states[pair % size]] += _whole(total)
        self._truths += counts.sum(axis=1)
        self.ruled_out += _whole(rows[chances == 0].sum())
        self._loss -= float(np.log(chances[chances > 0]) @ rows[chances > 0])
        wrong = (posteriors**2).sum(axis=0)[columns] - chances**2
        self._squares += float((wrong + (1 - chances) ** 2) @ rows)
        self.room -= counts.size
        self._kept = [*self._kept, (posteriors.copy(), counts)] if self.room >= 0 else []

    def __repr__(self) -> str:
        figures = (f"{name}={getattr(self, name)}" for name in ("rows", *Measures._fields))
        return f"Accuracy({', '.join(figures)})"

    @property
    def rows(self) -> int:
        return self.confusion.total()

    @property
    def right(self) -> int:
        return sum(self.confusion[state, state] for state in self.states)

    @property
    def accuracy(self) -> float | None:
        return self.right / self.rows if self.rows else None

    @property
    def log_loss(self) -> float | None:
        """The mean of -ln P(truth)."""
        if self.ruled_out:
            return math.inf
        return self._loss / self.rows if self.rows else None

    @property
    def brier(self) -> float | None:
        """The mean squared error of the probabilities: of one of two states, or else of all."""
        return self._halved(self._squares / self.rows) if self.rows else None

    @property
    def recall(self) -> dict[str, float | None]:
        """For each state, the share of its rows in which it was predicted."""
        pairs = zip(self.states, self._truths.tolist(), strict=True)
        return {s: self.confusion[s, s] / rows if rows else None for s, rows in pairs}

    @property
    def auc(self) -> float | None:
        """The area under the ROC curve of each state that occurs against the rest, on average."""
        if not self._kept or np.count_nonzero(self._truths) < 2:
            return None
        posteriors, counts = self._all()
        total, states = counts.sum(axis=0), np.flatnonzero(self._truths).tolist()
        states = [self.positive or 0] if len(self.states) == 2 else states
        return float(np.mean([_auc(posteriors[s], counts[s], total - counts[s]) for s in states]))

    @property
    def positive(self) -> int | None:
        """Of two states, that of the threshold, or the true one, or else the rarer."""
        if len(self.states) != 2:
            return None
        state = self.threshold.state if self.threshold else true_state(self.states)
        return int(self._truths[1] <= self._truths[0]) if state is None else state

    @property
    def calibration(self) -> list[Bin] | None:
        """By tenths of the positive state's probability, or with more states, the likeliest's."""
        if not self._kept or not self.rows:
            return None
        posteriors, counts = self._all()
        states = predicted(posteriors) if self.positive is None else self.positive
        chances, hits = (each[states, np.arange(each.shape[1])] for each in (posteriors, counts))
        bins = np.searchsorted(np.linspace(0, 1, _BINS + 1)[1:-1], chances)
        total = counts.sum(axis=0)
        sums = (np.bincount(bins, each, _BINS).tolist() for each in (total, total * chances, hits))
        return [
            Bin(number / _BINS, (number + 1) / _BINS, _whole(rows), expected / rows, true / rows)
            for number, (rows, expected, true) in enumerate(zip(*sums, strict=True))
            if rows
        ]

    @property
    def baseline(self) -> Measures | None:
        """The figures of always giving each state its frequency among these rows."""
        if not self.rows:
            return None
        rates = self._truths[self._truths > 0] / self._truths.sum()
        brier, auc = self._halved(float(1 - rates @ rates)), 0.5 if len(rates) > 1 else None
        return Measures(float(rates.max()), float(-rates @ np.log(rates)) + 0.0, brier, auc)

    def _halved(self, squares: float) -> float:
        return squares / 2 if len(self.states) == 2 else squares

    def _all(self) -> tuple[Array, Array]:
        """All blocks as one, which they then stay."""
        posteriors, counts = (np.hstack(each) for each in zip(*self._kept, strict=True))
        self._kept = [(posteriors, counts)]
        return posteriors, counts


class Errors:
    """How far the predicted means of a continuous variable are from the truth."""

    def __init__(self) -> None:
        self.rows, self._mean, self._spread, self._sums = 0, 0.0, 0.0, np.zeros(3)

    def add(
        self, truth: Any, posteriors: Array, which: Indices, weights: Array | None = None
    ) -> None:
        """As `Accuracy.add`, where the posteriors are a line of means and a line of sds."""
        weights, (means, sds) = (
            np.ones(len(truth)) if weights is None else weights,
            posteriors[:, which],
        )
        if rows := float(weights.sum()):
            self._sums += np.array([(truth - means) ** 2, abs(truth - means), sds**2]) @ weights
            mean, total = float(truth @ weights) / rows, self.rows + rows
            self._spread += float((truth - mean) ** 2 @ weights)
            self._spread += (mean - self._mean) ** 2 * rows * self.rows / total
            self._mean += (mean - self._mean) * rows / total
            self.rows = _whole(total)

    def __repr__(self) -> str:
        return f"Errors(rows={self.rows}, {self.figures})"

    @property
    def figures(self) -> dict[str, float | None]:
        """The root mean square and mean absolute errors, the former as the model expects it, and
        that of always giving these rows' mean.
        """
        squares, sizes, variances = (self._sums / (self.rows or 1)).tolist()
        found = {"rmse": squares**0.5, "mae": sizes, "expected_rmse": variances**0.5}
        found["baseline_rmse"] = (self._spread / (self.rows or 1)) ** 0.5
        return {key: value if self.rows else None for key, value in found.items()}


def _auc(scores: Array, positives: Array, negatives: Array) -> float:
    """The chance that a positive row scores above a negative one. A tie counts half."""
    ranks = np.unique(scores, return_inverse=True)[1]
    hits, misses = np.bincount(ranks, positives), np.bincount(ranks, negatives)
    return float(hits @ (misses.cumsum() - misses / 2) / (hits.sum() * misses.sum()))


def _whole(rows: float) -> Any:
    """A count of rows: an int, unless they have weights that are not."""
    return int(rows) if rows % 1 == 0 else float(rows)
