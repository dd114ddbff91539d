"""All CPTs of a network as one vector of parameters, and the step from counts to probabilities."""

from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Literal

import numpy as np

from bnet.errors import check_choice, check_number
from bnet.factors.indexing import Array, Mask, Segments, flat_index
from bnet.model.cpd import Tabular
from bnet.model.dataset import Dataset
from bnet.model.network import Network


@dataclass(frozen=True)
class Prior:
    """A Dirichlet prior, as pseudocounts.

    BDeu spreads `sample_size` of them evenly over each CPT. Laplace adds one to every entry.
    """

    kind: Literal["bdeu", "laplace", "none"] = "bdeu"
    sample_size: float = 1.0

    def __post_init__(self) -> None:
        check_choice("prior", self.kind, ["bdeu", "laplace", "none"])
        check_number("the sample size", self.sample_size, 1e-6, 1e9)

    def per_entry(self, entries: int) -> float:
        return {"bdeu": self.sample_size / entries, "laplace": 1.0, "none": 0.0}[self.kind]


class ParameterIndex:
    """Where each CPT, and each row of it, lies in the vector."""

    def __init__(self, network: Network) -> None:
        self.network = network
        self._entries = [each.table.size for each in network]
        self.size = sum(self._entries)
        self.spans = {
            each.name: slice(end - each.table.size, end)
            for each, end in zip(network, accumulate(self._entries), strict=True)
        }
        heights = [len(each.table) for each in network]
        self.rows = Segments(np.repeat([*network.sizes.values()], heights))

    def pseudocounts(self, prior: Prior) -> Array:
        return np.repeat([prior.per_entry(entries) for entries in self._entries], self._entries)

    def count(self, data: Dataset, skipped: dict[str, Mask] | None = None) -> Array:
        """How often each entry occurs, among the rows that have its whole family."""
        counts = np.zeros(self.size)
        for name, span in self.spans.items():
            family = self.network.dag.family(name)
            settings, weights = flat_index(data.codes, family, data.sizes, len(data)), data.weights
            masks = [data.missing[each] for each in family if each in data.missing]
            masks += [skipped[name]] if skipped and name in skipped else []
            if masks:
                whole = ~np.logical_or.reduce(masks)
                settings, weights = settings[whole], None if weights is None else weights[whole]
            counts[span] = np.bincount(settings, weights, span.stop - span.start)
        return counts

    def normalised(self, counts: Array) -> Array:
        """Rows that sum to 1. A row without counts is uniform."""
        counts = np.where(self.rows.reduced(np.add, counts) > 0, counts, 1.0)
        return counts / self.rows.reduced(np.add, counts)

    def table(self, vector: Array, name: str) -> Array:
        return vector[self.spans[name]].reshape(self.network[name].table.shape)

    def filled(self, vector: Array) -> Network:
        """The network with these parameters."""
        variables = (replace(v, cpd=Tabular(self.table(vector, v.name))) for v in self.network)
        return self.network.with_variables(variables)
