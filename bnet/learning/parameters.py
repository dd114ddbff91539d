"""All CPTs of a network as one vector of parameters, and the step from counts to probabilities."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Literal, TypeAlias, get_args

import numpy as np

from bnet.errors import check_choice, check_number
from bnet.factors.indexing import Array, Mask, Segments, flat_index
from bnet.inference.exact import Engine
from bnet.inference.gradients import log_joints
from bnet.learning import backoff
from bnet.model.cpd import Tabular
from bnet.model.dataset import Dataset
from bnet.model.network import Network

Kind: TypeAlias = Literal["backoff", "bdeu", "laplace", "none", "experience"]

_UNREACHED = 1e-100  # the weight of a row that cannot occur, which still keeps it as it is


@dataclass(frozen=True, init=False)
class Prior:
    """A Dirichlet prior, as pseudocounts. It is back-off, unless a `sample_size` is given.

    Back-off leans each row towards the table with fewer parents. BDeu spreads `sample_size` cases
    evenly over each CPT, and Laplace adds one to every entry. With `experience`, the network's own
    tables count as `sample_size` cases.
    """

    kind: Kind
    sample_size: float

    def __init__(self, kind: Kind | None = None, sample_size: float | None = None) -> None:
        check_choice(
            "prior", kind := kind or ("backoff" if sample_size is None else "bdeu"), get_args(Kind)
        )
        check_number(
            "the sample size", size := 1.0 if sample_size is None else sample_size, 1e-6, 1e9
        )
        vars(self).update(kind=kind, sample_size=size)


class ParameterIndex:
    """Where each CPT, and each row of it, lies in the vector. The `fixed` CPTs never change."""

    def __init__(self, network: Network, fixed: Collection[str] = ()) -> None:
        self.network, self.fixed = network, fixed
        self.free = [name for name in network.variables if name not in fixed]
        self._entries = [each.table.size for each in network]
        self.size = sum(self._entries)
        self.spans = {
            each.name: slice(end - each.table.size, end)
            for each, end in zip(network, accumulate(self._entries), strict=True)
        }
        heights = [len(each.table) for each in network]
        self.rows = Segments(np.repeat([*network.sizes.values()], heights))

    @property
    def current(self) -> Array:
        """The network's own parameters."""
        return np.concatenate([each.table.ravel() for each in self.network])

    def pseudocounts(self, prior: Prior, counts: Array, engine: Engine) -> Array:
        """What a prior adds to these counts."""
        network, added = self.network, np.zeros(self.size)
        if prior.kind == "experience":
            scopes = [network.factor(name).scope[:-1] for name in self.free]
            for name, logs in zip(self.free, log_joints(network, scopes, {}, engine), strict=True):
                reach = np.maximum(np.exp(logs), _UNREACHED).reshape(-1, 1)
                self.table(added, name)[:] = prior.sample_size * reach * network[name].table
            return added
        for name, span in ((name, self.spans[name]) for name in self.free):
            if prior.kind == "backoff":
                family = counts[span].reshape(network.factor(name).data.shape)
                added[span] = backoff.pseudocounts(family).ravel()
            elif prior.kind != "none":
                added[span] = (
                    prior.sample_size / (span.stop - span.start) if prior.kind == "bdeu" else 1
                )
        return added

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
        parameters = counts / self.rows.reduced(np.add, counts)
        for name in self.fixed:
            self.table(parameters, name)[:] = self.network[name].table
        return parameters

    def table(self, vector: Array, name: str) -> Array:
        return vector[self.spans[name]].reshape(self.network[name].table.shape)

    def filled(self, vector: Array, network: Network) -> Network:
        """A network with these parameters, for its variables that are not fixed."""
        tables = {name: Tabular(self.table(vector, name)) for name in self.free}
        return network.with_variables(replace(v, cpd=tables.get(v.name, v.cpd)) for v in network)
