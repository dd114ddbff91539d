"""The tabu search over mixed data, within structural EM if values are missing."""

import math

import numpy as np

from bnet.learning.continuous.completion import Expected
from bnet.learning.continuous.fitting import MixedEm
from bnet.learning.continuous.scores import MixedScores
from bnet.learning.em import Em
from bnet.learning.expectation import completed
from bnet.learning.parameters import ParameterIndex, Prior
from bnet.learning.structure import Search, by_tabu, check_width
from bnet.model.dataset import Dataset, Parents
from bnet.model.network import Network

_MOST_ROUNDS = 8
_COMPLETED_ROWS = 50_000  # few cases are completed several times over, to even out the draws


def search_mixed(data: Dataset, search: Search, prior: Prior, em: Em) -> Parents:
    """As for discrete data, draws of the missing values propose graphs, and the cases choose."""
    check_width(data)
    if not data.missing:
        return _search(data, search, 1)
    rng, copies = np.random.default_rng(em.seed), min(20, math.ceil(_COMPLETED_ROWS / len(data)))
    parents: Parents = dict.fromkeys(data.states, ())
    tried: list[tuple[float, Parents]] = []
    for number in range(_MOST_ROUNDS):
        fitter = MixedEm(data, data.network(parents), prior, em)
        fit, expected = fitter.best(rough=True)
        if number:
            tried.append((fit.score, parents))
            if fit.score < max(score for score, _ in tried):
                break
        draws = [_drawn(fitter, fit.network, expected, rng) for _ in range(copies)]
        codes = {name: np.concatenate([x.codes[name] for x in draws]) for name in data.states}
        weights = None if data.weights is None else np.tile(data.weights, copies)
        parents = _search(Dataset(data.states, codes, weights), search, copies)
        if any(parents == each for _, each in tried):
            break
    return max(tried, key=lambda each: each[0])[1]


def _search(data: Dataset, search: Search, copies: int) -> Parents:
    scores = MixedScores(data, copies)
    return by_tabu(scores.names, scores, search)


def _drawn(
    fitter: MixedEm, network: Network, expected: Expected, rng: np.random.Generator
) -> Dataset:
    data = fitter.completion.drawn(expected, rng)
    if not data.missing:
        return data
    layout = ParameterIndex(network.discrete)
    discrete = completed(layout, layout.current, data.only(layout.free), fitter.em.budget, rng)
    return Dataset(data.states, {**data.codes, **discrete.codes}, data.weights)
