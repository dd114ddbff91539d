"""The E step: the counts that the cases are expected to have, under given parameters.

An observed variable cuts the graph. So only missing values are summed over, and only those that
share a family need be summed over together. One with nothing observed below it is barren.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from bnet.budget import Budget
from bnet.factors.factor import log
from bnet.factors.indexing import Array, Indices, Mask
from bnet.graph.dag import Dag, components
from bnet.inference.batch import cheaper_as_batch
from bnet.learning.parameters import ParameterIndex
from bnet.learning.part import Part
from bnet.model import Dataset


class Expectation:
    """The E step for one structure and data set. Complete families are counted only once."""

    def __init__(self, layout: ParameterIndex, data: Dataset, budget: Budget) -> None:
        self.barren = barren(layout.network.dag, data)
        missing = {
            name: rows & ~self.barren.get(name, np.False_) for name, rows in data.missing.items()
        }
        self.parts = list(split(layout, data, missing, budget))
        covered: dict[str, Mask] = {}
        for part in self.parts:
            for name in part.owners:
                covered.setdefault(name, np.zeros(len(data), bool))[part.rows] = True
        self.certain = layout.count(data, covered)
        self.seconds = sum(part.seconds for part in self.parts)
        self._ones = np.ones(max(each.table.size for each in layout.network))

    def __call__(self, parameters: Array) -> tuple[Array, float]:
        """The expected counts, and the log-likelihood of all that was observed."""
        padded, counts = np.r_[parameters, self._ones], np.r_[self.certain, self._ones]
        seen = self.certain > 0
        log_likelihood = float(self.certain[seen] @ log(parameters[seen]))
        log_likelihood += sum(part.expect(padded, counts) for part in self.parts)
        return counts[: len(parameters)], log_likelihood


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
) -> Iterator[Part]:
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
        whole = Part(layout, data, names, rows, budget)
        if not cheaper_as_batch(whole.seconds, len(rows)):
            clusters = _clusters(names, links, missing)
            factors = sum(1 + len(dag.children[name]) for each in clusters for name in each)
            if not cheaper_as_batch(whole.seconds, factors):
                yield from (Part(layout, data, *each, budget) for each in clusters.items())
                continue
            whole.reorder(effort=len(rows))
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
