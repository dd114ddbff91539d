"""Independent samples that are weighed by the findings.

Rejection sampling (Henrion, 1988) draws every variable, and keeps the samples that agree with
the findings. Likelihood weighting (Fung and Chang, 1989; Shachter and Peot, 1989) sets the
observed variables instead, and weighs each sample by the probability that they had.
"""

from functools import cached_property

import numpy as np

from bnet.factors.factor import log_sum
from bnet.factors.indexing import Array, Cases
from bnet.inference.answers import FirstSamples, ShownSample
from bnet.inference.approximate import pilot
from bnet.inference.approximate.forward import ForwardSampler
from bnet.inference.approximate.pilot import MOVE_SIZE, PilotSamples
from bnet.inference.approximate.sampler import SHOWN, Sampler, TooRareError
from bnet.inference.approximate.tally import Figures, WeightedTally
from bnet.text import amount, count

_ENOUGH = 30  # effective samples; or a twentieth of all, so that a lesson can use just a few
_MOST_UNSEEN = 0.2


class _Independent(Sampler):
    def __post_init__(self) -> None:
        super().__post_init__()
        self.tally, self.samples, self.first_logs = WeightedTally(self.cells), 0, np.zeros(0)

    def _count(self, cases: Cases, log_weights: Array) -> None:
        if not self.samples:
            self.first = {name: states[:SHOWN].copy() for name, states in cases.items()}
            self.first_logs = log_weights[:SHOWN]
        self.samples += len(log_weights)
        self.tally.add(cases, log_weights)

    def _too_few(self) -> bool:
        return self.tally.effective_samples < min(_ENOUGH, self.samples / 20)

    def _working(self, log_factors: list[Array]) -> FirstSamples:
        drawn = enumerate(self.shown(len(self.first_logs)))
        draws = [ShownSample(each, [f.item(i) for f in log_factors]) for i, each in drawn]
        return FirstSamples(draws)


class Rejection(_Independent):
    """Rejection sampling. A likelihood is the chance that a sample is kept."""

    @cached_property
    def forward(self) -> ForwardSampler:
        return ForwardSampler(self.network, self.names, {})

    def draw(self, count: int) -> None:
        cases: Cases = {}
        self.forward.draw(cases, count, self.rng)
        chance = np.ones(count)
        for name, weights in self.evidence.items():
            chance *= (weights / weights.max()).take(cases[name])
        self._count(cases, np.where(self.rng.random(count) < chance, 0.0, -np.inf))

    def figures(self) -> Figures:
        if self._too_few():
            kept = f"only {amount(self.tally.total)}" if self.tally.total else "none"
            raise TooRareError(f"{kept} of {count(self.samples, 'sample')} agreed with them")
        return self.tally.figures()

    def working(self) -> FirstSamples:
        return self._working([self.first_logs])


class LikelihoodWeighting(_Independent):
    """Likelihood weighting. Without findings, this is forward sampling."""

    @cached_property
    def forward(self) -> ForwardSampler:
        return ForwardSampler(self.network, self.names, self.evidence)

    def draw(self, count: int) -> None:
        cases: Cases = {}
        self._count(cases, self.forward.draw(cases, count, self.rng))

    def figures(self) -> Figures:
        samples, effective = count(self.samples, "sample"), self.tally.effective_samples
        if not effective:
            raise TooRareError(f"none of {samples} carries any weight")
        if self._too_few():
            raise TooRareError(f"{samples} weigh so unevenly that they are worth {effective:.1f}")
        unseen = max(map(self._unseen, self._pilots))
        if unseen > max(_MOST_UNSEEN, 1 / effective**0.5):
            raise TooRareError(f"their likeliest causes did not come up in {samples}")
        figures = self.tally.figures()
        return figures._replace(errors=np.maximum(figures.errors, unseen / 2))

    def working(self) -> FirstSamples:
        return self._working(list(self.forward.log_factors(self.first, len(self.first_logs))))

    def _unseen(self, pilot: PilotSamples) -> float:
        """The share of the posterior that lies in cases heavier than any drawn."""
        log_weights = sum(self.forward.log_factors(pilot.cases, len(pilot.log_masses)))
        heavier = log_weights > self.tally.log_heaviest + 1e-6
        missed = log_sum(np.where(heavier, pilot.log_masses, -np.inf))
        return float(np.exp(missed - np.logaddexp(missed, self._log_mean_weight)))

    @cached_property
    def _pilots(self) -> list[PilotSamples]:
        tilted = [pilot.tilted(self.network, self.evidence, self.rng, power) for power in (1, 2)]
        exact = pilot.exact(self.network, self.evidence, self.rng, self.budget)
        return [*tilted, exact or self._moved()]

    def _moved(self) -> PilotSamples:
        """Fresh samples, picked by weight and then moved by steps that keep the posterior."""
        cases: Cases = {}
        count = min(self.block, self.samples)
        log_weights = self.forward.draw(cases, count, self.rng)
        weights = np.exp(log_weights - max(log_weights.max(), -1e300))
        if not weights.any():
            return PilotSamples(cases, log_weights)
        picked = self.rng.choice(count, MOVE_SIZE, p=weights / weights.sum())
        cases = {name: states[picked] for name, states in cases.items()}
        moved = pilot.move(self.network, self.evidence, cases, self.rng, self.budget)
        return PilotSamples(moved, np.full(MOVE_SIZE, self._log_mean_weight - np.log(MOVE_SIZE)))

    @property
    def _log_mean_weight(self) -> float:
        return float(np.log(self.tally.total / self.samples) + self.tally.log_heaviest)
