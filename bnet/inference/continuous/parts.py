"""The independent parts of the continuous variables, each Gaussian given some discrete ones."""

from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from bnet.budget import MAX_SECONDS, Budget
from bnet.engine.frontier import FrontierPlan, plan_frontier
from bnet.engine.gaussian import Conditioning, GaussianPosterior
from bnet.errors import LimitError
from bnet.factors.factor import Scope
from bnet.factors.indexing import Array, Indices, row_number, slices
from bnet.graph.dag import DisjointSets, search
from bnet.model.cpd import MAX_ENTRIES
from bnet.model.gaussian import regressions_of
from bnet.model.network import Network
from bnet.text import amount, bytesize, count, duration, listing
from bnet.threads import start_blas_threads

_ENTRIES_AT_ONCE, _FINE_ENTRIES = 2**21, 2**26
_COARSE, _MOST_LOSS = 1e7, 1e12  # the factor by which findings shrink a standard deviation
_PER_SETTING = 3e-7  # seconds for each variable


class Parts:
    """`known` variables have a value in every case, and `partial` ones in some.

    A known value is a constant to its children, so it parts them from the rest. The `fixed`
    discrete variables have a state in every case.
    """

    def __init__(
        self,
        network: Network,
        known: Collection[str],
        fixed: Container[str],
        partial: Collection[str] = (),
    ) -> None:
        self.network, self.known, self.fixed = network, known, fixed
        self.findings = dict.fromkeys([*known, *partial])

    def unknown_parents(self, name: str) -> list[str]:
        return [each for each in self.network.parents_by_kind(name)[1] if each not in self.known]

    def switches(self, names: Iterable[str]) -> frozenset[str]:
        """The discrete parents of some variables whose states are open."""
        sizes, by_kind = self.network.sizes, self.network.parents_by_kind
        parents = (parent for name in names for parent in by_kind(name)[0])
        return frozenset(each for each in parents if sizes[each] > 1 and each not in self.fixed)

    @cached_property
    def observed(self) -> list["Part"]:
        """The findings and their ancestors, in connected parts."""
        joined = DisjointSets(search(self.findings, self.unknown_parents))
        for name in joined.sets:
            joined.merge([name, *self.unknown_parents(name)])
        return [Part(self, names) for name, names in joined.sets.items() if names[0] == name]

    def for_targets(self, targets: Collection[str]) -> Iterator["Part"]:
        """Unknown targets, in groups that depend on the same discrete variables."""
        if (
            len(self.network.continuous) == len(self.network)
            and len(targets) > len(self.network) / 2
        ):
            yield Part(self, search([*targets, *self.findings], self.unknown_parents), targets)
            return
        homes = {name: part for part in self.observed for name in part.names}

        def above(name: str) -> Iterable[str]:
            return () if name in homes else self.unknown_parents(name)

        scopes: dict[str, frozenset[str]] = {}
        for name in sorted(search(targets, above), key=self.network.dag.rank.__getitem__):
            own = homes[name].switches if name in homes else self.switches([name])
            scopes[name] = own.union(*map(scopes.__getitem__, above(name))) if above(name) else own
            if len(scopes[name]) > 64 and name not in homes:  # before such sets add up
                Part(
                    self, self.network.dag.ancestors([name]).keys() & scopes.keys(), [name]
                ).refuse(scopes[name])
        groups = defaultdict(list)
        for name in targets:
            groups[scopes[name]].append(name)
        for group in groups.values():
            names = search(group, above)
            parts = {homes[name] for name in names if name in homes}
            yield Part(self, {*names, *(name for part in parts for name in part.names)}, group)


class Part:
    """Continuous variables with their unknown parents: a Gaussian for each setting of `scope`."""

    def __init__(self, parts: Parts, names: Iterable[str], targets: Collection[str] = ()) -> None:
        self.parts, self.network, self.targets = parts, parts.network, dict.fromkeys(targets)
        rank = self.network.dag.rank.__getitem__
        self.names, self.on_atoms = sorted(names, key=rank), set[str]()
        self.switches = parts.switches(self.names)
        self.scope: Scope = tuple(sorted(self.switches, key=rank))
        self.shape = [self.network.sizes[name] for name in self.scope]

    @cached_property
    def settings(self) -> int:
        return self.network.entries(self.scope)

    @cached_property
    def least_sd(self) -> float | None:
        """The smallest standard deviation above 0, if any is 0."""
        sds = np.concatenate([regressions_of(self.network[name])[:, -1] for name in self.names])
        return None if sds.all() else float(sds.min(where=sds > 0, initial=np.inf))

    @cached_property
    def plan(self) -> FrontierPlan:
        return self.planned()

    @cached_property
    def _fine(self) -> FrontierPlan:
        return self.planned(fine=True)

    def planned(self, **options: bool) -> FrontierPlan:
        parents = {name: self.parts.unknown_parents(name) for name in self.names}
        return plan_frontier(parents, self.parts.findings, self.targets, **options)

    @property
    def seconds(self) -> float:
        """For all its settings."""
        each = self.plan.seconds + _PER_SETTING * len(self.names)
        return self.plan.overhead + min(self.settings, 1e200) * each

    @property
    def memory(self) -> int:
        return 8 * (self.plan.entries + self.settings * (8 + 4 * len(self.targets)))

    def refuse(self, scope: Collection[str], cost: str = "") -> None:
        subject = listing(self.targets or (n for n in self.names if n in self.parts.findings), 3)
        if not scope:
            raise LimitError(
                f"the Gaussian for {subject} {cost}; try fewer findings, or a larger --max-memory"
            )
        raise LimitError(
            f"the exact mixture for {subject} has {amount(self.network.entries(scope))} "
            f"components, one for each setting of {listing(sorted(scope), 5)}"
            f"{f', and {cost}' * bool(cost)}; observe some of those, or a variable between them"
        )

    def solve(
        self,
        states: Mapping[str, Any],
        values: Mapping[str, Array],
        shape: tuple[int, int] = (1, 1),
        settings: Indices | None = None,
        rng: np.random.Generator | None = None,
    ) -> GaussianPosterior:
        """For each group of cases, and within that for each of the scope's `settings`.

        `values` have the `shape` [group, case], and a fixed variable has a state for each group.
        """
        settings = np.arange(self.settings) if settings is None else settings
        groups, cases = shape
        total = groups * len(settings)
        step = max(1, _ENTRIES_AT_ONCE // (self.plan.entries + 4 * cases * len(self.names)))
        found = []
        for block in slices(total, step):
            group, setting = np.divmod(np.arange(block.start, block.stop), len(settings))
            own = np.unravel_index(settings[setting], self.shape) if self.scope else ()
            chosen = {name: x if np.ndim(x) == 0 else x[group] for name, x in states.items()}
            chosen.update(zip(self.scope, own, strict=True))
            some = {name: x[group] for name, x in values.items()} if groups > 1 else values
            found.append(self._conditioned(chosen, some, (len(group), cases), rng))
        return (
            found[0]
            if len(found) == 1
            else GaussianPosterior(*map(np.concatenate, zip(*found, strict=True)))
        )

    @cached_property
    def inputs(self) -> tuple[list[str], list[str]]:
        """The fixed discrete variables and the continuous findings that it depends on."""
        parents = dict.fromkeys(p for name in self.names for p in self.network.dag.family(name))
        fixed, findings = self.parts.fixed, self.parts.findings
        return [p for p in parents if p in fixed], [p for p in parents if p in findings]

    def _conditioned(
        self,
        states: Mapping[str, Any],
        values: Mapping[str, Array],
        shape: tuple[int, int],
        rng: np.random.Generator | None,
    ) -> GaussianPosterior:
        network = self.network
        parents = {name: network.parents_by_kind(name)[1] for name in self.names}
        regressions = {name: regression(network, name, states) for name in self.names}
        arguments = parents, regressions, values, self.parts.known, shape, self.least_sd, rng
        plan = self.planned(one_pass=True) if rng and self.plan.passes[1:] else self.plan
        found = (conditioning := Conditioning(*arguments)).run(plan)
        if conditioning.loss > _COARSE and self._fine.entries * shape[0] < _FINE_ENTRIES:
            plan = self._fine
            found = (conditioning := Conditioning(*arguments)).run(plan)
        check_finite(
            self.names, found.means, found.sds, conditioning.loss, found.log_density.clip(0)
        )
        if conditioning.loss > _MOST_LOSS:
            raise LimitError(
                f"the findings narrow {listing(self.names[::-1], 3)} more than {_MOST_LOSS:g} "
                "times, the limit; make the vaguest variance smaller"
            )
        self.on_atoms |= conditioning.on_atoms
        planned = (name for blocks in plan.passes for block in blocks for name in block.targets)
        order = [*map({name: at for at, name in enumerate(planned)}.__getitem__, self.targets)]
        return found._replace(means=found.means[:, order], sds=found.sds[:, order])


def regression(network: Network, name: str, states: Mapping[str, Any]) -> Sequence[Any]:
    """The intercept, coefficients and sd for a state of each discrete parent, or for many."""
    rows, parents = regressions_of(network[name]), network.parents_by_kind(name)[0]
    if not parents:
        return list(rows[0].tolist())
    row = row_number(
        (states.get(each, 0) for each in parents), map(network.sizes.__getitem__, parents)
    )
    return [*rows.T[:, row]]


def check_finite(names: Sequence[str], *numbers: Array | float) -> None:
    if not all(np.isfinite(each).all() for each in numbers):
        raise LimitError(
            f"the numbers of {listing(names[::-1], 3)} grow beyond the range of a float; "
            "check the coefficients"
        )


def check_price(parts: Sequence[Part], budget: Budget) -> None:
    """Refuse, before any work, what does not fit the memory or the time."""
    if any(part.plan.entries > _ENTRIES_AT_ONCE for part in parts):
        start_blas_threads()
    for part in parts:
        if part.settings > MAX_ENTRIES // 2:
            part.refuse(part.scope, f"the limit is {MAX_ENTRIES // 2:,}")
    if (
        parts
        and (memory := (part := max(parts, key=lambda x: x.memory)).memory) > budget.max_memory
    ):
        part.refuse(
            part.scope, f"takes {bytesize(memory)}, over the cap of {bytesize(budget.max_memory)}"
        )
    if (seconds := sum(part.seconds for part in parts)) > MAX_SECONDS:
        part = max(parts, key=lambda part: part.seconds)
        part.refuse(part.scope, f"takes about {duration(seconds)} in {count(len(parts), 'part')}")
