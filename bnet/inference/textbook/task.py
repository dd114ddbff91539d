"""What every textbook method starts from: a network, findings, and the marginals to find."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from bnet.factors.factor import Factor, Scope
from bnet.inference.textbook.steps import Dropped, Factorised, NamedFactor, Working
from bnet.model.evidence import Evidence
from bnet.model.network import Network
from bnet.model.question import Finding, variable_text


@dataclass(frozen=True)
class Task:
    """Find P(scope, evidence) for each of `scopes`: one scope, or several of one variable each."""

    network: Network
    scopes: Sequence[Scope]
    evidence: Evidence
    order: Sequence[str] = ()  # the variables that the user wants taken first
    heuristic: str | None = None
    # To maximise over the targets: the state of each that wins a tie.
    preferred: Mapping[str, int] = field(default_factory=dict)

    @cached_property
    def targets(self) -> Scope:
        return tuple(name for scope in self.scopes for name in scope)

    @cached_property
    def likelihoods(self) -> Mapping[str, Factor]:
        """Each finding as a factor: 1 for the observed state and 0 for the others, or weights."""
        return {name: Factor((name,), weights) for name, weights in self.evidence.items()}

    @cached_property
    def observed(self) -> Mapping[str, int]:
        """The states that can be substituted: found for certain, and not asked for."""
        targets = set(self.targets)
        return {
            name: int(weights.argmax())
            for name, weights in self.evidence.items()
            if name not in targets and weights.max() == 1 and len(weights.nonzero()[0]) == 1
        }

    @cached_property
    def hidden(self) -> list[str]:
        """The variables to sum out, parents before children."""
        settled = {*self.targets, *self.observed}
        return [name for name in self.network.dag.order if name not in settled]

    def pruned(self) -> Working["Task"]:
        """The task without its barren variables, except those that the order names."""
        network = self.network
        needed = network.dag.ancestors([*self.targets, *self.evidence, *self.order])
        if len(needed) == len(network):
            return self
        yield Dropped([name for name in network.variables if name not in needed])
        return replace(self, network=Network(each for each in network if each.name in needed))

    def terms(self, observed: Mapping[str, int], owners: Sequence[str] = ()) -> list[NamedFactor]:
        """Each CPT, or those of `owners`, with some states substituted; then each other finding."""
        network = self.network

        def written(names: Iterable[str]) -> Scope:
            return tuple(
                str(Finding.of(network[name], observed[name]))
                if name in observed
                else variable_text(name)
                for name in names
            )

        tables = [
            NamedFactor("P", written([v.name]), written(v.parents), table.restrict(observed))
            for v in map(network.__getitem__, owners or network.dag.order)
            for table in [network.factor(v.name)]
        ]
        return tables + [
            NamedFactor("λ", written([name]), (), likelihood)
            for name, likelihood in self.likelihoods.items()
            if name not in self.observed
        ]

    def factorised(self, substituted: list[NamedFactor], hidden: Sequence[str]) -> Factorised:
        summed = set(hidden)
        kept = [name for name in self.order if name not in summed]
        return Factorised(self.terms({})[: len(self.network)], substituted, hidden, kept)
