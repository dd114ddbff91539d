"""Random networks with continuous variables, and their posteriors by brute force, in fractions."""

import math
from fractions import Fraction
from itertools import product

import numpy as np

from bnet import LinearGaussian, Network, Variable


def random_hybrid(rng, discrete=3, continuous=6, sds=(0.3, 1, 2), window=None, switched=0.4):
    """Coefficients are halves, so that paths may cancel exactly."""
    variables = []
    for number in range(discrete):
        parents = [each for each in variables if rng.random() < 0.4]
        size, rows = rng.integers(1, 4), math.prod(len(each.states) for each in parents)
        table = rng.random((rows, size)) * (rng.random((rows, size)) < 0.8)
        table[:, 0] += 0.01
        table /= table.sum(axis=1, keepdims=True)
        variables.append(Variable(f"D{number}", [*"abc"[:size]], [x.name for x in parents], table))
    for number in range(continuous):
        switches = [each for each in variables[:discrete] if rng.random() < switched]
        earlier = range(max(0, number - (window or number)), number)
        regressors = [f"X{n}" for n in rng.permutation(earlier)[: rng.integers(3)]]
        height = math.prod(len(each.states) for each in switches)
        rows = rng.integers(-2, 3, (height, len(regressors) + 2)) / 2
        rows[:, -1] = rng.choice(sds, height)
        parents = [*regressors[:1], *(each.name for each in switches), *regressors[1:]]
        variables.append(Variable(f"X{number}", (), parents, LinearGaussian(rows)))
    return Network(variables)


def sparse_gaussian(rng, size, window=None, parents=2):
    """Each variable has its parents among the last few, or else among all earlier ones."""
    variables = []
    for number in range(size):
        own = {
            *rng.integers(max(0, number - (window or size)), number or 1, parents * bool(number))
        }
        row = [rng.normal(), *rng.uniform(-0.9, 0.9, len(own)), rng.uniform(0.5, 1.5)]
        variables.append(Variable(f"X{number}", (), [f"X{n}" for n in own], LinearGaussian(row)))
    return Network(variables)


def joint_gaussian(network, states, number=Fraction):
    """The mean and covariance of the continuous variables, which are in topological order."""
    names = [*network.continuous]
    kind = object if number is Fraction else float
    mean, covariance = np.zeros(len(names), kind), np.zeros((len(names), len(names)), kind)
    for i, name in enumerate(names):
        row = 0
        for parent in (each for each in network[name].parents if each in states):
            row = row * len(network[parent].states) + states[parent]
        intercept, *slopes, sd = map(number, network[name].cpd.rows[row].tolist())
        above = [names.index(each) for each in network[name].parents if each not in states]
        slopes = np.array(slopes, kind)
        mean[i] = intercept + slopes @ mean[above]
        covariance[i] = covariance[:, i] = slopes @ covariance[above]
        covariance[i, i] = sd**2 + slopes @ covariance[i, above]
    return mean, covariance


def components(network, evidence):
    """For each setting that counts: its states, log weight, means and sds. None is impossible."""
    discrete, names = [x for x in network if x.states], [*network.continuous]
    found = []
    for setting in product(*(range(len(each.states)) for each in discrete)):
        states = dict(zip((each.name for each in discrete), setting, strict=True))
        chance = math.prod(math.exp(network.factor(name).log_at(states)) for name in states)
        if not chance or any(
            evidence.get(x.name, x.states[states[x.name]]) != x.states[states[x.name]]
            for x in discrete
        ):
            continue
        (mean, covariance), log, atoms = joint_gaussian(network, states), math.log(chance), 0
        for i in (
            names.index(name) for name in network.dag.order if name in evidence and name in names
        ):
            gap, variance = Fraction(evidence[names[i]]) - mean[i], covariance[i, i]
            if not variance:
                log, atoms = log if abs(gap) < 1e-11 else -math.inf, atoms + 1
                continue
            log -= (float(gap**2 / variance) + math.log(2 * math.pi * variance)) / 2
            gain = covariance[i] / variance
            mean, covariance = mean + gain * gap, covariance - np.outer(gain, covariance[i])
        if log > -math.inf:
            found.append(
                (atoms, states, log, mean.astype(float), covariance.diagonal().astype(float) ** 0.5)
            )
    most = max((each[0] for each in found), default=0)
    return [each[1:] for each in found if each[0] == most]


class Posterior:
    def __init__(self, network, evidence):
        self.network, found = network, components(network, evidence)
        self.possible = bool(found)
        if found:
            self.states, logs, means, sds = zip(*found, strict=True)
            self.log_evidence = np.logaddexp.reduce(logs)
            self.weights = np.exp(np.array(logs) - max(logs))
            self.weights /= self.weights.sum()
            self.means, self.sds = (
                dict(zip(network.continuous, np.array(x).T, strict=True)) for x in (means, sds)
            )

    def marginal(self, name):
        return np.bincount(
            [each[name] for each in self.states], self.weights, self.network.sizes[name]
        )

    def moments(self, name):
        mean = self.weights @ self.means[name]
        return mean, math.sqrt(
            self.weights @ (self.sds[name] ** 2 + (self.means[name] - mean) ** 2)
        )

    def up_to(self, name, bound):
        pairs = zip(self.means[name], self.sds[name], strict=True)
        return self.weights @ [
            math.erfc((m - bound) / s / 2**0.5) / 2 if s else m <= bound for m, s in pairs
        ]
