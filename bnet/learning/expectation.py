"""The E step: the counts that the cases are expected to have, under given parameters.

An observed variable cuts the graph. So only missing values are summed over, and only those that
share a family need be summed over together. One with nothing observed below it is barren.

P(case) is linear in each CPT, so entry · ∂P(case)/∂entry / P(case) is the probability that the
case passed through that entry. One backward sweep, seeded with 1 / P(case), adds this up.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from bnet.budget import Budget
from bnet.factors.factor import CASES, Factor, Scope, log
from bnet.factors.indexing import Array, Cases, Indices, Mask, slices
from bnet.graph.dag import Dag, components
from bnet.inference.batch import BatchPlan, cheaper_as_batch, indicator
from bnet.learning.parameters import ParameterIndex
from bnet.model.dataset import Dataset, distinct

# The split steers EM's path, so it is priced under this cap, whatever the real one is.
_REFERENCE = Budget(2**31)


class _Entries(NamedTuple):
    """Where a CPT's entries lie in the vector of parameters, once its observed axes are fixed."""

    scope: Scope
    entries: Indices  # over the variables with missing values
    shifts: Indices | None  # for each row, by its observed variables, if the family has any

    def places(self, cases: Indices) -> Indices:
        return self.entries if self.shifts is None else self.entries[..., None] + self.shifts[cases]


class Cluster:
    """Linked variables and their rows. `parameters` ends in ones, for CPTs that drop out."""

    def __init__(
        self,
        layout: ParameterIndex,
        data: Dataset,
        names: Sequence[str],
        rows: Indices,
        budget: Budget,
    ) -> None:
        dag = layout.network.dag
        self.rows = rows
        self.weights = None if data.weights is None else data.weights[rows]
        self.sizes = {name: data.sizes[name] for name in names}
        self.owners = list({each: None for name in names for each in (name, *dag.children[name])})
        members = {each: None for owner in self.owners for each in dag.family(owner)}
        self.codes = {name: data.codes[name][rows] for name in members}
        self.families = [self._family(layout, owner) for owner in self.owners]
        self.found = [name for name in names if self.codes[name].max() >= 0]  # in some of the rows
        self.reorder(budget, effort=0)

    def reorder(self, budget: Budget, effort: float) -> None:
        """Plan anew, searching for an elimination order as long as pays for so many sweeps."""
        scopes = [*(each.scope for each in self.families), *((name, CASES) for name in self.found)]
        self.plan = BatchPlan(scopes, self.sizes, budget, effort=effort, backward=True)

    def _family(self, layout: ParameterIndex, owner: str) -> _Entries:
        scope, table = layout.network.factor(owner).scope, layout.network.factor(owner).data
        entries, shifts = np.array(layout.spans[owner].start), np.zeros(len(self.rows), np.intp)
        stride = table.size
        for name, size in zip(scope, table.shape, strict=True):
            stride //= size
            if name in self.sizes:
                entries = entries[..., None] + stride * np.arange(size)
            else:
                shifts += stride * np.maximum(self.codes[name], 0, dtype=np.intp)
        free = tuple(name for name in scope if name in self.sizes)
        if free == scope:
            return _Entries(scope, entries, None)
        if owner not in self.sizes:  # where it is missing it is barren, and its CPT drops out
            shifts[self.codes[owner] < 0] = layout.size - layout.spans[owner].start
        return _Entries((*free, CASES), entries, shifts)

    @cached_property
    def _distinct(self) -> tuple[Indices, Indices]:
        return distinct(self.codes.values(), len(self.rows), self.weights)

    @property
    def seconds(self) -> float:
        """The rough price of one `expect`."""
        instantiations = -(-self.plan.memory // self.plan.budget.max_memory)  # of a cutset
        return self.plan.seconds(len(self._distinct[0])) * min(instantiations, 10**9)

    def _blocks(self, cases: Any) -> Iterator[Any]:
        return (cases[block] for block in slices(len(cases), self.plan.block))

    def _factors(self, parameters: Array, cases: Indices) -> tuple[list[Indices], list[Factor]]:
        """Where each CPT's entries lie in `parameters`, and all the factors for some cases."""
        places = [each.places(cases) for each in self.families]
        pairs = zip(self.families, places, strict=True)
        factors = [Factor(family.scope, parameters.take(index)) for family, index in pairs]
        factors += (indicator(n, self.sizes[n], self.codes[n][cases]) for n in self.found)
        return places, factors

    def expect(self, parameters: Array, counts: Array) -> float:
        """Add the rows' expected counts to `counts`, and return their log-likelihood."""
        total = 0.0
        for cases, repeats in zip(*map(self._blocks, self._distinct), strict=True):
            places, factors = self._factors(parameters, cases)
            logs, _, expected = self.plan.run(factors, len(cases), range(len(places)), repeats)
            for factor, index in enumerate(places):
                np.add.at(counts, index.ravel(), expected[factor].ravel())
            total += float(logs @ repeats)
        return total

    def draw(self, parameters: Array, rng: np.random.Generator) -> Iterator[tuple[Indices, Cases]]:
        """Blocks of rows, each with one draw from the posterior of its missing values."""
        for cases in self._blocks(np.arange(len(self.rows))):
            factors = self._factors(parameters, cases)[1]
            yield self.rows[cases], self.plan.draw(factors, len(cases), rng)


class Expectation:
    """The E step for one structure and data set. Complete families are counted only once."""

    def __init__(self, layout: ParameterIndex, data: Dataset, budget: Budget) -> None:
        self.barren = barren(layout.network.dag, data)
        missing = {n: rows & ~self.barren.get(n, np.False_) for n, rows in data.missing.items()}
        self.parts = list(split(layout, data, missing, budget))
        covered: dict[str, Mask] = {}
        for part in self.parts:
            for name in part.owners:
                covered.setdefault(name, np.zeros(len(data), bool))[part.rows] = True
        self.certain = layout.count(data, covered)
        self.iterates, self.hidden = bool(self.parts), bool({*data.hidden} - {*layout.fixed})
        self.observed = layout.count(data) if self.parts else self.certain
        self.seconds = sum(part.seconds for part in self.parts)
        self._ones = np.ones(max(each.table.size for each in layout.network))

    def __call__(self, parameters: Array) -> tuple[Array, float]:
        """The expected counts, and the log-likelihood of all that was observed."""
        padded, counts = np.r_[parameters, self._ones], np.r_[self.certain, self._ones]
        log_likelihood = log_likelihood_of(self.certain, parameters)
        log_likelihood += sum(part.expect(padded, counts) for part in self.parts)
        return counts[: len(parameters)], log_likelihood


def log_likelihood_of(counts: Array, parameters: Array) -> float:
    seen = counts > 0
    return float(counts[seen] @ log(parameters[seen]))


def completed(
    layout: ParameterIndex,
    parameters: Array,
    data: Dataset,
    budget: Budget,
    rng: np.random.Generator,
) -> Dataset:
    """The cases with every missing value drawn from its posterior."""
    codes = {name: column.copy() for name, column in data.codes.items()}
    for part in split(layout, data, data.missing, budget):
        for rows, drawn in part.draw(parameters, rng):
            for name, states in drawn.items():
                codes[name][rows] = states
    return Dataset(data.states, codes, data.weights)


def barren(dag: Dag, data: Dataset) -> dict[str, Mask]:
    """For each incomplete variable, the rows that lack both it and all of its descendants."""
    found: dict[str, Mask] = {}
    for name in reversed(dag.order):
        if name in data.missing and all(child in found for child in dag.children[name]):
            below = [found[child] for child in dag.children[name]]
            found[name] = np.logical_and.reduce([data.missing[name], *below])
    return found


def split(
    layout: ParameterIndex, data: Dataset, missing: Mapping[str, Mask], budget: Budget
) -> Iterator[Cluster]:
    """Split the missing values into parts that are independent.

    Linked columns share one plan for all their rows. But where the graph is dense and few values
    are missing, it is cheaper to make a plan for each cluster of them that occurs.
    """
    dag = layout.network.dag
    links: dict[str, list[str]] = {name: [] for name, rows in missing.items() if rows.any()}
    for child in dag.parents:
        family = [name for name in dag.family(child) if name in links]
        for name in family:
            links[name] += family
    for names in components(links, links.__getitem__):
        rows = np.flatnonzero(np.logical_or.reduce([missing[name] for name in names]))
        whole = Cluster(layout, data, names, rows, _REFERENCE)
        if not cheaper_as_batch(whole.seconds, len(rows)):
            clusters = _clusters(names, links, missing)
            factors = sum(1 + len(dag.children[name]) for each in clusters for name in each)
            if not cheaper_as_batch(whole.seconds, factors):
                yield from (Cluster(layout, data, *each, budget) for each in clusters.items())
                continue
            whole.reorder(_REFERENCE, effort=len(rows))
        whole.plan.budget = budget
        yield whole


def _clusters(
    names: Sequence[str], links: Mapping[str, list[str]], missing: Mapping[str, Mask]
) -> dict[tuple[str, ...], Indices]:
    """Each linked set of missing values that some row has, and the rows that have it."""
    lacking: dict[int, dict[str, None]] = defaultdict(dict)
    for name in names:
        for row in np.flatnonzero(missing[name]).tolist():
            lacking[row][name] = None
    clusters = defaultdict(list)
    for row, absent in lacking.items():
        near = {name: [each for each in links[name] if each in absent] for name in absent}
        for cluster in components(near, near.__getitem__):
            clusters[tuple(cluster)].append(row)
    return {cluster: np.array(rows) for cluster, rows in clusters.items()}
