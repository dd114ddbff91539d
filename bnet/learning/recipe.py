"""Everything that is learned from the cases, as one step that can be repeated on some of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from bnet.formats.arcs import Arc, parents_of
from bnet.learning.classifier import learn_classifier
from bnet.learning.cuts import Bins, Measurement
from bnet.learning.em import Em
from bnet.learning.fitting import Fit, as_fitted, fit_parameters
from bnet.learning.parameters import Prior
from bnet.learning.structure import Search, learn_structure
from bnet.model.dataset import Dataset
from bnet.model.network import Network

Structure: TypeAlias = Network | Sequence[Arc] | Search

# About how many bins a target chooses. A classifier blurs its counts, and so can afford more.
_BINS, _CLASSIFIER_BINS = 4, 10


@dataclass(frozen=True)
class Recipe:
    structure: Structure
    prior: Prior
    em: Em
    measurements: Mapping[str, Measurement]
    target: str | None
    kept: Sequence[str] = ()  # columns that the user named, which a classifier does not leave out

    @property
    def is_classifier(self) -> bool:
        return isinstance(self.structure, Search) and self.structure.method == "classifier"

    @property
    def has_own_tables(self) -> bool:
        """Whether the graph comes with its tables, as a classifier does under its own prior."""
        return self.is_classifier and self.prior.kind == "backoff"

    def bins(self, raw: Dataset) -> dict[str, Bins]:
        """The bins of each measurement. A target that is one is cut first."""
        most, target = _CLASSIFIER_BINS if self.is_classifier else _BINS, self.target
        classes, weights = raw.codes[target] if target else None, raw.evidence
        if target and target in self.measurements:
            own = self.measurements[target].bins(raw.codes[target], weights, None, most)
            classes = own.codes[raw.codes[target]]
        return {
            name: each.bins(raw.codes[name], weights, classes, most)
            for name, each in self.measurements.items()
        }

    def graph(self, data: Dataset) -> Network:
        """The variables and arcs."""
        structure = self.structure
        if isinstance(structure, Network):
            return structure
        if not isinstance(structure, Search):
            return data.network(parents_of(data.states, structure))
        if data.continuous and structure.method == "tabu":
            from bnet.learning.continuous.structure import search_mixed

            return data.network(search_mixed(data, structure, self.prior, self.em))
        if not self.is_classifier:
            return data.network(learn_structure(data, structure, self.em))
        plain = structure.frequencies or not self.has_own_tables
        return learn_classifier(
            data, str(self.target), self.em.seed, frequencies=plain, kept=self.kept
        )

    def fit(self, data: Dataset) -> Fit:
        graph = self.graph(data)
        data = data if len(graph) == len(data.states) else data.only(graph.variables)
        if self.has_own_tables:
            return as_fitted(graph, data, self.em.budget)
        if data.continuous:
            from bnet.learning.continuous.fitting import fit_mixed

            return fit_mixed(data, graph, self.prior, self.em)
        score = self.structure.score if isinstance(self.structure, Search) else None
        return fit_parameters(data, graph, self.prior, self.em, score)


def binned(raw: Dataset, bins: Mapping[str, Bins]) -> Dataset:
    if not bins:
        return raw
    states = {name: bins[name].states if name in bins else own for name, own in raw.states.items()}
    codes = {
        name: bins[name].codes[own] if name in bins else own for name, own in raw.codes.items()
    }
    return replace(raw, states=states, codes=codes)
