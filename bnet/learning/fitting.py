"""Fitting the CPTs of a structure: by counting, or by EM where a missing value bears on them."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import prod

import numpy as np

from bnet.budget import Budget
from bnet.display import Display, Displayed
from bnet.errors import ImpossibleError, InputError
from bnet.factors.indexing import Array, Mask
from bnet.inference.query import query
from bnet.learning.em import Em, Optimiser
from bnet.learning.expectation import Expectation, log_likelihood_of
from bnet.learning.parameters import ParameterIndex, Prior
from bnet.learning.scores import Score
from bnet.model.cpd import Tabular
from bnet.model.dataset import Dataset, check_entries, distinct
from bnet.model.network import Network
from bnet.model.question import Finding, Question
from bnet.model.weighted import unmarked
from bnet.text import listing

_NEGLIGIBLE = 1e-3  # expected cases: the trace that EM leaves on its way to none
_KEPT = "formula", "utility"  # they have no probabilities to learn


@dataclass(frozen=True)
class Fit(Displayed):
    network: Network
    log_likelihood: float  # of all that was observed, in natural logarithms
    score: float  # of the graph: BIC, unless the search had another
    unseen: Mapping[str, Sequence[int]]  # the rows of CPTs that no case bears on
    history: Sequence[float]  # EM's objective at its start and after each round; empty without EM
    converged: bool
    remarks: Sequence[str] = field(default=(), kw_only=True)  # on regressions that needed care

    def _display(self) -> Display:
        title, header, rows = self.network._display()
        return Display(f"{title}, with log-likelihood {self.log_likelihood:,.1f}", header, rows)


def fit_parameters(
    data: Dataset, structure: Network, prior: Prior, em: Em, score: Score | None = None
) -> Fit:
    """Estimate every CPT. Formulas stay as they are, and with `experience` so do all gates."""
    structure = as_tables(structure, prior)
    layout, data = _opened(structure, data)
    expectation = Expectation(layout, data, em.budget)
    optimiser = Optimiser(layout, expectation, prior, em)
    if layout.fixed or prior.kind == "experience":
        _check_possible(optimiser, data, structure)
    barren = expectation.barren if expectation.iterates else {}
    reached = {
        n: _reached(data, structure[n].parents, ~barren[n]) for n in layout.free if n in barren
    }
    return fitted(optimiser, structure, data.cases, score, reached)


def as_tables(structure: Network, prior: Prior) -> Network:
    """With a table in the place of each gate that is to be learned."""
    gates = [each for each in structure if each.cpd.kind not in ("", *_KEPT)]
    if not gates or prior.kind == "experience":
        return structure
    check_entries({x.name: prod(x.cpd.shape) for x in structure if x.cpd.kind not in _KEPT})
    return structure.replacing(*(replace(each, cpd=Tabular(each.table)) for each in gates))


def fitted(
    optimiser: Optimiser,
    structure: Network,
    cases: float,
    score: Score | None = None,
    reached: Mapping[str, Mask] | None = None,
) -> Fit:
    """By counting, or by EM. Of some CPTs, only the `reached` rows have cases."""
    layout, prior, expectation = optimiser.layout, optimiser.prior, optimiser.expectation
    run = optimiser.best_run() if expectation.iterates else None
    counts = run.point.counts if run else expectation.observed
    unseen = {}
    for name in layout.free:
        table = layout.table(counts, name)
        empty = table.sum(axis=1) <= (_NEGLIGIBLE if prior.kind == "none" else 0)
        if reached and name in reached:
            empty |= ~reached[name]
        if empty.any():
            table[empty] = 0
            unseen[name] = np.flatnonzero(empty).tolist()
    parameters = layout.normalised(counts + optimiser.pseudocounts)
    counts, log_likelihood = expectation(parameters)
    value = graph_score(score or Score(), layout, counts, parameters, log_likelihood, cases)
    history, converged = (run.history, run.converged) if run else ([], True)
    network = layout.filled(parameters, structure)
    network = network if prior.kind == "experience" else unmarked(network)
    return Fit(network, log_likelihood, value, unseen, history, converged)


def as_fitted(network: Network, data: Dataset, budget: Budget) -> Fit:
    """A network whose CPTs were estimated in another way, with its figures on the cases."""
    layout, data = _opened(network, data)
    counts, log_likelihood = Expectation(layout, data, budget)(parameters := layout.current)
    value = graph_score(Score(), layout, counts, parameters, log_likelihood, data.cases)
    return Fit(network, log_likelihood, value, {}, [], True)


def graph_score(
    score: Score,
    layout: ParameterIndex,
    counts: Array,
    parameters: Array,
    log_likelihood: float,
    cases: float,
) -> float:
    """The score of the expected counts, plus what it costs that they were not all observed.

    That is BIC itself, or Cheeseman and Stutz's (1996) estimate of BDeu.
    """
    if log_likelihood == -np.inf:
        return log_likelihood
    free = counts.copy()
    for name in layout.fixed:
        free[layout.spans[name]] = 0
    tables = (layout.table(counts, name) for name in layout.free)
    return score.of_tables(tables, cases) + log_likelihood - log_likelihood_of(free, parameters)


def _opened(network: Network, data: Dataset) -> tuple[ParameterIndex, Dataset]:
    """The gates as fixed CPTs, and the cases with their auxiliary variables as hidden ones."""
    small = network.decomposed
    if auxiliary := {each.name: each.states for each in small if each.name not in network}:
        codes = dict.fromkeys(auxiliary, np.full(len(data), -1, np.int8))
        data = Dataset({**data.states, **auxiliary}, {**data.codes, **codes}, data.weights)
    return ParameterIndex(small, {*auxiliary, *(v.name for v in network if v.cpd.kind)}), data


def _check_possible(optimiser: Optimiser, data: Dataset, structure: Network) -> None:
    """Name the first case that the fixed numbers rule out, by halving the cases."""
    layout, budget = optimiser.layout, optimiser.em.budget
    start, rows = layout.normalised(next(optimiser.starts())), np.arange(len(data))
    if optimiser.expectation(start)[1] > -np.inf:
        return

    def impossible(last: int) -> bool:
        return Expectation(layout, data.weighted(rows <= last, None), budget)(start)[1] == -np.inf

    row = bisect_left(range(len(data)), True, key=impossible)
    cells = ((each, int(data.codes[each.name][row])) for each in structure)
    findings = tuple(Finding.of(each, state) for each, state in cells if state >= 0)
    try:
        query(layout.filled(start, structure), Question(events=findings[:1], findings=findings))
    except ImpossibleError as error:
        raise InputError(
            f"case {row + 1:,} has {listing(error.findings)}, which a gate or a 0 in the network "
            "rules out; mend the case or the network, or --ignore a column"
        ) from None


def _reached(data: Dataset, parents: Sequence[str], rows: Mask) -> Mask:
    """The settings of the parents that agree with any of these rows.

    EM hands a barren variable its own CPT back as counts, so those prove nothing.
    """
    parents = [name for name in parents if data.sizes[name] > 1]
    reached = np.zeros([data.sizes[name] for name in parents], bool)
    if rows.any():
        columns = [data.codes[name][rows] for name in parents]
        for row in distinct(columns, int(rows.sum()))[0]:
            reached[tuple(slice(None) if each[row] < 0 else each[row] for each in columns)] = True
    return reached.ravel()
