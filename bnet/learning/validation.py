"""How far to trust what was learned: cross-validation, and the bootstrap for arcs.

Each round repeats the whole recipe, cuts included. The rounds share one reading of the cases, in
which equal rows are merged, and differ only in the weight of each row.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import numpy as np

from bnet.budget import Progress
from bnet.data.accuracy import Accuracy, Errors
from bnet.errors import InputError, check_number
from bnet.factors.indexing import Array, Indices
from bnet.formats.arcs import Arc
from bnet.inference.batch import answer_lines
from bnet.inference.cases import case_solver
from bnet.learning.fitting import as_fitted
from bnet.learning.parallel import in_rounds
from bnet.learning.parameters import Prior
from bnet.learning.recipe import Recipe, binned
from bnet.model.dataset import Dataset
from bnet.model.strengths import Strength

T = TypeVar("T")

MAX_ROUNDS = 100_000


@dataclass(frozen=True)
class Validation:
    """How many `folds`, and rounds of the `bootstrap`, and in how many processes at most."""

    folds: int | None = None
    bootstrap: int | None = None
    jobs: int | None = None

    def __post_init__(self) -> None:
        for name, least in ("folds", 2), ("bootstrap", 1), ("jobs", 1):
            if (value := getattr(self, name)) is not None:
                check_number(name, value, least, MAX_ROUNDS, whole=True)


@dataclass(frozen=True)
class HeldOut:
    """The result of cross-validation: how well a target was predicted, or else the whole cases."""

    folds: int
    accuracy: Accuracy | Errors | None = None
    log_likelihood: float | None = None  # of a case, on average
    without_arcs: float | None = None  # the same for a network with no arcs


def cross_validate(recipe: Recipe, raw: Dataset, settings: Validation) -> HeldOut:
    folds, target, rng = settings.folds or 0, recipe.target, np.random.default_rng(recipe.em.seed)
    if folds > (cases := len(raw) if raw.is_survey else raw.cases):
        raise InputError(f"{folds:,} folds need as many cases, and there are {cases:,.0f}")
    if target and target in recipe.measurements:  # what is to be predicted is the same in all folds
        raw = binned(raw, {target: recipe.bins(raw)[target]})
        recipe = replace(
            recipe, measurements={n: m for n, m in recipe.measurements.items() if n != target}
        )
    data, fold = raw.merged().dealt(folds, rng, target)
    quiet, progress = replace(recipe, em=replace(recipe.em, progress=None)), recipe.em.progress
    if target is None:
        rounds = in_rounds(partial(_likelihoods, quiet, data, fold), folds, settings.jobs)
        ours, theirs = np.sum([*_reported(rounds, folds, progress)], axis=0) / data.cases
        return HeldOut(folds, None, float(ours), float(theirs))
    accuracy = Accuracy(raw.states[target]) if raw.states[target] else Errors()
    predictions = in_rounds(partial(_predictions, quiet, data, fold), folds, settings.jobs)
    for truth, posteriors, weights in _reported(predictions, folds, progress):
        accuracy.add(truth, posteriors, np.arange(len(truth)), weights)
    return HeldOut(folds, accuracy)


def _split(recipe: Recipe, raw: Dataset, fold: Indices, number: int) -> tuple[Dataset, Dataset]:
    """The cases to learn from, and those held out, both in the bins of the first."""
    train, test = (raw.weighted(rows, raw.weights) for rows in (fold != number, fold == number))
    bins = recipe.bins(train)
    return binned(train, bins), binned(test, bins)


def _likelihoods(recipe: Recipe, raw: Dataset, fold: Indices, number: int) -> list[float]:
    train, test = _split(recipe, raw, fold, number)
    fits = recipe.fit(train), replace(recipe, structure=(), prior=Prior()).fit(train)
    if test.continuous:
        from bnet.learning.continuous.fitting import log_likelihood

        return [log_likelihood(each.network, test, recipe.em.budget) for each in fits]
    return [as_fitted(each.network, test, recipe.em.budget).log_likelihood for each in fits]


def _predictions(
    recipe: Recipe, raw: Dataset, fold: Indices, number: int
) -> tuple[Indices, Array, Array]:
    """The truth, the posterior and the weight of each held-out case that has a truth.

    A case whose findings are impossible gives every state the probability 0.
    """
    (train, test), target = _split(recipe, raw, fold, number), str(recipe.target)
    network = recipe.graph(train) if recipe.has_own_tables else recipe.fit(train).network
    known = ~test.missing.get(target, np.zeros(len(test), bool))
    observed = [name for name in network.variables if name != target]
    rows = np.array([test.codes[name][known] for name in observed]).reshape(
        len(observed), known.sum()
    )
    posteriors = np.zeros((answer_lines(network[target]), 0))
    if known.any():
        solver = case_solver(network, [target], observed, recipe.em.budget)
        posteriors = solver.solve(rows, lambda _: None)[:-1]
    weights = np.ones(len(test)) if test.weights is None else test.weights
    return test.codes[target][known], posteriors, weights[known]


def bootstrap(recipe: Recipe, raw: Dataset, settings: Validation) -> dict[Arc, Strength]:
    """The strength of each arc that ever comes back (Friedman, Goldszmidt and Wyner, 1999)."""
    rounds, quiet = settings.bootstrap or 0, replace(recipe, em=replace(recipe.em, progress=None))
    found = in_rounds(partial(_resampled_arcs, quiet, raw.merged()), rounds, settings.jobs)
    times = Counter(arc for arcs in _reported(found, rounds, recipe.em.progress) for arc in arcs)
    either = {(a, b): n + times[b, a] for (a, b), n in times.items()}
    either |= {(b, a): n for (a, b), n in either.items()}
    return {arc: Strength(n / rounds, times[arc] / n) for arc, n in either.items()}


def _resampled_arcs(recipe: Recipe, raw: Dataset, number: int) -> list[Arc]:
    rng = np.random.default_rng([recipe.em.seed, number])
    weights = np.ones(len(raw)) if raw.weights is None else raw.weights
    cases = np.ones(len(raw)) if raw.is_survey else np.minimum(weights, 2**52)
    if recipe.is_classifier:  # it holds cases out itself, and a copy would predict itself
        drawn = rng.binomial(cases.astype(int), 1 - 1 / np.e)
    else:
        drawn = rng.multinomial(min(round(cases.sum()), 2**62), cases / cases.sum())
    data = raw.taken(np.arange(len(raw)), weights / cases * drawn) if drawn.any() else raw
    return recipe.graph(binned(data, recipe.bins(data))).dag.arcs


def _reported(results: Iterator[T], total: int, progress: Progress | None) -> Iterator[T]:
    for done, result in enumerate(results, 1):
        if progress:
            progress(done, total)
        yield result
