"""The E step: the counts that the cases are expected to have, under given tables."""

import numpy as np

from bnet.factor import Array, log
from bnet.inference.engine.budget import Budget
from bnet.learning.dataset import Dataset, Mask
from bnet.learning.gaps import barren, split
from bnet.learning.parameters import Layout


class Expectation:
    """Planned once. What no gap touches is counted once, too."""

    def __init__(self, layout: Layout, data: Dataset, budget: Budget) -> None:
        self.barren = barren(layout.network.dag, data)
        gaps = {
            name: rows & ~self.barren.get(name, np.False_) for name, rows in data.missing.items()
        }
        self.parts = list(split(layout, data, gaps, budget))
        covered: dict[str, Mask] = {}
        for part in self.parts:
            for name in part.owners:
                covered.setdefault(name, np.zeros(len(data), bool))[part.rows] = True
        self.certain = layout.count(data, covered)
        self.seconds = sum(part.seconds for part in self.parts)
        self._ones = np.ones(max(each.table.size for each in layout.network))

    def __call__(self, parameters: Array) -> tuple[Array, float]:
        """The expected counts, and the log-likelihood of all that was observed."""
        padded, counts = np.r_[parameters, self._ones], np.r_[self.certain, self._ones]
        seen = self.certain > 0
        log_likelihood = float(self.certain[seen] @ log(parameters[seen]))
        log_likelihood += sum(part.expect(padded, counts) for part in self.parts)
        return counts[: len(parameters)], log_likelihood


def completed(
    layout: Layout, parameters: Array, data: Dataset, budget: Budget, rng: np.random.Generator
) -> Dataset:
    """The cases with every gap drawn from its posterior."""
    codes = {name: column.copy() for name, column in data.codes.items()}
    for part in split(layout, data, data.missing, budget):
        for rows, drawn in part.draw(parameters, rng):
            for name, states in drawn.items():
                codes[name][rows] = states
    return Dataset(data.states, codes, data.weights)
