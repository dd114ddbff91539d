"""Which marginals to find together, and the plans for them."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from bnet.engine import cost
from bnet.engine.plan import Plan, plan_for
from bnet.engine.reduce import Problem, Reduced
from bnet.graph.triangulation import MAX_MOVES
from bnet.inference.compile import compile_problem
from bnet.model.evidence import Evidence
from bnet.model.network import Network

_QUICK_SEARCH = MAX_MOVES // 50  # for a plan that may not be used
_SLOW = 0.2  # seconds: a plan that takes longer may be better split
_MANY, _SAMPLED = 1000, 32  # barren targets, of which one in so many is priced first
_PARTS = 256  # that so many are cut into at the start
_LONG = 60  # seconds: too long for a plan that will be needed many times


class Job(NamedTuple):
    """One connected part of a problem, and the targets in it."""

    part: Problem
    targets: tuple[str, ...]
    plan: Plan

    @property
    def backward(self) -> bool:
        return len(self.targets) > 1


class Group(NamedTuple):
    """Targets whose marginals are found together."""

    targets: Sequence[str]
    reduced: Reduced
    jobs: list[Job]

    @property
    def arithmetic(self) -> float:
        return sum(cost.seconds(job.plan, job.backward) for job in self.jobs)

    @property
    def is_light(self) -> bool:
        """Whether it takes less to work out than to set up, so that a better plan saves nothing."""
        return self.arithmetic <= cost.overhead(len(self.reduced.states))

    @property
    def seconds(self) -> float:
        return self.arithmetic + cost.overhead(len(self.reduced.states))


def schedule(network: Network, targets: Sequence[str], evidence: Evidence) -> list[Group]:
    """Split the targets into groups: as a rule one, but sometimes they are cheaper apart.

    A barren target bears on no other marginal, yet in one plan for all its CPT ties its parents
    together. With diseases and symptoms that plan is hopeless, while each symptom alone is trivial.
    A gate that is a target cannot be merged into its user, which may cost as much.
    """
    if (splitter := _Splitter(network, targets, evidence)).is_hopeless_whole():
        groups = list(splitter.groups(_PARTS))
    else:
        whole = _group(network, targets, evidence, _QUICK_SEARCH)
        if cost.cheaper_together(whole.seconds - _SLOW, 3 * len(whole.reduced.states)):
            return [whole]
        splitter.add_inner_gates()
        apart = len(splitter.costly) > 1 and not splitter.together(whole, len(splitter.costly))
        groups = list(splitter.groups(2)) if apart else [whole]
    total = sum(group.seconds for group in groups)
    for number, rough in enumerate(groups):  # the search for an order goes where the cost is
        if not rough.is_light:
            moves = max(_QUICK_SEARCH, round(MAX_MOVES * rough.seconds / total))
            groups[number] = _group(network, rough.targets, evidence, moves)
    return groups


def _group(network: Network, targets: Sequence[str], evidence: Evidence, max_moves: int) -> Group:
    reduced, wanted, jobs = compile_problem(network, targets, evidence), set(targets), []
    for part in reduced.problem.parts():
        own = tuple([name for name in part.sizes if name in wanted])
        # A part with no target counts only if it is impossible, which takes a zero in some factor.
        if own or any(not each.values.all() for each in part.factors):
            jobs.append(Job(part, own, plan_for(part, own if len(own) == 1 else (), max_moves)))
    return Group(targets, reduced, jobs)


class _Splitter:
    """Divides up the targets that make a plan for all dearer: at first, the lowest barren ones."""

    def __init__(self, network: Network, targets: Sequence[str], evidence: Evidence) -> None:
        self.network, self.targets, self.evidence = network, targets, evidence
        self._inner: set[str] = set()

    def add_inner_gates(self) -> None:
        """Also the gates that could be merged into others if they were no targets."""
        if self.network.has_gates:
            kept = [*self.targets, *self.evidence]
            inner = self.network.circuit(kept).mergeable(kept).difference(self.evidence)
            others = [name for name in self.targets if name not in inner]
            if len(others) < len(self.targets) and self._rough(others).seconds < _LONG:
                self._inner = inner.intersection(self.targets)

    @property
    def costly(self) -> list[str]:
        dag = self.network.dag
        parents = (parent for name in self.targets for parent in dag.parents[name])
        above = dag.ancestors([*self.evidence, *parents]).keys() - self._inner
        return sorted({*self.targets} - above, key=dag.rank.__getitem__)

    def is_hopeless_whole(self) -> bool:
        """Whether even a sample of very many is cheaper apart. Pricing them all would take long."""
        if len(self.targets) < _MANY or len(costly := self.costly) < _MANY:
            return False
        sample = costly[::_SAMPLED]
        return not self.together(self._rough(sample), len(costly))

    def together(self, group: Group, members: int) -> bool:
        """Whether a group costs no more than so many of the costly targets, each on its own."""
        if group.is_light:
            return True
        factors, alone = members * len(self._deepest.reduced.states), self._deepest.arithmetic
        return cost.cheaper_together(group.seconds, factors, lambda: members * alone)

    @cached_property
    def _deepest(self) -> Group:
        return self._rough(self.costly[-1:])

    def groups(self, parts: int) -> Iterator[Group]:
        """Cut the costly targets into parts, and halve each until it is cheaper together."""
        waiting, stack = set(self.targets), _cut(self.costly, parts)
        while stack:
            some = stack.pop()
            above = self.network.dag.ancestors([*some, *self.evidence])
            left_out = self._inner.difference(some)
            group = self._rough(
                [name for name in above if name in waiting and name not in left_out]
            )
            if len(some) > 1 and not self.together(group, len(some)):
                stack += _cut(some, 2)
            else:
                waiting.difference_update(group.targets)
                yield group
        if waiting:
            yield self._rough([name for name in self.targets if name in waiting])

    def _rough(self, targets: Sequence[str]) -> Group:
        return _group(self.network, targets, self.evidence, 0)


def _cut(names: list[str], parts: int) -> list[list[str]]:
    ends = (len(names) * part // parts for part in range(parts + 1))
    return [names[start:end] for start, end in pairwise(ends)]
