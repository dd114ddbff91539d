"""Mixtures of normal distributions, among which an sd of 0 is a point mass.

>>> two = Mixture.each(np.array([0.5, 0.5]), np.array([[-3.0, 3.0]]), np.array([[4.0, 4.0]]))[0]
>>> two.mean, two.sd, round(two.cdf(0), 9)
(0.0, 5.0, 0.5)
"""

import math
from typing import NamedTuple

import numpy as np

from bnet.errors import check_number
from bnet.factors.factor import log
from bnet.factors.indexing import Array

_FAR = -35  # standard deviations, beyond which erfc would soon underflow
_ROUNDING = 1e-12  # relative: a point mass this near a bound is on it
_FEW = 2000  # components, which stand in for all in a picture and in a first guess


class Mixture(NamedTuple):
    """The exact posterior of a continuous variable. Its components have `weights` that sum to 1."""

    mean: float
    sd: float
    weights: Array
    means: Array
    sds: Array

    @staticmethod
    def each(weights: Array, means: Array, sds: Array) -> list["Mixture"]:
        """Several with the same weights, from [variable, component]."""
        mean, sd = moments(weights, means, sds)
        return [*map(Mixture, mean.tolist(), sd.tolist(), [weights] * len(means), means, sds)]

    def __repr__(self) -> str:
        return f"Mixture(mean={self.mean:.6g}, sd={self.sd:.6g}, components={len(self.weights)})"

    def cdf(self, value: float) -> float:
        """The probability of this value or less."""
        return float(self.weights @ np.exp(log_below(value, self.means, self.sds, True)))

    def interval(self, share: float = 0.95) -> tuple[float, float]:
        """The central interval that holds a share of the probability."""
        check_number("the share", share, 1e-9, 1 - 1e-9)
        mirrored = self._replace(mean=-self.mean, means=-self.means)
        return self.quantile((1 - share) / 2), 0.0 - mirrored.quantile((1 - share) / 2)

    def quantile(self, share: float) -> float:
        """The least value at which the cdf reaches a share: Newton's method, within a bracket."""
        from statistics import NormalDist

        check_number("the share", share, 1e-300, 1 - 1e-16)
        own = self.means + NormalDist().inv_cdf(share) * self.sds
        low, high, smooth = float(own.min()), float(own.max()), self.sds > 0
        if low == high or (not smooth.all() and self.cdf(low) >= share):
            return low
        value = self._thinned().quantile(share) if len(own) > _FEW else low / 2 + high / 2
        weights, means, sds = self.weights[smooth], self.means[smooth], self.sds[smooth]
        while low < value < high or (low < (value := low / 2 + high / 2) < high):
            excess = self.cdf(value) - share
            low, high = (value, high) if excess < 0 else (low, value)
            scores = np.minimum(abs(value - means), 40 * sds) / sds
            slope = float(weights / sds @ np.exp(-(scores**2) / 2)) / math.sqrt(2 * math.pi)
            step = excess / slope if slope else math.inf
            if abs(excess) < 1e-9 * min(share, 1 - share):
                return value - step if abs(step) < 1e-6 * self.sd else value
            value -= step
        atoms = self.means[~smooth]  # the cdf jumps here
        return (
            float(atoms[abs(atoms - high).argmin()])
            if np.isclose(atoms, high, 1e-9, 1e-300).any()
            else high
        )

    def histogram(self, cells: int) -> Array:
        """The probability in each of some equal cells, which span all but the far tails."""
        few = self._thinned()
        low, high = few.interval(0.998)
        margin = (high - low) / cells / 2 or abs(low) + 1
        edges = np.linspace(low - margin, high + margin, cells + 1)[:, None]
        return np.diff(np.exp(log_below(edges, few.means, few.sds, True)) @ few.weights)

    def _thinned(self) -> "Mixture":
        """Evenly spaced components, in the order of their means."""
        if len(self.weights) <= _FEW:
            return self
        order = self.means.argsort()
        kept = order[self.weights[order].cumsum().searchsorted((np.arange(_FEW) + 0.5) / _FEW)]
        return Mixture(
            self.mean, self.sd, np.full(_FEW, 1 / _FEW), self.means[kept], self.sds[kept]
        )


def moments(weights: Array, means: Array, sds: Array) -> tuple[Array, Array]:
    """The mean and sd of mixtures whose components run along the last axis."""
    if means.shape[-1] == 1:
        return means[..., 0], np.broadcast_to(sds, means.shape)[..., 0]
    likeliest = np.broadcast_to(weights, means.shape).argmax(axis=-1, keepdims=True)
    centre = np.take_along_axis(means, likeliest, -1)  # so that equal means stay exact
    shift = (weights * (means - centre)).sum(axis=-1, keepdims=True)
    variance = (weights * (sds**2 + (means - centre - shift) ** 2)).sum(axis=-1)
    return (centre + shift)[..., 0], np.sqrt(variance)


@np.errstate(all="ignore")
def log_below(bound: float | Array, means: Array, sds: Array, inclusive: bool) -> Array:
    """For each normal, the logarithm of its probability below a bound, however far out that is."""
    on_bound = abs(bound - means) <= _ROUNDING * abs(means)
    certain = np.where(on_bound, inclusive, bound > means)
    z = np.where(sds > 0, (bound - means) / sds, np.where(certain, np.inf, -np.inf))
    tails = np.fromiter(map(math.erfc, (abs(z) / math.sqrt(2)).ravel().tolist()), float)
    tails = tails.reshape(z.shape) / 2
    logs = np.where(z > 0, np.log1p(-tails), np.log(tails))
    if len(far := z[z < _FAR]):  # by the asymptotic series of Mills' ratio
        series = np.polyval([-945, 105, -15, 3, -1, 1], far**-2)
        logs[z < _FAR] = np.log(series / -far / math.sqrt(2 * math.pi)) - far**2 / 2
    return np.asarray(logs)


@np.errstate(invalid="ignore")
def log_within(
    low: float, high: float, has_low: bool, has_high: bool, means: Array, sds: Array
) -> Array:
    """[normal, 2]: the logarithms of its probability within an interval, and outside it."""
    below, up_to = log_below(low, means, sds, not has_low), log_below(high, means, sds, has_high)
    above, from_on = (
        log_below(-high, -means, sds, not has_high),
        log_below(-low, -means, sds, has_low),
    )
    more, less = np.where(up_to < from_on, [up_to, below], [from_on, above])  # the smaller tail
    inside = np.where(more > less, more + log(-np.expm1(np.minimum(less - more, 0))), -np.inf)
    return np.column_stack([inside, np.where(inside > -np.inf, np.logaddexp(below, above), 0)])
