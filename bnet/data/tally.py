"""How the rows fared, and how well the predictions matched the truth."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from bnet.display import Displayed
from bnet.factors.indexing import Array, Indices
from bnet.model.variable import Variable

_EXAMPLES = 5


@dataclass
class Accuracy:
    """Over the rows that have both a prediction and a true state."""

    states: tuple[str, ...]
    confusion: Counter[tuple[str, str]] = field(default_factory=Counter)  # by truth and prediction
    ruled_out: int = 0  # rows whose true state was given probability 0
    _loss: float = 0.0

    def add(self, truth: Indices, predicted: Indices, p_of_truth: Array) -> None:
        size = len(self.states)
        pairs, counts = np.unique(truth.astype(np.intp) * size + predicted, return_counts=True)
        for pair, count in zip(pairs.tolist(), counts.tolist(), strict=True):
            self.confusion[self.states[pair // size], self.states[pair % size]] += count
        self.ruled_out += int((p_of_truth == 0).sum())
        self._loss -= float(np.log(p_of_truth[p_of_truth > 0]).sum())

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


class Tally(Displayed):
    def __init__(self, findings: list[str], copied: list[str], truths: Iterable[Variable]) -> None:
        self.findings, self.copied = findings, copied  # the columns that were used, and passed on
        self.rows = self.impossible = self.bad = 0
        self.empty = 0  # rows with no finding, which get the prior
        self.notes: list[str] = []  # on lines skipped, and cells read as something else
        self.faults: dict[str, int] = {}  # the first few different ones, and the first row of each
        self.accuracies = {each.name: Accuracy(each.states) for each in truths}

    @property
    def ok(self) -> int:
        return self.rows - self.impossible - self.bad

    def add_rows(self, rows: int, impossible: int, faults: Mapping[int, str]) -> None:
        for row in sorted(faults):
            if len(self.faults) == _EXAMPLES:
                break
            self.faults.setdefault(faults[row], self.rows + row + 1)
        self.rows += rows
        self.impossible += impossible
        self.bad += len(faults)
