"""HUGIN propagation in a junction tree (Jensen, Lauritzen and Olesen, 1990).

Every clique and separator holds a potential. A message sums the sender onto the separator, and
multiplies the receiver by the new separator over the old, where 0/0 is 0. After one message each
way along every edge, each potential is the joint probability of its variables and the findings.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bnet.factors.factor import Factor, Scope, product
from bnet.graph.dag import Dag
from bnet.graph.junction_tree import JunctionTree, Separator, junction_tree
from bnet.inference.answers import Step
from bnet.inference.textbook.steps import Cost, NamedFactor, Totalled, Working
from bnet.inference.textbook.task import Task
from bnet.model.evidence import Evidence
from bnet.text import amount


@dataclass(frozen=True)
class Triangulated(Step):
    tree: JunctionTree
    linked: Scope  # targets that were joined, so that one clique holds them all


@dataclass(frozen=True)
class Initialised(Step):
    """A clique's potential: 1, times the CPTs that are at home in it, then times its findings."""

    clique: int
    terms: list[NamedFactor]
    table: Factor
    findings: list[str]
    entered: Factor


@dataclass(frozen=True)
class Absorbed(Step):
    phase: str  # collect or distribute
    sender: int
    receiver: int
    old: Factor
    new: Factor
    ratio: Factor
    table: Factor  # the receiver's, afterwards


@dataclass(frozen=True)
class Read(Step):
    """A marginal summed from a clique, times the totals of any other trees of the forest."""

    clique: int
    result: Factor


class Calibration(NamedTuple):
    """A junction tree after propagation: each factor is its variables' joint with the evidence."""

    cliques: list[Factor]
    separators: list[Factor]
    total: Factor  # the probability of the evidence
    evidence: Evidence
    steps: Sequence[Step] = ()


def hugin(task: Task) -> Working[list[Factor]]:
    tree, linked = _tree(task)
    yield Triangulated(tree, linked)
    calibrated = yield from propagate(task, tree)
    by_size = sorted(range(len(tree.cliques)), key=lambda clique: -tree.sizes[clique])
    smallest = {name: clique for clique in by_size for name in tree.cliques[clique]}
    results = []
    for scope in task.scopes:
        if not scope:
            return [calibrated.total]
        clique = smallest[scope[0]] if len(scope) == 1 else _holders(tree, scope)[0]
        results.append(calibrated.cliques[clique].marginal(scope).normalised() * calibrated.total)
        yield Read(clique, results[-1])
    return results


def _cost(tree: JunctionTree) -> Cost:
    messages = sum(tree.sizes[end] for each in tree.separators for end in each.between)
    tables = 4 * len(tree.homes) + 8 * len(tree.separators)
    held = tree.total_size // 2 + max(tree.sizes, default=0)
    work = f"a junction tree of total size {amount(tree.total_size)}"
    return Cost.of(work, tables, tree.total_size + messages, held, tree.total_size + messages)


def propagate(task: Task, tree: JunctionTree) -> Working[Calibration]:
    """In a forest, each factor has only the evidence of its own tree."""
    yield _cost(tree)
    cliques = yield from _initialise(task, tree)
    separators = {each: _ones(task, each.variables) for each in tree.separators}

    def absorb(phase: str, sender: int, separator: Separator) -> Absorbed:
        receiver, old = sum(separator.between) - sender, separators[separator]
        new = separators[separator] = cliques[sender].marginal(old.scope)
        ratio = new / old
        cliques[receiver] *= ratio
        return Absorbed(phase, sender, receiver, old, new, ratio, cliques[receiver])

    walk = [*tree.walk()]
    for clique, _, above in reversed(walk):
        if above:
            yield absorb("collect", clique, above)
    for clique, _, above in walk:
        if above:
            yield absorb("distribute", sum(above.between) - clique, above)
    parts = [cliques[root].marginal(()) for root, _, above in walk if not above]
    total = product(parts)
    if task.evidence:
        yield Totalled(parts, total)
    return Calibration(cliques, [*separators.values()], total, task.evidence)


def _initialise(task: Task, tree: JunctionTree) -> Working[list[Factor]]:
    network = task.network
    residents: list[dict[str, NamedFactor]] = [{} for _ in tree.cliques]
    for name, term in zip(network.dag.order, task.terms({}), strict=False):
        residents[tree.homes[name]][name] = term
    cliques = []
    for clique, (variables, terms) in enumerate(zip(tree.cliques, residents, strict=True)):
        ones = _ones(task, variables)
        table = product([ones, *(term.factor for term in terms.values())]).marginal(ones.scope)
        found = [name for name in terms if name in task.evidence]
        cliques.append(product([table, *(task.likelihoods[name] for name in found)]))
        yield Initialised(clique, [*terms.values()], table, found, cliques[-1])
    return cliques


def _ones(task: Task, variables: Sequence[str]) -> Factor:
    sizes = task.network.sizes
    scope = tuple(name for name in variables if sizes[name] > 1)  # NumPy has only 64 axes
    return Factor.of_logs(scope, np.zeros([sizes[name] for name in scope]))


def _holders(tree: JunctionTree, scope: Scope) -> list[int]:
    return [number for number, clique in enumerate(tree.cliques) if {*scope} <= {*clique}]


def _tree(task: Task) -> tuple[JunctionTree, Scope]:
    """The network's junction tree. If no clique holds the targets, one in which they are linked."""
    dag, sizes = task.network.dag, task.network.sizes
    tree = junction_tree(dag, sizes, task.order, task.heuristic)
    scope = task.scopes[0]
    if len(scope) < 2 or _holders(tree, scope):
        return tree, ()
    *others, last = (name for name in dag.order if name in scope)
    dag = Dag({**dag.parents, last: [*dict.fromkeys([*dag.parents[last], *others])]})
    return junction_tree(dag, sizes, task.order, task.heuristic), scope
