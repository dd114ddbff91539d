"""Gibbs sampling (Geman and Geman, 1984; Pearl, 1987), with a thousand chains side by side.

The chains start far apart, and burn in until each has forgotten its start. From then on they
are independent draws from the posterior, so the spread between them is an honest error.

Only the ancestors of the findings need a chain. The other variables are drawn forwards.
"""

import math

import numpy as np

from bnet.errors import LimitError
from bnet.inference.engine.budget import Budget
from bnet.inference.engine.shrink import Problem, shrink
from bnet.inference.engine.traceback import Posterior
from bnet.inference.method import Evidence
from bnet.inference.sampling.blocks import choose_blocks
from bnet.inference.sampling.cases import restored
from bnet.inference.sampling.forward import Cases, Forward, block_size
from bnet.inference.sampling.run import (
    SECONDS_PER_DRAW,
    SHOWN,
    Progress,
    Sample,
    Working,
    assignment,
)
from bnet.inference.sampling.scouts import bold_scouts
from bnet.inference.sampling.tally import Cells, Figures, GroupedTally
from bnet.inference.sampling.updates import BlockUpdate, SingleUpdate, update_for
from bnet.network import Network
from bnet.text import count

_GROUPS = 64  # of chains, whose spread gives the error
_MOST_CHAINS = 1024
_FIRST_WINDOW, _LAST_WINDOW = 16, 2048  # sweeps
_PATIENCE = 60  # rough seconds that a window of burn-in may take
_MIXED = 0.3  # the most of a state's variance that may lie between chains, not within them


class Gibbs:
    def __init__(
        self,
        network: Network,
        cells: Cells,
        evidence: Evidence,
        rng: np.random.Generator,
        budget: Budget,
        progress: Progress,
    ) -> None:
        self.network, self.evidence, self.rng, self.progress = network, evidence, rng, progress
        self.shrunk = shrink(network, (), evidence)
        names = network.dag.ancestors([*cells.names, *evidence])
        self.forward = Forward(network, names.keys() - self.shrunk.states.keys(), {})
        room = block_size(len(names))
        self.chains = min(_MOST_CHAINS, max(room // 8 // _GROUPS, 1) * _GROUPS)
        self.block = room // self.chains * self.chains
        self.blocks = list(choose_blocks(self.shrunk.problem, self.chains, budget.max_memory))
        self.sizes = self.shrunk.problem.sizes
        self.moving: list[str] = []
        self.updates: list[SingleUpdate | BlockUpdate] = []
        closed = Problem()
        for block in self.blocks:
            if block.closed:
                for scope, table in zip(block.problem.scopes, block.problem.tables, strict=True):
                    closed.add(scope, table)
            else:
                self.moving += block.sizes
                self.updates.append(update_for(block, self.sizes))
        self.closed = Posterior(closed, budget)
        self.sweep_seconds = sum(update.seconds for update in self.updates)
        self.seconds = self.sweep_seconds / self.chains + SECONDS_PER_DRAW * len(names)
        self.tally = GroupedTally(cells, _GROUPS if self.moving else 1)
        self.state: Cases = {}
        self.burn_in = 0
        self.first: Cases = {}

    def draw(self, count: int) -> None:
        if self.moving and not self.state:
            self._start()
            self._burn_in()
        length = math.ceil(count / self.chains)
        if not self.first:  # enough to follow one chain, however few samples are wanted
            length = max(length, min(SHOWN, self.block // self.chains))
        sweeps, size = [self._sweep() for _ in range(length)], length * self.chains
        drawn = {name: np.concatenate([each[name] for each in sweeps]) for name in self.moving}
        cases = restored(self.shrunk, drawn | self.closed.draw(size, self.rng), size)
        self.forward.draw(cases, size, self.rng)
        self.tally.add({name: states[:count] for name, states in cases.items()}, count)
        if not self.first:
            self.first = {name: s[:: self.chains][:SHOWN].copy() for name, s in cases.items()}

    def figures(self) -> Figures:
        return self.tally.figures()

    def working(self) -> Working:
        shown = min(map(len, self.first.values()), default=0)
        samples = [Sample(assignment(self.network, self.first, i)) for i in range(shown)]
        rank = self.network.dag.rank
        blocks = [tuple(sorted(block.sizes, key=rank.__getitem__)) for block in self.blocks]
        return Working(samples, {}, self.chains, self.burn_in, blocks)

    def _sweep(self) -> Cases:
        for update in self.updates:
            update(self.state, self.rng)
        return dict(self.state)

    def _start(self) -> None:
        """A third of the chains start anywhere, a third as likelihood weighting would, and a
        third at scouts, picked by their mass.

        No zero reaches out of a block, so one sweep makes every chain agree with the findings.
        """
        network, rng, third = self.network, self.rng, self.chains // 3
        prior: Cases = {}
        Forward(network, self.shrunk.states, self.evidence).draw(prior, third, rng)
        scouts, log_masses = bold_scouts(network, self.evidence, rng)
        masses = np.exp(log_masses - max(log_masses.max(), -1e300)) + 1e-300
        picked = rng.choice(len(masses), third, p=masses / masses.sum())
        for name in self.moving:
            anywhere = rng.integers(self.sizes[name], size=self.chains - 2 * third)
            drawn = np.append(prior[name], scouts[name][picked])
            self.state[name] = np.append(
                np.searchsorted(self.shrunk.states[name][:-1], drawn), anywhere
            )
        self._sweep()

    def _burn_in(self) -> None:
        """Run windows of doubling length, until the chains are alike within one."""
        window = _FIRST_WINDOW
        while True:
            between, slowest = self._disagreement(window)
            self.burn_in += window
            if between <= _MIXED:
                return
            window *= 2
            if window > _LAST_WINDOW or window * self.sweep_seconds > _PATIENCE:
                raise LimitError(
                    f"after {count(self.burn_in, 'sweep')} the chains still disagree about "
                    f"{slowest}: the tables around it are so rigid that Gibbs sampling is "
                    "trapped. Try --method lw or loopy"
                )

    def _disagreement(self, window: int) -> tuple[float, str]:
        """The largest share of variance between chains, and whose (Gelman and Rubin, 1992).

        It is 1 for a state that no chain enters or leaves, and 1/window for independent draws.
        """
        sizes = [self.sizes[name] for name in self.moving]
        owners = np.repeat(np.arange(len(sizes)), sizes)
        states = np.concatenate([np.arange(size) for size in sizes])
        states = states.astype(np.min_scalar_type(max(sizes)))[:, None]
        visits = np.zeros((len(owners), self.chains), np.int16)
        for _ in range(window):
            self.progress(0, None)
            state = self._sweep()
            visits += np.array([state[n] for n in self.moving], states.dtype)[owners] == states
        shares = visits / np.float32(window)
        p = shares.mean(axis=1)
        between = shares.var(axis=1) / np.maximum(p * (1 - p), 1e-30)
        return float(between.max()), self.moving[owners[between.argmax()]]
