"""Gibbs sampling (Geman and Geman, 1984; Pearl, 1987), with a thousand chains side by side.

The chains start far apart, and burn in until each has forgotten its start. From then on they
are independent draws from the posterior, so the spread between them is an honest error.

Only the ancestors of the findings need a chain. The other variables are drawn forwards.
"""

import math
from collections.abc import Iterator
from itertools import filterfalse

import numpy as np

from bnet.engine.reduce import Problem
from bnet.engine.traceback import Posterior
from bnet.errors import LimitError
from bnet.factors.indexing import Cases
from bnet.inference.answers import FirstSamples, ShownSample
from bnet.inference.approximate import pilot
from bnet.inference.approximate.blocking import BlockUpdate, SingleUpdate, choose_blocks, update_for
from bnet.inference.approximate.conditional import Redrawn, redrawn
from bnet.inference.approximate.forward import ForwardSampler
from bnet.inference.approximate.sampler import SHOWN, Sampler
from bnet.inference.approximate.tally import Figures, GroupedTally
from bnet.inference.compile import compile_problem
from bnet.inference.textbook.task import Task
from bnet.model.cpd import gate_of
from bnet.text import count

_GROUPS = 64  # of chains, whose spread gives the error
_MOST_CHAINS = 1024
_FIRST_WINDOW, _LAST_WINDOW = 16, 2048  # sweeps
_MAX_WINDOW_SECONDS = 60  # rough seconds that a window of burn-in may take
_MIXED = 0.3  # the most of a state's variance that may lie between chains, not within them


class Gibbs(Sampler):
    def __post_init__(self) -> None:
        super().__post_init__()
        network, budget = self.network, self.budget
        self.reduced = compile_problem(network, (), self.evidence)
        self.forward = ForwardSampler(network, self.names.keys() - self.reduced.states.keys(), {})
        self.chains = min(_MOST_CHAINS, max(self.block // 8 // _GROUPS, 1) * _GROUPS)
        self.block -= self.block % self.chains
        self.blocks = list(choose_blocks(self.reduced.problem, self.chains, budget.max_memory))
        self.sizes = self.reduced.problem.sizes
        self.moving: list[str] = []
        self.updates: list[SingleUpdate | BlockUpdate] = []
        closed = []
        for block in self.blocks:
            if block.closed:
                closed += block.problem.factors
            else:
                self.moving += block.sizes
                self.updates.append(update_for(block, budget))
        self.closed = Posterior.of(Problem(closed), budget)
        self.sweep_seconds = sum(update.seconds for update in self.updates)
        self.seconds += self.sweep_seconds / self.chains
        self.tally = GroupedTally(self.cells, _GROUPS if self.moving else 1)
        self.state: Cases = {}
        self.burn_in = 0

    def draw(self, count: int) -> None:
        if self.moving and not self.state:
            self._start()
            self._burn_in()
        length = math.ceil(count / self.chains)
        if not self.first:  # enough to follow one chain, however few samples are wanted
            length = max(length, min(SHOWN, self.block // self.chains))
        sweeps, size = [self._sweep() for _ in range(length)], length * self.chains
        drawn = {name: np.concatenate([each[name] for each in sweeps]) for name in self.moving}
        cases = self.reduced.restored(drawn | self.closed.draw(size, self.rng), size)
        self.forward.draw(cases, size, self.rng)
        self.tally.add({name: states[:count] for name, states in cases.items()}, count)
        if not self.first:
            self.first = {name: s[:: self.chains][:SHOWN].copy() for name, s in cases.items()}

    def figures(self) -> Figures:
        return self.tally.figures()

    def working(self) -> FirstSamples:
        shown = min(map(len, self.first.values()), default=0)
        samples = [*map(ShownSample, self.shown(shown))]
        rank = self.network.dag.rank
        named = (filterfalse(gate_of, block.sizes) for block in self.blocks)
        blocks = [tuple(sorted(names, key=rank.__getitem__)) for names in named]
        sweep = [*self._second_sweep()] if shown > 1 else []
        return FirstSamples(samples, {}, self.chains, self.burn_in, blocks, sweep)

    def _second_sweep(self) -> Iterator[Redrawn]:
        """Replay the first chain: each block sees the new states of the blocks before it.

        A draw that involves a gate's auxiliary variables is left out, since no answer shows those.
        """
        task, dag = Task(self.network, [()], self.evidence), self.network.dag
        state = {name: int(states[0]) for name, states in self.first.items()}
        for block in self.blocks:
            state |= {name: int(self.first[name][1]) for name in block.sizes}
            owners = {*block.sizes, *(x for name in block.sizes for x in dag.children[name])}
            owners &= self.reduced.states.keys()  # the others are drawn forwards
            if not any(gate_of(name) for owner in owners for name in dag.family(owner)):
                yield redrawn(task, block, owners, self.reduced.states, state, self.budget)

    def _sweep(self) -> Cases:
        for update in self.updates:
            update(self.state, self.rng)
        return dict(self.state)

    def _start(self) -> None:
        """Start the chains overdispersed: uniformly, from the prior, and at pilot samples.

        No zero reaches out of a block, so one sweep makes every chain agree with the findings.
        """
        network, rng, third = self.network, self.rng, self.chains // 3
        prior: Cases = {}
        ForwardSampler(network, self.reduced.states, self.evidence).draw(prior, third, rng)
        tilted, log_masses = pilot.tilted(network, self.evidence, rng)
        masses = np.exp(log_masses - max(log_masses.max(), -1e300)) + 1e-300
        picked = rng.choice(len(masses), third, p=masses / masses.sum())
        for name in self.moving:
            anywhere = rng.integers(self.sizes[name], size=self.chains - 2 * third)
            drawn = np.append(prior[name], tilted[name][picked])
            possible = self.reduced.states[name]
            self.state[name] = np.append(np.searchsorted(possible[:-1], drawn), anywhere)
        self._sweep()

    def _burn_in(self) -> None:
        """Run windows of doubling length, until the chains are alike within one."""
        window = _FIRST_WINDOW
        while True:
            between, slowest = self._gelman_rubin(window)
            self.burn_in += window
            if between <= _MIXED:
                return
            window *= 2
            if window > _LAST_WINDOW or window * self.sweep_seconds > _MAX_WINDOW_SECONDS:
                raise LimitError(
                    f"after {count(self.burn_in, 'sweep')} the chains still disagree about "
                    f"{slowest}: the tables around it are so rigid that Gibbs sampling is "
                    "trapped. Try --method lw or loopy"
                )

    def _gelman_rubin(self, window: int) -> tuple[float, str]:
        """The largest share of a state's variance that lies between chains, and its variable.

        This is the Gelman–Rubin (1992) diagnostic. It is 1 for a state that no chain enters or
        leaves, and 1/window for independent draws.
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
