"""The discrete network that is left when the continuous variables are integrated out."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from bnet.engine.gaussian import GaussianPosterior
from bnet.errors import ImpossibleError, InputError
from bnet.factors.factor import Factor, Scope, exp, log, product
from bnet.factors.indexing import Array, Indices
from bnet.factors.mixture import Mixture, log_within
from bnet.inference.compile import observed_in
from bnet.inference.continuous.joint import from_joint, has_joint
from bnet.inference.continuous.parts import Part, Parts, check_price
from bnet.inference.exact import Engine
from bnet.inference.gradients import log_joints
from bnet.model.cpd import Tabular
from bnet.model.evidence import Evidence
from bnet.model.network import Network
from bnet.model.question import Finding
from bnet.model.variable import Variable

_SEEN = np.array([1.0, 0.0])


class Integrated(Network):
    """The discrete variables, and an observed child of some for each part with findings.

    Its likelihood is the density of those findings: Pearl's virtual evidence. `evidence` has both
    kinds, and `on_atoms` names the findings that fell on a point mass.
    """

    def __init__(
        self, whole: Network, findings: Sequence[Finding], evidence: Evidence, engine: Engine
    ) -> None:
        self.whole, self.engine, self.values = whole, engine, _values(findings)
        self._states = observed_in(evidence)
        self.parts = Parts(whole, self.values, self._states)
        parts = [] if has_joint(whole) else [x for x in self.parts.observed if not _is_constant(x)]
        check_price(parts, engine.budget)
        found = [(part, self._solve(part)) for part in parts]
        densities = self._densities(found, evidence)
        children = [_observed(*pair) for pair in enumerate(densities)]
        super().__init__([*self.whole.discrete, *children])
        self.evidence = {**evidence, **{each.name: _SEEN for each in children}}
        done = {each.variable for each in findings if each.kind == "do"}
        self.on_atoms = sorted({name for part in parts for name in part.on_atoms} - done)
        self._log_scale = sum(float(each.data.max()) for each in densities)

    def log_evidence(self) -> float:
        """The logarithm of the findings' probability, times their density."""
        rest = sum(
            self._solve(part).log_density.item()
            for part in self.parts.observed
            if _is_constant(part)
        )
        return self.engine.joint(self, (), self.evidence).log_total + self._log_scale + float(rest)

    def _solve(self, part: Part, settings: Indices | None = None) -> GaussianPosterior:
        fixed, findings = part.inputs
        values = {name: np.array([[self.values[name]]]) for name in findings}
        return part.solve({name: self._states[name] for name in fixed}, values, settings=settings)

    def _densities(
        self, found: list[tuple[Part, GaussianPosterior]], evidence: Evidence
    ) -> list[Factor]:
        """A point mass outweighs any density, so only the settings with the most of them count."""
        logs, atoms = (
            [Factor.of_logs(part.scope, own[i].reshape(part.shape)) for part, own in found]
            for i in range(2)
        )
        densities = [*map(_with_most, logs, atoms)]
        mixed = [i for i, each in enumerate(densities) if (each.data != logs[i].data).any()]
        if not mixed or self._joint(densities, (), evidence).log_total > -np.inf:
            return densities
        # The parts cannot each have their most, so they are weighed together.
        merged = Part(self.parts, [name for i in mixed for name in found[i][0].names])
        check_price([merged], self.engine.budget)
        possible = self._joint(logs, merged.scope, evidence).logs > -np.inf
        joint = product(logs[i] for i in mixed) * Factor.of_logs(merged.scope, log(possible))
        others = [each for i, each in enumerate(logs) if i not in mixed]
        return [*others, _with_most(joint, product(atoms[i] for i in mixed))]

    def _joint(self, densities: Sequence[Factor], scope: Scope, evidence: Evidence) -> Factor:
        children = [_observed(*pair) for pair in enumerate(densities)]
        seen = {**evidence, **{each.name: _SEEN for each in children}}
        return self.engine.joint(Network([*self.whole.discrete, *children]), scope, seen)

    def posteriors(
        self, targets: Sequence[str], evidence: Evidence
    ) -> tuple[dict[str, Array], dict[str, Mixture]]:
        """The marginals of the discrete targets, and the mixtures of the continuous ones."""
        discrete = [name for name in targets if name in self.variables]
        continuous = [name for name in targets if name not in self.variables]
        unknown = [name for name in continuous if name not in self.values]
        mixtures: dict[str, Mixture] = {}
        if (normals := from_joint(self.whole, unknown, self.values)) is not None:
            mixtures.update(
                zip(unknown, Mixture.each(np.ones(1), *normals[..., None]), strict=True)
            )
        parts = [] if mixtures else [*self.parts.for_targets(unknown)]
        check_price(parts, self.engine.budget)
        wanted = dict.fromkeys([*discrete, *(x.scope[0] for x in parts if len(x.scope) == 1)])
        marginals = self.engine.marginals(self, [*wanted], evidence) if len(self) else {}
        for part, weights in zip(parts, self._weights(parts, marginals, evidence), strict=True):
            [settings] = weights.nonzero()
            _, _, means, sds = self._solve(part, settings)
            found = Mixture.each(weights[settings], means[..., 0].T, sds.T)
            mixtures.update(zip(part.targets, found, strict=True))
        for name in self.values.keys() & continuous:
            [mixtures[name]] = Mixture.each(
                np.ones(1), np.full((1, 1), self.values[name]), np.zeros((1, 1))
            )
        return {n: marginals[n] for n in discrete}, {n: mixtures[n] for n in continuous}

    def _weights(
        self, parts: Sequence[Part], marginals: Mapping[str, Array], evidence: Evidence
    ) -> Iterator[Array]:
        """The posterior of each part's scope."""
        scopes = [part.scope for part in parts if part.scope[1:]]
        joints = iter(log_joints(self, scopes, evidence, self.engine) if scopes else ())
        for part in parts:
            if part.scope[1:]:
                weights = np.exp((logs := next(joints).ravel()) - logs.max())
                yield weights / weights.sum()
            else:
                yield marginals[part.scope[0]] if part.scope else np.ones(1)

    def with_event(self, events: Sequence[Finding]) -> tuple[Network, Finding]:
        """With a variable of two states for some events on a continuous one, and its event."""
        name, *others = dict.fromkeys(each.variable for each in events)
        if others:
            raise InputError(
                f"an event can bound one continuous variable, not both {name} and {others[0]}; "
                "ask for each, or count them in bnet sample"
            )
        intervals = [each.interval for each in events if each.interval]
        low, open_low = max((each.low, each.has_low is False) for each in intervals)
        high, has_high = min((each.high, each.has_high is not False) for each in intervals)
        scope: Scope = ()
        if name in self.values:
            means, sds = np.array([self.values[name]]), np.zeros(1)
        else:
            check_price(parts := [*self.parts.for_targets([name])], self.engine.budget)
            found, scope = self._solve(parts[0]), parts[0].scope
            means, sds = found.means.ravel(), found.sds.ravel()
        logs = log_within(low, high, not open_low, has_high, means, sds)
        text = ", ".join(map(str, events))
        event = Variable(name, [text.removeprefix(name).strip(" ="), "\0"], scope, _in_logs(logs))
        return self.replacing(event), replace(Finding.of(event, 0), text=text)


def _is_constant(part: Part) -> bool:
    """With no open discrete parent and no point mass, a density changes no posterior."""
    return not part.scope and part.least_sd is None


def _values(findings: Iterable[Finding]) -> dict[str, float]:
    values: dict[str, float] = {}
    for each in findings:
        if each.interval and each.state is None:
            raise InputError(
                f"a finding on a continuous variable is one number, and {each} is a range; for an "
                f"event a, ask for P(a, {each}) / P({each})"
            )
        if (
            each.interval
            and values.setdefault(each.variable, each.interval.low) != each.interval.low
        ):
            raise ImpossibleError
    return values


def with_most_atoms(logs: Array, atoms: Array, axis: int | None = None) -> Array:
    """A log density, in only those of its possible settings that have the most point masses."""
    counts = np.where(logs > -np.inf, atoms, -1)
    return np.where(counts == counts.max(axis, keepdims=True), logs, -np.inf)


def _with_most(density: Factor, atoms: Factor) -> Factor:
    return replace(density, data=with_most_atoms(density.data, atoms.spread(density.scope)))


def _observed(number: int, density: Factor) -> Variable:
    logs = density.data.ravel() - max(density.data.max(), -1e308)
    rows = np.c_[logs, log(-np.expm1(logs))]
    return Variable(f"\0{number}", ["seen", "other"], density.scope, _in_logs(rows))


def _in_logs(logs: Array) -> Tabular:
    cpd = Tabular(exp(logs))
    cpd.logs = logs
    return cpd
