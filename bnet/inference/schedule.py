"""Which marginals to find together, and the plans for them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from bnet.engine import cost
from bnet.engine.plan import Plan, improved, plan_for
from bnet.engine.reduce import Problem, Reduced
from bnet.graph.dag import DisjointSets, postorder, search
from bnet.graph.triangulation import MAX_MOVES
from bnet.inference.compile import compile_problem
from bnet.model.evidence import Evidence
from bnet.model.network import Network

_QUICK_SEARCH = MAX_MOVES // 50  # for a plan that may not be used
_SLOW = 0.2  # seconds: a plan that takes longer may be better split
_DEAR = 0.5  # seconds: enough to pay for simplifying the factors
_PER_MOVE = 4e-6  # seconds of running that make a move of search worth repeating
_FEW_TIED, _MOST_SETS = 10, 100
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

    def improved(self, max_moves: int) -> "Group":
        """With a longer search: from each plan so far, and if that is dear also from the start."""

        def better(job: Job) -> Job:
            plans = [improved(job.plan, max_moves, 1 if job.backward else 0.4)]
            if cost.seconds(plans[0], job.backward) > _DEAR + max_moves * _PER_MOVE:
                plans.append(plan_for(job.part, job.plan.keep, max_moves))
            return job._replace(plan=min(plans, key=lambda plan: cost.seconds(plan, False)))

        return self._replace(jobs=[*map(better, self.jobs)])


def schedule(network: Network, targets: Sequence[str], evidence: Evidence) -> list[Group]:
    """Split the targets into groups: as a rule one, but sometimes they are cheaper apart.

    A barren target bears on no other marginal, yet in one plan for all its CPT ties its parents
    together. With diseases and symptoms that plan is hopeless, while each symptom alone is trivial.
    A gate that is a target cannot be merged into its user, and no target can be simplified away.
    """
    if (splitter := _Splitter(network, targets, evidence)).is_hopeless_whole():
        groups = list(splitter.groups(_PARTS))
    else:
        whole = _group(network, targets, evidence, _QUICK_SEARCH)
        if cost.cheaper_together(whole.seconds - _SLOW, 3 * len(whole.reduced.states)):
            return [whole]
        groups = _by_constraints(network, whole, evidence) or splitter.split(whole)
    total = sum(group.seconds for group in groups)
    for number, rough in enumerate(groups):  # the search goes where the cost is
        if not rough.is_light:
            moves = max(_QUICK_SEARCH, round(MAX_MOVES * rough.seconds / total))
            groups[number] = rough.improved(moves)
    return groups


def _by_constraints(network: Network, whole: Group, evidence: Evidence) -> list[Group]:
    """A group for each large set of variables that zeros tie together, if that is cheaper.

    In a pedigree those are the loci. Each is a target in turn, while the others simplify.
    """
    problem = compile_problem(network, whole.targets, evidence).problem
    tied, near = DisjointSets(problem.sizes), {name: list[str]() for name in problem.sizes}
    for factor in problem.factors:
        if factor.support is not None:
            tied.merge(factor.scope)
        for name in factor.scope:
            near[name] += factor.scope
    largest = max(map(len, tied.sets.values()), default=0)
    homes = {n: own[0] for n, own in tied.sets.items() if len(own) > max(_FEW_TIED, largest / 5)}
    if whole.seconds < _DEAR or not 1 < len({*homes.values()}) <= _MOST_SETS:
        return []
    for name, origin in search([*homes], near.__getitem__).items():  # the rest join the nearest
        homes[name] = homes[origin or name]
    members = defaultdict(list)
    for name in whole.targets:
        members[homes.get(name) or next(iter(homes.values()))].append(name)
    groups = [_simple_group(network, own, evidence) for own in members.values()]
    if 2 * sum(group.seconds for group in groups) > whole.seconds:
        return []
    return [each for group in groups for each in _halved(network, group, evidence)]


def _halved(network: Network, group: Group, evidence: Evidence) -> list[Group]:
    """A long group's targets in halves, for as long as that saves time."""
    if group.seconds < _LONG / 4 or len(group.targets) < 2:
        return [group]
    wanted = {*group.targets}
    leaves = sorted(wanted, key=network.dag.rank.__getitem__, reverse=True)
    order = [n for n in postorder(leaves, network.dag.parents.__getitem__) if n in wanted]
    halves = [_simple_group(network, half, evidence) for half in _cut(order, 2)]
    if sum(half.seconds for half in halves) > 0.9 * group.seconds:
        return [group]
    return [each for half in halves for each in _halved(network, half, evidence)]


def _group(network: Network, targets: Sequence[str], evidence: Evidence, max_moves: int) -> Group:
    plain = _planned(targets, reduced := compile_problem(network, targets, evidence), max_moves)
    if plain.arithmetic < _DEAR or not max_moves:
        return plain
    simple = _planned(targets, simplified(reduced, targets), max_moves)
    return min(plain, simple, key=lambda group: group.arithmetic)


def _simple_group(network: Network, targets: Sequence[str], evidence: Evidence) -> Group:
    reduced = simplified(compile_problem(network, targets, evidence), targets)
    return _planned(targets, reduced, 3 * _QUICK_SEARCH)


def _planned(targets: Sequence[str], reduced: Reduced, max_moves: int) -> Group:
    wanted, jobs = set(targets), []
    for part in reduced.problem.parts():
        own = tuple([name for name in part.sizes if name in wanted])
        # A part with no target counts only if it is impossible, which takes a zero in some factor.
        if own or any(not each.values.all() for each in part.factors):
            jobs.append(Job(part, own, plan_for(part, own if len(own) == 1 else (), max_moves)))
    return Group(targets, reduced, jobs)


def for_joint(reduced: Reduced, targets: Sequence[str]) -> Group:
    """A job for every part, which keeps its targets."""

    def planned(reduced: Reduced, max_moves: int) -> Group:
        parts = ((x, tuple(n for n in targets if n in x.sizes)) for x in reduced.problem.parts())
        return Group(
            targets, reduced, [Job(x, (), plan_for(x, own, max_moves)) for x, own in parts]
        )

    if (group := planned(reduced, _QUICK_SEARCH)).arithmetic > _DEAR:
        simple = planned(simplified(reduced, targets), _QUICK_SEARCH)
        group = min(group, simple, key=lambda group: group.arithmetic)
    return group if group.arithmetic < _SLOW else group.improved(MAX_MOVES)


def simplified(reduced: Reduced, protected: Iterable[str]) -> Reduced:
    from bnet.engine.simplify import simplify

    try:
        problem, log_constant = simplify(reduced.problem.factors, {*protected})
    except FloatingPointError:
        return reduced
    return Reduced(reduced.states, problem, reduced.log_constant + log_constant)


class _Splitter:
    """Divides up the targets that make a plan for all dearer: at first, the lowest barren ones."""

    def __init__(self, network: Network, targets: Sequence[str], evidence: Evidence) -> None:
        self.network, self.targets, self.evidence = network, targets, evidence
        self._inner: set[str] = set()

    def split(self, whole: Group) -> list[Group]:
        self._add_inner_gates()
        apart = len(self.costly) > 1 and not self.together(whole, len(self.costly))
        return list(self.groups(2)) if apart else [whole]

    def _add_inner_gates(self) -> None:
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
