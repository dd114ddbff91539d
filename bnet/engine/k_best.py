"""The k best assignments of a problem, without listing the others.

After a max-sum sweep, every choice on the way back has a known regret: how much it lowers the
best value. Regrets add up, and any walk can be finished with no more of them. So a beam that
always keeps the k walks with the least regret ends with exactly the k best.
"""

import numpy as np

from bnet.budget import Budget
from bnet.engine.plan import plan_for
from bnet.engine.reduce import Problem
from bnet.engine.traceback import Choice, Fork, Traceback
from bnet.factors.indexing import Array, Indices
from bnet.factors.semiring import LOG_MAX


def tolerance(log: float) -> float:
    """The difference, due to rounding, below which logarithms of this size count as tied."""
    return 1e-13 * (10 + abs(log))


def k_best(problem: Problem, count: int, budget: Budget) -> tuple[Array, dict[str, Indices]]:
    """Up to `count` assignments above 0, best first: their logarithms, and their states."""
    traceback = Traceback(plan_for(problem), problem.factors, LOG_MAX, budget)
    logs, states = np.empty(0), np.empty((len(traceback.rows), 0), traceback.dtype)
    for fixed in traceback.run.instantiations():
        if (best := float(traceback.value(fixed))) > (logs[-1] if len(logs) == count else -np.inf):
            beam = _Beam(count, tolerance(best))
            states = np.hstack([states, traceback.walk(fixed, np.zeros(count, int), beam.choose)])
            logs = np.concatenate([logs, best - beam.regrets])
            kept = np.argsort(-logs, kind="stable")[: min(count, np.isfinite(logs).sum())]
            logs, states = logs[kept], states[:, kept]
    return logs, dict(zip(traceback.rows, states, strict=True))


class _Beam:
    """Walks that take their best choice, unless a better walk's second choice replaces them."""

    def __init__(self, width: int, tolerance: float) -> None:
        self.regrets = np.full(width, np.inf)  # a walk at infinity is only holding a place
        self.regrets[0] = 0
        self.tolerance = tolerance

    def choose(self, fork: Fork) -> Choice:
        width, k = len(self.regrets), fork.x.shape[1]
        settings = np.empty(width, np.intp)
        # The contenders: first the walks themselves, then other choices, as walk * k + setting.
        regrets, others = self.regrets, np.full(width, -1)
        for block, weights in fork.weights(fork.entries):
            losses = weights.max(axis=1, keepdims=True) - weights
            settings[block] = first = (losses <= self.tolerance).argmax(axis=1)
            losses[np.arange(len(first)), first] = np.inf
            offered = (losses + self.regrets[block, None]).ravel()
            [better] = (offered < regrets.max() - self.tolerance).nonzero()
            if len(better):
                choices = better + block.start * k
                regrets, others = self._admit(regrets, others, offered[better], choices)
        if regrets is self.regrets:
            return Choice(settings)
        [replaced] = (others >= 0).nonzero()
        copied, settings[replaced] = np.divmod(others[replaced], k)
        self.regrets = regrets
        return Choice(settings, (replaced, copied))

    def _admit(
        self, regrets: Array, others: Indices, offered: Array, choices: Indices
    ) -> tuple[Array, Indices]:
        """Replace the worst beam entries by better candidates, in place."""
        width = len(regrets)
        grades = np.rint(np.concatenate([regrets, offered]) / self.tolerance)
        ranking = np.argsort(grades, kind="stable")
        winners, losers = ranking[:width], ranking[width:]
        admitted, places = winners[winners >= width] - width, losers[losers < width]
        regrets, others = regrets.copy(), others.copy()
        regrets[places], others[places] = offered[admitted], choices[admitted]
        return regrets, others
